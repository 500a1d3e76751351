//===- ValueBuilder.cpp - IR for mini's values and objects ----------------===//
//
// Generated functions use graalcc, which reserves one register for Holdfast's
// root top and one for the allocation pointer. LLVM must not know that the
// latter changes, or it would restore it on return, so only assembly with side
// effects names it.
//
//===----------------------------------------------------------------------===//

#include "Mini/ValueBuilder.h"

#include "mini/Heap.h"
#include "llvm/ADT/bit.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace holdfast::mini {

ValueBuilder::ValueBuilder(Module &M, Strategy GC, bool InlineAllocation)
    : IRBuilder(M.getContext()), ReferenceTy(getReferenceType(M.getContext())),
      M(M), Machine(getProcessor(M)), GC(GC),
      InlineAllocation(InlineAllocation) {}

Function *ValueBuilder::createFunction(const Twine &Name, FunctionType *Type) {
  Function *F = Function::Create(Type, Function::InternalLinkage, Name, M);
  F->setCallingConv(CallingConv::GRAAL);
  F->setGC(getStrategyName(GC).str());
  F->setDoesNotThrow();
  // A large frame must not step over the guard at the end of the stack.
  F->addFnAttr("probe-stack", "inline-asm");
  BasicBlock::Create(Context, "entry", F);
  return F;
}

BasicBlock *ValueBuilder::createBlock(const Twine &Name) {
  return BasicBlock::Create(Context, Name, BB->getParent());
}

void ValueBuilder::startBlock(BasicBlock *Block) {
  Block->moveAfter(&Block->getParent()->back());
  SetInsertPoint(Block);
}

//===----------------------------------------------------------------------===//
// Values
//===----------------------------------------------------------------------===//

Type *ValueBuilder::getRepresentation(TypeSet Types) {
  if (isSubset(Types, TypeSet::Immediate))
    return getInt64Ty();
  return ReferenceTy;
}

Value *ValueBuilder::convert(Value *V, Type *To) {
  if (V->getType() == To)
    return V;
  return To == ReferenceTy ? createBox(*this, V) : CreatePtrToInt(V, To);
}

Value *ValueBuilder::createIdentical(Value *Left, Value *Right) {
  if (Left->getType()->isIntegerTy() && Right->getType()->isIntegerTy())
    return CreateICmpEQ(Left, Right);
  Left = toReference(Left);
  return createSame(*this, Left, toReference(Right));
}

Value *ValueBuilder::createIsFalse(Operand Value) {
  if (!overlap(Value.Types, TypeSet::Boolean))
    return getFalse();
  return createIdentical(Value.V, getInt64(False));
}

Value *ValueBuilder::createHasTag(Operand Value, TypeSet Type) {
  if (isSubset(Value.Types, Type) || !overlap(Value.Types, Type))
    return getInt1(isSubset(Value.Types, Type));
  Tag Bit = Type == TypeSet::Integer  ? IntegerTag
            : Type == TypeSet::Record ? RecordTag
                                      : ClosureTag;
  return CreateIsNotNull(CreateAnd(toWord(Value.V), Bit));
}

Value *ValueBuilder::createTypeTest(Operand Value, TypeSet Type) {
  if (Type == TypeSet::Nil)
    return createIdentical(Value.V, getInt64(Nil));
  if (Type == TypeSet::Boolean) {
    llvm::Value *IsFalse = createIsFalse(Value);
    return CreateOr(IsFalse, createIdentical(Value.V, getInt64(True)));
  }
  llvm::Value *Answer = createHasTag(Value, Type);
  // The answer is used here, so that the test cannot sink below a call and keep
  // a dead object alive. A check needs no such care, as it branches at once.
  if (!isa<Constant>(Answer))
    createKeepAlive(*this, toReference(CreateZExt(Answer, getInt64Ty())));
  return Answer;
}

//===----------------------------------------------------------------------===//
// Checks
//===----------------------------------------------------------------------===//

void ValueBuilder::check(Value *Holds, FaultSite Otherwise) {
  if (Holds == getTrue())
    return;
  BasicBlock *Fail = createBlock("fail"), *Pass = createBlock("pass");
  CreateCondBr(Holds, Pass, Fail,
               MDBuilder(Context).createLikelyBranchWeights());
  startBlock(Fail);
  CallInst *Call = callRuntime("mini_fail", getVoidTy(),
                               getInt64(bit_cast<Word>(Otherwise)));
  Call->setDoesNotReturn();
  Call->addFnAttr(Attribute::Cold);
  // Checks are out of the way, and should not keep a function from inlining.
  Call->addFnAttr(Attribute::get(Context, "call-inline-cost", "0"));
  CreateUnreachable();
  startBlock(Pass);
}

Value *ValueBuilder::expectInteger(Operand Value, Position Where) {
  Value.V = toWord(Value.V);
  check(createHasTag(Value, TypeSet::Integer), {Fault::NotAnInteger, Where});
  return Value.V;
}

