//===- Modules.h - A whole program as LLVM modules ------------------------===//

#ifndef HOLDFAST_MRUBY_CODEGEN_MODULES_H
#define HOLDFAST_MRUBY_CODEGEN_MODULES_H

#include "MRuby/SSA/Graph.h"
#include "MRuby/Target/Library.h"
#include "llvm/IR/Module.h"

namespace holdfast::mruby {

struct ModuleOptions {
  /// The function that loads a library. If this is empty, the program has main.
  std::string Entry;
  /// $0.
  std::string Script;
  /// For each file, the output of `probe names`.
  std::vector<std::string> ParsedNames;
  /// hf_stress bits.
  uint32_t Stress = 0;
  /// Allows several modules, which can be compiled at the same time.
  bool Splits = false;
  /// The bitcode of what is declared and inlined of the runtime.
  llvm::StringRef Runtime = {};
};

/// A module with a context of its own, so that any thread can take it.
struct OwnedModule {
  std::unique_ptr<llvm::LLVMContext> Context;
  std::unique_ptr<llvm::Module> IR;
};

/// The passes to run on the modules before their roots are placed.
llvm::StringRef getPipeline();

/// Emits the graphs, the tables and the entry point. \p Configure gives a new
/// module its target.
llvm::Expected<std::vector<OwnedModule>>
emitProgram(const Program &Prog, const Library &Lib, const Classes &Model,
            llvm::ArrayRef<std::unique_ptr<Graph>> Graphs,
            const ModuleOptions &Options,
            llvm::function_ref<llvm::Error(llvm::Module &)> Configure);

} // namespace holdfast::mruby

#endif // HOLDFAST_MRUBY_CODEGEN_MODULES_H
