//===- SettleRegisters.cpp - Variables that stay where they are -----------===//
//
// Leaves the variables that are never assigned on the VM's stack. Then no call
// has to store or root them, and no exit to restore them.
//
//===----------------------------------------------------------------------===//

#include "MRuby/Passes/Passes.h"

using namespace llvm;

namespace holdfast::mruby {

/// Whether storing the parameters saves more than it costs.
static bool isWorthSettling(const Graph &G) {
  const size_t FewExits = 8;
  return G.Resumes || G.MakesCalls ||
         (G.SlotsNeeded && G.States.size() > FewExits);
}

void settleRegisters(Graph &G, const Traits & /*VM*/) {
  // They are there already, though other code may assign all but self.
  if (G.StoredRegisters) {
    if (Node *Self = G.Blocks.front().Nodes.front(); !G.Resumes)
      Self->IsSettled = true;
    return;
  }
  if (!isWorthSettling(G))
    return;
  auto IsSettled = [&](unsigned Slot) {
    return Slot < G.Unassigned.size() && G.Unassigned[Slot];
  };
  for (FrameState &State : G.States)
    erase_if(State.Slots, [&](auto Entry) { return IsSettled(Entry.first); });
  for (Block &Each : G.Blocks)
    erase_if(Each.Nodes, [&](const Node *N) {
      return N->Operation == Op::StoreRegister && IsSettled(N->slot());
    });

  std::vector<Node *> &Entry = G.Blocks.front().Nodes;
  for (Node *N : std::exchange(Entry, {})) {
    Entry.push_back(N);
    if (N->Operation != Op::Parameter || !IsSettled(N->slot()))
      continue;
    N->IsSettled = N->slot() < G.Body.Source.NumLocals;
    Entry.push_back(G.createNode(Op::StoreRegister, type::None, N,
                                 payload::Slot{N->slot()}));
  }
}

} // namespace holdfast::mruby
