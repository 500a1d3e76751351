//===- Lines.h - Debug information that maps code to Ruby's lines ---------===//

#ifndef HOLDFAST_MRUBY_CODEGEN_LINES_H
#define HOLDFAST_MRUBY_CODEGEN_LINES_H

#include "MRuby/SSA/Graph.h"
#include "llvm/IR/DIBuilder.h"

namespace holdfast::mruby {

/// A method's name, with its class if that is known, or what a block is in.
std::string describeCode(const Code &C, const Classes &Model);

/// Numbers that stand for lines while a part is compiled, so that it stays the
/// same when its lines move. They are far enough apart for DWARF to give each,
/// and each difference, room for the true number.
class LineStandIns {
public:
  unsigned standIn(const llvm::DIFile *File, unsigned Line);
  /// Any other number stands for itself.
  unsigned trueLine(uint64_t StandIn) const;

private:
  static constexpr unsigned Step = 1 << 14, First = 4;
  llvm::DenseMap<std::pair<const llvm::DIFile *, unsigned>, unsigned> Known;
  std::vector<unsigned> TrueLines;
};

/// The line tables of one module, in which inlined frames keep their names.
class Lines {
public:
  /// Without \p StandIns, the lines are the true ones.
  Lines(llvm::Module &M, const Classes &Model, LineStandIns *StandIns);
  ~Lines() { Builder.finalize(); }

  void startFunction(llvm::Function &F, const Code &Body);
  llvm::DILocation *locate(const Frame &In, const Instruction *At);

private:
  llvm::DISubprogram *describe(const Code &Body);
  unsigned number(const llvm::DIFile *File, const LineEntry *Entry);

  llvm::DIBuilder Builder;
  const Classes &Model;
  LineStandIns *StandIns;
  llvm::DISubprogram *Current = nullptr;
  llvm::DenseMap<const Code *, llvm::DISubprogram *> Inlined;
};

} // namespace holdfast::mruby

#endif // HOLDFAST_MRUBY_CODEGEN_LINES_H
