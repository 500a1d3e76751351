//===- ImportAnnotations.cpp - What C and C++ say through holdfast.h ------===//
//
// Clang has no way to write a strategy or a string attribute. The macros in
// holdfast.h leave annotations, and the name of a variable that is never
// defined, so that a program which was compiled without the plugin does not
// link.
//
//===----------------------------------------------------------------------===//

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

/// Removes the variables that holdfast.h has declared, and returns the words
/// that they end in.
static SmallVector<std::string, 2> takeRequests(Module &M) {
  SmallVector<std::string, 2> Words;
  SmallVector<GlobalVariable *, 2> Requests;
  for (GlobalVariable &Missing : M.globals()) {
    StringRef Word = Missing.getName();
    if (!Word.consume_front("holdfast_plugin_is_needed_for_"))
      continue;
    Words.emplace_back(Word);
    Requests.push_back(&Missing);
  }
  for (GlobalVariable *Missing : Requests) {
    removeFromUsedLists(M, [&](Constant *Used) {
      return is_contained(Missing->users(), Used);
    });
    Missing->replaceAllUsesWith(Constant::getNullValue(Missing->getType()));
    Missing->eraseFromParent();
  }
  return Words;
}

static bool canTakeStrategy(const Function &F) {
  return !F.isDeclaration() && !F.hasGC() &&
         !F.hasFnAttribute(Attribute::Naked) &&
         !F.hasFnAttribute(attr::InlineLate);
}

Error importAnnotations(Module &M) {
  applyAnnotations(M);
  SmallVector<Function *> Functions(
      make_pointer_range(make_filter_range(M, canTakeStrategy)));
  for (const std::string &Word : takeRequests(M)) {
    if (Word == "polls") {
      for (Function *F : Functions)
        F->addFnAttr(attr::Polls);
      continue;
    }
    std::optional<Strategy> S = parseStrategy("holdfast-" + Word);
    if (!S || S == Strategy::Arena)
      return createStringError(
          M.getSourceFileName() +
          ": the strategy must be shadow or statepoint, not '" + Word + "'");
    for (Function *F : Functions)
      F->setGC(getStrategyName(*S).str());
  }
  return Error::success();
}

} // namespace holdfast
