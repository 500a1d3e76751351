//===- Retention.h - What a new arena restore could free --------*- C++ -*-===//
//
// A restore at the end of a loop's turn, or of a callback, drops every entry
// made since its start. That is safe only if C code keeps no object of that
// stretch, and no pointer into one. The checks look for likely faults; this
// looks for proof, so whatever it cannot follow counts as kept.
//
//===----------------------------------------------------------------------===//

#ifndef HOLDFAST_MRUBYAPI_RETENTION_H
#define HOLDFAST_MRUBYAPI_RETENTION_H

#include "MRubyAPI/Summaries.h"
#include "llvm/ADT/SetVector.h"

namespace llvm {
class Loop;
} // namespace llvm

namespace holdfast::mrubyapi {

/// The instructions that may keep an object, or that make one which a variable
/// keeps.
using Keepers = llvm::SmallSetVector<llvm::Instruction *, 4>;

class RetentionFinder {
public:
  RetentionFinder(llvm::Module &M, const Summaries &Callees,
                  llvm::FunctionAnalysisManager &FAM);

  /// What may keep an object past the end of the turn of \p L that made it.
  /// Given \p Index, that also goes for objects made since it was saved.
  Keepers pastTurn(const FunctionValues &Values, const llvm::Loop &L,
                   const llvm::Value *Index = nullptr);

  /// Whether a call of \p F may keep an object that it makes or reads.
  bool keepsOwn(llvm::Function &F);
  /// Whether a call may keep what it is given as \p Parameter.
  bool keeps(llvm::Argument &Parameter);

  const Summaries &callees() const { return Callees; }

private:
  const Summaries &Callees;
  /// The answers so far, by function or parameter. One that is still being
  /// sought, as in a recursion, is yes.
  llvm::DenseMap<const llvm::Value *, bool> Answers;
};

} // namespace holdfast::mrubyapi

#endif // HOLDFAST_MRUBYAPI_RETENTION_H
