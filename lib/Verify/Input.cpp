//===- Input.cpp - The IR that the lowerings refuse -----------------------===//

#include "IR/Diagnostics.h"
#include "IR/Lowered.h"
#include "IR/Operations.h"
#include "Target/Targets.h"
#include "Verify/Perishable.h"
#include "Verify/Verify.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Statepoint.h"

using namespace llvm;

namespace holdfast {
namespace {

/// Each of these checks returns what is wrong, or nothing.
using Problem = std::optional<StringRef>;

Problem checkGCRoot(const CallBase &Call, Strategy S) {
  const auto *Slot =
      cast<AllocaInst>(Call.getArgOperand(0)->stripPointerCasts());
  if (!Slot->isStaticAlloca() || Slot->getAllocatedType()->isScalableTy())
    return "an llvm.gcroot slot must have a constant size and be in the entry "
           "block";
  bool HasMetadata = !isa<ConstantPointerNull>(Call.getArgOperand(1));
  if (Call.getFunction()->hasFnAttribute(attr::Polls) &&
      !holdsReference(Slot->getAllocatedType()))
    return "polls cannot be put among plain pointers; give this slot the type "
           "ptr addrspace(1), or call holdfast.poll yourself";
  if (Call.getFunction()->isPresplitCoroutine() && !HasMetadata &&
      !isReference(Slot->getAllocatedType()))
    return "in a coroutine, this slot must have the type ptr addrspace(1)";
  if (HasMetadata && S == Strategy::Arena)
    return "an arena has no place for llvm.gcroot's metadata; pass null";
  if (!HasMetadata && Slot->isArrayAllocation())
    return "an llvm.gcroot slot without metadata must be one pointer";
  return std::nullopt;
}

Problem checkStatepoint(const GCStatepointInst &Call) {
  if (Call.getNumPatchBytes() != 0)
    return "a statepoint with patchable bytes is not supported";
  for (uint32_t Kind : {LLVMContext::OB_deopt, LLVMContext::OB_gc_transition})
    if (std::optional<OperandBundleUse> Bundle = Call.getOperandBundle(Kind))
      if (!Bundle->Inputs.empty())
        return "a statepoint with deopt or transition operands is not "
               "supported";
  return std::nullopt;
}

/// The lanes of a result can be traced to those of the arguments only if the
/// call can be made twice, or is a known kind of load.
Problem checkIntrinsic(const CallBase &Call) {
  auto HoldsReference = [](const Value *V) {
    return holdsReference(V->getType());
  };
  if (HoldsReference(&Call) && !isReference(Call.getType()) &&
      any_of(Call.args(), HoldsReference) && Call.mayReadOrWriteMemory() &&
      !isMaskedLoad(Call))
    return "the references that this intrinsic yields cannot be traced";
  return std::nullopt;
}

Problem checkCall(const CallBase &Call, Strategy S) {
  if (const auto *Statepoint = dyn_cast<GCStatepointInst>(&Call))
    return checkStatepoint(*Statepoint);
  switch (Call.getIntrinsicID()) {
  case Intrinsic::gcroot:
    return checkGCRoot(Call, S);
  case Intrinsic::experimental_gc_get_pointer_base:
  case Intrinsic::experimental_gc_get_pointer_offset:
  case Intrinsic::experimental_patchpoint:
  case Intrinsic::experimental_patchpoint_void:
  case Intrinsic::experimental_deoptimize:
  case Intrinsic::eh_sjlj_setjmp:
  case Intrinsic::coro_id_async:
  case Intrinsic::coro_id_retcon:
  case Intrinsic::coro_id_retcon_once:
  case Intrinsic::coro_begin_custom_abi:
    return "this intrinsic is not supported";
  case Intrinsic::coro_suspend:
    if (S == Strategy::Arena)
      return "an arena cannot hold the references of a suspended coroutine";
    break;
  case Intrinsic::not_intrinsic:
    break;
  default:
    return checkIntrinsic(Call);
  }
  if (isa<CallBrInst>(Call) && holdsReference(Call.getType()))
    return "callbr cannot yield a reference";
  if (S == Strategy::Statepoint && Call.hasOperandBundles())
    return "a call with operand bundles cannot become a statepoint";
  return std::nullopt;
}

Problem checkInstruction(const Instruction &I, Strategy S) {
  if (I.isEHPad() && !isa<LandingPadInst>(I))
    return "exception handling with funclets is not supported";
  if (I.getType()->isScalableTy() && holdsReference(I.getType()))
    return "a scalable vector of references is not supported";
  if (isa<AllocaInst>(I) && isReference(I.getType()))
    return "an alloca cannot be in the address space of references";
  if (const auto *Alloca = dyn_cast<AllocaInst>(&I))
    if (holdsReference(Alloca->getAllocatedType()) &&
        (!Alloca->isStaticAlloca() ||
         Alloca->getAllocatedType()->isScalableTy()))
      return "an alloca that holds references must have a constant size and be "
             "in the entry block";
  if (const auto *Call = dyn_cast<CallBase>(&I))
    return checkCall(*Call, S);
  return std::nullopt;
}

Problem checkOperationUse(const Instruction &I, const Use &U, Operation Op) {
  const auto *Call = dyn_cast<CallInst>(&I);
  if (!Call || !Call->isCallee(&U) || !Call->getCalledFunction() ||
      Call->isMustTailCall())
    return "an operation may only be called, with its own type";
  if (Op == Operation::Pin)
    if (const auto *Alloca = dyn_cast<AllocaInst>(Call->getArgOperand(0));
        Alloca && !holdsReference(Alloca->getAllocatedType()))
      return "a pass has changed the type of an alloca that holds references";
  if (Op == Operation::Poll && !getStrategy(*I.getFunction()))
    return "only a function with a Holdfast strategy can poll";
  if (Op != Operation::RootTop && Op != Operation::SetRootTop)
    return std::nullopt;
  if (!getStrategy(*I.getFunction()))
    return "the root top is known only in a function with a Holdfast strategy";
  if (Op == Operation::SetRootTop && !I.getParent()->isEntryBlock())
    return "holdfast.set_root_top must be in the entry block";
  return std::nullopt;
}

Error checkOperation(const Function &F, Operation Op) {
  FunctionType *Proper = getOperationType(Op, F.getContext());
  if (F.getFunctionType() != Proper)
    return createStringError(
        formatv("'{0}' must have the type {1}", F.getName(), *Proper));
  for (const Use &U : F.uses()) {
    const auto *I = dyn_cast<Instruction>(U.getUser());
    if (!I)
      return createStringError("'" + F.getName() + "' may only be called");
    if (Problem Found = checkOperationUse(*I, U, Op))
      return createErrorAt(*I, *Found);
  }
  return Error::success();
}

bool setsOwnTop(const Function &F) {
  return any_of(F.getEntryBlock(), [](const auto &I) {
    return getOperationCalled(&I) == Operation::SetRootTop;
  });
}

/// Only a caller that is lowered too can put the root top into its register.
Error checkCallers(const Function &F) {
  if (getStrategy(F) != Strategy::Shadow || !keepsTopInRegister(F) ||
      setsOwnTop(F))
    return Error::success();
  for (const User *U : F.users()) {
    const auto *Call = dyn_cast<CallBase>(U);
    if (!Call || Call->getCalledFunction() != &F)
      continue;
    const Function &Caller = *Call->getFunction();
    if (!keepsTopInRegister(Caller) && getStrategy(Caller) != Strategy::Shadow)
      return createErrorAt(*Call,
                           "the callee takes the root top in " +
                               getProcessor(*F.getParent()).Top.Name +
                               ", so its caller must be holdfast-shadow too");
  }
  return Error::success();
}

Error checkBarrier(const Function &F, const Barrier &Rules) {
  auto Refuse = [&](const Twine &Message) {
    return createStringError("the barrier '" + F.getName() + "' " + Message);
  };
  if (!Rules.Unknown.empty())
    return Refuse("cannot be skipped for '" + Rules.Unknown + "'");
  FunctionType *Type = F.getFunctionType();
  if (Type->isVarArg() || Type->getNumParams() != (Rules.Writes ? 3 : 2) ||
      !all_of(Type->params(), IsaPred<PointerType>) ||
      !(Rules.Writes ? F.getReturnType()->isVoidTy()
                     : F.getReturnType()->isPointerTy()))
    return Refuse(Rules.Writes ? "must take an object, a field and a value, "
                                 "all pointers, and return nothing"
                               : "must take an object and a field, and return "
                                 "the value, all pointers");
  if (F.hasFnAttribute(attr::Leaf))
    return Error::success();
  Collections Collects(*F.getParent());
  for (const Instruction &I : instructions(F))
    if (Collects.mayHappenAt(I))
      return createErrorAt(I,
                           "a barrier may call only functions that never "
                           "collect; mark this one as a leaf if it does not");
  return Error::success();
}

Error checkFunction(const Function &F) {
  if (std::optional<Barrier> Rules = getBarrier(F))
    return checkBarrier(F, *Rules);
  if (std::optional<Operation> Op = getOperation(F))
    return checkOperation(F, *Op);
  if (F.isDeclaration() && F.getName().starts_with("holdfast."))
    return createStringError("unknown operation '" + F.getName() + "'");
  std::optional<Strategy> S = getStrategy(F);
  if (!S || F.isDeclaration() || getLoweredStrategy(F))
    return Error::success();

  Expected<const TargetInfo &> Target =
      findTarget(F.getParent()->getTargetTriple());
  if (!Target)
    return createStringError("in function '" + F.getName() +
                             "': " + toString(Target.takeError()));
  if (Target->hasOnlyArena() && *S != Strategy::Arena)
    return createStringError(
        "in function '" + F.getName() +
        "': on Windows, roots can only be in mruby's arena");
  for (const Argument &A : F.args())
    if (F.getAttributes().hasParamAttr(A.getArgNo(), attr::State) &&
        A.getType() != PointerType::getUnqual(F.getContext()))
      return createStringError("in function '" + F.getName() + "': the \"" +
                               attr::State +
                               "\" parameter must be a plain ptr");
  if (*S != Strategy::Arena && any_of(F.args(), isRootedElsewhere))
    return createStringError("in function '" + F.getName() + "': \"" +
                             attr::Rooted +
                             "\" needs the arena, whose objects do not move");
  for (const Instruction &I : instructions(F))
    if (Problem Found = checkInstruction(I, *S))
      return createErrorAt(I, *Found);
  return checkCallers(F);
}

} // namespace

Error checkInput(const Module &M) {
  Error Problems = Facts::read(M).takeError();
  for (const Function &F : M)
    Problems = joinErrors(std::move(Problems), checkFunction(F));
  return Problems;
}

} // namespace holdfast
