//===- Materialise.h - Compute what a root is made from ---------*- C++ -*-===//
//
// A root needs an object's address and an mrb_state. A holder may be neither an
// object nor initialised, and may point into a buffer, so the address travels
// beside it in a value of its own, which is null when there is no object.
//
//===----------------------------------------------------------------------===//

#ifndef HOLDFAST_MRUBYAPI_MATERIALISE_H
#define HOLDFAST_MRUBYAPI_MATERIALISE_H

#include "MRubyAPI/Flow.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/IR/IRBuilder.h"

namespace holdfast::mrubyapi {

class Materialiser {
public:
  explicit Materialiser(const Flow &Values);

  /// The address of \p Holder's object, available wherever \p Holder is.
  llvm::Value *objectOf(llvm::Value *Holder);

  /// The stores and calls that put a value in \p Local.
  llvm::SmallVector<llvm::Instruction *>
  writesOf(const llvm::AllocaInst &Local) const {
    return Writes.lookup(&Local);
  }
  /// A variable laid out like \p Local, and its size in bytes. It has the
  /// object's address wherever \p Local has a value, and null elsewhere.
  std::pair<llvm::Value *, llvm::Value *> mirrorOf(llvm::AllocaInst &Local);

  /// The mrb_state that is in use at \p I, or null if that is not clear.
  llvm::Value *stateAt(llvm::Instruction &I);

private:
  llvm::Value *objectOfOrigin(llvm::Value *Origin);
  llvm::Value *objectAt(llvm::IRBuilder<> &B, llvm::Value *Address) const;
  llvm::Value *recompute(llvm::Value *V, llvm::Instruction &At) const;
  void clearAtBirth(llvm::AllocaInst &Local, llvm::Value *Bytes) const;
  void insertAfter(llvm::IRBuilder<> &B, llvm::Value *V) const;

  const Flow &Values;
  const Layout &L;
  llvm::Function &F;
  llvm::Constant *Null;
  llvm::SetVector<llvm::Value *> States;
  llvm::DenseMap<const llvm::Value *, llvm::SmallVector<llvm::Instruction *>>
      Writes;
  llvm::DenseMap<llvm::Value *, llvm::Value *> Objects;
  llvm::DenseMap<llvm::Value *, std::pair<llvm::Value *, llvm::Value *>>
      Mirrors;
};

} // namespace holdfast::mrubyapi

#endif // HOLDFAST_MRUBYAPI_MATERIALISE_H
