//===- Workbench.h - Building and running programs on one libmruby --------===//
//
// While an installation is prepared, much is expected to fail. So no tool's
// messages reach the user: those of the latest step are in one file.
//
//===----------------------------------------------------------------------===//

#ifndef HOLDFAST_MRUBYDRIVER_WORKBENCH_H
#define HOLDFAST_MRUBYDRIVER_WORKBENCH_H

#include "MRubyDriver/Configuration.h"

namespace holdfast::mruby {

class Workbench {
public:
  using Words = llvm::ArrayRef<std::string>;

  Workbench(llvm::StringRef Prefix, const Configuration &Build,
            llvm::StringRef Folder)
      : Build(Build), Sources(runtimeSources(Prefix)), Folder(Folder) {}
  static std::string runtimeSources(llvm::StringRef Prefix) {
    return (Prefix + "/share/holdfast/runtime").str();
  }

  const Configuration &Build;

  /// The path of one of the runtime's files, and of one that is made here.
  std::string source(const llvm::Twine &Name) const {
    return (Sources + "/" + Name).str();
  }
  std::string path(const llvm::Twine &Name) const {
    return (Folder + "/" + Name).str();
  }

  /// Runs Clang with the build's headers and the runtime's.
  bool compile(Words Arguments) const;
  /// Makes \p Program of one C file, and of \p Linked and the library.
  bool build(const std::string &Program, Words Compiled,
             Words Linked = {}) const;
  /// What a program that has been built writes, unless it fails or hangs.
  std::optional<std::string> run(const std::string &Program,
                                 Words Arguments = {}) const;
  /// The bytecode of a Ruby file.
  std::optional<std::string> translate(const std::string &Ruby) const;

  /// Names the step that has just failed, and says where its messages are.
  llvm::Error failure(const llvm::Twine &Step) const;
  /// Removes what only the steps themselves needed.
  void tidy() const;
  /// For the files of one step.
  std::string scratch(const llvm::Twine &Name) const {
    return path("trial." + Name);
  }

private:
  bool execute(llvm::StringRef Name, Words Arguments,
               unsigned Seconds = 0) const;

  std::string Sources, Folder;
};

} // namespace holdfast::mruby

#endif // HOLDFAST_MRUBYDRIVER_WORKBENCH_H
