//===- Library.h - What an installation of mruby provides -----------------===//
//
// The probe's account of a libmruby: how it behaves, how its memory is laid
// out, its classes, and the bytecode of the methods that it writes in Ruby.
//
//===----------------------------------------------------------------------===//

#ifndef HOLDFAST_MRUBY_TARGET_LIBRARY_H
#define HOLDFAST_MRUBY_TARGET_LIBRARY_H

#include "MRuby/Bytecode/Irep.h"

namespace holdfast::mruby {

/// How the VM behaves, as far as a Ruby program can tell.
struct Traits {
#define TRAIT(Name, Value) uint32_t Name = 0;
#include "abi/traits.def"

  /// The nearest that a Float can be, towards zero.
  double roundFloat(double Value) const;
  /// Whether the VM may make an object of the Float.
  bool mayNeedHeap(double Value) const;
};

/// Offsets, sizes and flags, from the installation's headers.
struct Structures {
#define STRUCTURE(Name, Value) uint32_t Name = 0;
#include "abi/structures.def"
};

struct LibraryClass {
  struct Method {
    llvm::StringRef Name;
    bool IsSingleton;
    /// Its place among the Ruby methods, unless it is a C function.
    std::optional<unsigned> Body;
    /// It is a C function of a gem that the runtime does not know.
    bool IsForeign;
  };

  llvm::StringRef Name;
  bool IsModule;
  /// In the order of lookup, without the class itself.
  llvm::SmallVector<llvm::StringRef> Ancestors;
  std::vector<Method> Methods;
};

/// Refers to the text that it was read from.
struct Library {
  Traits VM;
  Structures Memory;
  std::vector<LibraryClass> Classes;
  /// Identifies each of the Ruby methods.
  std::vector<uint32_t> MethodHashes;

  /// Reads the output of `probe facts`.
  static llvm::Expected<Library> read(llvm::StringRef Facts);
};

} // namespace holdfast::mruby

#endif // HOLDFAST_MRUBY_TARGET_LIBRARY_H
