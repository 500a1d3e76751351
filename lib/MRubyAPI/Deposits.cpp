//===- Deposits.cpp - Values that wait in C memory ------------------------===//

#include "MRubyAPI/Deposits.h"
#include "llvm/Analysis/CFG.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace holdfast::mrubyapi {

/// Whether \p Store writes a value that only its container keeps, if any does.
static bool storesBorrowed(const FunctionValues &Values, StoreInst &Store) {
  const ValueLocator &L = Values.locator();
  Value *Holder = Values.holderUsedBy(Store.getOperandUse(0));
  return Holder && !Values.hasRole(Holder, Stored) &&
         any_of(Values.originsOf(Holder), [&](Value *Origin) {
           Source From = Values.origins().lookup(Origin);
           return (From == Source::Element && L.helper("rule_read_roots")) ||
                  (From == Source::Removed && L.helper("rule_keep_removed"));
         });
}

static bool isDeposit(const FunctionValues &Values, StoreInst &Store) {
  Value *Address = Store.getPointerOperand();
  return storesBorrowed(Values, Store) && !Values.localOf(Address) &&
         !isScannedStruct(structOfField(Address)) &&
         !isInBufferOf("RArray", Address, /*ThroughCallers=*/true) &&
         !isInBufferOf("REnv", Address) &&
         !isInBufferOf("mrb_callinfo", Address);
}

static bool isDeposit(const FunctionValues &Values, CallBase &Call) {
  // The second prefix is libc++'s.
  StringRef Callee = Call.getCalledOperand()->getName();
  if (!(Callee.starts_with("_ZNSt6vectorI9mrb_value") ||
        Callee.starts_with("_ZNSt3__16vectorI9mrb_value")) ||
      Call.arg_size() != 2 ||
      !is_contained({"push_back", "emplace_back"},
                    sourceName(*Call.getCalledFunction())))
    return false;
  AllocaInst *Pushed = Values.localOf(Call.getArgOperand(1));
  return Pushed && any_of(Values.usesOf(Pushed), [&](Use *U) {
           auto *Store = dyn_cast<StoreInst>(U->getUser());
           return Store && storesBorrowed(Values, *Store);
         });
}

/// The place of \p Address or, if it has none, the block that it is in.
static Place regionOf(const Value *Address) {
  Place Named = placeOf(Address);
  return Named.first ? Named
                     : Place(getUnderlyingObject(ownerOf(Address)), nullptr);
}

static bool mayLoadReference(const ValueLocator &L, const Instruction &I) {
  return isa<LoadInst>(I) && (I.getType()->isPointerTy() || L.carriesValue(&I));
}

static void addWithCallers(const Function &F,
                           SmallPtrSetImpl<const Function *> &Functions) {
  if (Functions.insert(&F).second)
    for (const User *U : F.users())
      if (const auto *Call = dyn_cast<CallBase>(U))
        addWithCallers(*Call->getFunction(), Functions);
}

DepositFinder::DepositFinder(Module &M, const Summaries &Callees) {
  const ValueLocator &L = Callees.locator(M);
  for (Function &F : M) {
    if (F.isDeclaration() || F.isInterposable() || L.isHelper(F))
      continue;
    std::optional<FunctionValues> Values;
    for (Instruction &I : instructions(F)) {
      if (mayLoadReference(L, I))
        if (Place Where = placeOf(I.getOperand(0)); Where.first)
          addWithCallers(F, Readers[Where]);

      auto *Store = dyn_cast<StoreInst>(&I);
      if (!Store || !L.carriesValue(Store))
        continue;
      int64_t Offset = 0;
      Value *Base = GetPointerBaseWithConstantOffset(Store->getPointerOperand(),
                                                     Offset, M.getDataLayout());
      if (!isa<Argument, GlobalVariable>(Base))
        continue;
      if (!Values)
        Values.emplace(F, Callees);
      if (isDeposit(*Values, *Store) && all_of(F, [&](BasicBlock &BB) {
            return !isa<ReturnInst>(BB.getTerminator()) ||
                   Values->dominators().dominates(Store->getParent(), &BB);
          }))
        Outputs[&F].push_back(
            {Store, Base, Offset, placeOf(Store->getPointerOperand())});
    }
  }
}

