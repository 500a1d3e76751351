//===- Dominance.cpp - Which blocks lie on every path to another ----------===//

#include "MRuby/SSA/Dominance.h"
#include "llvm/ADT/Sequence.h"

using namespace llvm;

namespace holdfast::mruby {

/// Each block's immediate dominator, by Cooper, Harvey and Kennedy's method.
static std::vector<unsigned> findParents(const Graph &G) {
  const unsigned Unknown = ~0U;
  std::vector<unsigned> Parent(G.Blocks.size(), Unknown);
  auto Meet = [&](unsigned Left, unsigned Right) {
    while (Left != Right) {
      unsigned &Later = Left > Right ? Left : Right;
      Later = Parent[Later];
    }
    return Left;
  };
  Parent[0] = 0;
  for (bool Changed = true; std::exchange(Changed, false);)
    for (const Block &Each : drop_begin(G.Blocks)) {
      unsigned Common = Unknown;
      for (const Block *From : Each.Predecessors)
        if (Parent[From->Id] != Unknown)
          Common = Common == Unknown ? From->Id : Meet(Common, From->Id);
      Changed |= std::exchange(Parent[Each.Id], Common) != Common;
    }
  return Parent;
}

Dominance::Dominance(const Graph &G)
    : Start(G.Blocks.size(), 0), Size(G.Blocks.size(), 1) {
  std::vector<unsigned> Parent = findParents(G), Used(G.Blocks.size(), 1);
  auto Others = seq<unsigned>(1, G.Blocks.size());
  for (unsigned Id : reverse(Others))
    Size[Parent[Id]] += Size[Id];
  for (unsigned Id : Others) {
    Start[Id] = Start[Parent[Id]] + Used[Parent[Id]];
    Used[Parent[Id]] += Size[Id];
  }
}

} // namespace holdfast::mruby
