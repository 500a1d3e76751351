//===- Protect.cpp - Add the arena roots that C code lacks ----------------===//

#include "MRubyAPI/Protect.h"
#include "MRubyAPI/Fate.h"
#include "MRubyAPI/Materialise.h"
#include "MRubyAPI/States.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"

using namespace llvm;

static cl::opt<bool> ExpectHelpers(
    "holdfast-expect-mruby-helpers", cl::Hidden,
    cl::desc("Warn of code that reaches mruby.h without passing through ours"));

namespace holdfast::mrubyapi {
namespace {

/// Decides what one function must root, and then changes it.
class Protector {
public:
  Protector(Function &F, const Summaries &Callees, const StatePlaces &Places)
      : F(F), Callees(Callees), L(Callees.layout()), Values(F, Callees),
        Objects(Values), States(Values, Places),
        KeepRemoved(L.helper("rule_keep_removed")),
        ReadRoots(L.helper("rule_read_roots")) {}

  void run();

private:
  bool outlivesRestore(Value *Holder, Value *Origin) const;
  bool needsRoot(Value *Holder) const;
  bool needsMirror(AllocaInst &Local) const;
  bool mayFree(CallBase &Call, Value *Holder) const;
  void planHolds(Value *Holder);
  void planReturn(ReturnInst &Return);
  void planOverwrite(StoreInst &Store);
  Function *keeperOf(CallBase &Call) const;

  Value *stateAt(Instruction &I);
  void hold(CallBase &Call, ArrayRef<Value *> Holders);
  void keepBefore(CallBase &Call);
  void keepBefore(StoreInst &Store);
  void keepBefore(ReturnInst &Return);

  Function &F;
  const Summaries &Callees;
  const Layout &L;
  Flow Values;
  Materialiser Objects;
  StateFinder States;
  bool KeepRemoved, ReadRoots;

  SmallVector<Instruction *> Restores;
  SmallVector<CallBase *> Calls, SetJumps;
  SetVector<Value *> Mirrored;
  /// The structs, such as RArray, whose fields the function writes.
  StringSet<> Reshaped;

  DenseMap<CallBase *, SetVector<Value *>> Holds;
  SmallVector<StoreInst *> Overwrites;
  SmallVector<ReturnInst *> LooseReturns;
  bool Warned = false;
};

} // namespace

//===-- Planning ----------------------------------------------------------===//

bool Protector::outlivesRestore(Value *Holder, Value *Origin) const {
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

bool Protector::needsRoot(Value *Holder) const {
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
    case Source::Immediate: // A number may be too large for a word.
      if (Values.effects(*cast<CallBase>(Origin)).Worst < Hazard::Allocates)
        return false;
      [[fallthrough]];
    case Source::Fresh:
    case Source::Rooted:
      return ReadRoots && outlivesRestore(Holder, Origin);
    case Source::Local:
      return Mirrored.contains(Values.containerOf(*cast<LoadInst>(Origin)));
    default:
      return false;
    }
  });
}

