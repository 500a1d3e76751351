//===- Anchors.cpp - Where a word becomes a reference ---------------------===//
//
// A load, a cast or a return makes a whole reference of a word. The optimiser
// may do the first two on a path where the word is a number, or on the wrong
// side of a safepoint, and it may see through all three to the pointer that the
// word was derived from.
//
// So the word goes through an operation that stays between the same safepoints
// and behind the same guards. The load itself remains free to move among them,
// to be merged with another, or to be replaced by what was stored.
//
// The way back, from a reference to its address, is tied down likewise, or one
// write barrier would reuse the card of another from before a collection.
//
//===----------------------------------------------------------------------===//

#include "Analysis/ReferenceKinds.h"
#include "IR/Lowered.h"
#include "IR/Operations.h"
#include "Transforms/Rewriting.h"
#include "Transforms/Shields.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/MDBuilder.h"

using namespace llvm;

namespace holdfast {

/// \p V with an anchor on each reference in it.
static Value *anchor(IRBuilderBase &B, Value *V) {
  Type *Ty = V->getType();
  if (isReference(Ty))
    return createOperation(B, Operation::Anchor, V);
  Value *Result = V;
  for (unsigned Index : seq(getNumMembers(Ty)))
    if (holdsReference(getMemberType(Ty, Index)))
      Result =
          insertMember(B, Result, anchor(B, extractMember(B, V, Index)), Index);
  return Result;
}

static bool isAnchored(const Value &V) {
  return all_of(V.users(), [](const User *U) {
    return getOperationCalled(U) == Operation::Anchor;
  });
}

static void anchorResult(Instruction &I) {
  SmallVector<Use *> Uses = getUses(&I);
  IRBuilder<> B(I.getNextNode());
  Value *Anchored = anchor(B, &I);
  for (Use *U : Uses)
    U->set(Anchored);
}

static void anchorLoad(Instruction &Load) {
  if (isMaskedLoad(Load))
    selectLoadedLanes(cast<IntrinsicInst>(Load));
  anchorResult(Load);
  // As a constant, the word could be read before an earlier safepoint.
  Load.setMetadata(LLVMContext::MD_invariant_load, nullptr);
  if (MDNode *Tag = Load.getMetadata(LLVMContext::MD_tbaa))
    Load.setMetadata(
        LLVMContext::MD_tbaa,
        MDBuilder(Load.getContext()).createMutableTBAAAccessTag(Tag));

  // Nor does any safepoint change a constant table.
  if (auto *Plain = dyn_cast<LoadInst>(&Load))
    if (auto *Table =
            dyn_cast<GlobalVariable>(getUnderlyingObject(Plain->getOperand(0)));
        Table && Table->isConstant())
      Plain->setVolatile(true);
}

/// Whether \p Address is of a part of an alloca that always holds a reference.
static bool isScanned(const Value *Address) {
  const auto *Alloca = dyn_cast<AllocaInst>(getUnderlyingObject(Address));
  if (!Alloca || !holdsReference(Alloca->getAllocatedType()))
    return false;
  int64_t Offset = 0;
  if (!Alloca->isStaticAlloca() || Alloca->getAllocatedType()->isScalableTy() ||
      GetPointerBaseWithConstantOffset(Address, Offset,
                                       Alloca->getDataLayout()) != Alloca)
    return true;
  return any_of(getFieldRuns(*Alloca),
                [&](const FieldRun &Run) { return Run.hasFieldAt(Offset); });
}

/// Whether \p I takes references from memory that may hold anything else.
static bool loadsFromAnywhere(const Instruction &I) {
  const auto *Load = dyn_cast<LoadInst>(&I);
  if (!Load)
    return isMaskedLoad(I);
  const Value *Address = Load->getPointerOperand();
  return isReference(I.getType())
             ? !isScanned(Address)
             : !isa<AllocaInst>(getUnderlyingObject(Address));
}

static void replaceCast(Instruction &Cast) {
  IRBuilder<> B(&Cast);
  Value *Word = Cast.getOperand(0);
  Value *Object = createNewObject(
      B, isa<IntToPtrInst>(Cast) ? B.CreateIntToPtr(Word, B.getPtrTy())
                                 : B.CreateAddrSpaceCast(Word, B.getPtrTy()));
  Object->takeName(&Cast);
  Cast.replaceAllUsesWith(Object);
  Cast.eraseFromParent();
}

/// Whether \p U gives a pointer to a function that may be inlined, or returns
/// it, and it may then have to be rooted as it is.
static bool handsOver(const Use &U, const CallEffects &Effects) {
  const auto *Call = dyn_cast<CallBase>(U.getUser());
  if (!Call)
    return isa<ReturnInst>(U.getUser());
  // In the arena the caller roots the argument, and knows its base.
  const Function *Callee = Call->getCalledFunction();
  return Callee && !Callee->isDeclaration() && Effects.isSafepoint(*Call) &&
         (getStrategy(*Call->getFunction()) != Strategy::Arena ||
          calleeRootsArguments(*Call));
}

static void anchorHandovers(Function &F, const CallEffects &Effects) {
  ReferenceKinds Kinds(F);
  for (Instruction &I : instructions(F))
    for (Use &U : I.operands())
      if (isReference(U->getType()) && Kinds.isDerived(U) &&
          handsOver(U, Effects)) {
        IRBuilder<> B(&I);
        U.set(anchor(B, U));
      }
}

static void anchorAddresses(Function &F) {
  ReferenceKinds Kinds(F);
  for (Instruction &I : make_early_inc_range(instructions(F))) {
    if (!isa<PtrToIntInst, PtrToAddrInst>(I) ||
        Kinds.get(I.getOperand(0)) == ReferenceKind::Inert ||
        isUsedOnlyForTag(I))
      continue;
    IRBuilder<> B(&I);
    Value *Word =
        createOperation(B, Operation::Address,
                        B.CreateAddrSpaceCast(I.getOperand(0), B.getPtrTy()));
    Word->takeName(&I);
    I.replaceAllUsesWith(B.CreateZExtOrTrunc(Word, I.getType()));
    I.eraseFromParent();
  }
}

void anchorReferences(Function &F, const LoweringContext &Context) {
  bool HasUnions = !Context.Language.NoUnions;
  for (Instruction &I : make_early_inc_range(instructions(F))) {
    if (!holdsReference(I.getType()) || I.getType()->isScalableTy())
      continue;
    if (isa<AddrSpaceCastInst, IntToPtrInst>(I) && isReference(I.getType()))
      replaceCast(I);
    else if (HasUnions && loadsFromAnywhere(I) && !isAnchored(I))
      anchorLoad(I);
  }
  if (HasUnions)
    anchorHandovers(F, Context.Effects);
  if (!Context.Language.NoAddressBits)
    anchorAddresses(F);
}

/// What \p Anchor stands for, once nothing will be moved any more.
static Value *lowerAnchor(Instruction &Anchor, const ReferenceKinds &Kinds) {
  IRBuilder<> B(&Anchor);
  Value *Word = Anchor.getOperand(0);
  if (getOperationCalled(&Anchor) == Operation::Address) {
    Value *Uncast = getUncastReference(Word);
    return B.CreatePtrToInt(Uncast ? Uncast : Word, Anchor.getType());
  }
  if (isa<IntToPtrInst>(Word) && !isReference(Word->getType()))
    return B.CreateIntToPtr(cast<Instruction>(Word)->getOperand(0),
                            Anchor.getType());
  // A cast into the address space says that its result is whole.
  if (Kinds.isDerived(Word))
    Word = B.CreateAddrSpaceCast(Word, B.getPtrTy());
  return B.CreateAddrSpaceCast(Word, Anchor.getType());
}

void removeAnchors(Function &F) {
  SmallVector<Instruction *> Anchors;
  for (Instruction &I : instructions(F))
    if (std::optional<Operation> Op = getOperationCalled(&I);
        Op == Operation::Anchor || Op == Operation::NewObject ||
        Op == Operation::Address)
      Anchors.push_back(&I);
  if (Anchors.empty())
    return;

  ReferenceKinds Kinds(F);
  SmallSetVector<Instruction *, 8> Replaced(from_range, Anchors);
  for (Instruction *Anchor : Anchors) {
    Value *Lowered = lowerAnchor(*Anchor, Kinds);
    if (isa<Instruction>(Lowered) && !Lowered->hasName())
      Lowered->takeName(Anchor);
    Anchor->replaceAllUsesWith(Lowered);
    if (auto *Cast = dyn_cast<CastInst>(Anchor->getOperand(0)))
      Replaced.insert(Cast);
  }
  eraseUnused(Replaced.getArrayRef());
}

} // namespace holdfast