Value *ValueBuilder::expectRecord(Operand Value, Position Where) {
  check(createHasTag(Value, TypeSet::Record), {Fault::NotARecord, Where});
  return toReference(Value.V);
}

Value *ValueBuilder::expectProcedure(Operand Value, size_t Arity,
                                     Position Where) {
  check(createHasTag(Value, TypeSet::Closure), {Fault::NotAProcedure, Where});
  llvm::Value *Closure = toReference(Value.V);
  llvm::Value *Takes =
      load(Region::Header, getInt16Ty(),
           CreatePtrAdd(Closure, getInt64(ArityShift / CHAR_BIT - ClosureTag)),
           "arity");
  check(CreateICmpEQ(CreateZExt(Takes, getInt64Ty()), getInt64(Arity)),
        {Fault::WrongArgumentCount, Where});
  return load(Region::Capture, getPtrTy(),
              getFieldAddress(Closure, ClosureTag, CodeField), "code");
}

//===----------------------------------------------------------------------===//
// Objects
//===----------------------------------------------------------------------===//

Value *ValueBuilder::allocate(Tag Kind, size_t Fields, size_t Arity) {
  return allocate(Kind, getInt64(getObjectBytes(Fields)),
                  getInt64(makeHeader(Fields, Arity)));
}

Value *ValueBuilder::allocate(Tag Kind, Value *Bytes, Value *Header) {
  Value *Object =
      InlineAllocation
          ? allocateInline(Kind, Bytes)
          : callSafepoint("mini_alloc", ReferenceTy,
                          {Bytes, createRootTop(*this), getInt64(Kind)});
  store(Region::Header, Header, CreatePtrAdd(Object, getInt64(-Kind)));
  return Object;
}

Value *ValueBuilder::allocateInline(Tag Kind, Value *Bytes) {
  CallInst *IsFull =
      createAsm(Machine.Allocation.Bump, getInt8Ty(),
                {Bytes, getNurseryField(offsetof(Nursery, Limit))});
  // The runtime can ask for a collection by lowering the limit.
  IsFull->addFnAttr(Attribute::get(Context, attr::Polling));
  BasicBlock *Fast = createBlock("fits"), *Slow = createBlock("full"),
             *Done = createBlock("allocated");
  CreateCondBr(CreateTrunc(IsFull, getInt1Ty(), "", /*IsNUW=*/true), Slow, Fast,
               MDBuilder(Context).createUnlikelyBranchWeights());

  // Both paths give a tagged pointer, as what is rooted must be a base.
  startBlock(Fast);
  Value *Offset = CreateSub(getInt64(Kind), Bytes);
  Value *Bumped = createAsm(Machine.choose(Machine.Allocation.Address, Offset),
                            ReferenceTy, Offset);
  CreateBr(Done);

  startBlock(Slow);
  CallInst *Refilled = CreateCall(getSlowAllocator(), {Bytes, getInt64(Kind)});
  Refilled->setCallingConv(CallingConv::GRAAL);
  CreateBr(Done);

  startBlock(Done);
  PHINode *Object = CreatePHI(ReferenceTy, 2, "object");
  Object->addIncoming(Bumped, Fast);
  Object->addIncoming(Refilled, Slow);
  return Object;
}

/// The function that allocates when the pointer has just passed the limit.
Function *ValueBuilder::getSlowAllocator() {
  constexpr StringLiteral Name = "mini.allocate";
  if (Function *Existing = M.getFunction(Name))
    return Existing;
  Function *F = createFunction(
      Name,
      FunctionType::get(ReferenceTy, {getInt64Ty(), getInt64Ty()}, false));
  F->addFnAttr(Attribute::NoInline);
  F->addFnAttr(Attribute::Cold);

  InsertPointGuard Resume(*this);
  SetInsertPoint(&F->getEntryBlock());
  Value *Bytes = F->getArg(0), *Kind = F->getArg(1);
  saveAllocationPointer(Bytes);
  Value *Object = callSafepoint("mini_alloc", ReferenceTy,
                                {Bytes, createRootTop(*this), Kind});
  loadAllocationPointer();
  CreateRet(Object);
  return F;
}

void ValueBuilder::collect() {
  saveAllocationPointer();
  callSafepoint("mini_collect", getVoidTy(), createRootTop(*this));
  loadAllocationPointer();
}

Value *ValueBuilder::loadHeader(Value *Record) {
  return load(Region::Header, getInt64Ty(),
              CreatePtrAdd(Record, getInt64(-RecordTag)), "length");
}

Value *ValueBuilder::getFieldAddress(Value *Object, Tag Kind, Value *Index) {
  // A tagged index is already scaled by the size of a word.
  static_assert(1 << TagBits == sizeof(Word));
  Value *Bias = getInt64(sizeof(Word) - Kind - IntegerTag);
  return CreatePtrAdd(Object, CreateAdd(Index, Bias));
}

