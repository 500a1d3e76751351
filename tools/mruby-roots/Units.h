//===- Units.h - The translation units to check -----------------*- C++ -*-===//

#ifndef HOLDFAST_TOOLS_MRUBY_ROOTS_UNITS_H
#define HOLDFAST_TOOLS_MRUBY_ROOTS_UNITS_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/Error.h"
#include <string>
#include <vector>

namespace holdfast::mrubyapi {

/// A source file and how it is compiled.
struct Unit {
  std::string File;
  /// Where the compiler runs; empty for here.
  std::string Directory;
  std::vector<std::string> Flags;
  /// The compiler is a C++ driver, which takes a .c file as C++.
  bool IsCxxDriver = false;
};

/// The C and C++ units of the compile_commands.json at or in \p Path: those of
/// \p Files, or all if that is empty.
llvm::Expected<std::vector<Unit>>
readCompileCommands(llvm::StringRef Path, llvm::ArrayRef<std::string> Files);

/// Has \p Clang compile \p U and then the header \p Probes, as `check` needs.
llvm::Expected<std::unique_ptr<llvm::Module>>
compileToIR(const Unit &U, llvm::StringRef Clang, llvm::StringRef Probes,
            llvm::LLVMContext &Context);

} // namespace holdfast::mrubyapi

#endif // HOLDFAST_TOOLS_MRUBY_ROOTS_UNITS_H
