//===- Files.h - JSON files and temporary files -----------------*- C++ -*-===//

#ifndef HOLDFAST_TOOLS_MRUBY_ROOTS_FILES_H
#define HOLDFAST_TOOLS_MRUBY_ROOTS_FILES_H

#include "llvm/Support/FileUtilities.h"
#include "llvm/Support/JSON.h"

namespace holdfast::mrubyapi {

/// Editors on Windows start a file with this.
inline constexpr llvm::StringLiteral ByteOrderMark = "\xEF\xBB\xBF";

llvm::Expected<llvm::json::Value> readJSON(llvm::StringRef Path);

/// A file that is removed with this object, or by a signal.
class TemporaryFile {
public:
  llvm::Error create(llvm::StringRef Suffix);
  llvm::StringRef path() const { return Path; }

private:
  llvm::SmallString<128> Path;
  llvm::FileRemover Remover;
};

} // namespace holdfast::mrubyapi

#endif // HOLDFAST_TOOLS_MRUBY_ROOTS_FILES_H
