//===- ChooseBoxes.cpp - The Floats that are needed as values -------------===//
//
// Where some Floats are objects, a Float must be the same object wherever it is
// used. So each that is used as more than a number is boxed where it is made.
//
//===----------------------------------------------------------------------===//

#include "MRuby/Passes/Passes.h"

using namespace llvm;

namespace holdfast::mruby {

/// Whether an operand's identity may matter to the node.
static bool takesValue(const Node &N, size_t Operand) {
  return N.specification().operand(Operand) != Sort::Float &&
         N.Operation != Op::HasType && N.Operation != Op::IsUndefined;
}

/// Whether a Float is one of its inputs, and so the same object.
static bool passesOn(const Node &N) {
  return N.Ty == type::Float &&
         (N.Operation == Op::Phi || N.Operation == Op::Refine);
}

void chooseBoxes(Graph &G, const Traits &VM) {
  if (!VM.HasHeapFloats)
    return;
  SmallVector<Node *> Work;
  for (const Block &Each : G.Blocks)
    for (const Node *N : Each.all())
      for (auto [Operand, Input] : enumerate(N->Inputs))
        if (takesValue(*N, Operand) && !passesOn(*N))
          Work.push_back(Input);
  while (!Work.empty())
    if (Node *N = Work.pop_back_val();
        N->Ty == type::Float && !N->isConstant() &&
        !std::exchange(N->NeedsBox, true) && passesOn(*N))
      append_range(Work, N->Inputs);
}

} // namespace holdfast::mruby
