//===- Liveness.cpp - The values that are live across safepoints ----------===//
//
// In SSA form a value is live exactly on the paths that lead backwards from its
// uses to its definition. Walking those needs no iteration to a fixed point, so
// irreducible loops cost nothing more.
//
//===----------------------------------------------------------------------===//

#include "Analysis/Liveness.h"
#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/IR/CFG.h"
#include "llvm/IR/Instructions.h"

using namespace llvm;

namespace holdfast {

BasicBlock *getDefiningBlock(Value *V) {
  if (auto *I = dyn_cast<Instruction>(V))
    return I->getParent();
  return &cast<Argument>(V)->getParent()->getEntryBlock();
}

/// Adds one value at a time to the safepoints in its live range.
class Liveness::RangeWalker {
public:
  explicit RangeWalker(Liveness &Result)
      : Result(Result), Reaches(Result.Spans.size()) {}

  /// For each instruction that matters, the index of the first safepoint at or
  /// after it.
  DenseMap<const Value *, unsigned> Position;

  void walk(Value *V) {
    BasicBlock *Home = getDefiningBlock(V);
    for (Use &U : V->uses()) {
      auto *User = cast<Instruction>(U.getUser());
      if (auto *Phi = dyn_cast<PHINode>(User))
        reachEnd(Phi->getIncomingBlock(U), User);
      else
        reach(User->getParent(), Position.lookup(User), User);
    }
    // The list grows as the walk goes.
    for (size_t Next = 0; Next != Reached.size(); ++Next)
      if (BasicBlock *BB = Reached[Next]; BB != Home)
        for (BasicBlock *Pred : predecessors(BB))
          reachEnd(Pred, Reaches[BB->getNumber()].Reason);

    bool Crosses = false;
    for (BasicBlock *BB : Reached) {
      Reach Range = std::exchange(Reaches[BB->getNumber()], {});
      unsigned Index =
          BB == Home ? Position.lookup(V) : Result.Spans[BB->getNumber()].Begin;
      for (; Index < Range.End; ++Index)
        if (Safepoint &S = Result.Safepoints[Index]; S.Call != V) {
          S.Live.push_back({V, Range.Reason});
          Crosses = true;
        }
    }
    Reached.clear();
    if (Crosses)
      Result.Crossing.push_back(V);
  }

private:
  /// The value is live in a block across the safepoints before index \c End.
  struct Reach {
    unsigned End = 0;
    Instruction *Reason = nullptr;
  };

  void reach(BasicBlock *BB, unsigned End, Instruction *Reason) {
    Reach &Range = Reaches[BB->getNumber()];
    if (!Range.Reason)
      Reached.push_back(BB);
    if (!Range.Reason || Range.End < End)
      Range = {End, Reason};
  }

  void reachEnd(BasicBlock *BB, Instruction *Reason) {
    reach(BB, Result.Spans[BB->getNumber()].End, Reason);
  }

  Liveness &Result;
  std::vector<Reach> Reaches;
  std::vector<BasicBlock *> Reached;
};

Liveness::Liveness(Function &F, const CallEffects &Effects,
                   function_ref<bool(const Value *)> IsTracked)
    : Spans(F.getMaxBlockNumber()) {
  append_range(Blocks, ReversePostOrderTraversal<Function *>(&F));
  for (Argument &A : F.args())
    if (IsTracked(&A))
      Values.push_back(&A);

  RangeWalker Walker(*this);
  auto IsTrackedOperand = [&](const Value *V) {
    return isa<Instruction, Argument>(V) && IsTracked(V);
  };
  for (BasicBlock *BB : Blocks) {
    Spans[BB->getNumber()].Begin = Safepoints.size();
    for (Instruction &I : *BB) {
      bool Tracked = IsTracked(&I);
      if (Tracked)
        Values.push_back(&I);
      if (Tracked || any_of(I.operand_values(), IsTrackedOperand))
        Walker.Position[&I] = Safepoints.size();
      if (Effects.isSafepoint(I))
        Safepoints.push_back({cast<CallBase>(&I), {}});
    }
    Spans[BB->getNumber()].End = Safepoints.size();
  }

  if (!Safepoints.empty())
    for (Value *V : Values)
      Walker.walk(V);
}

ArrayRef<Safepoint> Liveness::safepoints(const BasicBlock &BB) const {
  Span Part = Spans[BB.getNumber()];
  return safepoints().slice(Part.Begin, Part.End - Part.Begin);
}

} // namespace holdfast
