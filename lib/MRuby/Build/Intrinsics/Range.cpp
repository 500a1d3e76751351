//===- Range.cpp - The methods of Range -----------------------------------===//

#include "MRuby/Build/Intrinsics/IntrinsicCall.h"

namespace holdfast::mruby {

/// The receiver. A Range that was only allocated has no ends to give.
static Node *initializedRange(IntrinsicCall &Call) {
  Operations &Ops = Call.Ops;
  Node *Range = Call.receiver();
  if (!Range->isVirtual())
    Ops.guard(Ops.hasType(Ops.rangePart(Op::RangeBegin, Range), type::NotNil),
              HF_EXIT_TYPE);
  return Range;
}

/// Range#each takes its fast path only if it knows that it has integers.
static Node *readEnd(IntrinsicCall &Call, Op Which) {
  Node *End = Call.Ops.rangePart(Which, initializedRange(Call));
  return guess(End) == type::Int && Call.isFromInlinedCode()
             ? Call.requireType(End, type::Int)
             : End;
}

Node *intrinsic::rangeBegin(IntrinsicCall &Call) {
  return readEnd(Call, Op::RangeBegin);
}

Node *intrinsic::rangeEnd(IntrinsicCall &Call) {
  return readEnd(Call, Op::RangeEnd);
}

Node *intrinsic::rangeExcludes(IntrinsicCall &Call) {
  return Call.Ops.rangePart(Op::RangeExcludes, initializedRange(Call));
}

Node *intrinsic::rangeInclude(IntrinsicCall &Call) {
  Operations &Ops = Call.Ops;
  Node *Range = initializedRange(Call), *Value = Call.argument();
  Node *Begin =
      Call.requireType(Ops.rangePart(Op::RangeBegin, Range), type::Int);
  Node *End = Call.requireType(Ops.rangePart(Op::RangeEnd, Range), type::Int);
  if (!Ops.isReachable())
    return Ops.nil();
  auto Is = [&](Node *Bound, Comparison How) {
    return Call.Math.compareAsMethod(How, Bound, Value);
  };
  Node *Below = Ops.add(Op::Select, type::Bool,
                        {Ops.rangePart(Op::RangeExcludes, Range),
                         Is(End, Comparison::Greater),
                         Is(End, Comparison::GreaterEqual)});
  return Ops.select(type::Bool, Is(Begin, Comparison::LessEqual), Below,
                    Ops.boolean(false));
}

} // namespace holdfast::mruby
