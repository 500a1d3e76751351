//===- Paths.h - Joining the paths that have split ------------------------===//

#ifndef HOLDFAST_MRUBY_BUILD_PATHS_H
#define HOLDFAST_MRUBY_BUILD_PATHS_H

#include "MRuby/Build/VirtualObjects.h"

namespace holdfast::mruby {

class Paths {
public:
  Paths(GraphBuilder &B, VirtualObjects &Objects) : B(B), Objects(Objects) {}

  /// Follows a path on which each slot has what it had on one of \p Incoming.
  void merge(std::vector<State> Incoming);
  /// Splits on \p Condition, and merges the values of the two sides.
  Node *choose(Node *Condition, Likelihood Chance,
               llvm::function_ref<Node *()> Then,
               llvm::function_ref<Node *()> Else);

private:
  Node *mergeValues(llvm::ArrayRef<Node *> Values, Block &At);
  void agreeOnObjects(std::vector<State> &Incoming);

  GraphBuilder &B;
  VirtualObjects &Objects;
};

} // namespace holdfast::mruby

#endif // HOLDFAST_MRUBY_BUILD_PATHS_H
