//===- RootPlan.cpp - Where a function's roots go -------------------------===//
//
// Planning has three parts. Values that never meet at a safepoint share a slot.
// The blocks that lie between two hot safepoints keep the frame, and say which
// values they want stored on the way in. Last, a forward analysis of what each
// slot holds gives the stores and clears. Only the first and last bear on
// correctness: the middle one moves cost about.
//
//===----------------------------------------------------------------------===//

#include "Analysis/RootPlan.h"
#include "Analysis/HotPaths.h"
#include "IR/Operations.h"
#include "llvm/ADT/BitVector.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/SmallBitVector.h"
#include "llvm/IR/CFG.h"
#include <set>

using namespace llvm;

namespace holdfast {
namespace {

/// What is known to be in a slot.
struct Content {
  enum Kind { Garbage, SomeValue, Empty, Known };
  Kind Is = Garbage;
  Value *V = nullptr;

  /// Keeps what is true of \p Other too, and returns whether that is less.
  bool meet(Content Other) {
    if (Is == Other.Is && V == Other.V)
      return false;
    Kind Old = Is;
    *this = {std::min({Is, Other.Is, SomeValue})};
    return Is != Old;
  }
};

/// The slots' contents. There are none while the frame is not pushed.
using FrameState = std::optional<std::vector<Content>>;

/// A set of blocks that is emptied in constant time.
class BlockSet {
public:
  explicit BlockSet(const Function &F) : Stamps(F.getMaxBlockNumber()) {}
  void clear() { ++Now; }
  bool insert(const BasicBlock *BB) {
    return std::exchange(Stamps[BB->getNumber()], Now) != Now;
  }
  bool contains(const BasicBlock *BB) const {
    return Stamps[BB->getNumber()] == Now;
  }

private:
  std::vector<unsigned> Stamps;
  unsigned Now = 1;
};

/// Whether code can be put on the edges that leave \p BB.
bool hasSplittableEdges(const BasicBlock *BB) {
  return !isa<IndirectBrInst, CallBrInst>(BB->getTerminator());
}

class Planner {
public:
  Planner(Function &F, const Liveness &Live, const RootPolicy &Policy);
  RootPlan run();

private:
  struct BlockInfo {
    unsigned Order = 0;
    /// Whether a hot edge leads back to the block.
    bool StartsLoop = false;
    bool TakesEdgeSteps = true;
    bool EnteredWithFrame = false;
    bool LeftWithFrame = false;
    /// The block's last safepoint that needs the frame, if any.
    const Safepoint *LastNeed = nullptr;
    /// The values that are in their slots on every edge into the block.
    SmallVector<Value *, 0> Wanted;
    bool Visited = false;
    FrameState OnEntry;
  };

  BlockInfo &info(const BasicBlock *BB) { return Blocks[BB->getNumber()]; }
  bool needsFrame(const Safepoint &S) const;
  bool isDeadEnd(const BasicBlock &BB) const;

  void assignSlots();
  SmallVector<BasicBlock *> findBetween(ArrayRef<const Safepoint *> Sites,
                                        const BasicBlock *Barrier);
  void placeFrame();
  void placeEarlyStores(Value *V, ArrayRef<const Safepoint *> Sites);
  void solveContents();

  void push(FrameState &State, Steps &Out) const;
  void store(Value *V, FrameState &State, Steps &Out) const;
  void clear(unsigned Slot, FrameState &State, Steps &Out) const;
  void clearGarbage(FrameState &State, Steps &Out) const;
  SafepointPlan crossSafepoint(const Safepoint &S, FrameState &State);
  Steps crossEdge(BasicBlock *To, FrameState &State);
  void crossBlock(BasicBlock *BB, RootPlan &Out,
                  function_ref<void(BasicBlock *, FrameState &)> Arrive);

