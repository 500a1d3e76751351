//===- DescribeExits.cpp - Frame states as hf_exits -----------------------===//

#include "MRuby/CodeGen/Descriptors.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/Support/LEB128.h"

using namespace llvm;

namespace holdfast::mruby {

/// The hf_constant for a node, if there is one that fits in an operand.
static std::optional<uint32_t> encodeConstant(Node &Value) {
  if (Value.origin()->IsSettled)
    return HF_CONSTANT_SELF + Value.origin()->slot();
  if (!Value.isConstant() || Value.Ty == type::Float)
    return std::nullopt;
  if (std::optional<int64_t> Number = Value.integer())
    return isUInt<30 - HF_OPERAND_SHIFT>(*Number)
               ? std::optional<uint32_t>(HF_CONSTANT_ZERO + *Number)
               : std::nullopt;
  return Value.Ty == type::Nil     ? HF_CONSTANT_NIL
         : Value.Ty == type::False ? HF_CONSTANT_FALSE
         : Value.Ty == type::True  ? HF_CONSTANT_TRUE
                                   : HF_CONSTANT_UNDEFINED;
}

/// Whether an exit's descriptor can say what the value is, without being given
/// it.
static bool isDescribed(Node &Value) {
  return Value.Operation == Op::Symbol || Value.isVirtual() ||
         encodeConstant(Value);
}

/// Looks through the refinements that change nothing at run time.
static Node *unrefined(Node *Value, const Boxing &Values) {
  while (Value->Operation == Op::Refine && Value->Ty != type::Float &&
         !Value->Inputs[0]->floats() &&
         Values.heldAs(Value->Ty) == Values.heldAs(Value->Inputs[0]->Ty))
    Value = Value->Inputs[0];
  return Value;
}

/// The oldest come first, which makes the lists of neighbouring exits start
/// alike. Floats that have no box come last.
static SmallVector<Node *> valuesToStore(const FrameState &State,
                                         const Boxing &Values) {
  SmallSetVector<Node *, 16> Found;
  auto Add = [&](Node *Value) {
    if (Value && !isDescribed(*Value))
      Found.insert(unrefined(Value, Values));
  };
  for (const VirtualObject &Object : make_first_range(State.Objects)) {
    Add(Object.Class);
    for_each(Object.Fields, Add);
  }
  for_each(make_second_range(State.Slots), Add);
  SmallVector<Node *> Sorted = to_vector(Found);
  sort(Sorted, [&](const Node *A, const Node *B) {
    return std::pair(Values.isUnboxed(A), A->Id) <
           std::pair(Values.isUnboxed(B), B->Id);
  });
  return Sorted;
}

/// Exits share the list if their objects are the same.
uint32_t Descriptors::addObjects(const FrameState &State,
                                 function_ref<uint32_t(Node *)> Operand) {
  if (State.Objects.empty())
    return 0;
  WordTable List;
  for (const auto &[Object, RunningAt] : State.Objects) {
    hf_virtual Header{Object.Kind, Object.ExcludesEnd, 0, RunningAt,
                      uint32_t(Object.Fields.size())};
    if (Object.Kind == HF_VIRTUAL_OBJECT) {
      Header.detail = Operand(Object.Class);
    } else if (Object.Kind == HF_VIRTUAL_STRING) {
      Header.detail = Object.text().size();
      Header.where = Object.Body->literalAddress(Object.Literal);
    } else if (Object.isClosure()) {
      Header.detail = Object.Body->Index;
      Header.where = Object.Home->Depth;
    }
    List.append(Header);
    for (auto [Index, Field] : enumerate(Object.Fields))
      List.insert(List.end(),
                  {Object.Names.empty() ? 0 : symbolIndex(Object.Names[Index]),
                   Operand(Field)});
  }
  auto [Known, IsNew] = ObjectLists.try_emplace(List, Table.size());
  if (IsNew)
    append_range(Table, List);
  return Known->second;
}

ExitDescriptor Descriptors::addExit(const FrameState &State,
                                    const Boxing &Values) {
  ExitDescriptor Result{0, valuesToStore(State, Values)};
  auto Operand = [&](Node *Value) -> uint32_t {
    auto Encode = [](size_t Index, hf_operand_kind Kind) {
      return Index << HF_OPERAND_SHIFT | Kind;
    };
    if (!isDescribed(*Value))
      return Encode(find(Result.Values, unrefined(Value, Values)) -
                        Result.Values.begin(),
                    HF_OPERAND_VALUE);
    if (Value->Operation == Op::Symbol)
      return Encode(symbolIndex(Value->name()), HF_OPERAND_SYMBOL);
    if (std::optional<uint32_t> Constant = encodeConstant(*Value))
      return Encode(*Constant, HF_OPERAND_CONSTANT);
    auto IsIt = [&](const auto &Entry) {
      return Entry.first.Identity == Value;
    };
    return Encode(find_if(State.Objects, IsIt) - State.Objects.begin(),
                  HF_OPERAND_VIRTUAL);
  };

  unsigned Extent = 0;
  for (const Frame *F = State.At.In; F; F = F->Caller)
    Extent = std::max(Extent, F->end());
  uint32_t Floats = count_if(
      Result.Values, [&](const Node *N) { return Values.isUnboxed(N); });
  WordTable Numbers;
  Numbers.append(
      hf_contents{uint32_t(Result.Values.size()), Floats,
                  uint32_t(State.Objects.size()), addObjects(State, Operand),
                  Extent, State.ResultRegister, uint32_t(State.Slots.size())});
  unsigned Next = 0;
  for (auto [Slot, Value] : State.Slots) {
    Numbers.push_back(Operand(Value) << 1 | (Slot != Next));
    if (Slot != Next)
      Numbers.push_back(Slot - Next);
    Next = Slot + 1;
  }
  raw_string_ostream OS(PackedExits);
  auto [Contents, IsNew] =
      PackedContents.try_emplace(Numbers, PackedExits.size());
  if (IsNew)
    for (uint32_t Number : Numbers)
      encodeULEB128(Number, OS);

  Result.Offset = PackedExits.size();
  hf_point At = point(State.At);
  // The pc moves with an edit elsewhere, which must not move the next exit.
  encodeULEB128(At.pc, OS, /*PadTo=*/3);
  for (uint32_t Number : {uint32_t{At.frame}, uint32_t{At.depth}, State.Reasons,
                          Contents->second})
    encodeULEB128(Number, OS);
  return Result;
}

} // namespace holdfast::mruby
