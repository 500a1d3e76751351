//===- StaleAddresses.cpp - Addresses that outlive a safepoint ------------===//
//
// Lowering computes an address again after a safepoint, unless it has gone
// through memory, a call or a loop. Nothing then tells it from an immediate's
// value but its use. So this follows each word whose tag is never tested
// through the module, and objects if it becomes a pointer, or if it loses its
// low bits and becomes an index, as a card's number does.
//
//===----------------------------------------------------------------------===//

#include "Verify/StaleAddresses.h"
#include "IR/Diagnostics.h"
#include "IR/Lowered.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/IR/Statepoint.h"

using namespace llvm;

namespace holdfast {
namespace {

/// Whether \p I drops the offset within a card or page from an address, which
/// is more than a tag, and less than the shift that unpacks half a word.
bool takesPageNumber(const Instruction &I) {
  constexpr uint64_t MinShift = 4, MaxShift = 31;
  const APInt *Amount = nullptr;
  using namespace PatternMatch;
  if (match(&I, m_LShr(m_Value(), m_APInt(Amount))))
    return Amount->uge(MinShift) && Amount->ule(MaxShift);
  return match(&I, m_UDiv(m_Value(), m_Power2(Amount))) &&
         Amount->logBase2() >= MinShift;
}

bool isUntestedWord(const Instruction &I) {
  return isa<PtrToIntInst>(I) && isReference(I.getOperand(0)->getType()) &&
         !isa<Constant>(I.getOperand(0)) &&
         none_of(I.users(), [](const User *U) {
           return readsOnlyTag(*cast<Instruction>(U));
         });
}

const Function *getCallee(const Value &V) {
  if (const auto *Statepoint = dyn_cast<GCStatepointInst>(&V))
    return Statepoint->getActualCalledFunction();
  const auto *Call = dyn_cast<CallBase>(&V);
  return Call ? Call->getCalledFunction() : nullptr;
}

class AddressFlow {
public:
  /// Without \p Collects, every use is taken to be after a safepoint.
  AddressFlow(const Module &M, const Collections *Collects);
  /// A use of a stale address, or null.
  const Use *findMisuse();

private:
  enum Flag : unsigned { IsPage = 1, IsStale = 2 };
  using Place = std::pair<const Value *, int64_t>;

  Place getPlace(const Value *Address) const {
    int64_t Offset = 0;
    const Value *Base = GetPointerBaseWithConstantOffset(Address, Offset, DL);
    return {Base, Offset};
  }
  unsigned spoil(const Instruction &User,
                 function_ref<const Instruction *()> FindSafepoint) const;
  void follow(const Use &U, unsigned Flags);
  void followStore(const StoreInst &Store, unsigned Flags);

  const DataLayout &DL;
  const Collections *Collects;
  DenseMap<Place, SmallVector<const LoadInst *, 2>> Loads;
  DenseMap<const Function *, SmallVector<const Value *, 2>> Results;
  SetVector<std::pair<const Value *, unsigned>> Reached;
};

AddressFlow::AddressFlow(const Module &M, const Collections *Collects)
    : DL(M.getDataLayout()), Collects(Collects) {
  for (const Function &F : M)
    for (const Instruction &I : instructions(F)) {
      if (!I.getType()->isIntegerTy())
        continue;
      if (isUntestedWord(I))
        Reached.insert({&I, 0});
      else if (const auto *Load = dyn_cast<LoadInst>(&I))
        Loads[getPlace(Load->getPointerOperand())].push_back(Load);
      else if (isa<GCResultInst>(I))
        Results[getCallee(*I.getOperand(0))].push_back(&I);
      else if (isa<CallBase>(I))
        Results[getCallee(I)].push_back(&I);
    }
}

unsigned
AddressFlow::spoil(const Instruction &User,
                   function_ref<const Instruction *()> FindSafepoint) const {
  bool ObjectsStay = getLoweredStrategy(*User.getFunction()) == Strategy::Arena;
  return !ObjectsStay && (!Collects || FindSafepoint()) ? unsigned{IsStale} : 0;
}

void AddressFlow::followStore(const StoreInst &Store, unsigned Flags) {
  for (const LoadInst *Load : Loads.lookup(getPlace(Store.getPointerOperand())))
    if (Load->getFunction() == Store.getFunction())
      Reached.insert({Load, Flags | spoil(*Load, [&] {
                              return Collects->findBefore(*Load, &Store);
                            })});
}

void AddressFlow::follow(const Use &U, unsigned Flags) {
  const auto &I = *cast<Instruction>(U.getUser());
  if (const auto *Store = dyn_cast<StoreInst>(&I)) {
    followStore(*Store, Flags);
  } else if (isa<ReturnInst>(I)) {
    for (const Value *Result : Results.lookup(I.getFunction()))
      Reached.insert({Result, Flags});
  } else if (const auto *Call = dyn_cast<CallBase>(&I)) {
    unsigned Index = U.getOperandNo();
    if (isa<GCStatepointInst>(Call))
      Index -= GCStatepointInst::CallArgsBeginPos;
    if (const Function *Callee = getCallee(*Call);
        Callee && Index < Callee->arg_size())
      Reached.insert({Callee->getArg(Index), Flags});
  } else if (takesPageNumber(I)) {
    Reached.insert({&I, Flags | IsPage});
  } else if (I.getType()->isIntegerTy() && !readsOnlyTag(I) &&
             (carriesAddress(U) ||
              (Flags & IsPage && isa<CastInst, BinaryOperator>(I)))) {
    Reached.insert({&I, Flags});
  }
}

const Use *AddressFlow::findMisuse() {
  for (size_t Next = 0; Next != Reached.size(); ++Next) {
    auto [V, Known] = Reached[Next];
    for (const Use &U : V->uses()) {
      const auto &I = *cast<Instruction>(U.getUser());
      unsigned Flags = Known;
      if (!(Flags & IsStale))
        Flags |= spoil(I, [&] { return Collects->findCrossedBy(U); });
      bool IsAddress =
          (isa<IntToPtrInst>(I) && !I.hasMetadata(ImmediateMetadata)) ||
          (isa<GetElementPtrInst>(I) && Flags & IsPage);
      if (IsAddress && Flags & IsStale)
        return &U;
      follow(U, Flags);
    }
  }
  return nullptr;
}

} // namespace

Error checkAddresses(const Module &M, const Collections &Collects) {
  // Looking for safepoints is slow, and seldom needed.
  if (!AddressFlow(M, nullptr).findMisuse())
    return Error::success();
  if (const Use *U = AddressFlow(M, &Collects).findMisuse())
    return createErrorAt(*cast<Instruction>(U->getUser()),
                         "this address was made from a reference before a "
                         "safepoint, and carried across it as an integer");
  return Error::success();
}

} // namespace holdfast
