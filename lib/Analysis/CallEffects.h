//===- CallEffects.h - Which calls may collect ----------------------------===//

#ifndef HOLDFAST_ANALYSIS_CALLEFFECTS_H
#define HOLDFAST_ANALYSIS_CALLEFFECTS_H

#include "llvm/ADT/DenseSet.h"
#include "llvm/IR/InstrTypes.h"
#include "llvm/IR/Module.h"

namespace holdfast {

/// A call may collect unless it is marked as a leaf, or its callee is defined
/// in the module and reaches only calls that do not.
class CallEffects {
public:
  explicit CallEffects(const llvm::Module &M);

  bool isSafepoint(const llvm::Instruction &I) const;

private:
  llvm::DenseSet<const llvm::Function *> NeverCollect;
};

/// Whether the callee of an arena function roots its own arguments.
bool calleeRootsArguments(const llvm::CallBase &Call);
/// Whether \p Call returns with the arena's index as it found it.
bool isArenaNeutral(const llvm::CallBase &Call);
/// Whether \p Call needs nothing of its caller's arena, during or after it.
bool canLeaveArenaBefore(const llvm::CallBase &Call);

} // namespace holdfast

#endif // HOLDFAST_ANALYSIS_CALLEFFECTS_H
