//===- MergeSpares.cpp - One count of spared objects a block --------------===//

#include "MRuby/Passes/Passes.h"

using namespace llvm;

namespace holdfast::mruby {

void mergeSpares(Graph &G, const Traits & /*VM*/) {
  for (Block &Each : G.Blocks) {
    Node *First = nullptr;
    unsigned Total = 0;
    for (Node *N : Each.Nodes)
      if (N->Operation == Op::Spare) {
        First = First ? First : N;
        Total += N->get<payload::Count>().Objects;
      }
    if (!First)
      continue;
    First->Payload = payload::Count{Total};
    erase_if(Each.Nodes, [&](const Node *N) {
      return N->Operation == Op::Spare && N != First;
    });
  }
}

} // namespace holdfast::mruby
