//===- IRGen.h - From a mini program to LLVM IR -----------------*- C++ -*-===//

#ifndef HOLDFAST_MINI_IRGEN_H
#define HOLDFAST_MINI_IRGEN_H

#include "IR/Contract.h"
#include "Mini/AST.h"

namespace holdfast::mini {

struct CodeOptions {
  Strategy GC = Strategy::Shadow;
  /// Without this, each reference has a fixed home, and every allocation calls
  /// the runtime.
  bool Fast = true;
  bool Polls = false;
};

/// Fills \p M, which has its data layout, with a whole program that links with
/// gc_runtime.o. References are SSA values, for the strategy to root.
void generateIR(const Program &Prog, const CodeOptions &Options,
                llvm::Module &M);

} // namespace holdfast::mini

#endif
