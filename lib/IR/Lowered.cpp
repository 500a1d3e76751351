//===- Lowered.cpp - The vocabulary of lowered IR -------------------------===//

#include "IR/Lowered.h"
#include "Target/Targets.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace holdfast {
namespace {

OffsetAssembly getForms(const TopRegister &Top, RegisterOp Op) {
  switch (Op) {
  case RegisterOp::Address:
    return Top.Address;
  case RegisterOp::Adjust:
    return Top.Adjust;
  case RegisterOp::Write:
    return {Top.Write, Top.Write};
  case RegisterOp::Load:
    return Top.Load;
  case RegisterOp::Store:
    return Top.Store;
  }
  llvm_unreachable("covered switch");
}

using FieldRuns = SmallVector<FieldRun, 1>;

/// The runs in \p Count consecutive elements of \p Size bytes.
FieldRuns repeat(const FieldRuns &Element, uint64_t Count, uint64_t Size) {
  FieldRuns Runs;
  if (Count == 0)
    return Runs;
  for (const FieldRun &Run : Element) {
    if (Run.Count == 1)
      Runs.push_back({Run.Offset, Count, Size});
    else if (Run.Count * Run.Stride == Size)
      Runs.push_back({Run.Offset, Run.Count * Count, Run.Stride});
    else
      for (uint64_t Index : seq(Count))
        Runs.push_back({Run.Offset + Index * Size, Run.Count, Run.Stride});
  }
  return Runs;
}

} // namespace

FieldRuns getFieldRuns(Type *Ty, const DataLayout &DL) {
  if (!holdsReference(Ty))
    return {};
  if (isReference(Ty))
    return {{0, 1, SlotSize}};
  if (auto *Vector = dyn_cast<FixedVectorType>(Ty))
    return {{0, Vector->getNumElements(), SlotSize}};
  if (auto *Array = dyn_cast<ArrayType>(Ty))
    return repeat(getFieldRuns(Array->getElementType(), DL),
                  Array->getNumElements(),
                  DL.getTypeAllocSize(Array->getElementType()));
  FieldRuns Runs;
  const StructLayout *Layout = DL.getStructLayout(cast<StructType>(Ty));
  for (auto [Index, Field] : enumerate(Ty->subtypes()))
    for (FieldRun Run : getFieldRuns(Field, DL)) {
      Run.Offset += Layout->getElementOffset(Index);
      Runs.push_back(Run);
    }
  return Runs;
}

std::optional<Strategy> getLoweredStrategy(const Function &F) {
  return parseStrategy(F.getFnAttribute(LoweredAttr).getValueAsString());
}

StringRef getRootTopName(const Facts &Language) {
  return Language.RootTop.empty() ? "holdfast_root_top"
                                  : StringRef(Language.RootTop);
}

StringRef getRootEndName(const Facts &Language) {
  return Language.RootEnd.empty() ? "holdfast_root_end"
                                  : StringRef(Language.RootEnd);
}

bool keepsTopInRegister(const Function &F) {
  return F.getCallingConv() == CallingConv::GRAAL ||
         F.hasFnAttribute(InRegisterAttr);
}

CallInst *createRegisterOp(IRBuilderBase &B, RegisterOp Op,
                           ArrayRef<Value *> Operands) {
  Type *Result = B.getVoidTy();
  if (Op == RegisterOp::Address)
    Result = B.getPtrTy();
  else if (Op == RegisterOp::Load)
    Result = getReferenceType(B.getContext());
  SmallVector<Type *, 2> Parameters;
  for (Value *Operand : Operands)
    Parameters.push_back(Operand->getType());

  const Processor &Machine = getProcessor(*B.GetInsertBlock()->getModule());
  Assembly Info = Machine.choose(getForms(Machine.Top, Op), Operands.front());
  CallInst *Call = B.CreateCall(
      InlineAsm::get(FunctionType::get(Result, Parameters, /*isVarArg=*/false),
                     Info.Text, Info.Constraints, /*hasSideEffects=*/true),
      Operands);
  Call->setDoesNotThrow();
  return Call;
}

std::optional<RegisterOp> getRegisterOp(const Instruction &I) {
  const auto *Call = dyn_cast<CallInst>(&I);
  if (!Call || !Call->isInlineAsm())
    return std::nullopt;
  const auto *Asm = cast<InlineAsm>(Call->getCalledOperand());
  auto Matches = [&](const Assembly &Form) {
    return Asm->getAsmString() == Form.Text &&
           Asm->getConstraintString() == Form.Constraints;
  };
  const TopRegister &Top = getProcessor(*I.getModule()).Top;
  for (RegisterOp Op : {RegisterOp::Address, RegisterOp::Adjust,
                        RegisterOp::Write, RegisterOp::Load, RegisterOp::Store})
    if (auto [Near, Far] = getForms(Top, Op); Matches(Near) || Matches(Far))
      return Op;
  return std::nullopt;
}

SmallVector<FieldRun, 1> getFieldRuns(const AllocaInst &Alloca) {
  const DataLayout &DL = Alloca.getDataLayout();
  Type *Ty = Alloca.getAllocatedType();
  return repeat(getFieldRuns(Ty, DL),
                cast<ConstantInt>(Alloca.getArraySize())->getZExtValue(),
                DL.getTypeAllocSize(Ty));
}

} // namespace holdfast
