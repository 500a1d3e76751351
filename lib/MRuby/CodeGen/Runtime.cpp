//===- Runtime.cpp - Calling the runtime, and inlining it -----------------===//

#include "MRuby/CodeGen/Runtime.h"
#include "IR/Contract.h"
#include "llvm/Bitcode/BitcodeReader.h"
#include "llvm/IR/AttributeMask.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/Cloning.h"

using namespace llvm;

namespace holdfast::mruby {

/// Keeps only the attributes that say how arguments and results are passed. The
/// rest describe a C compiler's target, or facts that hold only in C.
static void keepConvention(Function &F) {
  AttributeMask Facts;
  Facts.addAttribute(Attribute::NoUndef);
  F.removeRetAttrs(Facts);
  for (const Argument &Each : F.args())
    F.removeParamAttrs(Each.getArgNo(), Facts);
  F.setAttributes(F.isDeclaration()
                      ? F.getAttributes().removeFnAttributes(F.getContext())
                      : AttributeList());
  F.setDoesNotThrow();
}

/// A value of two words is passed on the stack once the registers are full, and
/// then lies where its members would. Declaring those saves a copy in memory.
static void spreadValuesOnStack(Function &F) {
  const size_t ArgumentRegisters = 6;
  SmallVector<llvm::Type *> Types;
  SmallVector<AttributeSet> Attributes;
  for (const Argument &Each : F.args()) {
    if (!Each.hasByValAttr()) {
      Types.push_back(Each.getType());
      Attributes.push_back(Each.getAttributes());
      continue;
    }
    if (Types.size() < ArgumentRegisters || !F.isDeclaration() ||
        !F.use_empty())
      reportFatalInternalError("cannot pass the values of " + F.getName());
    Types.append({llvm::Type::getInt64Ty(F.getContext()),
                  llvm::Type::getInt32Ty(F.getContext())});
    Attributes.resize(Types.size());
  }
  if (Types.size() == F.arg_size())
    return;
  Function *Spread =
      Function::Create(FunctionType::get(F.getReturnType(), Types, false),
                       F.getLinkage(), "", F.getParent());
  Spread->copyAttributesFrom(&F);
  Spread->setAttributes(
      AttributeList::get(F.getContext(), F.getAttributes().getFnAttrs(),
                         F.getAttributes().getRetAttrs(), Attributes));
  Spread->takeName(&F);
  F.eraseFromParent();
}

Expected<std::unique_ptr<Module>> Runtime::createModule(StringRef Bitcode,
                                                        LLVMContext &Context) {
  Expected<std::unique_ptr<Module>> Parsed =
      parseBitcodeFile({Bitcode, "inline.bc"}, Context);
  if (!Parsed)
    return Parsed;
  Module &M = **Parsed;
  while (!M.named_metadata_empty())
    M.eraseNamedMetadata(&*M.named_metadata_begin());
  // These only kept the declarations.
  for (GlobalVariable &Use : M.globals())
    Use.dropAllReferences();
  for (GlobalVariable &Use : make_early_inc_range(M.globals())) {
    Use.removeDeadConstantUsers();
    Use.eraseFromParent();
  }
  for (Function &F : make_early_inc_range(M))
    spreadValuesOnStack(F);
  for (Function &F : M) {
    if (F.isIntrinsic())
      continue;
    keepConvention(F);
    if (F.isDeclaration())
      F.addFnAttr(attr::ArenaNeutral);
    else
      F.setLinkage(GlobalValue::InternalLinkage);
  }
  return Parsed;
}

void Runtime::dropUnused(Module &M) {
  // A definition may be all that uses a declaration.
  for (bool Declarations : {false, true})
    for (Function &F : make_early_inc_range(M))
      if (F.use_empty() &&
          (Declarations ? F.isDeclaration() : F.hasLocalLinkage()))
        F.eraseFromParent();
}

Function &Runtime::find(const Module &M, StringRef Name) {
  Function *F = M.getFunction(Name);
  if (!F)
    reportFatalInternalError("the runtime declares no " + Name);
  return *F;
}

SmallVector<Value *> Runtime::fit(const Function &F, Arguments Given) {
  ArrayRef<llvm::Type *> Declared = F.getFunctionType()->params();
  SmallVector<Value *> Passed;
  for (Value *Each : Given)
    if (Passing)
      Passing->pass(Each,
                    Passed.size() < Declared.size() ? Declared[Passed.size()]
                                                    : nullptr,
                    Passed);
    else
      Passed.push_back(Each);
  if (!equal(Declared,
             Arguments(Passed).take_front(F.isVarArg() ? Declared.size()
                                                       : Passed.size()),
             [](llvm::Type *Ty, Value *V) { return V->getType() == Ty; }))
    reportFatalInternalError("the runtime declares " + F.getName() +
                             " with other parameters");
  return Passed;
}

CallInst *Runtime::call(StringRef Name, Arguments Passed) {
  Function &F = find(B.M, Name);
  CallInst *Call = B.CreateCall(&F, fit(F, Passed));
  Call->setCallingConv(F.getCallingConv());
  Call->setAttributes(F.getAttributes().removeFnAttributes(F.getContext()));
  return Call;
}

static void makeLeaf(CallInst &Call, MDNode *Touches) {
  Call.getCalledFunction()->addFnAttr(attr::Leaf);
  Call.getCalledFunction()->setWillReturn();
  Call.setMetadata(LLVMContext::MD_tbaa, Touches);
}

CallInst *Runtime::callLeaf(StringRef Name, Arguments Passed, MDNode *Touches) {
  CallInst *Call = call(Name, Passed);
  makeLeaf(*Call, Touches);
  return Call;
}

/// Says, the first time, which region the function's own loads and stores are
/// in, and which the runtime's functions that it calls touch.
CallInst *Runtime::callInline(StringRef Name, Arguments Passed, Region Own,
                              Region OfCallees) {
  Function &F = find(B.M, Name);
  if (!F.hasFnAttribute(Attribute::AlwaysInline)) {
    F.addFnAttr(Attribute::AlwaysInline);
    for (llvm::Instruction &I : instructions(F))
      if (isa<LoadInst, StoreInst>(I)) {
        I.setMetadata(LLVMContext::MD_tbaa, B.tag(Own));
      } else if (auto *Call = dyn_cast<CallInst>(&I);
                 Call && !Call->getIntrinsicID()) {
        Call->setTailCall(false);
        Call->setAttributes(
            Call->getCalledFunction()->getAttributes().removeFnAttributes(
                F.getContext()));
        makeLeaf(*Call, B.tag(OfCallees));
      }
  }
  return B.callHelper(F, fit(F, Passed));
}

CallInst *Runtime::makeQuestion(CallInst *Call, std::optional<Region> Reads) {
  Function *Helper = Call->getCalledFunction();
  makeLeaf(*Call, Reads ? B.tag(*Reads) : nullptr);
  Helper->addFnAttr(Attribute::AlwaysInline);
  Helper->setSpeculatable();
  Helper->setMemoryEffects(Reads ? MemoryEffects::readOnly()
                                 : MemoryEffects::none());
  return Call;
}

CallInst *Runtime::ask(StringRef Name, Arguments Passed,
                       std::optional<Region> Reads) {
  return makeQuestion(callInline(Name, Passed,
                                 Reads.value_or(Region::Definitions),
                                 Region::Allocator),
                      Reads);
}

CallInst *Runtime::ask(const Twine &Name, llvm::Type *Result, Arguments Passed,
                       std::optional<Region> Reads,
                       function_ref<Value *(Arguments)> Define) {
  return makeQuestion(B.callHelper(Name, Result, Passed, Define), Reads);
}

Value *Runtime::hasTypeIn(Value *Boxed, uint32_t Types) {
  return has_single_bit(Types)
             ? ask("holdfast_has_type", {Boxed, B.getInt32(countr_zero(Types))},
                   std::nullopt)
             : ask("holdfast_has_type_in", {Boxed, B.getInt32(Types)},
                   std::nullopt);
}

CallInst *Runtime::inlineLater(StringRef Name, Arguments Passed,
                               Region Touches) {
  CallInst *Call = callInline(Name, Passed, Touches, Touches);
  makeLeaf(*Call, B.tag(Touches));
  return Call;
}

void Runtime::inlineFirst(StringRef Name, Arguments Passed, Region Touches) {
  ToInline.push_back(inlineLater(Name, Passed, Touches));
}

CallInst *Runtime::inlineLast(StringRef Name, Arguments Passed,
                              MemoryEffects Effects, Region Touches) {
  CallInst *Call = callLeaf(Name, Passed, B.tag(Touches));
  Function &F = *Call->getCalledFunction();
  F.addFnAttr(attr::InlineLate);
  F.addFnAttr(Attribute::NoInline);
  F.setMemoryEffects(Effects);
  // LLVM infers nothing from a body that the linker may replace.
  F.setLinkage(GlobalValue::LinkOnceODRLinkage);
  F.setVisibility(GlobalValue::HiddenVisibility);
  return Call;
}

void Runtime::finishFunction() {
  for (CallInst *Call : std::exchange(ToInline, {})) {
    InlineFunctionInfo Unused;
    InlineFunction(*Call, Unused);
  }
}

} // namespace holdfast::mruby
