//===- MemoryRoots.cpp - References that stay in allocas ------------------===//

#include "Analysis/ReferenceKinds.h"
#include "Analysis/RootPlan.h"
#include "IR/Lowered.h"
#include "Transforms/Canonical.h"
#include "Transforms/Rewriting.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/IR/DebugInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/PromoteMemToReg.h"

using namespace llvm;

namespace holdfast {

/// A run of up to this many references is emptied without a loop.
static constexpr uint64_t MaxUnrolledFields = 32;

SmallVector<AllocaInst *> findReferenceAllocas(Function &F) {
  SmallVector<AllocaInst *> Allocas;
  for (Instruction &I : F.getEntryBlock())
    if (auto *Alloca = dyn_cast<AllocaInst>(&I))
      if (holdsReference(Alloca->getAllocatedType()) &&
          Alloca->isStaticAlloca() &&
          !Alloca->getAllocatedType()->isScalableTy())
        Allocas.push_back(Alloca);
  return Allocas;
}

static SmallVector<IntrinsicInst *> findMarkers(AllocaInst &Alloca,
                                                Intrinsic::ID Kind) {
  SmallVector<IntrinsicInst *> Markers;
  for (User *U : Alloca.users())
    if (auto *Marker = dyn_cast<IntrinsicInst>(U))
      if (Marker->getIntrinsicID() == Kind)
        Markers.push_back(Marker);
  return Markers;
}

static Value *createFieldAddress(IRBuilderBase &B, AllocaInst &Alloca,
                                 const FieldRun &Run, Value *Index) {
  return B.CreatePtrAdd(&Alloca,
                        B.CreateAdd(B.CreateMul(Index, B.getInt64(Run.Stride)),
                                    B.getInt64(Run.Offset)));
}

/// The variables that are given a reference's bits or a plain pointer into an
/// object, or something computed from one.
static SmallVector<AllocaInst *> findAddressVariables(Function &F) {
  SetVector<Value *> Reached;
  for (Instruction &I : instructions(F))
    if (isa<CastInst>(I) && holdsReference(I.getOperand(0)->getType()))
      Reached.insert(&I);
  SmallVector<AllocaInst *> Variables;
  for (size_t Next = 0; Next != Reached.size(); ++Next)
    for (User *U : Reached[Next]->users()) {
      auto *I = cast<Instruction>(U);
      if (isa<AllocaInst>(Reached[Next])
              ? isa<LoadInst>(I)
              : !I->mayReadOrWriteMemory() && !isa<AllocaInst>(I) &&
                    !readsOnlyTag(*I)) {
        Reached.insert(I);
      } else if (isa<StoreInst>(I)) {
        auto *Variable = dyn_cast<AllocaInst>(I->getOperand(1));
        if (Variable && Variable->isStaticAlloca() &&
            Reached.insert(Variable) &&
            !holdsReference(Variable->getAllocatedType()))
          Variables.push_back(Variable);
      }
    }
  return Variables;
}

void promoteReferenceAllocas(Function &F) {
  // A variable in memory keeps its latest value through a longjmp.
  if (F.callsFunctionThatReturnsTwice())
    return;
  SmallVector<AllocaInst *> Allocas = findReferenceAllocas(F);
  append_range(Allocas, findAddressVariables(F));
  // In code that is not optimised, a debugger should see every variable.
  erase_if(Allocas, [&](AllocaInst *A) {
    return !isAllocaPromotable(A) || (F.hasOptNone() && getStrategy(F) &&
                                      holdsReference(A->getAllocatedType()) &&
                                      !findDVRDeclares(A).empty());
  });
  if (Allocas.empty())
    return;
  DominatorTree Dominators(F);
  PromoteMemToReg(Allocas, Dominators);
}

void copyMemoryParameters(Function &F) {
  for (Argument &A : F.args()) {
    Type *Ty =
        A.hasByValAttr() ? A.getParamByValType() : A.getParamStructRetType();
    if (!Ty || !holdsReference(Ty))
      continue;
    IRBuilder<> B(&*F.getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
    AllocaInst *Copy = B.CreateAlloca(Ty, nullptr, A.getName());
    Copy->setAlignment(
        std::max(Copy->getAlign(), A.getParamAlign().valueOrOne()));
    uint64_t Size = F.getDataLayout().getTypeAllocSize(Ty);
    // A tail call passes the result's place on.
    A.replaceUsesWithIf(Copy, [&](Use &U) {
      auto *Call = dyn_cast<CallBase>(U.getUser());
      return A.hasByValAttr() || !Call || !Call->isMustTailCall();
    });
    if (A.hasByValAttr()) {
      B.CreateMemCpy(Copy, Copy->getAlign(), &A, A.getParamAlign(), Size);
      continue;
    }
    for (BasicBlock &BB : F)
      if (Instruction *End = getFrameEnd(BB))
        IRBuilder<>(End).CreateMemCpy(&A, A.getParamAlign(), Copy,
                                      Copy->getAlign(), Size);
  }
}

void demoteAcross(Function &F, const LoweringContext &Context,
                  function_ref<bool(const CallBase &)> Selects) {
  if (none_of(instructions(F), [&](Instruction &I) {
        return isa<CallBase>(I) && Selects(cast<CallBase>(I));
      }))
    return;
  ReferenceKinds Kinds(F);
  Liveness Live(F, Context.Effects, [&](const Value *V) {
    return Context.Language.FixedHomes ? Kinds.isWhole(V) : Kinds.isBase(V);
  });
  auto Selected = make_filter_range(
      Live.safepoints(), [&](const Safepoint &S) { return Selects(*S.Call); });
  // A call that returns again needs its values until the function ends. The
  // other calls share the first elements.
  auto Lasts = [](const Safepoint &S) {
    return S.Call->hasFnAttr(Attribute::ReturnsTwice);
  };
  size_t NumShared = 0, NumLasting = 0;
  for (const Safepoint &S : Selected) {
    if (Lasts(S))
      NumLasting += S.Live.size();
    else
      NumShared = std::max(NumShared, S.Live.size());
  }
  if (NumShared + NumLasting == 0)
    return;

  Type *Reference = getReferenceType(F.getContext());
  IRBuilder<> B(&F.getEntryBlock().front());
  AllocaInst *Spills = B.CreateAlloca(
      ArrayType::get(Reference, NumShared + NumLasting), nullptr, "spills");
  Reloads Reloaded;
  size_t NextLasting = NumShared;
  for (const Safepoint &S : Selected)
    for (auto [Index, Root] : enumerate(S.Live)) {
      Value *Offset = B.getInt64((Lasts(S) ? NextLasting++ : Index) * SlotSize);
      B.SetInsertPoint(S.Call);
      B.CreateStore(Root.V, B.CreatePtrAdd(Spills, Offset),
                    /*isVolatile=*/true);
      for (Instruction *After : getPointsAfter(*S.Call)) {
        B.SetInsertPoint(After);
        Value *Home = B.CreatePtrAdd(Spills, Offset);
        Reloaded.add(Root.V, B.CreateLoad(Reference, Home, /*isVolatile=*/true,
                                          Root.V->getName()));
        if (!Lasts(S))
          B.CreateStore(Context.getEmpty(F.getContext()), Home);
      }
    }
  Reloaded.apply(F);
}

void holdAllocaContents(Function &F, const LoweringContext &Context) {
  for (AllocaInst *Alloca : findReferenceAllocas(F)) {
    SmallVector<Instruction *> Pending;
    append_range(Pending, findMarkers(*Alloca, Intrinsic::lifetime_start));
    if (Pending.empty())
      Pending.push_back(Alloca);
    SmallPtrSet<Instruction *, 8> Ends(
        from_range, findMarkers(*Alloca, Intrinsic::lifetime_end));

    SetVector<CallBase *> Calls;
    SmallPtrSet<BasicBlock *, 8> Seen;
    while (!Pending.empty())
      for (Instruction *I = Pending.pop_back_val(); I && !Ends.contains(I);
           I = I->getNextNode()) {
        if (Context.Effects.isSafepoint(*I))
          Calls.insert(cast<CallBase>(I));
        if (I->isTerminator())
          for (BasicBlock *Succ : successors(I))
            if (Seen.insert(Succ).second)
              Pending.push_back(&Succ->front());
      }

    SmallVector<FieldRun, 1> Runs = getFieldRuns(*Alloca);
    for (CallBase *Call : Calls) {
      if (Call->isMustTailCall())
        continue;
      IRBuilder<> B(Call);
      for (const FieldRun &Run : Runs)
        for (uint64_t Index : seq(Run.Count))
          holdAcross(*Call,
                     B.CreateAlignedLoad(
                         getReferenceType(F.getContext()),
                         createFieldAddress(B, *Alloca, Run, B.getInt64(Index)),
                         Align(1), Alloca->getName()));
    }
  }
}

static void emptyFields(AllocaInst &Alloca, Instruction *Before,
                        Constant *Empty) {
  for (const FieldRun &Run : getFieldRuns(Alloca)) {
    IRBuilder<> B(Before);
    auto EmptyField = [&](Value *Index) {
      B.CreateAlignedStore(Empty, createFieldAddress(B, Alloca, Run, Index),
                           Align(1))
          ->setMetadata(ReleasedMetadata, MDNode::get(B.getContext(), {}));
    };
    if (Run.Count <= MaxUnrolledFields) {
      for (uint64_t Index : seq(Run.Count))
        EmptyField(B.getInt64(Index));
      continue;
    }
    auto [Body, Index] = SplitBlockAndInsertSimpleForLoop(
        B.getInt64(Run.Count), Before->getIterator());
    B.SetInsertPoint(Body);
    EmptyField(Index);
  }
}

SmallVector<AllocaInst *>
initializeMemoryRoots(Function &F, const LoweringContext &Context) {
  SmallVector<AllocaInst *> Allocas = findReferenceAllocas(F);
  Instruction *Start = &*F.getEntryBlock().getFirstNonPHIOrDbgOrAlloca();
  for (AllocaInst *Alloca : Allocas)
    if (Start->comesBefore(Alloca))
      Alloca->moveBefore(Start->getIterator());
  Constant *Empty = Context.getEmpty(F.getContext());
  SmallVector<IntrinsicInst *> Markers;
  for (AllocaInst *Alloca : Allocas) {
    Instruction *Promised = getStartOfPromise(*Alloca);
    emptyFields(*Alloca, Promised ? Promised : Start, Empty);
    append_range(Markers, findMarkers(*Alloca, Intrinsic::lifetime_start));
    for (IntrinsicInst *End : findMarkers(*Alloca, Intrinsic::lifetime_end)) {
      emptyFields(*Alloca, End, Empty);
      Markers.push_back(End);
    }
  }
  // The markers would let another object share the memory.
  for (IntrinsicInst *Marker : Markers)
    Marker->eraseFromParent();
  return Allocas;
}

} // namespace holdfast
