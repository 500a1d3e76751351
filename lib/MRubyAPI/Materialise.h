//===- Materialise.h - Compute the address of a value's object --*- C++ -*-===//
//
// A root needs an object's address. A holder may be neither an object nor
// initialised, and may point into a buffer, so the address travels beside it in
// a value of its own, which is null when there is no object.
//
//===----------------------------------------------------------------------===//

#ifndef HOLDFAST_MRUBYAPI_MATERIALISE_H
#define HOLDFAST_MRUBYAPI_MATERIALISE_H

#include "MRubyAPI/FunctionValues.h"
#include "llvm/IR/IRBuilder.h"

namespace holdfast::mrubyapi {

class Materialiser {
public:
  explicit Materialiser(const FunctionValues &Values);

  /// Whether \p Origin gives an object's address, and not only its buffer's.
  bool isObject(const llvm::Value *Origin) const;

  /// The address of \p Holder's object, available wherever \p Holder is.
  llvm::Value *objectOf(llvm::Value *Holder);
  /// The same for what \p Store writes, or null if that needs no root.
  llvm::Value *objectStoredBy(llvm::StoreInst &Store) {
    return objectToKeep(Values.holderUsedBy(Store.getOperandUse(0)));
  }
  /// The same for the value that is in memory at \p Address.
  llvm::Value *objectAt(llvm::IRBuilder<> &B, llvm::Value *Address) const;
  void insertAfter(llvm::IRBuilder<> &B, llvm::Value *V) const;

  /// The stores and calls that put a value in \p Local.
  llvm::SmallVector<llvm::Instruction *>
  writesOf(const llvm::AllocaInst &Local) const {
    return Writes.lookup(&Local);
  }
  /// A variable laid out like \p Local, and its size in bytes. It has the
  /// object's address wherever \p Local has a value, and null elsewhere.
  std::pair<llvm::Value *, llvm::Value *> mirrorOf(llvm::AllocaInst &Local);

private:
  llvm::Value *objectToKeep(llvm::Value *Holder);
  llvm::Value *objectOfOrigin(llvm::Value *Origin);
  void clearAtBirth(llvm::AllocaInst &Local, llvm::Value *Bytes) const;

  const FunctionValues &Values;
  const ValueLocator &L;
  llvm::Function &F;
  llvm::Constant *Null;
  llvm::DenseMap<const llvm::Value *, llvm::SmallVector<llvm::Instruction *>>
      Writes;
  llvm::DenseMap<llvm::Value *, llvm::Value *> Objects;
  llvm::DenseMap<llvm::Value *, std::pair<llvm::Value *, llvm::Value *>>
      Mirrors;
};

} // namespace holdfast::mrubyapi

#endif // HOLDFAST_MRUBYAPI_MATERIALISE_H
