//===- ValueLocator.cpp - Find mruby's values in Clang's IR ---------------===//

#include "MRubyAPI/ValueLocator.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/DebugInfo.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Transforms/Scalar/SROA.h"
#include "llvm/Transforms/Utils/CallPromotionUtils.h"
#include "llvm/Transforms/Utils/Cloning.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;

namespace holdfast::mrubyapi {

static constexpr StringLiteral HelperPrefix = "holdfast_mrb_";

ValueLocator::ProbedField
ValueLocator::ProbedField::readBy(const Function *Probe) {
  ProbedField Result;
  for (const Instruction &I : instructions(Probe)) {
    if (const auto *GEP = dyn_cast<GetElementPtrInst>(&I))
      Result = {GEP->getSourceElementType(), *std::prev(GEP->idx_end())};
    else if (const auto *Call = dyn_cast<CallBase>(&I))
      if (const Function *Callee = Call->getCalledFunction())
        if (!Callee->isDeclaration())
          return readBy(Callee);
  }
  return Result;
}

bool ValueLocator::ProbedField::matches(const Value *Address) const {
  const auto *GEP = dyn_cast<GEPOperator>(Address);
  return GEP && GEP->getSourceElementType() == Struct &&
         GEP->getNumIndices() == 2 && GEP->getOperand(2) == Index;
}

ValueLocator::ValueLocator(Module &M)
    : M(M), Types(M),
      MarkKind(M.getContext().getMDKindID("holdfast.mrb_value")) {
  for (Function &F : M)
    if (isHelper(F))
      Helpers[sourceName(F)] = &F;

  const Function *Probe = helper("probe_value");
  if (!Probe)
    return;
  append_range(Words, Probe->getFunctionType()->params());
  // Its first local is the parameter, unless the target passes it in memory.
  if (const auto *Local = dyn_cast<AllocaInst>(&*inst_begin(Probe)))
    ValueType = dyn_cast<StructType>(Local->getAllocatedType());
  Before3 = helper("probe_before_3");
  ArenaIndex = ProbedField::readBy(helper("probe_arena"));
  Exception = ProbedField::readBy(helper("probe_exception"));
}

Error ValueLocator::verify() const {
  if (ValueType && !Words.empty() && Words[0]->isIntegerTy(64) &&
      (Words.size() == 1 || Words[1]->isIntegerTy()) &&
      M.getDataLayout().getPointerSizeInBits() == 64)
    return Error::success();
  return createStringError("mruby-roots does not support this form of "
                           "mrb_value on " +
                           M.getTargetTriple().str());
}

bool ValueLocator::isMethod(const Function &F) const {
  if (F.arg_size() != 1 + Words.size() || !carriesValue(F.getArg(1)) ||
      F.getReturnType()->isVoidTy())
    return false;
  // Many a plain function has this type too.
  return F.hasAddressTaken() || Selves.contains(F.getArg(1));
}

Function *ValueLocator::helper(const Twine &Name) const {
  return Helpers.lookup((HelperPrefix + Name).str());
}

bool ValueLocator::isHelper(const Function &F) const {
  return F.hasLocalLinkage() && F.getName().contains(HelperPrefix);
}

bool ValueLocator::carriesValue(const Value *V) const {
  if (const auto *I = dyn_cast<Instruction>(V))
    return I->hasMetadata(MarkKind);
  return ValueParameters.contains(V);
}

bool ValueLocator::mayPassValue(const Use &Word) const {
  if (Words.size() == 1 || Word->getType()->isPointerTy())
    return true;
  const auto *Call = cast<CallBase>(Word.getUser());
  unsigned Next = Word.getOperandNo() + 1;
  return Next < Call->arg_size() &&
         Call->getArgOperand(Next)->getType() == Words[1];
}

/// Whether the types on the way to \p Address show a value to start there.
bool ValueLocator::isValueAddress(const Value *Address) const {
  auto StartsWithValue = [&](Type *T) {
    while (T != ValueType && T->isArrayTy())
      T = T->getArrayElementType();
    // Clang passes an unboxed value by treating it as a struct of its words.
    auto *Struct = dyn_cast<StructType>(T);
    return T == ValueType || (Struct && Struct->isLiteral() &&
                              Struct->elements() == ArrayRef(Words));
  };
  if (const auto *Local = dyn_cast<AllocaInst>(Address))
    return StartsWithValue(Local->getAllocatedType());
  if (const auto *Global = dyn_cast<GlobalVariable>(Address))
    return StartsWithValue(Global->getValueType());
  const auto *GEP = dyn_cast<GEPOperator>(Address);
  return GEP && (StartsWithValue(GEP->getResultElementType()) ||
                 (StartsWithValue(GEP->getSourceElementType()) &&
                  GEP->hasAllZeroIndices()));
}

/// Whether a value starts at \p Address, by the type of the local that it is
/// in.
bool ValueLocator::isValueMember(const Value *Address) const {
  const DataLayout &DL = M.getDataLayout();
  APInt Offset(DL.getIndexTypeSizeInBits(Address->getType()), 0);
  const auto *Local = dyn_cast<AllocaInst>(
      Address->stripAndAccumulateConstantOffsets(DL, Offset, true));
  Type *Member = Local ? Local->getAllocatedType() : nullptr;
  while (Member && Member != ValueType)
    if (!DL.getGEPIndexForOffset(Member, Offset))
      return false;
  return Member && Offset.isZero();
}

void ValueLocator::mark(Instruction *I) const {
  I->setMetadata(MarkKind, MDNode::get(M.getContext(), {}));
}

/// Replaces the copy of a value with a load and a store of each of its words.
void ValueLocator::splitCopy(CallInst &Call) {
  auto &Copy = cast<MemCpyInst>(Call);
  IRBuilder<> B(&Copy);
  uint64_t Offset = 0;
  for (Type *Word : Words) {
    auto At = [&](Value *Base) {
      return Offset ? B.CreateConstGEP1_64(B.getInt8Ty(), Base, Offset) : Base;
    };
    LoadInst *Load = B.CreateAlignedLoad(Word, At(Copy.getRawSource()),
                                         Copy.getSourceAlign().valueOrOne(),
                                         Copy.isVolatile());
    StoreInst *Store = B.CreateAlignedStore(Load, At(Copy.getRawDest()),
                                            Copy.getDestAlign().valueOrOne(),
                                            Copy.isVolatile());
    if (Offset == 0) {
      mark(Load);
      mark(Store);
    }
    Offset += M.getDataLayout().getTypeAllocSize(Word);
  }
  Copy.eraseFromParent();
}

/// The name of the type that \p Store writes, or "" without strict aliasing.
static StringRef aliasTypeOf(const StoreInst &Store) {
  const MDNode *Tag = Store.getMetadata(LLVMContext::MD_tbaa);
  const auto *Type = Tag ? dyn_cast<MDNode>(Tag->getOperand(1)) : nullptr;
  const auto *Name = Type ? dyn_cast<MDString>(Type->getOperand(0)) : nullptr;
  return Name ? Name->getString() : "";
}

/// Clang stores each parameter in the variable that debug information
/// describes.
void ValueLocator::noteParameters(Function &F) {
  for (Argument &A : F.args())
    for (User *U : A.users()) {
      auto *Store = dyn_cast<StoreInst>(U);
      if (!Store)
        continue;
      Value *Variable = getUnderlyingObject(Store->getPointerOperand());
      // `cc` compiles with the user's flags, which may ask for no such thing.
      TinyPtrVector<DbgVariableRecord *> Records = findDVRDeclares(Variable);
      const DILocalVariable *Declared =
          Records.empty() ? nullptr : Records.front()->getVariable();
      if (Declared ? isPointerTo("mrb_state", Declared->getType())
                   : aliasTypeOf(*Store) == "p1 _ZTS9mrb_state" ||
                         A.getName() == "mrb")
        StateParameters.insert(&A);
      if (Declared && Declared->getName() == "self")
        Selves.insert(&A);
    }
}

void ValueLocator::markValues(Function &F) {
  const DataLayout &DL = M.getDataLayout();
  auto IsWord = [&](Type *T) { return T == Words[0] || T->isPointerTy(); };
  for (Instruction &I : make_early_inc_range(instructions(F))) {
    if (auto *Copy = dyn_cast<MemCpyInst>(&I)) {
      auto *Size = dyn_cast<ConstantInt>(Copy->getLength());
      if (Size && Size->equalsInt(DL.getTypeAllocSize(ValueType)) &&
          (isValueAddress(Copy->getRawDest()) ||
           isValueAddress(Copy->getRawSource())))
        splitCopy(*Copy);
    } else if (auto *Load = dyn_cast<LoadInst>(&I)) {
      if (IsWord(Load->getType()) && isValueAddress(Load->getPointerOperand()))
        mark(Load);
    } else if (auto *Store = dyn_cast<StoreInst>(&I)) {
      Value *Word = Store->getValueOperand();
      // A small struct is returned as its words.
      if (Words.size() == 1 && Word->getType() == Words[0] &&
          isa<ExtractValueInst>(Word) &&
          isValueMember(Store->getPointerOperand())) {
        mark(Store);
        mark(cast<Instruction>(Word));
        continue;
      }
      if (!IsWord(Word->getType()) ||
          !isValueAddress(Store->getPointerOperand()))
        continue;
      mark(Store);
      if (auto *Part = dyn_cast<ExtractValueInst>(Word))
        Word = Part->getAggregateOperand();
      if (auto *Call = dyn_cast<CallBase>(Word))
        mark(Call);
      else if (isa<Argument>(Word))
        ValueParameters.insert(Word);
    }
  }
}

/// SROA turns a memcpy of an Array's elements into loads of those that are
/// used.
void ValueLocator::markCopiedElements(Function &F) {
  const DataLayout &DL = M.getDataLayout();
  for (Instruction &I : instructions(F)) {
    if (!isa<LoadInst>(I) || I.getType() != Words[0])
      continue;
    int64_t Offset = 0;
    Value *Base = GetPointerBaseWithConstantOffset(I.getOperand(0), Offset, DL);
    if (structOfField(I.getOperand(0)).empty() &&
        isInBufferOf("RArray", Base) &&
        Offset % DL.getTypeAllocSize(ValueType) == 0)
      mark(&I);
  }
}

/// Turns a call such as `(small ? f : g)(x)` into a direct call of each.
static void makeCallsDirect(Function &F) {
  SmallVector<CallBase *> Calls;
  for (Instruction &I : instructions(F))
    if (auto *Call = dyn_cast<CallInst>(&I); Call && Call->isIndirectCall())
      Calls.push_back(Call);
  for (CallBase *Call : Calls) {
    SmallVector<const Value *> Targets;
    getUnderlyingObjects(Call->getCalledOperand(), Targets);
    if (Targets.empty() || !all_of(Targets, [&](const Value *Target) {
          const auto *Callee = dyn_cast<Function>(Target);
          return Callee && Callee->getFunctionType() == Call->getFunctionType();
        }))
      continue;
    auto *Last = const_cast<Value *>(Targets.pop_back_val());
    for (const Value *Target : Targets)
      promoteCallWithIfThenElse(*Call,
                                cast<Function>(const_cast<Value *>(Target)));
    Call->setCalledOperand(Last);
  }
}

void ValueLocator::prepare(FunctionAnalysisManager &FAM) {
  for (Function &F : M) {
    if (F.isDeclaration() || isHelper(F))
      continue;
    removeUnreachableBlocks(F);
    noteParameters(F);
    markValues(F);
    FAM.invalidate(F, PreservedAnalyses::none());
    SROAPass(SROAOptions::PreserveCFG).run(F, FAM);
    markCopiedElements(F);
    makeCallsDirect(F);
    FAM.invalidate(F, PreservedAnalyses::none());
  }
}

void ValueLocator::inlineArenaGuards() {
  constexpr unsigned LargestGuard = 40;
  auto IsGuard = [&](const Function &F) {
    if (F.getInstructionCount() > LargestGuard || isHelper(F) ||
        F.getName().contains("mrb_gc_arena_"))
      return false;
    return count_if(instructions(F), [&](const Instruction &I) {
             if (const auto *Call = dyn_cast<CallBase>(&I))
               return Call->getCalledOperand()->getName().contains(
                   "mrb_gc_arena_");
             return isArenaIndex(&I);
           }) == 1;
  };
  for (Function &F : M) {
    if (!IsGuard(F))
      continue;
    for (User *U : make_early_inc_range(F.users())) {
      auto *Call = dyn_cast<CallBase>(U);
      InlineFunctionInfo Info;
      if (Call && Call->getCalledFunction() == &F && Call->getFunction() != &F)
        InlineFunction(*Call, Info, /*MergeAttributes=*/false, nullptr,
                       /*InsertLifetime=*/false);
    }
  }
}

} // namespace holdfast::mrubyapi
