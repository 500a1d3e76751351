//===- Configuration.h - What mruby-config says of a build ----------------===//

#ifndef HOLDFAST_MRUBYDRIVER_CONFIGURATION_H
#define HOLDFAST_MRUBYDRIVER_CONFIGURATION_H

#include "llvm/Support/Error.h"
#include <map>
#include <string>
#include <vector>

namespace holdfast::mruby {

llvm::Expected<std::string> readFile(const llvm::Twine &Path);
llvm::Error writeFile(const llvm::Twine &Path, llvm::StringRef Contents);
/// All that is under \p Folder, in order of name.
std::vector<std::string> listFiles(llvm::StringRef Folder);

struct Configuration {
  /// The script's path, as the user gave it or as it was found on PATH.
  std::string Script;
  std::string Mrbc, Linker;
  /// The path of libmruby.a or libmruby.so, or empty if it was not found.
  std::string Library;
  /// The symbol of each of its functions, if they can be listed.
  std::map<std::string, std::string> Functions;
  /// The flags that bear on what the headers mean, and those for linking.
  std::vector<std::string> Compile, Link;

  /// Runs \p Script, a path or a program on PATH.
  static llvm::Expected<Configuration> read(llvm::StringRef Script);

  /// What compiling a program needs of this, as lines of text.
  std::string save() const;
  static Configuration restore(llvm::StringRef Saved);

  std::string symbolOf(llvm::StringRef Function) const;
  /// Whether the library can compile Ruby source.
  bool hasParser() const;
};

} // namespace holdfast::mruby

#endif // HOLDFAST_MRUBYDRIVER_CONFIGURATION_H
