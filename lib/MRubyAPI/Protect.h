//===- Protect.h - Add the arena roots that C code lacks --------*- C++ -*-===//
//
// The pass acts on a module that was compiled with runtime/mruby-roots/mruby.h,
// and must run before anything has optimised it.
//
// A function's own values are pushed on the arena just before each call that
// may free them, and taken out again just after it. No root is then left for a
// restore to drop or for a loop to pile up.
//
// On request, the old value of a store and a result that nothing keeps are
// pushed and left, for callers that were compiled without the pass.
//
//===----------------------------------------------------------------------===//

#ifndef HOLDFAST_MRUBYAPI_PROTECT_H
#define HOLDFAST_MRUBYAPI_PROTECT_H

#include "llvm/IR/PassManager.h"

namespace llvm {
class PassBuilder;
} // namespace llvm

namespace holdfast::mrubyapi {

class ProtectPass : public llvm::PassInfoMixin<ProtectPass> {
public:
  llvm::PreservedAnalyses run(llvm::Module &M, llvm::ModuleAnalysisManager &AM);
  static bool isRequired() { return true; }
};

/// Puts ProtectPass at the start of Clang's pipeline, and names the passes
/// `mruby-roots` and `print<mruby-effects>`.
void registerPasses(llvm::PassBuilder &PB);

} // namespace holdfast::mrubyapi

#endif // HOLDFAST_MRUBYAPI_PROTECT_H
