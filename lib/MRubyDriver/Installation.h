//===- Installation.h - One build of mruby, prepared for compiling against ===//
//
// A prepared installation is a folder, which Preparation.h fills. Holdfast
// comes with the folder of its default installation, and keeps any other's in
// the user's cache.
//
//===----------------------------------------------------------------------===//

#ifndef HOLDFAST_MRUBYDRIVER_INSTALLATION_H
#define HOLDFAST_MRUBYDRIVER_INSTALLATION_H

#include "MRuby/Analysis/Program.h"
#include "MRubyDriver/Configuration.h"

namespace holdfast::mruby {

class Installation {
public:
  static llvm::Expected<std::unique_ptr<Installation>>
  open(llvm::StringRef Folder);

  /// Says what was found, for the user.
  void print(llvm::raw_ostream &OS) const;

  const Configuration &build() const { return Build; }
  /// Takes the library of \p Whole, which has more gems than the one prepared.
  void linkAs(const Configuration &Whole) { Build.Link = Whole.Link; }
  const Library &library() const { return Lib; }
  /// The methods that the library has in Ruby.
  const Program &core() const { return *Core; }
  llvm::StringRef inlineBitcode() const { return InlineBitcode; }
  /// Differs between installations whose programs cannot share a state.
  llvm::StringRef runtimeName() const { return RuntimeName; }
  /// The object files that every program needs.
  std::vector<std::string> runtimeObjects() const;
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
    return readRite(Rite, Spoken);
  }

private:
  std::string Folder, Facts, Report, CoreBytecode, InlineBitcode, RuntimeName;
  Configuration Build;
  Dialect Spoken;
  Library Lib;
  std::unique_ptr<Program> Core;
};

} // namespace holdfast::mruby

#endif // HOLDFAST_MRUBYDRIVER_INSTALLATION_H
