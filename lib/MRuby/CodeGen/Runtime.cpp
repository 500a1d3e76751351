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

Function &Runtime::check(StringRef Name, Arguments Passed) {
  Function &F = find(B.M, Name);
  if (!equal(
          F.getFunctionType()->params(),
          F.isVarArg() ? Passed.take_front(F.arg_size()) : Passed,
          [](llvm::Type *Ty, Value *Given) { return Given->getType() == Ty; }))
    reportFatalInternalError("the runtime declares " + Name +
                             " with other parameters");
  return F;
}

CallInst *Runtime::call(StringRef Name, Arguments Passed) {
  Function &F = check(Name, Passed);
  CallInst *Call = B.CreateCall(&F, Passed);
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
  Function &F = check(Name, Passed);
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
  return B.callHelper(F, Passed);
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

void Runtime::finishFunction() {
  for (CallInst *Call : std::exchange(ToInline, {})) {
    InlineFunctionInfo Unused;
    InlineFunction(*Call, Unused);
  }
}

} // namespace holdfast::mruby
