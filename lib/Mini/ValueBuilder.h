//===- ValueBuilder.h - IR for mini's values and objects --------*- C++ -*-===//
//
// A value that is known to be an immediate is an i64; any other is a reference.
// That is all that the front end says about roots: Holdfast places them.
//
//===----------------------------------------------------------------------===//

#ifndef HOLDFAST_MINI_VALUEBUILDER_H
#define HOLDFAST_MINI_VALUEBUILDER_H

#include "IR/Contract.h"
#include "Mini/Primitives.h"
#include "Target/Targets.h"
#include "llvm/IR/IRBuilder.h"

namespace holdfast::mini {

/// A value, and the types that it may have.
struct Operand {
  llvm::Value *V;
  TypeSet Types;
};

/// Parts of memory that never overlap.
enum class Region { Header, Field, Capture, Cell, Global, Argument };

class ValueBuilder : public llvm::IRBuilder<> {
public:
  /// Without \p InlineAllocation, every allocation calls the runtime.
  ValueBuilder(llvm::Module &M, Strategy GC, bool InlineAllocation);

  llvm::Function *createFunction(const llvm::Twine &Name,
                                 llvm::FunctionType *Type);
  llvm::BasicBlock *createBlock(const llvm::Twine &Name);
  /// Moves \p Block to the end of the function, and goes on there.
  void startBlock(llvm::BasicBlock *Block);

  // Values.

  llvm::Type *getRepresentation(TypeSet Types);
  Operand getConstant(Word Value) { return {getInt64(Value), getType(Value)}; }
  llvm::Value *convert(llvm::Value *V, llvm::Type *To);
  llvm::Value *toWord(llvm::Value *V) { return convert(V, getInt64Ty()); }
  llvm::Value *toReference(llvm::Value *V) { return convert(V, ReferenceTy); }
  llvm::Value *createIdentical(llvm::Value *Left, llvm::Value *Right);
  llvm::Value *createIsFalse(Operand Value);
  llvm::Value *createTypeTest(Operand Value, TypeSet Type);

  // Checks. Each goes on in a new block, unless it is known to pass.

  void check(llvm::Value *Holds, FaultSite Otherwise);
  /// Returns the integer as a tagged i64.
  llvm::Value *expectInteger(Operand Value, Position Where);
  llvm::Value *expectRecord(Operand Value, Position Where);
  /// Returns the address of the code of a closure that takes \p Arity values.
  llvm::Value *expectProcedure(Operand Value, size_t Arity, Position Where);

  // Objects.

  /// A safepoint. \p Header is an i64; the caller initialises the fields.
  llvm::Value *allocate(Tag Kind, llvm::Value *Bytes, llvm::Value *Header);
  llvm::Value *allocate(Tag Kind, size_t Fields, size_t Arity = 0);
  void collect();

  llvm::Value *loadHeader(llvm::Value *Record);
  /// \p Index is a tagged integer.
  llvm::Value *getFieldAddress(llvm::Value *Object, Tag Kind,
                               llvm::Value *Index);
  llvm::Value *getFieldAddress(llvm::Value *Object, Tag Kind, size_t Index) {
    return getFieldAddress(Object, Kind, getInt64(makeInteger(Index)));
  }
  llvm::Value *load(Region R, llvm::Type *Type, llvm::Value *Address,
                    const llvm::Twine &Name = "");
  void store(Region R, llvm::Value *V, llvm::Value *Address);
  /// The write barrier, for a store of \p V that does not initialise an object.
  void noteStore(llvm::Value *V, llvm::Value *Address);

  // The runtime: see runtime/mini/Runtime.h.

  /// Calls a function that does not collect.
  llvm::CallInst *callRuntime(llvm::StringRef Name, llvm::Type *Result,
                              llvm::ArrayRef<llvm::Value *> Arguments);
  /// Moves the allocation pointer from the runtime to its register, and back.
  void loadAllocationPointer();
  void saveAllocationPointer(llvm::Value *Overshoot = nullptr);

  llvm::PointerType *const ReferenceTy;

private:
  llvm::Value *createHasTag(Operand Value, TypeSet Type);
  llvm::Value *createIsYoung(llvm::Value *Pointer);
  llvm::Value *allocateInline(Tag Kind, llvm::Value *Bytes);
  llvm::Function *getSlowAllocator();
  llvm::CallInst *callSafepoint(llvm::StringRef Name, llvm::Type *Result,
                                llvm::ArrayRef<llvm::Value *> Arguments);
  llvm::Value *getNurseryField(size_t Offset);
  llvm::CallInst *createAsm(const Assembly &Code, llvm::Type *Result,
                            llvm::ArrayRef<llvm::Value *> Arguments);
  llvm::MDNode *getAccessTag(Region R);

  llvm::Module &M;
  const Processor &Machine;
  Strategy GC;
  bool InlineAllocation;
};

/// Applies \p Op to operands that have been evaluated.
Operand emitPrimitive(ValueBuilder &B, Primitive Op,
                      llvm::ArrayRef<Operand> Operands, Position Where);

} // namespace holdfast::mini

#endif
