//===- Rewriting.h - Helpers for replacing a value's uses -----------------===//

#ifndef HOLDFAST_TRANSFORMS_REWRITING_H
#define HOLDFAST_TRANSFORMS_REWRITING_H

#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/IntrinsicInst.h"

namespace holdfast {

/// Replaces each of \p Uses, all of one value, with what \p Create builds just
/// before it. For a phi, that is at the end of the incoming block.
void recomputeAtUses(
    llvm::ArrayRef<llvm::Use *> Uses,
    llvm::function_ref<llvm::Value *(llvm::IRBuilder<> &)> Create);

llvm::SmallVector<llvm::Use *> getUses(llvm::Value *V);

/// These treat structs, arrays and vectors alike.
unsigned getNumMembers(llvm::Type *Ty);
llvm::Type *getMemberType(llvm::Type *Ty, unsigned Index);
llvm::Value *extractMember(llvm::IRBuilderBase &B, llvm::Value *Whole,
                           unsigned Index);
llvm::Value *insertMember(llvm::IRBuilderBase &B, llvm::Value *Whole,
                          llvm::Value *Member, unsigned Index);

/// The lanes that a masked load does not read come from an operand, or are
/// undefined. Says so with a select, and leaves the load only whole references.
void selectLoadedLanes(llvm::IntrinsicInst &Load);

/// Erases those of \p Candidates that nothing but other erased ones use.
void eraseUnused(llvm::ArrayRef<llvm::Instruction *> Candidates);

/// The instructions that give a value anew once the collector may have moved
/// it.
class Reloads {
public:
  void add(llvm::Value *Original, llvm::Instruction *Reload) {
    Originals[Reload] = Original;
  }

  /// Points each use at the latest reload, and erases the reloads left unused.
  void apply(llvm::Function &F) const;

private:
  void updateDebugRecords(llvm::BasicBlock &BB) const;

  llvm::DenseMap<llvm::Instruction *, llvm::Value *> Originals;
};

} // namespace holdfast

#endif // HOLDFAST_TRANSFORMS_REWRITING_H
