//===- Remedy.h - Find edits that save a lost value -------------*- C++ -*-===//
//
// A root that is added may be dropped by a later restore, or be given the wrong
// variable. So the value is followed again with each edit taken as made, until
// no path loses it.
//
//===----------------------------------------------------------------------===//

#ifndef HOLDFAST_MRUBYAPI_REMEDY_H
#define HOLDFAST_MRUBYAPI_REMEDY_H

#include "MRubyAPI/Fate.h"

namespace holdfast::mrubyapi {

/// The path on which a value with this fate is at fault, if there is one.
std::optional<Story> faultOf(const FunctionValues &Values, const Fate &Outcome);

/// Adds to \p Planned what keeps a value alive. The other arguments are those
/// of follow.
Edits remedy(const FunctionValues &Values, llvm::Value *Origin, Source From,
             llvm::Value *Variable = nullptr, Edits Planned = {});

} // namespace holdfast::mrubyapi

#endif // HOLDFAST_MRUBYAPI_REMEDY_H
