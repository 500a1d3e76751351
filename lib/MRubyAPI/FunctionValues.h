//===- FunctionValues.h - Holders and their liveness ------------*- C++ -*-===//
//
// A *holder* is an SSA value that stands for an object: a parameter, a load, a
// call's result, a phi or select that merges different holders, or a local
// variable that stays in memory. Casts of a holder, and pointers into the
// object or its buffer, all count as that holder.
//
//===----------------------------------------------------------------------===//

#ifndef HOLDFAST_MRUBYAPI_FUNCTIONVALUES_H
#define HOLDFAST_MRUBYAPI_FUNCTIONVALUES_H

#include "MRubyAPI/Effects.h"
#include "MRubyAPI/LiveRange.h"
#include "MRubyAPI/ValueLocator.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/IR/Dominators.h"

namespace holdfast::mrubyapi {

class Summaries;

/// A way out of a block.
struct Edge {
  llvm::BasicBlock *To;
  /// The holder, or the call, that is nil, false or otherwise no object here.
  const llvm::Value *NoObject;
};

class FunctionValues {
public:
  FunctionValues(llvm::Function &F, const Summaries &Callees);

  llvm::Function &function() const { return F; }
  const ValueLocator &locator() const { return L; }
  const llvm::DominatorTree &dominators() const { return DT; }
  const Effects &effects(const llvm::CallBase &Call) const {
    return Calls.find(&Call)->second;
  }

  /// The holders at which values enter the function, in program order.
  const llvm::MapVector<llvm::Value *, Source> &origins() const {
    return Origins;
  }
  /// The holder that \p V stands for, or null.
  llvm::Value *holderOf(const llvm::Value *V) const {
    return Holders.lookup(V);
  }
  /// The operand that \p V is a cast of or points into, or null.
  llvm::Value *derivedFrom(const llvm::Value *V) const;
  /// Whether \p V points into its holder's storage and is not the object.
  bool isInterior(const llvm::Value *V) const;
  /// The origins that may reach \p V through phis and selects.
  llvm::SmallVector<llvm::Value *, 4> originsOf(const llvm::Value *V) const;
  /// The local variable that \p Address is in, or null.
  llvm::AllocaInst *localOf(const llvm::Value *Address) const {
    return llvm::dyn_cast_or_null<llvm::AllocaInst>(holderOf(Address));
  }

  /// The container that \p I reads or changes, or null.
  llvm::Value *containerOf(const llvm::Instruction &I) const;
  /// The same for every mention of one object: a holder, or else \p V.
  llvm::Value *objectBehind(const llvm::Value *V) const;
  /// Whether some call is given \p Holder in one of \p Roles.
  bool hasRole(const llvm::Value *Holder, unsigned Roles) const;
  /// Whether this function made \p Container and never shows it to Ruby code.
  bool isPrivate(const llvm::Value *Container) const;

  /// The holder whose object \p U needs to be alive, or null.
  llvm::Value *holderUsedBy(const llvm::Use &U) const;
  llvm::ArrayRef<llvm::Use *> usesOf(const llvm::Value *Holder) const;
  bool isLiveIn(const llvm::Value *Holder, const llvm::BasicBlock *BB) const;
  bool isLiveAfter(const llvm::Value *Holder, const llvm::Instruction *I) const;
  /// The calls that \p Holder is passed to or is live across.
  llvm::SmallVector<llvm::CallBase *> callsDuring(llvm::Value *Holder) const;

  /// The instructions that save the arena's index.
  llvm::ArrayRef<llvm::Instruction *> saves() const { return Saves; }
  /// A bit that stands for \p Index if it is one of the saves, or else 0.
  uint64_t saveBit(const llvm::Value *Index) const;
  /// The index that \p I restores the arena to, or null.
  llvm::Value *restoredIndex(const llvm::Instruction &I) const;

  /// The ways out of \p BB that are open after entering it from \p From.
  llvm::SmallVector<Edge, 2> edges(llvm::BasicBlock *BB,
                                   const llvm::BasicBlock *From) const;

private:
  Source sourceOf(llvm::Instruction &I) const;
  Source sourceOfLoad(llvm::LoadInst &Load) const;
  bool isMethodArgument(const llvm::Value *Address) const;
  bool updateHolder(llvm::Instruction &I);
  const llvm::Value *holderOfType(const llvm::Value *Type) const;
  const llvm::Value *noObjectIf(const llvm::Value *Condition, bool Holds) const;
  const LiveRange &rangeOf(const llvm::Value *Holder) const;

  llvm::Function &F;
  const ValueLocator &L;
  llvm::DominatorTree DT;
  llvm::DenseMap<const llvm::CallBase *, Effects> Calls;
  llvm::MapVector<llvm::Value *, Source> Origins;
  llvm::DenseMap<const llvm::Value *, llvm::Value *> Holders;
  llvm::DenseMap<const llvm::Value *, llvm::SmallVector<llvm::Use *, 4>> Uses;
  llvm::SmallVector<llvm::Instruction *> Saves;
  mutable llvm::DenseMap<const llvm::Value *, LiveRange> Ranges;
};

} // namespace holdfast::mrubyapi

#endif // HOLDFAST_MRUBYAPI_FUNCTIONVALUES_H
