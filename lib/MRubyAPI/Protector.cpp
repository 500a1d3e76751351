//===- Protector.cpp - Put planned roots into a function ------------------===//

#include "MRubyAPI/Protector.h"
#include "MRubyAPI/Shadows.h"
#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;

namespace holdfast::mrubyapi {
namespace {

/// The arena entries that last for one call.
struct Entries {
  CallBase *Call;
  /// The arguments of the helper that releases them.
  SmallVector<Value *, 4> Range;
  SmallVector<AllocaInst *, 2> Shadowed;
  DebugLoc Location;
};

class Protector {
public:
  Protector(Function &F, ModuleFacts &Facts)
      : F(F), Facts(Facts), Callees(Facts.Callees), Values(F, Callees),
        L(Values.locator()), Objects(Values), States(Values, Facts.Places),
        Memory(Values, Objects, States), Plan(Values, Objects, Facts) {}

  void run();

private:
  Function *keeperOf(CallBase &Call) const;
  Value *stateAt(Instruction &I);
  void addShadows(ArrayRef<Deposit> Deposits);
  void hold(CallBase &Call);
  void release(const Entries &Held, BasicBlock::iterator Place);
  void keepBefore(CallBase &Call);
  void keepBefore(StoreInst &Store);
  void keepBefore(ReturnInst &Return);

  Function &F;
  ModuleFacts &Facts;
  const Summaries &Callees;
  FunctionValues Values;
  const ValueLocator &L;
  Materialiser Objects;
  StateFinder States;
  Shadows Memory;
  ProtectionPlan Plan;

