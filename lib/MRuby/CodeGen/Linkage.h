//===- Linkage.h - The names that a program's modules share ---------------===//

#ifndef HOLDFAST_MRUBY_CODEGEN_LINKAGE_H
#define HOLDFAST_MRUBY_CODEGEN_LINKAGE_H

#include "MRuby/Analysis/Classes.h"
#include "llvm/IR/Module.h"

namespace holdfast::mruby {

class Linkage {
public:
  Linkage(llvm::StringRef Prefix, const Classes &Model)
      : Prefix(Prefix), Model(Model) {}

  llvm::Function *function(llvm::Module &M, const Code &Body,
                           bool Resumes) const;
  llvm::GlobalVariable *data(llvm::Module &M, llvm::StringRef Name,
                             bool OfCore = false) const;

  static constexpr llvm::StringLiteral CorePrefix = "holdfast_core";

private:
  llvm::StringRef Prefix;
  const Classes &Model;
};

} // namespace holdfast::mruby

#endif // HOLDFAST_MRUBY_CODEGEN_LINKAGE_H
