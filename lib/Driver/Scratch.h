//===- Scratch.h - Temporary files, and the programs that use them --------===//

#ifndef HOLDFAST_DRIVER_SCRATCH_H
#define HOLDFAST_DRIVER_SCRATCH_H

#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/Support/Error.h"
#include <string>

namespace holdfast {

/// Calls \p Use with the absolute path of a new folder in \p Parent, or in the
/// system's temporary folder, and then removes it with all that it holds. A
/// signal such as Ctrl-C that comes meanwhile takes effect only after that, so
/// \p Use should be brief. Only one thread may do this at a time.
llvm::Error
withScratchFolder(llvm::function_ref<llvm::Error(const std::string &)> Use,
                  std::optional<llvm::StringRef> Parent = std::nullopt);

/// Runs \p Name, a path or a program on PATH, without a shell. If it fails, the
/// error holds what it wrote to standard error. If it is missing, the error
/// says to install the Debian package \p Package.
llvm::Error runProgram(llvm::StringRef Name,
                       llvm::ArrayRef<std::string> Arguments,
                       llvm::StringRef Package);

} // namespace holdfast

#endif // HOLDFAST_DRIVER_SCRATCH_H
