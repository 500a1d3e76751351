//===- InliningPolicy.h - What can be inlined, and is worth it ------------===//

#ifndef HOLDFAST_MRUBY_BUILD_INLININGPOLICY_H
#define HOLDFAST_MRUBY_BUILD_INLININGPOLICY_H

#include "MRuby/Build/ControlFlow.h"

namespace holdfast::mruby {

class InliningPolicy {
public:
  InliningPolicy(GraphBuilder &B, Operations &Ops, const ControlFlow &Flow)
      : B(B), Ops(Ops), Flow(Flow) {}

  bool admitsMethod(const Call &C, const Code &Callee);
  /// For a call of a closure that is virtual. Each that is admitted counts.
  bool admitsClosure(const Call &C, const VirtualObject &Closure);

  /// What an inlined frame may come to, beyond which a real call is better.
  struct Budget {
    size_t GraphSize;
    /// Each call in it has to write its frame.
    bool AllowsCalls;
  };
  Budget budgetFor(const Call &C, const Code &Callee, bool IsClosure);
  /// Decides against a frame that has been inlined, if it overran its budget.
  void review(const Activation &A, Budget Allowed);

private:
  bool canBind(const Call &C, const Code &Callee, bool IsStrict);
  bool passesObjects(const Call &C);

  GraphBuilder &B;
  Operations &Ops;
  const ControlFlow &Flow;
  llvm::DenseMap<const Node *, unsigned> CopiesOfClosures;
};

} // namespace holdfast::mruby

#endif // HOLDFAST_MRUBY_BUILD_INLININGPOLICY_H
