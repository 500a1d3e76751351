//===- Modules.h - A whole program as LLVM modules ------------------------===//

#ifndef HOLDFAST_MRUBY_CODEGEN_MODULES_H
#define HOLDFAST_MRUBY_CODEGEN_MODULES_H

#include "MRuby/CodeGen/Descriptors.h"
#include "MRuby/CodeGen/Lines.h"

namespace holdfast::mruby {

struct SourceFile {
  /// The output of `probe names`.
  std::string ParsedNames;
  /// The same for one file in two libraries.
  std::string Identity;
};

/// An hf_feature.
struct Feature {
  std::string Name, Caller;
  bool IsRelative;
  uint32_t File;
};

/// What loading does with a program's files.
struct LoadPlan {
  std::vector<SourceFile> Files;
  std::vector<uint32_t> Inputs;
  std::vector<Feature> Features;
  bool HasRequire = false;
};

struct ModuleOptions {
  /// The function that loads a library. If this is empty, the program has main.
  std::string Entry;
  /// $0.
  std::string Script;
  LoadPlan Plan;
  /// hf_stress bits.
  uint32_t Stress = 0;
  /// The file for the profile that it records, or nothing.
  std::string ProfileFile = {};
  /// Allows a module for each of several parts.
  bool Splits = false;
  /// The bitcode of what is declared and inlined of the runtime.
  llvm::StringRef Runtime = {};
  /// Differs between runtimes that cannot share a state.
  llvm::StringRef RuntimeName = {};
  /// Gives a new module its target.
  std::function<llvm::Error(llvm::Module &)> Configure = {};
};

/// A module with a context of its own, so that any thread can take it.
struct OwnedModule {
  std::unique_ptr<llvm::LLVMContext> Context;
  std::unique_ptr<llvm::Module> IR;
};

/// The passes to run on the modules before their roots are placed.
llvm::StringRef getPipeline();

class ProgramEmitter {
public:
  ProgramEmitter(const Program &Prog, const Library &Lib, const Classes &Model,
                 Part Graphs, const ModuleOptions &Options);

  llvm::ArrayRef<Part> parts() const { return Parts; }
  /// The functions of a part. Threads may ask for different parts at once.
  llvm::Expected<OwnedModule> emitPart(size_t Index, LineStandIns &StandIns);
  /// The tables and the entry point, once every part has been emitted.
  llvm::Expected<OwnedModule> emitData();
  /// All of these in one module, in place of the other two.
  llvm::Expected<OwnedModule> emitWhole();

private:
  llvm::Expected<OwnedModule>
  createModule(llvm::StringRef Name,
               llvm::function_ref<void(llvm::Module &)> Fill) const;
  void addFunctions(llvm::Module &M, Descriptors &Table,
                    LineStandIns *StandIns) const;

  // ProgramData.cpp.
  void addData(llvm::Module &M);
  llvm::Constant *functionTable(llvm::Module &M) const;
  llvm::Constant *partTable(llvm::Module &M, NameTable &Names);
  void describeCodes(WordTable &Table, hf_program &Numbers) const;
  void describeFiles(WordTable &Table, NameTable &Names,
                     hf_program &Numbers) const;
  void addEntryPoint(llvm::Module &M, llvm::Constant *Descriptor) const;

  const Program &Prog;
  const Library &Lib;
  const Classes &Model;
  const ModuleOptions &Options;
  Linkage Symbols;
  std::vector<Part> Parts;
  std::deque<Descriptors> Tables;
};

} // namespace holdfast::mruby

#endif // HOLDFAST_MRUBY_CODEGEN_MODULES_H
