//===- Verify.h - Checks on Holdfast's input and output -------------------===//

#ifndef HOLDFAST_VERIFY_VERIFY_H
#define HOLDFAST_VERIFY_VERIFY_H

#include "llvm/IR/Module.h"
#include "llvm/Support/Error.h"

namespace holdfast {

/// Reports the IR in \p M that the lowerings cannot handle.
llvm::Error checkInput(const llvm::Module &M);

/// Reports the references that cross a safepoint where no lowering will root
/// them: in varargs, in untyped memory, or in a function without a strategy.
llvm::Error checkRootable(const llvm::Module &M);

/// Proves of each lowered function that no reference is used after a safepoint
/// unless it was rooted, and reloaded if objects move; that every slot scanned
/// is valid; and that frames balance. A function that has a strategy but is not
/// lowered yet is held to the same standard.
llvm::Error verifyRoots(const llvm::Module &M);

} // namespace holdfast

#endif // HOLDFAST_VERIFY_VERIFY_H
