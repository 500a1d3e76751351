//===- Hints.h - What a node's value is likely to be ----------------------===//

#ifndef HOLDFAST_MRUBY_BUILD_HINTS_H
#define HOLDFAST_MRUBY_BUILD_HINTS_H

#include "MRuby/SSA/Graph.h"

namespace holdfast::mruby {

/// The value's prediction, cut down to what its type allows.
Prediction hint(const Node *Value);
/// The kinds that a value is likely to have.
Type guess(const Node *Value);
/// The same without nil, which most variables hold at some time.
inline Type guessUnlessNil(const Node *Value) {
  return guess(Value) & ~type::Nil;
}
/// Gives \p Value the hint, unless it has a better one, and returns it.
Node *predict(Node *Value, const Prediction &Hint);
/// What both allow, or else \p Trusted.
Prediction intersect(const Prediction &Trusted, const Prediction &Other);
/// What the analysis has for a container's elements, if anything.
const Prediction *elementHint(Graph &G, const Node *Container);

} // namespace holdfast::mruby

#endif // HOLDFAST_MRUBY_BUILD_HINTS_H
