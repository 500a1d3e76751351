//===- Dominance.h - Which blocks lie on every path to another ------------===//

#ifndef HOLDFAST_MRUBY_SSA_DOMINANCE_H
#define HOLDFAST_MRUBY_SSA_DOMINANCE_H

#include "MRuby/SSA/Graph.h"

namespace holdfast::mruby {

class Dominance {
public:
  /// Each block but the first must have a predecessor that comes before it.
  explicit Dominance(const Graph &G);

  /// A block dominates itself.
  bool dominates(const Block &Above, const Block &Below) const {
    return Start[Below.Id] - Start[Above.Id] < Size[Above.Id];
  }

private:
  /// The blocks that one dominates are a run of the tree's preorder.
  std::vector<unsigned> Start, Size;
};

} // namespace holdfast::mruby

#endif // HOLDFAST_MRUBY_SSA_DOMINANCE_H
