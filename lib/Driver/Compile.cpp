//===- Compile.cpp - From a front end's module to code --------------------===//

#include "Driver/Compile.h"
#include "Driver/Passes.h"
#include "Target/Targets.h"
#include "Verify/Verify.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/IR/DiagnosticPrinter.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/IR/Verifier.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Passes/StandardInstrumentations.h"
#include "llvm/Target/TargetMachine.h"
#include "llvm/TargetParser/Host.h"
#include <mutex>

using namespace llvm;

namespace holdfast {
namespace {

/// While it exists, gathers the errors that LLVM reports through a context.
class ErrorCollector {
public:
  explicit ErrorCollector(LLVMContext &Context)
      : Context(Context), Previous(Context.getDiagnosticHandler()) {
    Context.setDiagnosticHandler(std::make_unique<Handler>(*this));
  }
  ~ErrorCollector() { Context.setDiagnosticHandler(std::move(Previous)); }

  Error take() {
    if (Messages.empty())
      return Error::success();
    return createStringError(join(std::exchange(Messages, {}), "\n"));
  }

private:
  struct Handler : DiagnosticHandler {
    explicit Handler(ErrorCollector &Owner) : Owner(Owner) {}

    bool handleDiagnostics(const DiagnosticInfo &Info) override {
      if (Info.getSeverity() != DS_Error)
        return Owner.Previous->handleDiagnostics(Info);
      raw_string_ostream OS(Owner.Messages.emplace_back());
      DiagnosticPrinterRawOStream Printer(OS);
      Info.print(Printer);
      return true;
    }
    bool isPassedOptRemarkEnabled(StringRef Pass) const override {
      return Owner.Previous->isPassedOptRemarkEnabled(Pass);
    }

    ErrorCollector &Owner;
  };

