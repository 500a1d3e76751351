//===- Parts.cpp - The functions that are compiled together ---------------===//

#include "MRuby/CodeGen/Parts.h"
#include "llvm/Support/xxhash.h"

using namespace llvm;

namespace holdfast::mruby {

/// Less does not pay for a module.
static constexpr size_t FewestNodes = 500;

/// Whether a part may end after \p G. A name is drawn like a lot, with a chance
/// in proportion to its function's size.
static bool winsLot(const Graph &G, size_t Nodes, const Linkage &Symbols) {
  const size_t UsualNodes = 1500;
  return xxh3_64bits(Symbols.nameOf(G.Body)) % UsualNodes < Nodes;
}

std::vector<Part> splitIntoParts(Part Whole, const Linkage &Symbols) {
  std::vector<Part> Parts;
  size_t First = 0, NodesOfCode = 0, NodesOfPart = 0;
  for (size_t Next = 1; Next < Whole.size(); ++Next) {
    const Graph &Last = *Whole[Next - 1];
    const Code &Following = Whole[Next]->Body;
    NodesOfCode += Last.Nodes.size();
    if (&Following == &Last.Body)
      continue;
    NodesOfPart += NodesOfCode;
    if ((winsLot(Last, std::exchange(NodesOfCode, 0), Symbols) &&
         NodesOfPart >= FewestNodes) ||
        &Following.File != &Last.Body.File) {
      Parts.push_back(Whole.slice(First, Next - First));
      First = Next;
      NodesOfPart = 0;
    }
  }
  Parts.push_back(Whole.drop_front(First));
  return Parts;
}

} // namespace holdfast::mruby
