//===- Hints.cpp - What a node's value is likely to be --------------------===//

#include "MRuby/Build/Hints.h"

using namespace llvm;

namespace holdfast::mruby {

Prediction hint(const Node *Value) {
  Prediction Result = Value->Hint ? *Value->Hint : Prediction::unknown();
  Result.Kinds &= Value->Ty;
  erase_if(Result.Objects, [&](const AbstractObject *Object) {
    return !((Object->Kind ? Object->Kind : Type(type::Object)) & Value->Ty);
  });
  if (!(Value->Ty & type::Object) && (Result.IsUnknown || Result.empty())) {
    Result.Kinds = Value->Ty;
    Result.IsUnknown = false;
  }
  Result.IsUnknown |= Result.empty();
  return Result;
}

Type guess(const Node *Value) {
  Prediction Hint = hint(Value);
  if (Hint.IsUnknown)
    return Value->Ty;
  for (const AbstractObject *Object : Hint.Objects)
    if (Object->Class) {
      // An instance of a subclass of Array or the like has that layout.
      bool IsSpecial =
          is_contained({"Array", "Hash", "String", "Range", "Proc"},
                       Object->Class->coreAncestor().Name);
      Hint.Kinds |= IsSpecial ? Value->Ty & type::Heap : type::Object;
    }
  return Hint.Kinds;
}

/// What a value brings from a caller is usually sharper than what the analysis
/// has for all callers.
Node *predict(Node *Value, const Prediction &Hint) {
  if (!Value->isConstant() &&
      (!Value->Hint || (Value->Hint->IsUnknown && !Hint.IsUnknown)))
    Value->Hint = &Hint;
  return Value;
}

Prediction intersect(const Prediction &Trusted, const Prediction &Other) {
  if (Other.IsUnknown || Trusted.IsUnknown)
    return Other.IsUnknown || !Other.IsObserved ? Trusted : Other;
  Prediction Both = Trusted;
  Both.Kinds &= Other.Kinds;
  erase_if(Both.Objects, [&](AbstractObject *Object) {
    return Object->Kind ? !(Object->Kind & Both.Kinds)
                        : !is_contained(Other.Objects, Object);
  });
  return Both.empty() || !Other.IsObserved ? Trusted : Both;
}

const Prediction *elementHint(Graph &G, const Node *Container) {
  Prediction Of = hint(Container);
  if (!Container->Hint || Container->Hint->IsUnknown || Of.Objects.empty())
    return nullptr;
  Prediction &Result = G.Hints.emplace_back();
  for (const AbstractObject *Object : Of.Objects)
    Result.add(Object->Elements.Value);
  return Result.empty() ? nullptr : &Result;
}

} // namespace holdfast::mruby
