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
  bool mayHappenAt(const llvm::Instruction &I) const {
    const auto *Call = llvm::dyn_cast<llvm::CallBase>(&I);
    return Call && mayHappenIn(*Call);
  }

  /// Such a call on a path that ends just before \p Last, and does not pass
  /// through \p Start. Null if there is none.
  const llvm::Instruction *findBefore(const llvm::Instruction &Last,
                                      const llvm::Value *Start = nullptr) const;
  /// Likewise, between the definition of what \p U takes, and \p U.
  const llvm::Instruction *findCrossedBy(const llvm::Use &U) const;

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

/// Whether an address in the integer that \p U takes is still one in the
/// result.
bool carriesAddress(const llvm::Use &U);

/// If \p V is another value's address, displaced or cast, that other value.
const llvm::Value *getAddressSource(const llvm::Value *V);

} // namespace holdfast

#endif // HOLDFAST_VERIFY_PERISHABLE_H
