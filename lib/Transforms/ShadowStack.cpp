//===- ShadowStack.cpp - Roots on a stack of their own --------------------===//
//
// The root stack grows upwards, and the collector rewrites every slot below its
// top. A slot is addressed from the top, so a frame needs no pointer of its
// own.
//
// The top is in a register in a graalcc function, and in a variable in any
// other. A call from one kind to the other carries it across.
//
//===----------------------------------------------------------------------===//

#include "Analysis/ReferenceKinds.h"
#include "IR/Diagnostics.h"
#include "IR/Lowered.h"
#include "IR/Operations.h"
#include "Target/Targets.h"
#include "Transforms/FrameBuilder.h"
#include "Transforms/Lowerings.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"

using namespace llvm;

namespace holdfast {
namespace {

GlobalValue *getVariable(Module &M, StringRef Name, bool IsThreadLocal) {
  if (GlobalValue *Declared = M.getNamedValue(Name))
    return Declared;
  return new GlobalVariable(M, PointerType::getUnqual(M.getContext()),
                            /*isConstant=*/false, GlobalValue::ExternalLinkage,
                            nullptr, Name, nullptr,
                            IsThreadLocal ? GlobalValue::InitialExecTLSModel
                                          : GlobalValue::NotThreadLocal);
}

/// The calls of holdfast.root_top, and the merges that the optimiser has made
/// of them.
Expected<SetVector<Instruction *>> findRootTops(Function &F) {
  SetVector<Instruction *> Tops;
  for (Instruction &I : instructions(F))
    if (getOperationCalled(&I) == Operation::RootTop)
      Tops.insert(&I);
  auto Refuse = [](User *U) {
    return createErrorAt(
        *cast<Instruction>(U),
        "holdfast.root_top may be used only as a call's argument");
  };
  for (size_t Next = 0; Next != Tops.size(); ++Next)
    for (User *U : Tops[Next]->users()) {
      if (isMerge(U))
        Tops.insert(cast<Instruction>(U));
      else if (!isa<CallBase>(U))
        return Refuse(U);
    }
  for (Instruction *Top : Tops)
    if (isMerge(Top))
      for (Value *Input : Top->operand_values())
        if (Input->getType()->isPointerTy() && !isa<UndefValue>(Input) &&
            !Tops.contains(dyn_cast<Instruction>(Input)))
          return Refuse(Top);
  return Tops;
}

class ShadowStackBuilder final : public FrameBuilder {
public:
  ShadowStackBuilder(Function &F, const LoweringContext &Context,
                     const RootPlan &Plan, ArrayRef<AllocaInst *> MemoryRoots)
      : FrameBuilder(F, Plan), Context(Context),
        InRegister(keepsTopInRegister(F)) {
    for (AllocaInst *Alloca : MemoryRoots)
      for (const FieldRun &Run : getFieldRuns(*Alloca))
        Runs.push_back({Alloca, Run});
  }

  Error lower();

private:
  bool push(bool IsCold) override;
  void pop() override { shrink(getFrameSize()); }
  Instruction *store(unsigned Slot, Value *V) override;
  Instruction *load(unsigned Slot) override;
  void enter(const SafepointPlan &S) override;
  void leave(const SafepointPlan &S, bool Unwinding) override;

  /// The frame is the runs' records, then the plan's slots. Spills follow.
  unsigned getFrameSize() const {
    return Runs.size() * SlotsPerRun + Plan.NumSlots;
  }
  int64_t getOffset(int64_t Slot) const {
    return (Slot - Plan.NumSlots - NumSpills) * SlotSize;
  }

  Constant *getTopVariable() const {
    return getRootTopVariable(*F.getParent(), Context.Language);
  }
  Value *getAddress(int64_t Offset);
  void setTop(Value *Top);
  Instruction *storeWord(int64_t Offset, Value *Word);
  void grow(unsigned Slots);
  void shrink(unsigned Slots);
  BasicBlock *getOverflowBlock();
  bool mayPushFrame(const CallBase &Call) const;
  void connect(CallBase *Call);
  void callThroughTrampoline(CallBase *Call);

