//===- ReferenceKinds.h - Immediates, bases and derived pointers ----------===//

#ifndef HOLDFAST_ANALYSIS_REFERENCEKINDS_H
#define HOLDFAST_ANALYSIS_REFERENCEKINDS_H

#include "IR/Contract.h"
#include "llvm/ADT/DenseMap.h"
#include "llvm/IR/Function.h"

namespace holdfast {

/// A phi or select has the last of these kinds that any of its inputs has.
enum class ReferenceKind {
  /// Needs no root: an immediate, a constant, or no reference at all.
  Inert,
  /// A word that the collector understands.
  Base,
  /// A pointer, in any address space, computed from a base.
  Derived,
};

/// Whether \p V is one of its operands, unchanged: a phi, select or freeze.
bool isMerge(const llvm::Value *V);
/// If \p V is a pointer computed directly from another pointer, that other one.
llvm::Value *getDerivedFrom(const llvm::Value *V);

/// If \p V is a reference cast to a plain pointer, that reference.
llvm::Value *getUncastReference(llvm::Value *V);

/// The kind of each scalar pointer in a function.
class ReferenceKinds {
public:
  explicit ReferenceKinds(const llvm::Function &F);

  ReferenceKind get(const llvm::Value *V) const { return Kinds.lookup(V); }
  bool isBase(const llvm::Value *V) const {
    return get(V) == ReferenceKind::Base;
  }
  bool isDerived(const llvm::Value *V) const {
    return get(V) == ReferenceKind::Derived;
  }
  /// Whether \p V is a base or an immediate.
  bool isWhole(const llvm::Value *V) const {
    return isReference(V->getType()) && !isDerived(V);
  }

private:
  llvm::DenseMap<const llvm::Value *, ReferenceKind> Kinds;
};

} // namespace holdfast

#endif // HOLDFAST_ANALYSIS_REFERENCEKINDS_H
