//===- Check.h - Run every check on a project -------------------*- C++ -*-===//

#ifndef HOLDFAST_MRUBYAPI_CHECK_H
#define HOLDFAST_MRUBYAPI_CHECK_H

#include "MRubyAPI/Finding.h"
#include "MRubyAPI/Libraries.h"

namespace holdfast::mrubyapi {

/// One source file, ready to be analysed.
struct CheckedFile {
  /// \p M is Clang's unoptimised IR, with debug information, for a source file
  /// followed by the probes. Files can be prepared in parallel.
  static llvm::Expected<std::unique_ptr<CheckedFile>>
  prepare(std::unique_ptr<llvm::LLVMContext> Context,
          std::unique_ptr<llvm::Module> M);

  /// If not, it only tells the other files what its functions do.
  bool IsReported = true;
  /// A file that does not include mruby.h has this, and none of the rest.
  std::optional<Outline> Names;

  std::unique_ptr<llvm::LLVMContext> Context;
  std::unique_ptr<llvm::Module> M;
  std::optional<ValueLocator> Locator;
  llvm::FunctionAnalysisManager Analyses;
};

using CheckedFiles = llvm::ArrayRef<std::unique_ptr<CheckedFile>>;

/// Checks \p Files together, and rewrites their IR. If they are a whole
/// project, the functions that they do not define are taken to be libraries'.
std::vector<Finding> check(CheckedFiles Files, bool IsWholeProject);

/// Writes what the bodies of mruby's API in \p Files do that the table does not
/// allow for, and returns the number of such functions.
unsigned auditTable(CheckedFiles Files, llvm::raw_ostream &OS);

} // namespace holdfast::mrubyapi

#endif // HOLDFAST_MRUBYAPI_CHECK_H
