//===- Operations.h - The functions that Holdfast gives a meaning ---------===//
//
// An operation is a call of a declared function named holdfast.*. It stays
// opaque to the optimiser, and lowering replaces it.
//
//===----------------------------------------------------------------------===//

#ifndef HOLDFAST_IR_OPERATIONS_H
#define HOLDFAST_IR_OPERATIONS_H

#include "llvm/IR/IRBuilder.h"
#include <optional>

namespace holdfast {

enum class Operation {
  Box,
  Same,
  KeepAlive,
  RootTop,
  SetRootTop,
  NewObject,
  /// The one operation that may collect.
  Poll,
  /// The bytes from a reference to a pointer into its object. It is read at a
  /// fixed point between safepoints, which two ptrtoints would not be.
  Distance,
  /// Keeps the state parameter within reach while the optimiser runs.
  State,
  /// Gives back its operand as a whole reference, which it need not be before.
  Anchor,
  /// The address in a pointer, as it is between two particular safepoints.
  Address,
  /// Lets the address of memory that holds references escape.
  Pin,
  /// Says that an object has just been allocated.
  Fresh,
  /// Give the runtime the list of a coroutine's references, and take it back.
  AddCoroutine,
  RemoveCoroutine,
};

std::optional<Operation> getOperation(const llvm::Function &F);
/// The operation that \p V is a call of, if any.
std::optional<Operation> getOperationCalled(const llvm::Value *V);
llvm::FunctionType *getOperationType(Operation Op, llvm::LLVMContext &Context);

/// Declares \p Op, with the attributes that limit what the optimiser does to
/// it.
llvm::Function *declareOperation(llvm::Module &M, Operation Op);
llvm::CallInst *createOperation(llvm::IRBuilderBase &B, Operation Op,
                                llvm::ArrayRef<llvm::Value *> Arguments = {});

} // namespace holdfast

#endif // HOLDFAST_IR_OPERATIONS_H
