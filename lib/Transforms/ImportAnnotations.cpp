//===- ImportAnnotations.cpp - What C and C++ say through holdfast.h ------===//
//
// Clang has no way to write a strategy or a string attribute. The macros in
// holdfast.h leave annotations, and the name of a variable that is never
// defined, so that a program which was compiled without the plugin does not
// link.
//
//===----------------------------------------------------------------------===//

#include "IR/Lowered.h"
#include "Transforms/Transforms.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"

using namespace llvm;

namespace holdfast {

/// Gives a function the attribute NAME or NAME=VALUE that it is annotated with.
static bool applyAnnotation(const Constant &Entry) {
  auto *F = dyn_cast<Function>(Entry.getOperand(0));
  StringRef Text;
  if (!F || !getConstantStringInfo(Entry.getOperand(1), Text) ||
      (Text != attr::Leaf && !Text.starts_with("holdfast-")))
    return false;
  auto [Name, Value] = Text.split('=');
  F->addFnAttr(Name, Value);
  return true;
}

static void applyAnnotations(Module &M) {
  GlobalVariable *List = M.getNamedGlobal("llvm.global.annotations");
  if (!List || !List->hasInitializer() ||
      !isa<ConstantArray>(List->getInitializer()))
    return;
  auto *Entries = cast<ConstantArray>(List->getInitializer());
  SmallVector<Constant *> Others;
  for (Value *Entry : Entries->operand_values())
    if (!isa<ConstantStruct>(Entry) || !applyAnnotation(*cast<Constant>(Entry)))
      Others.push_back(cast<Constant>(Entry));
  if (Others.size() == Entries->getNumOperands())
    return;
  if (Others.empty())
    List->eraseFromParent();
  else
    List->replaceInitializer(ConstantArray::get(
        ArrayType::get(Others.front()->getType(), Others.size()), Others));
}

/// Removes the variable that HOLDFAST_STRATEGY has declared, and returns that
/// word.
static std::optional<std::string> takeStrategyName(Module &M) {
  for (GlobalVariable &Missing : M.globals()) {
    StringRef Word = Missing.getName();
    if (!Word.consume_front("holdfast_plugin_is_needed_for_"))
      continue;
    std::string Name = Word.str();
    removeFromUsedLists(
        M, [&](Constant *Used) { return is_contained(Missing.users(), Used); });
    Missing.replaceAllUsesWith(Constant::getNullValue(Missing.getType()));
    Missing.eraseFromParent();
    return Name;
  }
  return std::nullopt;
}

Error importAnnotations(Module &M) {
  applyAnnotations(M);
  std::optional<std::string> Name = takeStrategyName(M);
  if (!Name)
    return Error::success();
  std::optional<Strategy> S = parseStrategy("holdfast-" + *Name);
  if (!S || S == Strategy::Arena)
    return createStringError(
        M.getSourceFileName() +
        ": the strategy must be shadow or statepoint, not '" + *Name + "'");
  for (Function &F : M)
    if (!F.isDeclaration() && !F.hasGC() && !getLoweredStrategy(F) &&
        !F.hasFnAttribute(Attribute::Naked) &&
        !F.hasFnAttribute(attr::InlineLate) &&
        !F.getName().starts_with("holdfast."))
      F.setGC(getStrategyName(*S).str());
  return Error::success();
}

} // namespace holdfast
