//===- Undefined.cpp - References that have no value ----------------------===//
//
// To the code generator an undefined reference is whatever a register happened
// to hold. The function that is handed it, or the collector that scans the
// place where it was stored, cannot tell it from a real one.
//
//===----------------------------------------------------------------------===//

#include "Analysis/ReferenceKinds.h"
#include "Transforms/Canonical.h"
#include "Transforms/Rewriting.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace holdfast {

static Constant *define(Constant *C, Constant *Empty) {
  Type *Ty = C->getType();
  if (!holdsReference(Ty) || Ty->isScalableTy() ||
      !isa<UndefValue, ConstantAggregate>(C))
    return C;
  if (isReference(Ty))
    return Empty;
  SmallVector<Constant *> Members;
  for (unsigned Index : seq(getNumMembers(Ty)))
    Members.push_back(define(C->getAggregateElement(Index), Empty));
  if (auto *Struct = dyn_cast<StructType>(Ty))
    return ConstantStruct::get(Struct, Members);
  if (auto *Array = dyn_cast<ArrayType>(Ty))
    return ConstantArray::get(Array, Members);
  return ConstantVector::get(Members);
}

static void defineLanes(ShuffleVectorInst &Shuffle) {
  SmallVector<int> Mask(Shuffle.getShuffleMask());
  replace(Mask, PoisonMaskElem, 0);
  Shuffle.setShuffleMask(Mask);
}

/// Whether no collector can come to see what \p U passes.
static bool isIgnored(const Use &U, const Facts &Language) {
  const auto *Call = dyn_cast<CallBase>(U.getUser());
  if (!Call || !Call->isArgOperand(&U) || isa<IntrinsicInst>(Call))
    return false;
  if (Language.NoUnions)
    return isReference(U->getType());
  const Function *Callee = Call->getCalledFunction();
  return Callee && Callee->hasExactDefinition() &&
         U.getOperandNo() < Callee->arg_size() &&
         Callee->getArg(U.getOperandNo())->use_empty();
}

void defineReferences(Function &F, const LoweringContext &Context) {
  Constant *Empty = Context.getEmpty(F.getContext());
  for (Instruction &I : instructions(F)) {
    for (Use &U : I.operands())
      if (isa<UndefValue, ConstantAggregate>(U) &&
          !isIgnored(U, Context.Language))
        U.set(define(cast<Constant>(U), Empty));
    if (auto *Shuffle = dyn_cast<ShuffleVectorInst>(&I))
      if (holdsReference(I.getType()) && !I.getType()->isScalableTy())
        defineLanes(*Shuffle);
  }
}

} // namespace holdfast
