//===- Float.cpp - The methods of Float and of Math -----------------------===//

#include "MRuby/Build/Intrinsics/IntrinsicCall.h"

namespace holdfast::mruby {

static Node *toInteger(IntrinsicCall &Call, Rounding How) {
  return Call.Ops.addChecked(Op::FloatToInt, type::Int, Call.receiver(),
                             HF_EXIT_OVERFLOW, How);
}

static Node *apply(IntrinsicCall &Call, MathFunction Function,
                   llvm::ArrayRef<Node *> Arguments) {
  return Call.Math.newFloat(Op::FloatFunction, Arguments, Function);
}

Node *intrinsic::floatTruncate(IntrinsicCall &Call) {
  return toInteger(Call, Rounding::Truncate);
}

Node *intrinsic::floatFloor(IntrinsicCall &Call) {
  return toInteger(Call, Rounding::Floor);
}

Node *intrinsic::floatCeil(IntrinsicCall &Call) {
  return toInteger(Call, Rounding::Ceiling);
}

Node *intrinsic::floatAbs(IntrinsicCall &Call) {
  return apply(Call, MathFunction::Abs, Call.receiver());
}

Node *intrinsic::floatPower(IntrinsicCall &Call) {
  return apply(Call, MathFunction::Pow,
               {Call.receiver(), Call.toFloat(Call.argument())});
}

Node *intrinsic::mathSqrt(IntrinsicCall &Call) {
  Operations &Ops = Call.Ops;
  Node *Value = Call.toFloat(Call.argument());
  Ops.guard(Ops.negate(Call.Math.compareFloats(Comparison::Less, Value,
                                               Ops.floating(0))),
            HF_EXIT_ERROR);
  return apply(Call, MathFunction::Sqrt, Value);
}

Node *intrinsic::mathSin(IntrinsicCall &Call) {
  return apply(Call, MathFunction::Sin, Call.toFloat(Call.argument()));
}

Node *intrinsic::mathCos(IntrinsicCall &Call) {
  return apply(Call, MathFunction::Cos, Call.toFloat(Call.argument()));
}

Node *intrinsic::mathExp(IntrinsicCall &Call) {
  return apply(Call, MathFunction::Exp, Call.toFloat(Call.argument()));
}

} // namespace holdfast::mruby
