//===- Builder.cpp - Nodes, and paths that split and join -----------------===//

#include "MRuby/SSA/Builder.h"

using namespace llvm;

namespace holdfast::mruby {

VirtualObject *State::find(const Node *Identity) {
  auto *Found = find_if(Objects, [&](const VirtualObject &Object) {
    return Object.Identity == Identity;
  });
  return Found == Objects.end() ? nullptr : Found;
}

Node *Builder::create(Op Operation, Type Ty, ArrayRef<Node *> Inputs,
                      int64_t Number) {
  FreeNodes += Operation == Op::StoreRegister || Operation == Op::Spare;
  return &G.Nodes.emplace_back(Node{Operation, Ty, unsigned(G.Nodes.size()),
                                    SmallVector<Node *, 2>(Inputs), Number});
}

/// Makes its inputs real. Where nothing can reach, the node goes nowhere.
Node *Builder::add(Op Operation, Type Ty, ArrayRef<Node *> Inputs,
                   int64_t Number) {
  Node *N = create(Operation, Ty, Inputs, Number);
  N->In = &Top->F;
  N->At = Top->At;
  N->IsCold = S.IsCold || (Context.IsFallback && !loopDepth());
  for (Node *&Input : N->Inputs)
    Input = real(Input);
  if (S)
    S.At->Nodes.push_back(N);
  return N;
}

Node *Builder::add(Op Operation, Type Ty, ArrayRef<Node *> Inputs,
                   const Site &Where) {
  Node *N = add(Operation, Ty, Inputs);
  N->Where = &Where;
  return N;
}

Node *Builder::addNamed(Op Operation, ArrayRef<Node *> Inputs, StringRef Name) {
  Node *N = add(Operation, type::None, Inputs);
  N->Name = Name;
  return N;
}

Node *Builder::addChecked(Op Operation, Type Ty, ArrayRef<Node *> Inputs,
                          hf_exit_reason Reason) {
  Node *N = add(Operation, Ty, Inputs);
  if (S)
    N->State = &stateBefore(Reason);
  return N;
}

Node *Builder::runtime(RuntimeFunction Function, Type Ty,
                       ArrayRef<Node *> Inputs, const Site *Where) {
  Node *N = add(Op::Runtime, Ty, Inputs, int64_t(Function));
  N->Where = Where;
  return N;
}

Node *Builder::constant(Type Ty, uint64_t Word) {
  Node *&Known = Constants[{Ty, Word}];
  return Known ? Known : Known = create(Op::Constant, Ty, {}, Word);
}

Node *Builder::boolean(bool Value) {
  return Value ? constant(type::True, word::True)
               : constant(type::False, word::False);
}

Node *Builder::integer(int64_t Value) {
  return constant(type::Int, uint64_t(Value) << 1 | word::IntTag);
}

Node *Builder::floating(double Value) {
  return constant(type::Float,
                  bit_cast<uint64_t>(Value) &
                      ~(Facts.HasExactFloats ? 0 : uint64_t{word::FloatMask}));
}

Node *Builder::symbol(StringRef Name) {
  Node *N = create(Op::Symbol, type::Symbol);
  N->Name = Name;
  return N;
}

Node *Builder::negate(Node *Condition) {
  if (Condition->Ty != type::Bool)
    return boolean(Condition->Ty == type::False);
  return Condition->Operation == Op::Not ? Condition->Inputs[0]
                                         : add(Op::Not, type::Bool, Condition);
}

Node *Builder::hasType(Node *Value, Type Ty) {
  if (Value->is(Ty) || !(Value->Ty & Ty))
    return boolean(Value->is(Ty));
  if (Value->Ty == type::Bool)
    return Ty & type::True ? Value : negate(Value);
  return add(Op::HasType, type::Bool, Value, Ty);
}

/// Where nothing can reach, any value will do.
Node *&Builder::slot(unsigned Index) {
  if (Index >= S.Slots.size())
    S.Slots.resize(Index + 1, S ? nullptr : nil());
  return S.Slots[Index];
}

void Builder::replace(State &In, const Node *Old, Node *New) {
  auto ReplaceIn = [&](MutableArrayRef<Node *> Values) {
    for (Node *&Value : Values)
      if (Value == Old)
        Value = New;
  };
  ReplaceIn(In.Slots);
  for (VirtualObject &Object : In.Objects)
    ReplaceIn(Object.Fields);
}

/// Notes, for the rest of this path, that a value has been found to have a
/// type.
Node *Builder::refine(Node *Value, Type Ty) {
  if (Value->is(Ty) || !(Value->Ty & Ty))
    return Value;
  Node *Refined = add(Op::Refine, Value->Ty & Ty, Value);
  Refined->Hint = Value->Hint;
  replace(S, Value, Refined);
  return Refined;
}

Site &Builder::site(StringRef Name) {
  const Frame &F = Top->F;
  const Instruction *I = Top->At;
  Site &Where = G.Sites.emplace_back(
      Site{&F, F.Body ? F.Body->addressOf(I->Next) : 0, Name});
  if (F.Body && (I->Op == Opcode::Send || I->Op == Opcode::SendBlock) &&
      Name == F.Body->Source.Symbols[I->B])
    Where.Lookup = I->Form == Form::Yield ? HF_LOOKUP_YIELD
                   : Facts.HasVisibility  ? HF_LOOKUP_PUBLIC
                                          : HF_LOOKUP_ANY;
  return Where;
}

void Builder::remark(const Twine &Text) {
  const Activation *A = Top;
  while (A->Caller && (!A->F.Body || A->F.Body->isCore()))
    A = A->Caller;
  if (S && !S.IsCold && !Context.IsFallback)
    G.Remarks.push_back({A->F.Body, A->At->PC, Text.str()});
}

/// The value's prediction, cut down to what its type allows.
Prediction Builder::hint(const Node *Value) const {
  Prediction Result = Value->Hint ? *Value->Hint : Prediction::unknown();
  Result.Kinds &= Value->Ty;
  erase_if(Result.Things, [&](const Thing *T) {
    return !((T->Kind ? T->Kind : Type(type::Object)) & Value->Ty);
  });
  if (!(Value->Ty & type::Object) && (Result.IsUnknown || Result.empty())) {
    Result.Kinds = Value->Ty;
    Result.IsUnknown = false;
  }
  Result.IsUnknown |= Result.empty();
  return Result;
}

/// What a value brings from a caller is usually sharper than what the analysis
/// has for all callers.
Node *Builder::predict(Node *Value, const Prediction &Hint) {
  if (!Value->isConstant() &&
      (!Value->Hint || (Value->Hint->IsUnknown && !Hint.IsUnknown)))
    Value->Hint = &Hint;
  return Value;
}

/// The kinds that a value is likely to have.
Type Builder::guess(const Node *Value) const {
  Prediction Hint = hint(Value);
  if (Hint.IsUnknown)
    return Value->Ty;
  for (const Thing *T : Hint.Things)
    if (T->Class) {
      // An instance of a subclass of Array or the like has that layout.
      bool IsSpecial =
          is_contained({"Array", "Hash", "String", "Range", "Proc"},
                       T->Class->coreAncestor().Name);
      Hint.Kinds |= IsSpecial ? Value->Ty & type::Heap : type::Object;
    }
  return Hint.Kinds;
}

Block *Builder::newBlock() {
  Block *B = &G.Blocks.emplace_back(Block{unsigned(G.Blocks.size())});
  G.Order.push_back(B);
  return B;
}

void Builder::jump(State &From, Block *To) {
  From.At->Nodes.push_back(create(Op::Jump, type::None));
  From.At->Successors.push_back(To);
  To->Predecessors.push_back(From.At);
  From.At = nullptr;
}

State Builder::branch(Node *Condition, Likelihood Chance) {
  if (!S || Condition->Ty == type::True)
    return {};
  if (Condition->Ty == type::False)
    return std::exchange(S, {});
  add(Op::Branch, type::None, Condition, int64_t(Chance));
  Block *From = S.At;
  State Otherwise = S;
  for (State *Side : {&S, &Otherwise}) {
    Side->At = newBlock();
    Side->At->Predecessors.push_back(From);
    From->Successors.push_back(Side->At);
  }
  S.IsCold |= Chance == Likelihood::Unlikely;
  Otherwise.IsCold |= Chance == Likelihood::Likely;
  return Otherwise;
}

/// The closest value that all are refinements of, or null.
static Node *commonValue(ArrayRef<Node *> Values) {
  auto Refines = [](Node *Value, const Node *Base) {
    while (Value != Base && Value->Operation == Op::Refine)
      Value = Value->Inputs[0];
    return Value == Base;
  };
  for (Node *Base = Values.front();; Base = Base->Inputs[0]) {
    if (all_of(Values, [&](Node *Value) { return Refines(Value, Base); }))
      return Base;
    if (Base->Operation != Op::Refine)
      return nullptr;
  }
}

Node *Builder::mergeValues(ArrayRef<Node *> Values, Block *At) {
  if (is_contained(Values, nullptr))
    return nullptr;
  if (Node *Common = commonValue(Values))
    return Common;
  Node *Phi = create(Op::Phi, type::None, Values);
  Prediction &Hint = G.Hints.emplace_back();
  for (Node *Value : Values) {
    Phi->Ty |= Value->Ty;
    Hint.add(hint(Value));
  }
  Phi->Hint = &Hint;
  At->Phis.push_back(Phi);
  return Phi;
}

/// Allocates objects until each that is left is virtual on every path, with the
/// same fields, and in the same places.
void Builder::agreeOnObjects(std::vector<State> &Incoming) {
  bool Changed;
  auto Agree = [&](function_ref<Node *(State &)> Get) {
    Node *First = Get(Incoming.front());
    if (any_of(Incoming, [&](State &In) { return !Get(In); }) ||
        all_of(Incoming, [&](State &In) {
          return Get(In) == First &&
                 (!First->isVirtual() ||
                  In.find(First)->Names == Incoming.front().find(First)->Names);
        }))
      return;
    for (State &In : Incoming)
      if (Node *Value = Get(In); Value && Value->isVirtual()) {
        std::swap(S, In);
        real(Value);
        std::swap(S, In);
        Changed = true;
      }
  };
  do {
    Changed = false;
    for (size_t Index : seq(Incoming.front().Slots.size()))
      Agree([&](State &In) { return In.Slots[Index]; });
    for (size_t Index = 0; !Changed && Index != Incoming.front().Objects.size();
         ++Index) {
      const Node *Identity = Incoming.front().Objects[Index].Identity;
      for (size_t Field : seq(Incoming.front().Objects[Index].Fields.size()))
        Agree([&](State &In) {
          VirtualObject *Object = In.find(Identity);
          return Object && Field < Object->Fields.size() ? Object->Fields[Field]
                                                         : nullptr;
        });
    }
  } while (Changed);
}

void Builder::merge(std::vector<State> Incoming) {
  erase_if(Incoming, [](const State &In) { return !In; });
  if (Incoming.size() < 2) {
    S = Incoming.empty() ? State() : std::move(Incoming.front());
    return;
  }
  size_t Count = Incoming.front().Slots.size();
  for (const State &In : Incoming)
    Count = std::min(Count, In.Slots.size());
  for (State &In : Incoming)
    In.Slots.resize(Count);
  agreeOnObjects(Incoming);

  S = Incoming.front();
  S.At = newBlock();
  SmallVector<Node *> Values;
  auto Merge = [&](function_ref<Node *(State &)> Get) {
    Values.clear();
    for (State &In : Incoming)
      Values.push_back(Get(In));
    return mergeValues(Values, S.At);
  };
  for (size_t Index : seq(Count))
    S.Slots[Index] = Merge([&](State &In) { return In.Slots[Index]; });
  erase_if(S.Objects, [&](const VirtualObject &Object) {
    return any_of(Incoming, [&](State &In) {
      VirtualObject *Other = In.find(Object.Identity);
      return !Other || Other->Names != Object.Names;
    });
  });
  for (VirtualObject &Object : S.Objects)
    for (size_t Field : seq(Object.Fields.size()))
      Object.Fields[Field] = Merge(
          [&](State &In) { return In.find(Object.Identity)->Fields[Field]; });
  for (State &In : Incoming) {
    S.IsCold &= In.IsCold;
    erase_if(S.Allocated,
             [&](auto Entry) { return !is_contained(In.Allocated, Entry); });
    if (In.Before != S.Before)
      S.Before = nullptr;
    jump(In, S.At);
  }
}

Node *Builder::choose(Node *Condition, Likelihood Chance,
                      function_ref<Node *()> Then,
                      function_ref<Node *()> Else) {
  // The value crosses the merge in a slot above all that are in use.
  unsigned Spare = std::max<unsigned>(S.Slots.size(), Top->F.end());
  std::vector<State> Sides;
  auto Run = [&](function_ref<Node *()> Side) {
    Node *Value = S ? Side() : nullptr;
    slot(Spare) = Value;
    Sides.push_back(std::move(S));
  };
  State Otherwise = branch(Condition, Chance);
  Run(Then);
  S = std::move(Otherwise);
  Run(Else);
  merge(std::move(Sides));
  Node *Result = S ? slot(Spare) : nil();
  S.Slots.resize(Spare);
  return Result;
}

/// Goes on only if the condition holds. Returns whether it ever can.
bool Builder::require(Attempts &Ways, Node *Condition, hf_exit_reason Reason) {
  if (Ways.exits())
    guard(Condition, Reason);
  else
    Ways.Failed.push_back(branch(
        Condition, Ways.IsLast || Reason != HF_EXIT_TYPE ? Likelihood::Likely
                                                         : Likelihood::Even));
  return bool(S);
}

Node *Builder::require(Attempts &Ways, Node *Value, Type Ty) {
  require(Ways, hasType(Value, Ty));
  return refine(Value, Ty);
}

void Builder::succeed(Attempts &Ways, unsigned Slot, Node *Result) {
  if (Result)
    slot(Slot) = Result;
  S.Slots.resize(Slot + 1);
  Ways.Finished.push_back(std::exchange(S, {}));
}

/// Goes on where the ways so far did not apply, if that can happen.
bool Builder::nextWay(Attempts &Ways) {
  Ways.Failed.push_back(std::exchange(S, {}));
  merge(std::exchange(Ways.Failed, {}));
  return bool(S);
}

/// \p Otherwise must leave its result in the same slot as the other ways.
void Builder::finish(Attempts &Ways, function_ref<void()> Otherwise) {
  if (nextWay(Ways)) {
    if (Ways.IsCertain)
      exit(HF_EXIT_TYPE);
    else
      Otherwise();
  }
  Ways.Finished.push_back(std::move(S));
  merge(std::move(Ways.Finished));
}

} // namespace holdfast::mruby
