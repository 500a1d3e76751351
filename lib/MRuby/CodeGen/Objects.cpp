//===- Objects.cpp - Loads, stores and calls on mruby's memory ------------===//

#include "MRuby/CodeGen/Objects.h"
#include "IR/Contract.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace llvm;

namespace holdfast::mruby {

ObjectBuilder::ObjectBuilder(Module &M, const Structures &Memory)
    : IRBuilder(M.getContext()), M(M), Memory(Memory),
      Reference(getReferenceType(M.getContext())) {}

MDNode *ObjectBuilder::typeOf(Region Where) {
  static constexpr std::pair<StringLiteral, Region> Regions[] = {
      {"definitions", Region::Definitions},
      {"heap", Region::Heap},
      {"allocator", Region::Heap},
      {"colours", Region::Heap},
      {"frames", Region::Heap},
      {"strings", Region::Heap},
      {"arrays", Region::Heap},
      {"array bounds", Region::Arrays},
      {"elements", Region::Arrays},
      {"variables", Region::Heap},
      {"tables", Region::Variables},
      {"spared", Region::Spared}};
  auto [Name, Parent] = Regions[unsigned(Where)];
  MDBuilder Metadata(Context);
  return Metadata.createTBAAScalarTypeNode(
      Name,
      Parent == Where ? Metadata.createTBAARoot("mruby") : typeOf(Parent));
}

MDNode *ObjectBuilder::tag(Region Where) {
  MDNode *Ty = typeOf(Where);
  return MDBuilder(Context).createTBAAStructTagNode(Ty, Ty, 0);
}

MDNode *ObjectBuilder::tag(Region Parent, const Twine &Name) {
  MDBuilder Metadata(Context);
  MDNode *Ty =
      Metadata.createTBAAScalarTypeNode((":" + Name).str(), typeOf(Parent));
  return Metadata.createTBAAStructTagNode(Ty, Ty, 0);
}

Value *ObjectBuilder::offset(Value *Base, int64_t Bytes) {
  return Bytes ? CreatePtrAdd(Base, getInt64(Bytes)) : Base;
}

LoadInst *ObjectBuilder::load(llvm::Type *Ty, Value *Base, int64_t Offset,
                              MDNode *Tag) {
  LoadInst *Load = CreateLoad(Ty, offset(Base, Offset));
  Load->setMetadata(LLVMContext::MD_tbaa, Tag);
  return Load;
}

void ObjectBuilder::store(Value *Stored, Value *Base, int64_t Offset,
                          MDNode *Tag) {
  CreateStore(Stored, offset(Base, Offset))
      ->setMetadata(LLVMContext::MD_tbaa, Tag);
}

Value *ObjectBuilder::elementAt(Value *Elements, Value *Index) {
  return CreateGEP(getInt64Ty(), Elements, Index);
}

BasicBlock *ObjectBuilder::newBlock(const Twine &Name) {
  return BasicBlock::Create(Context, Name, GetInsertBlock()->getParent());
}

void ObjectBuilder::expect(Value *Condition, BasicBlock *Otherwise) {
  BasicBlock *Next = newBlock();
  CreateCondBr(Condition, Next, Otherwise,
               MDBuilder(Context).createLikelyBranchWeights());
  SetInsertPoint(Next);
}

Value *ObjectBuilder::usually(function_ref<Value *(BasicBlock *)> Usual,
                              function_ref<Value *()> Rare) {
  BasicBlock *Slow = newBlock("rare");
  Value *First = Usual(Slow);
  BasicBlock *FirstEnd = GetInsertBlock();
  SetInsertPoint(Slow);
  Value *Second = Rare();
  BasicBlock *SecondEnd = GetInsertBlock(), *Done = newBlock();
  CreateBr(Done);
  SetInsertPoint(FirstEnd);
  CreateBr(Done);
  SetInsertPoint(Done);
  if (!First)
    return nullptr;
  PHINode *Merged = CreatePHI(First->getType(), 2);
  Merged->addIncoming(First, FirstEnd);
  Merged->addIncoming(Second, SecondEnd);
  return Merged;
}

void ObjectBuilder::mayCollect(CallInst *Call) {
  Function *Callee = Call->getCalledFunction();
  Callee->removeFnAttr(attr::Leaf);
  Callee->removeFnAttr(Attribute::WillReturn);
}

static FunctionType *typeOfCall(llvm::Type *Result,
                                ArrayRef<Value *> Arguments) {
  return FunctionType::get(
      Result, map_to_vector(Arguments, [](Value *V) { return V->getType(); }),
      false);
}

CallInst *ObjectBuilder::call(StringRef Name, llvm::Type *Result,
                              ArrayRef<Value *> Arguments) {
  FunctionCallee Callee =
      M.getOrInsertFunction(Name, typeOfCall(Result, Arguments));
  auto *F = cast<Function>(Callee.getCallee());
  F->setDoesNotThrow();
  if (Name.starts_with("holdfast_")) {
    F->setVisibility(GlobalValue::HiddenVisibility);
    F->addFnAttr(attr::ArenaNeutral);
  }
  CallInst *Call = CreateCall(Callee, Arguments);
  if (Result->isIntegerTy(1))
    Call->addRetAttr(Attribute::ZExt);
  return Call;
}

CallInst *ObjectBuilder::callLeaf(StringRef Name, llvm::Type *Result,
                                  ArrayRef<Value *> Arguments,
                                  MDNode *Touches) {
  CallInst *Call = call(Name, Result, Arguments);
  auto *F = cast<Function>(Call->getCalledOperand());
  F->addFnAttr(attr::Leaf);
  F->setWillReturn();
  Call->setMetadata(LLVMContext::MD_tbaa, Touches);
  return Call;
}

CallInst *ObjectBuilder::callRare(StringRef Name, llvm::Type *Result,
                                  ArrayRef<Value *> Arguments,
                                  MDNode *Touches) {
  CallInst *Call = callLeaf(Name, Result, Arguments, Touches);
  cast<Function>(Call->getCalledOperand())
      ->setCallingConv(CallingConv::PreserveMost);
  Call->setCallingConv(CallingConv::PreserveMost);
  return Call;
}

CallInst *
ObjectBuilder::callHelper(const Twine &Name, llvm::Type *Result,
                          ArrayRef<Value *> Arguments,
                          function_ref<Value *(ArrayRef<Value *>)> Define) {
  Function *Helper = M.getFunction(Name.str());
  if (!Helper) {
    Helper = Function::Create(typeOfCall(Result, Arguments),
                              GlobalValue::InternalLinkage, Name, M);
    Helper->setDoesNotThrow();
    InsertPointGuard Restore(*this);
    SetInsertPoint(BasicBlock::Create(Context, "", Helper));
    SetCurrentDebugLocation({});
    SaveAndRestore Inlining(SavesSpace, false);
    Helper->setCallingConv(CallingConv::PreserveMost);
    Value *Returned =
        Define(SmallVector<Value *>(make_pointer_range(Helper->args())));
    if (Result->isVoidTy())
      CreateRetVoid();
    else
      CreateRet(Returned);
  }
  CallInst *Call = CreateCall(Helper, Arguments);
  Call->setCallingConv(CallingConv::PreserveMost);
  if (SavesSpace)
    Call->setIsNoInline();
  return Call;
}

} // namespace holdfast::mruby
