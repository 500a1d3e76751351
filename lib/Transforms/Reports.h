//===- Reports.h - Which value is rooted where, and why -------------------===//

#ifndef HOLDFAST_TRANSFORMS_REPORTS_H
#define HOLDFAST_TRANSFORMS_REPORTS_H

#include "Analysis/RootPlan.h"

namespace holdfast {

/// \p Plan is null where stack maps take the place of slots.
void printRoots(llvm::Function &F, const Liveness &Live, const RootPlan *Plan,
                llvm::raw_ostream &OS);

/// Emits one optimisation remark for each root at each safepoint, if asked to.
void remarkOnRoots(llvm::Function &F, const Liveness &Live,
                   const RootPlan *Plan);

} // namespace holdfast

#endif // HOLDFAST_TRANSFORMS_REPORTS_H
