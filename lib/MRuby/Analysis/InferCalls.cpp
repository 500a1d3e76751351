//===- InferCalls.cpp - Following predictions through calls ---------------===//

#include "MRuby/Analysis/Inference.h"
#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace holdfast::mruby {

Prediction Inference::Call::argument(unsigned Index) const {
  return Splat                      ? *Splat
         : Index < Arguments.size() ? Arguments[Index]
                                    : Prediction();
}

Prediction Inference::arithmetic(const Prediction &Left,
                                 const Prediction &Right) {
  Prediction Result;
  if ((Left.Kinds & type::Int) &&
      ((Right.Kinds & type::Int) || Right.IsUnknown))
    Result.Kinds |= type::Int;
  if ((Left.Kinds & type::Float) ||
      ((Left.Kinds & type::Int) && (Right.Kinds & type::Float)))
    Result.Kinds |= type::Float;
  return Result;
}

/// The part of a prediction that has one kind.
static Prediction only(const Prediction &P, Type Kind) {
  Prediction Result{Kind};
  copy_if(P.Objects, std::back_inserter(Result.Objects),
          [&](const AbstractObject *T) { return T->Kind == Kind; });
  return Result;
}

Prediction Inference::evaluateOperator(StringRef Name, const Prediction &Left,
                                       const Prediction &Right) {
  Prediction Others = Left;
  Others.Kinds &= ~type::Number;
  Prediction Result = send({Name, Others, {Right}});
  if (Name.front() == '=' || Name.front() == '<' || Name.front() == '>')
    return {type::Bool};
  Result.add(arithmetic(Left, Right));
  if (Left.IsUnknown)
    Result.Kinds |= Right.Kinds & type::Number;
  // A Float makes a Float of whatever number it meets.
  if (Left.Kinds & type::Int)
    Result.IsUnknown |=
        Right.IsUnknown && (Out.UsesFloats || Out.UsesOtherNumbers);
  if (Left.Kinds & type::Number)
    Result.Kinds |= Right.Kinds & type::Object;
  return Result;
}

/// The symbol last loaded into a register before \p I, or the empty string.
static StringRef symbolIn(const Code &C, const Instruction &I,
                          unsigned Register) {
  for (const Instruction *Before = &I;
       Before-- != C.Source.Instructions.data();)
    if (Before->A == Register && !Before->isJump())
      return Before->Op == Opcode::LoadSymbol ? C.Source.Symbols[Before->B]
                                              : "";
  return "";
}

