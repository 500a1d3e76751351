//===- Lines.h - Debug information that maps code to Ruby's lines ---------===//

#ifndef HOLDFAST_MRUBY_CODEGEN_LINES_H
#define HOLDFAST_MRUBY_CODEGEN_LINES_H

#include "MRuby/SSA/Graph.h"
#include "llvm/IR/DIBuilder.h"

namespace holdfast::mruby {

/// A method's name, with its class if that is known, or what a block is in.
std::string describeCode(const Code &C, const Classes &Model);

/// The line tables of one module, in which inlined frames keep their names.
class Lines {
public:
  Lines(llvm::Module &M, const Classes &Model);
  ~Lines() { Builder.finalize(); }

  void startFunction(llvm::Function &F, const Code &Body);
  llvm::DILocation *locate(const Frame &In, const Instruction *At);

private:
  llvm::DISubprogram *describe(const Code &Body);

  llvm::DIBuilder Builder;
  const Classes &Model;
  llvm::DISubprogram *Current = nullptr;
  llvm::DenseMap<const Code *, llvm::DISubprogram *> Inlined;
};

} // namespace holdfast::mruby

#endif // HOLDFAST_MRUBY_CODEGEN_LINES_H
