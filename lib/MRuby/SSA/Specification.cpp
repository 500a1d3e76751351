//===- Specification.cpp - Nodes.def as data ------------------------------===//

#include "MRuby/SSA/Specification.h"

using namespace llvm;

namespace holdfast::mruby {

namespace {
struct SortInfo {
  StringRef Name;
  Type Bound = type::None;
};
} // namespace

static SortInfo describe(Sort Of) {
  switch (Of) {
  case Sort::Nothing:
  case Sort::Repeated:
    return {"nothing"};
  case Sort::Value:
    return {"a value", type::Any};
  case Sort::Bool:
    return {"a boolean", type::Bool};
  case Sort::Int:
    return {"an Integer", type::Int};
  case Sort::Float:
    return {"a Float", type::Float};
  case Sort::Heap:
    return {"an object", type::Heap};
  case Sort::String:
    return {"a String", type::String};
  case Sort::Array:
    return {"an Array", type::Array};
  case Sort::Hash:
    return {"a Hash", type::Hash};
  case Sort::Range:
    return {"a Range", type::Range};
  case Sort::Class:
    return {"a class"};
  case Sort::Scope:
    return {"a scope"};
  case Sort::Environment:
    return {"an environment"};
  case Sort::Variable:
    return {"a variable"};
  case Sort::Bytes:
    return {"bytes"};
  }
  llvm_unreachable("unknown sort");
}

Type boundOf(Sort Of) { return describe(Of).Bound; }

StringRef nameOf(Sort Of) { return describe(Of).Name; }

const Specification &Specification::of(Op Operation) {
  using namespace sorts;
  static const Specification Rows[] = {
#define NODE(Name, Result, Payload, Does, Leaves, ...)                         \
  {#Name,        Result,                                                       \
   #Payload,     payload::Any(payload::Payload{}).index(),                     \
   Effect::Does, Exits::Leaves,                                                \
   {__VA_ARGS__}},
#include "MRuby/SSA/Nodes.def"
  };
  return Rows[size_t(Operation)];
}

static bool repeats(ArrayRef<Sort> Operands) {
  return !Operands.empty() && Operands.back() == Sort::Repeated;
}

bool Specification::accepts(size_t OperandCount) const {
  return repeats(Operands) ? OperandCount + 2 >= Operands.size()
                           : OperandCount == Operands.size();
}

Sort Specification::operand(size_t Index) const {
  return Operands[repeats(Operands) ? std::min(Index, Operands.size() - 2)
                                    : Index];
}

} // namespace holdfast::mruby
