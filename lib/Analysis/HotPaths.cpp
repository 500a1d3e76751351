//===- HotPaths.cpp - The part of a function that is expected to run ------===//

#include "Analysis/HotPaths.h"
#include "llvm/IR/CFG.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/ProfDataUtils.h"

using namespace llvm;

namespace holdfast {

/// An edge is cold if a sibling is at least this many times as heavy.
static constexpr uint64_t ColdRatio = 100;

static SmallVector<BasicBlock *, 2> getLikelySuccessors(BasicBlock &BB) {
  SmallVector<uint32_t> Weights;
  uint32_t Heaviest = 0;
  if (extractBranchWeights(*BB.getTerminator(), Weights) &&
      Weights.size() == succ_size(&BB))
    Heaviest = *max_element(Weights);

  SmallVector<BasicBlock *, 2> Likely;
  for (auto [Index, Succ] : enumerate(successors(&BB))) {
    bool Light = Heaviest != 0 && Weights[Index] * ColdRatio <= Heaviest;
    if (!Light && !Succ->isEHPad() &&
        !isa<UnreachableInst>(Succ->getTerminator()))
      Likely.push_back(Succ);
  }
  return Likely;
}

HotPaths::HotPaths(Function &F, bool AllHot)
    : AllHot(AllHot), Nodes(F.getMaxBlockNumber()) {
  SmallVector<BasicBlock *> Pending = {&F.getEntryBlock()};
  Nodes[Pending.front()->getNumber()].Hot = true;
  while (!Pending.empty()) {
    BasicBlock *BB = Pending.pop_back_val();
    Node &From = Nodes[BB->getNumber()];
    if (AllHot)
      append_range(From.Successors, llvm::successors(BB));
    else
      From.Successors = getLikelySuccessors(*BB);
    for (BasicBlock *Succ : From.Successors) {
      Node &To = Nodes[Succ->getNumber()];
      To.Predecessors.push_back(BB);
      if (!std::exchange(To.Hot, true))
        Pending.push_back(Succ);
    }
  }
}

bool HotPaths::isHot(const CallBase &Call) const {
  return AllHot ||
         (isHot(*Call.getParent()) && !Call.hasFnAttr(Attribute::Cold));
}

} // namespace holdfast
