//===- Libraries.h - Outside code that cannot reach mruby -------*- C++ -*-===//
//
// A function that a whole project calls but does not define is a library's. The
// library can run Ruby or collect only if the project gives it the means: a
// state, a value, or a function that uses mruby. A library is known by the
// prefix of its names, so once `uv_timer_start` has such a callback, `uv_run`
// may do anything.
//
// The project's own files that do not include mruby.h count as libraries too,
// unless they name a function of one that does.
//
//===----------------------------------------------------------------------===//

#ifndef HOLDFAST_MRUBYAPI_LIBRARIES_H
#define HOLDFAST_MRUBYAPI_LIBRARIES_H

#include "MRubyAPI/ModuleSet.h"
#include "llvm/ADT/StringSet.h"

namespace holdfast::mrubyapi {

/// What a module that does not include mruby.h exports and imports.
struct Outline {
  explicit Outline(const llvm::Module &M);
  std::vector<std::string> Exports, Imports;
};

class Libraries {
public:
  /// \p Whole and \p Others together are all of the project's files.
  Libraries(const ModuleSet &Whole, llvm::ArrayRef<Outline> Others);

  /// Whether \p Callee is outside the program, and cannot reach mruby.
  bool isSealed(const llvm::Function &Callee) const;

private:
  void open(llvm::StringRef Name);
  bool isOpen(llvm::StringRef Name) const;
  bool usesMRuby(const llvm::Function &F,
                 llvm::SmallPtrSetImpl<const llvm::Value *> &Seen) const;
  bool leadsToMRuby(const llvm::Value *V,
                    llvm::SmallPtrSetImpl<const llvm::Value *> &Seen) const;
  bool givesMeans(const llvm::CallBase &Call) const;

  const ModuleSet &Whole;
  /// The prefixes of the libraries that have the means.
  llvm::StringSet<> OpenPrefixes = {"mrb"};
  /// The functions that are known, one by one, to have them.
  llvm::StringSet<> OpenNames;
};

} // namespace holdfast::mrubyapi

#endif // HOLDFAST_MRUBYAPI_LIBRARIES_H
