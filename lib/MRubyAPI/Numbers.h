//===- Numbers.h - Numbers that do not fit in a value -----------*- C++ -*-===//

#ifndef HOLDFAST_MRUBYAPI_NUMBERS_H
#define HOLDFAST_MRUBYAPI_NUMBERS_H

#include "MRubyAPI/ValueLocator.h"

namespace holdfast::mrubyapi {

/// Whether \p Call, of the API function \p Name, is likely to make a number on
/// the heap. A count or a length is taken to fit in a word, and 64 bits of
/// outside data not to.
bool boxesNumber(const llvm::CallBase &Call, llvm::StringRef Name,
                 const ValueLocator &L);

} // namespace holdfast::mrubyapi

#endif // HOLDFAST_MRUBYAPI_NUMBERS_H
