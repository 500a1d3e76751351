//===- mruby-roots.cpp - Check and protect code that uses mruby's API -----===//

#include "Config.h"
#include "MRubyAPI/Check.h"
#include "Units.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/InitLLVM.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/ThreadPool.h"
#include "llvm/Support/WithColor.h"
#include <mutex>
#include <unistd.h>

using namespace llvm;
using namespace holdfast::mrubyapi;

enum ExitCode { Clean, HasFindings, Failed };

static cl::OptionCategory Options("mruby-roots options");
static cl::SubCommand CheckCommand("check",
                                   "Report lost roots and arena leaks");
static cl::SubCommand
    CCommand("cc", "Compile C as Clang does, and add the missing roots");
static cl::SubCommand CxxCommand("c++", "The same for C++");

static cl::list<std::string> Files(cl::Positional,
                                   cl::desc("FILE... [-- COMPILER FLAGS]"),
                                   cl::sub(CheckCommand), cl::cat(Options));
static cl::opt<std::string>
    BuildDirectory("p", cl::value_desc("BUILD_DIR"),
                   cl::desc("Take files and flags from compile_commands.json"),
                   cl::sub(CheckCommand), cl::cat(Options));
static cl::opt<std::string>
    SARIFFile("sarif", cl::value_desc("FILE"),
              cl::desc("Also write SARIF; '-' is standard output"),
              cl::sub(CheckCommand), cl::cat(Options));
static cl::opt<unsigned>
    Jobs("j", cl::value_desc("N"), cl::Prefix,
         cl::desc("Check N files at once (default: one a core)"),
         cl::sub(CheckCommand), cl::cat(Options));

static constexpr char Overview[] =
    R"(Checks and protects C and C++ that calls mruby's API

  mruby-roots check FILE... [-- COMPILER FLAGS]
  mruby-roots check -p BUILD_DIR [FILE...]
  mruby-roots cc|c++ [--no-keep-removed] [--no-read-roots]
                     [--keep-overwritten] COMPILER ARGUMENTS...
)";

static ExitCode fail(Error Cause) {
  WithColor::error(errs(), "mruby-roots") << toString(std::move(Cause)) << '\n';
  return Failed;
}

/// The path of \p Name in the lib folder beside this program's folder.
static std::string libraryPath(const Twine &Name) {
  SmallString<128> Path(sys::fs::getMainExecutable(nullptr, nullptr));
  sys::path::append(Path, "..", "..", "lib", Name);
  sys::path::remove_dots(Path, /*remove_dot_dot=*/true);
  return Path.str().str();
}

/// Becomes Clang, with the plugin loaded and our mruby.h before the user's.
static ExitCode compile(bool IsCxx, ArrayRef<const char *> Given) {
  std::string Plugin = "-fpass-plugin=" + libraryPath("Holdfast.so");
  std::string Headers = "-I" + libraryPath("mruby-roots");
  SmallVector<const char *> Arguments = {
      IsCxx ? HOLDFAST_CLANG "++" : HOLDFAST_CLANG,
      "--start-no-unused-arguments",
      Plugin.c_str(),
      Headers.c_str(),
      "-fno-discard-value-names", // A parameter named `mrb` is a state.
      "-Xclang=-mllvm",
      "-Xclang=-holdfast-expect-mruby-helpers",
      "--end-no-unused-arguments"};
  for (const char *Argument : Given)
    Arguments.push_back(
        StringSwitch<const char *>(Argument)
            .Case("--no-keep-removed", "-DHOLDFAST_NO_KEEP_REMOVED")
            .Case("--keep-overwritten", "-DHOLDFAST_KEEP_OVERWRITTEN")
            .Case("--no-keep-overwritten", "-UHOLDFAST_KEEP_OVERWRITTEN")
            .Case("--no-read-roots", "-DHOLDFAST_NO_READ_ROOTS")
            .Default(Argument));
  Arguments.push_back(nullptr);
  execv(Arguments[0], const_cast<char *const *>(Arguments.data()));
  return fail(createFileError(Arguments[0], errnoAsErrorCode()));
}

static Expected<std::vector<Unit>> unitsToCheck(ArrayRef<const char *> Flags) {
  std::vector<Unit> Units;
  if (!BuildDirectory.empty()) {
    if (Error Failure =
            readCompileCommands(BuildDirectory, Files).moveInto(Units))
      return Failure;
  } else if (Files.empty()) {
    return createStringError("nothing to check: name files, or use -p");
  } else {
    for (const std::string &File : Files)
      Units.push_back({File, "", {}});
  }
  for (Unit &U : Units)
    append_range(U.Flags, Flags);
  return Units;
}

static Expected<std::vector<Finding>> checkUnit(const Unit &U) {
  LLVMContext Context;
  auto M = compileToIR(U, HOLDFAST_CLANG, libraryPath("mruby-roots/probes.h"),
                       Context);
  if (!M)
    return M.takeError();
  return check(**M);
}

static ExitCode checkAll(ArrayRef<const char *> Flags) {
  auto Units = unitsToCheck(Flags);
  if (!Units)
    return fail(Units.takeError());

  // One file that does not compile hides nothing in the others.
  ExitCode Status = Clean;
  std::vector<Finding> Findings;
  std::mutex Lock;
  DefaultThreadPool Pool(hardware_concurrency(Jobs));
  for (const Unit &U : *Units)
    Pool.async([&] {
      auto Found = checkUnit(U);
      std::scoped_lock Guard(Lock);
      if (Found)
        append_range(Findings, *Found);
      else
        Status = fail(Found.takeError());
    });
  Pool.wait();

  Report All(std::move(Findings));
  All.print(errs());
  if (All.size()) {
    errs() << All.size() << (All.size() == 1 ? " finding.\n" : " findings.\n");
    Status = std::max(Status, HasFindings);
  }
  if (!SARIFFile.empty())
    if (Error Failure = writeToOutput(SARIFFile, [&](raw_ostream &OS) {
          All.writeSARIF(OS);
          return Error::success();
        }))
      return fail(std::move(Failure));
  return Status;
}

int main(int Count, const char **Words) {
  ArrayRef<const char *> Arguments(Words, Count);
  StringRef Command = Count > 1 ? Words[1] : "";
  if (Command == CCommand.getName() || Command == CxxCommand.getName())
    return compile(Command == CxxCommand.getName(), Arguments.drop_front(2));

  InitLLVM Init(Count, Words);
  ArrayRef<const char *> Own =
      Arguments.take_until([](StringRef Word) { return Word == "--"; });
  cl::SetVersionPrinter(
      [](raw_ostream &OS) { OS << "mruby-roots " HOLDFAST_VERSION "\n"; });
  cl::HideUnrelatedOptions(Options);
  cl::HideUnrelatedOptions(Options, CheckCommand);
  if (!cl::ParseCommandLineOptions(Own.size(), Own.data(), Overview, &errs()))
    return Failed;
  if (!CheckCommand)
    return fail(
        createStringError("expected 'check', 'cc' or 'c++'; see --help"));
  return checkAll(
      Arguments.drop_front(std::min(Own.size() + 1, Arguments.size())));
}
