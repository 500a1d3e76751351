//===- Handoffs.cpp - Values that arrive with no owner --------------------===//

#include "MRubyAPI/Handoffs.h"
#include "MRubyAPI/Escapes.h"

using namespace llvm;

namespace holdfast::mrubyapi {

CallBase *fillerOf(const FunctionValues &Values, Value &Origin) {
  auto *Read = dyn_cast<LoadInst>(&Origin);
  if (!Read || !Values.locator().carriesValue(Read))
    return nullptr;
  StringRef Tag = structOfField(Read->getPointerOperand());
  if (Tag.empty() || isScannedStruct(Tag))
    return nullptr;

  const DominatorTree &DT = Values.dominators();
  auto IsBetween = [&](Instruction *From, Instruction *I, Instruction *To) {
    return DT.dominates(From, I) && DT.dominates(I, To);
  };
  Value *Struct = Read->getPointerOperand()->stripInBoundsConstantOffsets();
  if (isa<Constant>(Struct))
    return nullptr;
  for (Use &U : Struct->uses()) {
    auto *Call = dyn_cast<CallBase>(U.getUser());
    if (Call && (Values.effects(*Call).roles(U.getOperandNo()) & SetInArena) &&
        any_of(
            Values.saves(),
            [&](Instruction *Save) { return IsBetween(Save, Call, Read); }) &&
        none_of(Values.saves(),
                [&](Instruction *Save) { return IsBetween(Call, Save, Read); }))
      return Call;
  }
  return nullptr;
}

bool isHandedOverToRoot(const FunctionValues &Values, Value &Origin) {
  // It is given no object to add the value to, and returns none.
  const Function &F = Values.function();
  const ValueLocator &L = Values.locator();
  if (F.hasLocalLinkage() || !F.getReturnType()->isVoidTy() ||
      F.arg_size() != 1 + L.valueWords().size() || &Origin != F.getArg(1) ||
      !L.carriesValue(&Origin) || !L.isDeclaredState(*F.getArg(0)))
    return false;
  // Nor does it store the value under a name, from where it could be read.
  return any_of(Values.usesOf(&Origin),
                [&](Use *U) {
                  auto *Call = dyn_cast<CallBase>(U->getUser());
                  return Call &&
                         (Values.effects(*Call).roles(U->getOperandNo()) &
                          Stored) &&
                         !Values.effects(*Call).find(Key) &&
                         Values.effects(*Call).find(Subject);
                }) &&
         all_of(Values.usesOf(&Origin), [&](Use *U) {
           auto *Call = dyn_cast<CallBase>(U->getUser());
           return Call && Values.effects(*Call).Worst < Hazard::RunsRuby;
         });
}

} // namespace holdfast::mrubyapi