  DenseMap<CallBase *, SmallSetVector<AllocaInst *, 2>> ShadowHolds;
  /// The entries that an exception would leave behind.
  SmallVector<Entries> Unwinding;
  bool Warned = false;
};

} // namespace

Function *Protector::keeperOf(CallBase &Call) const {
  // Where one such function calls another, its own caller has kept the value.
  if (L.helper("before_" + Callees.apiName(&F)))
    return nullptr;
  return L.helper("before_" + Callees.apiName(Call.getCalledFunction()));
}

Value *Protector::stateAt(Instruction &I) {
  Value *State = States.at(I);
  if (!State && !std::exchange(Warned, true))
    F.getContext().diagnose(DiagnosticInfoUnsupported(
        F,
        "mruby-roots cannot root a value in '" + sourceName(F) +
            "', which has no mrb_state at hand or has several",
        I.getDebugLoc(), DS_Warning));
  return State;
}

void Protector::addShadows(ArrayRef<Deposit> Deposits) {
  // Liveness is read before anything is added to the function.
  MapVector<AllocaInst *, SmallVector<CallBase *>> Large;
  for (AllocaInst *Local : Plan.Mirrored)
    if (Shadows::needsLedger(*Local))
      Large[Local] = Plan.callsDuring(Local);

  auto HoldDuring = [&](AllocaInst *Shadow, ArrayRef<CallBase *> During) {
    for (CallBase *Call : During)
      if (canSurround(*Call, Values.effects(*Call)))
        ShadowHolds[Call].insert(Shadow);
  };
  for (auto &[Local, During] : Large)
    HoldDuring(Memory.add(*Local), During);
  for (const Deposit &D : Deposits)
    HoldDuring(Memory.add(D), D.During);
}

void Protector::hold(CallBase &Call) {
  const Effects &E = Values.effects(Call);
  ArrayRef<Value *> Holders = Plan.Holds[&Call].getArrayRef();
  auto &Shadowed = ShadowHolds[&Call];
  Value *State = nullptr;
  if (!Holders.empty() || !Shadowed.empty()) {
    // What was read from C memory most likely has an owner, and a class a name,
    // so neither is worth a warning.
    bool HasOwner = Shadowed.empty() && all_of(Holders, [&](Value *Holder) {
                      return is_contained({Source::Stable, Source::Slot},
                                          Values.origins().lookup(Holder));
                    });
    State = HasOwner ? States.at(Call) : stateAt(Call);
  }

  // Entries cannot be taken from under an index that is still to be restored.
  bool Releases = State && (!E.SavesOuter || E.RestoresOuter);
  IRBuilder<> B(&Call);
  Value *Begin = State ? B.CreateCall(L.helper("top"), State) : nullptr;
  for (AllocaInst *Shadow : Memory.all()) {
    if (State && Shadowed.contains(Shadow))
      B.CreateCall(L.helper("hold"), {State, Memory.get(B, Shadow)});
    if (E.Worst != Hazard::None && !(Releases && Shadowed.contains(Shadow)))
      Memory.clear(B, Shadow);
  }
  if (!State)
    return;
  for (Value *Holder : Holders)
    if (auto *Local = dyn_cast<AllocaInst>(Holder)) {
      auto [Mirror, Bytes] = Objects.mirrorOf(*Local);
      B.CreateCall(L.helper("hold_all"), {State, Mirror, Bytes});
    } else {
      B.CreateCall(L.helper("hold"), {State, Objects.objectOf(Holder)});
    }
  if (!Releases)
    return;

  Value *End = B.CreateCall(L.helper("seal"), {State, Begin});
  // A callee that is given an index gets one just above our entries.
  if (Value *Index = Values.restoredIndex(Call)) {
    Value *Count = B.CreateSub(End, Begin);
    Begin = B.CreateCall(L.helper("sink"), {State, Begin, End, Index});
    End = B.CreateAdd(Begin, Count);
    Call.setArgOperand(*E.find(RestoredTo), B.CreateAdd(Index, Count));
  }
  Value *Last = B.CreateCall(L.helper("last"), {State, Begin, End});
  Entries Held = {&Call,
                  {State, Begin, End, Last},
                  to_vector<2>(Shadowed),
                  Call.getDebugLoc()};
  if (!Call.doesNotReturn())
    release(Held, *Call.getInsertionPointAfterDef());
  // Whoever rescues an error of mruby's restores the arena.
  if (Callees.apiName(Call.getCalledFunction()).empty() &&
      (isa<InvokeInst>(Call) || !(Call.doesNotThrow() || F.doesNotThrow())))
    Unwinding.push_back(Held);
}

void Protector::release(const Entries &Held, BasicBlock::iterator Place) {
  IRBuilder<> B(Place->getParent(), Place);
  B.SetCurrentDebugLocation(Held.Location);
  Value *Lasted = B.CreateCall(L.helper("release"), Held.Range);
  for (AllocaInst *Shadow : Held.Shadowed)
    Memory.set(B, Shadow,
               B.CreateSelect(B.CreateIsNotNull(Lasted), Memory.get(B, Shadow),
                              ConstantPointerNull::get(B.getPtrTy())));
}

/// A landing pad that every exception from \p Call passes, and no other does.
/// This may replace \p Call with an invoke.
static LandingPadInst *ownLandingPad(CallBase &Call) {
  if (auto *Invoke = dyn_cast<InvokeInst>(&Call)) {
    SplitBlockPredecessors(Invoke->getUnwindDest(), Invoke->getParent(), "");
    Invoke->getLandingPadInst()->setCleanup(true);
    return Invoke->getLandingPadInst();
  }
  Function &F = *Call.getFunction();
  IRBuilder<> B(BasicBlock::Create(F.getContext(), "", &F));
  if (!F.hasPersonalityFn()) {
    // The inliner will not mix two personalities.
    Module &M = *F.getParent();
    Function *Cxx = M.getFunction("__gxx_personality_v0");
    F.setPersonalityFn(
        Cxx ? Cxx
            : cast<Constant>(
                  M.getOrInsertFunction("__gcc_personality_v0",
                                        FunctionType::get(B.getInt32Ty(), true))
                      .getCallee()));
  }
  LandingPadInst *Pad =
      B.CreateLandingPad(StructType::get(B.getPtrTy(), B.getInt32Ty()), 0);
  Pad->setCleanup(true);
  B.CreateResume(Pad);
  changeToInvokeAndSplitBasicBlock(cast<CallInst>(&Call), Pad->getParent());
  return Pad;
}

void Protector::keepBefore(CallBase &Call) {
  Function *Keeper = keeperOf(Call);
  if (!Keeper)
    return;
  SmallVector<Value *> Arguments(Call.args());
  Arguments.resize(Keeper->arg_size());
  IRBuilder<>(&Call).CreateCall(Keeper, Arguments);
}

void Protector::keepBefore(StoreInst &Store) {
  Value *State = stateAt(Store);
  if (!State)
    return;
  Value *Slot = Store.getPointerOperand();
  IRBuilder<> B(&Store);
  if (isInBufferOf("REnv", Slot))
    B.CreateCall(L.helper("keep"), {State, Slot});
  else
    B.CreateCall(L.helper("keep_element"),
                 {State, Slot, Objects.objectOf(Values.holderOf(Slot))});
}

void Protector::keepBefore(ReturnInst &Return) {
  Value *Object = Objects.objectOf(Values.holderOf(Return.getReturnValue()));
  if (Value *State = stateAt(Return))
    IRBuilder<>(&Return).CreateCall(L.helper("hold"), {State, Object});
}

void Protector::run() {
  addShadows(Facts.Deposits.find(Values));
  for (CallBase *Call : Plan.Calls) {
    hold(*Call);
    keepBefore(*Call);
  }
  for (StoreInst *Store : Plan.Overwrites)
    keepBefore(*Store);
  for (ReturnInst *Return : Plan.LooseReturns)
    keepBefore(*Return);
  // This changes the graph of blocks, so it comes last.
  for (const Entries &Held : Unwinding)
    release(Held, std::next(ownLandingPad(*Held.Call)->getIterator()));
}

void protect(Function &F, ModuleFacts &Facts) { Protector(F, Facts).run(); }

} // namespace holdfast::mrubyapi
