//===- Perishable.h - What a collection can spoil, and when ---------------===//

#ifndef HOLDFAST_VERIFY_PERISHABLE_H
#define HOLDFAST_VERIFY_PERISHABLE_H

#include "llvm/ADT/DenseSet.h"
#include "llvm/IR/InstrTypes.h"
#include "llvm/IR/Module.h"

namespace holdfast {

/// The calls during which the collector may run.
class Collections {
public:
  explicit Collections(const llvm::Module &M);
  bool mayHappenIn(const llvm::CallBase &Call) const;

private:
  llvm::DenseSet<const llvm::Function *> Collecting;
};

/// The values of a function that may hold the address of an object.
class PerishableValues {
public:
  explicit PerishableValues(const llvm::Function &F);

  bool contains(const llvm::Value *V) const { return Pointers.contains(V); }
  /// Whether \p U takes such an address, or bits that will become one again.
  bool isAtRisk(const llvm::Use &U) const;

private:
  void findPointers(const llvm::Function &F);
  void findBits(const llvm::Function &F);

  llvm::DenseSet<const llvm::Value *> Pointers;
  /// Integers on the way from a ptrtoint to an inttoptr, and the latter.
  llvm::DenseSet<const llvm::Value *> Bits;
};

/// If \p V is another value's address, displaced or cast, that other value.
const llvm::Value *getAddressSource(const llvm::Value *V);

} // namespace holdfast

#endif // HOLDFAST_VERIFY_PERISHABLE_H
