//===- Accessors.h - Lay bare how buffers are reached -----------*- C++ -*-===//

#ifndef HOLDFAST_MRUBYAPI_ACCESSORS_H
#define HOLDFAST_MRUBYAPI_ACCESSORS_H

#include "MRubyAPI/Summaries.h"

namespace holdfast::mrubyapi {

/// Rewrites a program so that a pointer into mruby's storage is an SSA value
/// that starts at a load. Small functions that can move nothing are inlined,
/// and each variable that mrb_get_args sets is read once, just after the call.
/// The result is fit for analysis only.
void exposeAccesses(const Summaries &Callees);

/// The specifier, such as "s" or "*!", for which \p Read takes the first result
/// of mrb_get_args. Otherwise "".
llvm::StringRef specifierOf(const llvm::LoadInst &Read);

} // namespace holdfast::mrubyapi

#endif // HOLDFAST_MRUBYAPI_ACCESSORS_H
