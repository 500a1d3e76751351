//===- Roots.cpp - The proof that roots are in place ----------------------===//
//
// A forward analysis of lowered code. It knows nothing of liveness: it follows
// the root stack's top and contents, and which values a safepoint has spoilt,
// and objects when a spoilt one is used.
//
// If a safepoint lies between a definition and some point, it also lies between
// every dominating definition and that point. So with instructions numbered in
// reverse post-order, one number, the horizon, says which values are spoilt.
//
//===----------------------------------------------------------------------===//

#include "IR/Diagnostics.h"
#include "IR/Lowered.h"
#include "Target/Targets.h"
#include "Verify/Perishable.h"
#include "Verify/RootStack.h"
#include "Verify/StaleAddresses.h"
#include "Verify/Verify.h"
#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/ADT/SetOperations.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/CFG.h"
#include "llvm/IR/Statepoint.h"
#include <map>
#include <set>

using namespace llvm;

namespace holdfast {
namespace {

/// No frame is taken to be larger than this many slots.
constexpr int64_t MaxHeight = 1 << 24;

struct Slot {
  enum Kind {
    Garbage,
    /// Fit to be scanned, but not known to root anything.
    Valid,
    Root,
    /// The first word of an alloca's record, and any other word.
    Marker,
    Word,
  };
  Kind Is = Garbage;
  /// The value, unless that differs from path to path, and its claimed name.
  const Value *V = nullptr;
  const MDNode *Tag = nullptr;

  bool isScannable() const { return Is == Valid || Is == Root; }

  bool operator==(const Slot &Other) const {
    return Is == Other.Is && V == Other.V && Tag == Other.Tag;
  }

  Slot meet(const Slot &Other) const {
    if (Is == Other.Is && Tag == Other.Tag)
      return {Is, V == Other.V ? V : nullptr, Tag};
    return {isScannable() && Other.isScannable() ? Valid : Garbage};
  }
};

/// What holds on every path to some point.
struct State {
  /// Values numbered below this have seen a safepoint.
  unsigned Horizon = 0;
  /// Those among them that were rooted at each, where objects do not move.
  SmallVector<unsigned, 4> Survivors;
  /// Loads of the arena's address numbered below this are out of date.
  unsigned ArrayHorizon = 0;
  /// An arena cannot be shown an alloca, so it must hold copies of what is in
  /// those that may have been filled. Loads below this number are out of date.
  SmallPtrSet<const AllocaInst *, 2> Filled;
  unsigned CopyHorizon = 0;

  /// Whether the top is at \c Height. If not, it can still be set, unless paths
  /// disagree on the height itself.
  enum TopKind { Exact, Displaced, Disputed } Top = Exact;
  int64_t Height = 0;
  /// The slots below \c Height that are not merely valid.
  std::map<int64_t, Slot> Slots;

  bool isFresh(unsigned Number) const {
    return Number >= Horizon || binary_search(Survivors, Number);
  }

  Slot get(int64_t Position) const {
    auto Found = Slots.find(Position);
    return Found == Slots.end() ? Slot{Slot::Valid} : Found->second;
  }

  void setHeight(int64_t New) {
    Slots.erase(Slots.lower_bound(New), Slots.end());
    for (; Height < New; ++Height)
      Slots[Height] = {};
    Height = New;
    Top = Exact;
  }

  /// Forgets the values numbered from \p First on, which will be defined anew.
  void enter(unsigned First) {
    Horizon = std::min(Horizon, First);
    ArrayHorizon = std::min(ArrayHorizon, First);
    CopyHorizon = std::min(CopyHorizon, First);
    Survivors.erase(lower_bound(Survivors, First), Survivors.end());
  }

