//===- Audit.h - Hold the table against mruby's source ----------*- C++ -*-===//
//
// Each function of the API is summarised from its body, with the table's rows
// for the API functions that it calls. If no body does more than its own row
// says, then by induction the table allows for all that mruby does.
//
//===----------------------------------------------------------------------===//

#ifndef HOLDFAST_MRUBYAPI_AUDIT_H
#define HOLDFAST_MRUBYAPI_AUDIT_H

#include "MRubyAPI/Summaries.h"

namespace holdfast::mrubyapi {

/// Writes a line for each thing that a body does and its row leaves out, and
/// one for each exported function with no row. Returns the number of the
/// former.
unsigned auditTable(const Summaries &Callees, llvm::raw_ostream &OS);

} // namespace holdfast::mrubyapi

#endif // HOLDFAST_MRUBYAPI_AUDIT_H