  Function &F;
  const Liveness &Live;
  const RootPolicy &Policy;
  HotPaths Hot;
  std::vector<BlockInfo> Blocks;
  /// The safepoints at which each value must be in the frame.
  MapVector<Value *, SmallVector<const Safepoint *>> Demands;
  DenseMap<const Value *, unsigned> SlotOf;
  unsigned NumSlots = 0;
  BlockSet Before, After, Certain;
};

Planner::Planner(Function &F, const Liveness &Live, const RootPolicy &Policy)
    : F(F), Live(Live), Policy(Policy), Hot(F, !Policy.SpillsWhenCold),
      Blocks(F.getMaxBlockNumber()), Before(F), After(F), Certain(F) {
  for (auto [Order, BB] : enumerate(Live.blocks()))
    info(BB).Order = Order;
  for (BasicBlock *BB : Live.blocks()) {
    BlockInfo &Info = info(BB);
    Info.TakesEdgeSteps = all_of(predecessors(BB), hasSplittableEdges);
    Info.StartsLoop = any_of(Hot.predecessors(*BB), [&](BasicBlock *Pred) {
      return info(Pred).Order >= Info.Order;
    });
    for (const Safepoint &S : Live.safepoints(*BB)) {
      if (!needsFrame(S))
        continue;
      Info.LastNeed = &S;
      for (const LiveValue &Root : S.Live)
        Demands[Root.V].push_back(&S);
    }
  }
}

bool Planner::needsFrame(const Safepoint &S) const {
  return !S.Live.empty() && Hot.isHot(*S.Call);
}

/// Whether nothing in or after \p BB can tell if the frame is there.
bool Planner::isDeadEnd(const BasicBlock &BB) const {
  return isa<UnreachableInst>(BB.getTerminator()) &&
         Live.safepoints(BB).empty();
}

void Planner::assignSlots() {
  std::vector<BitVector> Taken(Live.safepoints().size());
  auto TakenAt = [&](const Safepoint *S) -> BitVector & {
    return Taken[S - Live.safepoints().data()];
  };
  for (auto &[V, Sites] : Demands) {
    BitVector Busy(NumSlots + 1);
    for (const Safepoint *S : Sites)
      Busy |= TakenAt(S);
    unsigned Slot = Busy.find_first_unset();
    SlotOf[V] = Slot;
    NumSlots = std::max(NumSlots, Slot + 1);
    for (const Safepoint *S : Sites) {
      TakenAt(S).resize(NumSlots);
      TakenAt(S).set(Slot);
    }
  }
  if (NumSlots != 0)
    NumSlots += Policy.SpareSlots;
}

/// The blocks that are entered on a hot path from one of \p Sites to another,
/// which does not enter \p Barrier. They are left in \c After too.
SmallVector<BasicBlock *>
Planner::findBetween(ArrayRef<const Safepoint *> Sites,
                     const BasicBlock *Barrier) {
  Before.clear();
  After.clear();
  SmallVector<BasicBlock *> Starts;
  for (const Safepoint *S : Sites)
    if (Starts.empty() || Starts.back() != S->Call->getParent())
      Starts.push_back(S->Call->getParent());

  SmallVector<BasicBlock *> Pending = Starts;
  while (!Pending.empty())
    if (BasicBlock *BB = Pending.pop_back_val();
        BB != Barrier && Before.insert(BB))
      append_range(Pending, Hot.predecessors(*BB));

  SmallVector<BasicBlock *> Between;
  for (Pending = Starts; !Pending.empty();)
    for (BasicBlock *Succ : Hot.successors(*Pending.pop_back_val()))
      if (Before.contains(Succ) && info(Succ).TakesEdgeSteps &&
          After.insert(Succ)) {
        Between.push_back(Succ);
        Pending.push_back(Succ);
      }
  return Between;
}

void Planner::placeFrame() {
  if (Policy.PushesOnEntry) {
    for (BlockInfo &Info : Blocks)
      Info.EnteredWithFrame = Info.LeftWithFrame = true;
    return;
  }

  SmallVector<const Safepoint *> Sites;
  for (BasicBlock *BB : Live.blocks())
    if (info(BB).LastNeed)
      Sites.push_back(info(BB).LastNeed);
  for (BasicBlock *BB : findBetween(Sites, nullptr))
    info(BB).EnteredWithFrame = true;

  for (BasicBlock *BB : Live.blocks()) {
    BlockInfo &Info = info(BB);
    bool Keeps = hasSplittableEdges(BB);
    if (Hot.isHot(*BB)) {
      Keeps &= any_of(Hot.successors(*BB), [&](BasicBlock *Succ) {
        return info(Succ).EnteredWithFrame;
      });
    } else {
      // A cold block takes things as it finds them.
      Info.EnteredWithFrame =
          Info.TakesEdgeSteps &&
          all_of(predecessors(BB), [&](BasicBlock *Pred) {
            return info(Pred).Order >= Info.Order || info(Pred).LeftWithFrame;
          });
    }
    Info.LeftWithFrame = Keeps && (Info.EnteredWithFrame || Info.LastNeed);
  }
}

/// A value is stored just before the first safepoint that needs it. Where paths
/// that have stored it join paths that have not, that would repeat the store,
/// so the latter store it on the way in: if it is then certain to be needed, or
/// the join starts a loop.
void Planner::placeEarlyStores(Value *V, ArrayRef<const Safepoint *> Sites) {
  SmallVector<BasicBlock *> Between = findBetween(Sites, getDefiningBlock(V));
  sort(Between, [&](BasicBlock *A, BasicBlock *B) {
    return info(A).Order > info(B).Order;
  });
  Certain.clear();
  for (const Safepoint *S : Sites)
    if (After.contains(S->Call->getParent()))
      Certain.insert(S->Call->getParent());
  for (BasicBlock *BB : Between)
    if (info(BB).StartsLoop)
      Certain.insert(BB);

  auto IsCertain = [&](BasicBlock *BB) { return Certain.contains(BB); };
  for (BasicBlock *BB : Between) {
    if (all_of(Hot.successors(*BB), IsCertain))
      Certain.insert(BB);
    if (IsCertain(BB) && !BB->getSinglePredecessor())
      info(BB).Wanted.push_back(V);
  }
}

void Planner::push(FrameState &State, Steps &Out) const {
  if (State)
    return;
  State.emplace(NumSlots);
  Out.push_back({Step::Push});
}

void Planner::store(Value *V, FrameState &State, Steps &Out) const {
  unsigned Slot = SlotOf.at(V);
  if ((*State)[Slot].V == V)
    return;
  (*State)[Slot] = {Content::Known, V};
  Out.push_back({Step::Store, Slot, V});
}

void Planner::clear(unsigned Slot, FrameState &State, Steps &Out) const {
  if ((*State)[Slot].Is == Content::Empty)
    return;
  (*State)[Slot] = {Content::Empty};
  Out.push_back({Step::Clear, Slot});
}

void Planner::clearGarbage(FrameState &State, Steps &Out) const {
  for (unsigned Slot : seq(NumSlots))
    if ((*State)[Slot].Is == Content::Garbage)
      clear(Slot, State, Out);
}

SafepointPlan Planner::crossSafepoint(const Safepoint &S, FrameState &State) {
  SafepointPlan Plan{S.Call, {}, {}, {}};
  if (needsFrame(S)) {
    push(State, Plan.Before);
    for (const LiveValue &Root : S.Live)
      store(Root.V, State, Plan.Before);
  }

  SmallBitVector InUse(NumSlots);
  for (const LiveValue &Root : S.Live) {
    auto Slot = SlotOf.find(Root.V);
    if (State && Slot != SlotOf.end() && (*State)[Slot->second].V == Root.V) {
      Plan.Held.push_back({Root.V, Slot->second});
      InUse.set(Slot->second);
    } else {
      Plan.Spilled.push_back(Root.V);
    }
  }
  if (!State)
    return Plan;

  if (Policy.ClearsDeadSlots)
    for (unsigned Slot : InUse.flip().set_bits())
      clear(Slot, State, Plan.Before);
  else
    clearGarbage(State, Plan.Before);
  // The frame may have been popped and overwritten before a second return.
  if (S.Call->hasFnAttr(Attribute::ReturnsTwice))
    State.emplace(NumSlots);

  const BlockInfo &Info = info(S.Call->getParent());
  Plan.PopsAfter = &S == Info.LastNeed && !Info.LeftWithFrame;
  if (Plan.PopsAfter)
    State.reset();
  return Plan;
}

Steps Planner::crossEdge(BasicBlock *To, FrameState &State) {
  const BlockInfo &Info = info(To);
  Steps Out;
  if (isDeadEnd(*To)) {
    State.reset();
  } else if (Info.EnteredWithFrame) {
    push(State, Out);
    for (Value *V : Info.Wanted)
      store(V, State, Out);
    if (Info.TakesEdgeSteps)
      clearGarbage(State, Out);
  } else if (State) {
    State.reset();
    Out.push_back({Step::Pop});
  }
  return Out;
}

/// Adds the steps in and just after \p BB to \p Out, and tells \p Arrive the
/// state in which each successor is entered.
void Planner::crossBlock(
    BasicBlock *BB, RootPlan &Out,
    function_ref<void(BasicBlock *, FrameState &)> Arrive) {
  FrameState State = info(BB).OnEntry;
  if (BB->isEntryBlock() && Policy.PushesOnEntry) {
    PointPlan &Start = Out.Points.emplace_back(PointPlan{getFrameStart(F), {}});
    push(State, Start.Here);
    clearGarbage(State, Start.Here);
  }

  auto PopBefore = [&](Instruction *I) {
    if (State)
      Out.Points.push_back({I, {{Step::Pop}}});
    State.reset();
  };
  Instruction *End = getFrameEnd(*BB);
  for (const Safepoint &S : Live.safepoints(*BB)) {
    if (S.Call == End)
      PopBefore(End);
    Out.Safepoints.push_back(crossSafepoint(S, State));
  }
  if (End)
    PopBefore(End);
  else if (!hasSplittableEdges(BB) && !info(BB).LeftWithFrame)
    PopBefore(BB->getTerminator());

  SmallPtrSet<BasicBlock *, 4> Likely(from_range, Hot.successors(*BB));
  for (BasicBlock *To :
       SmallSetVector<BasicBlock *, 4>(from_range, successors(BB))) {
    FrameState Next = State;
    if (Steps Along = crossEdge(To, Next); !Along.empty())
      Out.Edges.push_back({BB, To, !Likely.contains(To), std::move(Along)});
    Arrive(To, Next);
  }
}

void Planner::solveContents() {
  std::set<unsigned> Pending = {0};
  auto Arrive = [&](BasicBlock *BB, FrameState &State) {
    BlockInfo &Info = info(BB);
    bool Changed = !std::exchange(Info.Visited, true);
    if (Changed)
      Info.OnEntry = std::move(State);
    else if (State)
      for (auto [Old, New] : zip_equal(*Info.OnEntry, *State))
        Changed |= Old.meet(New);
    if (Changed)
      Pending.insert(Info.Order);
  };
  // Whole sweeps in order visit a loop's blocks once for all its back edges.
  for (unsigned Next = 0; !Pending.empty();) {
    auto Found = Pending.lower_bound(Next);
    Next = Pending.extract(Found == Pending.end() ? Pending.begin() : Found)
               .value();
    RootPlan Discarded;
    crossBlock(Live.blocks()[Next++], Discarded, Arrive);
  }
}

RootPlan Planner::run() {
  assignSlots();
  placeFrame();
  for (auto &[V, Sites] : Demands)
    placeEarlyStores(V, Sites);
  if (NumSlots != 0 || Policy.PushesOnEntry)
    solveContents();

  RootPlan Plan;
  Plan.NumSlots = NumSlots;
  for (BasicBlock *BB : Live.blocks())
    crossBlock(BB, Plan, [](BasicBlock *, FrameState &) {});
  return Plan;
}

} // namespace

RootPlan planRoots(Function &F, const Liveness &Live,
                   const RootPolicy &Policy) {
  return Planner(F, Live, Policy).run();
}

Instruction *getFrameStart(Function &F) {
  // Pushing splits the block, and the allocas must stay in its first part.
  for (Instruction &I : reverse(F.getEntryBlock()))
    if (getOperationCalled(&I) == Operation::SetRootTop)
      return I.getNextNode();
  return &*F.getEntryBlock().getFirstNonPHIOrDbgOrAlloca();
}

Instruction *getFrameEnd(BasicBlock &BB) {
  if (CallInst *TailCall = BB.getTerminatingMustTailCall())
    return TailCall;
  Instruction *Last = BB.getTerminator();
  return isa<ReturnInst, ResumeInst>(Last) ? Last : nullptr;
}

} // namespace holdfast
