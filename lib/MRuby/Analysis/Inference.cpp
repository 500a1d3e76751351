//===- Inference.cpp - Interpreting instructions over predictions ---------===//

#include "MRuby/Analysis/Inference.h"

using namespace llvm;

namespace holdfast::mruby {

const Prediction &Inference::read(Cell &C) {
  if (Reads.insert({&C, Current}).second)
    C.Readers.push_back(Current);
  return C.Value;
}

void Inference::write(Cell &C, const Prediction &Value) {
  if (&C.Value != &Value && C.Value.add(Value))
    Worklist.insert_range(C.Readers);
}

Inference::CodeCells &Inference::cellsOf(const Code &C) {
  return Cells[C.Index - Prog.codes().front().Index];
}

Cell &Inference::variable(const void *Holder, StringRef Name) {
  return Variables[{Holder, Name}];
}

/// A register of the frame \p Level scopes out, or null if there is none.
Cell *Inference::upvar(unsigned Level, unsigned Register) {
  const Code *Owner = Current;
  for (; Level && Owner->isClosure(); --Level)
    Owner = Owner->Parent;
  std::vector<Cell> &Shared = cellsOf(*Owner).Shared;
  return Register < Shared.size() ? &Shared[Register] : nullptr;
}

AbstractObject &Inference::instance(const ClassInfo &Class) {
  AbstractObject *&Known = ObjectAt[{&Class, 0}];
  if (!Known)
    Known = &Out.Objects.emplace_back(
        AbstractObject{unsigned(Out.Objects.size()), type::None, &Class});
  return *Known;
}

/// Whatever has the methods of a class or module.
Prediction Inference::instancesOf(const ClassInfo &Class) {
  if (Class.IsCore) {
    for (Type Kind = 1; Kind != type::Object; Kind <<= 1)
      if (Class.Name == type::className(Kind))
        return {Kind};
    return Prediction::unknown();
  }
  Prediction Result;
  if (!Class.IsModule)
    Result = Prediction::of(instance(Class));
  for (const ClassInfo *Heir : Class.Heirs)
    Result.add(instancesOf(*Heir));
  return Result;
}

AbstractObject &Inference::madeHere(Type Kind, unsigned Nth) {
  AbstractObject *&Known = ObjectAt[{At, Nth << 16 | Kind}];
  if (!Known)
    Known = &Out.Objects.emplace_back(
        AbstractObject{unsigned(Out.Objects.size()), Kind});
  return *Known;
}

Prediction Inference::container(Type Kind, const Prediction &Elements,
                                const Prediction &Keys, unsigned Nth) {
  AbstractObject &Made = madeHere(Kind, Nth);
  write(Made.Elements, Elements);
  write(Made.Stored, Elements);
  write(Made.Keys, Keys);
  return Prediction::of(Made);
}

Prediction Inference::tuple(ArrayRef<Prediction> Elements, unsigned Nth) {
  const size_t LongestTuple = 8;
  AbstractObject &Made = madeHere(type::Array, Nth);
  if (Elements.size() <= LongestTuple && Made.Positions.empty())
    Made.Positions.resize(Elements.size());
  for (auto [Index, Element] : enumerate(Elements)) {
    write(Made.Elements, Element);
    if (Index < Made.Positions.size())
      write(Made.Positions[Index], Element);
  }
  return Prediction::of(Made);
}

static constexpr Type Containers = type::Array | type::Hash | type::Range;

/// Whether some of the containers are not among the things.
static bool hasUnknownContainers(const Prediction &P) {
  Type Known = type::None;
  for (const AbstractObject *T : P.Objects)
    Known |= T->Kind;
  return P.IsUnknown || (P.Kinds & Containers & ~Known);
}

Prediction Inference::elements(const Prediction &Of,
                               std::optional<unsigned> Index) {
  Prediction Result{type::None, hasUnknownContainers(Of)};
  for (AbstractObject *T : Of.Objects)
    if (Index && *Index < T->Positions.size()) {
      Result.add(read(T->Positions[*Index]));
      Result.add(read(T->Stored));
    } else if (T->Kind & Containers) {
      Result.add(read(T->Elements));
    }
  return Result;
}

Prediction Inference::keys(const Prediction &Of) {
  Prediction Result{type::None, hasUnknownContainers(Of)};
  for (AbstractObject *T : Of.Objects)
    Result.add(read(T->Keys));
  return Result;
}

void Inference::store(const Prediction &Into, const Prediction &Value) {
  for (AbstractObject *T : Into.Objects)
    if (T->Kind & Containers) {
      write(T->Elements, Value);
      write(T->Stored, Value);
    }
}

/// Stores to an unknown object go to a cell that every read sees.
Prediction Inference::readIvar(const Prediction &Self, StringRef Name) {
  Prediction Result = read(variable(nullptr, Name));
  if (Self.IsUnknown || Self.Kinds)
    Result.add(read(variable(this, Name)));
  for (const AbstractObject *T : Self.Objects)
    if (T->Class)
      Result.add(read(variable(T->Class, Name)));
  Result.IsUnknown |= Prog.isCore() || Prog.mentions("instance_variable_set");
  return Result;
}

void Inference::writeIvar(const Prediction &Self, StringRef Name,
                          const Prediction &Value) {
  write(variable(this, Name), Value);
  if (Self.IsUnknown || Self.Kinds)
    write(variable(nullptr, Name), Value);
  for (const AbstractObject *T : Self.Objects)
    if (T->Class)
      write(variable(T->Class, Name), Value);
}

/// Constants that are not classes are told apart by name and scope if the scope
/// itself assigns one, and otherwise by name alone.
Prediction Inference::constant(const ClassInfo *Scope, StringRef Name) {
  if (const ClassInfo *Class = Scope ? Model.findClass(*Scope, Name) : nullptr)
    return Prediction::of(instance(*Class->Singleton));
  if (Scope == Model.core("Math") || Scope == Model.core("Float"))
    return {type::Float};
  if (Name == "ARGV")
    return container(type::Array, {type::String});
  const Prediction &Own = read(variable(Scope, Name));
  return Own.empty() ? read(variable(&Prog, Name)) : Own;
}

Prediction Inference::selfOf(const Code &C) {
  if (C.Kind == Code::TopLevel)
    return Prediction::of(instance(Model.main()));
  const ClassInfo *Owner = Model.ownerOf(C);
  if (C.Kind == Code::Method && Owner && Owner != Model.core("Object"))
    return instancesOf(*Owner);
  if (C.Kind != Code::Method && Owner && Owner->Singleton)
    return Prediction::of(instance(*Owner->Singleton));
  // Callers, or the frame that makes a block, supply the rest.
  return C.Kind == Code::ClassBody ? Prediction::unknown() : Prediction();
}

Prediction Inference::evaluateLiteral(const Instruction &I, Registers &R) {
  auto Union = [&](unsigned First, unsigned Count, unsigned Step = 1) {
    Prediction Result;
    for (unsigned Index = 0; Index != Count; ++Index)
      Result.add(R[First + Index * Step]);
    return Result;
  };
  switch (I.Op) {
  case Opcode::LoadLiteral: {
    const Literal &L = Current->Source.Literals[I.B];
    return {L.Kind == Literal::Float ? type::Float
            : L.Kind != Literal::BigInteger && isInt<63>(L.Bits)
                ? type::Int
                : type::Object};
  }
  case Opcode::LoadSymbol:
  case Opcode::Intern:
  case Opcode::InternLiteral:
    return {type::Symbol};
  case Opcode::LoadNil:
    return {type::Nil};
  case Opcode::LoadTrue:
  case Opcode::LoadFalse:
  case Opcode::HasKeyword:
    return {type::Bool};
  case Opcode::String:
  case Opcode::StringAppend:
    return {type::String};
  case Opcode::Array:
    return tuple(ArrayRef(R).slice(I.A, I.B));
  case Opcode::ArrayFrom:
    return tuple(ArrayRef(R).slice(I.B, I.C));
  case Opcode::ArrayPush:
    store(R[I.A], Union(I.A + 1, I.B));
    return R[I.A];
  case Opcode::ArrayConcat: {
    Prediction All = elements(R[I.A]);
    All.add(elements(R[I.A + 1]));
    if (!type::isSubset(R[I.A + 1].Kinds, Containers) || !R[I.A + 1].Kinds)
      All.add(R[I.A + 1]);
    return container(type::Array, All);
  }
  case Opcode::ArrayCopy:
  case Opcode::ArraySplat:
    return container(type::Array, elements(R[I.A]));
  case Opcode::Hash:
    return container(type::Hash, Union(I.A + 1, I.B, 2), Union(I.A, I.B, 2));
  case Opcode::HashAdd:
  case Opcode::HashMerge: {
    bool Merges = I.Op == Opcode::HashMerge;
    store(R[I.A], Merges ? elements(R[I.A + 1]) : Union(I.A + 2, I.B, 2));
    for (AbstractObject *T : R[I.A].Objects)
      write(T->Keys, Merges ? keys(R[I.A + 1]) : Union(I.A + 1, I.B, 2));
    return R[I.A];
  }
  case Opcode::InclusiveRange:
  case Opcode::ExclusiveRange:
    return container(type::Range, R[I.A]);
  case Opcode::Block:
  case Opcode::Lambda: {
    AbstractObject &Closure = madeHere(type::Proc);
    Closure.Closure = Current->Children[I.B];
    if (!Model.ownerOf(*Closure.Closure))
      write(cellsOf(*Closure.Closure).Parameters[0], R[0]);
    return Prediction::of(Closure);
  }
  default:
    return I.Op >= Opcode::LoadInt && I.Op <= Opcode::LoadInt32
               ? Prediction{type::Int}
               : Prediction::unknown();
  }
}

Prediction Inference::evaluate(const Instruction &I, Registers &R) {
  auto Name = [&] { return Current->Source.Symbols[I.B]; };
  switch (I.Op) {
  case Opcode::Move:
    return R[I.B];
  case Opcode::LoadSelf:
    return R[0];
  case Opcode::GetGlobal:
  case Opcode::GetClassVariable: {
    Prediction Result = read(variable(nullptr, Name()));
    Result.IsUnknown |= Out.IsHosted || Prog.isCore();
    return Result;
  }
  case Opcode::SetGlobal:
  case Opcode::SetClassVariable:
    write(variable(nullptr, Name()), R[I.A]);
    return {};
  case Opcode::GetIvar:
    return readIvar(R[0], Name());
  case Opcode::SetIvar:
    writeIvar(R[0], Name(), R[I.A]);
    return {};
  case Opcode::GetConstant:
    return constant(&Model.scopeOf(*Current), Name());
  case Opcode::GetScopedConstant: {
    const AbstractObject *Module =
        R[I.A].Objects.empty() ? nullptr : R[I.A].Objects.front();
    return constant(Module && Module->Class ? Module->Class->Attached : nullptr,
                    Name());
  }
  case Opcode::SetConstant:
    write(variable(&Model.scopeOf(*Current), Name()), R[I.A]);
    [[fallthrough]];
  case Opcode::SetScopedConstant:
    write(variable(&Prog, Name()), R[I.A]);
    return {};
  case Opcode::GetUpvar:
  case Opcode::SetUpvar: {
    Cell *Variable = upvar(I.C + 1, I.B);
    if (Variable && I.Op == Opcode::SetUpvar)
      write(*Variable, R[I.A]);
    return Variable ? read(*Variable) : Prediction::unknown();
  }
  case Opcode::PushBlock: {
    MethodParameters Method(I.B);
    Cell *Block = upvar(Method.Level, Method.blockRegister());
    return Method.Level && Block ? read(*Block)
                                 : R[Method.blockRegister() % R.size()];
  }
  case Opcode::TakeKeyword: {
    Prediction Result = read(variable(Current, Name()));
    Result.add(read(variable(Current, "")));
    return Result;
  }
  case Opcode::ArrayGet: {
    Prediction Result = elements(R[I.B], I.C);
    if (!(R[I.B].Kinds & type::Array))
      Result.add(I.C ? Prediction{type::Nil} : R[I.B]);
    return Result;
  }
  case Opcode::ArrayPost:
    for (unsigned Index = 1; Index <= I.C; ++Index)
      R[I.A + Index] = elements(R[I.A]);
    return container(type::Array, elements(R[I.A]));
  case Opcode::Break:
    write(cellsOf(*Current).BreakResult, R[I.A]);
    write(cellsOf(*Current).Result,
          Current->Kind == Code::Lambda ? R[I.A] : Prediction());
    return {};
  case Opcode::ReturnFromBlock:
    for (const Code *Outer = Current; Outer->Kind == Code::Block;
         Outer = Outer->Parent)
      if (Outer->Parent->Kind != Code::Block)
        write(cellsOf(*Outer->Parent).Result, R[I.A]);
    write(Current->Kind == Code::Block ? cellsOf(*Current).LambdaResult
                                       : cellsOf(*Current).Result,
          R[I.A]);
    return {};
  case Opcode::Return:
    write(cellsOf(*Current).Result, R[I.A]);
    return {};
  case Opcode::GetIndex: {
    const Instruction &Before = (&I)[I.PC ? -1 : 0];
    if (R[I.A].Kinds == type::Array && !R[I.A].IsUnknown &&
        Before.A == I.A + 1 && Before.Op >= Opcode::Load0 &&
        Before.Op <= Opcode::Load7 &&
        all_of(R[I.A].Objects,
               [](const AbstractObject *T) { return !T->Class; }))
      return elements(R[I.A], Before.loadedInteger());
    return send({"[]", R[I.A], {R[I.A + 1]}});
  }
  case Opcode::SetIndex:
    return send({"[]=", R[I.A], {R[I.A + 1], R[I.A + 2]}});
  case Opcode::AddInt:
  case Opcode::SubtractInt:
    return evaluateOperator(operatorName(I.Op), R[I.A], {type::Int});
  default:
    if (I.Op >= Opcode::Add && I.Op <= Opcode::GreaterEqual)
      return evaluateOperator(operatorName(I.Op), R[I.A], R[I.A + 1]);
    if (I.isSend() || I.Op == Opcode::Super || I.Op == Opcode::ArgumentArray)
      return evaluateSend(I, R);
    return evaluateLiteral(I, R);
  }
}

/// What was seen replaces what is inferred, but for which containers and blocks
/// those were.
Prediction Inference::correct(Prediction Inferred, const Observation *Seen) {
  if (!Seen)
    return Inferred;
  Prediction Result{Seen->Kinds, Seen->HasOthers};
  for (AbstractObject *T : Inferred.Objects)
    if (T->Kind & Seen->Kinds)
      Result.add(Prediction::of(*T));
  for (const ClassInfo *Class : Seen->Classes)
    Result.add(Prediction::of(instance(*Class)));
  return Result;
}

void Inference::interpret(const Code &C) {
  Current = &C;
  const BasicBlocks &Graph = C.blocks();
  CodeCells &Own = cellsOf(C);
  Predictions::CodeFacts &Facts = Out.Facts[&C];
  BitVector Captured(C.registerCount()), Assigned = Captured;
  for (const Code *Child : C.Children)
    if (Child->isClosure()) {
      Captured |= Child->Captured;
      Assigned |= Child->Assigned;
    }
  // Any of them may have to be loaded from the VM's stack.
  if (C.sharesLocals())
    Captured.set(0, C.Source.NumLocals);

  std::vector<Registers> &Entries = Facts.BlockEntries;
  Entries[0].resize(C.registerCount());
  unsigned Parameters =
      C.Source.hasEnter() ? C.Source.signature().blockRegister() : 0;
  for (auto [Register, Value] : enumerate(Entries[0])) {
    const Observation *Seen = Out.Seen.parameter(C, Register);
    Value.add(Register <= Parameters
                  ? correct(read(Own.Parameters[Register]), Seen)
                  : Prediction{type::Nil});
    Value.IsObserved = Seen;
    if (Register <= Parameters && Captured[Register])
      write(Own.Shared[Register], Value);
  }

  Registers R;
  for (bool Changed = true; std::exchange(Changed, false);)
    for (unsigned Block : Graph.order()) {
      R = Entries[Block];
      for (const Instruction &I : Graph.instructions(Block)) {
        At = &I;
        RegisterEffects Effects = getRegisterEffects(C.Source, I);
        for (unsigned Register : Effects.Reads)
          if (Assigned[Register])
            R[Register] = read(Own.Shared[Register]);
        Prediction Result = evaluate(I, R);
        if (Effects.Writes.empty() || I.Op == Opcode::Enter)
          continue;
        const Observation *Seen =
            Effects.Writes.front() == I.A ? Out.Seen.result(C, I) : nullptr;
        Result = correct(std::move(Result), Seen);
        Prediction &Known = Facts.Results[&I - C.Source.Instructions.data()];
        Known.add(Result);
        Known.IsObserved = Seen;
        R[Effects.Writes.front()] = std::move(Result);
        for (unsigned Register : Effects.Writes)
          if (Captured[Register])
            write(Own.Shared[Register], R[Register]);
      }
      for (unsigned Next : Graph.block(Block).Successors) {
        Entries[Next].resize(R.size());
        for (unsigned Register :
             Graph.liveBefore(Graph.instructions(Next).front()).set_bits())
          Changed |= Entries[Next][Register].add(R[Register]) &&
                     Graph.block(Next).IsLoopHeader;
      }
    }
}

void Inference::assumeUnknownCallers(const Code &C) {
  CodeCells &Own = cellsOf(C);
  Own.IsCalled = true;
  for (Cell &Parameter : drop_begin(Own.Parameters))
    write(Parameter, Prediction::unknown());
  write(variable(&C, ""), Prediction::unknown());
  if (C.Kind == Code::Method && selfOf(C).empty())
    write(Own.Parameters[0], Prediction::unknown());
}

/// Whoever calls a method by its name as data is not followed. A host may call
/// any method. But if the program's own methods call it too, the host probably
/// passes what they do.
void Inference::assumeHiddenCallers() {
  bool SendsData = Prog.mentions("send") || Prog.mentions("__send__") ||
                   Prog.mentions("method");
  // The library calls some methods by name, as in sorting or printing.
  StringSet<> NamedAsData{
      "==",   "<=>",    "eql?",           "===",
      "each", "coerce", "method_missing", "respond_to_missing?"};
  StringSet<> CalledWithin{"initialize"};
  for (const Code &C : Prog.codes())
    for (const Instruction &I : C.Source.Instructions)
      if (I.Op == Opcode::LoadSymbol && SendsData)
        NamedAsData.insert(C.Source.Symbols[I.B]);
      else if (I.isSend() && !C.methodName().empty() &&
               C.Source.Symbols[I.B] != C.methodName())
        CalledWithin.insert(C.Source.Symbols[I.B]);
  for (const Code &C : Prog.codes())
    if (C.Kind == Code::Method &&
        (Prog.isCore() || NamedAsData.contains(C.Name) ||
         (Out.IsHosted && !CalledWithin.contains(C.Name))))
      assumeUnknownCallers(C);
}

void Inference::drain() {
  while (!Worklist.empty()) {
    SmallVector<const Code *, 0> Batch = Worklist.takeVector();
    for (const Code *C : reverse(Batch))
      interpret(*C);
  }
}

void Inference::run() {
  Cells.resize(Prog.codes().size());
  for (const Code &C : reverse(Prog.codes())) {
    cellsOf(C).Parameters.resize(C.registerCount());
    cellsOf(C).Shared.resize(C.registerCount());
    Out.Facts[&C].Results.resize(C.Source.Instructions.size());
    Out.Facts[&C].BlockEntries.resize(C.blocks().size());
    Worklist.insert(&C);
  }
  for (const Code &C : Prog.codes())
    write(cellsOf(C).Parameters[0], selfOf(C));
  assumeHiddenCallers();
  drain();
  if (Out.IsHosted) {
    for (const Code &C : Prog.codes())
      if (C.Kind == Code::Method && !cellsOf(C).IsCalled)
        assumeUnknownCallers(C);
    drain();
  }
  // A block that is made but seems never to be called is called in a way that
  // is not followed. A method like that is more likely unused.
  for (const Code &C : Prog.codes())
    if (!cellsOf(C).IsCalled && C.Source.hasEnter() && C.isClosure() &&
        cellsOf(*C.Parent).IsCalled)
      assumeUnknownCallers(C);
    else if (!C.Source.hasEnter())
      cellsOf(C).IsCalled = true;
  drain();

  for (const Code &C : Prog.codes())
    for (Cell &Variable : cellsOf(C).Shared)
      Out.Facts[&C].Captured.push_back(std::move(Variable.Value));
  for (const ClassInfo &Class : Model.all()) {
    Out.Instances[&Class] = instancesOf(Class);
    if (Class.IsCore)
      Out.ClassObjects[&Class] = Prediction::of(instance(*Class.Singleton));
  }
}

} // namespace holdfast::mruby
