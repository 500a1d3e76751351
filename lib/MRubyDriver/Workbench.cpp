//===- Workbench.cpp - Building and running programs on one libmruby ------===//

#include "MRubyDriver/Workbench.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Program.h"

using namespace llvm;

namespace holdfast::mruby {

bool Workbench::execute(StringRef Name, Words Arguments,
                        unsigned Seconds) const {
  ErrorOr<std::string> Program = sys::findProgramByName(Name);
  SmallVector<StringRef> Command{Name};
  append_range(Command, Arguments);
  // A redirection does not empty its file.
  std::string Output = scratch("output"), Messages = scratch("messages");
  return Program && !sys::fs::remove(Output) && !sys::fs::remove(Messages) &&
         !sys::ExecuteAndWait(*Program, Command, std::nullopt,
                              {StringRef(), Output, Messages}, Seconds);
}

bool Workbench::compile(Words Arguments) const {
  std::vector<std::string> All{"-w",
                               "-fPIC",
                               "-fvisibility=hidden",
                               "-ffunction-sections",
                               "-iquote",
                               Folder,
                               "-iquote",
                               Sources};
  // Debian ships no table of preallocated symbols, and the runtime uses none.
  if (!is_contained(Build.Compile, "-DMRB_NO_PRESYM"))
    All.emplace_back("-DMRB_NO_PRESYM=");
  append_range(All, Build.Compile);
  append_range(All, Arguments);
  return execute("clang-22", All);
}

bool Workbench::build(const std::string &Program, Words Compiled,
                      Words Linked) const {
  std::vector<std::string> Compile{"-c", "-o", scratch("o")};
  std::vector<std::string> Link{"-o", Program, scratch("o")};
  append_range(Compile, Compiled);
  append_range(Link, Linked);
  append_range(Link, Build.Link);
  return compile(Compile) && execute(Build.Linker, Link);
}

std::optional<std::string> Workbench::run(const std::string &Program,
                                          Words Arguments) const {
  const unsigned Patience = 60;
  if (!execute(Program, Arguments, Patience))
    return std::nullopt;
  return expectedToOptional(readFile(scratch("output")));
}

std::optional<std::string> Workbench::translate(const std::string &Ruby) const {
  if (!execute(Build.Mrbc, {"-g", "-o", scratch("mrb"), Ruby}))
    return std::nullopt;
  return expectedToOptional(readFile(scratch("mrb")));
}

Error Workbench::failure(const Twine &Step) const {
  return createStringError(Step + " (see " + scratch("messages") + ")");
}

void Workbench::tidy() const {
  for (const std::string &File : listFiles(Folder))
    if (sys::path::filename(File).starts_with("trial."))
      consumeError(errorCodeToError(sys::fs::remove(File)));
}

} // namespace holdfast::mruby
