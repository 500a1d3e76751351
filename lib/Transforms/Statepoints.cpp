//===- Statepoints.cpp - Roots in stack maps ------------------------------===//
//
// Each safepoint becomes a gc.statepoint that relocates the live bases. Allocas
// that hold references are described in its "deopt" bundle.
//
//===----------------------------------------------------------------------===//

#include "IR/Lowered.h"
#include "Transforms/Lowerings.h"
#include "Transforms/Rewriting.h"
#include "Transforms/StackMaps.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/Statepoint.h"

using namespace llvm;

namespace holdfast {
namespace {

bool needsStatepoint(const CallBase &Call) {
  return !Call.isMustTailCall() && !Call.hasFnAttr(Attribute::ReturnsTwice);
}

uint64_t countScalars(Type *Ty) {
  if (Ty->isArrayTy())
    return Ty->getArrayNumElements() * countScalars(Ty->getArrayElementType());
  if (!Ty->isStructTy())
    return 1;
  return sum_of(map_range(Ty->subtypes(), countScalars));
}

/// Whether the result of \p Call is sure to come back in registers.
bool returnsInRegisters(const CallBase &Call) {
  constexpr uint64_t MaxScalars = 2, MaxBytes = 16;
  Type *Ty = Call.getType();
  return Ty->isVoidTy() ||
         (countScalars(Ty) <= MaxScalars &&
          Call.getDataLayout().getTypeStoreSize(Ty) <= MaxBytes);
}

/// LLVM lowers a statepoint's callee as the first result of whatever node in
/// its selection graph yields it, such as the first member of a struct. Empty
/// assembly makes a node with one result, as a constant and a load have.
void isolateCallee(CallBase &Call) {
  Value *Callee = Call.getCalledOperand();
  if (isa<Constant, LoadInst>(Callee))
    return;
  Type *Ty = Callee->getType();
  Call.setCalledOperand(IRBuilder<>(&Call).CreateCall(
      InlineAsm::get(FunctionType::get(Ty, Ty, /*isVarArg=*/false), "", "=r,0",
                     /*hasSideEffects=*/false),
      Callee, "callee"));
}

/// Moves the attributes of \p Call, and those that say how its callee takes its
/// arguments, to where a statepoint has them.
void transferAttributes(const CallBase &Call, CallBase &Statepoint) {
  LLVMContext &Context = Call.getContext();
  AttrBuilder OnCall(Context, Call.getAttributes().getFnAttrs());
  for (Attribute::AttrKind Kind :
       {Attribute::Memory, Attribute::NoSync, Attribute::NoFree,
        Attribute::AllocSize, Attribute::AllocKind, Attribute::Speculatable,
        Attribute::Builtin})
    OnCall.removeAttribute(Kind);
  AttributeList List =
      Statepoint.getAttributes().addFnAttributes(Context, OnCall);
  for (unsigned Index : seq(Call.arg_size())) {
    AttrBuilder OnArgument(Context, Call.getParamAttributes(Index));
    if (const Function *Callee = Call.getCalledFunction())
      for (Attribute A : Callee->getAttributes().getParamAttrs(Index))
        if (A.isTypeAttribute() || A.hasAttribute(Attribute::ZExt) ||
            A.hasAttribute(Attribute::SExt))
          OnArgument.addAttribute(A);
    OnArgument.removeAttribute(Attribute::Returned);
    List = List.addParamAttributes(
        Context, GCStatepointInst::CallArgsBeginPos + Index, OnArgument);
  }
  Statepoint.setAttributes(List);
}

class StatepointBuilder {
public:
  StatepointBuilder(Function &F, ArrayRef<AllocaInst *> MemoryRoots);

