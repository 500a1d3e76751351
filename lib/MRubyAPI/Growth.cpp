//===- Growth.cpp - Follow one arena entry along every path ---------------===//

#include "MRubyAPI/Growth.h"
#include "llvm/Analysis/LoopInfo.h"
#include <set>

using namespace llvm;

namespace holdfast::mrubyapi {
namespace {

struct Path {
  BasicBlock *Block;
  BasicBlock *From;
  /// The saves made since the entry. Restoring these keeps it.
  uint64_t SavesAbove;
  /// Whether the loop has begun its next turn.
  bool Wrapped;

  auto key() const { return std::tie(Block, From, SavesAbove, Wrapped); }
  bool operator<(const Path &Other) const { return key() < Other.key(); }
};

} // namespace

bool growsArena(const Flow &Values, const CallBase &Call) {
  const Effects &E = Values.effects(Call);
  // A Hash made here has no default proc whose result could be left.
  return E.Grows != Growth::None &&
         !(E.Result == Source::Element &&
           Values.isPrivate(Values.containerOf(Call)));
}

/// Whether the value that \p Call puts in the arena may be \p Tested.
static bool mayBeEntry(const Flow &Values, CallBase &Call,
                       const Value *Tested) {
  if (!Tested)
    return false;
  const Effects &E = Values.effects(Call);
  if (std::optional<unsigned> Index = E.find(Protected))
    return Values.holderOf(Call.getArgOperand(*Index)) == Tested;
  if (E.Grows == Growth::IfTrue)
    return Tested == &Call;
  return is_contained(Values.originsOf(Tested), &Call);
}

/// Searches from \p Call, inside \p L if there is one, for a path that keeps
/// the entry until \p Call runs again or, without \p L, until a return.
static bool survives(const Flow &Values, CallBase &Call, const Loop *L) {
  std::set<Path> Seen;
  SmallVector<std::pair<Path, BasicBlock::iterator>> Work = {
      {{Call.getParent(), nullptr, 0, false}, std::next(Call.getIterator())}};
  while (!Work.empty()) {
    auto [P, First] = Work.pop_back_val();
    bool Dropped = false;
    for (Instruction &I : make_range(First, P.Block->end())) {
      if (L ? &I == &Call && P.Wrapped : isa<ReturnInst>(I))
        return true;
      P.SavesAbove |= Values.saveBit(&I);
      if (const Value *Index = Values.restoredIndex(I))
        Dropped = !(P.SavesAbove & Values.saveBit(Index));
      else if (const auto *Other = dyn_cast<CallBase>(&I))
        Dropped = Values.effects(*Other).RestoresOuter;
      if (Dropped)
        break;
    }
    if (Dropped)
      continue;
    // Where the value is no object there was no entry. This also closes the
    // branch that allocates only while a variable is still nil.
    for (const Edge &E : Values.edges(P.Block, P.From)) {
      if ((L && !L->contains(E.To)) || mayBeEntry(Values, Call, E.NoObject))
        continue;
      Path Next = {E.To, E.To->phis().empty() ? nullptr : P.Block, P.SavesAbove,
                   P.Wrapped || (L && E.To == L->getHeader())};
      if (Seen.insert(Next).second)
        Work.push_back({Next, E.To->begin()});
    }
  }
  return false;
}

bool outlivesFunction(const Flow &Values, CallBase &Call) {
  return survives(Values, Call, nullptr);
}

bool outlivesTurn(const Flow &Values, CallBase &Call, const Loop &L) {
  return survives(Values, Call, &L);
}

} // namespace holdfast::mrubyapi
