//===- IRGen.h - From a mini program to LLVM IR -----------------*- C++ -*-===//

#ifndef HOLDFAST_MINI_IRGEN_H
#define HOLDFAST_MINI_IRGEN_H

#include "IR/Contract.h"
#include "Mini/AST.h"

namespace holdfast::mini {

/// Fills \p M, which has its data layout, with a whole program that links with
/// gc_runtime.o. References are SSA values, for \p GC to root. Without \p Fast,
/// each has a fixed home, and every allocation calls the runtime.
void generateIR(const Program &Prog, Strategy GC, bool Fast, llvm::Module &M);

} // namespace holdfast::mini

#endif
