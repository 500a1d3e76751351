//===- Passes.h - What is done to a graph once it is whole ----------------===//
//
// The builder optimises as it goes. What needs all of a graph is a pass.
//
//===----------------------------------------------------------------------===//

#ifndef HOLDFAST_MRUBY_PASSES_PASSES_H
#define HOLDFAST_MRUBY_PASSES_PASSES_H

#include "MRuby/SSA/Graph.h"
#include "MRuby/Target/Library.h"

namespace holdfast::mruby {

void settleRegisters(Graph &G, const Traits &VM);
void mergeSpares(Graph &G, const Traits &VM);
void chooseBoxes(Graph &G, const Traits &VM);

struct GraphPass {
  llvm::StringLiteral Name;
  void (*Run)(Graph &, const Traits &);
};

/// In the order in which they run.
inline constexpr GraphPass GraphPasses[] = {
    {"settle-registers", settleRegisters},
    {"merge-spares", mergeSpares},
    {"choose-boxes", chooseBoxes},
};

} // namespace holdfast::mruby

#endif // HOLDFAST_MRUBY_PASSES_PASSES_H
