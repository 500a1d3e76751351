//===- ImportBarriers.cpp - From llvm.gcread and llvm.gcwrite -------------===//
//
// No strategy has a barrier of its own, so these are plain accesses, as they
// are under LLVM's strategies. What is read is a reference, though its type
// does not say so.
//
//===----------------------------------------------------------------------===//

#include "Transforms/Canonical.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace holdfast {

void importBarriers(Function &F) {
  for (Instruction &I : make_early_inc_range(instructions(F))) {
    auto *Call = dyn_cast<IntrinsicInst>(&I);
    if (!Call || !is_contained({Intrinsic::gcread, Intrinsic::gcwrite},
                               Call->getIntrinsicID()))
      continue;
    IRBuilder<> B(Call);
    Value *Field = Call->getArgOperand(Call->arg_size() - 1);
    if (Call->getIntrinsicID() == Intrinsic::gcwrite) {
      B.CreateStore(Call->getArgOperand(0), Field);
    } else {
      Value *Read = B.CreateLoad(getReferenceType(F.getContext()), Field);
      Call->replaceAllUsesWith(
          B.CreateAddrSpaceCast(Read, Call->getType(), Call->getName()));
    }
    Call->eraseFromParent();
  }
}

} // namespace holdfast
