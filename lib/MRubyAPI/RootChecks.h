//===- RootChecks.h - Report lost roots and arena leaks ---------*- C++ -*-===//

#ifndef HOLDFAST_MRUBYAPI_ROOTCHECKS_H
#define HOLDFAST_MRUBYAPI_ROOTCHECKS_H

#include "MRubyAPI/Finding.h"
#include "MRubyAPI/Summaries.h"

namespace holdfast::mrubyapi {

/// Adds the findings in \p M, which is one of the modules of \p Callees.
void checkRoots(llvm::Module &M, const Summaries &Callees,
                llvm::FunctionAnalysisManager &FAM,
                std::vector<Finding> &Findings);

} // namespace holdfast::mrubyapi

#endif // HOLDFAST_MRUBYAPI_ROOTCHECKS_H
