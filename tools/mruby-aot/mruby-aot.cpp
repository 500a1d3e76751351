//===- mruby-aot.cpp - Compiles mruby programs to native code -------------===//

#include "MRubyDriver/Compiler.h"
#include "MRubyDriver/Preparation.h"
#include "abi/abi.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/InitLLVM.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/WithColor.h"
#include <csignal>

using namespace llvm;
using namespace holdfast;
using namespace holdfast::mruby;

namespace {

/// The build prepares the default installation with a hidden option.
enum class Step { Compile, PrepareRuntime, PrepareCore };

struct CommandLine {
  cl::OptionCategory Category{"mruby-aot options"};
  cl::list<std::string> Inputs{cl::Positional, cl::desc("FILE..."),
                               cl::cat(Category)};
  CommonFlags Common{Category};
  cl::opt<bool> SavesSpace{"Os", cl::cat(Category),
                           cl::desc("Optimise for size and for compile time")};
  cl::opt<std::string> Entry{
      "B", cl::Prefix, cl::value_desc("name"), cl::cat(Category),
      cl::desc("Make a library, which the C function <name> loads")};
  cl::list<std::string> LoadPath{
      "I", cl::Prefix, cl::value_desc("folder"), cl::cat(Category),
      cl::desc("Compile in the files that are required, looking in <folder>")};
  cl::opt<std::string> Depfile{
      "depfile", cl::value_desc("file"), cl::cat(Category),
      cl::desc("List the files that were read, for Make or Ninja")};
  cl::opt<std::string> Config{
      "mruby-config", cl::value_desc("path"), cl::cat(Category),
      cl::desc("Compile for the build of mruby that this script describes")};
  cl::opt<std::string> Target{
      "target", cl::value_desc("triple"), cl::cat(Category),
      cl::desc("The target of that build, if its linker is not for it")};
  cl::opt<std::string> Emulator{
      "emulator", cl::value_desc("command"), cl::cat(Category),
      cl::desc("Runs a program of a cross build, while it is prepared")};
  cl::opt<bool> Portable{
      "portable", cl::cat(Category),
      cl::desc("Use no fast path that relies on mruby's private layouts")};
  cl::opt<bool> PrintInstallation{
      "print-installation", cl::cat(Category),
      cl::desc(
          "Say what was found of that build, and which fast paths are off")};
  cl::opt<std::string> CacheFolder{
      "cache-dir", cl::value_desc("folder"), cl::cat(Category),
      cl::desc("Where to keep compiled parts for the next build")};
  cl::opt<std::string> CachePolicy{
      "cache-policy", cl::value_desc("policy"), cl::cat(Category),
      cl::desc("Limits that cache, as in cache_size_bytes=200m")};
  cl::opt<bool> NoCache{"no-cache", cl::cat(Category),
                        cl::desc("Compile every part, and keep none")};
  cl::opt<bool> PrintReuse{"print-reuse", cl::cat(Category),
                           cl::desc("Say how many parts had to be compiled")};
  cl::list<hf_stress> Stress{
      "stress", cl::desc("Make rare events common:"), cl::CommaSeparated,
      cl::cat(Category),
      cl::values(clEnumValN(HF_STRESS_GC, "gc", "Collect at every allocation"),
                 clEnumValN(HF_STRESS_EXITS, "exits",
                            "Leave to the VM at random guards"))};
  cl::opt<std::string> ProfileGenerate{
      "profile-generate", cl::ValueOptional, cl::value_desc("file"),
      cl::cat(Category),
      cl::desc("Make a program that adds a profile of each run to the file")};
  cl::list<std::string> ProfileUse{
      "profile-use", cl::value_desc("file"), cl::cat(Category),
      cl::desc("Optimise for the runs in a profile; may be repeated")};
  cl::opt<bool> Remarks{"Rpass-missed",
                        cl::desc("Say which lines stay slow, and why"),
                        cl::cat(Category)};
  cl::opt<std::string> RemarksFile{
      "save-remarks", cl::value_desc("file"), cl::cat(Category),
      cl::desc("Write the remarks as YAML, for LLVM's viewers")};
  cl::opt<std::string> PrintSSA{
      "print-ssa", cl::ValueOptional, cl::value_desc("stage"),
      cl::cat(Category), cl::desc("Print each function's Ruby-level SSA")};
  cl::opt<bool> VerifySSA{"verify-ssa", cl::cat(Category),
                          cl::desc("Check the SSA after each stage")};
  cl::opt<Step> Prepare{
      "prepare", cl::ReallyHidden, cl::cat(Category),
      cl::values(clEnumValN(Step::PrepareRuntime, "runtime", ""),
                 clEnumValN(Step::PrepareCore, "core", ""))};
};

bool isCIdentifier(StringRef Name) {
  return !Name.empty() && !isDigit(Name.front()) &&
         all_of(Name, [](char C) { return isAlnum(C) || C == '_'; });
}

/// They may change or print what LLVM does, in ways that no key accounts for.
bool hasOptionsOfLLVM(const CommandLine &Flags) {
  return any_of(cl::getRegisteredOptions(), [&](const auto &Entry) {
    const cl::Option &Each = *Entry.second;
    return Each.getNumOccurrences() &&
           !is_contained(Each.Categories, &Flags.Category);
  });
}

Expected<CacheOptions> chooseCache(const CommandLine &Flags) {
  std::string Policy =
      "cache_size_bytes=1g:prune_after=720h:prune_interval=1m:";
  CacheOptions Cache{Flags.CacheFolder, {}};
  if (Error E = parseCachePruningPolicy(Policy + Flags.CachePolicy)
                    .moveInto(Cache.Policy))
    return createStringError("--cache-policy: " + toString(std::move(E)));
  SmallString<128> Usual;
  if (Flags.NoCache || hasOptionsOfLLVM(Flags))
    Cache.Folder.clear();
  else if (Cache.Folder.empty() && sys::path::cache_directory(Usual))
    Cache.Folder = (Usual + "/holdfast/objects").str();
  return Cache;
}

Error run(const CommandLine &Flags, StringRef Prefix) {
  StringRef Output = Flags.Common.getOutput();
  Request Wanted{Prefix.str(), Flags.Config, Flags.Target, Flags.Emulator,
                 Flags.Portable};
  if (Flags.Prepare == Step::PrepareRuntime)
    return prepareRuntime(Wanted, Output);
  if (Flags.Prepare == Step::PrepareCore)
    return prepareCore(Wanted, Output);
  std::unique_ptr<Installation> Target;
  if (Flags.PrintInstallation) {
    if (Error E = findInstallation(Wanted).moveInto(Target))
      return E;
    Target->print(outs());
    return Error::success();
  }

  if (Flags.Inputs.empty())
    return createStringError("no input files; see 'mruby-aot --help'");
  if (Flags.Entry.getNumOccurrences() &&
      (!isCIdentifier(Flags.Entry) || Flags.Entry == "main" ||
       StringRef(Flags.Entry).starts_with("holdfast_")))
    return createStringError("-B needs an unused C identifier, which '" +
                             Flags.Entry + "' is not");

  Job Work{{Flags.Inputs.begin(), Flags.Inputs.end()},
           Output.str(),
           Flags.Entry,
           Flags.Common.getOptions()};
  if (Output.empty())
    Work.Output =
        (sys::path::stem(Work.Inputs.back()) + (Work.Options.NoLower ? ".ll"
                                                : Work.Entry.empty() ? ""
                                                                     : ".a"))
            .str();
  for (hf_stress Mode : Flags.Stress)
    Work.Stress |= Mode;
  Work.SavesSpace = Flags.SavesSpace;
  Work.PrintsRemarks = Flags.Remarks;
  Work.RemarksFile = Flags.RemarksFile;
  Work.LoadPath.assign(Flags.LoadPath.begin(), Flags.LoadPath.end());
  Work.Depfile = Flags.Depfile;
  Work.PrintsReuse = Flags.PrintReuse;
  Work.VerifiesSSA = Flags.VerifySSA;
  if (Flags.PrintSSA.getNumOccurrences())
    Work.PrintsSSA = Flags.PrintSSA;
  if (Flags.ProfileGenerate.getNumOccurrences())
    Work.RecordsProfile = Flags.ProfileGenerate.empty()
                              ? "holdfast.profile"
                              : Flags.ProfileGenerate.getValue();
  append_range(Work.Profiles, Flags.ProfileUse);
  if (!Work.RecordsProfile.empty() && !Work.Profiles.empty())
    return createStringError("--profile-generate and --profile-use are for two "
                             "builds, one after the other");
  if (Error E = checkOutputIsNoInput(Work.Output, Work.Profiles))
    return E;
  if (Error E = chooseCache(Flags).moveInto(Work.Cache))
    return E;
  if (Error E = checkOutputIsNoInput(Work.Output, Work.Inputs))
    return E;

  if (Error E = findInstallation(Wanted).moveInto(Target))
    return E;
  if (getOutputKind(Work.Output) == OutputKind::Executable) {
    if (Error E = Target->checkLinkable())
      return E;
    if (Output.empty())
      Work.Output += Target->build().executableSuffix();
  }
  return compile(*Target, Work);
}

} // namespace

int main(int Argc, char **Argv) {
  InitLLVM Init(Argc, Argv);
  // A write beyond the limit on file size then fails like any other.
  std::signal(SIGXFSZ, SIG_IGN);
  CommandLine Flags;
  cl::HideUnrelatedOptions(Flags.Category);
  cl::ParseCommandLineOptions(
      Argc, Argv, "Compiles mruby programs to native code\n", /*Errs=*/nullptr,
      /*VFS=*/nullptr, "MRUBY_AOT_OPTIONS");

  std::string Executable =
      sys::fs::getMainExecutable(Argv[0], reinterpret_cast<void *>(&run));
  if (Error E = run(
          Flags, sys::path::parent_path(sys::path::parent_path(Executable)))) {
    WithColor::error(errs(), "mruby-aot") << toString(std::move(E)) << '\n';
    return EXIT_FAILURE;
  }
  return EXIT_SUCCESS;
}