  LLVMContext &Context;
  std::unique_ptr<DiagnosticHandler> Previous;
  std::vector<std::string> Messages;
};

Expected<const Target &> loadBackEnd(const Processor &Machine,
                                     const Triple &Name) {
  static std::mutex Registry;
  std::lock_guard Lock(Registry);
  initialize();
  std::string Problem;
  if (!TargetRegistry::lookupTarget(Name, Problem))
    Machine.Initialize();
  if (const Target *BackEnd = TargetRegistry::lookupTarget(Name, Problem))
    return *BackEnd;
  return createStringError("this LLVM cannot compile for '" + Name.str() + "'");
}

Expected<std::unique_ptr<TargetMachine>>
configureTarget(Module &M, const CompileOptions &Options) {
  Triple Given(Options.Triple.empty() ? sys::getDefaultTargetTriple()
                                      : Options.Triple);
  Expected<const TargetInfo &> Row = findTarget(Given);
  if (!Row)
    return Row.takeError();
  Triple Name(Given.normalize());
  Expected<const Target &> BackEnd = loadBackEnd(Row->Machine, Name);
  if (!BackEnd)
    return BackEnd.takeError();

  TargetOptions Settings;
  Settings.UseInitArray = true;
  Settings.MCOptions.AsmVerbose = true;
  CodeGenOptLevel Level = Options.CodeGenLevel.value_or(
      Options.OptLevel == 0 ? CodeGenOptLevel::None : CodeGenOptLevel::Default);
  std::unique_ptr<TargetMachine> Machine(BackEnd->createTargetMachine(
      Name, Row->Machine.CPU, "", Settings, Reloc::PIC_, std::nullopt, Level));
  M.setTargetTriple(Name);
  M.setDataLayout(Machine->createDataLayout());
  return Machine;
}

Error convertRoots(Module &M, RootForm Form) {
  if (Form == RootForm::SSA)
    return Error::success();
  if (Error E = checkInput(M))
    return E;
  return Form == RootForm::GCRoot ? convertToGCRoots(M)
                                  : convertToStatepoints(M);
}

Error optimizeAndLower(Module &M, TargetMachine &Machine,
                       const CompileOptions &Options) {
  std::string Pipeline = Options.Pipeline;
  if (Pipeline.empty())
    Pipeline = Options.OptLevel == 0 ? "default<O0>" : "default<O2>";
  if (Error E = runPipeline(M, &Machine, Pipeline))
    return E;
  if (Error E = checkAndLower(M, {std::nullopt, !Options.UnsafeNoRoots,
                                  Options.UseLLVMShadowStack}))
    return E;
  M.setDataLayout(Machine.createDataLayout());
  if (Error E = verifyIR(M, "root placement"))
    return E;
  return Options.UnsafeNoRoots ? Error::success() : verifyRoots(M);
}

void shareInternalFunctions(Module &M, StringRef Family) {
  for (Function &F : M) {
    if (!F.hasLocalLinkage())
      continue;
    F.setName(F.getName() + "." + Family);
    F.setLinkage(GlobalValue::LinkOnceODRLinkage);
    F.setVisibility(GlobalValue::HiddenVisibility);
    F.setComdat(M.getOrInsertComdat(F.getName()));
  }
}

Error emitCode(Module &M, TargetMachine &Machine, CodeGenFileType Type,
               raw_pwrite_stream &OS) {
  legacy::PassManager Passes;
  Passes.add(new TargetLibraryInfoWrapperPass(M.getTargetTriple()));
  if (Machine.addPassesToEmitFile(Passes, OS, nullptr, Type))
    return createStringError("the target cannot emit this kind of file");
  ErrorCollector Errors(M.getContext());
  Passes.run(M);
  return Errors.take();
}

} // namespace

Error verifyIR(const Module &M, StringRef Origin) {
  std::string Problems;
  raw_string_ostream OS(Problems);
  if (verifyModule(M, &OS))
    return createStringError("invalid IR from " + Origin + ":\n" + Problems);
  return Error::success();
}

Error runPipeline(Module &M, TargetMachine *Machine, StringRef Pipeline) {
  PipelineTuningOptions Tuning;
  // Vectors of references cost more to root than they save.
  Tuning.SLPVectorization = false;
  PassInstrumentationCallbacks Callbacks;
  OptNoneInstrumentation SkipOptNone(/*DebugLogging=*/false);
  SkipOptNone.registerCallbacks(Callbacks);
  PassBuilder PB(Machine, Tuning, std::nullopt, &Callbacks);
  registerPasses(PB);

  LoopAnalysisManager Loops;
  FunctionAnalysisManager Functions;
  CGSCCAnalysisManager CallGraph;
  ModuleAnalysisManager Modules;
  PB.registerModuleAnalyses(Modules);
  PB.registerCGSCCAnalyses(CallGraph);
  PB.registerFunctionAnalyses(Functions);
  PB.registerLoopAnalyses(Loops);
  PB.crossRegisterProxies(Loops, Functions, CallGraph, Modules);

  ModulePassManager Passes;
  // A default pipeline has this at its start already.
  if (!Pipeline.starts_with("default<"))
    cantFail(PB.parsePassPipeline(Passes, "holdfast-prepare"));
  if (Error E = PB.parsePassPipeline(Passes, Pipeline))
    return E;
  ErrorCollector Errors(M.getContext());
  Passes.run(M, Modules);
  return Errors.take();
}

CommonFlags::CommonFlags(cl::OptionCategory &Category, cl::SubCommand &Command)
    : OptLevel(cl::desc("Optimisation level:"), cl::init(O2),
               cl::values(clEnumVal(O0, "No optimisation"),
                          clEnumVal(O2, "Optimise (default)")),
               cl::cat(Category), cl::sub(Command)),
      Output("o", cl::desc("The output; its ending chooses its kind"),
             cl::value_desc("file"), cl::cat(Category), cl::sub(Command)),
      Roots("roots", cl::desc("The form in which references are handed over"),
            cl::init(RootForm::SSA),
            cl::values(
                clEnumValN(RootForm::SSA, "ssa", "SSA values (default)"),
                clEnumValN(RootForm::GCRoot, "gcroot", "llvm.gcroot slots"),
                clEnumValN(RootForm::Statepoint, "statepoint",
                           "Explicit gc.statepoint calls")),
            cl::cat(Category), cl::sub(Command)),
      NoLower("no-lower",
              cl::desc("Write the IR before optimisation and rooting"),
              cl::cat(Category), cl::sub(Command)),
      UnsafeNoRoots("unsafe-no-roots",
                    cl::desc("Place no roots, to see a test fail without them"),
                    cl::cat(Category), cl::sub(Command)) {
  cl::SetVersionPrinter([](raw_ostream &OS) {
    OS << "Holdfast " HOLDFAST_VERSION ", with LLVM " LLVM_VERSION_STRING "\n";
  });
}

CompileOptions CommonFlags::getOptions() const {
  CompileOptions Options;
  Options.OptLevel = OptLevel;
  Options.Roots = Roots;
  Options.NoLower = NoLower;
  Options.UnsafeNoRoots = UnsafeNoRoots;
  return Options;
}

Error setTarget(Module &M, const CompileOptions &Options) {
  return configureTarget(M, Options).takeError();
}

Error compileModule(Module &M, const CompileOptions &Options, OutputKind Kind,
                    raw_pwrite_stream &OS) {
  if (Options.NoLower && Kind != OutputKind::IR)
    return createStringError(
        "--no-lower writes IR: the output must end in .ll");
  Expected<std::unique_ptr<TargetMachine>> Machine =
      configureTarget(M, Options);
  if (!Machine)
    return Machine.takeError();
  if (Error E = verifyIR(M, "the front end"))
    return E;
  if (Error E = convertRoots(M, Options.Roots))
    return E;
  if (!Options.NoLower)
    if (Error E = optimizeAndLower(M, **Machine, Options))
      return E;

  if (Kind == OutputKind::IR) {
    M.print(OS, nullptr);
    return Error::success();
  }
  inlineLateHelpers(M);
  if (!Options.Family.empty())
    shareInternalFunctions(M, Options.Family);
  return emitCode(M, **Machine,
                  Kind == OutputKind::Assembly ? CodeGenFileType::AssemblyFile
                                               : CodeGenFileType::ObjectFile,
                  OS);
}

} // namespace holdfast
