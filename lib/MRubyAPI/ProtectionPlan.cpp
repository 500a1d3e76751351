//===- ProtectionPlan.cpp - What a function must root ---------------------===//

#include "MRubyAPI/ProtectionPlan.h"
#include "MRubyAPI/Fate.h"
#include "MRubyAPI/Shadows.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace holdfast::mrubyapi {

ModuleFacts::ModuleFacts(Module &M, const Summaries &Callees)
    : Callees(Callees), Places(M, Callees), Deposits(M, Callees),
      Parameters(Callees, Places), UnnamesClasses(any_of(M, [&](Function &F) {
        return is_contained({"mrb_const_set", "mrb_const_remove"},
                            Callees.apiName(&F));
      })) {}

bool ProtectionPlan::outlivesRestore(Value *Holder, Value *Origin) const {
  return any_of(Restores, [&](Instruction *Restore) {
    Value *Index = Values.restoredIndex(*Restore);
    bool SavedLater =
        Holder == Origin && Values.saveBit(Index) &&
        Values.dominators().dominates(Origin, cast<Instruction>(Index));
    // A phi's inputs may have outlived the restore in its place.
    return !SavedLater &&
           (Holder != Origin || Values.isLiveAfter(Holder, Restore));
  });
}

bool ProtectionPlan::needsRoot(Value *Holder) const {
  return any_of(Values.originsOf(Holder), [&](Value *Origin) {
    if (!Objects.isObject(Origin))
      return false;
    switch (Values.origins().lookup(Origin)) {
    case Source::Removed:
      return KeepRemoved;
    case Source::Slot:
    case Source::Unknown:
    case Source::Element:
      return ReadRoots;
    case Source::Stable:
      return ReadRoots && Facts.UnnamesClasses && isa<CallBase>(Origin) &&
             !L.carriesValue(Origin);
    case Source::Immediate: // A number may be too large for a word.
      if (Values.effects(*cast<CallBase>(Origin)).Worst < Hazard::Allocates)
        return false;
      [[fallthrough]];
    case Source::Fresh:
    case Source::Rooted:
      return ReadRoots && outlivesRestore(Holder, Origin);
    case Source::Local:
      return Mirrored.contains(
          Values.localOf(getLoadStorePointerOperand(Origin)));
    default:
      return false;
    }
  });
}

bool ProtectionPlan::needsMirror(AllocaInst &Local) const {
  return any_of(Objects.writesOf(Local), [&](Instruction *Write) {
    if (isa<MemTransferInst>(Write))
      return ReadRoots;
    auto *Store = dyn_cast<StoreInst>(Write);
    if (!Store)
      return any_of(Local.uses(), [&](Use &U) {
        if (U.getUser() != Write)
          return false;
        const Effects &E = Values.effects(*cast<CallBase>(Write));
        return E.roles(U.getOperandNo()) & SetRemoved ? KeepRemoved : ReadRoots;
      });
    Value *Stored = Store->getValueOperand();
    if (needsRoot(Values.holderOf(Stored)))
      return true;
    return ReadRoots && !Restores.empty() &&
           any_of(Values.originsOf(Stored), [&](Value *Origin) {
             return is_contained({Source::Fresh, Source::Rooted},
                                 Values.origins().lookup(Origin));
           });
  });
}

bool canSurround(const CallBase &Call, const Effects &E) {
  return E.Worst != Hazard::None && !E.Closes && !Call.isMustTailCall() &&
         !isa<CallBrInst>(Call);
}

bool ProtectionPlan::mayFree(CallBase &Call, Value *Holder) const {
  const Effects &E = Values.effects(Call);
  if (!canSurround(Call, E))
    return false;
  if (E.Worst != Hazard::Raises)
    return true;
  // After a raise, only a handler or the message can still need the value.
  return isa<InvokeInst>(Call) || !SetJumps.empty() ||
         any_of(Call.args(),
                [&](Use &U) { return Values.holderUsedBy(U) == Holder; });
}

/// Whether the callee can root \p Holder in our place, and will.
bool ProtectionPlan::handsOver(CallBase &Call, Value *Holder) {
  return SetJumps.empty() && !Values.isLiveAfter(Holder, &Call) &&
         all_of(Call.args(), [&](Use &U) {
           return Values.holderUsedBy(U) != Holder || Facts.Parameters.offer(U);
         });
}

