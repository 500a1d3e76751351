//===- Boxing.h - How values are represented ------------------------------===//
//
// The one interface to mruby's tags and the size of a value. WordBoxing.cpp and
// NoBoxing.cpp implement it.
//
// A node's type decides how its value is held. A Float is a double and a
// boolean is an i1. An Int is an i64, shifted left until it fills that: so
// adding, comparing and combining Ints need nothing special, and overflow
// exactly where an Int would. Anything else is boxed, in a form that shows the
// plugin what to root. A class is a reference.
//
//===----------------------------------------------------------------------===//

#ifndef HOLDFAST_MRUBY_CODEGEN_BOXING_H
#define HOLDFAST_MRUBY_CODEGEN_BOXING_H

#include "IR/Contract.h"
#include "MRuby/CodeGen/Runtime.h"
#include "MRuby/SSA/Graph.h"

namespace holdfast::mruby {

class Boxing : public Convention {
public:
  using Value = llvm::Value;

  /// What the values of one function are made with.
  struct Surroundings {
    CodeBuilder &B;
    Runtime &Calls;
    const Traits &VM;
    Value *Unit;
    /// Gives the place in the unit of a symbol's value.
    std::function<uint32_t(llvm::StringRef)> SymbolOffset;
  };

  static std::unique_ptr<Boxing> create(const Surroundings &Around);

  /// Tells the plugin which references are immediates.
  static void describe(const Traits &VM, holdfast::Facts &Language);

  // The values of nodes.

  llvm::Type *heldAs(Type Ty) const;
  /// \p Held may also be a reference, or the result of a call as C gives it.
  void define(const Node &N, Value *Held);
  /// The node's value, held as one of type \p As is.
  Value *get(const Node *N, Type As);
  Value *get(const Node *N) { return get(N, N->Ty); }
  Value *boxed(const Node *N) { return get(N, type::Any); }
  /// The same as \c get, where the value is known to have type \p As.
  virtual Value *refine(const Node *N, Type As) { return get(N, As); }
  /// A reference to the node's value. It is no object's, if that is none.
  Value *object(const Node *N) { return referenceIn(boxed(N)); }

  virtual Value *hasType(const Node *N, Type Ty) = 0;
  virtual Value *isUndefined(const Node *N) = 0;
  /// mrb_obj_eq.
  virtual Value *same(const Node *Left, const Node *Right) = 0;
  virtual Value *classOf(const Node *N) = 0;

  // Boxed values.

  virtual Value *nil() = 0;
  virtual Value *undefined() = 0;
  virtual Value *isDefined(Value *Boxed) = 0;
  /// Boxes an object, which may be null for nil.
  virtual Value *fromReference(Value *Object) { return Object; }
  /// Boxes what a function has just returned.
  virtual Value *receive(Value *Result) { return Result; }
  /// What a native function returns for a value.
  virtual Value *result(Value *Boxed) { return Boxed; }
  /// Boxes the parameters of a native function that follow the unit.
  virtual llvm::SmallVector<Value *> parameters(llvm::Function &F) = 0;
  /// Called once the function is complete.
  virtual void finishFunction(llvm::Function &) {}

  // Values in memory.

  virtual Value *load(Value *Address, llvm::MDNode *Tag) = 0;
  virtual void store(Value *Boxed, Value *Address, llvm::MDNode *Tag) = 0;
  /// The address of a value among some in a row.
  Value *valueAt(Value *First, Value *Index);
  Value *valueAt(Value *First, uint64_t Index) {
    return B.offset(First, B.Memory.ValueSize * Index);
  }
  /// Where a value counts as being if only a call of Ruby can replace it.
  virtual Region settledRegion() const { return Region::Definitions; }
  /// The kinds that the collector may have to be told of.
  Type objects() const {
    return VM.HasHeapFloats ? type::Heap | type::Float : type::Heap;
  }

  // Ints.

  /// The number that an Int stands for.
  virtual Value *number(const Node *N) = 0;
  /// The Int for a number that is known to fit, or to be a size.
  virtual Value *fromNumber(Value *Number) = 0;
  virtual Value *fromSize(Value *Size) = 0;
  /// The same as a pair, with an i1 that says whether it does not fit.
  virtual Value *fromAnyNumber(Value *Number) = 0;
  virtual Value *shiftRight(Value *Int, Value *Count) = 0;

  // Floats.

  /// Drops any precision that a Float of Ruby's lacks.
  virtual Value *roundFloat(Value *Double) { return Double; }
  /// For a node that NeedsBox. Without \p Failed, it must need no object.
  virtual void boxFloat(const Node &N, llvm::BasicBlock *Failed) = 0;
  void defineBox(const Node &N, Value *Box) { Boxes[&N] = Box; }
  /// Whether it is a Float that only the runtime can box.
  bool isUnboxed(const Node *N) const {
    return VM.HasHeapFloats && N->Ty == type::Float && !N->NeedsBox;
  }
  /// As a variadic argument: its value, or the bits of a Float that isUnboxed.
  virtual Value *asVariadic(const Node *N) { return boxed(N); }

protected:
  Boxing(const Surroundings &Around, llvm::Type *BoxedType)
      : B(Around.B), Calls(Around.Calls), VM(Around.VM), Unit(Around.Unit),
        SymbolOffset(Around.SymbolOffset), BoxedType(BoxedType) {}

  static bool isBoolean(Type Ty) {
    return Ty && type::isSubset(Ty, type::Bool);
  }
  /// The kinds that are each one of mruby's types of object, with its number.
  std::array<std::pair<Type, uint32_t>, 5> typesOfObjects() const;

  /// For a node that is not held as \p As needs. \p Held is null if it has no
  /// code of its own.
  virtual Value *convert(const Node *N, Value *Held, Type As) = 0;
  virtual Value *referenceIn(Value *Boxed) { return Boxed; }

  CodeBuilder &B;
  Runtime &Calls;
  const Traits &VM;
  Value *Unit;
  std::function<uint32_t(llvm::StringRef)> SymbolOffset;
  llvm::Type *const BoxedType;
  llvm::DenseMap<const Node *, Value *> Values, Boxes;

private:
  static uint64_t immediateMaskOfWords();
  static std::unique_ptr<Boxing> createWordBoxing(const Surroundings &Around);
  static std::unique_ptr<Boxing> createNoBoxing(const Surroundings &Around);
};

} // namespace holdfast::mruby

#endif // HOLDFAST_MRUBY_CODEGEN_BOXING_H
