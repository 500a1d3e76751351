//===- InferCalls.cpp - Following predictions through calls ---------------===//

#include "MRuby/Analysis/Inference.h"
#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace holdfast::mruby {

namespace {
struct Rule {
  Type Receivers;
  StringRef Result, Yields, Stores;
};
} // namespace

static const Rule *findRule(StringRef Name, Type Receiver) {
  static const StringMap<SmallVector<Rule, 1>> Rules = [] {
    using namespace type;
    StringMap<SmallVector<Rule, 1>> ByName;
    auto Add = [&](StringRef Names, Rule R) {
      for (StringRef Each : split(Names, ' '))
        ByName[Each].push_back(R);
    };
#define RULE(Receivers, Names, Result, Yields, Stores)                         \
  Add(Names, {Receivers, Result, Yields, Stores});
#include "MRuby/Analysis/LibraryRules.def"
    return ByName;
  }();
  auto Found = Rules.find(Name);
  if (Found != Rules.end())
    for (const Rule &R : Found->second)
      if (R.Receivers & Receiver)
        return &R;
  return nullptr;
}

Prediction Inference::Call::argument(unsigned Index) const {
  return Splat                      ? *Splat
         : Index < Arguments.size() ? Arguments[Index]
                                    : Prediction();
}

static Prediction arithmetic(const Prediction &Left, const Prediction &Right) {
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
  copy_if(P.Things, std::back_inserter(Result.Things),
          [&](const Thing *T) { return T->Kind == Kind; });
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
  else if (ArrayRef<Thing *> Arrays = R[I.A + 1].Things;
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
    for (Thing *T : C.Receiver.Things)
      if (const MethodInfo *Above =
              T->Class && Owner ? T->Class->lookup(C.Name, Owner) : nullptr)
        Result.add(invoke(*Above, Prediction::of(*T), C));
  } else {
    C.Name = Current->Source.Symbols[I.B];
    Result = send(C);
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
      Result.IsUnknown |= !Missing->IsCore;
  };
  for (Type Left = Receiver.Kinds & ~type::Object; Left; Left &= Left - 1)
    Try(*Model.core(type::className(Left)), only(Receiver, Left & -Left));
  for (Thing *T : Receiver.Things)
    if (T->Class)
      Try(*T->Class, Prediction::of(*T));
  if (Receiver.IsUnknown)
    for (const MethodInfo *Method : Model.named(C.Name))
      Result.add(invoke(*Method, instancesOf(*Method->Owner), C));

  bool IsUnknown = Receiver.IsUnknown || (Receiver.Kinds & type::Object);
  if (IsUnknown &&
      (Model.libraryDefines(C.Name) || Model.named(C.Name).empty()))
    Result.add(callLibrary(Prediction::unknown(), C));
  Result.IsUnknown |= !Receiver.empty() && Model.isElusive(C.Name);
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
  for (const Thing *T : Block.Things)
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
  for (const Thing *T : Value.Things)
    if (T->Closure)
      assumeUnknownCallers(*T->Closure);
}

Prediction Inference::instantiate(const ClassInfo &Class, const Call &C) {
  if (&Class == Model.core("Array")) {
    Prediction Elements = C.argument(1);
    Elements.add(elements(C.argument(0)));
    Elements.add(yield(C.Block, {{type::Int}}));
    return container(type::Array, Elements);
  }
  if (&Class == Model.core("Hash")) {
    Prediction Hash = container(type::Hash, C.argument(0));
    store(Hash, yield(C.Block, {Hash, keys(Hash)}));
    return Hash;
  }
  if (&Class == Model.core("Proc"))
    return C.Block;
  if (&Class == Model.core("String"))
    return {type::String};
  if (Class.IsCore) {
    escape(C.Block);
    return &Class == Model.core("Object") ? Prediction::of(instance(Class))
                                          : Prediction{type::Object};
  }

  Prediction Object = Prediction::of(instance(Class));
  for (const ClassInfo *Above = &Class; Above; Above = Above->Super)
    for (auto [Index, Member] : enumerate(Above->Members))
      write(variable(Above, Member), C.argument(Index));
  if (const MethodInfo *Initialize = Class.lookup("initialize");
      Initialize && !Initialize->IsCore)
    invoke(*Initialize, Object, C);
  return Object;
}

