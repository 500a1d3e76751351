//===- Linkage.cpp - The names that a program's modules share -------------===//

#include "MRuby/CodeGen/Linkage.h"
#include "IR/Contract.h"
#include "MRuby/CodeGen/Lines.h"
#include "MRuby/CodeGen/Runtime.h"
#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace holdfast::mruby {

Function *Linkage::function(Module &M, const Code &Body, bool Resumes) const {
  const size_t LongestName = 80;
  std::string Name = describeCode(Body, Model).substr(0, LongestName);
  std::replace_if(
      Name.begin(), Name.end(), [](char C) { return !isAlnum(C); }, '_');
  Name = (Prefix + "." + Name + "." + Twine(Body.Index & ~HF_CORE) +
          (Resumes ? ".resume" : ""))
             .str();
  if (Function *Known = M.getFunction(Name))
    return Known;

  Function *F = Function::Create(
      Runtime::find(M, "holdfast_native_function").getFunctionType(),
      GlobalValue::ExternalLinkage, Name, M);
  F->setVisibility(GlobalValue::HiddenVisibility);
  F->setDoesNotThrow();
  F->addFnAttr(attr::CalleeRoots);
  F->addFnAttr(attr::ArenaNeutral);
  return F;
}

GlobalVariable *Linkage::data(Module &M, StringRef Name, bool OfCore) const {
  GlobalVariable *Data = M.getOrInsertGlobal(
      ((OfCore ? StringRef(CorePrefix) : Prefix) + "." + Name).str(),
      llvm::Type::getInt8Ty(M.getContext()));
  Data->setVisibility(GlobalValue::HiddenVisibility);
  Data->setConstant(true);
  return Data;
}

} // namespace holdfast::mruby
