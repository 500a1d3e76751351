//===- Owners.cpp - Who else can get at an object -------------------------===//

#include "MRubyAPI/Owners.h"
#include "MRubyAPI/Accessors.h"
#include "llvm/Analysis/CFG.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/InstIterator.h"

using namespace llvm;

namespace holdfast::mrubyapi {

const FunctionValues &ValueCache::of(Function &F) {
  std::unique_ptr<FunctionValues> &Values = All[&F];
  if (!Values)
    Values = std::make_unique<FunctionValues>(F, Callees);
  return *Values;
}

ArrayRef<StoreInst *> ValueCache::storesTo(const Field &To, Module &M) {
  auto [Entry, IsNew] = Stores.try_emplace(&M);
  if (IsNew)
    for (Function &F : M)
      for (Instruction &I : instructions(F))
        if (auto *Store = dyn_cast<StoreInst>(&I))
          if (Field Set = Callees.locator(M).types().fieldAt(
                  Store->getPointerOperand()))
            Entry->second[{Set.Struct, Set.Name}].push_back(Store);
  auto Found = Entry->second.find({To.Struct, To.Name});
  return Found == Entry->second.end() ? ArrayRef<StoreInst *>() : Found->second;
}

bool hasOnlyKnownCallers(const Function &F) {
  // A call of `(small ? f : g)` has become a test and two direct calls.
  auto IsOnlyCompared = [](const User *U) {
    return isa<ICmpInst>(U) || (isa<PHINode, SelectInst>(U) &&
                                all_of(U->users(), IsaPred<ICmpInst>));
  };
  return F.hasLocalLinkage() && all_of(F.uses(), [&](const Use &U) {
           const auto *Call = dyn_cast<CallBase>(U.getUser());
           return Call ? Call->isCallee(&U) &&
                             Call->getFunctionType() == F.getFunctionType()
                       : IsOnlyCompared(U.getUser());
         });
}

Value *ownerBehind(const Value *Address, const FunctionValues &Values) {
  Value *Owner = Values.objectBehind(Address);
  if (!Values.holderOf(Owner))
    Owner = getUnderlyingObject(Owner);
  // A large Hash has a table between it and its entries.
  if (auto *Load = dyn_cast<LoadInst>(Owner))
    if (Field From =
            Values.locator().types().fieldAt(Load->getPointerOperand());
        From.Struct == "RHash" && !Values.locator().carriesValue(Load))
      return ownerBehind(From.Base, Values);
  return Owner;
}

bool isSameOwner(const Value *A, const Value *B) {
  return A && B && isEquivalent(A, B);
}

namespace {

class ReachSearch {
public:
  explicit ReachSearch(ValueCache &Cache) : Cache(Cache) {}
  Reach of(Value *Owner, Instruction &At);

private:
  Reach ofOrigin(Value *Owner, Instruction &At, const FunctionValues &Values);
  Reach ofParameter(Argument &Parameter);
  Reach ofLoad(LoadInst &Load, Instruction &At, const FunctionValues &Values);

