//===- Perishable.cpp - What a collection can spoil, and when -------------===//
//
// lib/Analysis answers like questions for placement. The verifier has answers
// of its own, so that a mistake there is not repeated here.
//
//===----------------------------------------------------------------------===//

#include "Verify/Perishable.h"
#include "IR/Lowered.h"
#include "IR/Operations.h"
#include "llvm/IR/CFG.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Statepoint.h"

using namespace llvm;

namespace holdfast {

Collections::Collections(const Module &M) {
  DenseMap<const Function *, SmallVector<const Function *, 2>> Callers;
  SmallVector<const Function *> Pending;
  for (const Function &F : M)
    for (const Instruction &I : instructions(F)) {
      const auto *Call = dyn_cast<CallBase>(&I);
      if (Call && mayHappenIn(*Call))
        Pending.push_back(&F);
      else if (Call && !Call->hasFnAttr(attr::Leaf))
        Callers[Call->getCalledFunction()].push_back(&F);
    }
  while (!Pending.empty())
    if (const Function *F = Pending.pop_back_val(); Collecting.insert(F).second)
      append_range(Pending, Callers[F]);
}

bool Collections::mayHappenIn(const CallBase &Call) const {
  if (isa<GCStatepointInst>(Call) ||
      getOperationCalled(&Call) == Operation::Poll ||
      Call.hasFnAttr(Attribute::ReturnsTwice))
    return true;
  if (Call.isInlineAsm() || Call.hasFnAttr(attr::Leaf) ||
      getOperationCalled(&Call))
    return false;
  const Function *Callee = Call.getCalledFunction();
  if (Callee && Callee->isIntrinsic())
    return false;
  return !Callee || !Callee->hasExactDefinition() ||
         Callee->hasFnAttribute(attr::Collects) || Collecting.contains(Callee);
}

const Instruction *Collections::findBefore(const Instruction &Last,
                                           const Value *Start) const {
  SmallVector<std::pair<const BasicBlock *, const Instruction *>> Pending = {
      {Last.getParent(), Last.getPrevNode()}};
  SmallPtrSet<const BasicBlock *, 8> Seen;
  while (!Pending.empty()) {
    auto [BB, I] = Pending.pop_back_val();
    for (; I && I != Start; I = I->getPrevNode())
      if (mayHappenAt(*I))
        return I;
    if (!I)
      for (const BasicBlock *Pred : predecessors(BB))
        if (Seen.insert(Pred).second)
          Pending.push_back({Pred, Pred->getTerminator()});
  }
  return nullptr;
}

const Instruction *Collections::findCrossedBy(const Use &U) const {
  const auto *Phi = dyn_cast<PHINode>(U.getUser());
  if (!Phi)
    return findBefore(*cast<Instruction>(U.getUser()), U);
  const Instruction *End = Phi->getIncomingBlock(U)->getTerminator();
  if (End == U.get())
    return nullptr;
  return mayHappenAt(*End) ? End : findBefore(*End, U);
}

const Value *getAddressSource(const Value *V) {
  const auto *I = dyn_cast<Instruction>(V);
  if (!I)
    return nullptr;
  if (const auto *Call = dyn_cast<IntrinsicInst>(I))
    return Call->getType()->isPointerTy() && !Call->arg_empty() &&
                   Call->getArgOperand(0)->getType()->isPointerTy() &&
                   Call->onlyAccessesInaccessibleMemory()
               ? I->getOperand(0)
               : nullptr;
  bool Displaces =
      isa<GetElementPtrInst, BitCastInst, PtrToIntInst>(I) ||
      (isa<AddrSpaceCastInst>(I) && !holdsReference(I->getType())) ||
      (isa<BinaryOperator>(I) && isa<Constant>(I->getOperand(1)));
  return Displaces ? I->getOperand(0) : nullptr;
}

/// Whether \p V holds only addresses that its operands hold.
static bool passesOn(const Value *V) {
  return getAddressSource(V) ||
         isa<PHINode, SelectInst, FreezeInst, InsertValueInst, ExtractValueInst,
             InsertElementInst, ExtractElementInst, ShuffleVectorInst>(V);
}

PerishableValues::PerishableValues(const Function &F) {
  findPointers(F);
  findBits(F);
}

void PerishableValues::findPointers(const Function &F) {
  SmallVector<const Value *> Pending;
  for (const Argument &A : F.args())
    if (holdsReference(A.getType()) && !isRootedElsewhere(A))
      Pending.push_back(&A);
  for (const Instruction &I : instructions(F))
    if (holdsReference(I.getType()) && !passesOn(&I) &&
        getOperationCalled(&I) != Operation::Box &&
        !(isa<IntToPtrInst>(I) && I.hasMetadata(ImmediateMetadata)))
      Pending.push_back(&I);

  while (!Pending.empty()) {
    const Value *V = Pending.pop_back_val();
    if (!Pointers.insert(V).second)
      continue;
    for (const User *U : V->users()) {
      // A struct's plain pointers are not taken to come from its references.
      bool IsPlainPointer =
          holdsPointer(U->getType()) && !isa<ExtractValueInst>(U);
      if (passesOn(U) && (IsPlainPointer || holdsReference(U->getType())))
        Pending.push_back(U);
    }
  }
}

/// The operands of \p I whose bits may still be an address in its result.
static SmallVector<const Value *, 2> getCarriedOperands(const Instruction &I) {
  if (I.getOpcode() == Instruction::Sub)
    return isa<PtrToIntInst>(I.getOperand(1))
               ? SmallVector<const Value *, 2>()
               : SmallVector<const Value *, 2>{I.getOperand(0)};
  if (I.getOpcode() == Instruction::Add || I.isBitwiseLogicOp() ||
      isa<PHINode, SelectInst, FreezeInst, IntToPtrInst>(I))
    return SmallVector<const Value *, 2>(I.operand_values());
  return {};
}

bool carriesAddress(const Use &U) {
  return is_contained(getCarriedOperands(*cast<Instruction>(U.getUser())),
                      U.get());
}

void PerishableValues::findBits(const Function &F) {
  SmallVector<const Value *> Pending, Sources;
  for (const Instruction &I : instructions(F))
    if (isa<IntToPtrInst>(I) && !I.hasMetadata(ImmediateMetadata))
      Pending.push_back(&I);
  DenseSet<const Value *> Feeding;
  while (!Pending.empty()) {
    const auto *I = dyn_cast<Instruction>(Pending.pop_back_val());
    if (!I || !Feeding.insert(I).second)
      continue;
    if (isa<PtrToIntInst>(I) && contains(I->getOperand(0)))
      Sources.push_back(I);
    append_range(Pending, getCarriedOperands(*I));
  }

  while (!Sources.empty()) {
    const Value *V = Sources.pop_back_val();
    if (!Bits.insert(V).second || isa<IntToPtrInst>(V))
      continue;
    for (const User *U : V->users())
      if (Feeding.contains(U) &&
          is_contained(getCarriedOperands(*cast<Instruction>(U)), V))
        Sources.push_back(U);
  }
}

bool PerishableValues::isAtRisk(const Use &U) const {
  return contains(U.get()) ||
         (!isa<IntToPtrInst>(U.get()) && Bits.contains(U.get()) &&
          Bits.contains(U.getUser()));
}

} // namespace holdfast
