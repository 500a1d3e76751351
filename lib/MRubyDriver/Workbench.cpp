//===- Workbench.cpp - Building and running programs on one libmruby ------===//

#include "MRubyDriver/Workbench.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Program.h"
#include "llvm/Support/StringSaver.h"

using namespace llvm;

namespace holdfast::mruby {

Workbench::Workbench(StringRef Prefix, const Configuration &Build,
                     StringRef Folder, StringRef Emulator)
    : Build(Build), Sources(runtimeSources(Prefix)), Folder(Folder) {
  BumpPtrAllocator Memory;
  StringSaver Saver(Memory);
  SmallVector<const char *> Command;
  cl::TokenizeGNUCommandLine(Emulator, Saver, Command);
  this->Emulator.assign(Command.begin(), Command.end());
}

Error Workbench::checkEmulator() const {
  bool IsWindows = !Build.executableSuffix().empty();
  const char *Package = IsWindows ? "wine" : "qemu-user";
  if (Emulator.empty() && !Build.Target.empty())
    return createStringError("its library is for " + Build.Target +
                             ", and has to be run once; give --emulator a "
                             "command for that, such as Debian's package " +
                             Package + " has");
  if (!Emulator.empty() && !sys::findProgramByName(Emulator.front()))
    return createStringError(
        "the emulator '" + Emulator.front() +
        "' was not found; on Debian, install the package " + Package);
  return Error::success();
}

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

bool Workbench::compileWith(StringRef Compiler, std::vector<std::string> Flags,
                            Words Arguments) const {
  append_values(Flags, "-w", "-fPIC", "-fvisibility=hidden",
                "-ffunction-sections", "-iquote", Folder, "-iquote", Sources);
  // Debian ships no table of preallocated symbols, and the runtime uses none.
  if (!is_contained(Build.Compile, "-DMRB_NO_PRESYM"))
    Flags.emplace_back("-DMRB_NO_PRESYM=");
  append_range(Flags, Build.Compile);
  append_range(Flags, Arguments);
  return execute(Compiler, Flags);
}

bool Workbench::compile(Words Arguments) const {
  std::vector<std::string> Flags{"-ffp-contract=off"};
  if (!Build.Target.empty())
    Flags.push_back("--target=" + Build.Target);
  return compileWith("clang-22", Flags, Arguments);
}

bool Workbench::compileAsLibrary(Words Arguments) const {
  std::vector<std::string> Flags;
  copy_if(Build.Link, std::back_inserter(Flags),
          [](StringRef Flag) { return Flag.starts_with("--target="); });
  return compileWith(Build.Linker, Flags, Arguments);
}

bool Workbench::build(StringRef Program, Words Compiled, Words Linked) const {
  std::vector<std::string> Compile{"-c", "-o", scratch("o")};
  std::vector<std::string> Link{"-o", path(Program + Build.executableSuffix()),
                                scratch("o")};
  append_range(Compile, Compiled);
  append_range(Link, Linked);
  append_range(Link, Build.Link);
  return compile(Compile) && execute(Build.Linker, Link);
}

std::optional<std::string> Workbench::run(StringRef Program,
                                          Words Arguments) const {
  const unsigned Patience = 120;
  std::vector<std::string> Command = Emulator;
  Command.push_back(path(Program + Build.executableSuffix()));
  append_range(Command, Arguments);
  if (!execute(Command.front(), ArrayRef(Command).drop_front(), Patience))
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
