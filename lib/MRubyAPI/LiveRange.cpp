//===- LiveRange.cpp - Where one SSA value is still needed ----------------===//

#include "MRubyAPI/LiveRange.h"
#include "llvm/IR/CFG.h"
#include "llvm/IR/Instructions.h"

using namespace llvm;

namespace holdfast::mrubyapi {

LiveRange::LiveRange(const Value *Definition, ArrayRef<Use *> Uses)
    : Definition(Definition), Uses(Uses) {
  const auto *Start = dyn_cast<Instruction>(Definition);
  SmallVector<BasicBlock *> Work;
  for (Use *U : Uses) {
    auto *User = cast<Instruction>(U->getUser());
    auto *Phi = dyn_cast<PHINode>(User);
    Work.push_back(Phi ? Phi->getIncomingBlock(*U) : User->getParent());
  }
  while (!Work.empty()) {
    BasicBlock *BB = Work.pop_back_val();
    if ((!Start || Start->getParent() != BB) && Blocks.insert(BB).second)
      append_range(Work, predecessors(BB));
  }
}

bool LiveRange::isLiveAfter(const Instruction &I,
                            const DominatorTree &DT) const {
  const BasicBlock *BB = I.getParent();
  if (!DT.dominates(Definition, &I))
    return false;
  for (const Use *U : Uses) {
    const auto *User = cast<Instruction>(U->getUser());
    const auto *Phi = dyn_cast<PHINode>(User);
    if (Phi ? Phi->getIncomingBlock(*U) == BB
            : User->getParent() == BB && I.comesBefore(User))
      return true;
  }
  return any_of(successors(BB),
                [&](const BasicBlock *To) { return Blocks.contains(To); });
}

} // namespace holdfast::mrubyapi
