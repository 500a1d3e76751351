//===- Primitives.cpp - mini's types and primitives -----------------------===//

#include "Mini/Primitives.h"

#include "llvm/ADT/StringSwitch.h"

using namespace llvm;

namespace holdfast::mini {

TypeSet getType(Word Value) {
  if (isInteger(Value))
    return TypeSet::Integer;
  if (hasTag(Value, RecordTag))
    return TypeSet::Record;
  if (hasTag(Value, ClosureTag))
    return TypeSet::Closure;
  return Value == Nil ? TypeSet::Nil : TypeSet::Boolean;
}

const PrimitiveInfo &getInfo(Primitive Op) {
  constexpr size_t Many = PrimitiveInfo::Many;
  static constexpr PrimitiveInfo Table[] = {
#define PRIMITIVE(Id, Name, Min, Max, Result) {Name, Min, Max, TypeSet::Result},
#include "Mini/Primitives.def"
  };
  return Table[size_t(Op)];
}

std::optional<Primitive> findPrimitive(StringRef Name) {
  return StringSwitch<std::optional<Primitive>>(Name)
#define PRIMITIVE(Id, Name, ...) .Case(Name, Primitive::Id)
#include "Mini/Primitives.def"
      .Default(std::nullopt);
}

static Outcome checkRange(__int128 N) {
  if (N < MinInteger || N > MaxInteger)
    return Fault::IntegerOverflow;
  return makeInteger(N);
}

static Outcome applyToIntegers(Primitive Op, Word Left, Word Right) {
  if (!isInteger(Left) || !isInteger(Right))
    return Fault::NotAnInteger;
  int64_t A = getInteger(Left), B = getInteger(Right);
  switch (Op) {
  case Primitive::Add:
    return checkRange(A + B);
  case Primitive::Subtract:
    return checkRange(A - B);
  case Primitive::Multiply:
    return checkRange(__int128(A) * B);
  case Primitive::Equal:
    return makeBoolean(A == B);
  case Primitive::Less:
    return makeBoolean(A < B);
  case Primitive::LessOrEqual:
    return makeBoolean(A <= B);
  case Primitive::Greater:
    return makeBoolean(A > B);
  case Primitive::GreaterOrEqual:
    return makeBoolean(A >= B);
  default:
    break;
  }

  if (B == 0)
    return Fault::DivisionByZero;
  if (Op == Primitive::Quotient)
    return checkRange(A / B);
  int64_t Rest = A % B;
  bool TakesDivisorsSign = Op == Primitive::Modulo && Rest && (Rest ^ B) < 0;
  return makeInteger(TakesDivisorsSign ? Rest + B : Rest);
}

/// Folds from the left. With fewer than two operands, \p Identity comes first.
static Outcome foldLeft(Primitive Op, int64_t Identity,
                        ArrayRef<Word> Operands) {
  Outcome Total =
      Operands.size() < 2 ? makeInteger(Identity) : Operands.consume_front();
  for (Word Operand : Operands)
    if (const Word *SoFar = std::get_if<Word>(&Total))
      Total = applyToIntegers(Op, *SoFar, Operand);
  return Total;
}

std::optional<Outcome> applyPure(Primitive Op, ArrayRef<Word> Operands) {
  auto Is = [&](TypeSet T) { return makeBoolean(getType(Operands[0]) == T); };
  switch (Op) {
  case Primitive::Add:
  case Primitive::Subtract:
    return foldLeft(Op, 0, Operands);
  case Primitive::Multiply:
    return foldLeft(Op, 1, Operands);
  case Primitive::Quotient:
  case Primitive::Remainder:
  case Primitive::Modulo:
  case Primitive::Equal:
  case Primitive::Less:
  case Primitive::LessOrEqual:
  case Primitive::Greater:
  case Primitive::GreaterOrEqual:
    return applyToIntegers(Op, Operands[0], Operands[1]);
  case Primitive::Identical:
    return makeBoolean(Operands[0] == Operands[1]);
  case Primitive::Not:
    return makeBoolean(Operands[0] == False);
  case Primitive::IsInteger:
    return Is(TypeSet::Integer);
  case Primitive::IsBoolean:
    return Is(TypeSet::Boolean);
  case Primitive::IsNil:
    return Is(TypeSet::Nil);
  case Primitive::IsRecord:
    return Is(TypeSet::Record);
  case Primitive::IsProcedure:
    return Is(TypeSet::Closure);
  default:
    return std::nullopt;
  }
}

} // namespace holdfast::mini
