//===- Liveness.h - The values that are live across safepoints ------------===//

#ifndef HOLDFAST_ANALYSIS_LIVENESS_H
#define HOLDFAST_ANALYSIS_LIVENESS_H

#include "Analysis/CallEffects.h"
#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/IR/Function.h"
#include <vector>

namespace holdfast {

struct LiveValue {
  llvm::Value *V;
  /// One of the uses that are still to come.
  llvm::Instruction *Reason;
};

struct Safepoint {
  llvm::CallBase *Call;
  /// The values defined before the call and used after it, in order of
  /// definition.
  std::vector<LiveValue> Live;
};

/// Takes time in proportion to the sizes of the live ranges, whatever the shape
/// of the control flow. Every block of the function must be reachable.
class Liveness {
public:
  Liveness(llvm::Function &F, const CallEffects &Effects,
           llvm::function_ref<bool(const llvm::Value *)> IsTracked);

  /// In reverse post-order, as are the safepoints and the values.
  llvm::ArrayRef<llvm::BasicBlock *> blocks() const { return Blocks; }
  llvm::ArrayRef<llvm::Value *> values() const { return Values; }
  llvm::ArrayRef<Safepoint> safepoints() const { return Safepoints; }
  llvm::ArrayRef<Safepoint> safepoints(const llvm::BasicBlock &BB) const;
  /// The values that are live across at least one safepoint.
  llvm::ArrayRef<llvm::Value *> crossing() const { return Crossing; }

private:
  class RangeWalker;

  struct Span {
    unsigned Begin = 0;
    unsigned End = 0;
  };

  std::vector<llvm::BasicBlock *> Blocks;
  std::vector<llvm::Value *> Values;
  std::vector<llvm::Value *> Crossing;
  std::vector<Safepoint> Safepoints;
  /// For each block number, its part of \c Safepoints.
  std::vector<Span> Spans;
};

/// The block that defines \p V, an instruction or an argument.
llvm::BasicBlock *getDefiningBlock(llvm::Value *V);

} // namespace holdfast

#endif // HOLDFAST_ANALYSIS_LIVENESS_H
