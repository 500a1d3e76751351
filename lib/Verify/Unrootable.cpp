//===- Unrootable.cpp - References for which there can be no root ---------===//

#include "IR/Diagnostics.h"
#include "IR/Lowered.h"
#include "IR/Operations.h"
#include "Target/Targets.h"
#include "Verify/Unscanned.h"
#include "Verify/Verify.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Statepoint.h"

using namespace llvm;

namespace holdfast {
namespace {

bool passesVariadicReference(const CallBase &Call) {
  if (isa<IntrinsicInst, GCStatepointInst>(Call))
    return false;
  return any_of(
      drop_begin(Call.args(), Call.getFunctionType()->getNumParams()),
      [&](const Use &Argument) {
        Type *Copied = Call.getParamByValType(Argument.getOperandNo());
        return holdsReference(Copied ? Copied : Argument->getType()) &&
               !isa<Constant>(Argument) &&
               getOperationCalled(Argument) != Operation::Box;
      });
}

/// Whether \p I is a va_arg of a reference, or the load that Clang writes for
/// one: through a pointer that was itself loaded from a va_list.
bool takesVariadicReference(const Instruction &I) {
  if (!holdsReference(I.getType()))
    return false;
  if (!isa<LoadInst>(I) || !I.getFunction()->isVarArg())
    return isa<VAArgInst>(I);
  SmallVector<const Value *> Areas;
  getUnderlyingObjects(I.getOperand(0), Areas);
  return any_of(Areas, [](const Value *Area) {
    const auto *Load = dyn_cast<LoadInst>(Area);
    const Value *List =
        Load ? getUnderlyingObject(Load->getPointerOperand()) : nullptr;
    return isa_and_nonnull<AllocaInst>(List) &&
           any_of(List->users(), [](const User *U) {
             return isa<VAStartInst>(U) ||
                    any_of(U->users(), IsaPred<VAStartInst>);
           });
  });
}

Error checkVarargs(const Function &F, const Collections &Collects) {
  bool InArena = getStrategy(F) == Strategy::Arena;
  for (const Instruction &I : instructions(F)) {
    if (takesVariadicReference(I) && Collects.findBefore(I))
      return createErrorAt(
          I, "a reference in varargs is not rooted, and is read after a "
             "safepoint");
    const auto *Call = dyn_cast<CallBase>(&I);
    if (!Call || !passesVariadicReference(*Call) ||
        !Collects.mayHappenIn(*Call))
      continue;
    const Function *Callee = Call->getCalledFunction();
    if (!InArena || Call->hasFnAttr(attr::CalleeRoots) ||
        (Callee && Callee->hasGC()))
      return createErrorAt(I, "a reference in varargs is not rooted, and this "
                              "call may collect");
  }
  return Error::success();
}

Error checkWithoutStrategy(const Function &F, const Collections &Collects) {
  PerishableValues Perishable(F);
  for (const Instruction &I : instructions(F))
    for (const Use &U : I.operands())
      if (Perishable.isAtRisk(U))
        if (const Instruction *Call = Collects.findCrossedBy(U))
          return createErrorAt(*Call, "a reference is live across this call, "
                                      "but the function has no gc strategy");
  if (const Instruction *Write = findUnscannedWrite(F, Collects))
    return createErrorAt(*Write,
                         "a reference is kept in memory across a call that may "
                         "collect, but the function has no gc strategy");
  return Error::success();
}

Error checkFunction(const Function &F, const Collections &Collects) {
  if (none_of(instructions(F),
              [&](const Instruction &I) { return Collects.mayHappenAt(I); }))
    return Error::success();
  if (Error E = checkVarargs(F, Collects))
    return E;
  if (!F.hasGC())
    return checkWithoutStrategy(F, Collects);
  if (const Instruction *Write = findUnscannedWrite(F, Collects))
    return createErrorAt(*Write, "a reference is stored in an alloca whose "
                                 "type holds none there, across a safepoint");
  return Error::success();
}

bool mentionsReference(const Instruction &I) {
  const auto *Alloca = dyn_cast<AllocaInst>(&I);
  return holdsReference(Alloca ? Alloca->getAllocatedType() : I.getType()) ||
         any_of(I.operand_values(),
                [](const Value *V) { return holdsReference(V->getType()); });
}

} // namespace

Error checkRootable(const Module &M) {
  // Elsewhere the address space means something else.
  if (!isSupportedTarget(M.getTargetTriple()))
    return Error::success();
  bool ObjectsStay = all_of(M, [](const Function &F) {
    return getStrategy(F).value_or(Strategy::Arena) == Strategy::Arena;
  });

  std::optional<Collections> Collects;
  Error Problems = Error::success();
  for (const Function &F : M) {
    // A late helper leans on the roots that its caller has for its arguments.
    if (getLoweredStrategy(F) || (F.hasGC() && !getStrategy(F)) ||
        F.getName().starts_with("holdfast.") || getBarrier(F) ||
        (ObjectsStay && !F.hasGC() && F.hasFnAttribute(attr::InlineLate)) ||
        none_of(instructions(F), mentionsReference))
      continue;
    if (!Collects)
      Collects.emplace(M);
    Problems = joinErrors(std::move(Problems), checkFunction(F, *Collects));
  }
  return Problems;
}

} // namespace holdfast
