//===- Kernel.cpp - The methods of every object ---------------------------===//

#include "MRuby/Build/Intrinsics/IntrinsicCall.h"

namespace holdfast::mruby {

Node *intrinsic::itself(IntrinsicCall &Call) { return Call.receiver(); }

Node *intrinsic::negate(IntrinsicCall &Call) {
  return Call.Ops.hasType(Call.receiver(), type::Falsy);
}

Node *intrinsic::isNil(IntrinsicCall &Call) {
  return Call.Ops.hasType(Call.receiver(), type::Nil);
}

Node *intrinsic::same(IntrinsicCall &Call) {
  return Call.Ops.same(Call.receiver(), Call.argument());
}

Node *intrinsic::isA(IntrinsicCall &Call) {
  return Call.isA(Call.receiver(), Call.argument());
}

Node *intrinsic::blockGiven(IntrinsicCall &Call) {
  if (Node *Given = Call.blockGiven())
    return Given;
  Call.require(Call.Ops.boolean(false));
  return Call.Ops.nil();
}

} // namespace holdfast::mruby
