//===- StaleChecks.h - Report what is used after it moved -------*- C++ -*-===//

#ifndef HOLDFAST_MRUBYAPI_STALECHECKS_H
#define HOLDFAST_MRUBYAPI_STALECHECKS_H

#include "MRubyAPI/Finding.h"
#include "MRubyAPI/Owners.h"

namespace holdfast::mrubyapi {

/// Adds the stale pointers and lengths of a program whose accesses have been
/// exposed. Only the functions for which \p IsReported holds get findings.
void checkLoans(ValueCache &Cache,
                llvm::function_ref<bool(const llvm::Function &)> IsReported,
                std::vector<Finding> &Findings);

} // namespace holdfast::mrubyapi

#endif // HOLDFAST_MRUBYAPI_STALECHECKS_H
