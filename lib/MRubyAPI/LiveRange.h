//===- LiveRange.h - Where one SSA value is still needed --------*- C++ -*-===//

#ifndef HOLDFAST_MRUBYAPI_LIVERANGE_H
#define HOLDFAST_MRUBYAPI_LIVERANGE_H

#include "llvm/ADT/SmallPtrSet.h"
#include "llvm/IR/Dominators.h"

namespace holdfast::mrubyapi {

class LiveRange {
public:
  /// \p Uses may also be those of values that are derived from \p Definition.
  LiveRange(const llvm::Value *Definition, llvm::ArrayRef<llvm::Use *> Uses);

  /// The blocks at whose start it is live.
  const llvm::SmallPtrSetImpl<llvm::BasicBlock *> &blocks() const {
    return Blocks;
  }
  bool isLiveAfter(const llvm::Instruction &I,
                   const llvm::DominatorTree &DT) const;

private:
  const llvm::Value *Definition;
  llvm::ArrayRef<llvm::Use *> Uses;
  llvm::SmallPtrSet<llvm::BasicBlock *, 4> Blocks;
};

} // namespace holdfast::mrubyapi

#endif // HOLDFAST_MRUBYAPI_LIVERANGE_H
