//===- CodeBuilder.cpp - Loads, stores and branches on mruby's memory -----===//

#include "MRuby/CodeGen/CodeBuilder.h"
#include "IR/Contract.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace llvm;

namespace holdfast::mruby {

CodeBuilder::CodeBuilder(Module &M, const Structures &Memory)
    : IRBuilder(M.getContext()), M(M), Memory(Memory),
      Reference(getReferenceType(M.getContext())) {}

MDNode *CodeBuilder::typeOf(Region Where) {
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
      {"lifetimes", Region::Heap},
      {"spared", Region::Spared},
      {"polls", Region::Polls},
      {"uses", Region::Uses}};
  auto [Name, Parent] = Regions[unsigned(Where)];
  MDBuilder Metadata(Context);
  return Metadata.createTBAAScalarTypeNode(
      Name,
      Parent == Where ? Metadata.createTBAARoot("mruby") : typeOf(Parent));
}

MDNode *CodeBuilder::tag(Region Where) {
  MDNode *Ty = typeOf(Where);
  return MDBuilder(Context).createTBAAStructTagNode(Ty, Ty, 0);
}

MDNode *CodeBuilder::tag(Region Parent, const Twine &Name) {
  MDBuilder Metadata(Context);
  MDNode *Ty =
      Metadata.createTBAAScalarTypeNode((":" + Name).str(), typeOf(Parent));
  return Metadata.createTBAAStructTagNode(Ty, Ty, 0);
}

Value *CodeBuilder::offset(Value *Base, int64_t Bytes) {
  return Bytes ? CreatePtrAdd(Base, getInt64(Bytes)) : Base;
}

LoadInst *CodeBuilder::load(llvm::Type *Ty, Value *Base, int64_t Offset,
                            MDNode *Tag) {
  LoadInst *Load = CreateLoad(Ty, offset(Base, Offset));
  Load->setMetadata(LLVMContext::MD_tbaa, Tag);
  return Load;
}

void CodeBuilder::store(Value *Stored, Value *Base, int64_t Offset,
                        MDNode *Tag) {
  CreateStore(Stored, offset(Base, Offset))
      ->setMetadata(LLVMContext::MD_tbaa, Tag);
}

Value *CodeBuilder::header(Value *Object, MDNode *Tag) {
  return load(getInt32Ty(), Object, Memory.ObjectHeader, Tag);
}

Value *CodeBuilder::hasFlags(Value *Header, uint32_t Flags) {
  return CreateIsNotNull(CreateAnd(Header, Flags));
}

Value *CodeBuilder::field(Value *Header, uint32_t Mask) {
  return CreateZExt(CreateLShr(CreateAnd(Header, Mask), countr_zero(Mask)),
                    getInt64Ty());
}

BasicBlock *CodeBuilder::newBlock(const Twine &Name) {
  return BasicBlock::Create(Context, Name, GetInsertBlock()->getParent());
}

void CodeBuilder::expect(Value *Condition, BasicBlock *Otherwise) {
  BasicBlock *Next = newBlock();
  CreateCondBr(Condition, Next, Otherwise,
               MDBuilder(Context).createLikelyBranchWeights());
  SetInsertPoint(Next);
}

Value *CodeBuilder::usually(function_ref<Value *(BasicBlock *)> Usual,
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

static FunctionType *typeOfCall(llvm::Type *Result,
                                ArrayRef<Value *> Arguments) {
  return FunctionType::get(
      Result, map_to_vector(Arguments, [](Value *V) { return V->getType(); }),
      false);
}

CallInst *CodeBuilder::callHelper(Function &Helper,
                                  ArrayRef<Value *> Arguments) {
  Helper.setCallingConv(CallingConv::PreserveMost);
  CallInst *Call = CreateCall(&Helper, Arguments);
  Call->setCallingConv(CallingConv::PreserveMost);
  if (SavesSpace)
    Call->setIsNoInline();
  return Call;
}

CallInst *
CodeBuilder::callHelper(const Twine &Name, llvm::Type *Result,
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
    Value *Returned =
        Define(SmallVector<Value *>(make_pointer_range(Helper->args())));
    if (Result->isVoidTy())
      CreateRetVoid();
    else
      CreateRet(Returned);
  }
  return callHelper(*Helper, Arguments);
}

} // namespace holdfast::mruby