Prediction Inference::evaluateSend(const Instruction &I, Registers &R) {
  if (I.Op == Opcode::ArgumentArray) {
    MethodParameters Method(I.B);
    auto Parameter = [&](unsigned Register) {
      Cell *Shared = upvar(Method.Level, Register);
      return !Shared        ? Prediction::unknown()
             : Method.Level ? read(*Shared)
                            : R[Register];
    };
    SmallVector<Prediction> Values;
    for (unsigned Index = 1; Index <= Method.Before + Method.Rest + Method.Post;
         ++Index)
      Values.push_back(Method.Rest && Index == Method.Before + 1
                           ? elements(Parameter(Index))
                           : Parameter(Index));
    R[I.A + 1] = Prediction::unknown();
    R[I.A + 1 + Method.Keywords] = Parameter(Method.blockRegister());
    Prediction Array = tuple(Values);
    if (Method.Rest)
      store(Array, elements(Array));
    return Array;
  }

  CallLayout Layout(I);
  Call C{
      {}, R[I.Op == Opcode::Send || I.Op == Opcode::SendBlock ? I.A : 0], {}};
  if (Layout.Arguments != PackedCount)
    append_range(C.Arguments, ArrayRef(R).slice(I.A + 1, Layout.Arguments));
  else if (ArrayRef<AbstractObject *> Arrays = R[I.A + 1].Objects;
           Arrays.size() == 1 && !Arrays[0]->Positions.empty() &&
           read(Arrays[0]->Stored).empty())
    for (unsigned Index : seq(Arrays[0]->Positions.size()))
      C.Arguments.push_back(elements(R[I.A + 1], Index));
  else
    C.Splat = elements(R[I.A + 1]);

  unsigned Keyword = I.A + Layout.firstKeyword();
  if (Layout.Keywords == PackedCount)
    C.Keywords = R[Keyword];
  for (unsigned Index = 0; Index != Layout.Keywords % PackedCount; ++Index) {
    const Prediction &Value = R[Keyword + 2 * Index + 1];
    C.Keywords = container(type::Hash, Value, {type::Symbol}, 3);
    C.NamedKeywords.push_back(
        {symbolIn(*Current, I, Keyword + 2 * Index), Value});
  }
  if (Layout.HasBlock)
    C.Block = R[I.A + Layout.block()];

  Prediction Result;
  if (I.Op == Opcode::Super) {
    const Code *Method = Current;
    while (Method->isClosure())
      Method = Method->Parent;
    C.Name = Method->Name;
    const ClassInfo *Owner = Model.ownerOf(*Method);
    Result.IsUnknown = !Owner || C.Receiver.IsUnknown || C.Receiver.Kinds;
    for (AbstractObject *T : C.Receiver.Objects)
      if (const MethodInfo *Above =
              T->Class && Owner ? T->Class->lookup(C.Name, Owner) : nullptr)
        Result.add(invoke(*Above, Prediction::of(*T), C));
  } else {
    C.Name = Current->Source.Symbols[I.B];
    Result = send(C);
    // A power of two that is written out, and too large to be an Int.
    const int64_t Widest = 62;
    if ((C.Name == "<<" || C.Name == "**") && Result.Kinds == type::Int &&
        (&I)[-1].loadsInteger() && (&I)[-1].loadedInteger() >= Widest)
      Result.Kinds |= type::Object;
  }
  if (Layout.HasBlock && (&I)[-1].Op == Opcode::Block)
    Result.add(read(cellsOf(*Current->Children[(&I)[-1].B]).BreakResult));
  return Result;
}

Prediction Inference::send(const Call &C) {
  Prediction Result;
  const Prediction &Receiver = C.Receiver;
  auto Try = [&](const ClassInfo &Class, const Prediction &Self) {
    if (const MethodInfo *Method = Class.lookup(C.Name))
      Result.add(invoke(*Method, Self, C));
    else if (const MethodInfo *Missing = Class.lookup("method_missing"))
      // A class that is named to be sent this has got it in some unseen way.
      Result.IsUnknown |=
          !Missing->IsCore || (Class.Attached && Receiver.Objects.size() == 1);
  };
  for (Type Left = Receiver.Kinds & ~type::Object; Left; Left &= Left - 1)
    Try(*Model.core(type::className(Left)), only(Receiver, Left & -Left));
  for (AbstractObject *T : Receiver.Objects)
    if (T->Class)
      Try(*T->Class, Prediction::of(*T));
  // Most receivers of an operator are the library's. Following it into the
  // program's methods would mix up the values of unrelated code.
  bool IsOperator = Model.libraryDefines(C.Name) && none_of(C.Name, isAlpha);
  if (Receiver.IsUnknown)
    for (const MethodInfo *Method : Model.named(C.Name)) {
      if (IsOperator && Method->Body && !Method->Body->isCore())
        assumeUnknownCallers(*Method->Body);
      else
        Result.add(invoke(*Method, instancesOf(*Method->Owner), C));
    }

  bool IsUnknown = Receiver.IsUnknown || (Receiver.Kinds & type::Object);
  if (IsUnknown &&
      (Model.libraryDefines(C.Name) || Model.named(C.Name).empty()))
    Result.add(callLibrary(Prediction::unknown(), C));
  Result.IsUnknown |= !Receiver.empty() && Model.isDefinedDynamically(C.Name);
  return Result;
}

