//===- Attempts.h - The fast ways of doing one instruction ----------------===//

#ifndef HOLDFAST_MRUBY_BUILD_ATTEMPTS_H
#define HOLDFAST_MRUBY_BUILD_ATTEMPTS_H

#include "MRuby/Build/Operations.h"

namespace holdfast::mruby {

/// Each way starts from the paths on which those before it did not apply, and
/// leaves its result in one slot.
class Attempts {
public:
  /// \p IsCertain says that nothing else is expected, so that the last way
  /// exits when it does not apply.
  Attempts(Operations &Ops, bool IsCertain) : Ops(Ops), IsCertain(IsCertain) {}

  bool isCertain() const { return IsCertain; }
  void doubt() { IsCertain = false; }
  /// Says whether another way will follow the one that is about to be added.
  void expectMore(bool Will, bool WillBeRare = false) {
    IsLast = !Will;
    IsNextRare = WillBeRare;
  }
  bool hasSucceeded() const { return !Finished.empty(); }

  /// Goes on only if the condition holds. Returns whether it ever can.
  bool require(Node *Condition, hf_exit_reason Reason = HF_EXIT_TYPE);
  Node *requireType(Node *Value, Type Ty);
  /// Ends a way. With no \p Result, the slot has it already.
  void succeed(unsigned Slot, Node *Result = nullptr);
  /// Goes on where the ways so far did not apply, if that can happen.
  bool next();
  /// \p Otherwise must leave its result in the same slot as the other ways.
  void finish(llvm::function_ref<void()> Otherwise);

private:
  Operations &Ops;
  bool IsCertain, IsLast = true, IsNextRare = false;
  std::vector<State> Failed, Finished;
};

} // namespace holdfast::mruby

#endif // HOLDFAST_MRUBY_BUILD_ATTEMPTS_H
