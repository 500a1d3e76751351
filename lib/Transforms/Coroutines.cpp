//===- Coroutines.cpp - References in a coroutine's frame -----------------===//
//
// LLVM moves whatever outlasts a suspension into a frame whose layout only it
// knows. So before it does, each such reference is given an alloca, and all the
// allocas with references are listed in one more, which the runtime holds from
// llvm.coro.begin to llvm.coro.free. Once the coroutine is split, its parts are
// ordinary functions, and the frame is memory that the collector updates.
//
// runtime/roots/coroutines.c reads the list. It is all 64-bit words:
//
//   list := next previous count run*
//   run  := address (stride << 32 | count)
//
//===----------------------------------------------------------------------===//

#include "Analysis/ReferenceKinds.h"
#include "IR/Lowered.h"
#include "IR/Operations.h"
#include "Transforms/Lowerings.h"
#include "Transforms/Shields.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Transforms/Coroutines/CoroInstr.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;

namespace holdfast {

static SmallVector<CallBase *> findCalls(Function &F, Intrinsic::ID Kind) {
  SmallVector<CallBase *> Calls;
  for (Instruction &I : instructions(F))
    if (auto *Call = dyn_cast<CallBase>(&I);
        Call && Call->getIntrinsicID() == Kind)
      Calls.push_back(Call);
  return Calls;
}

Instruction *getStartOfPromise(Value &Object) {
  for (User *U : Object.users())
    if (auto *Id = dyn_cast<CoroIdInst>(U))
      for (User *Next : Id->users())
        if (auto *Begin = dyn_cast<CoroBeginInst>(Next))
          return Begin->getNextNode();
  return nullptr;
}

/// The optimiser could put off computing an integer, or a callee's result,
/// until after the suspension, and so carry a reference across in its place.
static bool mayComeFromReference(const Value &V) {
  if (const auto *Call = dyn_cast<CallBase>(&V))
    return !Call->getType()->isTokenTy() &&
           !Call->getCalledOperand()->getName().starts_with("llvm.coro.");
  return isa<Instruction>(V) && !V.getType()->isPointerTy() &&
         !V.getType()->isTokenTy();
}

static void demoteAcrossSuspensions(Function &F, const CallEffects &Effects) {
  ReferenceKinds Kinds(F);
  Liveness Live(F, Effects, [&](const Value *V) {
    return Kinds.isBase(V) ||
           (!holdsReference(V->getType()) && mayComeFromReference(*V));
  });
  SetVector<Value *> Lasting;
  for (const Safepoint &S : Live.safepoints())
    if (S.Call->getIntrinsicID() == Intrinsic::coro_suspend)
      for (const LiveValue &Root : S.Live)
        Lasting.insert(Root.V);

  DominatorTree Dominators(F);
  SmallVector<CallBase *> Ends = findCalls(F, Intrinsic::coro_end);
  for (Value *V : Lasting) {
    auto *Definition = dyn_cast<Instruction>(V);
    auto *Copy = new FreezeInst(
        V, V->getName(),
        Definition ? *Definition->getInsertionPointAfterDef()
                   : F.getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
    // What follows the end runs only in the first call, and may have no frame.
    V->replaceUsesWithIf(Copy, [&](Use &U) {
      return U.getUser() != Copy && none_of(Ends, [&](CallBase *End) {
               return Dominators.dominates(End, U);
             });
    });
    DemoteRegToStack(*Copy, /*VolatileLoads=*/true);
  }
}

static AllocaInst *createList(CallBase &Begin, ArrayRef<AllocaInst *> Allocas) {
  constexpr unsigned LinkWords = 2;
  IRBuilder<> B(Begin.getNextNode());
  SmallVector<Value *> Words = {nullptr};
  for (AllocaInst *Alloca : Allocas)
    for (const FieldRun &Run : getFieldRuns(*Alloca))
      Words.append({B.CreatePtrAdd(Alloca, B.getInt64(Run.Offset)),
                    B.getInt64(Run.Stride << 32 | Run.Count)});
  Words.front() = B.getInt64(Words.size() / 2);

  AllocaInst *List = IRBuilder<>(&Begin.getFunction()->getEntryBlock().front())
                         .CreateAlloca(ArrayType::get(B.getInt64Ty(),
                                                      LinkWords + Words.size()),
                                       nullptr, "coroutine.roots");
  List->setAlignment(Align(SlotSize));
  for (auto [Index, Word] : enumerate(Words))
    B.CreateStore(
        Word, B.CreateConstGEP1_64(B.getInt64Ty(), List, LinkWords + Index));
  createOperation(B, Operation::AddCoroutine, List);
  return List;
}

/// Each would put references in memory that is not the list's to describe: the
/// frame in a caller's, or a callee's allocas in the frame.
static void keepFrameApart(Function &F, const CallEffects &Effects) {
  for (CallBase *MustAllocate : findCalls(F, Intrinsic::coro_alloc)) {
    MustAllocate->replaceAllUsesWith(ConstantInt::getTrue(F.getContext()));
    MustAllocate->eraseFromParent();
  }
  // Only the inliner of -O0 does not say when a callee's allocas are dead.
  for (Instruction &I : instructions(F))
    if (auto *Call = dyn_cast<CallBase>(&I);
        Call && Effects.isSafepoint(I) &&
        Call->hasFnAttr(Attribute::AlwaysInline)) {
      Call->removeFnAttr(Attribute::AlwaysInline);
      Call->setIsNoInline();
    }
}

void shieldCoroutine(Function &F, const LoweringContext &Context) {
  if (!F.isPresplitCoroutine() || any_of(instructions(F), [](Instruction &I) {
        return getOperationCalled(&I) == Operation::AddCoroutine;
      }))
    return;
  canonicalizeControlFlow(F);
  SmallVector<CallBase *> Begins = findCalls(F, Intrinsic::coro_begin);
  if (Begins.empty())
    return;
  keepFrameApart(F, Context.Effects);
  promoteReferenceAllocas(F);
  defineReferences(F, Context);
  if (!Context.Language.NoAddressBits)
    recomputeAddressBits(F, Context);
  splitAggregates(F);
  rebaseDerivedPointers(F, Context);
  demoteAcrossSuspensions(F, Context.Effects);

  SmallVector<AllocaInst *> Allocas = initializeMemoryRoots(F, Context);
  erase_if(Allocas, [](AllocaInst *Alloca) {
    return Alloca->hasMetadata(LLVMContext::MD_coro_outside_frame);
  });
  AllocaInst *List = createList(*Begins.front(), Allocas);
  DominatorTree Dominators(F);
  for (CallBase *Free : findCalls(F, Intrinsic::coro_free))
    if (IRBuilder<> B(Free); Dominators.dominates(Begins.front(), Free))
      createOperation(B, Operation::RemoveCoroutine, List);
}

void lowerCoroutineOperation(CallBase &Call, StringRef Function) {
  // A coroutine that never suspends keeps its allocas, and they are rooted.
  Value *List = Call.getArgOperand(0);
  if (isa<AllocaInst>(getUnderlyingObject(List)))
    return;
  IRBuilder<> B(&Call);
  B.CreateCall(
       Call.getModule()->getOrInsertFunction(Function, Call.getFunctionType()),
       List)
      ->addFnAttr(Attribute::get(B.getContext(), attr::Leaf));
}

} // namespace holdfast