MDNode *ValueBuilder::getAccessTag(Region R) {
  static constexpr StringLiteral Names[] = {"header", "field",  "capture",
                                            "cell",   "global", "argument"};
  MDBuilder MD(Context);
  MDNode *Type =
      MD.createTBAAScalarTypeNode(Names[size_t(R)], MD.createTBAARoot("mini"));
  return MD.createTBAAStructTagNode(Type, Type, 0);
}

Value *ValueBuilder::load(Region R, Type *Type, Value *Address,
                          const Twine &Name) {
  LoadInst *Load = CreateLoad(Type, Address, Name);
  Load->setMetadata(LLVMContext::MD_tbaa, getAccessTag(R));
  return Load;
}

void ValueBuilder::store(Region R, Value *V, Value *Address) {
  CreateStore(V, Address)->setMetadata(LLVMContext::MD_tbaa, getAccessTag(R));
}

/// An integer may seem young too, which costs only a useless entry. This is
/// assembly because LLVM would reuse a `ptrtoint` from before a collection.
Value *ValueBuilder::createIsYoung(Value *Pointer) {
  Type *Results = StructType::get(getInt64Ty(), getInt8Ty());
  Value *Compared =
      createAsm(Machine.Allocation.IsWithin, Results,
                {Pointer, getNurseryField(offsetof(Nursery, Start)),
                 getNurseryField(offsetof(Nursery, Bytes))});
  return CreateTrunc(CreateExtractValue(Compared, 1), getInt1Ty(), "young",
                     /*IsNUW=*/true);
}

void ValueBuilder::noteStore(Value *V, Value *Address) {
  if (V->getType() != ReferenceTy)
    return;
  BasicBlock *Young = createBlock("young"), *Remember = createBlock("remember"),
             *Done = createBlock("stored");
  CreateCondBr(createIsYoung(V), Young, Done);
  startBlock(Young);
  CreateCondBr(createIsYoung(Address), Done, Remember,
               MDBuilder(Context).createLikelyBranchWeights());
  startBlock(Remember);
  callRuntime("mini_remember", getVoidTy(), Address)
      ->setOnlyAccessesInaccessibleMemOrArgMem();
  CreateBr(Done);
  startBlock(Done);
}

//===----------------------------------------------------------------------===//
// The runtime
//===----------------------------------------------------------------------===//

static SmallVector<Type *> getTypes(ArrayRef<Value *> Values) {
  return to_vector(map_range(Values, [](Value *V) { return V->getType(); }));
}

CallInst *ValueBuilder::callSafepoint(StringRef Name, Type *Result,
                                      ArrayRef<Value *> Arguments) {
  FunctionCallee Callee = M.getOrInsertFunction(
      Name, FunctionType::get(Result, getTypes(Arguments), false));
  auto *F = cast<Function>(Callee.getCallee());
  F->setDoesNotThrow();
  F->setDSOLocal(true);
  return CreateCall(Callee, Arguments);
}

CallInst *ValueBuilder::callRuntime(StringRef Name, Type *Result,
                                    ArrayRef<Value *> Arguments) {
  CallInst *Call = callSafepoint(Name, Result, Arguments);
  Call->getCalledFunction()->addFnAttr(attr::Leaf);
  return Call;
}

Value *ValueBuilder::getNurseryField(size_t Offset) {
  GlobalVariable *Young = M.getOrInsertGlobal(
      "mini_nursery", ArrayType::get(getInt8Ty(), sizeof(Nursery)));
  Young->setDSOLocal(true);
  return CreatePtrAdd(Young, getInt64(Offset));
}

void ValueBuilder::loadAllocationPointer() {
  if (InlineAllocation)
    createAsm(
        Machine.Allocation.Write, getVoidTy(),
        CreateLoad(getInt64Ty(), getNurseryField(offsetof(Nursery, Free))));
}

void ValueBuilder::saveAllocationPointer(Value *Overshoot) {
  if (!InlineAllocation)
    return;
  Value *Free = createAsm(Machine.Allocation.Read, getInt64Ty(), {});
  CreateStore(Overshoot ? CreateSub(Free, Overshoot) : Free,
              getNurseryField(offsetof(Nursery, Free)));
}

/// Plain pointers among \p Arguments are words that the assembly reads.
CallInst *ValueBuilder::createAsm(const Assembly &Code, Type *Result,
                                  ArrayRef<Value *> Arguments) {
  auto *Asm = InlineAsm::get(
      FunctionType::get(Result, getTypes(Arguments), false), Code.Text,
      (Code.Constraints + "," + Machine.Allocation.ClobbersFlags).str(),
      /*hasSideEffects=*/true);
  CallInst *Call = CreateCall(Asm, Arguments);
  for (auto [I, Argument] : enumerate(Arguments))
    if (Argument->getType() == getPtrTy())
      Call->addParamAttr(
          I, Attribute::get(Context, Attribute::ElementType, getInt64Ty()));
  Call->setMemoryEffects(MemoryEffects::inaccessibleMemOnly() |
                         MemoryEffects::argMemOnly(ModRefInfo::Ref));
  Call->setDoesNotThrow();
  Call->addFnAttr(Attribute::WillReturn);
  return Call;
}

} // namespace holdfast::mini
