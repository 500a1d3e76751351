//===- BuildOperators.cpp - Arithmetic, comparison and indexing -----------===//
//
// The VM does these for numbers, and for some strings and containers, without
// looking for a method. Only other operands need a method's guard.
//
//===----------------------------------------------------------------------===//

#include "MRuby/SSA/Builder.h"
#include "llvm/IR/InstrTypes.h"

using llvm::CmpInst;
using llvm::StringRef;
using Binary = llvm::Instruction;

namespace holdfast::mruby {

Node *Builder::compareInts(unsigned Predicate, Node *Left, Node *Right) {
  if (!Left->isConstant() || !Right->isConstant())
    return add(Op::CompareInt, type::Bool, {Left, Right}, Predicate);
  int64_t A = Left->Number, B = Right->Number;
  switch (Predicate) {
  case CmpInst::ICMP_EQ:
    return boolean(A == B);
  case CmpInst::ICMP_SLT:
    return boolean(A < B);
  case CmpInst::ICMP_SLE:
    return boolean(A <= B);
  case CmpInst::ICMP_SGT:
    return boolean(A > B);
  case CmpInst::ICMP_SGE:
    return boolean(A >= B);
  default:
    return boolean(uint64_t(A) < uint64_t(B));
  }
}

/// Rounding to a Float keeps the order of an integer and a small constant.
Node *Builder::compareAsMethod(unsigned Predicate, Node *Left, Node *Right) {
  auto IsSmall = [](const Node *N) {
    return N->isConstant() && llvm::isInt<53>(N->Number);
  };
  if (Facts.ComparesIntegersExactly || IsSmall(Left) || IsSmall(Right))
    return compareInts(Predicate, Left, Right);
  unsigned OnFloats = Predicate == CmpInst::ICMP_SLT   ? CmpInst::FCMP_OLT
                      : Predicate == CmpInst::ICMP_SLE ? CmpInst::FCMP_OLE
                      : Predicate == CmpInst::ICMP_SGT ? CmpInst::FCMP_OGT
                                                       : CmpInst::FCMP_OGE;
  return add(Op::CompareFloat, type::Bool,
             {add(Op::IntToFloat, type::Float, Left),
              add(Op::IntToFloat, type::Float, Right)},
             OnFloats);
}

namespace {
struct OperatorInfo {
  hf_operation Operation;
  Op OnInts;
  /// A predicate, and an opcode or a predicate.
  unsigned IntDetail, FloatDetail;
};
} // namespace

static OperatorInfo describe(Opcode Operator) {
  switch (Operator) {
  case Opcode::Add:
  case Opcode::AddInt:
    return {HF_OP_ADD, Op::AddInt, 0, Binary::FAdd};
  case Opcode::Subtract:
  case Opcode::SubtractInt:
    return {HF_OP_SUBTRACT, Op::SubtractInt, 0, Binary::FSub};
  case Opcode::Multiply:
    return {HF_OP_MULTIPLY, Op::MultiplyInt, 0, Binary::FMul};
  case Opcode::Divide:
    return {HF_OP_DIVIDE, Op::DivideInt, 0, Binary::FDiv};
  case Opcode::Equal:
    return {HF_OP_EQUAL, Op::CompareInt, CmpInst::ICMP_EQ, CmpInst::FCMP_OEQ};
  case Opcode::Less:
    return {HF_OP_LESS, Op::CompareInt, CmpInst::ICMP_SLT, CmpInst::FCMP_OLT};
  case Opcode::LessEqual:
    return {HF_OP_LESS_EQUAL, Op::CompareInt, CmpInst::ICMP_SLE,
            CmpInst::FCMP_OLE};
  case Opcode::Greater:
    return {HF_OP_GREATER, Op::CompareInt, CmpInst::ICMP_SGT,
            CmpInst::FCMP_OGT};
  default:
    return {HF_OP_GREATER_EQUAL, Op::CompareInt, CmpInst::ICMP_SGE,
            CmpInst::FCMP_OGE};
  }
}

Node *Builder::integerOperator(Opcode Operator, Node *Left, Node *Right) {
  OperatorInfo Info = describe(Operator);
  if (Info.OnInts == Op::CompareInt)
    return compareInts(Info.IntDetail, Left, Right);
  return addChecked(Info.OnInts, type::Int, {Left, Right},
                    Operator == Opcode::Divide ? HF_EXIT_ERROR
                                               : HF_EXIT_OVERFLOW);
}

/// Where a Float may need the heap, the VM makes it if a collection is due.
Node *Builder::newFloat(Op Operation, llvm::ArrayRef<Node *> Inputs,
                        int64_t Number) {
  Node *Result = add(Operation, type::Float, Inputs, Number);
  if (S && Facts.HasExactFloats)
    Result->State = &stateBefore(HF_EXIT_COLLECTION);
  return Result;
}

Node *Builder::floatOperator(Opcode Operator, Node *Left, Node *Right) {
  OperatorInfo Info = describe(Operator);
  if (Info.OnInts != Op::CompareInt)
    return newFloat(Op::FloatBinary, {Left, Right}, Info.FloatDetail);
  Node *Result =
      add(Op::CompareFloat, type::Bool, {Left, Right}, Info.FloatDetail);
  // One word is equal to itself, even a NaN.
  if (Operator != Opcode::Equal || Left->isConstant() || Right->isConstant())
    return Result;
  auto IsNaN = [&](Node *Value) {
    return add(Op::CompareFloat, type::Bool, {Value, Value}, CmpInst::FCMP_UNO);
  };
  // Where Floats are exact, every NaN has the one word.
  Node *IsSame = Facts.HasExactFloats
                     ? add(Op::Select, type::Bool,
                           {IsNaN(Left), IsNaN(Right), boolean(false)})
                     : add(Op::Same, type::Bool, {Left, Right});
  return add(Op::Select, type::Bool, {Result, boolean(true), IsSame});
}

/// Converts a number, trying only the kinds that it is likely to be.
Node *Builder::toFloat(Attempts &Ways, Node *Value) {
  Type Likely = guess(Value) & type::Number;
  auto FromInt = [&] {
    return add(Op::IntToFloat, type::Float, require(Ways, Value, type::Int));
  };
  if (Likely == type::Float)
    return require(Ways, Value, type::Float);
  if (Likely == type::Int)
    return FromInt();
  return choose(
      hasType(Value, type::Float), Likelihood::Even,
      [&] { return refine(Value, type::Float); }, FromInt);
}

/// Whether the operands are at all likely to be other than two numbers.
bool Builder::mayBeOverloaded(StringRef Name, Node *Left, Node *Right) {
  Prediction Receiver = hint(Left), Argument = hint(Right);
  if (Name == "==")
    return !type::isSubset(guess(Left) | guess(Right), type::Number);
  // An Integer too large for a word, a Rational or the like.
  if ((Receiver.Kinds | Argument.Kinds) & type::Object)
    return true;
  if ((Receiver.IsUnknown || Argument.IsUnknown) &&
      Predicted.usesOtherNumbers())
    return true;
  Receiver.Kinds &= ~type::Number;
  if (Receiver.IsUnknown)
    return !Model.named(Name).empty() || Name == "*" ||
           !type::isSubset(guess(Right) & ~type::Nil, type::Number);
  return !Predicted.dispatch(Receiver, Name).Methods.empty();
}

void Builder::numericWays(Attempts &Ways, Opcode Operator, unsigned Base) {
  Type Left = guess(slot(Base)) & type::Number,
       Right = guess(slot(Base + 1)) & type::Number;
  if (!Left || !Right)
    return;
  bool TriesInts = Left & Right & type::Int;
  bool FloatIsKnown =
      (hint(slot(Base)).Kinds | hint(slot(Base + 1)).Kinds) & type::Float;
  bool TriesFloats = ((Left | Right) & type::Float) &&
                     (FloatIsKnown || Predicted.usesFloats());
  if (TriesInts) {
    Ways.IsLast = !TriesFloats;
    require(Ways, slot(Base), type::Int);
    require(Ways, slot(Base + 1), type::Int);
    if (S)
      succeed(Ways, Base,
              integerOperator(Operator, slot(Base), slot(Base + 1)));
  }
  Ways.IsLast = true;
  if (!TriesFloats || !nextWay(Ways))
    return;
  // Two Ints do not get here: they were tried above, or one operand is required
  // to be a Float.
  Node *X = toFloat(Ways, slot(Base));
  Node *Y = S ? toFloat(Ways, slot(Base + 1)) : nullptr;
  if (S)
    succeed(Ways, Base, floatOperator(Operator, X, Y));
}

/// == for operands that are not two numbers.
void Builder::equalityWays(Attempts &Ways, const Call &C) {
  Node *Left = slot(C.Base), *Right = slot(C.Base + 1);
  Type Likely = guess(Left);
  auto Builtin = [&](Node *Value, hf_builtin Which) {
    return require(Ways, checkBuiltin(Value, "==", Which, 1), HF_EXIT_METHOD);
  };
  const VirtualObject *Literal = virtualOf(Right, HF_VIRTUAL_STRING);
  if (Literal && (Likely & type::String)) {
    auto [Bytes, Length] = literalBytes(*Literal);
    if (Builtin(require(Ways, real(Left), type::String),
                HF_BUILTIN_STRING_EQUAL))
      succeed(Ways, C.Base,
              runtime(RuntimeFunction::StringEquals, type::Bool,
                      {slot(C.Base), Bytes, Length}));
    return;
  }

  // A number is never equal to nil, a boolean or a symbol.
  bool IsAtom = Right->is(type::Nil | type::Bool | type::Symbol);
  if (IsAtom && (Likely & type::Int)) {
    Ways.IsLast = Likely == type::Int;
    if (Builtin(require(Ways, Left, type::Int), HF_BUILTIN_INTEGER_EQUAL))
      succeed(Ways, C.Base, boolean(false));
    Ways.IsLast = true;
    if (!nextWay(Ways))
      return;
    Left = slot(C.Base);
  }
  Dispatch Reached = dispatch(C);
  bool IsPlain = llvm::all_of(Reached.Methods,
                              [](const MethodInfo *M) { return M->IsCore; });
  if (!(Likely & (type::Nil | type::Bool | type::Symbol | type::Object)) ||
      !IsPlain ||
      (Likely == type::Any && !IsAtom &&
       (guess(Right) & ~type::Nil) != type::Symbol &&
       !(guess(Right) & type::Object)))
    return;
  if (require(Ways, checkMethod(classOf(Left), "==", HF_EXPECT_IDENTITY),
              HF_EXIT_METHOD))
    succeed(Ways, C.Base, same(slot(C.Base), slot(C.Base + 1)));
}

Node *Builder::same(Node *Left, Node *Right) {
  if (Left->origin() == Right->origin())
    return boolean(true);
  if (!(Left->Ty & Right->Ty) || Left->isVirtual() || Right->isVirtual())
    return boolean(false);
  if (Left->Operation == Op::Symbol && Right->Operation == Op::Symbol)
    return boolean(Left->Name == Right->Name);
  return add(Op::Same, type::Bool, {Left, Right});
}

/// Whether it is predicted to be of the program's own plain classes or Structs.
bool Builder::isPlainInstance(const Node *Value) const {
  Prediction Hint = hint(Value);
  return !Hint.IsUnknown && !(Hint.Kinds & ~type::Nil) &&
         all_of(Hint.Things, [](const Thing *T) {
           return T->Class && llvm::is_contained({"Object", "Struct"},
                                                 T->Class->coreAncestor().Name);
         });
}

void Builder::binaryOperator(const Instruction &I) {
  Call C{operatorName(I.Op), Top->F.Base + I.A, 1};
  bool HasConstant = I.Op == Opcode::AddInt || I.Op == Opcode::SubtractInt;
  // mrbc may have a variable be updated in place. A send would then overwrite
  // the variables after it, so the builder works above the frame.
  bool IsInPlace =
      I.A < Top->F.Body->Source.NumLocals || I.Form == Form::InPlace;
  Node *Left = read(I.A), *Right = HasConstant ? integer(I.B) : read(I.A + 1);
  if (IsInPlace)
    C.Base = Top->F.end();
  slot(C.Base) = Left;
  slot(C.Base + 1) = Right;
  slot(C.Base + 2) = nil();

  bool MayBeNumbers =
      (guess(Left) & type::Number) && (guess(Right) & type::Number);
  Dispatch Reached = dispatch(C);
  if (!IsInPlace && !MayBeNumbers && I.Op != Opcode::Equal &&
      !(guess(Left) & type::String) && Reached.Methods.size() == 1 &&
      (!Reached.Methods.front()->IsCore || isPlainInstance(Left))) {
    // The VM sends the operator, as long as the operands are not numbers.
    guard(hasType(Left, type::Object), HF_EXIT_TYPE);
    if (S && !Left->isVirtual())
      guard(add(Op::HasLayout, type::Bool, refine(Left, type::Object),
                1U << Facts.TypeObject | 1U << Facts.TypeStruct),
            HF_EXIT_TYPE);
    if (S)
      send(C);
    return;
  }

  bool IsPlainEquality =
      I.Op == Opcode::Equal && !hint(Left).IsUnknown &&
      type::isSubset(guess(Left), type::Nil | type::Bool | type::Symbol) &&
      Model.named("==").empty();
  Attempts Ways{IsInPlace || IsPlainEquality ||
                (MayBeNumbers && !mayBeOverloaded(C.Name, Left, Right))};
  numericWays(Ways, I.Op, C.Base);
  if (I.Op == Opcode::Equal && nextWay(Ways)) {
    S.IsCold &= !mayBeOverloaded(C.Name, Left, Right);
    equalityWays(Ways, C);
  }
  finish(Ways, [&] {
    if (Ways.Finished.empty())
      remark("'" + C.Name +
             "' is done by a call, since its operands may not be numbers");
    Site &Where = callSite(C);
    Where.Expect = describe(I.Op).Operation;
    slot(C.Base) = afterCall(runtime(RuntimeFunction::Operator, type::Any,
                                     {slot(C.Base), slot(C.Base + 1)}, &Where),
                             C.Base);
  });
  if (S && IsInPlace)
    slot(Top->F.Base + I.A) = slot(C.Base);
}

/// Requires an Array that the VM would index without a send.
Node *Builder::requireArray(Attempts &Ways, Node *Value) {
  Value = require(Ways, Value, type::Array);
  if (S && Facts.IndexesExactClasses && !Value->isVirtual())
    require(Ways, add(Op::Same, type::Bool,
                      {classOf(Value), coreClass(type::Array)}));
  return Value;
}

void Builder::setIndex(const Call &C) {
  Type Likely = guess(slot(C.Base)) & ~type::Nil,
       Key = guess(slot(C.Base + 1)) & ~type::Nil;
  Attempts Ways{Likely == type::Object ||
                (Likely == type::Array && Key == type::Int)};
  if (Likely == type::Object) {
    require(Ways, slot(C.Base), Likely);
    if (S)
      send(C);
    return;
  }
  if ((Likely & type::Array) && (Key & type::Int)) {
    requireArray(Ways, slot(C.Base));
    require(Ways, slot(C.Base + 1), type::Int);
    if (S) {
      addChecked(Op::ArraySet, type::None,
                 {slot(C.Base), slot(C.Base + 1), slot(C.Base + 2)},
                 HF_EXIT_STORE);
      succeed(Ways, C.Base, slot(C.Base + 2));
    }
  }
  finish(Ways, [&] {
    slot(C.Base) =
        afterCall(runtime(RuntimeFunction::SetIndex, type::Any,
                          {slot(C.Base), slot(C.Base + 1), slot(C.Base + 2)},
                          &callSite(C)),
                  C.Base);
  });
}

void Builder::index(const Instruction &I) {
  Call C{"[]", Top->F.Base + I.A, 1};
  slot(C.Base + 2) = nil();
  Node *Receiver = slot(C.Base) = read(I.A),
       *Index = slot(C.Base + 1) = read(I.A + 1);
  Type Likely = guess(Receiver) & ~type::Nil, Key = guess(Index) & ~type::Nil;
  if (Likely == type::Proc || Likely == type::Object || Likely == type::Int) {
    // The VM does no more than send to these.
    Attempts Certainly{true};
    require(Certainly, Receiver, Likely);
    if (S)
      send(C);
    return;
  }
  if (VirtualObject *Known = virtualOf(Receiver, HF_VIRTUAL_HASH);
      Known && Index->Operation == Op::Symbol && Known->field(Index->Name)) {
    slot(C.Base) = Known->field(Index->Name);
    return;
  }

  Attempts Ways{Likely == type::Array && Key == type::Int};
  bool TriesHash = (Likely & type::Hash) &&
                   (Key & (type::Int | type::Symbol | type::String)) &&
                   !(hint(Receiver).IsUnknown && (Key & type::Int));
  if ((Likely & type::Array) && (Key & type::Int)) {
    Ways.IsLast = !TriesHash;
    requireArray(Ways, Receiver);
    require(Ways, Index, type::Int);
    if (S)
      succeed(Ways, C.Base, arrayGet(slot(C.Base), slot(C.Base + 1)));
  }
  Ways.IsLast = true;
  if (TriesHash && nextWay(Ways)) {
    Node *Hash = require(Ways, real(slot(C.Base)), type::Hash);
    if (S && Facts.IndexesExactClasses)
      require(Ways, add(Op::Same, type::Bool,
                        {classOf(Hash), coreClass(type::Hash)}));
    Node *Value = S ? runtime(RuntimeFunction::HashLookup, type::Any,
                              {Hash, slot(C.Base + 1)})
                    : nullptr;
    if (S && require(Ways, negate(add(Op::IsUndefined, type::Bool, Value))))
      succeed(Ways, C.Base, Value);
  }
  finish(Ways, [&] {
    Site &Where = callSite(C);
    Where.Operand = I.Form == Form::FirstElement;
    slot(C.Base) = afterCall(runtime(RuntimeFunction::Index, type::Any,
                                     {slot(C.Base), slot(C.Base + 1)}, &Where),
                             C.Base);
  });
}

} // namespace holdfast::mruby
