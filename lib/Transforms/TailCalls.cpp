//===- TailCalls.cpp - Calls that must stay tail calls --------------------===//

#include "Transforms/Shields.h"

using namespace llvm;

namespace holdfast {

/// Turns off tail recursion elimination, and leaves musttail as it is.
static constexpr StringLiteral DisableAttr = "disable-tail-calls";
/// Says that the front end did not ask for that.
static constexpr StringLiteral ShieldedAttr = "holdfast-shielded-tail-calls";

/// The pass may put a select or an accumulator between a musttail call and its
/// return, when it makes a loop of another call.
void shieldTailCalls(Function &F) {
  if (F.getFnAttribute(DisableAttr).getValueAsBool() ||
      none_of(F,
              [](BasicBlock &BB) { return BB.getTerminatingMustTailCall(); }))
    return;
  F.addFnAttr(DisableAttr, "true");
  F.addFnAttr(ShieldedAttr);
}

/// The code generator would take the attribute to hold for `tail` calls too.
void unshieldTailCalls(Function &F) {
  if (!F.hasFnAttribute(ShieldedAttr))
    return;
  F.removeFnAttr(DisableAttr);
  F.removeFnAttr(ShieldedAttr);
}

bool guaranteesTailCalls(CallingConv::ID Convention) {
  return Convention == CallingConv::Tail ||
         Convention == CallingConv::SwiftTail;
}

/// This keeps the frame's removal from going after the call.
void markGuaranteedTailCalls(Function &F) {
  if (!guaranteesTailCalls(F.getCallingConv()))
    return;
  for (BasicBlock &BB : F) {
    auto *Return = dyn_cast<ReturnInst>(BB.getTerminator());
    auto *Call =
        Return ? dyn_cast_or_null<CallInst>(Return->getPrevNode()) : nullptr;
    if (Call && Call->isTailCall() &&
        Call->getCallingConv() == F.getCallingConv() &&
        Call->getType() == F.getReturnType() &&
        (!Return->getReturnValue() || Return->getReturnValue() == Call) &&
        (getStrategy(F) != Strategy::Arena || canLeaveArenaBefore(*Call)))
      Call->setTailCallKind(CallInst::TCK_MustTail);
  }
}

} // namespace holdfast
