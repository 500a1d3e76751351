//===- ReferenceKinds.cpp - Immediates, bases and derived pointers --------===//

#include "Analysis/ReferenceKinds.h"
#include "IR/Contract.h"
#include "IR/Operations.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Operator.h"

using namespace llvm;

namespace holdfast {

bool isMerge(const Value *V) { return isa<PHINode, SelectInst, FreezeInst>(V); }

Value *getDerivedFrom(const Value *V) {
  const auto *I = dyn_cast<Instruction>(V);
  if (!I || !I->getType()->isPointerTy())
    return nullptr;
  // A cast to a reference is the front end's word that the pointer is a base.
  if (isa<GetElementPtrInst, BitCastInst>(I) ||
      (isa<AddrSpaceCastInst>(I) && !isReference(I->getType())))
    return I->getOperand(0);
  // An intrinsic that cannot load its result has it from its argument.
  if (const auto *Call = dyn_cast<IntrinsicInst>(I))
    if (Call->onlyAccessesInaccessibleMemory() && !Call->arg_empty() &&
        Call->getArgOperand(0)->getType()->isPointerTy())
      return Call->getArgOperand(0);
  return nullptr;
}

Value *getUncastReference(Value *V) {
  auto *Cast = dyn_cast<AddrSpaceCastOperator>(V);
  return Cast && isReference(Cast->getPointerOperand()->getType())
             ? Cast->getPointerOperand()
             : nullptr;
}

ReferenceKinds::ReferenceKinds(const Function &F) {
  SmallVector<const Value *> Raised;
  auto Raise = [&](const Value *V, ReferenceKind Kind) {
    if (get(V) < Kind) {
      Kinds[V] = Kind;
      Raised.push_back(V);
    }
  };

  for (const Argument &A : F.args())
    if (isReference(A.getType()))
      Raise(&A, ReferenceKind::Base);
  for (const Instruction &I : instructions(F)) {
    // Even an immediate may be reloaded from a root, where homes are fixed.
    const Value *Source = getDerivedFrom(&I);
    if (isa_and_nonnull<Instruction>(Source) && isReference(Source->getType()))
      Raise(&I, ReferenceKind::Derived);
    else if (isReference(I.getType()) && !isMerge(&I) &&
             getOperationCalled(&I) != Operation::Box)
      Raise(&I, Source ? ReferenceKind::Derived : ReferenceKind::Base);
  }

  while (!Raised.empty()) {
    const Value *V = Raised.pop_back_val();
    for (const User *U : V->users()) {
      if (isMerge(U))
        Raise(U, get(V));
      else if (getDerivedFrom(U) == V)
        Raise(U, ReferenceKind::Derived);
    }
  }
}

} // namespace holdfast
