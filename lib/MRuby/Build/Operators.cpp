//===- Operators.cpp - Arithmetic, comparison and indexing ----------------===//

#include "MRuby/Build/Operators.h"

using namespace llvm;

namespace holdfast::mruby {

namespace {
struct OperatorInfo {
  hf_operation Operation;
  Op OnInts, OnFloats;
  std::optional<Comparison> Compares = {};
};
} // namespace

static OperatorInfo describe(Opcode Operator) {
  auto Comparing = [](hf_operation Operation, Comparison How) {
    return OperatorInfo{Operation, Op::CompareInt, Op::CompareFloat, How};
  };
  switch (Operator) {
  case Opcode::Add:
  case Opcode::AddInt:
    return {HF_OP_ADD, Op::AddInt, Op::AddFloat};
  case Opcode::Subtract:
  case Opcode::SubtractInt:
    return {HF_OP_SUBTRACT, Op::SubtractInt, Op::SubtractFloat};
  case Opcode::Multiply:
    return {HF_OP_MULTIPLY, Op::MultiplyInt, Op::MultiplyFloat};
  case Opcode::Divide:
    return {HF_OP_DIVIDE, Op::DivideInt, Op::DivideFloat};
  case Opcode::Equal:
    return Comparing(HF_OP_EQUAL, Comparison::Equal);
  case Opcode::Less:
    return Comparing(HF_OP_LESS, Comparison::Less);
  case Opcode::LessEqual:
    return Comparing(HF_OP_LESS_EQUAL, Comparison::LessEqual);
  case Opcode::Greater:
    return Comparing(HF_OP_GREATER, Comparison::Greater);
  case Opcode::GreaterEqual:
    return Comparing(HF_OP_GREATER_EQUAL, Comparison::GreaterEqual);
  default:
    reportFatalInternalError("not an operator");
  }
}

/// Whether the operands are at all likely to be other than two numbers.
bool Operators::mayBeOverloaded(StringRef Name, Node *Left, Node *Right) {
  Prediction Receiver = hint(Left), Argument = hint(Right);
  if (Name == "==")
    return !type::isSubset(guess(Left) | guess(Right), type::Number);
  // An Integer too large to be an Int, a Rational or the like.
  if ((Receiver.Kinds | Argument.Kinds) & type::Object)
    return true;
  if ((Receiver.IsUnknown || Argument.IsUnknown) &&
      B.Predicted.usesOtherNumbers(B.userCode()))
    return true;
  Receiver.Kinds &= ~type::Number;
  if (Receiver.IsUnknown)
    return !B.Model.named(Name).empty() || Name == "*" ||
           !type::isSubset(guessUnlessNil(Right), type::Number);
  return !B.Predicted.dispatch(Receiver, Name).Methods.empty();
}

/// Whether Floats are too unlikely to be worth code of their own, where Ints
/// are possible. The analysis merges all callers, and so finds Floats in some
/// code that works on bits, or among many other kinds.
bool Operators::doubtsFloats(unsigned Base, bool FloatIsKnown) {
  const Code &Body = B.userCode();
  auto IsBitwise = [](StringRef Name) {
    return is_contained({"&", "|", "^", ">>"}, Name);
  };
  auto IsVague = [&](unsigned Slot) {
    Prediction Hint = hint(B.slot(Slot));
    return !(Hint.Kinds & type::Float) ||
           (Hint.IsUnknown && (Hint.Kinds & type::Heap));
  };
  return !B.Predicted.usesFloats(Body) &&
         (!FloatIsKnown ||
          (!B.count() && (any_of(Body.Source.Symbols, IsBitwise) ||
                          (IsVague(Base) && IsVague(Base + 1)))));
}

void Operators::tryNumbers(Attempts &Ways, Opcode Operator, unsigned Base) {
  OperatorInfo Info = describe(Operator);
  Type Left = guess(B.slot(Base)) & type::Number,
       Right = guess(B.slot(Base + 1)) & type::Number;
  if (!Left || !Right)
    return;
  // It would overflow, and exit.
  if (B.gaveObject() && (Left & Right & type::Int) && Base < B.frame().end())
    return Ways.doubt();
  bool FloatIsKnown =
      (hint(B.slot(Base)).Kinds | hint(B.slot(Base + 1)).Kinds) & type::Float;
  bool TriesFloats =
      ((Left | Right) & type::Float) &&
      (FloatIsKnown || (B.Predicted.usesFloats() &&
                        (Ways.isCertain() || !B.Context.Options.SavesSpace)));
  bool AreFloatsRare =
      (Left & Right & type::Int) && doubtsFloats(Base, FloatIsKnown);
  TriesFloats &= !AreFloatsRare || Ways.isCertain();
  if (Left & Right & type::Int) {
    Ways.expectMore(TriesFloats, AreFloatsRare);
    Node *X = Ways.requireType(B.slot(Base), type::Int);
    Node *Y = Ways.requireType(B.slot(Base + 1), type::Int);
    if (B.isReachable())
      Ways.succeed(Base, Info.Compares
                             ? Math.compareInts(*Info.Compares, X, Y)
                             : Ops.addChecked(Info.OnInts, type::Int, {X, Y},
                                              Operator == Opcode::Divide
                                                  ? HF_EXIT_ERROR
                                                  : HF_EXIT_OVERFLOW));
  }
  Ways.expectMore(false);
  if (!TriesFloats || !Ways.next())
    return;
  if (AreFloatsRare) {
    Node *Result =
        Ops.add(Op::OperateOnFloats, type::Any,
                {B.slot(Base), B.slot(Base + 1), Ops.integer(Info.Operation)});
    if (Ways.require(Ops.isDefined(Result)))
      Ways.succeed(Base,
                   Info.Compares ? Ops.hasType(Result, type::True) : Result);
    return;
  }
  // Two Ints do not get here: they were tried above, or one operand is required
  // to be a Float.
  bool MayRound = !Info.Compares || !B.VM.ComparesMixedExactly;
  Node *X = Math.toFloat(Ways, B.slot(Base), MayRound);
  Node *Y = B.isReachable() ? Math.toFloat(Ways, B.slot(Base + 1), MayRound)
                            : nullptr;
  if (B.isReachable())
    Ways.succeed(Base, Info.Compares ? Math.compareFloats(*Info.Compares, X, Y)
                                     : Math.newFloat(Info.OnFloats, {X, Y}));
}

/// == for operands that are not two numbers.
void Operators::tryEquality(Attempts &Ways, const Call &C) {
  Node *Left = B.slot(C.Base), *Right = B.slot(C.Base + 1);
  Type Likely = guess(Left);
  if (auto Literal =
          Likely & type::String ? Ops.literalBytes(Right) : std::nullopt) {
    Left = Ways.requireType(Ops.materialise(Left), type::String);
    if (Checks.requireBuiltin(Ways, Left, C, HF_BUILTIN_STRING_EQUAL))
      Ways.succeed(C.Base, Ops.add(Op::StringEquals, type::Bool,
                                   {Left, Literal->first, Literal->second}));
    return;
  }

  if ((Likely & type::String) &&
      !(hint(Left).Kinds & (type::Int | type::Symbol)) &&
      (hint(Left).Kinds & hint(Right).Kinds & type::String)) {
    Left = Ways.requireType(Ops.materialise(Left), type::String);
    if (Checks.requireBuiltin(Ways, Left, C, HF_BUILTIN_STRING_EQUAL))
      Ways.succeed(C.Base, Ops.add(Op::SameText, type::Bool,
                                   {Left, B.slot(C.Base + 1)}));
    return;
  }
  // A number is never equal to nil, a boolean or a symbol.
  bool IsAtom = Right->is(type::Atom);
  if (IsAtom && (Likely & type::Int)) {
    Ways.expectMore(Likely != type::Int);
    if (Checks.requireBuiltin(Ways, Ways.requireType(Left, type::Int), C,
                              HF_BUILTIN_INTEGER_EQUAL))
      Ways.succeed(C.Base, Ops.boolean(false));
    Ways.expectMore(false);
    if (!Ways.next())
      return;
    Left = B.slot(C.Base);
  }
  if (!(Likely & (type::Atom | type::Object)) ||
      (!Checks.dispatch(C).isAllCore() &&
       !type::isSubset(guess(Right), type::Atom) &&
       !(hint(Left).Kinds & type::Symbol)) ||
      (Likely == type::Any && !IsAtom &&
       guessUnlessNil(Right) != type::Symbol && !(guess(Right) & type::Object)))
    return;
  if (Checks.require(Ways, Left, Checks.expect(C.Name, HF_EXPECT_IDENTITY)))
    Ways.succeed(C.Base, Ops.same(B.slot(C.Base), B.slot(C.Base + 1)));
}

/// Whether it is predicted to be of the program's own plain classes or Structs.
static bool isPlainInstance(const Node *Value) {
  Prediction Hint = hint(Value);
  return !Hint.IsUnknown && !(Hint.Kinds & type::NotNil) &&
         all_of(Hint.Objects, [](const AbstractObject *Object) {
           return Object->Class &&
                  is_contained({"Object", "Struct"},
                               Object->Class->coreAncestor().Name);
         });
}

void Operators::binary(const Instruction &I) {
  Call C{operatorName(I.Op), B.frame().Base + I.A, 1};
  bool HasConstant = I.Op == Opcode::AddInt || I.Op == Opcode::SubtractInt;
  // mrbc may have a variable be updated in place. A send would then overwrite
  // the variables after it, so the builder works above the frame.
  bool IsInPlace = I.A < B.body().Source.NumLocals || I.Form == Form::InPlace;
  Node *Left = Vars.read(I.A),
       *Right = HasConstant ? Ops.integer(I.B) : Vars.read(I.A + 1);
  if (IsInPlace)
    C.Base = B.frame().end();
  B.slot(C.Base) = Left;
  B.slot(C.Base + 1) = Right;
  B.slot(C.Base + 2) = Ops.nil();

  bool MayBeNumbers =
      (guess(Left) & type::Number) && (guess(Right) & type::Number);
  Dispatch Reached = Checks.dispatch(C);
  if (!IsInPlace && !MayBeNumbers && I.Op != Opcode::Equal &&
      !(guess(Left) & type::String) && Reached.Methods.size() == 1 &&
      (!Reached.isAllCore() || isPlainInstance(Left))) {
    // The VM sends the operator, as long as the operands are not numbers.
    Left = Ops.guardType(Left, type::Object);
    if (B.isReachable() && !Left->isVirtual())
      Ops.guard(Ops.add(Op::IsObjectOf, type::Bool, Left,
                        ObjectShape::Plain | ObjectShape::Struct),
                HF_EXIT_TYPE);
    if (B.isReachable())
      Methods.send(C);
    return;
  }

  bool IsPlainEquality = I.Op == Opcode::Equal && !hint(Left).IsUnknown &&
                         type::isSubset(guess(Left), type::Atom) &&
                         B.Model.named("==").empty();
  Attempts Ways(Ops,
                IsInPlace || IsPlainEquality ||
                    (MayBeNumbers && !mayBeOverloaded(C.Name, Left, Right)));
  tryNumbers(Ways, I.Op, C.Base);
  if (I.Op == Opcode::Equal && Ways.next()) {
    B.state().IsCold &= !mayBeOverloaded(C.Name, Left, Right);
    tryEquality(Ways, C);
  }
  Ways.finish([&] {
    if (!Ways.hasSucceeded())
      B.remark(
          Slowness::Operator,
          "'" + C.Name +
              "' is done by a call, since its operands may not be numbers");
    CallSite &Site = Real.site(C);
    Site.Operation = describe(I.Op).Operation;
    Real.call(Op::Operator, C, Site);
  });
  if (B.isReachable() && IsInPlace)
    B.slot(B.frame().Base + I.A) = B.slot(C.Base);
}

/// Requires an Array or a Hash that the VM would index without a send.
Node *Operators::requirePlain(Attempts &Ways, Node *Value, Type Kind,
                              bool Assigns) {
  Value = Ways.requireType(Value, Kind);
  if (!B.isReachable() || !B.VM.IndexesExactClasses ||
      (Value->isVirtual() && !B.VM.WatchesIndexing))
    return Value;
  Node *Served =
      Assigns ? Ops.add(Op::AssignedClass, type::None)
              : Ops.add(Op::IndexedClass, type::None, {}, payload::Kinds{Kind});
  Ways.require(Ops.sameClass(Ops.classOf(Value), Served));
  return Value;
}

/// For a kind of receiver to which the VM does no more than send.
void Operators::sendTo(Type Kind, const Call &C) {
  Ops.guardType(B.slot(C.Base), Kind);
  if (B.isReachable())
    Methods.send(C);
}

void Operators::setIndex(const Instruction &I) {
  Call C{"[]=", B.frame().Base + I.A, 2};
  B.slot(C.block()) = Ops.nil();
  if (!B.VM.IndexesExactClasses)
    return Methods.send(C);
  Type Likely = guessUnlessNil(B.slot(C.Base)),
       Key = guessUnlessNil(B.slot(C.Base + 1));
  if (Likely == type::Object)
    return sendTo(Likely, C);
  Attempts Ways(Ops, Likely == type::Array && Key == type::Int);
  if ((Likely & type::Array) && (Key & type::Int)) {
    requirePlain(Ways, B.slot(C.Base), type::Array, /*Assigns=*/true);
    Ways.requireType(B.slot(C.Base + 1), type::Int);
    if (B.isReachable())
      Ways.succeed(C.Base, Ops.arraySet(B.slot(C.Base), B.slot(C.Base + 1),
                                        B.slot(C.Base + 2)));
  }
  Ways.finish([&] { Real.call(Op::SetIndex, C, Real.site(C)); });
}

void Operators::index(const Instruction &I) {
  Call C{"[]", B.frame().Base + I.A, 1};
  B.slot(C.block()) = Ops.nil();
  Node *Receiver = B.slot(C.Base) = Vars.read(I.A),
       *Index = B.slot(C.Base + 1) = Vars.read(I.A + 1);
  Type Likely = guessUnlessNil(Receiver), Key = guessUnlessNil(Index);
  if (Likely == type::Proc || Likely == type::Object || Likely == type::Int)
    return sendTo(Likely, C);
  if (VirtualObject *Known = Ops.findVirtual(Receiver, HF_VIRTUAL_HASH);
      Known && Index->Operation == Op::Symbol && Known->field(Index->name())) {
    Node *Value = Known->field(Index->name());
    Attempts Certainly(Ops, /*IsCertain=*/true);
    requirePlain(Certainly, Receiver, type::Hash);
    B.slot(C.Base) = Value;
    return;
  }

  Attempts Ways(Ops, Likely == type::Array && Key == type::Int);
  bool TriesHash = (Likely & type::Hash) &&
                   (Key & (type::Int | type::Symbol | type::String)) &&
                   !(hint(Receiver).IsUnknown && (Key & type::Int));
  if ((Likely & type::Array) && (Key & type::Int)) {
    Ways.expectMore(TriesHash);
    requirePlain(Ways, Receiver, type::Array);
    Ways.requireType(Index, type::Int);
    if (B.isReachable())
      Ways.succeed(C.Base, Ops.arrayGet(B.slot(C.Base), B.slot(C.Base + 1)));
  }
  Ways.expectMore(false);
  if (TriesHash && Ways.next()) {
    Node *Hash =
        requirePlain(Ways, Ops.materialise(B.slot(C.Base)), type::Hash);
    Node *Value = B.isReachable() ? Ops.add(Op::HashLookup, type::Any,
                                            {Hash, B.slot(C.Base + 1)})
                                  : nullptr;
    if (Value && Ways.require(Ops.isDefined(Value)))
      Ways.succeed(C.Base, Value);
  }
  Ways.finish([&] {
    CallSite &Site = Real.site(C);
    if (I.Form != Form::FirstElement)
      Site.Operation = HF_OP_STRING_INDEX;
    Real.call(Op::Index, C, Site);
  });
}

} // namespace holdfast::mruby
