//===- Array.cpp - The methods of Array -----------------------------------===//

#include "MRuby/Build/Intrinsics/IntrinsicCall.h"

namespace holdfast::mruby {

Node *intrinsic::arraySize(IntrinsicCall &Call) {
  return Call.Ops.arrayLength(Call.receiver());
}

Node *intrinsic::arrayEmpty(IntrinsicCall &Call) {
  return Call.Math.compareInts(Comparison::Equal, arraySize(Call),
                               Call.Ops.integer(0));
}

Node *intrinsic::arrayFirst(IntrinsicCall &Call) {
  return Call.Ops.arrayGet(Call.receiver(), Call.Ops.integer(0));
}

Node *intrinsic::arrayLast(IntrinsicCall &Call) {
  return Call.Ops.arrayGet(Call.receiver(), Call.Ops.integer(-1));
}

/// The one value that some arguments stand for.
Node *intrinsic::arraySingleValue(IntrinsicCall &Call) {
  return Call.Ops.choose(
      Call.Math.compareInts(Comparison::Greater, arraySize(Call),
                            Call.Ops.integer(1)),
      Likelihood::Even, [&] { return Call.receiver(); },
      [&] { return arrayFirst(Call); });
}

Node *intrinsic::arraySet(IntrinsicCall &Call) {
  return Call.Ops.arraySet(Call.receiver(), Call.argument(0), Call.argument(1));
}

Node *intrinsic::arrayPush(IntrinsicCall &Call) {
  Call.Ops.addChecked(Op::ArrayPush, type::None,
                      {Call.receiver(), Call.argument()}, HF_EXIT_STORE);
  return Call.receiver();
}

Node *intrinsic::arrayPop(IntrinsicCall &Call) {
  Node *Array = Call.Ops.materialise(Call.receiver());
  Call.Ops.guardNotFrozen(Array);
  return Call.Ops.add(Op::ArrayPop, type::Any, Array);
}

} // namespace holdfast::mruby
