//===- Parts.h - The functions that are compiled together -----------------===//
//
// A part is the grain of parallel and of cached compilation. So its bounds must
// depend only on what is near them, or one edit would move them all.
//
//===----------------------------------------------------------------------===//

#ifndef HOLDFAST_MRUBY_CODEGEN_PARTS_H
#define HOLDFAST_MRUBY_CODEGEN_PARTS_H

#include "MRuby/CodeGen/Linkage.h"
#include "MRuby/SSA/Graph.h"

namespace holdfast::mruby {

/// Graphs in the order of their codes. Both functions of a code are in one.
using Part = llvm::ArrayRef<std::unique_ptr<Graph>>;

/// Gives at least one part, which is empty if \p Whole is.
std::vector<Part> splitIntoParts(Part Whole, const Linkage &Symbols);

} // namespace holdfast::mruby

#endif // HOLDFAST_MRUBY_CODEGEN_PARTS_H
