//===- EmitCalls.cpp - Calls of the runtime -------------------------------===//

#include "MRuby/CodeGen/Emitter.h"

using namespace llvm;

namespace holdfast::mruby {

/// Calls a function that gives up rather than collect, until it succeeds. So
/// the usual path is no safepoint. Under a handler, an error is an exit.
Value *Emitter::allocate(const Node &N, StringRef Name,
                         ArrayRef<Value *> Arguments, MDNode *Touches) {
  Value *Made = Calls.callLeaf(Name, Arguments, Touches);
  llvm::Type *Result = Made->getType();
  return B.usually(
      [&](BasicBlock *Failed) {
        B.expect(B.CreateIsNotNull(Made), Failed);
        return Made;
      },
      [&] {
        SmallVector<Value *> WithState{
            State,
            descriptor(Tables.addAllocation(*N.get<payload::Allocation>()))};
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
              B.expect(Calls.call("holdfast_collect", {In[2], In[1], Tries}),
                       Raised);
              Value *Second = Calls.callLeaf(Name, In.drop_front(2), nullptr);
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

/// Passes the node's operands, of which Ints are numbers, between \p Leading
/// and \p Trailing.
Value *Emitter::callRuntime(const Node &N, StringRef Name,
                            ArrayRef<Value *> Leading,
                            ArrayRef<Value *> Trailing) {
  const Specification &Spec = N.specification();
  SmallVector<Value *> Arguments(Leading);
  for (auto [Index, Input] : enumerate(N.Inputs))
    Arguments.push_back(Spec.operand(Index) == Sort::Int ? Values.number(Input)
                                                         : Values.boxed(Input));
  append_range(Arguments, Trailing);
  auto Leaf = [&](MDNode *Touches) {
    return Calls.callLeaf(Name, Arguments, Touches);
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
  case Effect::MakesFloats:
    return Leaf(B.tag(Region::Allocator));
  case Effect::Writes:
  case Effect::Ends:
    return Leaf(nullptr);
  case Effect::Allocates:
    return allocate(N, Name, Arguments, B.tag(Region::Allocator));
  case Effect::MovesVariables:
    return allocate(N, Name, Arguments, B.tag(Region::Heap));
  case Effect::Calls: {
    CallInst *Call = Calls.call(Name, Arguments);
    Call->getCalledFunction()->addFnAttr(attr::CalleeRoots);
    return Call;
  }
  }
  llvm_unreachable("unknown effect");
}

Value *Emitter::callVariadic(StringRef Name, ArrayRef<Value *> Leading,
                             ArrayRef<Node *> Inputs) {
  SmallVector<Value *> Arguments(Leading);
  for (const Node *Input : Inputs)
    Arguments.push_back(Values.asVariadic(Input));
  return Calls.callLeaf(Name, Arguments, nullptr);
}

} // namespace holdfast::mruby
