//===- mini.cpp - Interprets or compiles a mini program -------------------===//

#include "Driver/Compile.h"
#include "Mini/IRGen.h"
#include "Mini/Interpreter.h"
#include "Mini/Optimizer.h"
#include "Mini/Resolver.h"
#include "Target/Targets.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/InitLLVM.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/thread.h"

using namespace llvm;
using namespace holdfast;

namespace {

enum class Lowering { Shadow, Statepoint, LLVMShadowStack };

struct CommandLine {
  cl::OptionCategory Category{"mini options"};
  cl::SubCommand Run{"run", "Interpret a program"};
  cl::SubCommand Compile{"compile", "Compile a program to native code"};

  cl::opt<std::string> Input{cl::Positional,   cl::Required,
                             cl::desc("FILE"), cl::sub(Run),
                             cl::sub(Compile), cl::cat(Category)};
  cl::list<std::string> Integers{cl::ConsumeAfter, cl::desc("[INT...]"),
                                 cl::sub(Run), cl::cat(Category)};

  CommonFlags Common{Category, Compile};
  cl::opt<std::string> Target{
      "target", cl::desc("The target (default: the host)"),
      cl::value_desc("triple"), cl::sub(Compile), cl::cat(Category)};
  cl::opt<bool> Polls{
      "polls", cl::desc("Poll in loops and recursion, as threads would need"),
      cl::sub(Compile), cl::cat(Category)};
  cl::opt<Lowering> GC{
      "gc", cl::desc("Where the collector finds the roots"), cl::sub(Compile),
      cl::cat(Category),
      cl::values(clEnumValN(Lowering::Shadow, "shadow",
                            "On Holdfast's shadow stack (default)"),
                 clEnumValN(Lowering::Statepoint, "statepoint",
                            "In machine frames, by stack maps"),
                 clEnumValN(Lowering::LLVMShadowStack, "llvm-shadow-stack",
                            "On LLVM's shadow stack, as a baseline"))};
};

void interpret(const mini::Program &Prog, const CommandLine &Flags) {
  mini::setSourceName(Prog.SourceName.c_str());
  mini::Arguments Args;
  for (const std::string &Text : Flags.Integers)
    Args.add(Text.c_str());
  mini::interpret(Prog, Args);
}

Expected<std::string> findRuntime(const char *Argv0, const Toolchain &Tools) {
  SmallString<128> Path(sys::fs::getMainExecutable(
      Argv0, reinterpret_cast<void *>(&findRuntime)));
  sys::path::append(Path, "../../lib", Tools.Folder, "gc_runtime.o");
  sys::path::remove_dots(Path, /*remove_dot_dot=*/true);
  if (!Tools.Folder.empty() && !sys::fs::exists(Path))
    return createStringError("there is no runtime for " + Tools.Folder +
                             "; on Debian, install the package " +
                             Tools.CXXPackage +
                             ", and configure and build Holdfast again");
  return std::string(Path);
}

Error compile(mini::Program &Prog, const CommandLine &Flags,
              const char *Argv0) {
  CompileOptions Options = Flags.Common.getOptions();
  Options.Triple = Flags.Target;
  Options.UseLLVMShadowStack = Flags.GC == Lowering::LLVMShadowStack;

  StringRef Output = Flags.Common.getOutput();
  if (Output.empty())
    Output = "-";
  OutputKind Kind = Output != "-"     ? getOutputKind(Output)
                    : Options.NoLower ? OutputKind::IR
                                      : OutputKind::Assembly;
  if (Kind == OutputKind::Archive)
    return createStringError(Output + ": a mini program cannot be a library");
  if (Error Failure = checkOutputIsNoInput(Output, Prog.SourceName))
    return Failure;

  LLVMContext Context;
  Module M(Prog.SourceName, Context);
  if (Error Failure = setTarget(M, Options))
    return Failure;
  bool Fast = Options.OptLevel > 0;
  if (Fast)
    mini::optimize(Prog);
  mini::splitTopLevel(Prog);
  Strategy GC = Flags.GC == Lowering::Statepoint ? Strategy::Statepoint
                                                 : Strategy::Shadow;
  mini::generateIR(Prog, {GC, Fast, Flags.Polls}, M);

  if (Kind != OutputKind::Executable)
    return writeOutput(Output, [&](raw_pwrite_stream &OS) {
      return compileModule(M, Options, Kind, OS);
    });
  Expected<Toolchain> Tools = findToolchain(Triple(Options.Triple));
  if (!Tools)
    return Tools.takeError();
  Expected<std::string> Runtime = findRuntime(Argv0, *Tools);
  if (!Runtime)
    return Runtime.takeError();
  SmallString<0> Object;
  raw_svector_ostream OS(Object);
  if (Error Failure = compileModule(M, Options, OutputKind::Object, OS))
    return Failure;
  return linkExecutable(Output, Object.str(), *Runtime, Tools->CXX,
                        Tools->CXXPackage);
}

Error runCommand(const CommandLine &Flags, const char *Argv0) {
  if (!Flags.Run && !Flags.Compile)
    return createStringError("expected 'run' or 'compile'; see 'mini --help'");
  Expected<mini::Source> File = mini::Source::read(Flags.Input);
  if (!File)
    return File.takeError();
  Expected<std::unique_ptr<mini::Program>> Prog = mini::resolve(*File);
  if (!Prog)
    return Prog.takeError();
  if (Flags.Compile)
    return compile(**Prog, Flags, Argv0);
  interpret(**Prog, Flags);
  return Error::success();
}

} // namespace

int main(int Argc, char **Argv) {
  InitLLVM Init(Argc, Argv);
  CommandLine Flags;
  for (cl::SubCommand *Command :
       {&cl::SubCommand::getTopLevel(), &Flags.Run, &Flags.Compile})
    cl::HideUnrelatedOptions(Flags.Category, *Command);
  cl::ParseCommandLineOptions(Argc, Argv, "The mini language\n");

  // Every stage recurses as deeply as the program nests.
  constexpr std::optional<unsigned> StackBytes = 128 << 20;
  int Status = EXIT_SUCCESS;
  llvm::thread(StackBytes, [&] {
    handleAllErrors(runCommand(Flags, Argv[0]), [&](const ErrorInfoBase &E) {
      if (!E.isA<mini::SourceError>())
        errs() << "mini: error: ";
      errs() << E.message() << '\n';
      Status = EXIT_FAILURE;
    });
  }).join();
  return Status;
}
