//===- Barriers.h - Stores that the collector is not told of ----*- C++ -*-===//
//
// The collector does not look again at an object that is old or already marked.
// A store of a reference into one needs a write barrier, either afterwards or
// with no collection between the two.
//
// A function that cannot tell whether it writes to an object, or whose callers
// are all in view, leaves the barrier to them.
//
//===----------------------------------------------------------------------===//

#ifndef HOLDFAST_MRUBYAPI_BARRIERS_H
#define HOLDFAST_MRUBYAPI_BARRIERS_H

#include "MRubyAPI/Finding.h"
#include "MRubyAPI/Owners.h"

namespace holdfast::mrubyapi {

/// Adds the missing barriers of a program whose accesses have been exposed.
/// Only the functions for which \p IsReported holds get findings.
void checkBarriers(ValueCache &Cache,
                   llvm::function_ref<bool(const llvm::Function &)> IsReported,
                   std::vector<Finding> &Findings);

} // namespace holdfast::mrubyapi

#endif // HOLDFAST_MRUBYAPI_BARRIERS_H
