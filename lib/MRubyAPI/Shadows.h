//===- Shadows.h - One root for the values in some memory -------*- C++ -*-===//
//
// A *shadow* is a variable that keeps what a function has written to some
// memory. For a single slot it has the object. For many it has a *ledger*, a
// hidden Hash from slot to object, so a call costs the same however many there
// are.
//
// A shadow must be null after any collection during which it was not a root.
//
//===----------------------------------------------------------------------===//

#ifndef HOLDFAST_MRUBYAPI_SHADOWS_H
#define HOLDFAST_MRUBYAPI_SHADOWS_H

#include "MRubyAPI/Deposits.h"
#include "MRubyAPI/Materialise.h"
#include "MRubyAPI/States.h"

namespace holdfast::mrubyapi {

class Shadows {
public:
  Shadows(const FunctionValues &Values, Materialiser &Objects,
          const StateFinder &States);

  /// Whether \p Local has too many slots to root one by one at each call.
  static bool needsLedger(const llvm::AllocaInst &Local);

  /// Each adds a shadow, and the code that keeps it up to date.
  llvm::AllocaInst *add(llvm::AllocaInst &Local);
  llvm::AllocaInst *add(const Deposit &D);
  llvm::ArrayRef<llvm::AllocaInst *> all() const { return All; }

  llvm::Value *get(llvm::IRBuilder<> &B, llvm::AllocaInst *Shadow) const;
  void set(llvm::IRBuilder<> &B, llvm::AllocaInst *Shadow,
           llvm::Value *Object) const;
  void clear(llvm::IRBuilder<> &B, llvm::AllocaInst *Shadow) const;

private:
  llvm::AllocaInst *create();
  void enter(llvm::IRBuilder<> &B, llvm::AllocaInst *Ledger,
             llvm::Instruction &Write, llvm::StringRef Helper,
             llvm::ArrayRef<llvm::Value *> Arguments) const;

  const FunctionValues &Values;
  Materialiser &Objects;
  const StateFinder &States;
  llvm::SmallVector<llvm::AllocaInst *> All;
  /// After a longjmp, only a volatile variable has its last value.
  bool IsVolatile;
};

} // namespace holdfast::mrubyapi

#endif // HOLDFAST_MRUBYAPI_SHADOWS_H
