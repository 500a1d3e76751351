//===- Arithmetic.cpp - Numbers, as the VM computes them ------------------===//

#include "MRuby/Build/Arithmetic.h"

using namespace llvm;

namespace holdfast::mruby {

static bool holds(Comparison How, int64_t Left, int64_t Right) {
  switch (How) {
  case Comparison::Equal:
    return Left == Right;
  case Comparison::Less:
    return Left < Right;
  case Comparison::LessEqual:
    return Left <= Right;
  case Comparison::Greater:
    return Left > Right;
  case Comparison::GreaterEqual:
    return Left >= Right;
  case Comparison::Below:
    return uint64_t(Left) < uint64_t(Right);
  case Comparison::Unordered:
    return false;
  }
  llvm_unreachable("unknown comparison");
}

Node *Arithmetic::compareInts(Comparison How, Node *Left, Node *Right) {
  std::optional<int64_t> X = Left->integer(), Y = Right->integer();
  return X && Y ? Ops.boolean(holds(How, *X, *Y))
                : Ops.add(Op::CompareInt, type::Bool, {Left, Right}, How);
}

Node *Arithmetic::roundToFloat(Node *Int) {
  // Adding a zero drops the precision that a Float lacks.
  return newFloat(Op::AddFloat, {Ops.add(Op::IntToFloat, type::Float, Int),
                                 Ops.floating(-0.0)});
}

Node *Arithmetic::compareAsMethod(Comparison How, Node *Left, Node *Right) {
  // Rounding to a Float keeps the order of an integer and a small constant.
  auto IsSmall = [](const Node *N) {
    std::optional<int64_t> Value = N->integer();
    return Value && isInt<std::numeric_limits<double>::digits - 1>(*Value);
  };
  if (Ops.VM.ComparesIntegersExactly || IsSmall(Left) || IsSmall(Right))
    return compareInts(How, Left, Right);
  return Ops.add(
      Op::CompareFloat, type::Bool,
      {roundToFloat(Left), Ops.add(Op::IntToFloat, type::Float, Right)}, How);
}

Node *Arithmetic::compareFloats(Comparison How, Node *Left, Node *Right) {
  Node *Result = Ops.add(Op::CompareFloat, type::Bool, {Left, Right}, How);
  // A value is equal to one that is the same, even a NaN.
  if (How != Comparison::Equal || Left->isConstant() || Right->isConstant())
    return Result;
  auto IsNaN = [&](Node *Value) {
    return compareFloats(Comparison::Unordered, Value, Value);
  };
  // Where some Floats are objects, every NaN is the same value.
  Node *IsSame = Ops.VM.HasHeapFloats
                     ? Ops.add(Op::Select, type::Bool,
                               {IsNaN(Left), IsNaN(Right), Ops.boolean(false)})
                     : Ops.add(Op::Same, type::Bool, {Left, Right});
  return Ops.select(type::Bool, Result, Ops.boolean(true), IsSame);
}

/// Where a Float may need the heap, the VM makes it if a collection is due.
Node *Arithmetic::newFloat(Op Operation, ArrayRef<Node *> Inputs,
                           payload::Any Payload) {
  return Ops.VM.HasHeapFloats
             ? Ops.addChecked(Operation, type::Float, Inputs,
                              HF_EXIT_COLLECTION, Payload)
             : Ops.add(Operation, type::Float, Inputs, Payload);
}

/// Whether a Float can hold an Int, and all that are nearer to zero.
Node *Arithmetic::fitsFloat(Node *Value) {
  const int64_t Limit = int64_t(1) << std::numeric_limits<double>::digits;
  if (std::optional<int64_t> Known = Value->integer())
    return Ops.boolean(-Limit <= *Known && *Known <= Limit);
  return Ops.select(
      type::Bool, compareInts(Comparison::Less, Value, Ops.integer(-Limit)),
      Ops.boolean(false),
      compareInts(Comparison::LessEqual, Value, Ops.integer(Limit)));
}

Node *Arithmetic::toFloat(Attempts &Ways, Node *Value, bool MayRound) {
  Type Likely = guess(Value) & type::Number;
  auto FromInt = [&] {
    Node *Int = Ways.requireType(Value, type::Int);
    if (!MayRound && Ops.isReachable())
      Ways.require(fitsFloat(Int), HF_EXIT_OVERFLOW);
    return Ops.add(Op::IntToFloat, type::Float, Int);
  };
  if (Likely == type::Float)
    return Ways.requireType(Value, type::Float);
  if (Likely == type::Int)
    return FromInt();
  return Ops.choose(
      Ops.hasType(Value, type::Float), Likelihood::Even,
      [&] { return Ops.refine(Value, type::Float); }, FromInt);
}

} // namespace holdfast::mruby
