//===- Operations.cpp - Computing with values, and folding ----------------===//

#include "MRuby/Build/Operations.h"

using namespace llvm;

namespace holdfast::mruby {

Node *Operations::addChecked(Op Operation, Type Ty, ArrayRef<Node *> Inputs,
                             hf_exit_reason Reason, payload::Any Payload) {
  Node *N = add(Operation, Ty, Inputs, Payload);
  if (isReachable())
    N->State = &States.before(Reason);
  return N;
}

Node *Operations::negate(Node *Condition) {
  if (Condition->Ty != type::Bool)
    return boolean(Condition->Ty == type::False);
  return Condition->Operation == Op::Not ? Condition->Inputs[0]
                                         : add(Op::Not, type::Bool, Condition);
}

Node *Operations::same(Node *Left, Node *Right) {
  // Without boxing, a NaN is not even the same as itself.
  if (Left->origin() == Right->origin() &&
      (VM.BoxesValues || !(Left->Ty & Right->Ty & type::Float)))
    return boolean(true);
  if (!(Left->Ty & Right->Ty) || Left->isVirtual() || Right->isVirtual())
    return boolean(false);
  if (Left->Operation == Op::Symbol && Right->Operation == Op::Symbol)
    return boolean(Left->name() == Right->name());
  return add(Op::Same, type::Bool, {Left, Right});
}

Node *Operations::hasType(Node *Value, Type Ty) {
  if (Value->is(Ty) || !(Value->Ty & Ty))
    return boolean(Value->is(Ty));
  if (Value->Ty == type::Bool)
    return Ty & type::True ? Value : negate(Value);
  return add(Op::HasType, type::Bool, Value, payload::Kinds{Ty});
}

Node *Operations::refine(Node *Value, Type Ty) {
  if (Value->is(Ty) || !(Value->Ty & Ty))
    return Value;
  Node *Refined = add(Op::Refine, Value->Ty & Ty, Value);
  Refined->Hint = Value->Hint;
  B.state().replace(Value, Refined);
  return Refined;
}

void Operations::suggest(Node *Value, const Prediction &Hint) {
  std::vector<Node *> &Slots = B.state().Slots;
  auto Held = find_if(Slots, [&](Node *Each) {
    return Each && Each->origin() == Value->origin();
  });
  if (!isReachable() || Held == Slots.end() || !((*Held)->Ty & type::Object))
    return;
  Node *Narrowed = add(Op::Refine, (*Held)->Ty, *Held);
  Narrowed->Hint = &Hint;
  B.state().replace(*Held, Narrowed);
}

/// What a profile saw here may not hold where else the value is used, so it
/// goes on a node of its own.
Node *Operations::expect(Node *Value, const Prediction &Here) {
  if (!Here.IsObserved || !Value->Hint || Value->floats() ||
      (has_single_bit(Value->Ty) && Value->Ty != type::Object))
    return predict(Value, Here);
  Prediction Had = hint(Value), Sharper = intersect(Here, Had);
  auto CountClasses = [](const Prediction &P) {
    return count_if(P.Objects, [](AbstractObject *T) { return T->Class; });
  };
  if (Had.Kinds == Sharper.Kinds && Had.IsUnknown == Sharper.IsUnknown &&
      CountClasses(Had) == CountClasses(Sharper))
    return Value;
  Node *Narrowed = add(Op::Refine, Value->Ty, Value);
  Narrowed->Hint = &B.G.Hints.emplace_back(std::move(Sharper));
  return Narrowed;
}

Node *Operations::guardType(Node *Value, Type Ty) {
  guard(hasType(Value, Ty), HF_EXIT_TYPE);
  return refine(Value, Ty);
}

Node *Operations::classOf(Node *Value) {
  if (const VirtualObject *Object = findVirtual(Value, HF_VIRTUAL_OBJECT))
    return asClass(Object->Class);
  // Any other object may be of a subclass.
  if (((Value->Ty & type::Immediate) || B.state().find(Value)) &&
      has_single_bit(Value->Ty) && Value->is(type::OfCoreClass))
    return coreClass(Value->Ty);
  return add(Op::ClassOf, type::None, Value);
}

Node *Operations::arrayLength(Node *Array) {
  const VirtualObject *Known = findVirtual(Array, HF_VIRTUAL_ARRAY);
  return Known ? integer(Known->Fields.size())
               : add(Op::ArrayLength, type::Int, Array);
}

/// Lets the library loop over a short literal, as in `[a, b].max`, without
/// allocating it. Null if it is not one.
Node *Operations::selectField(SmallVector<Node *, 4> Fields, Node *Index) {
  const size_t MostFields = 4;
  Type Any = type::None;
  for (const Node *Field : Fields)
    Any |= Field->Ty;
  // Boxing a Float may allocate.
  if (Fields.empty() || Fields.size() > MostFields ||
      any_of(Fields, [&](const Node *Field) {
        return Field->isVirtual() ||
               (Field->Ty == type::Float && Any != type::Float);
      }))
    return nullptr;
  auto Is = [&](Comparison How, int64_t Number) {
    return add(Op::CompareInt, type::Bool, {Index, integer(Number)}, How);
  };
  guard(Is(Comparison::Greater, -1), HF_EXIT_TYPE);
  guard(Is(Comparison::Less, Fields.size()), HF_EXIT_TYPE);
  Node *Chosen = Fields.front();
  Prediction &Hint = B.G.Hints.emplace_back(hint(Chosen));
  for (auto [Place, Field] : drop_begin(enumerate(Fields))) {
    Chosen = select(Any, Is(Comparison::Equal, Place), Field, Chosen);
    Hint.add(hint(Field));
    Chosen->Hint = &Hint;
  }
  return Chosen;
}

Node *Operations::arrayGet(Node *Array, Node *Index) {
  const VirtualObject *Known = findVirtual(Array, HF_VIRTUAL_ARRAY);
  if (std::optional<int64_t> At = Index->integer(); At && Known) {
    int64_t Size = Known->Fields.size();
    return *At < -Size || *At >= Size
               ? nil()
               : Known->Fields[*At < 0 ? *At + Size : *At];
  }
  if (Known && B.body().isCore() && B.isReachable())
    if (Node *Chosen = selectField(to_vector<4>(Known->Fields), Index))
      return Chosen;
  Node *Element = add(Op::ArrayGet, type::Any, {Array, Index});
  // The program's own instructions have sharper predictions.
  if (B.body().isCore())
    Element->Hint = elementHint(B.G, Array);
  return Element;
}

Node *Operations::arraySet(Node *Array, Node *Index, Node *Value) {
  return addChecked(Op::ArraySet, type::None, {Array, Index, Value},
                    HF_EXIT_STORE)
      ->Inputs.back();
}

Node *Operations::destructure(Node *Value, unsigned Index) {
  if (guess(Value) == type::Array)
    Value = guardType(Value, type::Array);
  return choose(
      hasType(Value, type::Array), Likelihood::Even,
      [&] { return arrayGet(refine(Value, type::Array), integer(Index)); },
      [&] { return Index ? nil() : Value; });
}

Node *Operations::rangePart(Op Part, Node *Range) {
  const VirtualObject *Known = findVirtual(Range, HF_VIRTUAL_RANGE);
  if (Part == Op::RangeExcludes)
    return Known ? boolean(Known->ExcludesEnd) : add(Part, type::Bool, Range);
  if (Known)
    return Known->Fields[Part == Op::RangeEnd];
  Node *End = add(Part, type::Any, Range);
  End->Hint = elementHint(B.G, Range);
  return End;
}

std::optional<std::pair<Node *, Node *>>
Operations::literalBytes(const Node *Value) {
  const VirtualObject *Literal = findVirtual(Value, HF_VIRTUAL_STRING);
  return Literal ? std::optional(Objects.bytesOf(*Literal)) : std::nullopt;
}

} // namespace holdfast::mruby
