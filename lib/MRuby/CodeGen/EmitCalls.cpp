//===- EmitCalls.cpp - Calls of the runtime -------------------------------===//

#include "MRuby/CodeGen/Emitter.h"

using namespace llvm;

namespace holdfast::mruby {

/// Calls a function that gives up rather than collect, until it succeeds. So
/// the usual path is no safepoint. Under a handler, an error is an exit.
Value *Emitter::allocate(const Node &N, StringRef Name, llvm::Type *Result,
                         ArrayRef<Value *> Arguments, MDNode *Touches) {
  Value *Made = B.callLeaf(Name, Result, Arguments, Touches);
  return B.usually(
      [&](BasicBlock *Failed) {
        B.expect(B.CreateIsNotNull(Made), Failed);
        return Made;
      },
      [&] {
        SmallVector<Value *> WithState{
            State,
            descriptor(Tables.addCollection(*N.get<payload::Allocation>()))};
        append_range(WithState, Arguments);
        CallInst *Retry = B.callHelper(
            Name + ".retry", Result, WithState, [&](ArrayRef<Value *> In) {
              Function *Helper = B.GetInsertBlock()->getParent();
              Helper->setGC(F->getGC());
              Helper->setUWTableKind(UWTableKind::Default);
              Helper->addParamAttr(0,
                                   Attribute::get(B.getContext(), attr::State));
              Helper->addFnAttr(Attribute::NoInline);
              Helper->addFnAttr(attr::CalleeRoots);
              Helper->addFnAttr(attr::ArenaNeutral);
              BasicBlock *Start = B.GetInsertBlock(), *Again = B.newBlock(),
                         *Raised = B.newBlock();
              B.CreateBr(Again);
              B.SetInsertPoint(Raised);
              B.CreateRet(Constant::getNullValue(Result));
              B.SetInsertPoint(Again);
              PHINode *Tries = B.CreatePHI(B.getInt32Ty(), 2);
              Tries->addIncoming(B.getInt32(0), Start);
              CallInst *Collected =
                  B.callRare("holdfast_collect", B.getInt1Ty(),
                             {In[2], In[1], Tries}, nullptr);
              B.mayCollect(Collected);
              B.expect(Collected, Raised);
              Value *Second =
                  B.callLeaf(Name, Result, In.drop_front(2), nullptr);
              Tries->addIncoming(B.CreateAdd(Tries, B.getInt32(1)),
                                 B.GetInsertBlock());
              B.expect(B.CreateIsNotNull(Second), Again);
              return Second;
            });
        Retry->setMetadata(LLVMContext::MD_tbaa, B.tag(Region::Heap));
        if (N.State)
          guard(B.CreateIsNotNull(Retry), N);
        return Retry;
      });
}

/// Passes \p Leading and then the node's operands, of which Ints are numbers.
Value *Emitter::callRuntime(const Node &N, StringRef Name,
                            ArrayRef<Value *> Leading) {
  const Specification &Spec = N.specification();
  SmallVector<Value *> Arguments(Leading);
  for (auto [Index, Input] : enumerate(N.Inputs))
    Arguments.push_back(Spec.operand(Index) == Sort::Int ? Values.number(Input)
                                                         : Values.boxed(Input));
  llvm::Type *Result = Spec.Result == Sort::Bool
                           ? cast<llvm::Type>(B.getInt1Ty())
                       : N.Ty ? B.Reference
                              : B.getPtrTy();
  auto Leaf = [&](MDNode *Touches) {
    return B.callLeaf(Name, Result, Arguments, Touches);
  };
  switch (Spec.Does) {
  case Effect::Pure:
  case Effect::Reads: {
    CallInst *Call = Leaf(nullptr);
    Call->setOnlyReadsMemory();
    return Call;
  }
  case Effect::WritesVariables:
    return Leaf(B.tag(Region::Variables));
  case Effect::WritesArrays:
    return Leaf(B.tag(Region::Arrays));
  case Effect::WritesStrings:
    return Leaf(B.tag(Region::Strings));
  case Effect::Writes:
  case Effect::Ends:
    return Leaf(nullptr);
  case Effect::Allocates:
    return allocate(N, Name, Result, Arguments, B.tag(Region::Allocator));
  case Effect::MovesVariables:
    return allocate(N, Name, Result, Arguments, B.tag(Region::Heap));
  case Effect::Calls: {
    CallInst *Call = B.call(Name, Result, Arguments);
    Call->getCalledFunction()->addFnAttr(attr::CalleeRoots);
    return Call;
  }
  }
  llvm_unreachable("unknown effect");
}

/// Passes the unit, a descriptor, and the words of any number of values.
Value *Emitter::callVariadic(StringRef Name, uint32_t Descriptor,
                             ArrayRef<Node *> Inputs) {
  FunctionCallee Callee = B.M.getOrInsertFunction(
      Name, FunctionType::get(B.getVoidTy(), {B.getPtrTy(), B.getPtrTy()},
                              /*isVarArg=*/true));
  auto *Declared = cast<Function>(Callee.getCallee());
  Declared->setVisibility(GlobalValue::HiddenVisibility);
  Declared->setDoesNotThrow();
  Declared->addFnAttr(attr::Leaf);
  SmallVector<Value *> Arguments{Unit, descriptor(Descriptor)};
  for (const Node *Input : Inputs)
    Arguments.push_back(Values.asWord(Input));
  return B.CreateCall(Callee, Arguments);
}

} // namespace holdfast::mruby