  /// Keeps what holds in \p Other too, and returns whether that is less.
  bool meet(const State &Other) {
    bool Changed = meetValues(Other);
    TopKind Joint =
        Height == Other.Height ? std::max(Top, Other.Top) : Disputed;
    Changed |= std::exchange(Top, Joint) != Joint;
    if (Top == Disputed)
      return Changed;
    for (const auto &[Position, Content] : Other.Slots)
      if (!Content.isScannable())
        Slots.try_emplace(Position, Slot{Slot::Valid});
    for (auto &[Position, Content] : make_early_inc_range(Slots)) {
      Slot Both = Content.meet(Other.get(Position));
      Changed |= !(std::exchange(Content, Both) == Both);
      if (Both.Is == Slot::Valid)
        Slots.erase(int64_t{Position});
    }
    return Changed;
  }

private:
  bool meetValues(const State &Other) {
    SmallVector<unsigned, 4> Both;
    std::set_union(Survivors.begin(), Survivors.end(), Other.Survivors.begin(),
                   Other.Survivors.end(), std::back_inserter(Both));
    erase_if(Both,
             [&](unsigned N) { return !isFresh(N) || !Other.isFresh(N); });
    bool Changed = Other.Horizon > Horizon ||
                   Other.ArrayHorizon > ArrayHorizon ||
                   Other.CopyHorizon > CopyHorizon || Both != Survivors;
    Changed |= llvm::set_union(Filled, Other.Filled);
    CopyHorizon = std::max(CopyHorizon, Other.CopyHorizon);
    Horizon = std::max(Horizon, Other.Horizon);
    ArrayHorizon = std::max(ArrayHorizon, Other.ArrayHorizon);
    Survivors = std::move(Both);
    return Changed;
  }
};

class FunctionVerifier {
public:
  FunctionVerifier(const Function &F, Strategy S, const Facts &Language,
                   const Collections &Collects);
  Error run();

private:
  Error checkBlock(const BasicBlock &BB, State &Now);
  Error checkUse(const Use &U, const State &Now) const;
  Error checkTop(const Instruction &I, const State &Now) const;
  Error checkExit(const Instruction &I, const State &Now) const;
  Error apply(const Instruction &I, const Access &A, State &Now);
  Error applyToSlot(const Instruction &I, const Access &A, State &Now) const;
  Error collect(const CallBase &Call, State &Now) const;
  Error scan(const CallBase &Call, const State &Now,
             SmallVectorImpl<const Value *> &Registered) const;
  Error checkAllocas(const CallBase &Call,
                     ArrayRef<const Value *> Registered) const;
  Error checkCopies(const CallBase &Call, const State &Now) const;
  void noteWrites(const Instruction &I, State &Now) const;
  bool isRootedWhole(const Value *V, const State &Now) const;

