//===- Library.h - What an installation of mruby provides -----------------===//
//
// The probe's account of a libmruby: its layouts, its classes, and the bytecode
// of the methods that it writes in Ruby.
//
//===----------------------------------------------------------------------===//

#ifndef HOLDFAST_MRUBY_ANALYSIS_LIBRARY_H
#define HOLDFAST_MRUBY_ANALYSIS_LIBRARY_H

#include "MRuby/Analysis/Program.h"

namespace holdfast::mruby {

/// Offsets, sizes and flags, from the installation's headers.
struct Layout {
#define FACT(Name, Value) uint32_t Name = 0;
#include "abi/facts.def"
};

struct LibraryClass {
  struct Method {
    llvm::StringRef Name;
    bool IsSingleton;
    /// Null for a C function.
    const Code *Body;
    /// It is a C function of a gem that the runtime does not know.
    bool IsForeign;
  };

  llvm::StringRef Name;
  bool IsModule;
  /// In the order of lookup, without the class itself.
  llvm::SmallVector<llvm::StringRef> Ancestors;
  std::vector<Method> Methods;
};

/// Refers to the text and bytes that it was read from.
struct Library {
  Layout Facts;
  std::vector<LibraryClass> Classes;
  std::unique_ptr<Program> Core;
  /// Identifies each child of the core's root.
  std::vector<uint32_t> MethodHashes;

  /// Reads the output of `probe facts` and of `probe core`.
  static llvm::Expected<Library> read(llvm::StringRef Facts,
                                      llvm::StringRef CoreBytecode);
};

} // namespace holdfast::mruby

#endif // HOLDFAST_MRUBY_ANALYSIS_LIBRARY_H
