//===- Printer.h - The SSA as text ----------------------------------------===//

#ifndef HOLDFAST_MRUBY_SSA_PRINTER_H
#define HOLDFAST_MRUBY_SSA_PRINTER_H

#include "MRuby/SSA/Graph.h"

namespace holdfast::mruby {

/// Numbers values in the order in which they are printed, so that the text
/// shows only what a function does and not how it was built.
class Printer {
public:
  Printer(const Graph &G, llvm::raw_ostream &OS);

  void printGraph();
  void printNode(const Node &N);

private:
  void printOperand(const Node *N);
  void printOperands(llvm::ArrayRef<Node *> Operands);
  void printState(const FrameState &State);
  void printObject(const VirtualObject &Object);

  const Graph &G;
  llvm::raw_ostream &OS;
  llvm::DenseMap<const Node *, unsigned> Values, Objects;
};

} // namespace holdfast::mruby

#endif // HOLDFAST_MRUBY_SSA_PRINTER_H
