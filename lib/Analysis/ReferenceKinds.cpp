//===- ReferenceKinds.cpp - Immediates, bases and derived pointers --------===//

#include "Analysis/ReferenceKinds.h"
#include "IR/Contract.h"
#include "IR/Operations.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"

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
  if (const auto *Call = dyn_cast<IntrinsicInst>(I))
    if (is_contained({Intrinsic::ptrmask, Intrinsic::launder_invariant_group,
                      Intrinsic::strip_invariant_group},
                     Call->getIntrinsicID()))
      return Call->getArgOperand(0);
  return nullptr;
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
  for (const Instruction &I : instructions(F))
    if (isReference(I.getType()) && !isMerge(&I) &&
        getOperationCalled(&I) != Operation::Box)
      Raise(&I,
            getDerivedFrom(&I) ? ReferenceKind::Derived : ReferenceKind::Base);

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
