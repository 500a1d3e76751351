//===- Compiler.h - From Ruby files to an output --------------------------===//

#ifndef HOLDFAST_MRUBYDRIVER_COMPILER_H
#define HOLDFAST_MRUBYDRIVER_COMPILER_H

#include "MRubyDriver/ObjectCache.h"

namespace holdfast::mruby {

class Installation;

struct Job {
  std::vector<std::string> Inputs;
  std::string Output;
  /// The argument of -B.
  std::string Entry;
  CompileOptions Options;
  /// -Os.
  bool SavesSpace = false;
  /// hf_stress bits.
  uint32_t Stress = 0;
  bool PrintsRemarks = false, PrintsReuse = false, VerifiesSSA = false;
  /// The stage after which to print the SSA; empty for the last.
  std::optional<std::string> PrintsSSA = {};
  CacheOptions Cache = {};
  /// The file for the profile that the output records, or nothing.
  std::string RecordsProfile = {};
  std::vector<std::string> Profiles = {};
  /// The folders of -I.
  std::vector<std::string> LoadPath = {};
  /// Each is written unless it is empty.
  std::string Depfile = {}, RemarksFile = {};
};

llvm::Error compile(const Installation &Target, const Job &Work);
/// Compiles the library's own Ruby methods into the archive \p Output.
llvm::Error compileCore(const Installation &Target, llvm::StringRef Output);

} // namespace holdfast::mruby

#endif // HOLDFAST_MRUBYDRIVER_COMPILER_H
