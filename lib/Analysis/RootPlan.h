//===- RootPlan.h - Where a function's roots go ---------------------------===//
//
// A plan says when a function's frame is on the root stack, and what each slot
// holds at each safepoint. It does not say what the stack is made of.
//
// The frame serves the hot safepoints alone. A cold one spills whatever is not
// in the frame already, above it, for the length of the call.
//
//===----------------------------------------------------------------------===//

#ifndef HOLDFAST_ANALYSIS_ROOTPLAN_H
#define HOLDFAST_ANALYSIS_ROOTPLAN_H

#include "Analysis/Liveness.h"
#include "llvm/ADT/MapVector.h"

namespace holdfast {

struct RootPolicy {
  /// Whether a slot must be emptied once its value is dead.
  bool ClearsDeadSlots = true;
  /// Whether cold safepoints spill. If not, every safepoint counts as hot.
  bool SpillsWhenCold = true;
  /// Whether the frame is there from entry to exit.
  bool PushesOnEntry = false;
  /// Slots at the top of the frame that stay empty.
  unsigned SpareSlots = 0;
};

struct Step {
  enum Kind { Push, Pop, Store, Clear };
  Kind Action;
  unsigned Slot = 0;
  llvm::Value *V = nullptr;
};
using Steps = llvm::SmallVector<Step, 2>;

struct Root {
  llvm::Value *V;
  unsigned Slot;
};

struct SafepointPlan {
  llvm::CallBase *Call;
  Steps Before;
  /// The live values that are in the frame, and those that are not.
  llvm::SmallVector<Root, 2> Held;
  llvm::SmallVector<llvm::Value *, 2> Spilled;
  bool PopsAfter = false;
};

struct EdgePlan {
  llvm::BasicBlock *From;
  llvm::BasicBlock *To;
  bool IsCold;
  Steps Along;
};

struct PointPlan {
  llvm::Instruction *Before;
  Steps Here;
};

struct RootPlan {
  unsigned NumSlots = 0;
  /// One for each safepoint of the liveness analysis, in its order.
  std::vector<SafepointPlan> Safepoints;
  std::vector<EdgePlan> Edges;
  std::vector<PointPlan> Points;
  /// With fixed homes, the slot from which every use of a value reads it.
  llvm::MapVector<llvm::Value *, unsigned> Homes;
};

/// Gives slots only to values that are live across a hot safepoint, and shares
/// them. Both successors of each invoke must have it as their one predecessor.
RootPlan planRoots(llvm::Function &F, const Liveness &Live,
                   const RootPolicy &Policy);

/// Gives every value that \p Live tracks a slot of its own, for the whole call.
RootPlan planFixedHomes(llvm::Function &F, const Liveness &Live);

/// The instruction before which a frame that lasts the whole call is pushed.
llvm::Instruction *getFrameStart(llvm::Function &F);
/// If \p BB leaves the function, the instruction by which its frame must be
/// gone.
llvm::Instruction *getFrameEnd(llvm::BasicBlock &BB);

} // namespace holdfast

#endif // HOLDFAST_ANALYSIS_ROOTPLAN_H
