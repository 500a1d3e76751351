//===- ImportGCRoots.cpp - From llvm.gcroot slots to SSA values -----------===//
//
// llvm.gcroot keeps a slot's value alive until it is overwritten. Liveness may
// release it sooner only if the program does not lean on that. A front end for
// a collector that never moves may do so in two ways:
//
// - It hands a pointer to a callee that does not root it. So a slot stays live
//   across each call that is given its value, or anything read through it,
//   unless the callee is seen to look after its own arguments.
// - It goes on using a plain pointer after a safepoint without reloading it:
//   as it is, as an integer, or from another variable. Such a slot stays in
//   memory, and is scanned for the whole call.
//
// Slots of plain pointers wait until the optimiser has run, since it would
// carry such a pointer past a safepoint if it could see through the slot.
//
//===----------------------------------------------------------------------===//

#include "Analysis/ReferenceKinds.h"
#include "IR/Lowered.h"
#include "Transforms/Canonical.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Transforms/Utils/PromoteMemToReg.h"

using namespace llvm;

namespace holdfast {

using Slots = SetVector<AllocaInst *>;
using Dependents = SetVector<Value *>;

static AllocaInst *getDeclaredSlot(const Value &V) {
  const auto *Call = dyn_cast<IntrinsicInst>(&V);
  if (!Call || Call->getIntrinsicID() != Intrinsic::gcroot)
    return nullptr;
  return cast<AllocaInst>(Call->getArgOperand(0)->stripPointerCasts());
}

static Slots findSlots(Function &F) {
  Slots Found;
  for (Instruction &I : instructions(F))
    if (AllocaInst *Slot = getDeclaredSlot(I))
      Found.insert(Slot);
  return Found;
}

static void eraseDeclarations(Function &F, const Slots &Taken) {
  for (Instruction &I : make_early_inc_range(instructions(F)))
    if (Taken.contains(getDeclaredSlot(I)))
      I.eraseFromParent();
}

/// Whether the result of \p I may depend on the object that an operand points
/// to.
static bool passesOn(const Instruction &I, const CallEffects &Effects) {
  if (I.getType()->isVoidTy() || isa<CmpInst>(I) || readsOnlyTag(I) ||
      Effects.isSafepoint(I))
    return false;
  return holdsPointer(I.getType()) || !I.mayReadOrWriteMemory();
}

/// The values that may be valid only because \p Source is kept: a slot, or an
/// argument.
static Dependents findDependents(Value *Source, const CallEffects &Effects) {
  Dependents Found;
  auto Add = [&](Value *V) {
    if (V->getType()->isPointerTy() && !isa<Constant>(V))
      Found.insert(V);
  };
  if (isa<Argument>(Source))
    Add(Source);
  else
    for (User *U : Source->users())
      Add(isa<StoreInst>(U) ? U->getOperand(0) : U);
  for (size_t Next = 0; Next != Found.size(); ++Next) {
    // Placement follows whatever is computed from a reference by itself.
    bool IsReference = isReference(Found[Next]->getType());
    for (User *U : Found[Next]->users())
      if (passesOn(*cast<Instruction>(U), Effects) &&
          (!IsReference || U->getType()->isPointerTy()))
        Found.insert(U);
  }
  return Found;
}

/// Whether \p V is put in a variable from which it could be read after a
/// safepoint, unseen by liveness.
static bool isSetAside(const Value *V, const Slots &Roots) {
  return !isReference(V->getType()) && any_of(V->users(), [&](const User *U) {
    const auto *Store = dyn_cast<StoreInst>(U);
    if (!Store || Store->getValueOperand() != V)
      return false;
    const Value *Place = getUnderlyingObject(Store->getPointerOperand());
    return isa<AllocaInst, GlobalValue>(Place) && !is_contained(Roots, Place);
  });
}

/// Those of \p Values that outlast a safepoint without being reloaded.
static DenseSet<const Value *> findLasting(Function &F,
                                           const Dependents &Values,
                                           const Slots &Roots,
                                           const CallEffects &Effects) {
  Liveness Live(F, Effects, [&](const Value *V) {
    return !isReference(V->getType()) &&
           Values.contains(const_cast<Value *>(V));
  });
  DenseSet<const Value *> Lasting(from_range, Live.crossing());
  for (const Value *V : Values)
    if (isSetAside(V, Roots))
      Lasting.insert(V);
  return Lasting;
}

/// Whether \p F is written as if objects moved, and so needs no root of its
/// caller's: it reloads every pointer after a safepoint, and hands on only
/// those that its own slots hold.
static bool rootsOwnArguments(Function &F, const CallEffects &Effects) {
  Slots Roots = findSlots(F);
  if (Roots.empty() || !F.hasExactDefinition() || F.isVarArg() ||
      F.callsFunctionThatReturnsTwice())
    return false;
  canonicalizeControlFlow(F);
  Dependents Values;
  for (AllocaInst *Slot : Roots)
    Values.set_union(findDependents(Slot, Effects));
  size_t NumHeld = Values.size();
  for (Argument &A : F.args())
    Values.set_union(findDependents(&A, Effects));

  auto IsHandedOn = [&](const Value *V) {
    return any_of(V->users(), [&](const User *U) {
      return Effects.isSafepoint(*cast<Instruction>(U));
    });
  };
  return none_of(drop_begin(Values, NumHeld), IsHandedOn) &&
         findLasting(F, Values, Roots, Effects).empty();
}

DenseSet<const Function *> findSelfRooting(ArrayRef<Function *> Functions,
                                           const CallEffects &Effects) {
  DenseSet<const Function *> Found;
  for (Function *F : Functions)
    if (rootsOwnArguments(*F, Effects))
      Found.insert(F);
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
  return all_of(Slot->uses(), [](Use &U) {
    auto *I = cast<Instruction>(U.getUser());
    if (!isa<LoadInst, StoreInst>(I))
      return isa<LifetimeIntrinsic>(I);
    bool IsStored = isa<StoreInst>(I) && U.getOperandNo() == 0;
    return !IsStored && !I->isVolatile() && getLoadStoreType(I)->isPointerTy();
  });
}

static void holdDuringCalls(AllocaInst *Slot, const Dependents &Pointers,
                            const LoweringContext &Context) {
  SetVector<CallBase *> Calls;
  for (Value *Pointer : Pointers)
    for (User *U : Pointer->users())
      if (auto *Call = dyn_cast<CallBase>(U))
        if (Context.Effects.isSafepoint(*Call) && !Call->isMustTailCall() &&
            !Context.SelfRooting.contains(Call->getCalledFunction()))
          Calls.insert(Call);
  for (CallBase *Call : Calls)
    for (Instruction *After : getPointsAfter(*Call)) {
      IRBuilder<> B(After);
      createKeepAlive(B, B.CreateLoad(Slot->getAllocatedType(), Slot));
    }
}

/// Whether \p Choice is a phi of slots that is only loaded from, in its own
/// block, before anything may have been put in one of them.
static bool isLoadedAtOnce(PHINode &Choice, const Slots &Roots) {
  auto IsPrivateSlot = [&](Value *V) {
    return is_contained(Roots, V) && all_of(V->uses(), [](Use &U) {
             User *I = U.getUser();
             if (isa<PHINode>(I))
               return all_of(I->users(), IsaPred<LoadInst>);
             return isa<LoadInst, LifetimeIntrinsic>(I) ||
                    getDeclaredSlot(*I) ||
                    (isa<StoreInst>(I) && U.getOperandNo() == 1);
           });
  };
  if (!all_of(Choice.incoming_values(), IsPrivateSlot))
    return false;
  unsigned Left = Choice.getNumUses();
  for (Instruction &I : *Choice.getParent()) {
    auto *Load = dyn_cast<LoadInst>(&I);
    if (Load && Load->isSimple() && Load->getType() == Choice.getType() &&
        Load->getPointerOperand() == &Choice && --Left == 0)
      return true;
    if (auto *Store = dyn_cast<StoreInst>(&I))
      if (is_contained(Choice.incoming_values(), Store->getPointerOperand()))
        break;
  }
  return false;
}

/// Where two branches end alike but for their slots, the optimiser keeps one
/// copy and chooses between the slots' addresses. This chooses between their
/// contents instead, into a new slot, so that all can be promoted.
static void unmergeSlots(Function &F, Slots &Roots) {
  for (BasicBlock &BB : F)
    for (PHINode &Choice : make_early_inc_range(BB.phis())) {
      if (!isLoadedAtOnce(Choice, Roots))
        continue;
      IRBuilder<> B(&F.getEntryBlock().front());
      AllocaInst *Chosen = B.CreateAlloca(B.getPtrTy(), nullptr, "chosen");
      B.SetInsertPoint(&Choice);
      PHINode *Contents = B.CreatePHI(B.getPtrTy(), Choice.getNumOperands());
      for (auto [Slot, From] : zip(Choice.incoming_values(), Choice.blocks())) {
        B.SetInsertPoint(From->getTerminator());
        int Earlier = Contents->getBasicBlockIndex(From);
        Contents->addIncoming(Earlier < 0 ? B.CreateLoad(B.getPtrTy(), Slot)
                                          : Contents->getIncomingValue(Earlier),
                              From);
      }
      B.SetInsertPoint(BB.getFirstInsertionPt());
      B.CreateStore(Contents, Chosen);
      Choice.replaceAllUsesWith(Chosen);
      Choice.eraseFromParent();
      Roots.insert(Chosen);
    }
}

/// Makes ordinary variables of the slots of a function that cannot collect.
static void dropSlots(const Slots &Roots, Constant *Empty) {
  for (AllocaInst *Slot : Roots) {
    IRBuilder<> B(Slot->getNextNode());
    B.CreateStore(B.CreateIntToPtr(B.CreatePtrToInt(Empty, B.getInt64Ty()),
                                   Slot->getAllocatedType()),
                  Slot);
  }
}

/// Gathers the slots that stay in memory in one array, which costs no more to
/// root than one of them.
static void keepInMemory(ArrayRef<AllocaInst *> Kept, Constant *Empty) {
  if (Kept.empty())
    return;
  BasicBlock &Entry = *Kept.front()->getParent();
  IRBuilder<> B(&Entry.front());
  AllocaInst *Array = B.CreateAlloca(
      ArrayType::get(Empty->getType(), Kept.size()), nullptr, "slots");
  for (auto [Index, Slot] : enumerate(Kept)) {
    B.SetInsertPoint(Entry.getFirstNonPHIOrDbgOrAlloca());
    Value *Place = B.CreatePtrAdd(Array, B.getInt64(Index * SlotSize));
    // A volatile store keeps the array from being promoted later.
    B.CreateStore(Empty, Place, /*isVolatile=*/true);
    for (User *U : make_early_inc_range(Slot->users()))
      if (auto *Marker = dyn_cast<LifetimeIntrinsic>(U)) {
        if (Marker->getIntrinsicID() == Intrinsic::lifetime_end)
          IRBuilder<>(Marker).CreateStore(Empty, Place);
        Marker->eraseFromParent();
      }
    Slot->replaceAllUsesWith(Place);
    Slot->eraseFromParent();
  }
}

/// The slots that can become SSA values, and what depends on each.
static MapVector<AllocaInst *, Dependents>
findPromotable(Function &F, const Slots &Taken, const Slots &Roots,
               const CallEffects &Effects) {
  MapVector<AllocaInst *, Dependents> Promotable;
  if (F.callsFunctionThatReturnsTwice())
    return Promotable;
  Dependents All;
  for (AllocaInst *Slot : Taken)
    if (isAccessedAsPointer(Slot))
      All.set_union(Promotable[Slot] = findDependents(Slot, Effects));
  DenseSet<const Value *> Lasting = findLasting(F, All, Roots, Effects);
  Promotable.remove_if([&](const auto &Entry) {
    return any_of(Entry.second, [&](Value *V) { return Lasting.contains(V); });
  });
  return Promotable;
}

void importGCRoots(Function &F, const LoweringContext &Context,
                   bool ReferencesOnly) {
  importDescribedRoots(F);
  Slots Roots = findSlots(F);
  if (Roots.empty())
    return;
  Constant *Empty = Context.getEmpty(F.getContext());
  if (none_of(instructions(F),
              [&](Instruction &I) { return Context.Effects.isSafepoint(I); })) {
    eraseDeclarations(F, Roots);
    return dropSlots(Roots, Empty);
  }
  canonicalizeControlFlow(F);
  if (!ReferencesOnly)
    unmergeSlots(F, Roots);
  Slots Taken = Roots;
  if (ReferencesOnly)
    Taken.remove_if([](AllocaInst *Slot) {
      return !isReference(Slot->getAllocatedType());
    });
  eraseDeclarations(F, Taken);

  SmallVector<AllocaInst *> Promoted;
  auto Promotable = findPromotable(F, Taken, Roots, Context.Effects);
  for (auto &[Slot, Values] : Promotable) {
    Slot->setAllocatedType(Empty->getType());
    holdDuringCalls(Slot, Values, Context);
    Promoted.push_back(Slot);
  }
  for (AllocaInst *Slot : Promoted) {
    retypeAccesses(Slot);
    IRBuilder<>(&*F.getEntryBlock().getFirstNonPHIOrDbgOrAlloca())
        .CreateStore(Empty, Slot);
  }
  Taken.remove_if([&](AllocaInst *Slot) { return Promotable.contains(Slot); });
  keepInMemory(Taken.getArrayRef(), Empty);
  DominatorTree Dominators(F);
  PromoteMemToReg(Promoted, Dominators);
}

} // namespace holdfast
