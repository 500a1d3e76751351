//===- Fate.cpp - Follow one value along every path -----------------------===//

#include "MRubyAPI/Fate.h"
#include "llvm/IR/Module.h"
#include <deque>
#include <set>

using namespace llvm;

namespace holdfast::mrubyapi {
namespace {

/// How a value stands, apart from the arena.
enum class Link {
  Linked,  ///< Still where it was read from.
  Exposed, ///< May have been unlinked.
  Loose,   ///< In no container.
  Freed,   ///< May have been collected.
};

/// A holder, and for a local variable the byte offset in it.
using Cell = std::pair<Value *, int64_t>;
constexpr int64_t AnyOffset = -1;

struct Path {
  BasicBlock *Block = nullptr;
  BasicBlock *From = nullptr;
  SmallVector<Cell, 4> Cells;
  Link Standing = Link::Linked;
  bool InArena = false;
  /// The saves made since it entered the arena. Restoring these keeps it.
  uint64_t SavesAbove = 0;
  /// The pointer parameter that it has been written through.
  Argument *Output = nullptr;
  Story Steps;

  auto key() const {
    return std::tie(Block, From, Standing, InArena, SavesAbove, Output, Cells);
  }
  bool operator<(const Path &Other) const { return key() < Other.key(); }
  bool holds(const Value *Holder) const {
    return Holder && is_contained(make_first_range(Cells), Holder);
  }
  void forget(const Value *Holder) {
    erase_if(Cells, [&](const Cell &C) { return C.first == Holder; });
  }
};

class Walk {
public:
  Walk(const Flow &Values, Value *Origin, Source From)
      : Values(Values), Origin(Origin), Read(dyn_cast<Instruction>(Origin)),
        From(From) {
    if (Read && (From == Source::Element || From == Source::Slot))
      Container = Values.containerOf(*Read);
  }

  Fate run(Value *Variable);

private:
  // Each step returns false if the path needs no more watching.
  bool step(Path &P, Instruction &I);
  bool stepLoad(Path &P, LoadInst &Load);
  bool stepStore(Path &P, StoreInst &Store);
  bool stepCall(Path &P, CallBase &Call);
  void stepRestore(Path &P, Instruction &Restore, const Value *Index);
  void stepReturn(Path &P, ReturnInst &Return);
  bool lose(Path &P, Instruction &Use, Value *Holder);

  Path start(Value *Variable) const;
  void finishBlock(Path P, BasicBlock::iterator First);
  void cross(const Path &P, const Edge &E);
  Cell cellAt(const Value *Address) const;
  bool isContainer(const Value *V) const;
  Link afterUnlinkBy(CallBase &Call) const;
  Link afterWriteTo(Value *Address) const;
  Hazard hazardOf(CallBase &Call) const;

