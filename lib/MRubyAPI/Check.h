//===- Check.h - Find lost roots and arena leaks ----------------*- C++ -*-===//

#ifndef HOLDFAST_MRUBYAPI_CHECK_H
#define HOLDFAST_MRUBYAPI_CHECK_H

#include "MRubyAPI/Finding.h"
#include "llvm/Support/Error.h"

namespace llvm {
class Module;
} // namespace llvm

namespace holdfast::mrubyapi {

/// Checks \p M, which is Clang's unoptimised IR, with debug information, for a
/// source file followed by runtime/mruby-roots/probes.h. Rewrites \p M.
llvm::Expected<std::vector<Finding>> check(llvm::Module &M);

} // namespace holdfast::mrubyapi

#endif // HOLDFAST_MRUBYAPI_CHECK_H
