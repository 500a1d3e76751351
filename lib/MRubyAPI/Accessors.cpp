//===- Accessors.cpp - Lay bare how buffers are reached -------------------===//

#include "MRubyAPI/Accessors.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Transforms/Scalar/SROA.h"
#include "llvm/Transforms/Utils/Cloning.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;

namespace holdfast::mrubyapi {

static constexpr StringLiteral SpecifierKind = "holdfast.specifier",
                               StructKind = "holdfast.struct";

StringRef specifierOf(const LoadInst &Read) {
  const MDNode *Note = Read.getMetadata(SpecifierKind);
  return Note ? cast<MDString>(Note->getOperand(0))->getString() : "";
}

/// Has \p Output point to a new variable, which is copied to the old one after
/// the call.
static void readOnce(Use &Output, StringRef Specifier, const ValueLocator &L) {
  auto *Call = cast<CallBase>(Output.getUser());
  auto *Variable = dyn_cast<AllocaInst>(Output);
  std::optional<BasicBlock::iterator> After = Call->getInsertionPointAfterDef();
  if (!Variable || !After)
    return;
  bool IsValue = Variable->getAllocatedType() == L.valueType();
  if (!IsValue && !Variable->getAllocatedType()->isPointerTy())
    return;

  IRBuilder<> B(Variable);
  Output = B.CreateAlloca(Variable->getAllocatedType());
  B.SetInsertPoint(*After);
  B.SetCurrentDebugLocation(Call->getDebugLoc());
  LoadInst *Read =
      B.CreateLoad(IsValue ? L.valueWords().front() : B.getPtrTy(), Output);
  Read->setMetadata(
      SpecifierKind,
      MDNode::get(B.getContext(), MDString::get(B.getContext(), Specifier)));
  if (IsValue)
    L.mark(Read);
  B.CreateStore(Read, Variable);
}

static void readArgumentsOnce(CallBase &Call, const ValueLocator &L) {
  StringRef Format;
  if (!getConstantStringInfo(Call.getArgOperand(1), Format))
    return;
  for (unsigned Next = 2; !Format.empty() && Next < Call.arg_size();) {
    StringRef Specifier = Format.take_front(Format.find_first_not_of("!+", 1));
    Format = Format.drop_front(Specifier.size());
    if (Specifier.front() == '|')
      continue;
    if (Specifier.front() != ':')
      readOnce(Call.getArgOperandUse(Next), Specifier, L);
    // These take a length or a type as well.
    Next += StringRef("sa*dI").contains(Specifier.front()) ? 2 : 1;
  }
}

/// The inliner folds away the address of a struct's first field, and with it
/// the struct's type. So each load of one is given a note of that type.
static void noteFirstFields(Function &F) {
  for (Instruction &I : instructions(F))
    if (auto *Address = isa<LoadInst>(I)
                            ? dyn_cast<GetElementPtrInst>(I.getOperand(0))
                            : nullptr;
        Address && Address->hasAllZeroIndices() &&
        Address->getSourceElementType()->isStructTy())
      I.setMetadata(
          StructKind,
          MDNode::get(F.getContext(), ConstantAsMetadata::get(PoisonValue::get(
                                          Address->getSourceElementType()))));
}

static void restoreFirstFields(Function &F) {
  for (Instruction &I : instructions(F))
    if (const MDNode *Note = I.getMetadata(StructKind)) {
      Type *Struct = mdconst::extract<Constant>(Note->getOperand(0))->getType();
      auto *Address = dyn_cast<GetElementPtrInst>(I.getOperand(0));
      if (!Address || Address->getSourceElementType() != Struct)
        I.setOperand(
            0, IRBuilder<>(&I).CreateStructGEP(Struct, I.getOperand(0), 0));
      I.setMetadata(StructKind, nullptr);
    }
}

static bool isAccessor(CallBase &Call, const Summaries &Callees) {
  constexpr unsigned LargestAccessor = 80;
  Function *Callee = Call.getCalledFunction();
  if (!Callee || Callee->isDeclaration() || Callee->isInterposable() ||
      Callee->isVarArg() || Callee == Call.getFunction() ||
      !Callees.apiName(Callee).empty() || Callee->doesNotReturn() ||
      Callee->getInstructionCount() > LargestAccessor)
    return false;
  Effects E = Callees.effectsOf(Call);
  return E.Worst <= Hazard::Raises && !E.movesStorage();
}

static void exposeAccesses(Function &F, const Summaries &Callees,
                           FunctionAnalysisManager &FAM) {
  SmallVector<CallBase *> Calls;
  for (Instruction &I : instructions(F))
    if (auto *Call = dyn_cast<CallBase>(&I))
      Calls.push_back(Call);
  bool Changed = false;
  for (CallBase *Call : Calls) {
    if (Callees.apiName(Call->getCalledFunction()) == "mrb_get_args") {
      readArgumentsOnce(*Call, Callees.locator(*F.getParent()));
      Changed = true;
    } else if (isAccessor(*Call, Callees)) {
      noteFirstFields(*Call->getCalledFunction());
      InlineFunctionInfo Info;
      Changed |= InlineFunction(*Call, Info, /*MergeAttributes=*/false, nullptr,
                                /*InsertLifetime=*/false)
                     .isSuccess();
    }
  }
  if (!Changed)
    return;
  restoreFirstFields(F);
  removeUnreachableBlocks(F);
  SROAPass(SROAOptions::PreserveCFG).run(F, FAM);
  FAM.clear();
}

void exposeAccesses(const Summaries &Callees) {
  FunctionAnalysisManager FAM;
  PassBuilder().registerFunctionAnalyses(FAM);
  Callees.program().visitCalleesFirst([&](Function &F, bool IsFinal) {
    if (IsFinal)
      exposeAccesses(F, Callees, FAM);
  });
}

} // namespace holdfast::mrubyapi
