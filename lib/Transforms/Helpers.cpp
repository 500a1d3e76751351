//===- Helpers.cpp - Functions that lowering adds to a module -------------===//

#include "Transforms/Lowerings.h"

using namespace llvm;

namespace holdfast {

Function *createHelper(Module &M, const Twine &Name, FunctionType *Type) {
  Function *Helper =
      Function::Create(Type, GlobalValue::InternalLinkage, Name, M);
  Helper->setUWTableKind(UWTableKind::Default);
  Helper->addFnAttr(Attribute::NoInline);
  BasicBlock::Create(M.getContext(), "entry", Helper);
  return Helper;
}

std::pair<CallBase *, CallInst *> callThroughThunk(CallBase &Call,
                                                   const Twine &Name) {
  SmallVector<Value *> Arguments(Call.args());
  Arguments.push_back(Call.getCalledOperand());
  SmallVector<Type *> Parameters;
  for (Value *Argument : Arguments)
    Parameters.push_back(Argument->getType());
  Function *Thunk = createHelper(
      *Call.getModule(), Name,
      FunctionType::get(Call.getType(), Parameters, /*isVarArg=*/false));
  AttributeList Passing =
      Call.getAttributes().removeFnAttributes(Call.getContext());
  Thunk->setAttributes(Passing.addFnAttributes(
      Call.getContext(),
      AttrBuilder(Call.getContext(), Thunk->getAttributes().getFnAttrs())));
  // These decide how vectors are passed.
  for (StringRef Kind : {"target-cpu", "target-features"})
    if (Call.getFunction()->hasFnAttribute(Kind))
      Thunk->addFnAttr(Call.getFunction()->getFnAttribute(Kind));

  IRBuilder<> B(&Thunk->getEntryBlock());
  SmallVector<Value *> Forwarded(make_pointer_range(Thunk->args()));
  Value *Callee = Forwarded.pop_back_val();
  CallInst *Inner = B.CreateCall(Call.getFunctionType(), Callee, Forwarded);
  Inner->setCallingConv(Call.getCallingConv());
  Inner->setAttributes(Passing);
  if (Inner->getType()->isVoidTy())
    B.CreateRetVoid();
  else
    B.CreateRet(Inner);

  B.SetInsertPoint(&Call);
  CallBase *Outer = nullptr;
  if (auto *Invoke = dyn_cast<InvokeInst>(&Call))
    Outer = B.CreateInvoke(Thunk, Invoke->getNormalDest(),
                           Invoke->getUnwindDest(), Arguments);
  else
    Outer = B.CreateCall(Thunk, Arguments);
  Outer->setAttributes(Call.getAttributes());
  Outer->takeName(&Call);
  Call.replaceAllUsesWith(Outer);
  Call.eraseFromParent();
  return {Outer, Inner};
}

} // namespace holdfast
