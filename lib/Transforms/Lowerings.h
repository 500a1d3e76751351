//===- Lowerings.h - The ways out -----------------------------------------===//
//
// Each takes a function in canonical form.
//
//===----------------------------------------------------------------------===//

#ifndef HOLDFAST_TRANSFORMS_LOWERINGS_H
#define HOLDFAST_TRANSFORMS_LOWERINGS_H

#include "Analysis/RootPlan.h"
#include "Transforms/Canonical.h"

namespace holdfast {

llvm::Error lowerToShadowStack(llvm::Function &F,
                               const LoweringContext &Context,
                               const RootPlan &Plan,
                               llvm::ArrayRef<llvm::AllocaInst *> MemoryRoots);

/// Each declares the variable if \p M has not.
llvm::GlobalValue *getRootTopVariable(llvm::Module &M, const Facts &Language);
llvm::GlobalValue *getRootEndVariable(llvm::Module &M, const Facts &Language);

llvm::Error lowerToArena(llvm::Function &F, const LoweringContext &Context,
                         const RootPlan &Plan);

/// Makes the plan's slots llvm.gcroot slots. The plan must push on entry and
/// spill nothing.
void lowerToGCRoots(llvm::Function &F, const LoweringContext &Context,
                    const RootPlan &Plan);

/// Sends the calls that the code generator cannot wrap through thunks.
void simplifyCallsForStatepoints(
    llvm::MutableArrayRef<llvm::CallBase *> Safepoints);

/// Nothing may be live across an invoke.
void lowerToStatepoints(llvm::Function &F, const Liveness &Live,
                        llvm::ArrayRef<llvm::AllocaInst *> MemoryRoots);

/// Wraps the calls that a front end easily could, for import to undo.
void wrapInStatepoints(llvm::Function &F, const Liveness &Live);

/// Keeps the debug information of \p F from showing where an object used to be.
/// \c Reloads finishes the job.
void endVariablesAtSafepoints(llvm::Function &F, const Liveness &Live);

/// Drops the attributes and metadata that collections and rooting make false.
void dropFalsePromises(llvm::Function &F, const Liveness &Live,
                       bool HasMemoryRoots);

/// Puts a call of the runtime's \p Function before \p Call, if its coroutine
/// has a frame.
void lowerCoroutineOperation(llvm::CallBase &Call, llvm::StringRef Function);

/// Replaces the operations that are left once a lowering has taken its own.
void lowerOperations(llvm::Function &F);

/// Gives each recursive holdfast-shadow function a graalcc copy, which its
/// recursive calls go to. Only the outermost call then uses the variable.
void moveRecursionIntoRegister(llvm::Module &M);

/// Where LLVM makes no tail calls in graalcc, replaces that with the C
/// convention and features that reserve the same registers.
void legalizeRegisterConvention(llvm::Module &M);

/// Adds an empty internal function to \p M.
llvm::Function *createHelper(llvm::Module &M, const llvm::Twine &Name,
                             llvm::FunctionType *Type);

/// Makes \p Call go through a new function, which takes the callee after the
/// arguments. With \p ResultInMemory, it hands the result back in an alloca.
/// Returns the new call, and the one that the new function makes.
std::pair<llvm::CallBase *, llvm::CallInst *>
callThroughThunk(llvm::CallBase &Call, const llvm::Twine &Name,
                 bool ResultInMemory = false);

} // namespace holdfast

#endif // HOLDFAST_TRANSFORMS_LOWERINGS_H
