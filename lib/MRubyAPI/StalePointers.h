//===- StalePointers.h - Pointers that outlive their storage ----*- C++ -*-===//

#ifndef HOLDFAST_MRUBYAPI_STALEPOINTERS_H
#define HOLDFAST_MRUBYAPI_STALEPOINTERS_H

#include "MRubyAPI/Spoilers.h"

namespace holdfast::mrubyapi {

/// The first use of each pointer after each call that may spoil it.
llvm::SmallVector<StaleUse, 0> findStalePointers(const Loans &Held,
                                                 const Spoilers &Calls);

/// What Ruby code may have spoilt when the function returns.
Lent spoiltOnReturn(const FunctionValues &Values, const Spoilers &Calls);

} // namespace holdfast::mrubyapi

#endif // HOLDFAST_MRUBYAPI_STALEPOINTERS_H
