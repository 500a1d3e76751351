//===- FrameBuilder.h - From a root plan to instructions ------------------===//

#ifndef HOLDFAST_TRANSFORMS_FRAMEBUILDER_H
#define HOLDFAST_TRANSFORMS_FRAMEBUILDER_H

#include "Analysis/RootPlan.h"
#include "Transforms/Rewriting.h"

namespace holdfast {

/// Walks a plan. A subclass says what its abstract operations are made of.
class FrameBuilder {
public:
  FrameBuilder(llvm::Function &F, const RootPlan &Plan)
      : F(F), Plan(Plan), B(F.getContext()) {}
  virtual ~FrameBuilder() = default;

  void run();

protected:
  /// Returns whether the new slots are empty already.
  virtual bool push(bool IsCold) = 0;
  virtual void pop() = 0;
  /// Returns the instruction that writes \p V, or the empty word if it is null.
  virtual llvm::Instruction *store(unsigned Slot, llvm::Value *V) = 0;
  /// Only for a collector that moves objects.
  virtual llvm::Instruction *load(unsigned Slot) = 0;
  /// What comes just before a safepoint, and at each point after it.
  virtual void enter(const SafepointPlan &S) = 0;
  virtual void leave(const SafepointPlan &S, bool Unwinding) = 0;

  /// Stores and reloads that tell the verifier which value they are for.
  void storeRoot(unsigned Slot, llvm::Value *V);
  llvm::Instruction *loadRoot(unsigned Slot, llvm::Value *V);
  void reloadRoot(unsigned Slot, llvm::Value *V) {
    Reloaded.add(V, loadRoot(Slot, V));
  }

  /// Ends the block with a test, and goes on where \p Condition is false.
  void branchIfUnlikely(llvm::Value *Condition, llvm::BasicBlock *Target);
  void moveBefore(llvm::Instruction *I);

  llvm::Function &F;
  const RootPlan &Plan;
  llvm::IRBuilder<> B;
  /// An address that a subclass may reuse until the builder is moved.
  llvm::Value *CachedTop = nullptr;

private:
  void emit(const Steps &List, bool IsCold = false);
  void emitSafepoint(const SafepointPlan &S);
  void readFromHomes(llvm::ArrayRef<llvm::SmallVector<llvm::Use *>> Uses);
  llvm::MDNode *getTag(llvm::Value *V);

  Reloads Reloaded;
  llvm::DenseMap<llvm::Value *, llvm::MDNode *> Tags;
};

} // namespace holdfast

#endif // HOLDFAST_TRANSFORMS_FRAMEBUILDER_H
