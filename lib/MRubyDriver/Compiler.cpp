//===- Compiler.cpp - From Ruby files to an output ------------------------===//

#include "MRubyDriver/Compiler.h"
#include "MRuby/Build/Build.h"
#include "MRuby/Passes/Passes.h"
#include "MRuby/SSA/Printer.h"
#include "MRuby/SSA/Verifier.h"
#include "MRubyDriver/Objects.h"
#include "MRubyDriver/Report.h"
#include "MRubyDriver/Sources.h"
#include "llvm/Support/WithColor.h"
#include "llvm/Support/xxhash.h"

using namespace llvm;

namespace holdfast::mruby {

using Graphs = std::vector<std::unique_ptr<Graph>>;

/// Runs the passes, and prints and verifies the graphs as \p Work asks.
static Error optimise(Graphs &All, const Traits &VM, const Job &Work) {
  std::optional<std::string> ToPrint = Work.PrintsSSA;
  if (ToPrint == "")
    ToPrint = std::end(GraphPasses)[-1].Name;
  auto Inspect = [&](StringRef Stage) -> Error {
    if (ToPrint == Stage) {
      ToPrint.reset();
      for (const std::unique_ptr<Graph> &G : All)
        Printer(*G, outs()).printGraph();
    }
    for (const std::unique_ptr<Graph> &G : All)
      if (Error E = Work.VerifiesSSA ? verify(*G) : Error::success())
        return createStringError("malformed SSA after " + Stage + ": " +
                                 toString(std::move(E)));
    return Error::success();
  };

  std::string Stages = "build";
  if (Error E = Inspect(Stages))
    return E;
  for (const GraphPass &Pass : GraphPasses) {
    for (std::unique_ptr<Graph> &G : All)
      Pass.Run(*G, VM);
    if (Error E = Inspect(Pass.Name))
      return E;
    Stages += ", " + Pass.Name.str();
  }
  if (ToPrint)
    return createStringError("--print-ssa has no stage '" + *ToPrint +
                             "'; the stages are " + Stages);
  return Error::success();
}

static Error link(const Installation &Target, const Job &Work,
                  const ObjectFiles &Objects) {
  std::vector<std::string> Arguments = Target.runtimeObjects();
  const Configuration &Build = Target.build();
  if (Target.library().VM.WrapsAllocator)
    Arguments.push_back("-Wl,--wrap=" + Build.symbolOf("mrb_basic_alloc_func"));
  if (Work.Stress & HF_STRESS_GC)
    Arguments.push_back("-Wl,--wrap=" + Build.symbolOf("mrb_obj_alloc"));
  append_range(Arguments, Build.Link);
  return linkExecutable(Work.Output,
                        SmallVector<StringRef>(Objects.begin(), Objects.end()),
                        Arguments, Build.Linker);
}

/// Sets those of LLVM's options that the user has not.
static void tuneCodeGenerator() {
  static constexpr std::pair<StringLiteral, StringLiteral> Settings[] = {
      // Ruby's variables are not described, and the usual way of tracking them
      // takes 7% of the time even then.
      {"experimental-debug-variable-locations", "false"},
      // The register allocator would take quadratic time over the constants of
      // a long function.
      {"late-remat-update-threshold", "4"},
      {"huge-size-for-split", "500"}};
  for (auto [Name, Value] : Settings)
    if (cl::Option *Choice = cl::getRegisteredOptions().lookup(Name);
        Choice && !Choice->getNumOccurrences())
      Choice->addOccurrence(0, Name, Value);
}

static Error write(ProgramEmitter &Emit, const Installation &Target,
                   const Job &Work, bool IsCore) {
  OutputKind Kind = getOutputKind(Work.Output);
  CompileOptions Options = Work.Options;
  tuneCodeGenerator();
  if (Options.OptLevel)
    Options.Pipeline = getPipeline();
  if (Kind != OutputKind::Archive && Kind != OutputKind::Executable) {
    Expected<OwnedModule> Whole = Emit.emitWhole();
    if (!Whole)
      return Whole.takeError();
    return writeOutput(Work.Output, [&](raw_pwrite_stream &OS) {
      return compileModule(*Whole->IR, Options, Kind, OS);
    });
  }

  Options.Family = utohexstr(xxh3_64bits(Target.runtimeName()));
  ObjectCache Cache(Work.Cache);
  Expected<ObjectFiles> Objects = compileObjects(Emit, Options, Cache);
  if (!Objects)
    return Objects.takeError();
  if (Work.PrintsReuse)
    errs() << "mruby-aot: compiled " << Cache.misses() << " of "
           << Emit.parts().size() << " parts\n";
  if (Kind == OutputKind::Executable)
    return link(Target, Work, *Objects);
  return IsCore ? writeArchive(Work.Output, Linkage::CorePrefix, *Objects, {})
                : writeArchive(Work.Output, Work.Entry, *Objects,
                               Target.runtimeObjects());
}

static Error readProfile(Profile &Seen, const std::string &Path) {
  std::string Text;
  Profile::Fit Fit;
  if (Error E = readFile(Path).moveInto(Text))
    return E;
  if (Error E = Seen.read({Text, Path}).moveInto(Fit))
    return E;
  // An edit or two should not make every build complain.
  const unsigned Tolerance = 10;
  if (Fit.Changed * Tolerance > Fit.Found)
    WithColor::warning(errs(), "mruby-aot")
        << "the profile '" << Path << "' is stale: of the "
        << Fit.Found + Fit.Changed << " methods and blocks that ran, "
        << Fit.Changed << " have changed or gone; record it again\n";
  return Error::success();
}

/// Reads the profiles, and lets them say which codes are worth compiling.
static Error chooseCodes(Program &Prog, Profile &Seen, const Job &Work) {
  for (const std::string &Path : Work.Profiles)
    if (Error E = readProfile(Seen, Path))
      return E;
  DenseSet<const Code *> Cold = Seen.findColdCodes();
  for (const Code &C : Prog.codes())
    if (Seen.knows(C) || !Work.RecordsProfile.empty())
      Prog.keepAsBytecode(C, Cold.contains(&C) || !Work.RecordsProfile.empty());
  return Error::success();
}

static Error compile(const Program &Prog, const Classes &Model,
                     const Profile &Seen, const Installation &Target, Job Work,
                     ModuleOptions Options, LineRemarks Remarks = {}) {
  const Library &Lib = Target.library();
  Predictions Predicted(Prog, Model, Seen, /*IsHosted=*/!Work.Entry.empty());
  Graphs All =
      buildGraphs(Prog, Predicted, Lib.VM,
                  {Work.Options.OptLevel != 0,
                   (Work.Stress & HF_STRESS_GC) != 0, Work.SavesSpace});
  LineRemarks Missed = collectRemarks(All, Model);
  if (Work.PrintsRemarks && Seen.total())
    printReport(All);
  else if (Work.PrintsRemarks)
    printRemarks(Missed);
  Remarks.merge(Missed);
  if (!Work.RemarksFile.empty())
    if (Error E = saveRemarks(Remarks, Work.RemarksFile))
      return E;
  if (Error E = optimise(All, Lib.VM, Work))
    return E;

  Work.Options.Triple = Target.build().Target;
  Options.Stress = Work.Stress;
  Options.ProfileFile = Work.RecordsProfile;
  Options.Splits = is_contained({OutputKind::Archive, OutputKind::Executable},
                                getOutputKind(Work.Output));
  Options.Runtime = Target.inlineBitcode();
  Options.RuntimeName = Target.runtimeName();
  Options.Configure = [&](Module &M) { return setTarget(M, Work.Options); };
  ProgramEmitter Emit(Prog, Lib, Model, All, Options);
  return write(Emit, Target, Work, Prog.isCore());
}

Error compileCore(const Installation &Target, StringRef Output) {
  Job Work;
  Work.Output = Output;
  // This is done only once, so it can afford to check itself.
  Work.VerifiesSSA = true;
  const Program &Core = Target.core();
  Classes Model(Target.library(), Core, Core);
  return compile(Core, Model, Profile(Core, Model), Target, Work,
                 {"", "mruby", {{SourceFile()}, {}, {}}});
}

Error compile(const Installation &Target, const Job &Work) {
  OutputKind Kind = getOutputKind(Work.Output);
  if (Kind == OutputKind::Archive && Work.Entry.empty())
    return createStringError(
        "a library needs -B, to name the function that loads it");
  if (Kind == OutputKind::Executable && !Work.Entry.empty())
    return createStringError(
        "with -B, the output must end in .a, .o, .s or .ll");

  Expected<Sources> Read = readSources(Target, Work.Inputs, Work.LoadPath);
  if (!Read)
    return Read.takeError();
  for (const std::string &Output :
       {Work.Output, Work.Depfile, Work.RemarksFile})
    if (Error E = checkOutputIsNoInput(Output, Read->Paths))
      return E;
  printRemarks(Read->Remarks);

  Program Prog(std::move(Read->Files), Target.library(),
               /*IsHosted=*/!Work.Entry.empty());
  Classes Model(Target.library(), Target.core(), Prog);
  Profile Seen(Prog, Model);
  if (Error E = chooseCodes(Prog, Seen, Work))
    return E;
  if (Error E =
          compile(Prog, Model, Seen, Target, Work,
                  {Work.Entry, Work.Inputs.back(), Read->Plan}, Read->Remarks))
    return E;
  append_range(Read->Paths, Work.Profiles);
  return Work.Depfile.empty()
             ? Error::success()
             : writeDepfile(Work.Depfile, Work.Output, Read->Paths);
}

} // namespace holdfast::mruby
