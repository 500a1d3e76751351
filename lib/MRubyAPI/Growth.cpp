//===- Growth.cpp - Follow one arena entry along every path ---------------===//

#include "MRubyAPI/Growth.h"
#include "llvm/ADT/DepthFirstIterator.h"
#include "llvm/Analysis/ConstantFolding.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/InstIterator.h"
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

/// Whether the function may return what \p Call does.
static bool isReturned(const Flow &Values, CallBase &Call) {
  return any_of(Values.function(), [&](BasicBlock &BB) {
    auto *Return = dyn_cast<ReturnInst>(BB.getTerminator());
    Value *Result = Return ? Return->getReturnValue() : nullptr;
    auto *Phi = dyn_cast_or_null<PHINode>(Result);
    return Result == &Call ||
           (Phi && is_contained(Phi->incoming_values(), &Call)) ||
           is_contained(Values.originsOf(Result), &Call);
  });
}

Growth growthOf(const Flow &Values) {
  // Growth that is conditional twice over is not passed on. It is mostly a
  // rare case, and would put every loop in a large program under suspicion.
  Growth Worst = Growth::None;
  df_iterator_default_set<BasicBlock *> Growing;
  for (Instruction &I : instructions(Values.function())) {
    auto *Call = dyn_cast<CallBase>(&I);
    if (!Call || !growsArena(Values, *Call) ||
        !survives(Values, *Call, nullptr))
      continue;
    Growth Grows = Values.effects(*Call).Grows;
    if (Grows == Growth::Always) {
      Growing.insert(I.getParent());
      Worst = std::max(Worst, Growth::Sometimes);
    }
    if (isReturned(Values, *Call))
      Worst = std::max(Worst, Grows);
  }
  if (Growing.empty())
    return Worst;
  bool CanAvoid =
      any_of(depth_first_ext(&Values.function(), Growing), [](BasicBlock *BB) {
        return isa<ReturnInst>(BB->getTerminator());
      });
  return CanAvoid ? Worst : Growth::Always;
}

/// The value of \p V just after \p Store, if that alone decides it.
static Constant *valueAfter(Value *V, StoreInst &Store) {
  auto *I = dyn_cast<Instruction>(V);
  if (auto *Load = dyn_cast_or_null<LoadInst>(I))
    return isEquivalent(Load->getPointerOperand(), Store.getPointerOperand())
               ? dyn_cast<Constant>(Store.getValueOperand())
               : nullptr;
  if (!isa_and_present<CastInst, CmpInst, BinaryOperator>(I))
    return dyn_cast<Constant>(V);
  SmallVector<Constant *> Operands;
  for (Value *Operand : I->operands())
    if (!Operands.emplace_back(valueAfter(Operand, Store)))
      return nullptr;
  return ConstantFoldInstOperands(I, Operands, I->getDataLayout());
}

/// Macros such as MRB_ENSURE wrap a block in a loop whose step ends it.
static bool runsOnce(const Flow &Values, const Loop &L) {
  BasicBlock *Latch = L.getLoopLatch(), *Header = L.getHeader();
  auto *Step =
      Latch ? dyn_cast_or_null<StoreInst>(Latch->getTerminator()->getPrevNode())
            : nullptr;
  auto *Test = dyn_cast<BranchInst>(Header->getTerminator());
  if (!Step || !Test || !Test->isConditional())
    return false;
  Constant *Holds = valueAfter(Test->getCondition(), *Step);
  if (!Holds)
    return false;
  BasicBlock *Next = Test->getSuccessor(Holds->isNullValue());
  return !L.contains(Next) ||
         none_of(Values.edges(Next, Header),
                 [&](const Edge &E) { return L.contains(E.To); });
}

bool outlivesTurn(const Flow &Values, CallBase &Call, const Loop &L) {
  return !runsOnce(Values, L) && survives(Values, Call, &L);
}

} // namespace holdfast::mrubyapi
