//===- TrueLines.h - Putting Ruby's lines into an object file -------------===//

#ifndef HOLDFAST_MRUBYDRIVER_TRUELINES_H
#define HOLDFAST_MRUBYDRIVER_TRUELINES_H

#include "MRuby/CodeGen/Lines.h"

namespace holdfast::mruby {

/// Overwrites the stand-ins in the DWARF of \p Object. Nothing moves.
llvm::Error writeTrueLines(std::string &Object, const LineStandIns &StandIns);

} // namespace holdfast::mruby

#endif // HOLDFAST_MRUBYDRIVER_TRUELINES_H