  ValueCache &Cache;
  DenseSet<std::pair<Value *, Instruction *>> Seen;
};

} // namespace

/// Whether Ruby code may have been given \p Holder by the time that \p At runs.
static bool isPublishedBy(Instruction &At, Value *Holder,
                          const FunctionValues &Values) {
  return any_of(Values.usesOf(Holder), [&](Use *U) {
    auto *Call = dyn_cast<CallBase>(U->getUser());
    if (!Call ||
        !(Values.effects(*Call).roles(U->getOperandNo()) & Published) ||
        Values.isInterior(*U))
      return false;
    // Each turn of a loop may make an object of its own.
    SmallPtrSet<BasicBlock *, 1> Remade;
    if (auto *Made = dyn_cast<Instruction>(Holder);
        Made && Made->getParent() != Call->getParent())
      Remade.insert(Made->getParent());
    return Call == &At ||
           isPotentiallyReachable(Call, &At, &Remade, &Values.dominators());
  });
}

Reach ReachSearch::ofParameter(Argument &Parameter) {
  Function &F = *Parameter.getParent();
  if (Cache.of(F).locator().isMethod(F))
    return Reach::Passed;
  // A macro such as KHASH_DEFINE exports functions that only its file calls,
  // whereas anyone may call one of mruby's.
  bool IsTable = !Cache.of(F).locator().carriesValue(&Parameter) &&
                 !F.getName().starts_with("mrb_") && !F.hasAddressTaken();
  if (F.use_empty() || !(hasOnlyKnownCallers(F) || IsTable))
    return Reach::Perhaps;
  Reach Worst = Reach::Private;
  for (User *U : F.users())
    if (auto *Call = dyn_cast<CallBase>(U))
      Worst = std::max(Worst,
                       of(ownerBehind(Call->getArgOperand(Parameter.getArgNo()),
                                      Cache.of(*Call->getFunction())),
                          *Call));
  return Worst;
}

Reach ReachSearch::ofLoad(LoadInst &Load, Instruction &At,
                          const FunctionValues &Values) {
  Value *Address = Load.getPointerOperand();
  if (!specifierOf(Load).empty())
    return Reach::Passed;
  if (AllocaInst *Local = Values.localOf(Address)) {
    Reach Worst = Reach::Private;
    for (Use *U : Values.usesOf(Local)) {
      auto *Store = dyn_cast<StoreInst>(U->getUser());
      if (Store && U->getOperandNo() == 1 &&
          isEquivalent(Store->getPointerOperand(), Address))
        Worst = std::max(Worst,
                         of(ownerBehind(Store->getValueOperand(), Values), At));
      else if (isa<CallBase>(U->getUser()) && structOfField(Address).empty())
        Worst = std::max(Worst, Reach::Perhaps);
    }
    return Worst;
  }
  Field From = Values.locator().types().fieldAt(Address);
  if (!From)
    return Reach::Shared;
  // Memory that a struct has allocated is within reach if the struct is.
  bool IsValue = Values.locator().carriesValue(&Load);
  ArrayRef<StoreInst *> Stores = Cache.storesTo(From, *Load.getModule());
  auto StoresLocal = [](StoreInst *Store) {
    return isa<AllocaInst>(Store->getValueOperand());
  };
  if (!IsValue && none_of(Stores, StoresLocal))
    return of(ownerBehind(From.Base, Values), At);

  Reach Worst = Stores.empty() ? Reach::Perhaps : Reach::Private;
  for (StoreInst *Store : Stores)
    Worst = std::max(Worst, of(ownerBehind(Store->getValueOperand(),
                                           Cache.of(*Store->getFunction())),
                               *Store));
  return std::min(Worst, Reach::Shared);
}

Reach ReachSearch::of(Value *Owner, Instruction &At) {
  if (isa<GlobalVariable>(Owner))
    return Reach::Perhaps;
  if (isa<Constant, AllocaInst>(Owner) || !Seen.insert({Owner, &At}).second)
    return Reach::Private;
  const FunctionValues &Values = Cache.of(*At.getFunction());
  Reach Original = ofOrigin(Owner, At, Values);
  bool IsObject = Values.locator().carriesValue(Owner) || isa<PHINode>(Owner) ||
                  Values.origins().lookup(Owner) == Source::Fresh;
  return Original < Reach::Shared && IsObject &&
                 isPublishedBy(At, Owner, Values)
             ? Reach::Shared
             : Original;
}

Reach ReachSearch::ofOrigin(Value *Owner, Instruction &At,
                            const FunctionValues &Values) {
  Source From = Values.origins().lookup(Owner);
  if (From == Source::Stable && isa<Instruction>(Owner))
    return Reach::Passed;
  if (auto *Parameter = dyn_cast<Argument>(Owner))
    return ofParameter(*Parameter);
  if (auto *Load = dyn_cast<LoadInst>(Owner))
    return ofLoad(*Load, At, Values);
  if (isa<PHINode, SelectInst>(Owner)) {
    Reach Worst = Reach::Private;
    for (Value *Input : cast<User>(Owner)->operand_values())
      if (Input->getType() == Owner->getType())
        Worst = std::max(Worst, of(ownerBehind(Input, Values), At));
    return Worst;
  }
  if (auto *Call = dyn_cast<CallBase>(Owner))
    if (Cache.callees().apiName(Call->getCalledFunction()) ==
        "mrb_str_dup_frozen")
      return Reach::Private;
  // A slot is a variable that Ruby code cannot name, and no source at all is
  // memory that C code has allocated.
  return is_contained(
             {Source::None, Source::Immediate, Source::Fresh, Source::Slot},
             From)
             ? Reach::Private
             : Reach::Shared;
}

Reach reachOf(Value *Owner, Instruction &At, ValueCache &Cache) {
  return ReachSearch(Cache).of(Owner, At);
}

} // namespace holdfast::mrubyapi