  const Function &F;
  const Strategy S;
  const Facts &Language;
  const Collections &Collects;
  PerishableValues Perishable;
  RootStack Stack;
  std::vector<const BasicBlock *> Blocks;
  DenseMap<const Value *, unsigned> Numbers;
  /// The operands that phis take from each block.
  DenseMap<const BasicBlock *, SmallVector<const Use *, 2>> Outgoing;
  /// The allocas that hold references, each once for each of its runs.
  SmallVector<const AllocaInst *> Runs;
};

std::string getName(const Value *V) {
  std::string Text;
  raw_string_ostream OS(Text);
  V->printAsOperand(OS, /*PrintType=*/false);
  return Text;
}

Error createUnrootedError(const CallBase &Call, const AllocaInst *Alloca) {
  return createErrorAt(Call, "the references in " + getName(Alloca) +
                                 " are not rooted here");
}

bool hasArenaProperty(const CallBase &Call, StringRef Attribute) {
  const Function *Callee = Call.getCalledFunction();
  return Call.hasFnAttr(Attribute) ||
         (Callee && getLoweredStrategy(*Callee) == Strategy::Arena);
}

FunctionVerifier::FunctionVerifier(const Function &F, Strategy S,
                                   const Facts &Language,
                                   const Collections &Collects)
    : F(F), S(S), Language(Language), Collects(Collects), Perishable(F),
      Stack(F, S, Language) {
  append_range(Blocks, ReversePostOrderTraversal<const Function *>(&F));
  unsigned Next = 0;
  for (const Argument &A : F.args())
    Numbers[&A] = Next++;
  for (const BasicBlock *BB : Blocks)
    for (const Instruction &I : *BB) {
      Numbers[&I] = Next++;
      if (const auto *Phi = dyn_cast<PHINode>(&I))
        for (const Use &U : Phi->incoming_values())
          if (Perishable.isAtRisk(U))
            Outgoing[Phi->getIncomingBlock(U)].push_back(&U);
      const auto *Alloca = dyn_cast<AllocaInst>(&I);
      if (Alloca && Alloca->isStaticAlloca() &&
          holdsReference(Alloca->getAllocatedType()))
        Runs.append(getFieldRuns(*Alloca).size(), Alloca);
    }
}

Error FunctionVerifier::checkUse(const Use &U, const State &Now) const {
  const Value *V = U.get();
  // A pointer into an object that stays put is good for as long as the object.
  for (; V; V = S == Strategy::Arena ? getAddressSource(V) : nullptr)
    if (Now.isFresh(Numbers.lookup(V)))
      return Error::success();
  const auto &User = *cast<Instruction>(U.getUser());
  if (!Perishable.contains(U.get()))
    return createErrorAt(User, getName(U) + " carries a reference across a "
                                            "safepoint as an integer");
  return createErrorAt(User,
                       getName(U) + " is used after a safepoint " +
                           (S == Strategy::Arena ? "at which it was not rooted"
                                                 : "without being reloaded"));
}

Error FunctionVerifier::checkTop(const Instruction &I, const State &Now) const {
  if (Now.Top == State::Disputed)
    return createErrorAt(I, "paths with frames of different sizes lead here");
  if (Now.Top == State::Displaced)
    return createErrorAt(I,
                         "the top has not been restored since a call moved it");
  return Error::success();
}

Error FunctionVerifier::checkExit(const Instruction &I,
                                  const State &Now) const {
  if (Error E = checkTop(I, Now))
    return E;
  if (Now.Height != 0)
    return createErrorAt(I, "the frame is still pushed at this exit");
  return Error::success();
}

Error FunctionVerifier::applyToSlot(const Instruction &I, const Access &A,
                                    State &Now) const {
  int64_t Position =
      A.Position ? *A.Position + (A.FromTop ? Now.Height : 0) : -1;
  if (Position < 0 || Position >= Now.Height)
    return createErrorAt(I, "this slot is outside the frame");
  const MDNode *Tag = I.getMetadata(RootMetadata);

  if (A.Is == Access::Load) {
    Slot Content = Now.get(Position);
    if (Content.Is != Slot::Root || (Tag && Tag != Content.Tag))
      return createErrorAt(I,
                           "the slot may not hold the value that is reloaded");
    return Error::success();
  }

  if (A.Array && Numbers.lookup(A.Array) < Now.ArrayHorizon)
    return createErrorAt(I,
                         "the arena may have moved since its address was read");
  const Value *Rooted = Stack.getRooted(A.Stored);
  if (Stack.isEmptyWord(A.Stored))
    Now.Slots.erase(Position);
  else if (Rooted && !getAddressSource(Rooted))
    Now.Slots[Position] = {Slot::Root, Rooted, Tag};
  else if (S == Strategy::Shadow && Stack.getPosition(A.Stored) == Position)
    Now.Slots[Position] = {Slot::Marker};
  else
    Now.Slots[Position] = {Slot::Word, A.Stored};
  return Error::success();
}

Error FunctionVerifier::apply(const Instruction &I, const Access &A,
                              State &Now) {
  if (A.Is == Access::None)
    return Error::success();
  if (A.Is != Access::SetTop || Now.Top == State::Disputed)
    if (Error E = checkTop(I, Now))
      return E;
  auto SetHeight = [&](int64_t Height) -> Error {
    if (Height < 0 || Height > MaxHeight)
      return createErrorAt(I, "the top is moved out of this function's frame");
    Now.setHeight(Height);
    return Error::success();
  };
  if (A.Is == Access::Grow || A.Is == Access::Reserve ||
      A.Is == Access::PushArguments)
    Now.ArrayHorizon = Numbers.lookup(&I);

  switch (A.Is) {
  case Access::ReadTop:
    if (A.Position)
      Stack.define(&I, Now.Height + *A.Position);
    break;
  case Access::SetTop:
    // A function without a frame may start a new shadow stack.
    return SetHeight(
        A.Position.value_or(S == Strategy::Shadow && Now.Height == 0 ? 0 : -1));
  case Access::MoveTop:
    return SetHeight(A.Position ? Now.Height + *A.Position : -1);
  case Access::Load:
  case Access::Store:
    return applyToSlot(I, A, Now);
  case Access::Reserve:
    Now.Height += std::max<int64_t>(*A.Position, 0);
    break;
  case Access::PushArguments:
    Stack.define(&I, Now.Height);
    for (const Value *V : drop_begin(cast<CallBase>(I).args()))
      Now.Slots[Now.Height++] = {getAddressSource(V) ? Slot::Word : Slot::Root,
                                 V};
    ++Now.Height;
    break;
  case Access::Grow:
  case Access::None:
    break;
  }
  return Error::success();
}

/// Goes over the frame as the collector would, and lists each run's alloca.
Error FunctionVerifier::scan(const CallBase &Call, const State &Now,
                             SmallVectorImpl<const Value *> &Registered) const {
  int64_t RecordEnd = 0;
  for (const auto &[Position, Content] : Now.Slots) {
    if (Position < RecordEnd || Content.isScannable())
      continue;
    Slot Address = Now.get(Position + 1);
    if (Content.Is != Slot::Marker || Address.Is != Slot::Word || !Address.V ||
        Now.get(Position + 2).Is != Slot::Word)
      return createErrorAt(Call, "slot " + Twine(Position) +
                                     " may be scanned here, but is not valid");
    Registered.push_back(getUnderlyingObject(Address.V));
    RecordEnd = Position + SlotsPerRun;
  }
  if (auto Layouts = Call.getOperandBundle(LLVMContext::OB_deopt))
    append_range(Registered, Layouts->Inputs);
  return Error::success();
}

Error FunctionVerifier::checkAllocas(const CallBase &Call,
                                     ArrayRef<const Value *> Registered) const {
  SmallDenseMap<const Value *, int> Count;
  for (const Value *Alloca : Registered)
    ++Count[Alloca];
  for (const AllocaInst *Alloca : Runs)
    if (--Count[Alloca] < 0)
      return createUnrootedError(Call, Alloca);
  return Error::success();
}

Error FunctionVerifier::checkCopies(const CallBase &Call,
                                    const State &Now) const {
  if (Now.Filled.empty())
    return Error::success();
  DenseSet<std::pair<const Value *, int64_t>> Copied;
  for (const auto &[Position, Content] : Now.Slots)
    if (const auto *Load = dyn_cast_or_null<LoadInst>(Content.V))
      if (Numbers.lookup(Load) >= Now.CopyHorizon)
        Copied.insert(Stack.split(Load->getPointerOperand()));
  for (const AllocaInst *Alloca : Runs)
    if (Now.Filled.contains(Alloca))
      for (const FieldRun &Run : getFieldRuns(*Alloca))
        for (uint64_t Index : seq(Run.Count))
          if (!Copied.contains({Alloca, Run.Offset + Index * Run.Stride}))
            return createUnrootedError(Call, Alloca);
  return Error::success();
}

void FunctionVerifier::noteWrites(const Instruction &I, State &Now) const {
  SmallVector<const Value *> Addresses;
  if (const auto *Store = dyn_cast<StoreInst>(&I))
    Addresses.push_back(Store->getPointerOperand());
  else if (const auto *Call = dyn_cast<CallBase>(&I))
    append_range(Addresses, Call->args());
  for (const Value *Address : Addresses) {
    const auto *Alloca = dyn_cast<AllocaInst>(getUnderlyingObject(Address));
    if (!Alloca || !holdsReference(Alloca->getAllocatedType()))
      continue;
    Now.CopyHorizon = Numbers.lookup(&I);
    if (I.hasMetadata(ReleasedMetadata))
      Now.Filled.erase(Alloca);
    else
      Now.Filled.insert(Alloca);
  }
}

/// Whether every object that \p V points to has just survived a safepoint.
bool FunctionVerifier::isRootedWhole(const Value *V, const State &Now) const {
  if (!Perishable.contains(V) || Now.isFresh(Numbers.lookup(V)))
    return true;
  if (isa<InsertValueInst, InsertElementInst>(V))
    return isRootedWhole(cast<User>(V)->getOperand(0), Now) &&
           isRootedWhole(cast<User>(V)->getOperand(1), Now);
  const Value *Source = getAddressSource(V);
  return Source && isRootedWhole(Source, Now);
}

Error FunctionVerifier::collect(const CallBase &Call, State &Now) const {
  SmallVector<const Value *> Registered;
  if (Error E = checkTop(Call, Now))
    return E;
  if (Error E = scan(Call, Now, Registered))
    return E;
  if (!Call.isMustTailCall() && !Call.hasFnAttr(Attribute::ReturnsTwice))
    if (Error E = S == Strategy::Arena ? checkCopies(Call, Now)
                                       : checkAllocas(Call, Registered))
      return E;

  Now.Horizon = Now.ArrayHorizon = Now.CopyHorizon = Numbers.lookup(&Call);
  Now.Survivors.clear();
  if (S == Strategy::Arena) {
    // Storing a value is a use, so whatever is in a slot was good until now.
    for (const auto &[Position, Content] : Now.Slots)
      if (auto Found = Numbers.find(Content.V); Found != Numbers.end())
        Now.Survivors.push_back(Found->second);
    sort(Now.Survivors);
    Now.Survivors.erase(unique(Now.Survivors), Now.Survivors.end());
    for (const Value *V : Call.args())
      if (holdsReference(V->getType()) &&
          !hasArenaProperty(Call, attr::CalleeRoots) && !isRootedWhole(V, Now))
        return createErrorAt(Call,
                             "the argument " + getName(V) + " is not rooted");
    if (!hasArenaProperty(Call, attr::ArenaNeutral))
      Now.Top = State::Displaced;
  }

  if (Call.hasFnAttr(Attribute::ReturnsTwice) && S != Strategy::Statepoint) {
    // Only fixed homes and records are never popped before a second return.
    Now.Top = State::Displaced;
    Now.Survivors.clear();
    for (int64_t Position : seq(Now.Height))
      if (Now.get(Position).isScannable())
        Now.Slots[Position] = {Language.FixedHomes ? Slot::Valid
                                                   : Slot::Garbage};
  }
  return Error::success();
}

Error FunctionVerifier::checkBlock(const BasicBlock &BB, State &Now) {
  for (const Instruction &I : make_range(BB.getFirstNonPHIIt(), BB.end())) {
    for (const Use &U : I.operands())
      if (Perishable.isAtRisk(U))
        if (Error E = checkUse(U, Now))
          return E;
    if (Error E = apply(I, Stack.decode(I), Now))
      return E;

    const auto *Call = dyn_cast<CallBase>(&I);
    if (isa<ReturnInst, ResumeInst>(I) || (Call && Call->isMustTailCall()))
      if (Error E = checkExit(I, Now))
        return E;
    if (Call && Collects.mayHappenIn(*Call))
      if (Error E = collect(*Call, Now))
        return E;
    if (S == Strategy::Arena && !Runs.empty())
      noteWrites(I, Now);
  }
  if (auto Found = Outgoing.find(&BB); Found != Outgoing.end())
    for (const Use *U : Found->second)
      if (Error E = checkUse(*U, Now))
        return E;
  return Error::success();
}

/// The states only ever lose facts, so what is wrong on the way to the fixed
/// point is wrong at it too.
Error FunctionVerifier::run() {
  std::vector<std::optional<State>> OnEntry(F.getMaxBlockNumber());
  OnEntry[F.getEntryBlock().getNumber()].emplace();
  std::map<unsigned, const BasicBlock *> Pending = {{0, &F.getEntryBlock()}};
  for (unsigned Next = 0; !Pending.empty();) {
    auto Found = Pending.lower_bound(Next);
    auto Entry =
        Pending.extract(Found == Pending.end() ? Pending.begin() : Found);
    Next = Entry.key() + 1;
    const BasicBlock &BB = *Entry.mapped();
    State Now = *OnEntry[BB.getNumber()];
    if (Error E = checkBlock(BB, Now))
      return E;

    const auto *Invoke = dyn_cast<InvokeInst>(BB.getTerminator());
    unsigned Remaining = succ_size(&BB);
    for (const BasicBlock *Succ : successors(&BB)) {
      State Arriving = --Remaining ? Now : std::exchange(Now, {});
      unsigned First = Numbers.lookup(&Succ->front());
      Arriving.enter(First);
      if (Invoke && Succ->isEHPad() && Collects.mayHappenIn(*Invoke) &&
          S != Strategy::Statepoint)
        Arriving.Top = State::Displaced;
      std::optional<State> &Known = OnEntry[Succ->getNumber()];
      if (!Known)
        Known = std::move(Arriving);
      else if (!Known->meet(Arriving))
        continue;
      Pending[First] = Succ;
    }
  }
  return Error::success();
}

} // namespace

Error verifyRoots(const Module &M) {
  Expected<Facts> Language = Facts::read(M);
  if (!Language)
    return Language.takeError();
  Collections Collects(M);
  Error Problems = Error::success();
  for (const Function &F : M) {
    if (F.isDeclaration())
      continue;
    // Code that was never lowered passes only if it has no need to be.
    std::optional<Strategy> S = getLoweredStrategy(F);
    if (!S)
      S = getStrategy(F);
    if (!S)
      continue;
    if (Error E = findTarget(M.getTargetTriple()).takeError())
      return joinErrors(std::move(Problems), std::move(E));
    Problems = joinErrors(std::move(Problems),
                          FunctionVerifier(F, *S, *Language, Collects).run());
  }
  if (Problems || Language->NoAddressBits)
    return Problems;
  return checkAddresses(M, Collects);
}

} // namespace holdfast
