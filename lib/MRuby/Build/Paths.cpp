//===- Paths.cpp - Joining the paths that have split ----------------------===//

#include "MRuby/Build/Paths.h"

using namespace llvm;

namespace holdfast::mruby {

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

Node *Paths::mergeValues(ArrayRef<Node *> Values, Block &At) {
  if (is_contained(Values, nullptr))
    return nullptr;
  if (Node *Common = commonValue(Values))
    return Common;
  Node *Phi = B.G.createNode(Op::Phi, type::None, Values);
  Prediction &Hint = B.G.Hints.emplace_back();
  for (Node *Value : Values) {
    Phi->Ty |= Value->Ty;
    Hint.add(hint(Value));
  }
  Phi->Hint = &Hint;
  At.Phis.push_back(Phi);
  return Phi;
}

/// Materialises objects until each that is left is virtual on every path, with
/// the same fields, and in the same places.
void Paths::agreeOnObjects(std::vector<State> &Incoming) {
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
        std::swap(B.state(), In);
        Objects.materialise(Value);
        std::swap(B.state(), In);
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

void Paths::merge(std::vector<State> Incoming) {
  erase_if(Incoming, [](const State &In) { return !In; });
  if (Incoming.size() < 2)
    return B.follow(Incoming.empty() ? State() : std::move(Incoming.front()));
  size_t Count = Incoming.front().Slots.size();
  for (const State &In : Incoming)
    Count = std::min(Count, In.Slots.size());
  for (State &In : Incoming)
    In.Slots.resize(Count);
  agreeOnObjects(Incoming);

  State Joined = Incoming.front();
  Joined.At = &B.G.createBlock();
  SmallVector<Node *> Values;
  auto Merge = [&](function_ref<Node *(State &)> Get) {
    Values.clear();
    for (State &In : Incoming)
      Values.push_back(Get(In));
    return mergeValues(Values, *Joined.At);
  };
  for (size_t Index : seq(Count))
    Joined.Slots[Index] = Merge([&](State &In) { return In.Slots[Index]; });
  erase_if(Joined.Objects, [&](const VirtualObject &Object) {
    return any_of(Incoming, [&](State &In) {
      VirtualObject *Other = In.find(Object.Identity);
      return !Other || Other->Names != Object.Names;
    });
  });
  for (VirtualObject &Object : Joined.Objects)
    for (size_t Field : seq(Object.Fields.size()))
      Object.Fields[Field] = Merge(
          [&](State &In) { return In.find(Object.Identity)->Fields[Field]; });
  for (State &In : Incoming) {
    Joined.IsCold &= In.IsCold;
    erase_if(Joined.Materialised,
             [&](auto Entry) { return !is_contained(In.Materialised, Entry); });
    if (In.Before != Joined.Before)
      Joined.Before = nullptr;
    B.jump(In, *Joined.At);
  }
  B.follow(std::move(Joined));
}

Node *Paths::choose(Node *Condition, Likelihood Chance,
                    function_ref<Node *()> Then, function_ref<Node *()> Else) {
  // The value crosses the merge in a slot above all that are in use.
  unsigned Spare = std::max<unsigned>(B.state().Slots.size(), B.frame().end());
  std::vector<State> Sides;
  auto Run = [&](function_ref<Node *()> Side) {
    Node *Value = B.isReachable() ? Side() : nullptr;
    B.slot(Spare) = Value;
    Sides.push_back(B.leave());
  };
  State Otherwise = B.branch(Condition, Chance);
  Run(Then);
  B.follow(std::move(Otherwise));
  Run(Else);
  merge(std::move(Sides));
  Node *Result = B.isReachable() ? B.slot(Spare) : B.nil();
  B.state().Slots.resize(Spare);
  return Result;
}

} // namespace holdfast::mruby
