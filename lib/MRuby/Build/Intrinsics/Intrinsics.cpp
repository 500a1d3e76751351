//===- Intrinsics.cpp - Choosing the intrinsics for a call ----------------===//

#include "MRuby/Build/Intrinsics/Intrinsics.h"
#include "MRuby/Build/Intrinsics/IntrinsicCall.h"

using namespace llvm;

namespace holdfast::mruby {

static Node *runIntrinsic(hf_builtin Which, IntrinsicCall Call) {
#define BUILTIN(Id, Owner, Names, Clauses)                                     \
  if (Which == HF_BUILTIN_##Id) {                                              \
    Clauses                                                                    \
  }
#define INTRINSIC(Function, ...) return intrinsic::Function(Call);
#include "abi/core_methods.def"
  reportFatalInternalError("the method has no intrinsic");
}

SmallVector<const CoreMethod *, 2> Intrinsics::findCandidates(const Call &C) {
  // A receiver that nothing is known of is tried for the first two that fit.
  static constexpr Type ByLikelihood[] = {
      type::Any,    type::Array,  type::Hash,  type::Int,    type::Float,
      type::Object, type::String, type::Range, type::Symbol, type::Proc};
  bool IsUnknown = hint(B.slot(C.Base)).IsUnknown;
  Type Likely = guess(B.slot(C.Base)),
       Argument = guessUnlessNil(B.slot(C.Base + 1));
  auto Fits = [&](const CoreMethod &Row) {
    return Row.Inline && Row.Takes.size() == C.Count &&
           !(Row.Builtin == HF_BUILTIN_INTEGER_LEFT && B.gaveObject()) &&
           (Row.receiver() & Likely) &&
           (!C.Count || Row.Takes[0] == type::Any ||
            (Row.Takes[0] & Argument)) &&
           (Row.Inline != Applies::ToBytes || B.VM.CharactersAreBytes) &&
           Row.Inline !=
               (B.VM.StepsByLimit ? Applies::WithoutLimit : Applies::WithLimit);
  };
  SmallVector<const CoreMethod *, 2> Rows;
  for (Type Kind : ByLikelihood)
    for (const CoreMethod *Row : CoreMethod::named(C.Name))
      if (Row->receiver() == Kind && Fits(*Row) &&
          !(IsUnknown && (Rows.size() == 2 || Kind == type::Range)))
        Rows.push_back(Row);
  return Rows;
}

/// Whether the intrinsic is expected to do the work whenever the receiver fits.
bool Intrinsics::alwaysApplies(const Call &C, const CoreMethod &Method) {
  if (C.Count &&
      !type::isSubset(guessUnlessNil(B.slot(C.Base + 1)), Method.Takes[0]) &&
      !(Method.receiver() == type::Int &&
        hint(B.slot(C.Base)).Kinds == type::Int && !B.Predicted.usesFloats()))
    return false;
  switch (Method.Inline.value_or(Applies::Mostly)) {
  case Applies::Always:
  case Applies::ToBytes:
  case Applies::WithLimit:
  case Applies::WithoutLimit:
    return true;
  case Applies::Mostly:
    return false;
  case Applies::InMethods:
    return B.frame().outermostHome().Body->isCallable();
  case Applies::ToLiterals:
    return B.slot(C.Base)->isVirtual();
  }
  llvm_unreachable("unknown condition");
}

/// Whether no other likely receiver has a method of this name.
bool Intrinsics::coversReceiver(const Call &C,
                                ArrayRef<const CoreMethod *> Rows) {
  Type Covered = type::None;
  for (const CoreMethod *Row : Rows)
    Covered |= Row->receiver();
  Prediction Others = hint(B.slot(C.Base));
  Others.Kinds &= ~Covered;
  if (Covered & type::Object)
    Others.Objects.clear();
  bool IsIntegerOnly =
      Covered == type::Int &&
      (C.Name == ">>" || guessUnlessNil(B.slot(C.Base + 1)) == type::Int) &&
      is_contained({"&", "|", "^", ">>"}, C.Name);
  Others.IsUnknown &= Covered != type::Any && !IsIntegerOnly;
  Dispatch Rest = B.Predicted.dispatch(Others, C.Name);
  return Rest.Methods.empty() && !Rest.IsOpen;
}

bool Intrinsics::call(const Call &C) {
  if (C.HasKeywords || !B.slot(C.block())->is(type::Nil))
    return false;
  if (C.Name == "===" && C.Count == 1 && matchCase(C))
    return true;
  SmallVector<const CoreMethod *, 2> Rows = findCandidates(C);
  auto IsFunction = [](const MethodInfo *M) {
    return M->Kind == MethodInfo::Function;
  };
  Dispatch Reached = Checks.dispatch(C);
  if (Rows.empty())
    return false;

  // What has been followed of the receiver is more likely than a guess.
  Dispatch Followed =
      B.Predicted.dispatch(hint(B.slot(C.Base)).known(), C.Name);
  if (!Followed.Methods.empty() && none_of(Followed.Methods, IsFunction))
    return false;

  Node *Receiver = B.slot(C.Base), *Argument = B.slot(C.Base + 1);
  Attempts Ways(
      Ops, all_of(Rows, [&](auto *Row) { return alwaysApplies(C, *Row); }) &&
               coversReceiver(C, Rows) && all_of(Reached.Methods, IsFunction));
  for (const CoreMethod *Row : Rows) {
    Ways.expectMore(Row != Rows.back());
    if (!Ways.next())
      break;
    Ways.requireType(B.slot(C.Base), Row->receiver() == type::Object
                                         ? Type(type::Heap)
                                         : Row->receiver());
    if (C.Count && B.isReachable())
      Ways.requireType(B.slot(C.Base + 1), Row->Takes[0]);
    if (B.isReachable() &&
        Checks.requireBuiltin(Ways, B.slot(C.Base), C, Row->Builtin))
      Ways.succeed(C.Base, runIntrinsic(Row->Builtin, {B, Ops, Vars, Ways, C}));
  }
  Ways.finish([&] { Real.send(C); });
  if (Rows.front()->Builtin == HF_BUILTIN_IS_A && B.isReachable())
    Checks.noteTest(B.slot(C.Base), Receiver, Argument);
  return true;
}

/// `when` with a literal or a class, whose === is a different method for each.
bool Intrinsics::matchCase(const Call &C) {
  Node *Pattern = B.slot(C.Base), *Value = B.slot(C.Base + 1);
  Prediction Hint = hint(Pattern);
  Type Kind = guess(Pattern);
  bool IsModule = !Hint.IsUnknown && !Hint.Kinds &&
                  all_of(Hint.Objects, [](const AbstractObject *Object) {
                    return Object->Class && Object->Class->Attached;
                  });
  // A constant that was made by const_set is most often a Symbol.
  bool IsAtom =
      type::isSubset(Kind, type::Atom) || (Hint.IsUnknown && Kind == type::Any);
  if (!IsModule && !IsAtom && Kind != type::Int &&
      !Ops.findVirtual(Pattern, HF_VIRTUAL_STRING))
    return false;
  Dispatch Reached = Checks.dispatch(C);
  if (!Reached.isAllCore())
    return false;

  // An Int is equal to no other value of these kinds.
  const Type Comparable = type::Any & ~(type::Float | type::Object);
  Prediction Tested = hint(Value);
  bool MeetsOthers =
      (Tested.Kinds & ~Comparable) || (!Tested.Kinds && Tested.IsUnknown) ||
      any_of(Tested.Objects,
             [](const AbstractObject *Object) { return Object->Class; });
  Attempts Ways(Ops, !Reached.IsOpen && !Hint.IsUnknown &&
                         (Kind != type::Int || !MeetsOthers));
  auto Check = [&](hf_expectation Expect) {
    Checks.require(Ways, B.slot(C.Base), Checks.expect(C.Name, Expect));
  };
  Node *Result;
  if (IsModule) {
    Checks.requireBuiltin(Ways, Pattern, C, HF_BUILTIN_MODULE_CASE_EQUAL);
    Result = Checks.isA(Ways, Value, Pattern);
  } else if (auto Literal = Ops.literalBytes(Pattern)) {
    Check(HF_EXPECT_CASE_EQUALITY);
    Result = Ops.add(Op::StringEquals, type::Bool,
                     {Value, Literal->first, Literal->second});
  } else if (IsAtom) {
    Check(HF_EXPECT_IDENTITY);
    Result = Ops.same(Pattern, Value);
  } else {
    Pattern = Ways.requireType(Pattern, type::Int);
    bool IsInt =
        Ways.isCertain()
            ? guess(Value) == type::Int
            : Tested.IsUnknown || (guess(Value) & Comparable) == type::Int;
    Value = Ways.requireType(Value, IsInt ? Type(type::Int) : Comparable);
    if (B.isReachable())
      Check(HF_EXPECT_CASE_EQUALITY);
    Result =
        Value->is(type::Int) && B.isReachable()
            ? Arithmetic(Ops).compareInts(Comparison::Equal, Pattern, Value)
            : Ops.same(Pattern, Value);
  }
  Ways.succeed(C.Base, Result);
  Ways.finish([&] { Real.send(C); });
  if (IsModule && B.isReachable())
    Checks.noteTest(B.slot(C.Base), Value, Pattern);
  return true;
}

} // namespace holdfast::mruby
