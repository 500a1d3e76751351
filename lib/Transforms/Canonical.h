//===- Canonical.h - The form in which roots are placed -------------------===//
//
// In canonical form, whatever is live across a safepoint is a scalar base
// reference, or lies in an alloca that is registered whole.
//
//===----------------------------------------------------------------------===//

#ifndef HOLDFAST_TRANSFORMS_CANONICAL_H
#define HOLDFAST_TRANSFORMS_CANONICAL_H

#include "Analysis/Liveness.h"
#include "IR/Contract.h"
#include "llvm/IR/Instructions.h"

namespace holdfast {

/// What the lowering of every function in a module shares.
struct LoweringContext {
  Facts Language;
  CallEffects Effects;
  /// The functions with llvm.gcroot slots that lean on no root of a caller's.
  llvm::DenseSet<const llvm::Function *> SelfRooting;

  /// The reference that roots nothing.
  llvm::Constant *getEmpty(llvm::LLVMContext &Context) const;
};

/// Removes unreachable blocks, gathers the static allocas at the entry, and
/// gives each invoke successors of its own, without phis.
void canonicalizeControlFlow(llvm::Function &F);

/// Where execution resumes after \p Call: one point, or two for an invoke.
llvm::SmallVector<llvm::Instruction *, 2> getPointsAfter(llvm::CallBase &Call);

/// Whether execution cannot go on from \p Point.
bool isDeadEnd(const llvm::Instruction *Point);

/// Replaces explicit statepoints with the calls that they wrap.
void importStatepoints(llvm::Function &F);

llvm::DenseSet<const llvm::Function *>
findSelfRooting(llvm::ArrayRef<llvm::Function *> Functions,
                const CallEffects &Effects);

/// Replaces the llvm.gcroot slots that have metadata with allocas that tell the
/// runtime of it.
void importDescribedRoots(llvm::Function &F);

/// Replaces llvm.gcroot slots with SSA references, or else with allocas of
/// reference type. With \p ReferencesOnly, slots of plain pointers stay.
void importGCRoots(llvm::Function &F, const LoweringContext &Context,
                   bool ReferencesOnly);

/// Makes each barrier a leaf that is inlined late, and replaces llvm.gcread and
/// llvm.gcwrite with calls of the first, or with plain loads and stores.
void importBarriers(llvm::Module &M);
/// Leaves only the access where a barrier has said that it is needless.
void dropNeedlessBarriers(llvm::Function &F, const CallEffects &Effects);

/// Puts holdfast.poll in the functions that ask for polls.
void insertPolls(llvm::Module &M);
/// If \p M has polls, declares their flag and function, and keeps both from the
/// optimiser.
void keepPollSymbols(llvm::Module &M, const Facts &Language);
/// Makes each poll a test and a cold call. \c keepPollSymbols must have run.
void expandPolls(llvm::Function &F, const Facts &Language);

/// Whether `tail` before a return is a guarantee in \p Convention.
bool guaranteesTailCalls(llvm::CallingConv::ID Convention);
/// Writes as musttail the other tail calls that LLVM guarantees.
void markGuaranteedTailCalls(llvm::Function &F);

/// Replaces each undefined reference that may be scanned with the empty one.
void defineReferences(llvm::Function &F, const LoweringContext &Context);

/// Recomputes each integer that is made from a reference, and is live across a
/// safepoint, where it is used for more than its tag.
void recomputeAddressBits(llvm::Function &F, const LoweringContext &Context);

/// Carries structs, arrays and vectors that hold references as scalars.
void splitAggregates(llvm::Function &F);

/// Recomputes each derived pointer that is live across a safepoint from its
/// base, where it is used.
void rebaseDerivedPointers(llvm::Function &F, const LoweringContext &Context);

/// If \p Object is a coroutine's promise, the first point at which it exists.
llvm::Instruction *getStartOfPromise(llvm::Value &Object);

/// The static allocas whose types hold references.
llvm::SmallVector<llvm::AllocaInst *> findReferenceAllocas(llvm::Function &F);

/// Turns the allocas that hold references, or what is computed from their
/// addresses, into SSA values where possible.
void promoteReferenceAllocas(llvm::Function &F);

/// Gives each byval or sret parameter that holds references an alloca to be
/// rooted in.
void copyMemoryParameters(llvm::Function &F);

/// Moves the references that are live across a call that \p Selects into
/// allocas, for the length of that call.
void demoteAcross(llvm::Function &F, const LoweringContext &Context,
                  llvm::function_ref<bool(const llvm::CallBase &)> Selects);

/// Makes every alloca that holds references safe to scan for the whole call,
/// and returns them.
llvm::SmallVector<llvm::AllocaInst *>
initializeMemoryRoots(llvm::Function &F, const LoweringContext &Context);

/// For a collector that cannot be shown an alloca: loads the references in each
/// before every safepoint in its lifetime, and holds them across the call.
void holdAllocaContents(llvm::Function &F, const LoweringContext &Context);

/// Makes \p V live across \p Call, until \c releaseHolds.
void holdAcross(llvm::CallBase &Call, llvm::Value *V);
bool isHold(const llvm::Instruction &I);
void releaseHolds(llvm::Function &F);

} // namespace holdfast

#endif // HOLDFAST_TRANSFORMS_CANONICAL_H
