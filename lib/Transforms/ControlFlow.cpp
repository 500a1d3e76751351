//===- ControlFlow.cpp - Room for code after every call -------------------===//

#include "Transforms/Canonical.h"
#include "llvm/IR/CFG.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;

namespace holdfast {

static constexpr StringLiteral HoldMetadata = "holdfast.hold";

static void gatherAllocas(Function &F) {
  BasicBlock &Entry = F.getEntryBlock();
  BasicBlock::iterator Top = Entry.getFirstNonPHIOrDbgOrAlloca();
  for (Instruction &I : make_early_inc_range(make_range(Top, Entry.end())))
    if (auto *Alloca = dyn_cast<AllocaInst>(&I))
      if (Alloca->isStaticAlloca())
        Alloca->moveBefore(Top);
}

/// Gives each invoke that unwinds to \p Shared a landing pad of its own.
static void splitLandingPad(BasicBlock &Shared) {
  LandingPadInst *Pad = Shared.getLandingPadInst();
  DenseMap<BasicBlock *, BasicBlock *> OwnPad;
  SmallVector<Instruction *> Copies;
  for (BasicBlock *From : to_vector(predecessors(&Shared))) {
    IRBuilder<> B(BasicBlock::Create(Shared.getContext(), Shared.getName(),
                                     Shared.getParent(), &Shared));
    Copies.push_back(B.Insert(Pad->clone(), Pad->getName()));
    B.CreateBr(&Shared);
    cast<InvokeInst>(From->getTerminator())->setUnwindDest(B.GetInsertBlock());
    OwnPad[From] = B.GetInsertBlock();
  }
  for (PHINode &Phi : Shared.phis())
    for (unsigned Index : seq(Phi.getNumIncomingValues()))
      Phi.setIncomingBlock(Index, OwnPad[Phi.getIncomingBlock(Index)]);

  if (!Pad->use_empty()) {
    PHINode *Phi = IRBuilder<>(Pad).CreatePHI(Pad->getType(), Copies.size());
    for (Instruction *Copy : Copies)
      Phi->addIncoming(Copy, Copy->getParent());
    Pad->replaceAllUsesWith(Phi);
  }
  Pad->eraseFromParent();
}

void canonicalizeControlFlow(Function &F) {
  EliminateUnreachableBlocks(F);
  gatherAllocas(F);
  for (BasicBlock &BB : F) {
    auto *Invoke = dyn_cast<InvokeInst>(BB.getTerminator());
    if (!Invoke)
      continue;
    if (!Invoke->getNormalDest()->getSinglePredecessor())
      SplitKnownCriticalEdge(Invoke, 0);
    if (!Invoke->getUnwindDest()->getSinglePredecessor())
      splitLandingPad(*Invoke->getUnwindDest());
    for (BasicBlock *Succ : successors(&BB))
      FoldSingleEntryPHINodes(Succ);
  }
}

SmallVector<Instruction *, 2> getPointsAfter(CallBase &Call) {
  if (auto *Invoke = dyn_cast<InvokeInst>(&Call))
    return {&*Invoke->getNormalDest()->getFirstInsertionPt(),
            &*Invoke->getUnwindDest()->getFirstInsertionPt()};
  return {Call.getNextNode()};
}

bool isDeadEnd(const Instruction *Point) {
  while (isHold(*Point))
    Point = Point->getNextNode();
  return isa<UnreachableInst>(Point);
}

void holdAcross(CallBase &Call, Value *V) {
  for (Instruction *After : getPointsAfter(Call))
    IRBuilder<>(After)
        .CreateIntrinsic(Intrinsic::fake_use, {}, {V})
        ->setMetadata(HoldMetadata, MDNode::get(V->getContext(), {}));
}

bool isHold(const Instruction &I) {
  return isa<IntrinsicInst>(I) && I.hasMetadata(HoldMetadata);
}

void releaseHolds(Function &F) {
  SmallVector<WeakTrackingVH> Held;
  for (Instruction &I : make_early_inc_range(instructions(F)))
    if (isHold(I)) {
      Held.push_back(I.getOperand(0));
      I.eraseFromParent();
    }
  RecursivelyDeleteTriviallyDeadInstructionsPermissive(Held);
}

} // namespace holdfast