SmallVector<CallBase *> ProtectionPlan::callsDuring(Value *Holder) const {
  SmallVector<CallBase *> During = Values.callsDuring(Holder);
  // What a handler needs is live wherever a longjmp can come from.
  for (CallBase *SetJump : SetJumps)
    if (Values.isLiveAfter(Holder, SetJump))
      copy_if(Calls, std::back_inserter(During), [&](CallBase *Call) {
        return Values.dominators().dominates(SetJump, Call);
      });
  return During;
}

void ProtectionPlan::planHolds(Value *Holder) {
  for (CallBase *Call : callsDuring(Holder))
    if (mayFree(*Call, Holder) && !handsOver(*Call, Holder))
      Holds[Call].insert(Holder);
}

/// A protected caller roots any mrb_value that it is given, but cannot tell
/// that a pointer is to an object. Other callers take every result to be
/// rooted.
void ProtectionPlan::planReturn(ReturnInst &Return) {
  if (!Return.getNumOperands() ||
      !(KeepOverwritten || F.getReturnType()->isPointerTy()) ||
      (F.hasLocalLinkage() && !F.hasAddressTaken()) ||
      Return.getParent()->getTerminatingMustTailCall())
    return;
  Value *Holder = Values.holderUsedBy(Return.getOperandUse(0));
  if (any_of(Values.originsOf(Holder), [&](Value *Origin) {
        Source From = Values.origins().lookup(Origin);
        return From > Source::Stable && From != Source::Local &&
               (From == Source::Removed ? KeepRemoved : ReadRoots) &&
               follow(Values, Origin, From).ReturnedLoose;
      }))
    LooseReturns.push_back(&Return);
}

void ProtectionPlan::planOverwrite(StoreInst &Store) {
  Value *Address = Store.getPointerOperand();
  Value *Owner = Values.containerOf(Store);
  // A function that makes or resizes a buffer may find garbage in it.
  if (!L.carriesValue(&Store) || !Facts.Callees.apiName(&F).empty() ||
      Values.origins().lookup(Owner) == Source::Fresh)
    return;
  auto IsIn = [&](StringRef Tag) {
    return isInBufferOf(Tag, Address) && !Reshaped.contains(Tag);
  };
  if (IsIn("REnv") || (IsIn("RArray") && Values.origins().contains(Owner)))
    Overwrites.push_back(&Store);
}

ProtectionPlan::ProtectionPlan(const FunctionValues &Values,
                               Materialiser &Objects, ModuleFacts &Facts)
    : Values(Values), Objects(Objects), Facts(Facts), F(Values.function()),
      L(Values.locator()), KeepRemoved(L.helper("rule_keep_removed")),
      ReadRoots(L.helper("rule_read_roots")),
      KeepOverwritten(L.helper("keep")) {
  SmallVector<AllocaInst *> Locals;
  for (Instruction &I : instructions(F)) {
    auto *Call = dyn_cast<CallBase>(&I);
    if (Call)
      (Call->hasFnAttr(Attribute::ReturnsTwice) ? SetJumps : Calls)
          .push_back(Call);
    if (Values.restoredIndex(I) ||
        (Call && Values.effects(*Call).RestoresOuter))
      Restores.push_back(&I);
    if (auto *Local = dyn_cast<AllocaInst>(&I))
      Locals.push_back(Local);
    if (auto *Store = dyn_cast<StoreInst>(&I); Store && !L.carriesValue(Store))
      Reshaped.insert(structOfField(Store->getPointerOperand()));
  }
  // A value may be copied from one local to another.
  for (bool Changed = true; std::exchange(Changed, false);)
    for (AllocaInst *Local : Locals)
      if (!Mirrored.contains(Local) && needsMirror(*Local))
        Changed = Mirrored.insert(Local);

  SmallVector<Argument *> HandedOver = Facts.Parameters.settle(F);
  for (Argument &A : F.args())
    if (needsRoot(&A) || is_contained(HandedOver, &A))
      planHolds(&A);
  for (Instruction &I : instructions(F)) {
    auto *Local = dyn_cast<AllocaInst>(&I);
    if (Local ? Mirrored.contains(Local) && !Shadows::needsLedger(*Local)
              : Values.holderOf(&I) == &I && needsRoot(&I))
      planHolds(&I);
    if (auto *Return = dyn_cast<ReturnInst>(&I))
      planReturn(*Return);
    if (auto *Store = dyn_cast<StoreInst>(&I); Store && KeepOverwritten)
      planOverwrite(*Store);
  }
}

} // namespace holdfast::mrubyapi