bool Protector::needsMirror(AllocaInst &Local) const {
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

bool Protector::mayFree(CallBase &Call, Value *Holder) const {
  const Effects &E = Values.effects(Call);
  if (E.Closes || Call.isMustTailCall() || isa<CallBrInst>(Call))
    return false;
  if (E.Worst != Hazard::Raises)
    return E.Worst != Hazard::None;
  // After a raise, only a handler or the message can still need the value.
  return isa<InvokeInst>(Call) || !SetJumps.empty() ||
         any_of(Call.args(),
                [&](Use &U) { return Values.holderUsedBy(U) == Holder; });
}

void Protector::planHolds(Value *Holder) {
  SmallVector<CallBase *> During = Values.callsDuring(Holder);
  // What a handler needs is live wherever a longjmp can come from.
  for (CallBase *SetJump : SetJumps)
    if (Values.isLiveAfter(Holder, SetJump))
      copy_if(Calls, std::back_inserter(During), [&](CallBase *Call) {
        return Values.dominators().dominates(SetJump, Call);
      });
  for (CallBase *Call : During)
    if (mayFree(*Call, Holder))
      Holds[Call].insert(Holder);
}

/// A caller outside the module takes a result to be rooted.
void Protector::planReturn(ReturnInst &Return) {
  if (!Return.getNumOperands() ||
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

void Protector::planOverwrite(StoreInst &Store) {
  Value *Address = Store.getPointerOperand();
  Value *Owner = Values.containerOf(Store);
  // A function that makes or resizes a buffer may find garbage in it.
  if (!L.carriesValue(&Store) || !Callees.apiName(&F).empty() ||
      Values.origins().lookup(Owner) == Source::Fresh)
    return;
  auto IsIn = [&](StringRef Tag) {
    return isInBufferOf(Tag, Address) && !Reshaped.contains(Tag);
  };
  if (IsIn("REnv") || (IsIn("RArray") && Values.origins().contains(Owner)))
    Overwrites.push_back(&Store);
}

Function *Protector::keeperOf(CallBase &Call) const {
  // Where one such function calls another, its own caller has kept the value.
  if (L.helper("before_" + Callees.apiName(&F)))
    return nullptr;
  return L.helper("before_" + Callees.apiName(Call.getCalledFunction()));
}

//===-- Changing the function ---------------------------------------------===//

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

void Protector::hold(CallBase &Call, ArrayRef<Value *> Holders) {
  // What was read from C memory most likely has an owner, so is not worth a
  // warning.
  bool HasOwner = all_of(Holders, [&](Value *Holder) {
    return Values.origins().lookup(Holder) == Source::Slot;
  });
  Value *State = HasOwner ? States.at(Call) : stateAt(Call);
  if (!State)
    return;
  IRBuilder<> B(&Call);
  Value *Begin = B.CreateCall(L.helper("top"), State);
  for (Value *Holder : Holders)
    if (auto *Local = dyn_cast<AllocaInst>(Holder)) {
      auto [Mirror, Bytes] = Objects.mirrorOf(*Local);
      B.CreateCall(L.helper("hold_all"), {State, Mirror, Bytes});
    } else {
      B.CreateCall(L.helper("hold"), {State, Objects.objectOf(Holder)});
    }
  // Entries cannot be taken from under an index that is still to be restored,
  // and after a restore to an unknown index their places may hold others.
  const Effects &E = Values.effects(Call);
  if (E.SavesOuter || E.RestoresOuter || Call.doesNotReturn())
    return;
  Value *End = B.CreateCall(L.helper("top"), State);
  // A callee that is given an index gets one just above our entries.
  if (Value *Index = Values.restoredIndex(Call)) {
    Value *Count = B.CreateSub(End, Begin);
    Begin = B.CreateCall(L.helper("sink"), {State, Begin, End, Index});
    End = B.CreateAdd(Begin, Count);
    Call.setArgOperand(*E.find(RestoredTo), B.CreateAdd(Index, Count));
  }
  B.SetInsertPoint(*Call.getInsertionPointAfterDef());
  B.SetCurrentDebugLocation(Call.getDebugLoc());
  B.CreateCall(L.helper("release"), {State, Begin, End});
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

  for (Argument &A : F.args())
    if (needsRoot(&A))
      planHolds(&A);
  for (Instruction &I : instructions(F)) {
    if (Mirrored.contains(&I) || (Values.holderOf(&I) == &I && needsRoot(&I)))
      planHolds(&I);
    if (auto *Return = dyn_cast<ReturnInst>(&I))
      planReturn(*Return);
    if (auto *Store = dyn_cast<StoreInst>(&I); Store && L.helper("keep"))
      planOverwrite(*Store);
  }

  for (CallBase *Call : Calls) {
    if (auto Found = Holds.find(Call); Found != Holds.end())
      hold(*Call, Found->second.getArrayRef());
    keepBefore(*Call);
  }
  for (StoreInst *Store : Overwrites)
    keepBefore(*Store);
  for (ReturnInst *Return : LooseReturns)
    keepBefore(*Return);
}

//===-- The module --------------------------------------------------------===//

/// The VM and the collector manage the arena by rules of their own.
static bool isExempt(const Module &M) {
  return any_of(M, [](const Function &F) {
    return !F.isDeclaration() &&
           is_contained({"mrb_vm_exec", "mrb_full_gc"}, sourceName(F));
  });
}

/// Gives each invoke a block of its own for the code that follows it.
static void splitInvokeEdges(Function &F) {
  for (BasicBlock &BB : F)
    if (auto *Invoke = dyn_cast<InvokeInst>(BB.getTerminator()))
      SplitCriticalEdge(Invoke, 0);
}

static void eraseUnusedHelpers(Module &M, const Layout &L) {
  removeFromUsedLists(M, [&](Constant *C) {
    return isa<Function>(C) && L.isHelper(*cast<Function>(C));
  });
  SetVector<Function *> Work;
  for (Function &F : M)
    if (L.isHelper(F))
      Work.insert(&F);
  while (!Work.empty()) {
    Function *F = Work.pop_back_val();
    F->removeDeadConstantUsers();
    if (!F->use_empty() || !(F->hasLocalLinkage() || F->isDeclaration()))
      continue;
    for (Instruction &I : instructions(F))
      if (auto *Call = dyn_cast<CallBase>(&I))
        if (Function *Callee = Call->getCalledFunction())
          Work.insert(Callee);
    F->eraseFromParent();
  }
}

PreservedAnalyses ProtectPass::run(Module &M, ModuleAnalysisManager &AM) {
  Layout L(M);
  if (!L.helper("hold")) {
    if (ExpectHelpers &&
        StructType::getTypeByName(M.getContext(), "struct.mrb_value"))
      M.getContext().diagnose(DiagnosticInfoGeneric(
          "mruby-roots cannot protect '" + M.getSourceFileName() +
              "': include mruby's header as <mruby.h>, and give its folder "
              "with -I",
          DS_Warning));
    return PreservedAnalyses::all();
  }
  if (Error Unsupported = L.verify()) {
    M.getContext().emitError(toString(std::move(Unsupported)));
    return PreservedAnalyses::all();
  }

  auto &FAM = AM.getResult<FunctionAnalysisManagerModuleProxy>(M).getManager();
  if (!isExempt(M)) {
    for (Function &F : M)
      splitInvokeEdges(F);
    L.prepare(FAM);
    Summaries Callees(M, L, FAM);
    StatePlaces Places(M, Callees);
    for (Function &F : M)
      if (!F.isDeclaration() && !L.isHelper(F))
        Protector(F, Callees, Places).run();
  }
  FAM.clear();
  eraseUnusedHelpers(M, L);
  return PreservedAnalyses::none();
}

void registerPasses(PassBuilder &PB) {
  PB.registerPipelineStartEPCallback(
      [](ModulePassManager &Passes, OptimizationLevel) {
        Passes.addPass(ProtectPass());
      });
  PB.registerPipelineParsingCallback(
      [](StringRef Name, ModulePassManager &Passes,
         ArrayRef<PassBuilder::PipelineElement>) {
        if (Name == "mruby-roots")
          Passes.addPass(ProtectPass());
        else if (Name == "print<mruby-effects>")
          Passes.addPass(EffectsPrinterPass(errs()));
        else
          return false;
        return true;
      });
}

} // namespace holdfast::mrubyapi
