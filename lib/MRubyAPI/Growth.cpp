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
  /// A variable that this path has set to a constant, such as `done = TRUE`.
  PHINode *Variable = nullptr;
  Constant *Known = nullptr;

  auto key() const {
    return std::tie(Block, From, SavesAbove, Wrapped, Variable, Known);
  }
  bool operator<(const Path &Other) const { return key() < Other.key(); }
};

} // namespace

/// Whether mrb_hash_key_p is asked about the same key before \p Lookup.
static bool isKeyTested(const FunctionValues &Values, const CallBase &Lookup) {
  return any_of(instructions(Values.function()), [&](Instruction &I) {
    auto *Test = dyn_cast<CallBase>(&I);
    return Test &&
           Test->getCalledOperand()->getName().contains("mrb_hash_key_p") &&
           Values.dominators().dominates(Test, &Lookup) &&
           all_of(zip(Test->args(), Lookup.args()), [](auto Pair) {
             return isEquivalent(std::get<0>(Pair), std::get<1>(Pair));
           });
  });
}

bool growsArena(const FunctionValues &Values, const CallBase &Call) {
  const Effects &E = Values.effects(Call);
  if (E.Grows == Growth::None)
    return false;
  // A lookup leaves only the result of a default proc, which a Hash made here
  // does not have, and which a key that is present does not run.
  return E.Result != Source::Element ||
         !(Values.isPrivate(Values.containerOf(Call)) ||
           isKeyTested(Values, Call));
}

/// Whether the value that \p Call puts in the arena may be \p Tested.
static bool mayBeEntry(const FunctionValues &Values, CallBase &Call,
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

/// The value of \p V, if \p Leaf knows those of all that it is computed from.
static Constant *fold(Value *V, function_ref<Constant *(Value *)> Leaf) {
  if (!isa<CastInst, CmpInst, BinaryOperator>(V))
    return isa<Constant>(V) ? cast<Constant>(V) : Leaf(V);
  auto *I = cast<Instruction>(V);
  SmallVector<Constant *> Operands;
  for (Value *Operand : I->operands())
    if (!Operands.emplace_back(fold(Operand, Leaf)))
      return nullptr;
  return ConstantFoldInstOperands(I, Operands, I->getDataLayout());
}

/// The way out of \p BB, if its condition folds. Otherwise null.
static BasicBlock *foldBranch(BasicBlock *BB,
                              function_ref<Constant *(Value *)> Leaf) {
  auto *Test = dyn_cast<BranchInst>(BB->getTerminator());
  Constant *Holds = Test && Test->isConditional()
                        ? fold(Test->getCondition(), Leaf)
                        : nullptr;
  return Holds ? Test->getSuccessor(Holds->isNullValue()) : nullptr;
}

/// Takes \p P on to the block \p To of the loop \p L, if there is one.
static Path advance(const Path &P, BasicBlock *To, const Loop *L) {
  Path Next = P;
  Next.Block = To;
  Next.From = To->phis().empty() ? nullptr : P.Block;
  Next.Wrapped |= L && To == L->getHeader();
  if (P.Variable && P.Variable->getParent() == To)
    Next.Variable = nullptr;
  for (PHINode &Phi : To->phis()) {
    Value *Input = Phi.getIncomingValueForBlock(P.Block);
    if (L &&
        (Input == P.Variable || (!Next.Variable && isa<ConstantInt>(Input)))) {
      Next.Variable = &Phi;
      Next.Known = Input == P.Variable ? P.Known : cast<Constant>(Input);
    }
  }
  return Next;
}

/// Searches from \p Call, inside \p L if there is one, for a path that keeps
/// the entry until \p Call runs again or, without \p L, until a return.
static bool survives(const FunctionValues &Values, CallBase &Call,
                     const Loop *L) {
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
    BasicBlock *Only = foldBranch(P.Block, [&Here = P](Value *V) {
      return V == Here.Variable ? Here.Known : nullptr;
    });
    // Where the value is no object there was no entry. This also closes the
    // branch that allocates only while a variable is still nil.
    for (const Edge &E : Values.edges(P.Block, P.From)) {
      if ((L && !L->contains(E.To)) || (Only && E.To != Only) ||
          mayBeEntry(Values, Call, E.NoObject))
        continue;
      Path Next = advance(P, E.To, L);
      if (Seen.insert(Next).second)
        Work.push_back({Next, E.To->begin()});
    }
  }
  return false;
}

/// Whether the function may return what \p Call does.
static bool isReturned(const FunctionValues &Values, CallBase &Call) {
  return any_of(Values.function(), [&](BasicBlock &BB) {
    auto *Return = dyn_cast<ReturnInst>(BB.getTerminator());
    Value *Result = Return ? Return->getReturnValue() : nullptr;
    auto *Phi = dyn_cast_or_null<PHINode>(Result);
    return Result == &Call ||
           (Phi && is_contained(Phi->incoming_values(), &Call)) ||
           is_contained(Values.originsOf(Result), &Call);
  });
}

Growth growthOf(const FunctionValues &Values) {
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

/// Macros such as MRB_ENSURE wrap a block in a loop whose step ends it.
static bool runsOnce(const FunctionValues &Values, const Loop &L) {
  BasicBlock *Latch = L.getLoopLatch(), *Header = L.getHeader();
  auto *Step =
      Latch ? dyn_cast_or_null<StoreInst>(Latch->getTerminator()->getPrevNode())
            : nullptr;
  if (!Step)
    return false;
  BasicBlock *Next = foldBranch(Header, [&](Value *V) {
    auto *Load = dyn_cast<LoadInst>(V);
    return Load && isEquivalent(Load->getPointerOperand(),
                                Step->getPointerOperand())
               ? dyn_cast<Constant>(Step->getValueOperand())
               : nullptr;
  });
  if (!Next)
    return false;
  return !L.contains(Next) ||
         none_of(Values.edges(Next, Header),
                 [&](const Edge &E) { return L.contains(E.To); });
}

bool outlivesTurn(const FunctionValues &Values, CallBase &Call, const Loop &L) {
  return !runsOnce(Values, L) && survives(Values, Call, &L);
}

} // namespace holdfast::mrubyapi
