//===- Conventions.cpp - The convention that reserves registers -----------===//

#include "IR/Lowered.h"
#include "Target/Targets.h"
#include "Transforms/Lowerings.h"
#include "llvm/IR/InstIterator.h"

using namespace llvm;

namespace holdfast {

static void addFeatures(Function &F, StringRef Features) {
  constexpr StringLiteral Kind = "target-features";
  StringRef Own = F.getFnAttribute(Kind).getValueAsString();
  F.addFnAttr(Kind, (Own + (Own.empty() ? "" : ",") + Features).str());
}

/// A register that a feature reserves is never saved, so a trampoline has to
/// stay as it is. It makes no tail call.
static bool isTrampoline(const Value *V) {
  return V->getName().starts_with(TrampolineName);
}

void legalizeRegisterConvention(Module &M) {
  StringRef Features = getProcessor(M).ReservingFeatures;
  if (Features.empty())
    return;
  for (Function &F : M) {
    if (F.getCallingConv() == CallingConv::GRAAL && !isTrampoline(&F)) {
      F.setCallingConv(CallingConv::C);
      F.addFnAttr(InRegisterAttr);
      addFeatures(F, Features);
    }
    for (Instruction &I : instructions(F))
      if (auto *Call = dyn_cast<CallBase>(&I))
        if (Call->getCallingConv() == CallingConv::GRAAL &&
            !isTrampoline(Call->getCalledOperand()))
          Call->setCallingConv(CallingConv::C);
  }
}

} // namespace holdfast
