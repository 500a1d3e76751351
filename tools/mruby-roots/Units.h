//===- Units.h - The translation units to check -----------------*- C++ -*-===//

#ifndef HOLDFAST_TOOLS_MRUBY_ROOTS_UNITS_H
#define HOLDFAST_TOOLS_MRUBY_ROOTS_UNITS_H

#include "llvm/ADT/ArrayRef.h"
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
  /// Its findings are wanted, and not only what its functions do.
  bool IsReported = true;
  /// mruby's build may never have seen it, and so not have numbered its
  /// symbols.
  bool IsOutsideBuild = false;
};

bool isCxxFile(llvm::StringRef File);

/// The C and C++ units of the compile_commands.json at or in \p Path. Those of
/// \p Files are reported, or all if that is empty.
llvm::Expected<std::vector<Unit>>
readCompileCommands(llvm::StringRef Path, llvm::ArrayRef<std::string> Files);

/// The units of the gems' folders and the files in \p Paths, with the flags
/// that the mruby-config at \p Config gives.
llvm::Expected<std::vector<Unit>>
findGemUnits(llvm::StringRef Config, llvm::ArrayRef<std::string> Paths);

} // namespace holdfast::mrubyapi

#endif // HOLDFAST_TOOLS_MRUBY_ROOTS_UNITS_H
