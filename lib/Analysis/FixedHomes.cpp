//===- FixedHomes.cpp - The plan with a slot for every local --------------===//
//
// The textbook shadow stack. A function pushes all its homes on entry and
// empties them. A value goes to its home when it is defined, and is read from
// there by each use. Before a safepoint, the homes of dead values are emptied.
//
//===----------------------------------------------------------------------===//

#include "Analysis/RootPlan.h"
#include "llvm/ADT/BitVector.h"
#include "llvm/IR/CFG.h"
#include "llvm/IR/Instructions.h"

using namespace llvm;

namespace holdfast {

/// Up to this many homes, a safepoint empties all the dead ones. Beyond it the
/// code would grow quadratically, so those that are empty already are skipped.
static constexpr unsigned MaxHomesClearedBlindly = 32;

/// The first instruction at which \p V is available and the frame is pushed.
static Instruction *getStorePoint(Value *V, Instruction *FrameStart) {
  auto *I = dyn_cast<Instruction>(V);
  if (!I || (I->getParent()->isEntryBlock() && I->comesBefore(FrameStart)))
    return FrameStart;
  return &**I->getInsertionPointAfterDef();
}

/// For each safepoint, the homes that may have been filled since the last one.
static std::vector<SmallVector<unsigned>>
findFilledHomes(const Liveness &Live, const RootPlan &Plan) {
  ArrayRef<Safepoint> All = Live.safepoints();
  DenseMap<Value *, SmallVector<const Safepoint *>> Crossed;
  for (const Safepoint &S : All)
    for (const LiveValue &Root : S.Live)
      Crossed[Root.V].push_back(&S);

  std::vector<SmallVector<unsigned>> Filled(All.size());
  for (auto [V, Home] : Plan.Homes) {
    SmallPtrSet<BasicBlock *, 8> Seen;
    SmallVector<BasicBlock *> Pending;
    auto FillNext = [&, Home = Home](BasicBlock *BB, const Safepoint *Next) {
      if (Next != Live.safepoints(*BB).end())
        Filled[Next - All.data()].push_back(Home);
      else
        append_range(Pending, successors(BB));
    };

    BasicBlock *Defining = getDefiningBlock(V);
    auto *Definition = dyn_cast<Instruction>(V);
    FillNext(
        Defining,
        partition_point(Live.safepoints(*Defining), [&](const Safepoint &S) {
          return Definition && !Definition->comesBefore(S.Call);
        }));
    for (const Safepoint *S : Crossed.lookup(V))
      FillNext(S->Call->getParent(), S + 1);
    while (!Pending.empty())
      if (BasicBlock *BB = Pending.pop_back_val(); Seen.insert(BB).second)
        FillNext(BB, Live.safepoints(*BB).begin());
  }
  return Filled;
}

RootPlan planFixedHomes(Function &F, const Liveness &Live) {
  RootPlan Plan;
  for (Value *V : Live.values())
    if (auto *Call = dyn_cast<CallInst>(V); !Call || !Call->isMustTailCall())
      Plan.Homes[V] = Plan.NumSlots++;

  Instruction *Start = getFrameStart(F);
  Steps Prologue = {{Step::Push}};
  for (unsigned Home : seq(Plan.NumSlots))
    Prologue.push_back({Step::Clear, Home});
  Plan.Points.push_back({Start, std::move(Prologue)});
  for (auto [V, Home] : Plan.Homes)
    Plan.Points.push_back({getStorePoint(V, Start), {{Step::Store, Home, V}}});
  for (BasicBlock &BB : F)
    if (Instruction *End = getFrameEnd(BB))
      Plan.Points.push_back({End, {{Step::Pop}}});

  bool Blind = Plan.NumSlots <= MaxHomesClearedBlindly;
  std::vector<SmallVector<unsigned>> Filled;
  if (!Blind)
    Filled = findFilledHomes(Live, Plan);
  for (auto [Index, S] : enumerate(Live.safepoints())) {
    SafepointPlan &Here = Plan.Safepoints.emplace_back();
    Here.Call = S.Call;
    if (S.Call->isMustTailCall())
      continue;
    BitVector Dead(Plan.NumSlots, Blind);
    if (!Blind)
      for (unsigned Home : Filled[Index])
        Dead.set(Home);
    for (const LiveValue &Root : S.Live) {
      Here.Held.push_back({Root.V, Plan.Homes.lookup(Root.V)});
      Dead.reset(Here.Held.back().Slot);
    }
    for (unsigned Home : Dead.set_bits())
      Here.Before.push_back({Step::Clear, Home});
  }
  return Plan;
}

} // namespace holdfast
