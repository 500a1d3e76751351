//===- Arithmetic.h - Numbers, as the VM computes them --------------------===//

#ifndef HOLDFAST_MRUBY_BUILD_ARITHMETIC_H
#define HOLDFAST_MRUBY_BUILD_ARITHMETIC_H

#include "MRuby/Build/Attempts.h"

namespace holdfast::mruby {

class Arithmetic {
public:
  explicit Arithmetic(Operations &Ops) : Ops(Ops) {}

  Node *compareInts(Comparison How, Node *Left, Node *Right);
  /// As Integer#to_f converts.
  Node *roundToFloat(Node *Int);
  /// As Integer#<=> compares, with \p Left as its receiver.
  Node *compareAsMethod(Comparison How, Node *Left, Node *Right);
  Node *compareFloats(Comparison How, Node *Left, Node *Right);
  /// Adds a node that makes a Float.
  Node *newFloat(Op Operation, llvm::ArrayRef<Node *> Inputs,
                 payload::Any Payload = {});
  /// Converts a number, trying only the kinds that it is likely to be.
  Node *toFloat(Attempts &Ways, Node *Value, bool MayRound = true);

private:
  Node *fitsFloat(Node *Value);

  Operations &Ops;
};

} // namespace holdfast::mruby

#endif // HOLDFAST_MRUBY_BUILD_ARITHMETIC_H
