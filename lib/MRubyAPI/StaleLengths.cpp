//===- StaleLengths.cpp - Bounds that no longer hold ----------------------===//

#include "MRubyAPI/StaleLengths.h"
#include "llvm/ADT/SetVector.h"

using namespace llvm;

namespace holdfast::mrubyapi {

using Numbers = SmallSetVector<Value *, 8>;

static bool isArithmetic(const Value *V) {
  return isa<BinaryOperator, SExtInst, ZExtInst, TruncInst, PHINode,
             SelectInst>(V) &&
         V->getType()->isIntegerTy() && !V->getType()->isIntegerTy(1);
}

/// \p Length and all that is computed from it.
static Numbers resultsOf(Value *Length) {
  Numbers All;
  All.insert(Length);
  for (size_t Next = 0; Next != All.size(); ++Next)
    for (User *U : All[Next]->users())
      if (isArithmetic(U))
        All.insert(U);
  return All;
}

/// Adds to \p All the variables that its members are computed from.
static void addInputs(Numbers &All, const Loans &Held) {
  for (size_t Next = 0; Next != All.size(); ++Next)
    if (isArithmetic(All[Next]) && !Held.readBy(All[Next]))
      for (Value *Input : cast<User>(All[Next])->operand_values())
        if (!isa<Constant>(Input))
          All.insert(Input);
}

/// The variables that say how far \p Pointer is into its buffer.
static void addOffsets(Value *Pointer, const Loans &Held, Numbers &Offsets) {
  Numbers Pointers;
  Pointers.insert(Pointer);
  for (size_t Next = 0; Next != Pointers.size(); ++Next)
    if (isa<GetElementPtrInst, PHINode, SelectInst>(Pointers[Next]) &&
        !Held.readBy(Pointers[Next]))
      for (Value *Input : cast<User>(Pointers[Next])->operand_values())
        if (!isa<Constant>(Input))
          (Input->getType()->isPointerTy() ? Pointers : Offsets).insert(Input);
}

namespace {

/// Follows one length from the calls that may spoil it.
class Walk {
public:
  Walk(const Loans &Held, const Spoilers &Calls, const Loan &Length);

  /// The first access that relies on the length after \p Call.
  Instruction *accessAfter(CallBase &Call) const;
  /// The callee's own unchecked access, if \p Call is given the length for one.
  const StaleUse *accessIn(CallBase &Call) const;

private:
  bool isOwner(const Value *V) const {
    return isSameOwner(ownerBehind(V, Held.values()), Length.Owner);
  }
  bool isBuffer(const Value *Pointer) const;
  bool isReading(const Value *V) const;
  bool isKnownAt(const CallBase &Call) const;
  std::optional<Numbers> extentOf(Instruction &I) const;
  bool reliesOnLength(const Numbers &Extent, bool IsReread) const;

