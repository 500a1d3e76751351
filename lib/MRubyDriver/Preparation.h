//===- Preparation.h - Making a build of mruby into an installation -------===//
//
// The library is asked what it is like. Then the runtime is compiled with its
// headers, a probe is linked to it and reports, and its own Ruby methods become
// native code. Last, a test program must give the same value as in its VM.
//
//===----------------------------------------------------------------------===//

#ifndef HOLDFAST_MRUBYDRIVER_PREPARATION_H
#define HOLDFAST_MRUBYDRIVER_PREPARATION_H

#include "MRubyDriver/Installation.h"

namespace holdfast::mruby {

struct Request {
  /// Where Holdfast is installed.
  std::string Prefix;
  /// The build's mruby-config, or empty for that of the default installation.
  std::string Script;
  bool IsPortable;
};

/// Opens the installation, preparing it in the user's cache if need be.
llvm::Expected<std::unique_ptr<Installation>> findInstallation(Request Wanted);

/// The two halves of preparing \p Folder. Only the second needs the compiler.
llvm::Error prepareRuntime(const Request &Wanted, llvm::StringRef Folder);
llvm::Error prepareCore(const Request &Wanted, llvm::StringRef Folder);

} // namespace holdfast::mruby

#endif // HOLDFAST_MRUBYDRIVER_PREPARATION_H
