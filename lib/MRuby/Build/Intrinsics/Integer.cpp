//===- Integer.cpp - The methods of Integer -------------------------------===//

#include "MRuby/Build/Intrinsics/IntrinsicCall.h"

namespace holdfast::mruby {

static Node *bitwise(IntrinsicCall &Call, Op Operation, Node *Right) {
  return Call.Ops.add(Operation, type::Int, {Call.receiver(), Right});
}

static Node *checked(IntrinsicCall &Call, Op Operation, hf_exit_reason Reason) {
  return Call.Ops.addChecked(Operation, type::Int,
                             {Call.receiver(), Call.argument()}, Reason);
}

Node *intrinsic::integerAnd(IntrinsicCall &Call) {
  return bitwise(Call, Op::AndInt, Call.argument());
}

Node *intrinsic::integerOr(IntrinsicCall &Call) {
  return bitwise(Call, Op::OrInt, Call.argument());
}

Node *intrinsic::integerXor(IntrinsicCall &Call) {
  return bitwise(Call, Op::XorInt, Call.argument());
}

Node *intrinsic::integerInvert(IntrinsicCall &Call) {
  return bitwise(Call, Op::XorInt, Call.Ops.integer(-1));
}

Node *intrinsic::integerEven(IntrinsicCall &Call) {
  return Call.Math.compareInts(Comparison::Equal,
                               bitwise(Call, Op::AndInt, Call.Ops.integer(1)),
                               Call.Ops.integer(0));
}

Node *intrinsic::integerOdd(IntrinsicCall &Call) {
  return Call.Ops.negate(integerEven(Call));
}

Node *intrinsic::integerModulo(IntrinsicCall &Call) {
  return checked(Call, Op::ModuloInt, HF_EXIT_ERROR);
}

Node *intrinsic::integerLeft(IntrinsicCall &Call) {
  return checked(Call, Op::ShiftLeft, HF_EXIT_OVERFLOW);
}

Node *intrinsic::integerRight(IntrinsicCall &Call) {
  return checked(Call, Op::ShiftRight, HF_EXIT_OVERFLOW);
}

Node *intrinsic::integerCompare(IntrinsicCall &Call) {
  Operations &Ops = Call.Ops;
  auto Is = [&](Comparison How) {
    return Call.Math.compareAsMethod(How, Call.receiver(), Call.argument());
  };
  Node *AtLeast = Ops.select(type::Int, Is(Comparison::Greater), Ops.integer(1),
                             Ops.integer(0));
  return Ops.select(type::Int, Is(Comparison::Less), Ops.integer(-1), AtLeast);
}

Node *intrinsic::integerToFloat(IntrinsicCall &Call) {
  return Call.Math.roundToFloat(Call.receiver());
}

Node *intrinsic::integerInfinite(IntrinsicCall &Call) {
  return Call.Ops.boolean(false);
}

Node *intrinsic::integerStepCounter(IntrinsicCall &Call) {
  Node *Start = Call.receiver();
  Call.requireType(Call.argument(1), type::Int);
  return Start;
}

} // namespace holdfast::mruby
