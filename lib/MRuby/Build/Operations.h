//===- Operations.h - Computing with values, and folding what is known ----===//
//
// All that is needed to compute one value from others. It shows no slot, frame
// or decision, so it is also what an intrinsic is given.
//
//===----------------------------------------------------------------------===//

#ifndef HOLDFAST_MRUBY_BUILD_OPERATIONS_H
#define HOLDFAST_MRUBY_BUILD_OPERATIONS_H

#include "MRuby/Build/Paths.h"

namespace holdfast::mruby {

class Operations {
public:
  Operations(GraphBuilder &B, FrameStates &States, VirtualObjects &Objects,
             Paths &Joins)
      : VM(B.VM), B(B), States(States), Objects(Objects), Joins(Joins) {}

  const Traits &VM;

  bool isReachable() const { return B.isReachable(); }
  Node *nil() { return B.nil(); }
  Node *boolean(bool Value) { return B.boolean(Value); }
  Node *integer(int64_t Value) { return B.integer(Value); }
  Node *floating(double Value) { return B.floating(Value); }
  Node *symbol(llvm::StringRef Name) { return B.symbol(Name); }

  /// Materialises its inputs.
  Node *add(Op Operation, Type Ty, llvm::ArrayRef<Node *> Inputs = {},
            payload::Any Payload = {}) {
    return B.append(Operation, Ty, Objects.materialise(Inputs), Payload);
  }
  /// Adds a node that has the VM do the instruction if it fails.
  Node *addChecked(Op Operation, Type Ty, llvm::ArrayRef<Node *> Inputs,
                   hf_exit_reason Reason, payload::Any Payload = {});
  Node *materialise(Node *Value) { return Objects.materialise(Value); }
  auto materialise(llvm::ArrayRef<Node *> Values) {
    return Objects.materialise(Values);
  }
  VirtualObject *findVirtual(const Node *Value, hf_virtual_kind Kind) {
    return Objects.find(Value, Kind);
  }

  void guard(Node *Condition, hf_exit_reason Reason) {
    States.guard(Condition, Reason);
  }
  void exit(hf_exit_reason Reason) { States.exit(Reason); }
  /// Lets the guards on both sides of a later split share one exit.
  void prepareExit(uint32_t Reasons) { States.before(Reasons); }
  Node *choose(Node *Condition, Likelihood Chance,
               llvm::function_ref<Node *()> Then,
               llvm::function_ref<Node *()> Else) {
    return Joins.choose(Condition, Chance, Then, Else);
  }
  Node *select(Type Ty, Node *Condition, Node *Then, Node *Else) {
    return add(Op::Select, Ty, {Condition, Then, Else});
  }

  Node *negate(Node *Condition);
  Node *isDefined(Node *Value) {
    return negate(add(Op::IsUndefined, type::Bool, Value));
  }
  Node *same(Node *Left, Node *Right);
  Node *hasType(Node *Value, Type Ty);
  /// Notes, for the rest of this path, that a value has been found to have a
  /// type.
  Node *refine(Node *Value, Type Ty);
  /// Replaces, for the rest of this path, what is predicted of a value.
  void suggest(Node *Value, const Prediction &Hint);
  /// The value, with what is predicted of it at one place.
  Node *expect(Node *Value, const Prediction &Here);
  /// Exits unless the value has the type, and refines it.
  Node *guardType(Node *Value, Type Ty);
  void guardNotFrozen(Node *Object) {
    guard(negate(add(Op::IsFrozen, type::Bool, Object)), HF_EXIT_STORE);
  }

  Node *classOf(Node *Value);
  Node *asClass(Node *Value) { return add(Op::AsClass, type::None, Value); }
  Node *coreClass(Type Kind) {
    return add(Op::CoreClass, type::None, {}, payload::Kinds{Kind});
  }
  Node *sameClass(Node *Left, Node *Right) {
    return add(Op::SameClass, type::Bool, {Left, Right});
  }

  Node *arrayLength(Node *Array);
  Node *arrayGet(Node *Array, Node *Index);
  /// Returns \p Value.
  Node *arraySet(Node *Array, Node *Index, Node *Value);
  /// One target of a multiple assignment.
  Node *destructure(Node *Value, unsigned Index);
  /// RangeBegin, RangeEnd or RangeExcludes.
  Node *rangePart(Op Part, Node *Range);
  /// The address and the length of the bytes, if the value is a literal String
  /// that is still virtual.
  std::optional<std::pair<Node *, Node *>> literalBytes(const Node *Value);

private:
  Node *selectField(llvm::SmallVector<Node *, 4> Fields, Node *Index);

  friend class Attempts;

  GraphBuilder &B;
  FrameStates &States;
  VirtualObjects &Objects;
  Paths &Joins;
};

} // namespace holdfast::mruby

#endif // HOLDFAST_MRUBY_BUILD_OPERATIONS_H
