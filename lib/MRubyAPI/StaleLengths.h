//===- StaleLengths.h - Bounds that no longer hold --------------*- C++ -*-===//
//
// Ruby code may shorten an Array or a String. An access after it is unchecked
// if its offset or size is computed from, or was compared with, a length that
// was read before, and no new length has been tested since.
//
//===----------------------------------------------------------------------===//

#ifndef HOLDFAST_MRUBYAPI_STALELENGTHS_H
#define HOLDFAST_MRUBYAPI_STALELENGTHS_H

#include "MRubyAPI/Spoilers.h"

namespace holdfast::mrubyapi {

/// The first unchecked access for each length.
llvm::SmallVector<StaleUse, 0> findStaleLengths(const Loans &Held,
                                                const Spoilers &Calls);

} // namespace holdfast::mrubyapi

#endif // HOLDFAST_MRUBYAPI_STALELENGTHS_H
