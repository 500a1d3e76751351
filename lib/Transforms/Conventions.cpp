//===- Conventions.cpp - The convention that reserves registers -----------===//

#include "IR/Lowered.h"
#include "IR/Operations.h"
#include "Target/Targets.h"
#include "Transforms/Lowerings.h"
#include "llvm/ADT/SCCIterator.h"
#include "llvm/Analysis/CallGraph.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Transforms/Utils/Cloning.h"

using namespace llvm;

namespace holdfast {

/// The first instruction from \p I on that may become code.
static const Instruction *skipFree(const Instruction *I) {
  while (isa<PHINode, LifetimeIntrinsic, CastInst, ExtractValueInst,
             InsertValueInst>(I) ||
         getOperationCalled(I))
    I = I->getNextNode();
  return I;
}

/// Whether nothing need come between \p Call and a return.
static bool isLast(const CallBase &Call) {
  const Instruction *Next = skipFree(Call.getNextNode());
  if (isa<BranchInst>(Next) && Next->getNumSuccessors() == 1)
    Next = skipFree(&Next->getSuccessor(0)->front());
  return isa<ReturnInst>(Next);
}

/// Whether \p I means the same if its function has the top in the register.
static bool allowsRegister(const Instruction &I) {
  const auto *Call = dyn_cast<CallBase>(&I);
  if (!Call)
    return !isa<IndirectBrInst>(I);
  // In graalcc, LLVM would not make this a jump, and the stack would grow.
  if (Call->isTailCall() && !Call->getIntrinsicID() && isLast(*Call))
    return false;
  return !Call->isInlineAsm() && !Call->hasOperandBundles() &&
         !Call->isMustTailCall() && !Call->cannotDuplicate() &&
         !Call->hasFnAttr(Attribute::ReturnsTwice) &&
         getOperationCalled(Call) != Operation::SetRootTop;
}

static bool canCopyIntoRegister(const Function *F) {
  return F && getStrategy(*F) == Strategy::Shadow && F->hasExactDefinition() &&
         is_contained({CallingConv::C, CallingConv::Fast},
                      F->getCallingConv()) &&
         !F->isVarArg() && !F->hasOptNone() && !F->hasOptSize() &&
         !F->hasFnAttribute(attr::InlineLate) &&
         all_of(instructions(*F), allowsRegister);
}

static void copyIntoRegister(ArrayRef<Function *> Cycle) {
  DenseMap<Function *, Function *> Copies;
  SmallVector<Function *> Callers(Cycle);
  for (Function *F : Cycle) {
    ValueToValueMapTy Copied;
    Function *Copy = CloneFunction(F, Copied);
    Copy->setName(F->getName() + ".register");
    Copy->setLinkage(GlobalValue::InternalLinkage);
    Copy->setCallingConv(CallingConv::GRAAL);
    Copies[F] = Copy;
    Callers.push_back(Copy);
  }
  for (Function *Caller : Callers)
    for (Instruction &I : instructions(*Caller))
      if (auto *Call = dyn_cast<CallBase>(&I))
        if (Function *Copy = Copies.lookup(Call->getCalledFunction())) {
          Call->setCalledFunction(Copy);
          Call->setCallingConv(CallingConv::GRAAL);
        }
}

void moveRecursionIntoRegister(Module &M) {
  if (none_of(M,
              [](Function &F) { return getStrategy(F) == Strategy::Shadow; }))
    return;
  CallEffects Effects(M);
  auto Collects = [&](const Function *F) {
    return any_of(instructions(*F),
                  [&](const Instruction &I) { return Effects.isSafepoint(I); });
  };
  SmallVector<SmallVector<Function *, 1>> Cycles;
  CallGraph Calls(M);
  for (auto Component = scc_begin(&Calls); !Component.isAtEnd(); ++Component) {
    SmallVector<Function *, 1> Cycle;
    for (CallGraphNode *Node : *Component)
      Cycle.push_back(Node->getFunction());
    if (Component.hasCycle() && all_of(Cycle, canCopyIntoRegister) &&
        all_of(Cycle, Collects))
      Cycles.push_back(std::move(Cycle));
  }
  for (ArrayRef<Function *> Cycle : Cycles)
    copyIntoRegister(Cycle);
}

static void addFeatures(Function &F, StringRef Features) {
  constexpr StringLiteral Kind = "target-features";
  StringRef Own = F.getFnAttribute(Kind).getValueAsString();
  F.addFnAttr(Kind, (Own + (Own.empty() ? "" : ",") + Features).str());
}

/// A register that a feature reserves is never saved, so a trampoline has to
/// stay as it is. It makes no tail call.
static bool isTrampoline(const Value *V) {
  return V->getName().starts_with(TrampolineName);
}

void legalizeRegisterConvention(Module &M) {
  StringRef Features = getProcessor(M).ReservingFeatures;
  if (Features.empty())
    return;
  for (Function &F : M) {
    if (F.getCallingConv() == CallingConv::GRAAL && !isTrampoline(&F)) {
      F.setCallingConv(CallingConv::C);
      F.addFnAttr(InRegisterAttr);
      addFeatures(F, Features);
    }
    for (Instruction &I : instructions(F))
      if (auto *Call = dyn_cast<CallBase>(&I))
        if (Call->getCallingConv() == CallingConv::GRAAL &&
            !isTrampoline(Call->getCalledOperand()))
          Call->setCallingConv(CallingConv::C);
  }
}

} // namespace holdfast
