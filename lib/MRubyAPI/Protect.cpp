//===- Protect.cpp - Add the arena roots that C code lacks ----------------===//

#include "MRubyAPI/Protect.h"
#include "MRubyAPI/Fate.h"
#include "MRubyAPI/Handover.h"
#include "MRubyAPI/Shadows.h"
#include "llvm/ADT/SCCIterator.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Analysis/CallGraph.h"
#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/Local.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"

using namespace llvm;

static cl::opt<bool> ExpectHelpers(
    "holdfast-expect-mruby-helpers", cl::Hidden,
    cl::desc("Warn of code that reaches mruby.h without passing through ours"));

namespace holdfast::mrubyapi {
namespace {

/// What the protectors of one module's functions share.
struct ModuleFacts {
  ModuleFacts(Module &M, const Summaries &Callees);

  const Summaries &Callees;
  StatePlaces Places;
  DepositFinder Deposits;
  Handovers Parameters;
  /// The module may take a class's name from it, and with that its root.
  bool UnnamesClasses;
};

/// The arena entries that last for one call.
struct Entries {
  CallBase *Call;
  /// The arguments of the helper that releases them.
  SmallVector<Value *, 4> Range;
  SmallVector<AllocaInst *, 2> Shadowed;
  DebugLoc Location;
};

/// Decides what one function must root, and then changes it.
class Protector {
public:
  Protector(Function &F, ModuleFacts &Facts)
      : F(F), Facts(Facts), Callees(Facts.Callees), L(Callees.layout()),
        Values(F, Callees), Objects(Values), States(Values, Facts.Places),
        Memory(Values, Objects, States),
        KeepRemoved(L.helper("rule_keep_removed")),
        ReadRoots(L.helper("rule_read_roots")),
        KeepOverwritten(L.helper("keep")) {}

  void run();

private:
  bool outlivesRestore(Value *Holder, Value *Origin) const;
  bool needsRoot(Value *Holder) const;
  bool needsMirror(AllocaInst &Local) const;
  bool mayFree(CallBase &Call, Value *Holder) const;
  bool handsOver(CallBase &Call, Value *Holder);
  SmallVector<CallBase *> callsDuring(Value *Holder) const;
  void planHolds(Value *Holder);
  void planReturn(ReturnInst &Return);
  void planOverwrite(StoreInst &Store);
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
  const Layout &L;
  Flow Values;
  Materialiser Objects;
  StateFinder States;
  Shadows Memory;
  bool KeepRemoved, ReadRoots, KeepOverwritten;

  SmallVector<Instruction *> Restores;
  SmallVector<CallBase *> Calls, SetJumps;
  SetVector<AllocaInst *> Mirrored;
  /// The structs, such as RArray, whose fields the function writes.
  StringSet<> Reshaped;

  DenseMap<CallBase *, SetVector<Value *>> Holds;
  DenseMap<CallBase *, SmallSetVector<AllocaInst *, 2>> ShadowHolds;
  /// The entries that an exception would leave behind.
  SmallVector<Entries> Unwinding;
  SmallVector<StoreInst *> Overwrites;
  SmallVector<ReturnInst *> LooseReturns;
  bool Warned = false;
};

} // namespace

//===-- Planning ----------------------------------------------------------===//

ModuleFacts::ModuleFacts(Module &M, const Summaries &Callees)
    : Callees(Callees), Places(M, Callees), Deposits(M, Callees),
      Parameters(Callees, Places), UnnamesClasses(any_of(M, [&](Function &F) {
        return is_contained({"mrb_const_set", "mrb_const_remove"},
                            Callees.apiName(&F));
      })) {}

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

/// Whether \p Call may collect, and code can run both before and after it.
static bool canSurround(const CallBase &Call, const Effects &E) {
  return E.Worst != Hazard::None && !E.Closes && !Call.isMustTailCall() &&
         !isa<CallBrInst>(Call);
}

bool Protector::mayFree(CallBase &Call, Value *Holder) const {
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
bool Protector::handsOver(CallBase &Call, Value *Holder) {
  return SetJumps.empty() && !Values.isLiveAfter(Holder, &Call) &&
         all_of(Call.args(), [&](Use &U) {
           return Values.holderUsedBy(U) != Holder || Facts.Parameters.offer(U);
         });
}

SmallVector<CallBase *> Protector::callsDuring(Value *Holder) const {
  SmallVector<CallBase *> During = Values.callsDuring(Holder);
  // What a handler needs is live wherever a longjmp can come from.
  for (CallBase *SetJump : SetJumps)
    if (Values.isLiveAfter(Holder, SetJump))
      copy_if(Calls, std::back_inserter(During), [&](CallBase *Call) {
        return Values.dominators().dominates(SetJump, Call);
      });
  return During;
}

void Protector::planHolds(Value *Holder) {
  for (CallBase *Call : callsDuring(Holder))
    if (mayFree(*Call, Holder) && !handsOver(*Call, Holder))
      Holds[Call].insert(Holder);
}

/// A protected caller roots any mrb_value that it is given, but cannot tell
/// that a pointer is to an object. Other callers take every result to be
/// rooted.
void Protector::planReturn(ReturnInst &Return) {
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

void Protector::addShadows(ArrayRef<Deposit> Deposits) {
  // Liveness is read before anything is added to the function.
  MapVector<AllocaInst *, SmallVector<CallBase *>> Large;
  for (AllocaInst *Local : Mirrored)
    if (Shadows::needsLedger(*Local))
      Large[Local] = callsDuring(Local);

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
  ArrayRef<Value *> Holders = Holds[&Call].getArrayRef();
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

  addShadows(Facts.Deposits.find(Values));
  for (CallBase *Call : Calls) {
    hold(*Call);
    keepBefore(*Call);
  }
  for (StoreInst *Store : Overwrites)
    keepBefore(*Store);
  for (ReturnInst *Return : LooseReturns)
    keepBefore(*Return);
  // This changes the graph of blocks, so it comes last.
  for (const Entries &Held : Unwinding)
    release(Held, std::next(ownLandingPad(*Held.Call)->getIterator()));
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

static SmallVector<Function *> callersFirst(Module &M) {
  SetVector<Function *> Order;
  CallGraph Graph(M);
  for (auto Group = scc_begin(&Graph); !Group.isAtEnd(); ++Group)
    for (CallGraphNode *Node : *Group)
      if (Node->getFunction())
        Order.insert(Node->getFunction());
  Order.insert_range(make_pointer_range(M));
  return to_vector(reverse(Order));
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
    ModuleFacts Facts(M, Callees);
    for (Function *F : callersFirst(M))
      if (!F->isDeclaration() && !L.isHelper(*F))
        Protector(*F, Facts).run();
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
