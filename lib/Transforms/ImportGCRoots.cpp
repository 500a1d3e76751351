//===- ImportGCRoots.cpp - From llvm.gcroot slots to SSA values -----------===//
//
// llvm.gcroot keeps a slot's value alive until it is overwritten. Liveness may
// release it sooner only if the program does not lean on that. A front end for
// a collector that never moves may do so in two ways:
//
// - It hands a pointer to a callee that does not root it. So a slot stays live
//   across each call that is given its value, or anything read through it.
// - It goes on using a plain pointer after a safepoint, without reloading it.
//   Such a slot stays in memory, and is scanned for the whole call.
//
//===----------------------------------------------------------------------===//

#include "Analysis/ReferenceKinds.h"
#include "Transforms/Canonical.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Transforms/Utils/PromoteMemToReg.h"

using namespace llvm;

namespace holdfast {

using Dependents = SetVector<Value *>;

/// Removes the llvm.gcroot calls, and returns their slots.
static SetVector<AllocaInst *> takeSlots(Function &F, bool ReferencesOnly) {
  SetVector<AllocaInst *> Slots;
  for (Instruction &I : make_early_inc_range(instructions(F))) {
    auto *Call = dyn_cast<IntrinsicInst>(&I);
    if (!Call || Call->getIntrinsicID() != Intrinsic::gcroot)
      continue;
    auto *Slot = cast<AllocaInst>(Call->getArgOperand(0)->stripPointerCasts());
    if (ReferencesOnly && !isReference(Slot->getAllocatedType()))
      continue;
    Slots.insert(Slot);
    Call->eraseFromParent();
  }
  return Slots;
}

/// The pointers that may be valid only because \p Slot is a root.
static Dependents findDependents(AllocaInst *Slot) {
  Dependents Found;
  auto Add = [&](Value *V) {
    if (V->getType()->isPointerTy() && !isa<Constant>(V))
      Found.insert(V);
  };
  for (User *U : Slot->users())
    Add(isa<StoreInst>(U) ? U->getOperand(0) : U);
  for (size_t Next = 0; Next != Found.size(); ++Next)
    for (User *U : Found[Next]->users())
      if (isMerge(U) || getDerivedFrom(U) || isa<LoadInst>(U))
        Add(U);
  return Found;
}

/// Makes every load and store of \p Slot one of a reference.
static void retypeAccesses(AllocaInst *Slot) {
  Type *Reference = Slot->getAllocatedType();
  for (User *U : to_vector(Slot->users())) {
    IRBuilder<> B(cast<Instruction>(U));
    if (auto *Store = dyn_cast<StoreInst>(U)) {
      Value *V = Store->getValueOperand();
      Store->setOperand(0, isa<ConstantPointerNull>(V)
                               ? Constant::getNullValue(Reference)
                               : B.CreateAddrSpaceCast(V, Reference));
    } else if (auto *Load = dyn_cast<LoadInst>(U);
               Load && Load->getType() != Reference) {
      Value *Plain =
          B.CreateAddrSpaceCast(B.CreateLoad(Reference, Slot), Load->getType());
      Plain->takeName(Load);
      Load->replaceAllUsesWith(Plain);
      Load->eraseFromParent();
    }
  }
}

static bool isAccessedAsPointer(AllocaInst *Slot) {
  return isAllocaPromotable(Slot) && all_of(Slot->users(), [](User *U) {
           return isa<LoadInst, StoreInst>(U)
                      ? getLoadStoreType(U)->isPointerTy()
                      : isa<LifetimeIntrinsic>(U);
         });
}

static void holdDuringCalls(AllocaInst *Slot, const Dependents &Pointers,
                            const CallEffects &Effects) {
  SetVector<CallBase *> Calls;
  for (Value *Pointer : Pointers)
    for (User *U : Pointer->users())
      if (auto *Call = dyn_cast<CallBase>(U))
        if (Effects.isSafepoint(*Call) && !Call->isMustTailCall())
          Calls.insert(Call);
  for (CallBase *Call : Calls)
    for (Instruction *After : getPointsAfter(*Call)) {
      IRBuilder<> B(After);
      createKeepAlive(B, B.CreateLoad(Slot->getAllocatedType(), Slot));
    }
}

void importGCRoots(Function &F, const LoweringContext &Context,
                   bool ReferencesOnly) {
  importDescribedRoots(F);
  SetVector<AllocaInst *> Slots = takeSlots(F, ReferencesOnly);
  if (Slots.empty())
    return;
  canonicalizeControlFlow(F);

  SmallVector<std::pair<AllocaInst *, Dependents>> Candidates;
  DenseSet<const Value *> PlainPointers;
  bool CanPromote = !F.callsFunctionThatReturnsTwice();
  for (AllocaInst *Slot : Slots) {
    Slot->setAllocatedType(getReferenceType(F.getContext()));
    if (!CanPromote || !isAccessedAsPointer(Slot))
      continue;
    Candidates.push_back({Slot, findDependents(Slot)});
    for (Value *Pointer : Candidates.back().second)
      if (!isReference(Pointer->getType()))
        PlainPointers.insert(Pointer);
  }

  Liveness Live(F, Context.Effects,
                [&](const Value *V) { return PlainPointers.contains(V); });
  DenseSet<Value *> Kept(from_range, Live.crossing());
  SetVector<AllocaInst *> Promoted;
  for (auto &[Slot, Pointers] : Candidates)
    if (none_of(Pointers, [&](Value *V) { return Kept.contains(V); })) {
      holdDuringCalls(Slot, Pointers, Context.Effects);
      Promoted.insert(Slot);
    }

  IRBuilder<> B(&*F.getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
  for (AllocaInst *Slot : Slots) {
    if (Promoted.contains(Slot))
      retypeAccesses(Slot);
    // A volatile store keeps a slot from being promoted later.
    B.SetInsertPoint(F.getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
    B.CreateStore(Context.getEmpty(F.getContext()), Slot,
                  /*isVolatile=*/!Promoted.contains(Slot));
  }
  DominatorTree Dominators(F);
  PromoteMemToReg(Promoted.getArrayRef(), Dominators);
}

} // namespace holdfast