/// The values of one source in LibraryRules.def.
Prediction Inference::describe(char Source, const Prediction &Receiver,
                               const Call &C, const Prediction &BlockResult) {
  auto Get = [&](StringRef Sources) {
    Prediction Result;
    for (char Each : Sources)
      Result.add(describe(Each, Receiver, C, BlockResult));
    return Result;
  };
  size_t Count = C.Arguments.size();
  bool HasBlock = C.Block.Kinds != type::Nil || C.Block.IsUnknown;
  bool Slices = Count > 1 || (C.argument(0).Kinds & type::Range);
  switch (Source) {
  case 'i':
    return {type::Int};
  case 'f':
    return {type::Float};
  case 'b':
    return {type::Bool};
  case 's':
    return {type::String};
  case 'y':
    return {type::Symbol};
  case 'n':
    return {type::Nil};
  case 'S':
    return Receiver;
  case '0':
  case '1':
    return C.argument(Source - '0');
  case 'L':
    return C.argument(Count ? Count - 1 : 0);
  case '*': {
    Prediction All = C.argument(0);
    for (const Prediction &Argument : C.Arguments)
      All.add(Argument);
    return All;
  }
  case 'N':
    return Count ? arithmetic(Receiver, C.argument(0)) : Receiver;
  case 'T':
    return arithmetic(Receiver, Get("i*"));
  case 'R':
    return Count ? Receiver : Get("i");
  case 'Q':
    return Count ? Get("i") : Get("f");
  case 'e':
    return Receiver.Kinds == type::Hash ? tuple({Get("k"), Get("v")}, 1)
                                        : Get("v");
  case 'v':
    return elements(Receiver);
  case 'k':
    return keys(Receiver);
  case 'E':
    return elements(C.argument(0));
  case 'r':
    return BlockResult;
  case 'F':
    return BlockResult.Kinds & type::Array ? elements(BlockResult)
                                           : BlockResult;
  case 'A':
    return container(type::Array, Get("e"), {}, 2);
  case 'Z':
    return tuple({Get("v"), Get("E")}, 2);
  case 'I':
    return Get(Slices ? "A" : "v");
  case 'O':
    return Get(Count ? "A" : "v");
  case 'P':
    return Count > 2 || (C.argument(0).Kinds & type::Range) ? elements(Get("L"))
                                                            : Get("L");
  case 'M':
    return Get(HasBlock ? "ir0" : "ie0");
  default: {
    Cell &Accumulator = variable(At, "");
    write(Accumulator, Get(Count && HasBlock ? "0r" : "er"));
    return read(Accumulator);
  }
  }
}

Prediction Inference::callLibrary(const Prediction &Receiver, const Call &C) {
  const ClassInfo *Class =
      Receiver.Things.empty() ? nullptr : Receiver.Things.front()->Class;
  const ClassInfo *Module = Class ? Class->Attached : nullptr;
  if (Module && C.Name == "new")
    return instantiate(*Module, C);
  if (Module && Module == Model.core("Math"))
    return {type::Float};
  if (Class && C.Name == "class" && Class->Singleton)
    return Prediction::of(instance(*Class->Singleton));
  if (Receiver.Kinds == type::Proc &&
      is_contained({"call", "[]", "yield", "==="}, C.Name))
    return callBlock(Receiver, C);
  if (C.Name == "lambda" || C.Name == "proc") {
    for (const Thing *T : C.Block.Things)
      if (T->Closure)
        write(cellsOf(*T->Closure).Result,
              read(cellsOf(*T->Closure).LambdaResult));
    return C.Block;
  }

  const Rule *Found =
      findRule(C.Name, Receiver.Kinds ? Receiver.Kinds : Type(type::Object));
  // Numbers are the likely receivers of names that only they have.
  if (!Found && Receiver.IsUnknown &&
      is_contained({"to_i", "to_f", "times", "upto", "downto", ">>"}, C.Name))
    Found = findRule(C.Name, type::Int);
  if (!Found && Receiver.IsUnknown &&
      is_contained({"size", "length", "getbyte", "ord"}, C.Name))
    Found = findRule(C.Name, type::String);
  if (!Found) {
    escape(C.Block);
    for (const Prediction &Argument : C.Arguments)
      escape(Argument);
    if (C.Name.ends_with("_eval") || C.Name.ends_with("_exec") ||
        C.Name.starts_with("define_"))
      for (const Thing *T : C.Block.Things)
        if (T->Closure)
          write(cellsOf(*T->Closure).Parameters[0], Prediction::unknown());
    if (C.Name.ends_with("?"))
      return {type::Bool};
    Prediction Result = Prediction::unknown();
    if (is_contained({"&", "|", "^", "%"}, C.Name))
      Result.Kinds = C.argument(0).Kinds & type::Int;
    return Result;
  }

  SmallVector<Prediction> Yielded;
  for (char Source : Found->Yields)
    Yielded.push_back(describe(Source, Receiver, C, {}));
  Prediction BlockResult = yield(C.Block, Yielded), Result;
  for (char Source : Found->Stores)
    store(Receiver, describe(Source, Receiver, C, BlockResult));
  if (Receiver.Kinds == type::Hash && !Found->Stores.empty())
    for (Thing *T : Receiver.Things)
      write(T->Keys,
            Found->Stores == "1" ? C.argument(0) : keys(C.argument(0)));
  for (char Source : Found->Result.ltrim("[{"))
    Result.add(describe(Source, Receiver, C, BlockResult));

  // Without a block, an iterator gives an Enumerator.
  bool Iterates =
      C.Name.contains("each") ||
      is_contained({"times", "upto", "downto", "step", "map", "cycle"}, C.Name);
  if (Iterates && C.Block.Kinds == type::Nil && !C.Block.IsUnknown)
    return {type::Object};
  if (Found->Result.starts_with("["))
    return container(type::Array, Result);
  if (Found->Result.starts_with("{"))
    return container(type::Hash, Result, Prediction::unknown());
  return Result;
}

} // namespace holdfast::mruby
