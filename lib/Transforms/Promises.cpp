//===- Promises.cpp - What stops being true once roots are placed ---------===//
//
// To the optimiser an object stays where it is, for ever. Attributes and
// metadata that say so would let the code generator move a load across a call,
// away from the reload or the root that makes its address good.
//
//===----------------------------------------------------------------------===//

#include "Analysis/ReferenceKinds.h"
#include "Transforms/Lowerings.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/MDBuilder.h"

using namespace llvm;

namespace holdfast {

static void dropConstancyOfLoads(Function &F) {
  std::optional<ReferenceKinds> Kinds;
  for (Instruction &I : instructions(F)) {
    MDNode *Access = I.getMetadata(LLVMContext::MD_tbaa);
    if (!isa<LoadInst>(I) ||
        (!Access && !I.hasMetadata(LLVMContext::MD_invariant_load)))
      continue;
    if (!Kinds)
      Kinds.emplace(F);
    if (Kinds->get(I.getOperand(0)) == ReferenceKind::Inert &&
        !holdsReference(I.getType()))
      continue;
    I.setMetadata(LLVMContext::MD_invariant_load, nullptr);
    if (Access)
      I.setMetadata(
          LLVMContext::MD_tbaa,
          MDBuilder(F.getContext()).createMutableTBAAAccessTag(Access));
  }
}

/// The result may be the argument's new address.
static void dropReturnedArguments(CallBase &Call) {
  for (Use &Argument : Call.args()) {
    unsigned Index = Argument.getOperandNo();
    if (!isReference(Argument->getType()) ||
        !Call.paramHasAttr(Index, Attribute::Returned))
      continue;
    Call.removeParamAttr(Index, Attribute::Returned);
    if (Function *Callee = Call.getCalledFunction())
      Callee->removeParamAttr(Index, Attribute::Returned);
  }
}

void dropFalsePromises(Function &F, const Liveness &Live, bool HasMemoryRoots) {
  F.removeFnAttr(Attribute::Memory);
  if (Live.safepoints().empty())
    return;
  for (Argument &A : F.args())
    if (isReference(A.getType())) {
      A.removeAttr(Attribute::Returned);
      A.removeAttr(Attribute::NoAlias);
    }
  dropConstancyOfLoads(F);

  for (const Safepoint &S : Live.safepoints()) {
    dropReturnedArguments(*S.Call);
    // `tail` says that the callee does not touch the caller's allocas.
    if (HasMemoryRoots && S.Call->isTailCall() && !S.Call->isMustTailCall())
      cast<CallInst>(S.Call)->setTailCall(false);
  }
}

} // namespace holdfast
