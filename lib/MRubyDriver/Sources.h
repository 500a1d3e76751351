//===- Sources.h - The inputs, and the files that they require ------------===//

#ifndef HOLDFAST_MRUBYDRIVER_SOURCES_H
#define HOLDFAST_MRUBYDRIVER_SOURCES_H

#include "MRuby/CodeGen/Modules.h"
#include "MRubyDriver/Installation.h"
#include "MRubyDriver/Remarks.h"

namespace holdfast::mruby {

struct Sources {
  /// What \c Files refer to.
  std::deque<Installation::Bytecode> Binaries;
  /// Each comes after those that it requires, as its classes do.
  std::vector<RiteFile> Files;
  std::vector<std::string> Paths;
  LoadPlan Plan;
  /// The calls that are left to a gem.
  LineRemarks Remarks;
};

/// Without a \p LoadPath, `require` is a method like any other.
llvm::Expected<Sources> readSources(const Installation &Target,
                                    llvm::ArrayRef<std::string> Inputs,
                                    llvm::ArrayRef<std::string> LoadPath);

/// Writes a rule for Make or Ninja.
llvm::Error writeDepfile(llvm::StringRef Path, llvm::StringRef Output,
                         llvm::ArrayRef<std::string> Read);

} // namespace holdfast::mruby

#endif // HOLDFAST_MRUBYDRIVER_SOURCES_H
