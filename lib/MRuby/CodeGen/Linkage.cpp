//===- Linkage.cpp - The names that a program's modules share -------------===//

#include "MRuby/CodeGen/Linkage.h"
#include "IR/Contract.h"
#include "MRuby/CodeGen/Lines.h"
#include "MRuby/CodeGen/Runtime.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Path.h"

using namespace llvm;

namespace holdfast::mruby {

static std::string describe(const Code &C, const Classes &Model) {
  const size_t LongestName = 80;
  std::string Name = describeCode(C, Model);
  // Every file has a top level, and many may open one module.
  if (C.methodName().empty() && !C.File.FileNames.empty())
    Name += " " + sys::path::stem(C.File.FileNames.front()).str();
  Name.resize(std::min(Name.size(), LongestName));
  std::replace_if(
      Name.begin(), Name.end(), [](char C) { return !isAlnum(C); }, '_');
  return Name;
}

Linkage::Linkage(StringRef Prefix, const Program &Prog, const Classes &Model)
    : Prefix(Prefix) {
  StringMap<unsigned> Uses;
  for (const Code &C : Prog.codes()) {
    std::string Name = describe(C, Model);
    Names.push_back(Name + "." + utostr(Uses[Name]++));
  }
}

StringRef Linkage::nameOf(const Code &C) const {
  return Names[C.Index & ~HF_CORE];
}

Function *Linkage::function(Module &M, const Code &Body, bool Resumes) const {
  std::string Name =
      (Prefix + "." + nameOf(Body) + (Resumes ? ".resume" : "")).str();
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