  const Loans &Held;
  const Spoilers &Calls;
  Loan Length;
  Numbers Results;
  /// What it is compared with, and what that is computed from.
  Numbers Bounded;
  bool IsTested = false;
};

} // namespace

static bool isTested(const Numbers &Results) {
  return any_of(Results,
                [](Value *V) { return any_of(V->users(), IsaPred<ICmpInst>); });
}

Walk::Walk(const Loans &Held, const Spoilers &Calls, const Loan &Length)
    : Held(Held), Calls(Calls), Length(Length),
      Results(resultsOf(Length.Origin)), IsTested(isTested(Results)) {
  for (Value *Result : Results)
    for (User *U : Result->users())
      if (isa<ICmpInst>(U))
        for (Value *Other : U->operand_values())
          if (!isa<Constant>(Other))
            Bounded.insert(Other);
  addInputs(Bounded, Held);
}

bool Walk::isBuffer(const Value *Pointer) const {
  return any_of(Held.loansOf(Pointer), [&](const Loan &L) {
    return lengthOf(L.What) == Length.What &&
           isSameOwner(L.Owner, Length.Owner);
  });
}

bool Walk::isReading(const Value *V) const {
  const Loan *Read = Held.readBy(V);
  return Read && Read->What == Length.What &&
         isSameOwner(Read->Owner, Length.Owner);
}

bool Walk::isKnownAt(const CallBase &Call) const {
  auto IsKnown = [&](Value *V) {
    return Held.values().dominators().dominates(V, &Call);
  };
  return IsKnown(Length.Owner) && any_of(Results, IsKnown);
}

/// The variables that decide which part of the buffer \p I touches, if it does.
std::optional<Numbers> Walk::extentOf(Instruction &I) const {
  Numbers Extent;
  if (auto *Call = dyn_cast<CallBase>(&I)) {
    bool Touches = false;
    for (Use &U : Call->args())
      if (isBuffer(U)) {
        addOffsets(U, Held, Extent);
        Touches = true;
      } else if ((Held.values().effects(*Call).roles(U.getOperandNo()) &
                  Sliced) &&
                 isOwner(U)) {
        Touches = true;
      } else if (U->getType()->isIntegerTy() && !isa<Constant>(U) &&
                 !Held.values().holderOf(U)) {
        Extent.insert(U);
      }
    if (!Touches || Extent.empty())
      return std::nullopt;
  } else if (Value *Address = getLoadStorePointerOperand(&I)) {
    // To set a length is to vouch for the elements below it.
    Field To = Held.values().locator().types().fieldAt(Address);
    if (isa<StoreInst>(I) && To.Name == "len" && isOwner(To.Base) &&
        !isa<Constant>(I.getOperand(0)))
      Extent.insert(I.getOperand(0));
    else if (isBuffer(Address))
      addOffsets(Address, Held, Extent);
    else
      return std::nullopt;
  } else {
    return std::nullopt;
  }
  addInputs(Extent, Held);
  return Extent;
}

bool Walk::reliesOnLength(const Numbers &Extent, bool IsReread) const {
  if (Extent.contains(Length.Origin))
    return true;
  if (IsReread)
    return false;
  // A constant index into an Array is vouched for by any test of its length.
  if (Extent.empty())
    return IsTested && Length.What == Lent::ArrayLength &&
           !isa<Argument>(Length.Origin);
  return any_of(Extent, [&](Value *V) { return Bounded.contains(V); });
}

Instruction *Walk::accessAfter(CallBase &Call) const {
  if (!isKnownAt(Call) || Calls.of(Length, Call) == Lent::Nothing)
    return nullptr;
  // A path is its next instruction, the block before, and whether a length has
  // been read on it.
  using Path = std::tuple<Instruction *, BasicBlock *, unsigned>;
  SmallSetVector<Path, 16> Paths;
  auto *Invoke = dyn_cast<InvokeInst>(&Call);
  Paths.insert({Invoke ? &Invoke->getNormalDest()->front() : Call.getNextNode(),
                nullptr, false});
  for (size_t Next = 0; Next != Paths.size(); ++Next) {
    auto [I, From, IsReread] = Paths[Next];
    BasicBlock *BB = I->getParent();
    for (; I; I = I->getNextNode()) {
      if (I == Length.Origin || I == Length.Owner ||
          (isReading(I) && isTested(resultsOf(I))))
        break;
      IsReread |= isReading(I);
      if (std::optional<Numbers> Extent = extentOf(*I);
          Extent && reliesOnLength(*Extent, IsReread))
        return I;
    }
    if (!I)
      for (const Edge &E : Held.values().edges(BB, From))
        Paths.insert(
            {&E.To->front(), E.To->phis().empty() ? nullptr : BB, IsReread});
  }
  return nullptr;
}

const StaleUse *Walk::accessIn(CallBase &Call) const {
  const LoanSummary *Body = Calls.summaryOf(Call);
  if (!Body)
    return nullptr;
  auto Given = [&](Value *Parameter) {
    return Call.getArgOperand(cast<Argument>(Parameter)->getArgNo());
  };
  auto IsLength = [&](Value *V) { return Results.contains(V); };
  for (const StaleUse &Late : Body->LateUses) {
    if (!overlap(Late.Spoilt.What, Length.What))
      continue;
    // The callee has either the object and a length, or the buffer itself.
    bool Relies = Late.Spoilt.Owner ? IsLength(Given(Late.Spoilt.Origin)) &&
                                          isOwner(Given(Late.Spoilt.Owner))
                                    : isBuffer(Given(Late.Spoilt.Origin)) &&
                                          any_of(Call.args(), IsLength);
    if (Relies && Calls.isExposed(Length, Call))
      return &Late;
  }
  return nullptr;
}

/// Any integer parameter may be the length of any object parameter.
static SmallVector<Loan> lengthParameters(const Loans &Held) {
  SmallSetVector<std::pair<Value *, Lent>, 4> Owners;
  for (const auto &[Carrier, Had] : Held.carriers())
    for (const Loan &L : Had)
      if (isa_and_present<Argument>(L.Owner) &&
          lengthOf(L.What) != Lent::Nothing)
        Owners.insert({L.Owner, lengthOf(L.What)});
  SmallVector<Loan> Lengths;
  for (Argument &A : Held.values().function().args())
    if (A.getType()->isIntegerTy() && !Held.values().holderOf(&A))
      for (auto [Owner, What] : Owners)
        Lengths.push_back({What, &A, Owner});
  return Lengths;
}

SmallVector<StaleUse, 0> findStaleLengths(const Loans &Held,
                                          const Spoilers &Calls) {
  SmallVector<StaleUse, 0> Found;
  if (Calls.calls().empty())
    return Found;
  SmallVector<Loan> Lengths = lengthParameters(Held);
  append_range(Lengths, Held.lengths());
  for (const Loan &Length : Lengths) {
    Walk Paths(Held, Calls, Length);
    for (CallBase *Call : Calls.calls()) {
      if (const StaleUse *Late = Paths.accessIn(*Call))
        Found.push_back({Length, Length.Origin, Call, Call,
                         Late->innermostCall(), Late->innermostUse()});
      else if (Instruction *Access = Paths.accessAfter(*Call))
        Found.push_back({Length, Length.Origin, Call, Access});
      else
        continue;
      break;
    }
  }
  return Found;
}

} // namespace holdfast::mrubyapi
