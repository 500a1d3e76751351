//===- BuildBuiltins.cpp - C methods that are done inline -----------------===//

#include "MRuby/SSA/Builder.h"
#include "llvm/IR/InstrTypes.h"

using llvm::CmpInst;
using llvm::StringRef;

namespace holdfast::mruby {

namespace {
struct InlineMethod {
  StringRef Name;
  Type Receiver;
  unsigned Count;
  /// What the first argument must be.
  Type Argument;
  hf_builtin Which;
};
} // namespace

/// For a receiver that nothing is known of, the first rows that fit are tried.
static const InlineMethod InlineMethods[] = {
    {"!", type::Any, 0, type::None, HF_BUILTIN_NOT},
    {"nil?", type::Any, 0, type::None, HF_BUILTIN_IS_NIL},
    {"equal?", type::Any, 1, type::Any, HF_BUILTIN_SAME},
    {"is_a?", type::Any, 1, type::Any, HF_BUILTIN_IS_A},
    {"kind_of?", type::Any, 1, type::Any, HF_BUILTIN_IS_A},
    {"block_given?", type::Any, 0, type::None, HF_BUILTIN_BLOCK_GIVEN},

    {"size", type::Array, 0, type::None, HF_BUILTIN_ARRAY_SIZE},
    {"length", type::Array, 0, type::None, HF_BUILTIN_ARRAY_SIZE},
    {"empty?", type::Array, 0, type::None, HF_BUILTIN_ARRAY_EMPTY},
    {"[]=", type::Array, 2, type::Int, HF_BUILTIN_ARRAY_SET},
    {"<<", type::Array, 1, type::Any, HF_BUILTIN_ARRAY_PUSH},
    {"push", type::Array, 1, type::Any, HF_BUILTIN_ARRAY_PUSH},
    {"pop", type::Array, 0, type::None, HF_BUILTIN_ARRAY_POP},
    {"first", type::Array, 0, type::None, HF_BUILTIN_ARRAY_FIRST},
    {"last", type::Array, 0, type::None, HF_BUILTIN_ARRAY_LAST},
    {"__svalue", type::Array, 0, type::None, HF_BUILTIN_ARRAY_SVALUE},

    {"key?", type::Hash, 1, type::Any, HF_BUILTIN_HASH_HAS_KEY},
    {"%", type::Int, 1, type::Int, HF_BUILTIN_INTEGER_MODULO},
    {"&", type::Int, 1, type::Int, HF_BUILTIN_INTEGER_AND},
    {"|", type::Int, 1, type::Int, HF_BUILTIN_INTEGER_OR},
    {"^", type::Int, 1, type::Int, HF_BUILTIN_INTEGER_XOR},
    {"~", type::Int, 0, type::None, HF_BUILTIN_INTEGER_INVERT},
    {"<<", type::Int, 1, type::Int, HF_BUILTIN_INTEGER_LEFT},
    {">>", type::Int, 1, type::Int, HF_BUILTIN_INTEGER_RIGHT},
    {"<=>", type::Int, 1, type::Int, HF_BUILTIN_INTEGER_COMPARE},
    {"to_i", type::Int, 0, type::None, HF_BUILTIN_INTEGER_TO_I},
    {"to_f", type::Int, 0, type::None, HF_BUILTIN_INTEGER_TO_F},
    {"__to_int", type::Int, 0, type::None, HF_BUILTIN_TO_INT},
    {"infinite?", type::Int, 0, type::None, HF_BUILTIN_INTEGER_INFINITE},
    {"__coerce_step_counter", type::Int, 2, type::Int,
     HF_BUILTIN_INTEGER_STEP_COUNTER},

    {"abs", type::Float, 0, type::None, HF_BUILTIN_FLOAT_ABS},
    {"to_f", type::Float, 0, type::None, HF_BUILTIN_FLOAT_TO_F},
    {"to_i", type::Float, 0, type::None, HF_BUILTIN_FLOAT_TO_I},
    {"floor", type::Float, 0, type::None, HF_BUILTIN_FLOAT_FLOOR},
    {"ceil", type::Float, 0, type::None, HF_BUILTIN_FLOAT_CEIL},
    {"**", type::Float, 1, type::Number, HF_BUILTIN_FLOAT_POWER},

    {"sqrt", type::Object, 1, type::Number, HF_BUILTIN_MATH_SQRT},
    {"sin", type::Object, 1, type::Number, HF_BUILTIN_MATH_SIN},
    {"cos", type::Object, 1, type::Number, HF_BUILTIN_MATH_COS},
    {"exp", type::Object, 1, type::Number, HF_BUILTIN_MATH_EXP},

    {"size", type::String, 0, type::None, HF_BUILTIN_STRING_SIZE},
    {"length", type::String, 0, type::None, HF_BUILTIN_STRING_SIZE},
    {"bytesize", type::String, 0, type::None, HF_BUILTIN_STRING_BYTESIZE},
    {"getbyte", type::String, 1, type::Int, HF_BUILTIN_STRING_GETBYTE},
    {"<<", type::String, 1, type::String, HF_BUILTIN_STRING_APPEND},

    {"begin", type::Range, 0, type::None, HF_BUILTIN_RANGE_BEGIN},
    {"end", type::Range, 0, type::None, HF_BUILTIN_RANGE_END},
    {"exclude_end?", type::Range, 0, type::None, HF_BUILTIN_RANGE_EXCLUSIVE},
    {"include?", type::Range, 1, type::Int, HF_BUILTIN_RANGE_INCLUDE},
    {"===", type::Range, 1, type::Int, HF_BUILTIN_RANGE_INCLUDE},
};

Node *Builder::numericBuiltin(Attempts &Ways, hf_builtin Which, Node *Self,
                              Node *Argument) {
  auto Bitwise = [&](unsigned Operator, Node *Right) {
    return add(Op::BitwiseInt, type::Int, {Self, Right}, Operator);
  };
  auto Function = [&](StringRef Name, llvm::ArrayRef<Node *> Arguments) {
    Node *Result = newFloat(Op::FloatFunction, Arguments);
    Result->Name = Name;
    return Result;
  };
  auto ToInt = [&](llvm::RoundingMode Rounding) {
    Node *Result =
        addChecked(Op::FloatToInt, type::Int, Self, HF_EXIT_OVERFLOW);
    Result->Number = int64_t(Rounding);
    return Result;
  };
  switch (Which) {
  case HF_BUILTIN_INTEGER_MODULO:
    return addChecked(Op::ModuloInt, type::Int, {Self, Argument},
                      HF_EXIT_ERROR);
  case HF_BUILTIN_INTEGER_AND:
    return Bitwise(llvm::Instruction::And, Argument);
  case HF_BUILTIN_INTEGER_OR:
    return Bitwise(llvm::Instruction::Or, Argument);
  case HF_BUILTIN_INTEGER_XOR:
    return Bitwise(llvm::Instruction::Xor, Argument);
  case HF_BUILTIN_INTEGER_INVERT:
    return Bitwise(llvm::Instruction::Xor, integer(-1));
  case HF_BUILTIN_INTEGER_LEFT:
  case HF_BUILTIN_INTEGER_RIGHT:
    return addChecked(Which == HF_BUILTIN_INTEGER_LEFT ? Op::ShiftLeft
                                                       : Op::ShiftRight,
                      type::Int, {Self, Argument}, HF_EXIT_OVERFLOW);
  case HF_BUILTIN_INTEGER_COMPARE: {
    Node *AtLeast = add(Op::Select, type::Int,
                        {compareAsMethod(CmpInst::ICMP_SGT, Self, Argument),
                         integer(1), integer(0)});
    return add(Op::Select, type::Int,
               {compareAsMethod(CmpInst::ICMP_SLT, Self, Argument), integer(-1),
                AtLeast});
  }
  case HF_BUILTIN_INTEGER_TO_F:
    // Adding a zero drops the bits that a Float lacks.
    return floatOperator(Opcode::Add, add(Op::IntToFloat, type::Float, Self),
                         floating(-0.0));
  case HF_BUILTIN_INTEGER_INFINITE:
    return boolean(false);
  case HF_BUILTIN_FLOAT_ABS:
    return Function("fabs", Self);
  case HF_BUILTIN_FLOAT_TO_I:
    return ToInt(llvm::RoundingMode::TowardZero);
  case HF_BUILTIN_FLOAT_FLOOR:
    return ToInt(llvm::RoundingMode::TowardNegative);
  case HF_BUILTIN_FLOAT_CEIL:
    return ToInt(llvm::RoundingMode::TowardPositive);
  case HF_BUILTIN_FLOAT_POWER:
    return Function("pow", {Self, toFloat(Ways, Argument)});
  case HF_BUILTIN_MATH_SQRT: {
    Node *Value = toFloat(Ways, Argument);
    guard(negate(floatOperator(Opcode::Less, Value, floating(0))),
          HF_EXIT_ERROR);
    return Function("sqrt", Value);
  }
  case HF_BUILTIN_MATH_SIN:
    return Function("sin", toFloat(Ways, Argument));
  case HF_BUILTIN_MATH_COS:
    return Function("cos", toFloat(Ways, Argument));
  case HF_BUILTIN_MATH_EXP:
    return Function("exp", toFloat(Ways, Argument));
  default:
    return Self;
  }
}

Node *Builder::containerBuiltin(Attempts &Ways, hf_builtin Which,
                                const Call &C) {
  Node *Self = slot(C.Base), *Argument = slot(C.Base + 1);
  const VirtualObject *Range = virtualOf(Self, HF_VIRTUAL_RANGE);
  auto RangeEnd = [&](unsigned Index) {
    if (Range)
      return Range->Fields[Index];
    Node *End = add(Op::RangeField, type::Any, Self,
                    Index ? Facts.RangeEnd : Facts.RangeBegin);
    End->Hint = elementHint(Self);
    return End;
  };
  auto IsExclusive = [&] {
    return Range ? boolean(Range->Detail)
                 : add(Op::RangeField, type::Bool, Self, Facts.RangeExclusive);
  };
  // A Range that was only allocated has no ends to give.
  if (Self->is(type::Range) && !Range)
    guard(hasType(RangeEnd(0), type::Any & ~type::Nil), HF_EXIT_TYPE);

  switch (Which) {
  case HF_BUILTIN_ARRAY_SIZE:
    return arrayLength(Self);
  case HF_BUILTIN_ARRAY_EMPTY:
    return compareInts(CmpInst::ICMP_EQ, arrayLength(Self), integer(0));
  case HF_BUILTIN_ARRAY_SET:
    addChecked(Op::ArraySet, type::None, {Self, Argument, slot(C.Base + 2)},
               HF_EXIT_STORE);
    return slot(C.Base + 2);
  case HF_BUILTIN_ARRAY_PUSH:
    return addChecked(Op::ArrayPush, type::None, {Self, Argument},
                      HF_EXIT_STORE)
        ->Inputs[0];
  case HF_BUILTIN_ARRAY_POP:
    Self = real(Self);
    guard(negate(add(Op::IsFrozen, type::Bool, Self)), HF_EXIT_STORE);
    return runtime(RuntimeFunction::ArrayPop, type::Any, Self);
  case HF_BUILTIN_ARRAY_FIRST:
    return arrayGet(Self, integer(0));
  case HF_BUILTIN_ARRAY_LAST:
    return arrayGet(Self, integer(-1));
  case HF_BUILTIN_ARRAY_SVALUE:
    return choose(
        compareInts(CmpInst::ICMP_SGT, arrayLength(Self), integer(1)),
        Likelihood::Even, [&] { return Self; },
        [&] { return arrayGet(Self, integer(0)); });
  case HF_BUILTIN_HASH_HAS_KEY: {
    Node *Answer =
        runtime(RuntimeFunction::HashContains, type::Any, {Self, Argument});
    require(Ways, negate(add(Op::IsUndefined, type::Bool, Answer)));
    return hasType(Answer, type::True);
  }
  case HF_BUILTIN_STRING_SIZE:
  case HF_BUILTIN_STRING_BYTESIZE:
    return add(Op::StringLength, type::Int, Self);
  case HF_BUILTIN_STRING_GETBYTE:
    Self = real(Self);
    require(Ways, compareInts(CmpInst::ICMP_ULT, Argument,
                              add(Op::StringLength, type::Int, Self)));
    return add(Op::StringByte, type::Int, {Self, Argument});
  case HF_BUILTIN_STRING_APPEND:
    Self = real(Self);
    if (const VirtualObject *Literal = virtualOf(Argument, HF_VIRTUAL_STRING)) {
      auto [Bytes, Length] = literalBytes(*Literal);
      require(Ways, runtime(RuntimeFunction::AppendLiteral, type::Bool,
                            {Self, Bytes, Length}));
    } else {
      require(Ways, runtime(RuntimeFunction::AppendString, type::Bool,
                            {Self, Argument}));
    }
    return Self;
  case HF_BUILTIN_RANGE_BEGIN:
  case HF_BUILTIN_RANGE_END: {
    // Range#each takes its fast path only if it knows that it has integers.
    Node *End = RangeEnd(Which == HF_BUILTIN_RANGE_END);
    return guess(End) == type::Int && Top->Caller
               ? require(Ways, End, type::Int)
               : End;
  }
  case HF_BUILTIN_RANGE_EXCLUSIVE:
    return IsExclusive();
  default: {
    Node *Begin = require(Ways, RangeEnd(0), type::Int),
         *End = require(Ways, RangeEnd(1), type::Int);
    if (!S)
      return nil();
    Node *Below =
        add(Op::Select, type::Bool,
            {IsExclusive(), compareAsMethod(CmpInst::ICMP_SLT, Argument, End),
             compareAsMethod(CmpInst::ICMP_SLE, Argument, End)});
    return add(Op::Select, type::Bool,
               {compareAsMethod(CmpInst::ICMP_SGE, Argument, Begin), Below,
                boolean(false)});
  }
  }
}

/// The same function may take another count of arguments under another name.
Node *Builder::checkBuiltin(Node *Value, StringRef Name, hf_builtin Which,
                            unsigned Count) {
  Node *Class = classOf(Value);
  Site &Where = expectation(Name, HF_EXPECT_BUILTIN, Which);
  Where.Argc = Count;
  return add(Op::CheckMethod, type::Bool, Class, Where);
}

/// Whether \p Value is an instance of \p Module.
Node *Builder::isA(Attempts &Ways, Node *Value, Node *Module) {
  Module = require(Ways, real(Module), type::Heap);
  Node *Address = add(Op::AddressOf, type::None, Module);
  Prediction Hint = hint(Module);
  const ClassInfo *Class =
      !Hint.IsUnknown && Hint.Things.size() == 1 && Hint.Things[0]->Class
          ? Hint.Things[0]->Class->Attached
          : nullptr;
  auto Search = [&] {
    return runtime(RuntimeFunction::IsA, type::Bool, {classOf(Value), Address});
  };
  for (Type Kind : {type::Int, type::Float, type::Symbol, type::String,
                    type::Array, type::Hash}) {
    if (Class != Model.core(type::className(Kind)))
      continue;
    require(Ways, add(Op::Same, type::Bool, {Address, coreClass(Kind)}),
            HF_EXIT_CONSTANT);
    if (Value->isVirtual() && !Value->is(type::Object))
      return hasType(Value, Kind);
    // A copy of the class has its layout, and a host may give a subclass its
    // own.
    auto SearchObjects = [&] {
      return choose(hasType(Value, type::Object), Likelihood::Even, Search,
                    [&] { return boolean(false); });
    };
    return choose(
        hasType(Value, Kind), Likelihood::Even,
        [&] {
          return choose(
              Kind & type::Immediate
                  ? boolean(true)
                  : add(Op::Same, type::Bool, {classOf(Value), Address}),
              Likelihood::Likely, [&] { return boolean(true); }, Search);
        },
        SearchObjects);
  }
  require(Ways, add(Op::HasLayout, type::Bool, Module,
                    1U << Facts.TypeClass | 1U << Facts.TypeModule));
  return Search();
}

/// Null where the VM's answer is not simply whether the method has a block.
Node *Builder::blockGiven() {
  const Frame &Outer = Top->F.outermostHome();
  Signature Sig = Outer.Body->Source.signature();
  if (Outer.Body->isClosure()) {
    // A block that has been made a method has a block of its own.
    if (Sig.blockRegister() >= Stored)
      add(Op::StoreRegister, type::None, read(Outer, Sig.blockRegister()),
          Sig.blockRegister());
    G.SlotsNeeded = std::max(G.SlotsNeeded, Outer.end());
    return runtime(RuntimeFunction::BlockGiven, type::Bool, {});
  }
  if (Outer.Body->Kind != Code::Method ||
      Sig.blockRegister() >= Outer.Body->Source.NumLocals)
    return nullptr;
  // Without keywords in the call, the VM takes their empty Hash for the block.
  if (Sig.Keywords && !Facts.CountsEmptyKeywords &&
      (!Outer.Caller || Outer.Argc == Sig.positional()))
    return Outer.Caller ? boolean(true) : nullptr;
  return hasType(read(Outer, Sig.blockRegister()), type::Any & ~type::Nil);
}

Node *Builder::builtin(Attempts &Ways, hf_builtin Which, const Call &C) {
  Node *Self = slot(C.Base), *Argument = slot(C.Base + 1);
  switch (Which) {
  case HF_BUILTIN_NOT:
    return hasType(Self, type::Falsy);
  case HF_BUILTIN_IS_NIL:
    return hasType(Self, type::Nil);
  case HF_BUILTIN_SAME:
    return same(Self, Argument);
  case HF_BUILTIN_IS_A:
    return isA(Ways, Self, Argument);
  case HF_BUILTIN_BLOCK_GIVEN:
    if (Node *Given = blockGiven())
      return Given;
    require(Ways, boolean(false));
    return nil();
  case HF_BUILTIN_INTEGER_STEP_COUNTER:
    require(Ways, slot(C.Base + 2), type::Int);
    return Self;
  default:
    return Which < HF_BUILTIN_ARRAY_SIZE
               ? numericBuiltin(Ways, Which, Self, Argument)
               : containerBuiltin(Ways, Which, C);
  }
}

/// `when` with a literal or a class.
bool Builder::caseEqual(const Call &C) {
  Node *Pattern = slot(C.Base), *Value = slot(C.Base + 1);
  Prediction Hint = hint(Pattern);
  Type Kind = guess(Pattern);
  bool IsModule = !Hint.IsUnknown && !Hint.Kinds &&
                  llvm::all_of(Hint.Things, [](const Thing *T) {
                    return T->Class && T->Class->Attached;
                  });
  bool IsAtom = type::isSubset(Kind, type::Nil | type::Bool | type::Symbol);
  const VirtualObject *Literal = virtualOf(Pattern, HF_VIRTUAL_STRING);
  if (!IsModule && !IsAtom && !Literal && Kind != type::Int)
    return false;
  Dispatch Reached = dispatch(C);
  if (!llvm::all_of(Reached.Methods,
                    [](const MethodInfo *M) { return M->IsCore; }))
    return false;

  Attempts Ways{
      !Reached.IsOpen &&
      (Kind != type::Int || !(guess(Value) & (type::Float | type::Heap)))};
  auto Check = [&](hf_expectation Expect) {
    require(Ways, checkMethod(classOf(slot(C.Base)), C.Name, Expect),
            HF_EXIT_METHOD);
  };
  Node *Result;
  if (IsModule) {
    require(Ways,
            checkBuiltin(Pattern, C.Name, HF_BUILTIN_MODULE_CASE_EQUAL, 1),
            HF_EXIT_METHOD);
    Result = isA(Ways, Value, Pattern);
  } else if (Literal) {
    auto [Bytes, Length] = literalBytes(*Literal);
    Check(HF_EXPECT_CASE_EQUALITY);
    Result = runtime(RuntimeFunction::StringEquals, type::Bool,
                     {Value, Bytes, Length});
  } else if (IsAtom) {
    Check(HF_EXPECT_IDENTITY);
    Result = same(Pattern, Value);
  } else {
    Pattern = require(Ways, Pattern, type::Int);
    Type Accepted = (guess(Value) & ~type::Heap & ~type::Float) == type::Int ||
                            hint(Value).IsUnknown
                        ? Type(type::Int)
                        : Type(type::Immediate & ~type::Float);
    Value = require(Ways, Value, Accepted);
    if (S)
      Check(HF_EXPECT_CASE_EQUALITY);
    Result = Value->is(type::Int) && S
                 ? compareInts(CmpInst::ICMP_EQ, Pattern, Value)
                 : same(Pattern, Value);
  }
  succeed(Ways, C.Base, Result);
  finish(Ways, [&] { sendGenerically(C); });
  return true;
}

bool Builder::callBuiltin(const Call &C) {
  if (C.HasKeywords || !slot(C.block())->is(type::Nil))
    return false;
  if (C.Name == "===" && C.Count == 1 && caseEqual(C))
    return true;
  Prediction Receiver = hint(slot(C.Base));
  Type Likely = guess(slot(C.Base)),
       Argument = guess(slot(C.Base + 1)) & ~type::Nil;
  llvm::SmallVector<const InlineMethod *, 2> Rows;
  Type Covered = type::None;
  bool IsCertain = true;
  for (const InlineMethod &Row : InlineMethods) {
    if (Row.Name != C.Name || Row.Count != C.Count ||
        !(Row.Receiver & Likely) ||
        (C.Count && Row.Argument != type::Any && !(Row.Argument & Argument)) ||
        (Receiver.IsUnknown &&
         (Rows.size() == 2 || Row.Receiver == type::Range)) ||
        (Row.Which == HF_BUILTIN_STRING_SIZE && !Facts.CharactersAreBytes))
      continue;
    Rows.push_back(&Row);
    Covered |= Row.Receiver;
    IsCertain &= !C.Count || type::isSubset(Argument, Row.Argument) ||
                 (Row.Receiver == type::Int && Receiver.Kinds == type::Int &&
                  !Predicted.usesFloats());
    IsCertain &=
        !llvm::is_contained({HF_BUILTIN_STRING_GETBYTE,
                             HF_BUILTIN_STRING_APPEND, HF_BUILTIN_HASH_HAS_KEY,
                             HF_BUILTIN_BLOCK_GIVEN, HF_BUILTIN_RANGE_INCLUDE},
                            Row.Which) ||
        (Row.Which == HF_BUILTIN_BLOCK_GIVEN &&
         Top->F.outermostHome().Body->Kind >= Code::Method) ||
        (Row.Receiver == type::Range && slot(C.Base)->isVirtual());
  }
  auto IsLibraryFunction = [](const MethodInfo *M) {
    return M->Kind == MethodInfo::Function;
  };
  Dispatch Reached = dispatch(C);
  if (Rows.empty() || (!Reached.Methods.empty() &&
                       llvm::none_of(Reached.Methods, IsLibraryFunction) &&
                       !Receiver.IsUnknown))
    return false;

  // It is certain if no other likely receiver has a method of this name.
  Prediction Others = Receiver;
  Others.Kinds &= ~Covered;
  if (Covered & type::Object)
    Others.Things.clear();
  bool IsIntegerOnly = Covered == type::Int &&
                       (C.Name == ">>" || Argument == type::Int) &&
                       llvm::is_contained({"&", "|", "^", ">>"}, C.Name);
  Others.IsUnknown &= Covered != type::Any && !IsIntegerOnly;
  Dispatch Rest = Predicted.dispatch(Others, C.Name);
  Attempts Ways{IsCertain && Rest.Methods.empty() && !Rest.IsOpen &&
                llvm::all_of(Reached.Methods, IsLibraryFunction)};
  for (const InlineMethod *Row : Rows) {
    Ways.IsLast = Row == Rows.back();
    if (!nextWay(Ways))
      break;
    require(Ways, slot(C.Base),
            Row->Receiver == type::Object ? Type(type::Heap) : Row->Receiver);
    if (C.Count && S)
      require(Ways, slot(C.Base + 1), Row->Argument);
    if (S &&
        require(Ways, checkBuiltin(slot(C.Base), C.Name, Row->Which, C.Count),
                HF_EXIT_METHOD))
      succeed(Ways, C.Base, builtin(Ways, Row->Which, C));
  }
  finish(Ways, [&] { sendGenerically(C); });
  return true;
}

} // namespace holdfast::mruby