  /// Safepoints must come in reverse post-order.
  void wrap(const Safepoint &S);
  void finish() { Relocations.apply(F); }

private:
  Function &F;
  IRBuilder<> B;
  SmallVector<Value *> Layouts;
  /// The gc.result that stands for each call that has been wrapped.
  DenseMap<Value *, Value *> Results;
  Reloads Relocations;
};

StatepointBuilder::StatepointBuilder(Function &F,
                                     ArrayRef<AllocaInst *> MemoryRoots)
    : F(F), B(&*F.getEntryBlock().getFirstNonPHIOrDbgOrAlloca()) {
  for (AllocaInst *Alloca : MemoryRoots) {
    // The optimiser takes it that a call only reads its deopt operands.
    B.CreateCall(InlineAsm::get(
                     FunctionType::get(B.getVoidTy(), Alloca->getType(), false),
                     "", "r", /*hasSideEffects=*/true),
                 Alloca);
    for (const FieldRun &Run : getFieldRuns(*Alloca))
      Layouts.append({Alloca, B.getInt32(Run.Offset), B.getInt32(Run.Count),
                      B.getInt32(Run.Stride)});
  }
}

void StatepointBuilder::wrap(const Safepoint &S) {
  CallBase *Call = S.Call;
  SmallVector<Value *> Roots;
  for (const LiveValue &Root : S.Live)
    Roots.push_back(Results.lookup_or(Root.V, Root.V));
  SmallVector<Value *> Arguments(Call->args());
  FunctionCallee Callee(Call->getFunctionType(), Call->getCalledOperand());
  std::optional<ArrayRef<Value *>> Deopt;
  if (!Layouts.empty())
    Deopt = Layouts;

  B.SetInsertPoint(Call);
  CallBase *Statepoint = nullptr;
  if (auto *Invoke = dyn_cast<InvokeInst>(Call)) {
    Statepoint = B.CreateGCStatepointInvoke(
        StatepointID, 0, Callee, Invoke->getNormalDest(),
        Invoke->getUnwindDest(), Arguments, Deopt, Roots, "statepoint");
    B.SetInsertPoint(Invoke->getNormalDest()->getFirstInsertionPt());
  } else {
    Statepoint = B.CreateGCStatepointCall(StatepointID, 0, Callee, Arguments,
                                          Deopt, Roots, "statepoint");
  }
  Statepoint->setCallingConv(Call->getCallingConv());
  transferAttributes(*Call, *Statepoint);

  if (!Call->getType()->isVoidTy()) {
    CallInst *Result = B.CreateGCResult(Statepoint, Call->getType());
    Result->addRetAttrs(AttrBuilder(B.getContext(), Call->getRetAttributes()));
    Result->takeName(Call);
    Call->replaceAllUsesWith(Result);
    Results[S.Call] = Result;
  }
  for (auto [Index, Root] : enumerate(Roots))
    Relocations.add(Root, B.CreateGCRelocate(Statepoint, Index, Index,
                                             Root->getType(),
                                             Root->getName() + ".relocated"));
  Call->eraseFromParent();
}

} // namespace

void simplifyCallsForStatepoints(MutableArrayRef<CallBase *> Safepoints) {
  for (CallBase *&Call : Safepoints) {
    bool IsWide = !returnsInRegisters(*Call);
    if (needsStatepoint(*Call) &&
        (IsWide || Call->getFunctionType()->isVarArg()))
      Call = callThroughThunk(*Call, "holdfast.call", IsWide).first;
  }
}

void lowerToStatepoints(Function &F, const Liveness &Live,
                        ArrayRef<AllocaInst *> MemoryRoots) {
  if (Live.safepoints().empty())
    return;
  StatepointBuilder Builder(F, MemoryRoots);
  for (const Safepoint &S : Live.safepoints())
    if (needsStatepoint(*S.Call)) {
      isolateCallee(*S.Call);
      Builder.wrap(S);
    }
  Builder.finish();

  // The runtime walks frame pointers, and unwinds through other code's frames.
  F.addFnAttr("frame-pointer", "all");
  if (!F.hasUWTable())
    F.setUWTableKind(UWTableKind::Default);
  // The table refers to this copy of the code, so the linker must keep it.
  F.setComdat(nullptr);
}

void wrapInStatepoints(Function &F, const Liveness &Live) {
  StatepointBuilder Builder(F, {});
  for (const Safepoint &S : Live.safepoints())
    if (isa<CallInst>(S.Call) && needsStatepoint(*S.Call) &&
        !S.Call->getFunctionType()->isVarArg())
      Builder.wrap(S);
  Builder.finish();
}

} // namespace holdfast
