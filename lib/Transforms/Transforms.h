//===- Transforms.h - What Holdfast does to a module ----------------------===//
//
// Each function here expects a module that \c checkInput accepts.
//
//===----------------------------------------------------------------------===//

#ifndef HOLDFAST_TRANSFORMS_TRANSFORMS_H
#define HOLDFAST_TRANSFORMS_TRANSFORMS_H

#include "IR/Contract.h"
#include "llvm/IR/Module.h"

namespace holdfast {

/// Turns what the macros of holdfast.h have left into attributes and
/// strategies. This alone may run before \c checkInput.
llvm::Error importAnnotations(llvm::Module &M);

/// Runs before the optimiser. Turns the gcroot and statepoint forms into SSA
/// references, and shields what lowering will need.
llvm::Error prepareModule(llvm::Module &M);

/// Says in the data layout whether the optimiser must not turn references into
/// integers. \c prepareModule says that it must not. A code generator, and
/// Clang, insist on the target's own layout.
void setNonIntegral(llvm::Module &M, bool NonIntegral);

/// These end the compiler's pipeline and start the linker's, where there is
/// LTO.
llvm::Error packForLinker(llvm::Module &M);
void unpackInLinker(llvm::Module &M);

/// Simplifies operations on known immediates. Returns whether \p F changed.
bool foldOperations(llvm::Function &F);

/// Removes the polls that have become needless. Returns whether there were any.
bool prunePolls(llvm::Function &F);

/// Hands back to the optimiser the allocas whose references can no longer lose
/// their type, if SROA runs at once. Returns whether \p F changed.
bool releasePins(llvm::Function &F);

struct LowerOptions {
  /// Lowers only the functions with this strategy.
  std::optional<Strategy> Only;
  /// Without this, the result is as if no reference were ever live.
  bool PlaceRoots = true;
  /// Lowers holdfast-shadow to LLVM's "shadow-stack" strategy.
  bool UseLLVMShadowStack = false;
};

/// Runs after the optimiser. Places roots and replaces the operations.
llvm::Error lowerModule(llvm::Module &M, const LowerOptions &Options);

/// Says which values lowering would root, across which calls, and why.
llvm::Error printRoots(const llvm::Module &M, llvm::raw_ostream &OS);

/// Rewrite SSA references as a front end that uses llvm.gcroot, or explicit
/// statepoints, would have written them.
llvm::Error convertToGCRoots(llvm::Module &M);
llvm::Error convertToStatepoints(llvm::Module &M);

/// Keeps \p M, which is lowered, from registering its table of statepoints by
/// itself. Instead the constant \p Name holds the table's address, or null.
llvm::Error exportStackMap(llvm::Module &M, llvm::StringRef Name);

/// Lets the code generator emit the tables of holdfast-statepoint functions. A
/// second call does nothing.
void registerStackMapPrinter();

} // namespace holdfast

#endif // HOLDFAST_TRANSFORMS_TRANSFORMS_H
