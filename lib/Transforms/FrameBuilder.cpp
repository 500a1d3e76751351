//===- FrameBuilder.cpp - From a root plan to instructions ----------------===//

#include "Transforms/FrameBuilder.h"
#include "IR/Lowered.h"
#include "Transforms/Canonical.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/Analysis/CFG.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;

namespace holdfast {

/// The instruction before which code runs on \p Edge and nowhere else.
static Instruction *makeRoomOn(const EdgePlan &Edge) {
  if (Edge.From->getUniqueSuccessor())
    return Edge.From->getTerminator();
  if (Edge.To->getUniquePredecessor())
    return &*Edge.To->getFirstInsertionPt();
  return SplitKnownCriticalEdge(Edge.From->getTerminator(),
                                GetSuccessorNumber(Edge.From, Edge.To),
                                CriticalEdgeSplittingOptions()
                                    .setMergeIdenticalEdges()
                                    .setKeepOneInputPHIs())
      ->getTerminator();
}

void FrameBuilder::run() {
  SmallVector<SmallVector<Use *>> HomeUses;
  for (auto [V, Home] : Plan.Homes)
    HomeUses.push_back(getUses(V));

  // A push splits its block, so find all the edges first.
  SmallVector<Instruction *> EdgePoints = map_to_vector(Plan.Edges, makeRoomOn);
  auto EmitPoints = [&](bool Pops) {
    for (const PointPlan &Point : Plan.Points)
      if ((Point.Here.front().Action == Step::Pop) == Pops) {
        moveBefore(Point.Before);
        emit(Point.Here);
      }
  };
  // Steps that share a position run in the order in which they are emitted.
  EmitPoints(/*Pops=*/false);
  for (auto [Edge, Point] : zip_equal(Plan.Edges, EdgePoints)) {
    moveBefore(Point);
    emit(Edge.Along, Edge.IsCold);
  }
  readFromHomes(HomeUses);
  EmitPoints(/*Pops=*/true);

  for (const SafepointPlan &S : Plan.Safepoints)
    emitSafepoint(S);
  Reloaded.apply(F);
}

void FrameBuilder::emit(const Steps &List, bool IsCold) {
  bool AllEmpty = false;
  for (const Step &S : List) {
    switch (S.Action) {
    case Step::Push:
      AllEmpty = push(IsCold);
      break;
    case Step::Pop:
      pop();
      break;
    case Step::Store:
      storeRoot(S.Slot, S.V);
      break;
    case Step::Clear:
      if (!AllEmpty)
        store(S.Slot, nullptr);
      break;
    }
  }
}

void FrameBuilder::emitSafepoint(const SafepointPlan &S) {
  moveBefore(S.Call);
  emit(S.Before);
  enter(S);
  if (S.Call->isMustTailCall())
    return;
  for (auto [Index, After] : enumerate(getPointsAfter(*S.Call))) {
    if (isDeadEnd(After))
      continue;
    moveBefore(After);
    B.SetCurrentDebugLocation(S.Call->getDebugLoc());
    leave(S, /*Unwinding=*/Index == 1);
    if (S.PopsAfter)
      pop();
  }
}

void FrameBuilder::readFromHomes(ArrayRef<SmallVector<Use *>> Uses) {
  for (auto [Home, Own] : zip_equal(Plan.Homes, Uses))
    recomputeAtUses(Own, [&, Home = Home](IRBuilder<> &AtUse) -> Value * {
      Instruction *Point = &*AtUse.GetInsertPoint();
      if (Point->getParent()->isEntryBlock() &&
          Point->getParent() != Plan.Points.front().Before->getParent())
        return Home.first; // The frame is not pushed yet.
      moveBefore(Point);
      return loadRoot(Home.second, Home.first);
    });
}

MDNode *FrameBuilder::getTag(Value *V) {
  MDNode *&Tag = Tags[V];
  if (!Tag)
    Tag = MDNode::get(B.getContext(),
                      ConstantAsMetadata::get(B.getInt32(Tags.size())));
  return Tag;
}

void FrameBuilder::storeRoot(unsigned Slot, Value *V) {
  store(Slot, V)->setMetadata(RootMetadata, getTag(V));
}

Instruction *FrameBuilder::loadRoot(unsigned Slot, Value *V) {
  Instruction *Load = load(Slot);
  Load->setMetadata(RootMetadata, getTag(V));
  if (V->hasName())
    Load->setName(V->getName() + ".reload");
  return Load;
}

void FrameBuilder::branchIfUnlikely(Value *Condition, BasicBlock *Target) {
  Instruction *Next = &*B.GetInsertPoint();
  BasicBlock *Head = Next->getParent();
  BasicBlock *Tail = Head->splitBasicBlock(Next, "roots.fit");
  Head->getTerminator()->eraseFromParent();
  B.SetInsertPoint(Head);
  B.CreateCondBr(Condition, Target, Tail,
                 MDBuilder(B.getContext()).createUnlikelyBranchWeights());
  moveBefore(Next);
}

void FrameBuilder::moveBefore(Instruction *I) {
  B.SetInsertPoint(I);
  CachedTop = nullptr;
}

} // namespace holdfast
