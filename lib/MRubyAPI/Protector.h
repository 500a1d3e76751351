//===- Protector.h - Put planned roots into a function ----------*- C++ -*-===//

#ifndef HOLDFAST_MRUBYAPI_PROTECTOR_H
#define HOLDFAST_MRUBYAPI_PROTECTOR_H

#include "MRubyAPI/ProtectionPlan.h"

namespace holdfast::mrubyapi {

/// Adds to \p F the roots that it lacks.
void protect(llvm::Function &F, ModuleFacts &Facts);

} // namespace holdfast::mrubyapi

#endif // HOLDFAST_MRUBYAPI_PROTECTOR_H
