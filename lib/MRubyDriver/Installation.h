//===- Installation.h - One build of mruby, prepared for compiling against ===//
//
// A prepared installation is a folder. It holds the runtime, compiled with that
// build's headers; a probe linked to its library, and what the probe reported;
// and the library's own Ruby methods as native code. Holdfast comes with the
// folder of its default installation, and keeps any other's in the user's
// cache.
//
//===----------------------------------------------------------------------===//

#ifndef HOLDFAST_MRUBYDRIVER_INSTALLATION_H
#define HOLDFAST_MRUBYDRIVER_INSTALLATION_H

#include "MRuby/Analysis/Program.h"
#include "MRubyDriver/Configuration.h"

namespace holdfast::mruby {

class Installation {
public:
  /// Opens the installation that the script \p Config describes, preparing it
  /// if need be; or, if that is empty, the one under Holdfast's \p Prefix.
  static llvm::Expected<std::unique_ptr<Installation>>
  find(llvm::StringRef Prefix, llvm::StringRef Config);
  static llvm::Expected<std::unique_ptr<Installation>>
  open(llvm::StringRef Folder);

  /// The two steps of preparing \p Folder.
  static llvm::Error prepareRuntime(llvm::StringRef Prefix,
                                    llvm::StringRef Config,
                                    llvm::StringRef Folder);
  static llvm::Error prepareCore(llvm::StringRef Folder);

  const Library &library() const { return Lib; }
  /// The methods that the library has in Ruby.
  const Program &core() const { return *Core; }
  llvm::StringRef inlineBitcode() const { return InlineBitcode; }
  /// The object files that every program needs.
  std::vector<std::string> runtimeObjects() const;
  llvm::ArrayRef<std::string> linkArguments() const { return Link; }
  /// Fails, saying what to install, if the library has been removed.
  llvm::Error checkLinkable() const;

  struct Bytecode {
    std::string Rite;
    /// The output of `probe names`, if it was compiled from source.
    std::string ParsedNames;
  };
  /// Reads a .mrb file, or compiles any other with the installation's mrbc.
  llvm::Expected<Bytecode> load(llvm::StringRef Path) const;
  /// The result refers to \p Rite.
  llvm::Expected<RiteFile> read(llvm::StringRef Rite) const {
    return readRite(Rite, Lib.VM.Release);
  }

private:
  std::string Folder, Mrbc, Facts, CoreBytecode, InlineBitcode;
  std::vector<std::string> Link;
  Library Lib;
  std::unique_ptr<Program> Core;
};

} // namespace holdfast::mruby

#endif // HOLDFAST_MRUBYDRIVER_INSTALLATION_H