bool DepositFinder::fetches(const FunctionValues &Values, Instruction &I,
                            const Deposit &D, const Place &Where) const {
  if (mayLoadReference(Values.locator(), I))
    return regionOf(I.getOperand(0)) == Where;
  if (isa<ReturnInst>(I))
    return Awaited.contains(D.Write);
  auto *Call = dyn_cast<CallBase>(&I);
  if (!Call)
    return false;
  Function *Callee = Call->getCalledFunction();
  if (auto Found = Readers.find(Where);
      Found != Readers.end() && Found->second.contains(Callee))
    return true;
  // Functions such as free and a container's destructor use no element.
  bool IsUnseen = !Callee || Callee->isDeclaration();
  if (IsUnseen ? Values.effects(*Call).Worst == Hazard::None &&
                     !isa<MemTransferInst>(Call)
               : StringRef(sourceName(*Callee)).starts_with("~"))
    return false;
  return any_of(Call->args(), [&](Value *Given) {
    return Given->getType()->isPointerTy() &&
           (regionOf(Given) == Where ||
            (IsUnseen && isEquivalent(getUnderlyingObject(Given),
                                      getUnderlyingObject(D.Address))));
  });
}

void DepositFinder::findCallsDuring(const FunctionValues &Values, Deposit &D,
                                    const Place &Where) const {
  auto Replaces = [&](Instruction &I) {
    auto *Store = dyn_cast<StoreInst>(&I);
    return !D.IsMany && (&I == D.Write ||
                         (Store && D.Offset == 0 &&
                          isEquivalent(Store->getPointerOperand(), D.Address)));
  };
  SmallVector<Instruction *> Work;
  for (Instruction &I : instructions(Values.function()))
    if (fetches(Values, I, D, Where))
      Work.push_back(&I);

  // Walk back from each fetch.
  SmallPtrSet<Instruction *, 32> Seen;
  while (!Work.empty()) {
    Instruction *I = Work.pop_back_val();
    if (!Seen.insert(I).second || Replaces(*I))
      continue;
    if (auto *Call = dyn_cast<CallBase>(I))
      if (Values.effects(*Call).Worst != Hazard::None &&
          isPotentiallyReachable(D.Write, Call))
        D.During.push_back(Call);
    if (I->getPrevNode())
      Work.push_back(I->getPrevNode());
    else
      for (BasicBlock *Before : predecessors(I->getParent()))
        Work.push_back(Before->getTerminator());
  }
}

/// Whether \p Address may be that of another slot on each turn of a loop.
static bool varies(const Value *Address, const LoopInfo &Loops) {
  const auto *I = dyn_cast<Instruction>(Address);
  if (!I || !Loops.getLoopFor(I->getParent()))
    return false;
  const auto *GEP = dyn_cast<GEPOperator>(I);
  return !(isa<LoadInst>(I) || (GEP && GEP->hasAllConstantIndices())) ||
         varies(I->getOperand(0), Loops);
}

SmallVector<Deposit> DepositFinder::find(const FunctionValues &Values) {
  Outputs.erase(&Values.function());
  SmallVector<Deposit> Found;
  auto Add = [&](Deposit D, const Place &Where) {
    findCallsDuring(Values, D, Where);
    if (D.During.empty())
      return false;
    Found.push_back(std::move(D));
    return true;
  };
  LoopInfo Loops(Values.dominators());
  for (Instruction &I : instructions(Values.function())) {
    if (auto *Store = dyn_cast<StoreInst>(&I);
        Store && isDeposit(Values, *Store)) {
      Value *Address = Store->getPointerOperand();
      Add({&I, Address, Deposit::Store, 0, varies(Address, Loops)},
          regionOf(Address));
    }
    auto *Call = dyn_cast<CallBase>(&I);
    if (!Call)
      continue;
    if (isDeposit(Values, *Call)) {
      Value *Vector = Call->getArgOperand(0);
      Add({&I, Vector, Deposit::Push, 0, true}, regionOf(Vector));
    }
    for (auto [Store, Base, Offset, Where] :
         Outputs.lookup(Call->getCalledFunction())) {
      if (auto *Parameter = dyn_cast<Argument>(Base))
        Base = Call->getArgOperand(Parameter->getArgNo());
      // The callee might have freed any other memory.
      if (Where.first && isa<AllocaInst, GlobalVariable>(Base) &&
          Add({&I, Base, Deposit::ByCallee, Offset}, Where))
        Awaited.insert(Store);
    }
  }
  return Found;
}

} // namespace holdfast::mrubyapi
