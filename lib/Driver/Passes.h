//===- Passes.h - Holdfast in LLVM's pass manager -------------------------===//

#ifndef HOLDFAST_DRIVER_PASSES_H
#define HOLDFAST_DRIVER_PASSES_H

#include "Transforms/Transforms.h"
#include "llvm/Support/Error.h"

namespace llvm {
class PassBuilder;
} // namespace llvm

namespace holdfast {

/// Registers the strategies and the stack map printer with LLVM.
void initialize();

/// Makes the passes known to \p PB by name, and adds to its default pipelines.
void registerPasses(llvm::PassBuilder &PB);

/// Keeps every code generator in the process from emitting a module that has
/// not been lowered. The error ends with \p Advice, which must outlast them.
void refuseUnloweredModules(llvm::StringRef Advice);

/// Checks the input, then prepares it for the optimiser.
llvm::Error checkAndPrepare(llvm::Module &M);

/// Checks the input, then lowers it.
llvm::Error checkAndLower(llvm::Module &M, const LowerOptions &Options);

/// Inlines the helpers that are marked to wait until roots have been verified.
void inlineLateHelpers(llvm::Module &M);

/// Does all that is left before code generation: lowers \p M, verifies it, and
/// inlines the late helpers.
llvm::Error finishModule(llvm::Module &M);

/// Whether any function in \p M has a strategy and is not lowered.
bool needsLowering(const llvm::Module &M);

} // namespace holdfast

#endif // HOLDFAST_DRIVER_PASSES_H