  const LoweringContext &Context;
  const bool InRegister;
  SmallVector<std::pair<AllocaInst *, FieldRun>> Runs;
  SetVector<Instruction *> Tops;
  /// The slots above the frame at the builder's position.
  unsigned NumSpills = 0;
  BasicBlock *Overflow = nullptr;
};

Value *ShadowStackBuilder::getAddress(int64_t Offset) {
  if (InRegister)
    return createRegisterOp(B, RegisterOp::Address, B.getInt64(Offset));
  if (!CachedTop)
    CachedTop = B.CreateLoad(B.getPtrTy(), getTopVariable(), "roots.top");
  return Offset ? B.CreatePtrAdd(CachedTop, B.getInt64(Offset)) : CachedTop;
}

void ShadowStackBuilder::setTop(Value *Top) {
  if (InRegister)
    createRegisterOp(B, RegisterOp::Write, Top);
  else
    B.CreateStore(Top, getTopVariable());
  CachedTop = Top;
}

Instruction *ShadowStackBuilder::storeWord(int64_t Offset, Value *Word) {
  if (InRegister)
    return createRegisterOp(B, RegisterOp::Store, {B.getInt64(Offset), Word});
  return B.CreateStore(Word, getAddress(Offset));
}

BasicBlock *ShadowStackBuilder::getOverflowBlock() {
  if (Overflow)
    return Overflow;
  Overflow = BasicBlock::Create(F.getContext(), "roots.overflow", &F);
  IRBuilder<> Cold(Overflow);
  if (DISubprogram *Scope = F.getSubprogram())
    Cold.SetCurrentDebugLocation(DILocation::get(F.getContext(), 0, 0, Scope));
  CallInst *Call = Cold.CreateCall(F.getParent()->getOrInsertFunction(
      Context.Language.RootOverflow, Cold.getVoidTy()));
  Call->addFnAttr(Attribute::get(F.getContext(), attr::Leaf));
  Call->setDoesNotReturn();
  Cold.CreateUnreachable();
  return Overflow;
}

void ShadowStackBuilder::grow(unsigned Slots) {
  if (Slots == 0)
    return;
  Value *Top = getAddress(Slots * SlotSize);
  Value *End = B.CreateLoad(
      B.getPtrTy(), getRootEndVariable(*F.getParent(), Context.Language),
      "roots.end");
  branchIfUnlikely(B.CreateICmpUGT(Top, End), getOverflowBlock());
  setTop(Top);
}

void ShadowStackBuilder::shrink(unsigned Slots) {
  if (Slots == 0)
    return;
  int64_t Offset = -int64_t{Slots} * SlotSize;
  if (InRegister)
    createRegisterOp(B, RegisterOp::Adjust, B.getInt64(Offset));
  else
    setTop(getAddress(Offset));
}

bool ShadowStackBuilder::push(bool) {
  grow(getFrameSize());
  int64_t Record = -int64_t{getFrameSize()} * SlotSize;
  for (auto &[Alloca, Run] : Runs) {
    storeWord(Record, getAddress(Record));
    storeWord(Record + SlotSize,
              B.CreatePtrAdd(Alloca, B.getInt64(Run.Offset)));
    storeWord(Record + 2 * SlotSize, B.getInt64(Run.Stride << 32 | Run.Count));
    Record += SlotsPerRun * SlotSize;
  }
  return false;
}

Instruction *ShadowStackBuilder::store(unsigned Slot, Value *V) {
  return storeWord(getOffset(Slot),
                   V ? V : B.getInt64(Context.Language.EmptySlot));
}

Instruction *ShadowStackBuilder::load(unsigned Slot) {
  if (InRegister)
    return createRegisterOp(B, RegisterOp::Load, B.getInt64(getOffset(Slot)));
  // Two reloads merged into one would wait for both stores to reach the cache.
  return B.CreateLoad(getReferenceType(F.getContext()),
                      getAddress(getOffset(Slot)), /*isVolatile=*/true);
}

void ShadowStackBuilder::enter(const SafepointPlan &S) {
  grow(S.Spilled.size());
  NumSpills = S.Spilled.size();
  for (auto [Index, V] : enumerate(S.Spilled))
    storeRoot(Plan.NumSlots + Index, V);
  NumSpills = 0;
}

void ShadowStackBuilder::leave(const SafepointPlan &S, bool) {
  NumSpills = S.Spilled.size();
  for (auto [Index, V] : enumerate(S.Spilled))
    reloadRoot(Plan.NumSlots + Index, V);
  if (Plan.Homes.empty())
    for (const Root &Held : S.Held)
      reloadRoot(Held.Slot, Held.V);
  shrink(std::exchange(NumSpills, 0));
}

/// The register is an ordinary one to the caller, so a graalcc function must
/// set it.
void ShadowStackBuilder::callThroughTrampoline(CallBase *Call) {
  bool Collects = Context.Effects.isSafepoint(*Call);
  auto [Outer, Inner] = callThroughThunk(*Call, TrampolineName);
  if (!Collects)
    Outer->addFnAttr(Attribute::get(F.getContext(), attr::Leaf));
  Outer->setCallingConv(CallingConv::GRAAL);
  Inner->getFunction()->setCallingConv(CallingConv::GRAAL);

  IRBuilder<> Thunk(Inner);
  Value *Top = Thunk.CreateLoad(Thunk.getPtrTy(), getTopVariable(), "top");
  const Assembly &Enter = getProcessor(*F.getParent()).Top.Enter;
  Type *Result =
      Enter.Constraints.starts_with('=') ? Top->getType() : Thunk.getVoidTy();
  Thunk.CreateCall(
      InlineAsm::get(FunctionType::get(Result, Top->getType(), false),
                     Enter.Text, Enter.Constraints, /*hasSideEffects=*/true),
      Top);
  Thunk.SetInsertPoint(Inner->getNextNode());
  Thunk.CreateStore(Top, getTopVariable());
}

/// With fixed homes, a function has a frame even if it never collects.
bool ShadowStackBuilder::mayPushFrame(const CallBase &Call) const {
  const Function *Callee = Call.getCalledFunction();
  return Context.Effects.isSafepoint(Call) ||
         (Context.Language.FixedHomes &&
          (Callee ? !Callee->isDeclaration() || Callee->hasGC()
                  : Call.isIndirectCall()));
}

/// Gives the callee the top, and takes it back if frames may have been skipped.
void ShadowStackBuilder::connect(CallBase *Call) {
  moveBefore(Call);
  bool IsHandedTop = false;
  for (Use &Argument : Call->args())
    if (Tops.contains(dyn_cast<Instruction>(Argument))) {
      Argument.set(getAddress(0));
      IsHandedTop = true;
    }

  bool CalleeInRegister = Call->getCallingConv() == CallingConv::GRAAL;
  if (InRegister && !CalleeInRegister && !IsHandedTop && mayPushFrame(*Call))
    B.CreateStore(getAddress(0), getTopVariable());

  if (isa<InvokeInst>(Call) || Call->hasFnAttr(Attribute::ReturnsTwice)) {
    Value *Top = getAddress(0);
    for (auto [Index, After] : enumerate(getPointsAfter(*Call)))
      if (Index == 1 || Call->hasFnAttr(Attribute::ReturnsTwice)) {
        moveBefore(After);
        setTop(Top);
      }
  }
  if (!InRegister && CalleeInRegister)
    callThroughTrampoline(Call);
}

Error ShadowStackBuilder::lower() {
  if (Error E = findRootTops(F).moveInto(Tops))
    return E;
  SmallVector<CallBase *> Calls;
  for (Instruction &I : instructions(F))
    if (isa<CallBase>(I) && !Tops.contains(&I))
      Calls.push_back(cast<CallBase>(&I));

  run();
  for (CallBase *Call : Calls) {
    if (getOperationCalled(Call) == Operation::SetRootTop) {
      moveBefore(Call);
      setTop(Call->getArgOperand(0));
      Call->eraseFromParent();
    } else {
      connect(Call);
    }
  }
  eraseUnused(Tops.getArrayRef());
  return Error::success();
}

} // namespace

GlobalValue *getRootTopVariable(Module &M, const Facts &Language) {
  return getVariable(M, getRootTopName(Language), Language.RootTop.empty());
}

GlobalValue *getRootEndVariable(Module &M, const Facts &Language) {
  return getVariable(M, getRootEndName(Language), Language.RootEnd.empty());
}

Error lowerToShadowStack(Function &F, const LoweringContext &Context,
                         const RootPlan &Plan,
                         ArrayRef<AllocaInst *> MemoryRoots) {
  return ShadowStackBuilder(F, Context, Plan, MemoryRoots).lower();
}

} // namespace holdfast