  const Flow &Values;
  Value *Origin;
  Instruction *Read;
  Source From;
  Value *Container = nullptr;
  std::deque<Path> Work;
  std::set<Path> Seen;
  Fate Result;
};

} // namespace

static void weaken(Path &P, Link To, Instruction &By) {
  if (To > P.Standing) {
    P.Standing = To;
    P.Steps.Unlink = &By;
  }
}

Path Walk::start(Value *Variable) const {
  Path P;
  P.Block = Read ? Read->getParent() : &Values.function().getEntryBlock();
  P.Cells.push_back(Variable ? cellAt(Variable) : Cell(Origin, 0));
  if (From != Source::Element && From != Source::Slot) {
    P.Standing = Link::Loose;
    P.InArena = From != Source::Removed;
  } else if (Values.isPrivate(Container)) {
    // It lives as long as the container's own entry in the arena.
    P.InArena = true;
    for (Instruction *Save : Values.saves())
      if (Values.dominators().dominates(Container, Save))
        P.SavesAbove |= Values.saveBit(Save);
  }
  return P;
}

Fate Walk::run(Value *Variable) {
  // Functions such as the VM's loop have too many paths to try them all.
  constexpr size_t MostPaths = 20000;
  Path First = start(Variable);
  finishBlock(First,
              Read ? std::next(Read->getIterator()) : First.Block->begin());
  for (; !Work.empty() && Seen.size() < MostPaths; Work.pop_front())
    finishBlock(Work.front(), Work.front().Block->getFirstNonPHIIt());
  return Result;
}

void Walk::finishBlock(Path P, BasicBlock::iterator First) {
  for (Instruction &I : make_range(First, P.Block->end()))
    if (!step(P, I))
      return;
  for (const Edge &E : Values.edges(P.Block, P.From))
    if (!P.holds(E.NoObject))
      cross(P, E);
}

void Walk::cross(const Path &P, const Edge &E) {
  Path Next = P;
  Next.Block = E.To;
  Next.From = E.To->phis().empty() ? nullptr : P.Block;
  erase_if(Next.Cells,
           [&](const Cell &C) { return !Values.isLiveIn(C.first, E.To); });
  for (PHINode &Phi : E.To->phis()) {
    Value *Input = Values.holderOf(Phi.getIncomingValueForBlock(P.Block));
    if (Values.holderOf(&Phi) == &Phi && P.holds(Input) &&
        !isa<AllocaInst>(Input))
      Next.Cells.push_back({&Phi, 0});
  }
  sort(Next.Cells);
  if ((Next.Output || !Next.Cells.empty()) && Seen.insert(Next).second)
    Work.push_back(std::move(Next));
}

Cell Walk::cellAt(const Value *Address) const {
  const DataLayout &DL = Values.function().getDataLayout();
  APInt Offset(DL.getIndexTypeSizeInBits(Address->getType()), 0);
  AllocaInst *Local = Values.localOf(Address);
  bool Known =
      Address->stripAndAccumulateConstantOffsets(DL, Offset, true) == Local;
  return {Local, Known ? Offset.getSExtValue() : AnyOffset};
}

bool Walk::lose(Path &P, Instruction &Use, Value *Holder) {
  P.Steps.Use = &Use;
  P.Steps.Holder = Holder;
  if (!Result.Lost)
    Result.Lost = P.Steps;
  return false;
}

bool Walk::step(Path &P, Instruction &I) {
  if (P.Standing == Link::Freed && !isa<SelectInst>(I))
    for (Use &U : I.operands())
      if (Value *Holder = Values.holderUsedBy(U); P.holds(Holder))
        if (!isa<AllocaInst>(Holder))
          return lose(P, I, Holder);

  // This run of an instruction replaces the value of its last one.
  P.forget(&I);
  if (P.InArena)
    P.SavesAbove |= Values.saveBit(&I);

  if (const Value *Index = Values.restoredIndex(I))
    stepRestore(P, I, Index);
  else if (auto *Load = dyn_cast<LoadInst>(&I))
    return stepLoad(P, *Load);
  else if (auto *Store = dyn_cast<StoreInst>(&I))
    return stepStore(P, *Store);
  else if (auto *Call = dyn_cast<CallBase>(&I))
    return stepCall(P, *Call);
  else if (isa<SelectInst>(I) && any_of(I.operands(), [&](Use &U) {
             return P.holds(Values.holderUsedBy(U));
           }))
    P.Cells.push_back({&I, 0});
  else if (auto *Return = dyn_cast<ReturnInst>(&I))
    stepReturn(P, *Return);
  return true;
}

void Walk::stepReturn(Path &P, ReturnInst &Return) {
  if (P.InArena || P.Standing < Link::Loose)
    return;
  if (P.Output)
    Result.LooseOutputs.insert(P.Output);
  if (Result.ReturnedLoose || !Return.getNumOperands())
    return;
  P.Steps.Use = &Return;
  P.Steps.Holder = Values.holderUsedBy(Return.getOperandUse(0));
  if (P.holds(P.Steps.Holder))
    Result.ReturnedLoose = P.Steps;
}

void Walk::stepRestore(Path &P, Instruction &Restore, const Value *Index) {
  // A parameter was saved before anything here. Of other indices we know
  // nothing.
  uint64_t Save = Values.saveBit(Index);
  bool Drops = Save ? !(P.SavesAbove & Save) : isa<Argument>(Index);
  if (!P.InArena || !Drops)
    return;
  P.InArena = false;
  P.SavesAbove = 0;
  P.Steps.Restore = &Restore;
  if (Values.isPrivate(Container) && !Values.isLiveAfter(Container, &Restore))
    P.Standing = Link::Loose;
}

bool Walk::stepLoad(Path &P, LoadInst &Load) {
  if (Values.origins().lookup(&Load) != Source::Local)
    return true;
  Cell From = cellAt(Load.getPointerOperand());
  if (any_of(P.Cells, [&](const Cell &C) {
        return C.first == From.first &&
               (C.second == From.second || C.second == AnyOffset ||
                From.second == AnyOffset);
      }))
    P.Cells.push_back({&Load, 0});
  return true;
}

bool Walk::isContainer(const Value *V) const {
  if (const Value *Holder = Values.holderOf(V))
    V = Holder;
  return Container && isEquivalent(V, Container);
}

static bool isOnVMStack(const Value *Address) {
  return isInBufferOf("mrb_callinfo", Address) ||
         isInBufferOf("mrb_context", Address);
}

Link Walk::afterWriteTo(Value *Address) const {
  auto *Load = dyn_cast_or_null<LoadInst>(Read);
  if (Load && isEquivalent(Address, Load->getPointerOperand()))
    return Link::Loose;
  // Another element may be this one, and a new length may cut it off.
  if (From == Source::Element && isContainer(Address) &&
      isInBufferOf("RArray", Address, /*ThroughCallers=*/true))
    return Link::Exposed;
  return Link::Linked;
}

bool Walk::stepStore(Path &P, StoreInst &Store) {
  Value *Address = Store.getPointerOperand();
  Value *Holder = Values.holderUsedBy(Store.getOperandUse(0));
  bool StoresIt = P.holds(Holder) && !isa<AllocaInst>(Holder) &&
                  !Values.isInterior(Store.getValueOperand());
  if (Values.localOf(Address)) {
    Cell To = cellAt(Address);
    if (StoresIt || To.second != AnyOffset)
      erase(P.Cells, To);
    if (StoresIt)
      P.Cells.push_back(To);
    return true;
  }
  if (!StoresIt) {
    if (P.Standing < Link::Loose)
      weaken(P, afterWriteTo(Address), Store);
    return true;
  }
  if (auto *Output = dyn_cast<Argument>(Address->stripPointerCasts());
      Output && structOfField(Address).empty()) {
    P.Output = Output;
    return true;
  }
  Result.IsStored = true;
  return false;
}

/// Whether two indices or symbols are certain to differ.
static bool areDistinctKeys(const Value *A, const Value *B) {
  if (isa<Constant>(A) && isa<Constant>(B))
    return A != B;
  // Calls such as mrb_intern_lit differ where their constants do.
  const auto *X = dyn_cast<CallBase>(A), *Y = dyn_cast<CallBase>(B);
  return X && Y && X->getCalledOperand() == Y->getCalledOperand() &&
         any_of(zip(X->args(), Y->args()), [](auto Pair) {
           return areDistinctKeys(std::get<0>(Pair), std::get<1>(Pair));
         });
}

Link Walk::afterUnlinkBy(CallBase &Call) const {
  const Effects &E = Values.effects(Call);
  // Moving a run of registers may overwrite any of them.
  auto *Load = dyn_cast_or_null<LoadInst>(Read);
  bool IsRegister = Load && isOnVMStack(Load->getPointerOperand());
  if (none_of(Call.args(), [&](Use &U) {
        return (E.roles(U.getOperandNo()) & Unlinked) &&
               (IsRegister
                    ? isOnVMStack(U)
                    : isContainer(U) && (From == Source::Element || !Load));
      }))
    return Link::Linked;

  std::optional<unsigned> Written = E.find(Key), Wanted;
  auto *Getter = dyn_cast<CallBase>(Read);
  if (Getter)
    Wanted = Values.effects(*Getter).find(Key);
  if (!Written || !Wanted)
    return Link::Exposed;
  Value *A = Call.getArgOperand(*Written), *B = Getter->getArgOperand(*Wanted);
  if (isEquivalent(A, B))
    return Link::Loose;
  return areDistinctKeys(A, B) ? Link::Linked : Link::Exposed;
}

/// A Hash compares symbols, numbers and strings without calling their methods.
/// It copies a string that it stores as a key.
Hazard Walk::hazardOf(CallBase &Call) const {
  const Effects &E = Values.effects(Call);
  std::optional<unsigned> Index = E.find(Key);
  if (E.Worst != Hazard::RunsRuby || !Index)
    return E.Worst;
  Value *HashKey = Values.holderOf(Call.getArgOperand(*Index));
  Source Kind = HashKey ? Values.origins().lookup(HashKey) : Source::Immediate;
  if (Kind == Source::Fresh && E.find(Stored))
    return Hazard::Allocates;
  return Kind == Source::Fresh || Kind == Source::Immediate ? Hazard::Mallocs
                                                            : E.Worst;
}

bool Walk::stepCall(Path &P, CallBase &Call) {
  const Effects &E = Values.effects(Call);
  unsigned Roles = 0;
  Value *Passed = nullptr;
  for (Use &U : Call.args()) {
    Value *Holder = Values.holderUsedBy(U);
    if (!P.holds(Holder))
      continue;
    unsigned Here = E.roles(U.getOperandNo());
    if (isa<AllocaInst>(Holder) && (Here & (SetRooted | SetUnrooted))) {
      P.forget(Holder);
      continue;
    }
    Roles |= Values.isInterior(U) && !isa<AllocaInst>(Holder)
                 ? Here & (UsedLate | UsedAfterRuby)
                 : Here;
    Passed = Holder;
  }
  if (Passed && P.Standing == Link::Freed)
    return lose(P, Call, Passed);
  if (P.Standing == Link::Freed)
    return true;

  Hazard Worst = hazardOf(Call);
  Link Before = P.Standing;
  if (P.Standing < Link::Loose && !(Roles & Stored)) {
    weaken(P, afterUnlinkBy(Call), Call);
    if (Values.isPrivate(Container) && P.Standing != Before)
      P.InArena = false;
    if (Worst == Hazard::RunsRuby && From == Source::Element &&
        !Values.isPrivate(Container))
      weaken(P, Link::Exposed, Call);
  }

  // Running out of memory is too remote a danger for a value that is only
  // perhaps unlinked, or is on its way into a container.
  bool Remote = Before != Link::Loose || Passed;
  if (!P.InArena && P.Standing != Link::Linked && !E.find(Protected) &&
      Worst >= (Remote ? Hazard::Allocates : Hazard::Mallocs)) {
    if (Roles & (Before == Link::Linked ? UsedAfterRuby : UsedLate)) {
      P.Steps.Collect = &Call;
      return lose(P, Call, Passed);
    }
    if (!(Roles & (Kept | Stored))) {
      P.Standing = Link::Freed;
      P.Steps.Collect = &Call;
    }
  }
  if ((Roles & Protected) && !P.InArena) {
    P.InArena = true;
    P.Steps.Restore = nullptr;
  }
  Result.IsStored |= (Roles & Stored) != 0;
  return !(Roles & Stored);
}

Fate follow(const Flow &Values, Value *Origin, Source From, Value *Variable) {
  return Walk(Values, Origin, From).run(Variable);
}

} // namespace holdfast::mrubyapi
