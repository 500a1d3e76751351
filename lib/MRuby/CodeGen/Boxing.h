//===- Boxing.h - How values are represented ------------------------------===//
//
// The one class that knows mruby's tags and the size of a value.
//
// A node's type decides how its value is held. A Float is a double and a
// boolean is an i1. An Int is an i64, shifted left until it fills that: so
// adding, comparing and combining Ints need nothing special, and overflow
// exactly where an Int would. Anything else is boxed, as a reference that the
// plugin roots.
//
//===----------------------------------------------------------------------===//

#ifndef HOLDFAST_MRUBY_CODEGEN_BOXING_H
#define HOLDFAST_MRUBY_CODEGEN_BOXING_H

#include "IR/Contract.h"
#include "MRuby/CodeGen/Runtime.h"
#include "MRuby/SSA/Graph.h"

namespace holdfast::mruby {

class Boxing {
public:
  using Value = llvm::Value;

  static constexpr unsigned ValueSize = sizeof(uint64_t);
  /// Tells the plugin which references are immediates.
  static void describe(holdfast::Facts &Language);
  /// The word of a constant that is not a Float.
  static uint64_t wordOf(const Node &Constant);

  /// \p SymbolOffset gives the place in \p Unit of a symbol's value.
  Boxing(CodeBuilder &B, Runtime &Calls, const Traits &VM, Value *Unit,
         std::function<uint32_t(llvm::StringRef)> SymbolOffset)
      : B(B), Calls(Calls), VM(VM), Unit(Unit),
        SymbolOffset(std::move(SymbolOffset)) {}

  llvm::Type *heldAs(Type Ty) const;
  void define(const Node &N, Value *Held) { Values[&N] = Held; }
  /// The node's value, held as one of type \p As is.
  Value *get(const Node *N, Type As);
  Value *get(const Node *N) { return get(N, N->Ty); }
  Value *boxed(const Node *N) { return get(N, type::Any); }
  Value *nil() const { return llvm::Constant::getNullValue(B.Reference); }
  Value *undefined();
  /// The address of a value among some in a row.
  Value *valueAt(Value *First, Value *Index) {
    return B.CreateGEP(B.getInt64Ty(), First, Index);
  }
  Value *valueAt(Value *First, uint64_t Index) {
    return B.offset(First, ValueSize * Index);
  }
  /// The kinds that the collector may have to be told of.
  Type objects() const {
    return VM.HasExactFloats ? type::Heap | type::Float : type::Heap;
  }

  Value *hasType(const Node *N, Type Ty);
  Value *isUndefined(const Node *N);
  Value *isDefined(Value *Boxed);
  Value *same(const Node *Left, const Node *Right);

  /// The number that an Int stands for.
  Value *number(const Node *N);
  /// The Int for a number that is known to fit, or to be a size.
  Value *fromNumber(Value *Number);
  Value *fromSize(Value *Size);
  /// The same as a pair, with an i1 that says whether it does not fit.
  Value *fromAnyNumber(Value *Number);
  Value *shiftRight(Value *Int, Value *Count);

  /// Drops any precision that a Float of Ruby's lacks.
  Value *roundFloat(Value *Double);
  /// For a node that NeedsBox. Without \p Failed, it must need no object.
  void boxFloat(const Node &N, llvm::BasicBlock *Failed);
  void defineBox(const Node &N, Value *Box) { Boxes[&N] = Box; }
  /// Whether it is a Float that only the runtime can box.
  bool isUnboxed(const Node *N) const {
    return VM.HasExactFloats && N->Ty == type::Float && !N->NeedsBox;
  }
  /// As a variadic argument: its word, or the bits of a Float that isUnboxed.
  Value *asWord(const Node *N);

private:
  Value *word(const Node *N);
  Value *unbox(Value *Word, Type Ty);
  Value *isImmediate(Value *Word, Type Kinds);
  Value *boxPlainFloat(Value *Float);
  Value *boxAnyFloat(Value *Float, llvm::BasicBlock *Failed);
  Value *unboxFloat(Value *Boxed);

  CodeBuilder &B;
  Runtime &Calls;
  const Traits &VM;
  Value *Unit;
  std::function<uint32_t(llvm::StringRef)> SymbolOffset;
  llvm::DenseMap<const Node *, Value *> Values, Boxes;
};

} // namespace holdfast::mruby

#endif // HOLDFAST_MRUBY_CODEGEN_BOXING_H
