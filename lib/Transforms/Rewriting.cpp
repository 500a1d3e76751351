//===- Rewriting.cpp - Helpers for replacing a value's uses ---------------===//

#include "Transforms/Rewriting.h"
#include "Analysis/Liveness.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Statepoint.h"
#include "llvm/Transforms/Utils/Local.h"
#include "llvm/Transforms/Utils/SSAUpdater.h"

using namespace llvm;

namespace holdfast {

void recomputeAtUses(ArrayRef<Use *> Uses,
                     function_ref<Value *(IRBuilder<> &)> Create) {
  // A phi must have one value for a block, however many edges come from it.
  SmallDenseMap<Instruction *, Value *> Made;
  for (Use *U : Uses) {
    auto *Point = cast<Instruction>(U->getUser());
    if (auto *Phi = dyn_cast<PHINode>(Point))
      Point = Phi->getIncomingBlock(*U)->getTerminator();
    Value *&New = Made[Point];
    if (!New) {
      IRBuilder<> B(Point);
      New = Create(B);
    }
    U->set(New);
  }
}

SmallVector<Use *> getUses(Value *V) {
  return to_vector(make_pointer_range(V->uses()));
}

unsigned getNumMembers(Type *Ty) {
  if (auto *Vector = dyn_cast<FixedVectorType>(Ty))
    return Vector->getNumElements();
  return Ty->isArrayTy() ? Ty->getArrayNumElements()
                         : Ty->getStructNumElements();
}

Type *getMemberType(Type *Ty, unsigned Index) {
  return Ty->getContainedType(Ty->isStructTy() ? Index : 0);
}

Value *extractMember(IRBuilderBase &B, Value *Whole, unsigned Index) {
  return Whole->getType()->isVectorTy() ? B.CreateExtractElement(Whole, Index)
                                        : B.CreateExtractValue(Whole, Index);
}

Value *insertMember(IRBuilderBase &B, Value *Whole, Value *Member,
                    unsigned Index) {
  return Whole->getType()->isVectorTy()
             ? B.CreateInsertElement(Whole, Member, Index)
             : B.CreateInsertValue(Whole, Member, Index);
}

void selectLoadedLanes(IntrinsicInst &Load) {
  SmallVector<Use *> Uses = getUses(&Load);
  IRBuilder<> B(Load.getNextNode());
  Value *Others = Constant::getNullValue(Load.getType()), *Mask = nullptr;
  if (auto *Predicated = dyn_cast<VPIntrinsic>(&Load)) {
    Mask = Predicated->getMaskParam();
    Value *Length = B.CreateVectorSplat(getNumMembers(Load.getType()),
                                        Predicated->getVectorLengthParam());
    Mask = B.CreateAnd(
        Mask, B.CreateICmpULT(B.CreateStepVector(Length->getType()), Length));
  } else {
    Use &PassedThrough = Load.getArgOperandUse(Load.arg_size() - 1);
    if (isa<Constant>(PassedThrough))
      return;
    Mask = Load.getArgOperand(Load.arg_size() - 2);
    Value *Given = PassedThrough;
    PassedThrough.set(std::exchange(Others, Given));
  }
  Value *Merged = B.CreateSelect(Mask, &Load, Others);
  for (Use *U : Uses)
    U->set(Merged);
}

void eraseUnused(ArrayRef<Instruction *> Candidates) {
  DenseSet<Value *> Unused(from_range, Candidates);
  SmallVector<Instruction *> Needed;
  for (Instruction *I : Candidates)
    if (any_of(I->users(), [&](User *U) { return !Unused.contains(U); }))
      Needed.push_back(I);
  while (!Needed.empty())
    if (Instruction *I = Needed.pop_back_val(); Unused.erase(I))
      for (Value *Operand : I->operand_values())
        if (Unused.contains(Operand))
          Needed.push_back(cast<Instruction>(Operand));

  for (Instruction *I : Candidates)
    if (Unused.contains(I))
      I->dropAllReferences();
  for (Instruction *I : Candidates)
    if (Unused.erase(I))
      I->eraseFromParent();
}

/// Points each debug record at the latest reload. The records that directly
/// follow a call may come before its reloads, and so are moved after them.
void Reloads::updateDebugRecords(BasicBlock &BB) const {
  SmallDenseMap<Value *, Value *, 8> Latest;
  SmallVector<DbgVariableRecord *> SinceCall;
  for (Instruction &I : BB) {
    for (DbgVariableRecord &Record : filterDbgVars(I.getDbgRecordRange())) {
      for (Value *V : to_vector(Record.location_ops()))
        if (Value *Version = Latest.lookup(V))
          Record.replaceVariableLocationOp(V, Version, /*AllowEmpty=*/true);
      SinceCall.push_back(&Record);
    }
    if (Value *Original = Originals.lookup(&I)) {
      Value *Stale = std::exchange(Latest[Original], &I);
      for (DbgVariableRecord *&Record : SinceCall)
        for (Value *V : {Original, Stale})
          if (V && Record && is_contained(Record->location_ops(), V)) {
            Record->replaceVariableLocationOp(V, &I);
            Record->removeFromParent();
            BB.insertDbgRecordAfter(std::exchange(Record, nullptr), &I);
          }
    } else if (auto *Call = dyn_cast<CallBase>(&I);
               Call && !Call->isInlineAsm() && !isa<GCResultInst>(Call)) {
      SinceCall.clear();
    }
  }
}

void Reloads::apply(Function &F) const {
  if (Originals.empty())
    return;
  if (F.getSubprogram())
    for (BasicBlock &BB : F)
      updateDebugRecords(BB);
  struct Versions {
    /// The last version in each block that has one.
    SmallVector<std::pair<BasicBlock *, Value *>> AtEnd;
    /// The uses that have no version before them in their own block.
    SmallVector<Use *> Open;
  };
  MapVector<Value *, Versions> Values;
  SmallVector<Instruction *> All;
  for (BasicBlock &BB : F)
    for (Instruction &I : BB)
      if (Value *Original = Originals.lookup(&I)) {
        Values[Original];
        All.push_back(&I);
      }

  for (BasicBlock &BB : F) {
    SmallDenseMap<Value *, Value *, 8> Latest;
    for (Instruction &I : BB) {
      for (Use &U : I.operands()) {
        auto *Found = Values.find(U.get());
        if (Found == Values.end())
          continue;
        bool IsPhi = isa<PHINode>(I);
        if (Value *Version = Latest.lookup(U.get()); Version && !IsPhi)
          U.set(Version);
        else if (IsPhi || getDefiningBlock(U.get()) != &BB)
          Found->second.Open.push_back(&U);
      }
      if (Value *Original = Originals.lookup(&I))
        Latest[Original] = &I;
    }
    for (auto [Original, Version] : Latest)
      Values[Original].AtEnd.push_back({&BB, Version});
  }

  SSAUpdater Updater;
  for (auto &[Original, Known] : Values) {
    Updater.Initialize(Original->getType(), Original->getName());
    Updater.AddAvailableValue(getDefiningBlock(Original), Original);
    for (auto [BB, Version] : Known.AtEnd)
      Updater.AddAvailableValue(BB, Version);
    for (Use *U : Known.Open)
      Updater.RewriteUse(*U);
  }
  SmallVector<WeakTrackingVH> Addresses;
  for (Instruction *Reload : All)
    if (auto *Load = dyn_cast<LoadInst>(Reload))
      Addresses.push_back(Load->getPointerOperand());
  eraseUnused(All);
  RecursivelyDeleteTriviallyDeadInstructionsPermissive(Addresses);
}

} // namespace holdfast
