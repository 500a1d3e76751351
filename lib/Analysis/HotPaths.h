//===- HotPaths.h - The part of a function that is expected to run --------===//

#ifndef HOLDFAST_ANALYSIS_HOTPATHS_H
#define HOLDFAST_ANALYSIS_HOTPATHS_H

#include "llvm/IR/Function.h"
#include "llvm/IR/InstrTypes.h"
#include <vector>

namespace holdfast {

/// The blocks that the entry reaches without taking a cold edge. An edge is
/// cold if its branch weight is tiny beside a sibling's, if it unwinds, or if
/// it leads to a block that ends in `unreachable`.
///
/// Unlike a block's frequency, this does not depend on the loops around it: a
/// slow path in a hot loop is still the place to put the cost.
class HotPaths {
public:
  /// With \p AllHot, no edge is cold.
  HotPaths(llvm::Function &F, bool AllHot);

  bool isHot(const llvm::BasicBlock &BB) const { return get(BB).Hot; }
  bool isHot(const llvm::CallBase &Call) const;

  /// The neighbours along hot edges.
  llvm::ArrayRef<llvm::BasicBlock *>
  successors(const llvm::BasicBlock &BB) const {
    return get(BB).Successors;
  }
  llvm::ArrayRef<llvm::BasicBlock *>
  predecessors(const llvm::BasicBlock &BB) const {
    return get(BB).Predecessors;
  }

private:
  struct Node {
    bool Hot = false;
    llvm::SmallVector<llvm::BasicBlock *, 2> Successors;
    llvm::SmallVector<llvm::BasicBlock *, 2> Predecessors;
  };

  const Node &get(const llvm::BasicBlock &BB) const {
    return Nodes[BB.getNumber()];
  }

  bool AllHot;
  std::vector<Node> Nodes;
};

} // namespace holdfast

#endif // HOLDFAST_ANALYSIS_HOTPATHS_H
