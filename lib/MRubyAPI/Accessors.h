//===- Accessors.h - Lay bare how buffers are reached -----------*- C++ -*-===//

#ifndef HOLDFAST_MRUBYAPI_ACCESSORS_H
#define HOLDFAST_MRUBYAPI_ACCESSORS_H

#include "MRubyAPI/Summaries.h"

namespace holdfast::mrubyapi {

/// Rewrites the bodies of \p M so that a pointer into mruby's storage is an SSA
/// value that starts at a load. Small functions that can move nothing are
/// inlined, and each variable that mrb_get_args sets is read once, just after
/// the call. The effects of every function stay as they were.
void exposeAccesses(llvm::Module &M, const Summaries &Callees,
                    llvm::FunctionAnalysisManager &FAM);

/// The specifier, such as "s" or "*!", for which \p Read takes the first result
/// of mrb_get_args. Otherwise "".
llvm::StringRef specifierOf(const llvm::LoadInst &Read);

} // namespace holdfast::mrubyapi

#endif // HOLDFAST_MRUBYAPI_ACCESSORS_H
