//===- Decisions.h - What earlier tries at a function have learned --------===//
//
// The builder is optimistic: a loop changes nothing, a block never escapes, a
// call is worth inlining. When that proves wrong it records a decision and, at
// the end, starts again. Decisions only ever retreat, so a try comes that makes
// none.
//
//===----------------------------------------------------------------------===//

#ifndef HOLDFAST_MRUBY_BUILD_DECISIONS_H
#define HOLDFAST_MRUBY_BUILD_DECISIONS_H

#include "MRuby/Analysis/Predictions.h"

namespace holdfast::mruby {

/// Names an instruction of one inlined frame, the same way in every try.
using Place = std::pair<unsigned, const Instruction *>;

struct Decisions {
  struct LoopSlot {
    /// What a phi for the slot may hold, or None if the loop leaves it alone.
    Type Ty = type::None;
    /// The value on entry is guarded to be of that type.
    bool IsGuarded = false;
    /// What the back edges are predicted to bring.
    Prediction Hint;
  };

  /// The graph that is being built relies on something that has proved wrong.
  bool MustRestart = false;
  /// Numbers the inlined frames by the call that makes each and its code.
  llvm::DenseMap<std::pair<Place, const Code *>, unsigned> Paths;
  std::map<Place, std::vector<LoopSlot>> Loops;
  /// Blocks that are materialised on some path, and those never inlined.
  llvm::DenseSet<Place> EscapingBlocks, CalledBlocks;
  /// Calls that inline nothing, and callees that are not worth it at a call.
  llvm::DenseSet<Place> RealCalls;
  llvm::DenseSet<std::pair<Place, const Code *>> RealCallees;

  /// Adds to one of the sets.
  template <typename T> void record(llvm::DenseSet<T> &Set, const T &What) {
    MustRestart |= Set.insert(What).second;
  }
};

} // namespace holdfast::mruby

#endif // HOLDFAST_MRUBY_BUILD_DECISIONS_H
