//===- Handoffs.h - Values that arrive with no owner ------------*- C++ -*-===//
//
// A parameter is taken to be kept by the caller, and a value in C memory by the
// owner of that memory. These are the exceptions.
//
//===----------------------------------------------------------------------===//

#ifndef HOLDFAST_MRUBYAPI_HANDOFFS_H
#define HOLDFAST_MRUBYAPI_HANDOFFS_H

#include "MRubyAPI/FunctionValues.h"

namespace holdfast::mrubyapi {

/// The call that has set the field which \p Origin reads to a new object, since
/// the arena was saved. Otherwise null.
llvm::CallBase *fillerOf(const FunctionValues &Values, llvm::Value &Origin);

/// Whether \p Origin is the parameter of a function that can have no purpose
/// but to root it, as mrb_gc_register has none.
bool isHandedOverToRoot(const FunctionValues &Values, llvm::Value &Origin);

} // namespace holdfast::mrubyapi

#endif // HOLDFAST_MRUBYAPI_HANDOFFS_H
