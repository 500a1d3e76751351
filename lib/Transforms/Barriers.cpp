//===- Barriers.cpp - A front end's read and write barriers ---------------===//
//
// A barrier is a function that makes the access itself. It stays a call until
// roots have been placed and verified, so nothing can come between its parts.
//
//===----------------------------------------------------------------------===//

#include "Analysis/ReferenceKinds.h"
#include "IR/Lowered.h"
#include "IR/Operations.h"
#include "Transforms/Canonical.h"
#include "llvm/IR/CFG.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/Local.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"

using namespace llvm;

namespace holdfast {

enum BarrierOperand : unsigned { Object, Field, Written };

/// Replaces llvm.gcread or llvm.gcwrite with a call of \p Barrier, or else with
/// the plain access that it is under LLVM's strategies.
static void importAccess(IntrinsicInst &Access, Function *Barrier) {
  IRBuilder<> B(&Access);
  bool Writes = Access.getIntrinsicID() == Intrinsic::gcwrite;
  SmallVector<Value *, 3> Operands(drop_begin(Access.args(), Writes ? 1 : 0));
  if (Writes)
    Operands.push_back(Access.getArgOperand(0));

  Value *Result = nullptr;
  if (Barrier) {
    for (auto [Operand, Parameter] : zip_equal(Operands, Barrier->args()))
      Operand = B.CreateAddrSpaceCast(Operand, Parameter.getType());
    Result = B.CreateCall(Barrier, Operands);
    cast<CallInst>(Result)->setCallingConv(Barrier->getCallingConv());
  } else if (Writes) {
    B.CreateStore(Operands[Written], Operands[Field]);
  } else {
    Result = B.CreateLoad(getReferenceType(B.getContext()), Operands[Field]);
  }
  // What is read is a reference, though its type may not say so.
  if (!Writes)
    Access.replaceAllUsesWith(B.CreateAddrSpaceCast(
        B.CreateAddrSpaceCast(Result, getReferenceType(B.getContext())),
        Access.getType(), Access.getName()));
  Access.eraseFromParent();
}

static void keepWhole(Function &Barrier) {
  Barrier.addFnAttr(attr::Leaf);
  if (Barrier.isDeclaration() || Barrier.hasFnAttribute(attr::InlineLate))
    return;
  Barrier.clearGC();
  Barrier.addFnAttr(attr::InlineLate);
  // This keeps the optimiser from changing its parameters.
  appendToCompilerUsed(*Barrier.getParent(), &Barrier);
}

/// The mark outlasts the call, should the allocator be inlined.
static void markFresh(CallBase &Allocation) {
  if (!Allocation.getType()->isPointerTy() || Allocation.isMustTailCall())
    return;
  if (auto *Invoke = dyn_cast<InvokeInst>(&Allocation))
    if (!Invoke->getNormalDest()->getSinglePredecessor())
      SplitKnownCriticalEdge(Invoke, 0);
  IRBuilder<> B(&**Allocation.getInsertionPointAfterDef());
  createOperation(B, Operation::Fresh,
                  B.CreateAddrSpaceCast(&Allocation, B.getPtrTy()));
}

void importBarriers(Module &M) {
  Function *Read = nullptr, *Write = nullptr;
  bool SkipsFresh = false;
  for (Function &F : M)
    if (std::optional<Barrier> Rules = getBarrier(F)) {
      keepWhole(F);
      SkipsFresh |= Rules->SkipsFresh;
      if (Function *&First = Rules->Writes ? Write : Read; !First)
        First = &F;
    }

  SmallVector<CallBase *> Calls;
  for (Function &F : M)
    if (getStrategy(F) && !getLoweredStrategy(F))
      for (Instruction &I : instructions(F))
        if (auto *Call = dyn_cast<CallBase>(&I))
          Calls.push_back(Call);
  for (CallBase *Call : Calls) {
    if (Call->getIntrinsicID() == Intrinsic::gcread)
      importAccess(cast<IntrinsicInst>(*Call), Read);
    else if (Call->getIntrinsicID() == Intrinsic::gcwrite)
      importAccess(cast<IntrinsicInst>(*Call), Write);
    else if (SkipsFresh && Call->hasFnAttr(attr::Allocator))
      markFresh(*Call);
  }
}

static bool pointsInto(const Value *Pointer, const Value *Allocated) {
  while (Pointer && Pointer != Allocated)
    Pointer = getDerivedFrom(Pointer);
  return Pointer;
}

static bool marksObjectOf(Instruction &I, const CallBase &Access) {
  if (getOperationCalled(&I) != Operation::Fresh)
    return false;
  Value *Allocated = getUncastReference(I.getOperand(0));
  if (!Allocated)
    Allocated = I.getOperand(0);
  // The optimiser passes poison for a parameter that the barrier ignores.
  Value *Owner = Access.getArgOperand(Object);
  return pointsInto(Access.getArgOperand(Field), Allocated) &&
         (isa<PoisonValue>(Owner) || pointsInto(Owner, Allocated));
}

/// Whether every path to \p Access has allocated its object since the last
/// safepoint.
static bool isOfFreshObject(CallBase &Access, const CallEffects &Effects) {
  SmallVector<std::pair<BasicBlock *, Instruction *>> Pending = {
      {Access.getParent(), Access.getPrevNode()}};
  SmallPtrSet<BasicBlock *, 8> Seen;
  while (!Pending.empty()) {
    auto [BB, I] = Pending.pop_back_val();
    for (; I && !marksObjectOf(*I, Access); I = I->getPrevNode())
      if (Effects.isSafepoint(*I))
        return false;
    if (I)
      continue;
    if (BB->isEntryBlock())
      return false;
    for (BasicBlock *Pred : predecessors(BB))
      if (Seen.insert(Pred).second)
        Pending.push_back({Pred, Pred->getTerminator()});
  }
  return true;
}

static bool isImmediate(const Value *V) {
  using namespace PatternMatch;
  return isa<ConstantPointerNull>(V) ||
         getOperationCalled(V) == Operation::Box ||
         match(V, m_IntToPtr(m_ConstantInt()));
}

static void dropIfNeedless(CallInst &Access, const CallEffects &Effects) {
  const Function *Callee = Access.getCalledFunction();
  std::optional<Barrier> Rules = Callee ? getBarrier(*Callee) : std::nullopt;
  if (!Rules ||
      !((Rules->SkipsImmediate && isImmediate(Access.getArgOperand(Written))) ||
        (Rules->SkipsFresh && isOfFreshObject(Access, Effects))))
    return;
  IRBuilder<> B(&Access);
  if (Rules->Writes)
    B.CreateStore(Access.getArgOperand(Written), Access.getArgOperand(Field));
  else
    Access.replaceAllUsesWith(
        B.CreateLoad(Access.getType(), Access.getArgOperand(Field)));
  Access.eraseFromParent();
}

void dropNeedlessBarriers(Function &F, const CallEffects &Effects) {
  SmallVector<Instruction *> Marks;
  for (Instruction &I : make_early_inc_range(instructions(F))) {
    if (getOperationCalled(&I) == Operation::Fresh)
      Marks.push_back(&I);
    else if (auto *Call = dyn_cast<CallInst>(&I))
      dropIfNeedless(*Call, Effects);
  }
  for (Instruction *Mark : Marks) {
    Value *Cast = Mark->getOperand(0);
    Mark->eraseFromParent();
    RecursivelyDeleteTriviallyDeadInstructions(Cast);
  }
}

} // namespace holdfast
