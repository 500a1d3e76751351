//===- mruby-roots.cpp - Check and protect code that uses mruby's API -----===//

#include "Baseline.h"
#include "Clang.h"
#include "Config.h"
#include "MRubyAPI/Check.h"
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
static cl::SubCommand CheckCommand(
    "check",
    "Report lost roots, stale pointers, missing barriers and arena leaks");
static cl::SubCommand
    AuditCommand("audit",
                 "Compare the table of mruby's API with mruby's source");
static cl::SubCommand
    CCommand("cc", "Compile C as Clang does, and add the missing roots");
static cl::SubCommand CxxCommand("c++", "The same for C++");

static cl::list<std::string> Files(cl::Positional,
                                   cl::desc("FILE... [-- COMPILER FLAGS]"),
                                   cl::sub(CheckCommand), cl::sub(AuditCommand),
                                   cl::cat(Options));
static cl::opt<std::string>
    BuildDirectory("p", cl::value_desc("BUILD_DIR"),
                   cl::desc("Take files and flags from compile_commands.json"),
                   cl::sub(CheckCommand), cl::sub(AuditCommand),
                   cl::cat(Options));
static cl::opt<std::string> MRubyConfig(
    "mruby-config", cl::value_desc("PATH"),
    cl::desc(
        "Take flags from this mruby-config, and accept the folders of gems"),
    cl::sub(CheckCommand), cl::sub(AuditCommand), cl::cat(Options));
static cl::opt<std::string>
    BaselineFile("baseline", cl::value_desc("FILE"),
                 cl::desc("Report only the findings that this baseline lacks"),
                 cl::sub(CheckCommand), cl::cat(Options));
static cl::opt<std::string> NewBaselineFile(
    "write-baseline", cl::value_desc("FILE"),
    cl::desc("Accept every finding, and record them in this baseline"),
    cl::sub(CheckCommand), cl::cat(Options));
static cl::opt<std::string>
    SARIFFile("sarif", cl::value_desc("FILE"),
              cl::desc("Also write SARIF; '-' is standard output"),
              cl::sub(CheckCommand), cl::cat(Options));
static cl::opt<unsigned>
    Jobs("j", cl::value_desc("N"), cl::Prefix,
         cl::desc("Compile N files at once (default: one a core)"),
         cl::sub(CheckCommand), cl::sub(AuditCommand), cl::cat(Options));

static constexpr char Overview[] =
    R"(Checks and protects C and C++ that calls mruby's API

  mruby-roots check FILE... [-- COMPILER FLAGS]
  mruby-roots check -p BUILD_DIR [FILE...]
  mruby-roots check --mruby-config PATH GEM_FOLDER... [-- COMPILER FLAGS]
  mruby-roots audit -p MRUBY_BUILD_DIR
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
    if (!MRubyConfig.empty())
      return createStringError(
          "-p and --mruby-config each give the flags; use one");
    if (Error Failure =
            readCompileCommands(BuildDirectory, Files).moveInto(Units))
      return Failure;
  } else if (Files.empty()) {
    return createStringError("nothing to check: name files, or use -p");
  } else if (!MRubyConfig.empty()) {
    if (Error Failure = findGemUnits(MRubyConfig, Files).moveInto(Units))
      return Failure;
  } else {
    for (const std::string &File : Files) {
      if (sys::fs::exists(File + "/mrbgem.rake"))
        return createFileError(
            File,
            createStringError("to check a gem's folder, give --mruby-config"));
      Units.push_back({File, "", {}});
    }
  }
  for (Unit &U : Units)
    append_range(U.Flags, Flags);
  return Units;
}

static Expected<std::unique_ptr<CheckedFile>> prepare(const Unit &U) {
  auto Context = std::make_unique<LLVMContext>();
  auto M = compileToIR(U, HOLDFAST_CLANG, libraryPath("mruby-roots"), *Context);
  if (!M)
    return M.takeError();
  return CheckedFile::prepare(std::move(Context), std::move(*M));
}

/// A file that does not compile sets \p Status, and hides nothing in the
/// others.
static std::vector<std::unique_ptr<CheckedFile>>
prepareAll(ArrayRef<Unit> Units, ExitCode &Status) {
  std::vector<std::unique_ptr<CheckedFile>> Prepared(Units.size());
  std::mutex Lock;
  DefaultThreadPool Pool(hardware_concurrency(Jobs));
  for (size_t Index = 0; Index != Units.size(); ++Index)
    Pool.async([&, Index] {
      Error Failure = prepare(Units[Index]).moveInto(Prepared[Index]);
      std::scoped_lock Guard(Lock);
      if (!Failure)
        Prepared[Index]->IsReported = Units[Index].IsReported;
      else if (Units[Index].IsReported)
        Status = fail(std::move(Failure));
      else
        consumeError(std::move(Failure));
    });
  Pool.wait();
  erase(Prepared, nullptr);
  return Prepared;
}

static std::string countOf(size_t Findings, StringRef Kind = "") {
  return (Twine(Findings) + " " + Kind +
          (Findings == 1 ? "finding" : "findings"))
      .str();
}

static ExitCode writeBaseline(Report &All, ExitCode Status) {
  if (Status == Failed)
    return fail(createFileError(
        NewBaselineFile,
        createStringError("not written, since a file could not be checked")));
  if (Error Failure = Baseline::write(NewBaselineFile, All))
    return fail(std::move(Failure));
  errs() << countOf(All.size()) << " accepted.\n";
  return Clean;
}

static ExitCode checkAll(ArrayRef<Unit> Units) {
  std::optional<Baseline> Accepted;
  if (!BaselineFile.empty()) {
    if (!NewBaselineFile.empty())
      return fail(
          createStringError("use either --baseline or --write-baseline"));
    if (Error Failure = Baseline::read(BaselineFile).moveInto(Accepted))
      return fail(std::move(Failure));
  }

  ExitCode Status = Clean;
  bool IsWholeProject =
      !BuildDirectory.empty() ||
      any_of(Files, [](StringRef Path) { return sys::fs::is_directory(Path); });
  Report All(check(prepareAll(Units, Status), IsWholeProject));
  if (Accepted)
    Accepted->subtractFrom(All);
  if (!NewBaselineFile.empty()) {
    Status = writeBaseline(All, Status);
  } else if (All.size()) {
    All.print(errs());
    errs() << countOf(All.size(), Accepted ? "new " : "") << ".\n";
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

static ExitCode auditAll(ArrayRef<Unit> Units) {
  ExitCode Status = Clean;
  unsigned Omissions = auditTable(prepareAll(Units, Status), outs());
  return std::max(Status, Omissions ? HasFindings : Clean);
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
  cl::HideUnrelatedOptions(Options, AuditCommand);
  if (!cl::ParseCommandLineOptions(Own.size(), Own.data(), Overview, &errs()))
    return Failed;
  if (!CheckCommand && !AuditCommand)
    return fail(
        createStringError("expected 'check', 'cc' or 'c++'; see --help"));
  auto Units = unitsToCheck(
      Arguments.drop_front(std::min(Own.size() + 1, Arguments.size())));
  if (!Units)
    return fail(Units.takeError());
  return CheckCommand ? checkAll(*Units) : auditAll(*Units);
}
