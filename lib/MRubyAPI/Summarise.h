//===- Summarise.h - The effects of one body --------------------*- C++ -*-===//

#ifndef HOLDFAST_MRUBYAPI_SUMMARISE_H
#define HOLDFAST_MRUBYAPI_SUMMARISE_H

#include "MRubyAPI/FunctionValues.h"

namespace holdfast::mrubyapi {

/// What the body of a function shows a call of it to do.
Effects summarise(const FunctionValues &Values);

} // namespace holdfast::mrubyapi

#endif // HOLDFAST_MRUBYAPI_SUMMARISE_H
