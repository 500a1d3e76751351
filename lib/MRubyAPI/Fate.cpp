//===- Fate.cpp - Follow one value along every path -----------------------===//

#include "MRubyAPI/Fate.h"
#include "MRubyAPI/Links.h"
#include "llvm/IR/Module.h"
#include <deque>
#include <set>

using namespace llvm;

namespace holdfast::mrubyapi {
namespace {

/// A holder, and for a local variable the byte offset in it.
using Cell = std::pair<Value *, int64_t>;
constexpr int64_t AnyOffset = -1;

struct Path {
  BasicBlock *Block = nullptr;
  BasicBlock *From = nullptr;
  SmallVector<Cell, 4> Cells;
  Standing Stands = Standing::Linked;
  /// The instruction that names its container, unless it never had one.
  Instruction *Site = nullptr;
  bool InArena = false;
  /// It was Ruby code that exposed it.
  bool ByRuby = false;
  /// The saves made since it entered the arena. Restoring these keeps it.
  uint64_t SavesAbove = 0;
  /// The pointer parameter that it has been written through.
  Argument *Output = nullptr;
  Story Steps;

  auto key() const {
    return std::tie(Block, From, Stands, Site, InArena, ByRuby, SavesAbove,
                    Output, Cells);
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
  Walk(const FunctionValues &Values, Value *Origin, Source From,
       const Edits *Made)
      : Values(Values), Origin(Origin), Read(dyn_cast<Instruction>(Origin)),
        From(From), Made(Made) {}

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
  Standing standingAfter(const Path &P, CallBase &Call, unsigned Roles) const;

  const FunctionValues &Values;
  Value *Origin;
  Instruction *Read;
  Source From;
  const Edits *Made;
  std::deque<Path> Work;
  std::set<Path> Seen;
  Fate Result;
};

} // namespace

static void weaken(Path &P, Standing To, Instruction &By) {
  if (To > P.Stands) {
    P.Stands = To;
    P.Steps.Unlink = &By;
  }
}

static void enterArena(Path &P) {
  P.InArena = true;
  P.Steps.Restore = P.Steps.Dropped.By = nullptr;
}

Path Walk::start(Value *Variable) const {
  Path P;
  P.Block = Read ? Read->getParent() : &Values.function().getEntryBlock();
  P.Cells.push_back(Variable ? cellAt(Variable) : Cell(Origin, 0));
  if (From == Source::Element || From == Source::Slot) {
    P.Site = Read;
  } else {
    P.Stands = Standing::Loose;
    P.InArena = From != Source::Removed;
  }
  P.InArena |= Made && Made->ProtectsOrigin;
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
  if (Made && Made->CollectsBefore == &I && !P.InArena &&
      P.Stands != Standing::Linked)
    P.Stands = Standing::Freed;
  if (P.Stands == Standing::Freed && !isa<SelectInst>(I))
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
  if (P.InArena || P.Stands < Standing::Loose)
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
  if (Made && is_contained(Made->RemovedRestores, &Restore))
    return;
  auto NoteDrop = [&] {
    P.Steps.Dropped = {&Restore, to_vector<2>(make_first_range(P.Cells))};
  };
  // A parameter was saved before anything here. Of other indices we know
  // nothing, so they are no ground for a finding, but edits must allow for
  // them.
  uint64_t Save = Values.saveBit(Index);
  bool Drops = Save ? !(P.SavesAbove & Save) : isa<Argument>(Index) || Made;
  if (P.InArena && Drops) {
    NoteDrop();
    P.InArena = false;
    P.SavesAbove = 0;
    if (P.Stands != Standing::Linked)
      P.Steps.Restore = &Restore;
  }
  if (P.Site && P.Stands == Standing::Linked &&
      Link(Values, *P.Site).afterRestore(Restore) == Standing::Loose) {
    if (!P.InArena)
      NoteDrop();
    P.Stands = Standing::Loose;
    P.Steps.Restore = &Restore;
  }
  if (Made && any_of(Made->Protects, [&](const Edits::Protect &Added) {
        return Added.After == &Restore && P.holds(Added.Holder);
      }))
    enterArena(P);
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
    if (P.Site && P.Stands < Standing::Loose)
      weaken(P, Link(Values, *P.Site).afterWriteTo(Address), Store);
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

Standing Walk::standingAfter(const Path &P, CallBase &Call,
                             unsigned Roles) const {
  if (Roles & Unregistered)
    return P.Site == Read ? Standing::Linked : Standing::Loose;
  if (P.Site)
    return Link(Values, *P.Site).afterCall(Call);
  // A parameter, in some container of the caller's.
  return hazardOf(Values, Call) == Hazard::RunsRuby ? Standing::Exposed
                                                    : Standing::Linked;
}

bool Walk::stepCall(Path &P, CallBase &Call) {
  const Effects &E = Values.effects(Call);
  unsigned Roles = 0;
  Value *Passed = nullptr;
  for (Use &U : Call.args()) {
    Value *Holder = Values.holderUsedBy(U);
    unsigned Here = E.roles(U.getOperandNo());
    // It may be protected by way of a second reading of the same slot.
    if ((Here & Protected) && Holder && isa<LoadInst>(Origin) &&
        P.Stands == Standing::Linked && isEquivalent(Holder, Origin))
      Roles |= Protected;
    if (referenceReadBy(U) == Origin)
      Roles |= Here & Stored;
    if (!P.holds(Holder))
      continue;
    if (isa<AllocaInst>(Holder) && (Here & (SetRooted | SetUnrooted))) {
      P.forget(Holder);
      continue;
    }
    Roles |= Values.isInterior(U) && !isa<AllocaInst>(Holder)
                 ? Here & (UsedLate | UsedAfterRuby)
                 : Here;
    Passed = Holder;
  }
  if (Passed && P.Stands == Standing::Freed)
    return lose(P, Call, Passed);
  if (P.Stands == Standing::Freed)
    return true;

  Hazard Worst = hazardOf(Values, Call);
  Standing Before = P.Stands;
  if (P.Stands < Standing::Loose && !(Roles & Stored))
    weaken(P, standingAfter(P, Call, Roles), Call);

  // Once Ruby code has had its chance to unlink a value, even a call that will
  // store it, or pass it on to more Ruby code, may first need memory.
  if (Passed && !P.InArena && Before == Standing::Exposed && P.ByRuby &&
      Worst >= Hazard::Mallocs && !E.find(Protected) &&
      (Roles & (Stored | Published))) {
    P.Steps.Collect = &Call;
    return lose(P, Call, Passed);
  }
  if (Before == Standing::Linked)
    P.ByRuby = Worst == Hazard::RunsRuby;

  // Running out of memory is too remote a danger for a value that is only
  // perhaps unlinked, or is on its way into a container.
  bool Remote = Before != Standing::Loose || Passed;
  if (!P.InArena && P.Stands != Standing::Linked && !E.find(Protected) &&
      Worst >= (Remote ? Hazard::Allocates : Hazard::Mallocs)) {
    if (Roles & (Before == Standing::Linked ? UsedAfterRuby : UsedLate)) {
      P.Steps.Collect = &Call;
      return lose(P, Call, Passed);
    }
    if (!(Roles & (Kept | Stored))) {
      P.Stands = Standing::Freed;
      P.Steps.Collect = &Call;
    }
  }
  if ((Roles & Protected) && !P.InArena)
    enterArena(P);
  if (!(Roles & Stored))
    return true;
  // A value that is in two containers is taken to be safe.
  Result.IsStored = true;
  P.Site = &Call;
  P.Steps.Unlink = P.Steps.Restore = P.Steps.Collect = nullptr;
  return std::exchange(P.Stands, Standing::Linked) != Standing::Linked;
}

Fate follow(const FunctionValues &Values, Value *Origin, Source From,
            Value *Variable, const Edits *Made) {
  return Walk(Values, Origin, From, Made).run(Variable);
}

} // namespace holdfast::mrubyapi
