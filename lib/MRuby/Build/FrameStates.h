//===- FrameStates.h - Liveness, frame states and exits -------------------===//

#ifndef HOLDFAST_MRUBY_BUILD_FRAMESTATES_H
#define HOLDFAST_MRUBY_BUILD_FRAMESTATES_H

#include "MRuby/Build/GraphBuilder.h"

namespace holdfast::mruby {

class FrameStates {
public:
  explicit FrameStates(GraphBuilder &B) : B(B) {}

  /// The slots that are live before \p I, of \p A and of its callers.
  static llvm::BitVector liveBefore(const Activation &A, const Instruction &I);
  /// The slots that must survive a call whose frame starts at \p Base.
  llvm::BitVector liveDuringCall(unsigned Base) const;
  /// Forgets what is dead, so that it gets no phi and is never materialised.
  void prune(const Activation &A, const llvm::BitVector &Live);

  FrameState &capture(const llvm::BitVector &Live, Point At, uint32_t Reasons);
  /// From here the VM would run the current instruction again, so nothing may
  /// have been done of it yet.
  FrameState &before(uint32_t Reasons);
  /// Makes the next guard take the slots as they are then.
  void forgetBefore() { B.state().Before = nullptr; }

  void guard(Node *Condition, hf_exit_reason Reason);
  void exit(hf_exit_reason Reason);
  void exitWith(const FrameState &With);
  /// Has the VM go on at \p I, in a frame that need not be the innermost.
  void exitAt(Activation &A, const Instruction &I, hf_exit_reason Reason);

private:
  llvm::SmallVector<const Node *> reachObjects(const Activation &A,
                                               const llvm::BitVector &Live);

  GraphBuilder &B;
};

} // namespace holdfast::mruby

#endif // HOLDFAST_MRUBY_BUILD_FRAMESTATES_H