Prediction Inference::invoke(const MethodInfo &Method,
                             const Prediction &Receiver, const Call &C) {
  switch (Method.Kind) {
  case MethodInfo::Reader:
    return readIvar(Receiver, Method.Variable);
  case MethodInfo::Writer:
    writeIvar(Receiver, Method.Variable, C.argument(0));
    return C.argument(0);
  case MethodInfo::MemberReader:
    return read(variable(Method.Owner, Method.Variable));
  case MethodInfo::MemberWriter:
    write(variable(Method.Owner, Method.Variable), C.argument(0));
    return C.argument(0);
  default:
    if (!Method.Body || Method.Body->isCore())
      return callLibrary(Receiver, C);
    write(cellsOf(*Method.Body).Parameters[0], Receiver);
    return enter(*Method.Body, C);
  }
}

Prediction Inference::enter(const Code &Callee, const Call &C) {
  CodeCells &Own = cellsOf(Callee);
  Own.IsCalled = true;
  Signature Sig = Callee.Source.signature();
  SmallVector<Prediction, 4> Arguments = C.Arguments;
  if (!Sig.Keywords && !C.Keywords.empty())
    Arguments.push_back(C.Keywords);
  bool Spreads = Callee.Kind == Code::Block && Sig.positional() > 1 &&
                 Arguments.size() == 1 &&
                 ((Arguments[0].Kinds & type::Array) || Arguments[0].IsUnknown);

  Prediction Any = C.Splat.value_or(Prediction());
  for (const Prediction &Argument : Arguments)
    Any.add(Spreads ? elements(Argument) : Argument);
  for (unsigned Index = 0; Index != Sig.positional(); ++Index) {
    Cell &Parameter = Own.Parameters[1 + Index];
    if (Sig.Rest && Index == Sig.Required + Sig.Optional)
      write(Parameter, container(type::Array, Any, {}, 4));
    else if (C.Splat || Index >= Sig.Required + Sig.Optional ||
             (Sig.Post && Index >= Sig.Required))
      write(Parameter, Any);
    else if (Spreads)
      write(Parameter, elements(Arguments[0], Index));
    else if (Index < Arguments.size())
      write(Parameter, Arguments[Index]);
  }
  if (Sig.Keywords) {
    write(Own.Parameters[Sig.keywordRegister()],
          container(type::Hash, elements(C.Keywords), {type::Symbol}, 5));
    passKeywords(Callee, C);
  }
  if (Callee.Source.hasEnter())
    write(Own.Parameters[Sig.blockRegister()], C.Block);
  return read(Own.Result);
}

/// Keeps keywords apart by name, if the call spells them out.
void Inference::passKeywords(const Code &Callee, const Call &C) {
  if (C.NamedKeywords.empty())
    write(variable(&Callee, ""), elements(C.Keywords));
  for (const auto &[Name, Value] : C.NamedKeywords)
    write(variable(&Callee, Name), Value);
}

Prediction Inference::callBlock(const Prediction &Block, const Call &C) {
  Prediction Result{type::None,
                    Block.IsUnknown || (Block.Kinds & type::Symbol)};
  bool HasClosure = false;
  for (const AbstractObject *T : Block.Objects)
    if (T->Closure) {
      Result.add(enter(*T->Closure, C));
      HasClosure = true;
    }
  Result.IsUnknown |= (Block.Kinds & type::Proc) && !HasClosure;
  return Result;
}

Prediction Inference::yield(const Prediction &Block,
                            ArrayRef<Prediction> Arguments) {
  return callBlock(Block, {{}, {}, SmallVector<Prediction, 4>(Arguments)});
}

/// The value is handed to code that is not followed.
void Inference::escape(const Prediction &Value) {
  for (const AbstractObject *T : Value.Objects)
    if (T->Closure)
      assumeUnknownCallers(*T->Closure);
}

} // namespace holdfast::mruby
