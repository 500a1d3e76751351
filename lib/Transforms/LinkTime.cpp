//===- LinkTime.cpp - Carrying a prepared module to the linker ------------===//
//
// Roots are placed after the last optimiser, which with LTO is the linker's.
// That one also sees code which was compiled with no shields, such as the
// collector. Such a function stays what it was before linking: a call that may
// collect.
//
//===----------------------------------------------------------------------===//

#include "IR/Lowered.h"
#include "IR/Operations.h"
#include "Transforms/Lowerings.h"
#include "Transforms/Transforms.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"

using namespace llvm;

namespace holdfast {

/// On a definition from a module that has been prepared.
static constexpr StringLiteral PreparedAttr = "holdfast-prepared";

/// The linker drops a definition that nothing mentions before lowering does.
static void mentionRuntime(Module &M, const Facts &Language) {
  auto Uses = [&](Strategy S) {
    return any_of(M, [&](const Function &F) { return getStrategy(F) == S; });
  };
  SmallVector<GlobalValue *> Needed;
  auto NeedFunction = [&](StringRef Name, ArrayRef<Type *> Parameters) {
    Type *Void = Type::getVoidTy(M.getContext());
    Needed.push_back(cast<GlobalValue>(
        M.getOrInsertFunction(Name, FunctionType::get(Void, Parameters, false))
            .getCallee()));
  };
  Type *Pointer = PointerType::getUnqual(M.getContext());
  if (Uses(Strategy::Shadow)) {
    Needed = {getRootTopVariable(M, Language), getRootEndVariable(M, Language)};
    NeedFunction(Language.RootOverflow, {});
  }
  if (Uses(Strategy::Statepoint)) {
    NeedFunction("holdfast_register_stack_map", Pointer);
    NeedFunction("holdfast_unregister_stack_map", Pointer);
  }
  if (any_of(M, [](Function &F) {
        return getOperation(F) == Operation::AddCoroutine;
      })) {
    NeedFunction("holdfast_add_coroutine", Pointer);
    NeedFunction("holdfast_remove_coroutine", Pointer);
  }
  if (Uses(Strategy::Arena))
    NeedFunction(Language.ArenaGrow,
                 {Pointer, Type::getInt32Ty(M.getContext())});
  appendToCompilerUsed(M, Needed);
}

Error packForLinker(Module &M) {
  Expected<Facts> Language = Facts::read(M);
  if (!Language)
    return Language.takeError();
  mentionRuntime(M, *Language);
  for (Function &F : M) {
    if (F.isDeclaration())
      continue;
    F.addFnAttr(PreparedAttr);
    // A declaration's attributes are lost once it meets its definition.
    for (Instruction &I : instructions(F))
      if (auto *Call = dyn_cast<CallBase>(&I);
          Call && Call->hasFnAttr(attr::Leaf))
        Call->addFnAttr(Attribute::get(M.getContext(), attr::Leaf));
  }
  return Error::success();
}

void unpackInLinker(Module &M) {
  for (Function &F : M) {
    if (!F.hasFnAttribute(PreparedAttr))
      continue;
    for (Instruction &I : instructions(F)) {
      auto *Call = dyn_cast<CallBase>(&I);
      Function *Callee = Call ? Call->getCalledFunction() : nullptr;
      if (!Callee || Callee->isDeclaration() || Call->hasFnAttr(attr::Leaf) ||
          Callee->hasFnAttribute(PreparedAttr))
        continue;
      Callee->addFnAttr(attr::Collects);
      Call->setIsNoInline();
    }
  }
}

} // namespace holdfast
