//===- Attempts.cpp - The fast ways of doing one instruction --------------===//

#include "MRuby/Build/Attempts.h"

using namespace llvm;

namespace holdfast::mruby {

bool Attempts::require(Node *Condition, hf_exit_reason Reason) {
  if (IsCertain && IsLast)
    Ops.guard(Condition, Reason);
  else
    Failed.push_back(
        Ops.B.branch(Condition, IsLast || IsNextRare || Reason != HF_EXIT_TYPE
                                    ? Likelihood::Likely
                                    : Likelihood::Even));
  return Ops.isReachable();
}

Node *Attempts::requireType(Node *Value, Type Ty) {
  require(Ops.hasType(Value, Ty));
  return Ops.refine(Value, Ty);
}

void Attempts::succeed(unsigned Slot, Node *Result) {
  if (Result)
    Ops.B.slot(Slot) = Result;
  Finished.emplace_back(Ops.B.leave()).Slots.resize(Slot + 1);
}

bool Attempts::next() {
  Failed.push_back(Ops.B.leave());
  Ops.Joins.merge(std::exchange(Failed, {}));
  return Ops.isReachable();
}

void Attempts::finish(function_ref<void()> Otherwise) {
  if (next()) {
    if (IsCertain)
      Ops.exit(HF_EXIT_TYPE);
    else
      Otherwise();
  }
  Finished.push_back(Ops.B.leave());
  Ops.Joins.merge(std::move(Finished));
}

} // namespace holdfast::mruby
