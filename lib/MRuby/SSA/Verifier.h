//===- Verifier.h - Checking a graph against its specification ------------===//

#ifndef HOLDFAST_MRUBY_SSA_VERIFIER_H
#define HOLDFAST_MRUBY_SSA_VERIFIER_H

#include "MRuby/SSA/Graph.h"

namespace holdfast::mruby {

/// Fails with the first thing that is wrong, naming its block and node.
llvm::Error verify(const Graph &G);

} // namespace holdfast::mruby

#endif // HOLDFAST_MRUBY_SSA_VERIFIER_H
