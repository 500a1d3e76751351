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

std::pair<CallBase *, CallInst *>
callThroughThunk(CallBase &Call, const Twine &Name, bool ResultInMemory) {
  SmallVector<Value *> Arguments(Call.args());
  IRBuilder<> B(&Call.getFunction()->getEntryBlock().front());
  Type *Result = Call.getType();
  if (ResultInMemory) {
    // No collection sees these bytes, so their type holds no references.
    Arguments.push_back(B.CreateAlloca(
        ArrayType::get(B.getInt8Ty(),
                       Call.getDataLayout().getTypeStoreSize(Result)),
        nullptr, "result"));
    Result = B.getVoidTy();
  }
  Arguments.push_back(Call.getCalledOperand());
  SmallVector<Type *> Parameters;
  for (Value *Argument : Arguments)
    Parameters.push_back(Argument->getType());
  Function *Thunk =
      createHelper(*Call.getModule(), Name,
                   FunctionType::get(Result, Parameters, /*isVarArg=*/false));
  AttributeList Outside = Call.getAttributes();
  if (ResultInMemory)
    Outside = Outside.removeAttributesAtIndex(Call.getContext(),
                                              AttributeList::ReturnIndex);
  Thunk->setAttributes(
      Outside.removeFnAttributes(Call.getContext())
          .addFnAttributes(Call.getContext(),
                           AttrBuilder(Call.getContext(),
                                       Thunk->getAttributes().getFnAttrs())));
  // These decide how vectors are passed.
  for (StringRef Kind : {"target-cpu", "target-features"})
    if (Call.getFunction()->hasFnAttribute(Kind))
      Thunk->addFnAttr(Call.getFunction()->getFnAttribute(Kind));

  B.SetInsertPoint(&Thunk->getEntryBlock());
  B.SetCurrentDebugLocation({});
  SmallVector<Value *> Forwarded(make_pointer_range(Thunk->args()));
  Value *Callee = Forwarded.pop_back_val();
  CallInst *Inner =
      B.CreateCall(Call.getFunctionType(), Callee,
                   ArrayRef(Forwarded).take_front(Call.arg_size()));
  Inner->setCallingConv(Call.getCallingConv());
  Inner->setAttributes(
      Call.getAttributes().removeFnAttributes(Call.getContext()));
  if (ResultInMemory)
    B.CreateAlignedStore(Inner, Thunk->getArg(Call.arg_size()), Align(1));
  if (Result->isVoidTy())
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
  Outer->setAttributes(Outside);
  Value *Returned = Outer;
  if (ResultInMemory) {
    B.SetInsertPoint(getPointsAfter(Call).front());
    Returned = B.CreateAlignedLoad(Call.getType(), Arguments[Call.arg_size()],
                                   Align(1));
  }
  Returned->takeName(&Call);
  Call.replaceAllUsesWith(Returned);
  Call.eraseFromParent();
  return {Outer, Inner};
}

} // namespace holdfast
