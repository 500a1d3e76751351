//===- CallEffects.cpp - Which calls may collect --------------------------===//

#include "Analysis/CallEffects.h"
#include "IR/Contract.h"
#include "IR/Lowered.h"
#include "IR/Operations.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Statepoint.h"

using namespace llvm;

namespace holdfast {

/// These become calls of other code, or let it run.
static bool switchesCoroutines(const CallBase &Call) {
  return is_contained(
      {Intrinsic::coro_suspend, Intrinsic::coro_resume, Intrinsic::coro_destroy,
       Intrinsic::coro_await_suspend_void, Intrinsic::coro_await_suspend_bool,
       Intrinsic::coro_await_suspend_handle},
      Call.getIntrinsicID());
}

static bool isMarkedLeaf(const CallBase &Call) {
  if (isa<GCStatepointInst>(Call) || switchesCoroutines(Call) ||
      getOperationCalled(&Call) == Operation::Poll)
    return false;
  return Call.isInlineAsm() || Call.getIntrinsicID() ||
         Call.hasFnAttr(attr::Leaf) || getOperationCalled(&Call);
}

CallEffects::CallEffects(const Module &M) {
  for (const Function &F : M)
    if (F.hasExactDefinition() && !F.hasFnAttribute(attr::Collects))
      NeverCollect.insert(&F);

  // Start from the hope that nothing collects, so that recursion alone does not
  // count against a function, and pass each exception up to the callers.
  SmallVector<const Function *> Collecting;
  for (const Function &F : M)
    if (any_of(instructions(F),
               [&](const Instruction &I) { return isSafepoint(I); }))
      Collecting.push_back(&F);
  while (!Collecting.empty()) {
    const Function *F = Collecting.pop_back_val();
    if (!NeverCollect.erase(F))
      continue;
    for (const User *U : F->users())
      if (const auto *Call = dyn_cast<CallBase>(U))
        if (Call->getCalledFunction() == F && isSafepoint(*Call))
          Collecting.push_back(Call->getFunction());
  }
}

bool CallEffects::isSafepoint(const Instruction &I) const {
  const auto *Call = dyn_cast<CallBase>(&I);
  if (!Call)
    return false;
  // Whatever setjmp is marked as, anything may happen before it returns again.
  if (Call->hasFnAttr(Attribute::ReturnsTwice))
    return true;
  return !isMarkedLeaf(*Call) &&
         !NeverCollect.contains(Call->getCalledFunction());
}

static bool callsArenaFunction(const CallBase &Call) {
  const Function *Callee = Call.getCalledFunction();
  return Callee && (getStrategy(*Callee) == Strategy::Arena ||
                    getLoweredStrategy(*Callee) == Strategy::Arena);
}

bool calleeRootsArguments(const CallBase &Call) {
  return Call.hasFnAttr(attr::CalleeRoots) || callsArenaFunction(Call);
}

bool isArenaNeutral(const CallBase &Call) {
  return Call.hasFnAttr(attr::ArenaNeutral) || callsArenaFunction(Call);
}

bool canLeaveArenaBefore(const CallBase &Call) {
  bool PassesReferences = any_of(Call.args(), [](const Use &Argument) {
    return !isa<Constant>(Argument) && holdsReference(Argument->getType());
  });
  return isArenaNeutral(Call) &&
         (!PassesReferences || calleeRootsArguments(Call));
}

} // namespace holdfast
