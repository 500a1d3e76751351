//===- Lowered.cpp - The vocabulary of lowered IR -------------------------===//

#include "IR/Lowered.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace holdfast {
namespace {

struct RegisterOpInfo {
  StringLiteral Text;
  StringLiteral Constraints;
};

/// In the order of \c RegisterOp. None names %r15 as clobbered, or the epilogue
/// would restore it.
constexpr RegisterOpInfo RegisterOps[] = {
    {"leaq ${1:c}(%r15), $0", "=r,i"},
    {"leaq ${0:c}(%r15), %r15", "i"},
    {"movq $0, %r15", "r"},
    {"movq ${1:c}(%r15), $0", "=r,i"},
    {"movq $1, ${0:c}(%r15)", "i,er"},
};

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
  return F.getCallingConv() == CallingConv::GRAAL;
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

  const RegisterOpInfo &Info = RegisterOps[static_cast<unsigned>(Op)];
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
  for (auto [Index, Info] : enumerate(RegisterOps))
    if (Asm->getAsmString() == Info.Text &&
        Asm->getConstraintString() == Info.Constraints)
      return static_cast<RegisterOp>(Index);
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
