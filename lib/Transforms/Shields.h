//===- Shields.h - What keeps the optimiser from losing a root ------------===//
//
// LLVM's optimiser knows nothing of a collector. To it a reference is eight
// bytes, a load may be tried early, and a call does only what it is declared to
// do. Each shield is put up before it runs, and taken down by lowering.
//
//===----------------------------------------------------------------------===//

#ifndef HOLDFAST_TRANSFORMS_SHIELDS_H
#define HOLDFAST_TRANSFORMS_SHIELDS_H

#include "Transforms/Canonical.h"

namespace holdfast {

/// Drops whatever says that a safepoint leaves some memory alone.
void exposeMemoryToSafepoints(llvm::Module &M, const CallEffects &Effects);

/// Ties each place where \p F makes a reference of a word, or the reverse, to
/// the safepoints and guards around it.
void anchorReferences(llvm::Function &F, const LoweringContext &Context);
void removeAnchors(llvm::Function &F);

/// Hides the allocas and byval parameters that hold references from the
/// optimiser, until \c releasePins or \c removePins.
void pinMemory(llvm::Function &F);
void removePins(llvm::Function &F);

/// Makes the integer accesses to references in allocas typed ones.
void retypeIntegerAccesses(llvm::Function &F);

/// If \p F is a coroutine that is not split yet, has the runtime scan the
/// references in its frame.
void shieldCoroutine(llvm::Function &F, const LoweringContext &Context);

/// Keeps tail recursion elimination away from a function with a musttail call.
void shieldTailCalls(llvm::Function &F);
void unshieldTailCalls(llvm::Function &F);

} // namespace holdfast

#endif // HOLDFAST_TRANSFORMS_SHIELDS_H
