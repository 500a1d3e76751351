//===- Compiler.cpp - From Ruby files to an output ------------------------===//

#include "MRubyDriver/Compiler.h"
#include "MRuby/Build/Build.h"
#include "MRuby/CodeGen/Modules.h"
#include "MRuby/Passes/Passes.h"
#include "MRuby/SSA/Printer.h"
#include "MRuby/SSA/Verifier.h"
#include "MRubyDriver/Installation.h"
#include "llvm/Object/Archive.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/ThreadPool.h"
#include "llvm/Support/WithColor.h"
#include <mutex>
#include <set>

using namespace llvm;

namespace holdfast::mruby {

namespace {
using Graphs = std::vector<std::unique_ptr<Graph>>;
using ObjectFiles = std::vector<SmallString<0>>;

/// A count of finished steps on a terminal, for a job that has many.
class Progress {
public:
  explicit Progress(size_t Total)
      : Total(Total), IsShown(Total > 2 && errs().is_displayed()) {}
  ~Progress() {
    if (IsShown)
      errs() << "\r\033[K";
  }
  void step() {
    std::lock_guard Held(Lock);
    if (IsShown)
      errs() << "\rmruby-aot: compiling, " << ++Done << " of " << Total;
  }

private:
  std::mutex Lock;
  size_t Done = 0, Total;
  bool IsShown;
};
} // namespace

static void printRemarks(const Graphs &All) {
  std::set<std::tuple<StringRef, uint32_t, StringRef>> Sorted;
  for (const std::unique_ptr<Graph> &G : All)
    for (const Remark &R : G->Remarks)
      if (const LineEntry *Line = R.In->Source.findLine(R.PC))
        Sorted.insert({R.In->File.FileNames[Line->File], Line->Line, R.Text});
  for (auto [File, Line, Text] : Sorted)
    WithColor::remark(errs(), (File + ":" + Twine(Line)).str()) << Text << '\n';
}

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

static Expected<std::vector<OwnedModule>> translate(const Program &Prog,
                                                    const Installation &Target,
                                                    const Job &Work,
                                                    ModuleOptions Options) {
  const Library &Lib = Target.library();
  Classes Model(Lib, Target.core(), Prog);
  Predictions Predicted(Prog, Model, /*IsHosted=*/!Work.Entry.empty());
  Graphs All = buildGraphs(
      Prog, Predicted, Lib.VM,
      {Work.Options.OptLevel != 0, (Work.Stress & HF_STRESS_GC) != 0});
  if (Work.PrintsRemarks)
    printRemarks(All);
  if (Error E = optimise(All, Lib.VM, Work))
    return E;

  Options.Entry = Work.Entry;
  Options.Stress = Work.Stress;
  Options.Runtime = Target.inlineBitcode();
  return emitProgram(Prog, Lib, Model, All, Options,
                     [&](Module &M) { return setTarget(M, Work.Options); });
}

static CompileOptions withPipeline(CompileOptions Options) {
  if (Options.OptLevel)
    Options.Pipeline = getPipeline();
  return Options;
}

/// Compiles the modules on every core, largest first.
static Expected<ObjectFiles> compileModules(std::vector<OwnedModule> Modules,
                                            const CompileOptions &Options) {
  ObjectFiles Objects(Modules.size());
  std::vector<std::string> Failures(Modules.size());
  std::vector<std::pair<int64_t, size_t>> Order;
  for (auto [Index, Each] : enumerate(Modules))
    Order.push_back({-int64_t{Each.IR->getInstructionCount()}, Index});
  sort(Order);

  Progress Meter(Modules.size());
  DefaultThreadPool Pool;
  for (size_t Index : make_second_range(Order))
    Pool.async([&, Index] {
      OwnedModule Taken = std::move(Modules[Index]);
      raw_svector_ostream OS(Objects[Index]);
      Failures[Index] = toString(compileModule(*Taken.IR, withPipeline(Options),
                                               OutputKind::Object, OS));
      Meter.step();
    });
  Pool.wait();
  for (const std::string &Failure : Failures)
    if (!Failure.empty())
      return createStringError(Failure);
  return Objects;
}

/// Writes an archive of \p Objects, and of the objects and archives \p Others.
static Error writeArchive(StringRef Path, const ObjectFiles &Objects,
                          ArrayRef<std::string> Others) {
  std::deque<std::string> Owned;
  std::vector<MemoryBufferRef> Members;
  for (const auto &[Index, Object] : enumerate(Objects))
    Members.emplace_back(Object,
                         Owned.emplace_back((Others.empty() ? "core" : "ruby") +
                                            std::to_string(Index) + ".o"));
  for (const std::string &Other : Others) {
    if (Error E = readFile(Other).moveInto(Owned.emplace_back()))
      return E;
    MemoryBufferRef Contents(Owned.back(), sys::path::filename(Other));
    if (getOutputKind(Other) != OutputKind::Archive) {
      Members.push_back(Contents);
      continue;
    }
    Error Failure = Error::success();
    object::Archive Inner(Contents, Failure);
    if (Failure)
      return Failure;
    for (const object::Archive::Child &Member : Inner.children(Failure))
      Members.push_back(cantFail(Member.getMemoryBufferRef()));
    if (Failure)
      return Failure;
  }
  return writeLibrary(Path, Members);
}

Error compileCore(const Installation &Target, StringRef Output) {
  // This is done only once, so it can afford to check itself.
  Job Work;
  Work.VerifiesSSA = true;
  ModuleOptions Options{"", "mruby", {""}, 0, /*Splits=*/true};
  std::vector<OwnedModule> Modules;
  if (Error E =
          translate(Target.core(), Target, Work, Options).moveInto(Modules))
    return E;
  Expected<ObjectFiles> Objects = compileModules(std::move(Modules), {});
  return Objects ? writeArchive(Output, *Objects, {}) : Objects.takeError();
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

Error compile(const Installation &Target, const Job &Work) {
  OutputKind Kind = getOutputKind(Work.Output);
  if (Kind == OutputKind::Archive && Work.Entry.empty())
    return createStringError(
        "a library needs -B, to name the function that loads it");
  if (Kind == OutputKind::Executable && !Work.Entry.empty())
    return createStringError(
        "with -B, the output must end in .a, .o, .s or .ll");

  ModuleOptions Options;
  Options.Script = Work.Inputs.back();
  Options.Splits =
      Kind == OutputKind::Archive || Kind == OutputKind::Executable;
  std::deque<Installation::Bytecode> Loaded;
  std::vector<RiteFile> Files;
  for (const std::string &Input : Work.Inputs) {
    if (Error E = Target.load(Input).moveInto(Loaded.emplace_back()))
      return E;
    if (Error E =
            Target.read(Loaded.back().Rite).moveInto(Files.emplace_back()))
      return createStringError("cannot load '" + Input +
                               "': " + toString(std::move(E)));
    Options.ParsedNames.push_back(Loaded.back().ParsedNames);
  }

  Program Prog(std::move(Files), Target.library(),
               /*IsHosted=*/!Work.Entry.empty());
  std::vector<OwnedModule> Modules;
  if (Error E = translate(Prog, Target, Work, Options).moveInto(Modules))
    return E;
  if (!Options.Splits)
    return writeOutput(Work.Output, [&](raw_pwrite_stream &OS) {
      return compileModule(*Modules.front().IR, withPipeline(Work.Options),
                           Kind, OS);
    });
  Expected<ObjectFiles> Objects =
      compileModules(std::move(Modules), Work.Options);
  if (!Objects)
    return Objects.takeError();
  return Kind == OutputKind::Archive
             ? writeArchive(Work.Output, *Objects, Target.runtimeObjects())
             : link(Target, Work, *Objects);
}

} // namespace holdfast::mruby
