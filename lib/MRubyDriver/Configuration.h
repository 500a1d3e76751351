//===- Configuration.h - What mruby-config says of a build ----------------===//

#ifndef HOLDFAST_MRUBYDRIVER_CONFIGURATION_H
#define HOLDFAST_MRUBYDRIVER_CONFIGURATION_H

#include "llvm/Support/Error.h"
#include <string>
#include <vector>

namespace holdfast::mruby {

llvm::Expected<std::string> readFile(const llvm::Twine &Path);

struct Configuration {
  /// The script's path, as the user gave it or as it was found on PATH.
  std::string Script;
  std::string Mrbc;
  /// The path of libmruby.a, or empty if the linker has to search for it.
  std::string Archive;
  /// The flags that bear on what the headers mean, and those for linking.
  std::vector<std::string> Compile, Link;

  /// Runs \p Script, a path or a program on PATH.
  static llvm::Expected<Configuration> read(llvm::StringRef Script);

  /// Whether the library can compile Ruby source.
  bool hasParser() const;
};

} // namespace holdfast::mruby

#endif // HOLDFAST_MRUBYDRIVER_CONFIGURATION_H
