//===- Handover.cpp - Let a callee root its own parameter -----------------===//

#include "MRubyAPI/Handover.h"
#include "llvm/IR/InstIterator.h"

using namespace llvm;

namespace holdfast::mrubyapi {

/// Whether the use \p U leaves nothing that refers to the object, or to memory
/// that it owns, but its holder.
static bool isFollowed(const FunctionValues &Values, const Summaries &Callees,
                       const Use &U) {
  const auto *I = cast<Instruction>(U.getUser());
  if (I->getType()->isPointerTy() && Values.holderOf(I) != Values.holderOf(U))
    return false;
  if (isa<LoadInst>(I))
    return Values.holderOf(I) == Values.holderOf(U) || !Values.holderOf(I);
  const auto *Call = dyn_cast<CallBase>(I);
  if (!Call || Values.isInterior(U))
    return false;
  return !Callees.apiName(Call->getCalledFunction()).empty() ||
         (Values.effects(*Call).Worst == Hazard::None &&
          !(Values.effects(*Call).roles(U.getOperandNo()) & Published));
}

bool Handovers::canTake(Argument &Parameter) const {
  Function &F = *Parameter.getParent();
  if (!F.hasExactDefinition() ||
      !Callees.locator(*F.getParent()).carriesValue(&Parameter) ||
      F.callsFunctionThatReturnsTwice())
    return false;
  FunctionValues Values(F, Callees);
  if (!StateFinder(Values, Places).isGivenOne() ||
      !all_of(Values.usesOf(&Parameter),
              [&](Use *U) { return isFollowed(Values, Callees, *U); }))
    return false;
  // There is a gain only if the callee may collect when it is done.
  SmallVector<CallBase *> During = Values.callsDuring(&Parameter);
  return any_of(instructions(F), [&](Instruction &I) {
    auto *Call = dyn_cast<CallBase>(&I);
    return Call && Values.effects(*Call).Worst >= Hazard::Allocates &&
           !is_contained(During, Call);
  });
}

bool Handovers::offer(const Use &Argument) {
  Function *Callee = cast<CallBase>(Argument.getUser())->getCalledFunction();
  if (!Callee || Argument.getOperandNo() >= Callee->arg_size())
    return false;
  auto *Parameter = Callee->getArg(Argument.getOperandNo());
  auto [Answer, IsNew] = Taken.try_emplace(Parameter);
  if (IsNew)
    Answer->second = canTake(*Parameter);
  return Answer->second;
}

SmallVector<Argument *> Handovers::settle(Function &F) {
  SmallVector<Argument *> Parameters;
  for (Argument &Parameter : F.args())
    if (Taken.try_emplace(&Parameter, false).first->second)
      Parameters.push_back(&Parameter);
  return Parameters;
}

} // namespace holdfast::mrubyapi
