//===- Linkage.h - The names that a program's modules share ---------------===//
//
// A name says where its code is written, so that it outlasts edits elsewhere.
//
//===----------------------------------------------------------------------===//

#ifndef HOLDFAST_MRUBY_CODEGEN_LINKAGE_H
#define HOLDFAST_MRUBY_CODEGEN_LINKAGE_H

#include "MRuby/Analysis/Classes.h"
#include "llvm/IR/Module.h"

namespace holdfast::mruby {

class Linkage {
public:
  Linkage(llvm::StringRef Prefix, const Program &Prog, const Classes &Model);

  /// No other code of the program has it.
  llvm::StringRef nameOf(const Code &C) const;
  llvm::Function *function(llvm::Module &M, const Code &Body,
                           bool Resumes) const;
  llvm::GlobalVariable *data(llvm::Module &M, llvm::StringRef Name,
                             bool OfCore = false) const;
  /// The table of the part that starts with \p First.
  llvm::GlobalVariable *table(llvm::Module &M, const Code &First) const {
    return data(M, (nameOf(First) + ".table").str());
  }

  static constexpr llvm::StringLiteral CorePrefix = "holdfast_core";

private:
  llvm::StringRef Prefix;
  std::vector<std::string> Names;
};

} // namespace holdfast::mruby

#endif // HOLDFAST_MRUBY_CODEGEN_LINKAGE_H
