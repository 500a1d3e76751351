//===- ImportStatepoints.cpp - From statepoints to SSA values -------------===//
//
// A relocation stands for the value that went in, and a statepoint for the call
// that it wraps. What the front end listed as live is dropped, and worked out
// again after optimisation.
//
//===----------------------------------------------------------------------===//

#include "IR/Operations.h"
#include "Transforms/Canonical.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Statepoint.h"

using namespace llvm;

namespace holdfast {

/// Whether the instructions that compute \p Pointer show it to lie in \p Base.
static bool isVisiblyDerived(Value *Pointer, Value *Base) {
  SmallVector<const Value *> Sources, Bases;
  getUnderlyingObjects(Pointer, Sources, nullptr, /*MaxLookup=*/0);
  getUnderlyingObjects(Base, Bases, nullptr, /*MaxLookup=*/0);
  return all_of(Sources, [&](const Value *Source) {
    return isa<Constant>(Source) || is_contained(Bases, Source);
  });
}

static void removeRelocations(ArrayRef<GCRelocateInst *> Relocations) {
  struct Interior {
    CallBase *Statepoint;
    WeakTrackingVH Base;
    /// A copy of the pointer, which stands in for the relocation.
    Instruction *Copy;
  };
  SmallVector<Interior> Interiors;
  for (GCRelocateInst *Relocation : Relocations) {
    Value *Pointer = Relocation->getDerivedPtr();
    if (Value *Base = Relocation->getBasePtr();
        Base != Pointer && isReference(Pointer->getType())) {
      IRBuilder<> B(Relocation);
      auto *Copy = B.Insert(
          GetElementPtrInst::Create(B.getInt8Ty(), Pointer, B.getInt64(0)));
      auto *Statepoint = const_cast<Value *>(Relocation->getStatepoint());
      Interiors.push_back({cast<CallBase>(Statepoint), Base, Copy});
      Pointer = Copy;
    }
    Relocation->replaceAllUsesWith(Pointer);
    Relocation->eraseFromParent();
  }

  // A pointer that was loaded or passed in has only the statepoint to say what
  // its base is.
  erase_if(Interiors, [](const Interior &I) {
    return isVisiblyDerived(I.Copy->getOperand(0), I.Base);
  });
  for (const Interior &I : Interiors) {
    IRBuilder<> B(I.Statepoint);
    I.Copy->setOperand(1, createOperation(B, Operation::Distance,
                                          {I.Base, I.Copy->getOperand(0)}));
    I.Copy->setOperand(0, I.Base);
  }
}

static void unwrap(GCStatepointInst *Statepoint) {
  LLVMContext &Context = Statepoint->getContext();
  FunctionCallee Callee(cast<FunctionType>(Statepoint->getParamElementType(
                            GCStatepointInst::CalledFunctionPos)),
                        Statepoint->getActualCalledOperand());
  SmallVector<Value *> Arguments(Statepoint->actual_args());
  IRBuilder<> B(Statepoint);
  CallBase *Call = nullptr;
  if (auto *Invoke = dyn_cast<InvokeInst>(Statepoint))
    Call = B.CreateInvoke(Callee, Invoke->getNormalDest(),
                          Invoke->getUnwindDest(), Arguments);
  else
    Call = B.CreateCall(Callee, Arguments);
  Call->setCallingConv(Statepoint->getCallingConv());
  Call->copyMetadata(*Statepoint);

  AttributeSet ResultAttributes;
  for (User *U : make_early_inc_range(Statepoint->users())) {
    auto *Result = cast<GCResultInst>(U);
    ResultAttributes = Result->getAttributes().getRetAttrs();
    Call->takeName(Result);
    Result->replaceAllUsesWith(Call);
    Result->eraseFromParent();
  }
  AttributeList Old = Statepoint->getAttributes();
  SmallVector<AttributeSet> Parameters;
  for (unsigned Index : seq(Arguments.size()))
    Parameters.push_back(
        Old.getParamAttrs(GCStatepointInst::CallArgsBeginPos + Index));
  Call->setAttributes(AttributeList::get(Context, Old.getFnAttrs(),
                                         ResultAttributes, Parameters));
  Statepoint->eraseFromParent();
}

void importStatepoints(Function &F) {
  if (none_of(instructions(F), IsaPred<GCStatepointInst>))
    return;
  // A relocation finds an invoke as its landing pad's only predecessor, so this
  // leaves such pads as they are.
  canonicalizeControlFlow(F);
  SmallVector<GCRelocateInst *> Relocations;
  SmallVector<GCStatepointInst *> Statepoints;
  for (Instruction &I : instructions(F)) {
    if (auto *Relocation = dyn_cast<GCRelocateInst>(&I))
      Relocations.push_back(Relocation);
    else if (auto *Statepoint = dyn_cast<GCStatepointInst>(&I))
      Statepoints.push_back(Statepoint);
  }
  removeRelocations(Relocations);
  for_each(Statepoints, unwrap);
}

} // namespace holdfast
