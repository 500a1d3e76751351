//===- Passes.cpp - Holdfast in LLVM's pass manager -----------------------===//

#include "Driver/Passes.h"
#include "IR/Lowered.h"
#include "IR/Strategies.h"
#include "Verify/Verify.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Transforms/Scalar/SROA.h"
#include "llvm/Transforms/Utils/Cloning.h"

using namespace llvm;

namespace holdfast {
namespace {

template <Error (*Run)(Module &)> Error checkAnd(Module &M) {
  if (Error E = checkInput(M))
    return E;
  return Run(M);
}

Error prepareInLinker(Module &M) {
  if (!needsLowering(M))
    return Error::success();
  unpackInLinker(M);
  return checkAndPrepare(M);
}

Error restoreLayout(Module &M) {
  if (needsLowering(M))
    setNonIntegral(M, false);
  return Error::success();
}

Error pack(Module &M) {
  return needsLowering(M) ? packForLinker(M) : Error::success();
}

Error print(Module &M) { return printRoots(M, errs()); }

template <Strategy S> Error lowerOnly(Module &M) {
  return checkAndLower(M, {S});
}

struct ModuleAction {
  StringLiteral Name;
  Error (*Run)(Module &);
  bool Changes = true;
};

constexpr ModuleAction Prepare = {"holdfast-prepare", checkAndPrepare};
constexpr ModuleAction RestoreLayout = {"holdfast-restore-layout",
                                        restoreLayout};
constexpr ModuleAction Pack = {"holdfast-before-link", pack};
constexpr ModuleAction Unpack = {"holdfast-prepare<in-linker>",
                                 prepareInLinker};
constexpr ModuleAction Finish = {"holdfast-finish", finishModule};
constexpr ModuleAction Actions[] = {
    Prepare,
    RestoreLayout,
    Pack,
    Unpack,
    Finish,
    {"holdfast-lower", [](Module &M) { return checkAndLower(M, {}); }},
    {"holdfast-lower<unsafe-no-roots>",
     [](Module &M) {
       return checkAndLower(M, {std::nullopt, /*PlaceRoots=*/false});
     }},
    {"holdfast-shadow-stack", lowerOnly<Strategy::Shadow>},
    {"holdfast-statepoints", lowerOnly<Strategy::Statepoint>},
    {"holdfast-arena-protect", lowerOnly<Strategy::Arena>},
    {"holdfast-convert<gcroot>", checkAnd<convertToGCRoots>},
    {"holdfast-convert<statepoint>", checkAnd<convertToStatepoints>},
    {"holdfast-verify", [](Module &M) { return verifyRoots(M); }, false},
    {"print<holdfast-roots>", checkAnd<print>, false},
};

struct HoldfastPass : PassInfoMixin<HoldfastPass> {
  explicit HoldfastPass(ModuleAction Action) : Action(Action) {}

  PreservedAnalyses run(Module &M, ModuleAnalysisManager &) const {
    // After an error, each later pass would only report it again.
    if (M.getContext().getDiagHandlerPtr()->HasErrors)
      return PreservedAnalyses::all();
    if (Error E = Action.Run(M))
      M.getContext().emitError(toString(std::move(E)));
    return Action.Changes ? PreservedAnalyses::none()
                          : PreservedAnalyses::all();
  }
  void printPipeline(raw_ostream &OS,
                     function_ref<StringRef(StringRef)>) const {
    OS << Action.Name;
  }
  static bool isRequired() { return true; }

  ModuleAction Action;
};

struct HoldfastFoldPass : PassInfoMixin<HoldfastFoldPass> {
  static constexpr StringLiteral Name = "holdfast-fold";

  static PreservedAnalyses run(Function &F, FunctionAnalysisManager &Analyses) {
    if (F.getContext().getDiagHandlerPtr()->HasErrors)
      return PreservedAnalyses::all();
    bool Released = releasePins(F);
    if (Released)
      SROAPass(SROAOptions::PreserveCFG).run(F, Analyses);
    bool Pruned = prunePolls(F);
    return foldOperations(F) || Released || Pruned
               ? PreservedAnalyses::allInSet<CFGAnalyses>()
               : PreservedAnalyses::all();
  }
  static void printPipeline(raw_ostream &OS,
                            function_ref<StringRef(StringRef)>) {
    OS << Name;
  }
};

} // namespace

void initialize() {
  registerStrategies();
  registerStackMapPrinter();
}

void registerPasses(PassBuilder &PB) {
  using Elements = ArrayRef<PassBuilder::PipelineElement>;
  PB.registerPipelineParsingCallback(
      [](StringRef Name, ModulePassManager &Passes, Elements) {
        for (const ModuleAction &Action : Actions)
          if (Name == Action.Name) {
            Passes.addPass(HoldfastPass(Action));
            return true;
          }
        return false;
      });
  PB.registerPipelineParsingCallback(
      [](StringRef Name, FunctionPassManager &Passes, Elements) {
        if (Name == HoldfastFoldPass::Name)
          Passes.addPass(HoldfastFoldPass());
        return Name == HoldfastFoldPass::Name;
      });
  PB.registerPipelineStartEPCallback(
      [](ModulePassManager &Passes, OptimizationLevel) {
        Passes.addPass(HoldfastPass(Prepare));
      });
  PB.registerFullLinkTimeOptimizationEarlyEPCallback(
      [](ModulePassManager &Passes, OptimizationLevel) {
        Passes.addPass(HoldfastPass(Unpack));
      });
  PB.registerFullLinkTimeOptimizationLastEPCallback(
      [](ModulePassManager &Passes, OptimizationLevel) {
        Passes.addPass(HoldfastPass(Finish));
      });
  PB.registerPipelineEarlySimplificationEPCallback(
      [](ModulePassManager &Passes, OptimizationLevel,
         ThinOrFullLTOPhase Phase) {
        if (Phase == ThinOrFullLTOPhase::ThinLTOPostLink)
          Passes.addPass(HoldfastPass(Unpack));
      });
  PB.registerOptimizerLastEPCallback([](ModulePassManager &Passes,
                                        OptimizationLevel,
                                        ThinOrFullLTOPhase Phase) {
    if (Phase == ThinOrFullLTOPhase::ThinLTOPreLink ||
        Phase == ThinOrFullLTOPhase::FullLTOPreLink)
      Passes.addPass(HoldfastPass(Pack));
    Passes.addPass(HoldfastPass(
        Phase == ThinOrFullLTOPhase::ThinLTOPostLink ? Finish : RestoreLayout));
  });
  PB.registerPeepholeEPCallback(
      [](FunctionPassManager &Passes, OptimizationLevel) {
        Passes.addPass(HoldfastFoldPass());
      });
}

Error checkAndPrepare(Module &M) {
  if (Error E = importAnnotations(M))
    return E;
  if (Error E = checkInput(M))
    return E;
  // Nothing is shielded in a module without a strategy, so look at it now.
  if (!needsLowering(M))
    if (Error E = checkRootable(M))
      return E;
  return prepareModule(M);
}

Error checkAndLower(Module &M, const LowerOptions &Options) {
  if (Error E = checkInput(M))
    return E;
  Error Unrootable = checkRootable(M);
  return joinErrors(lowerModule(M, Options), std::move(Unrootable));
}

void inlineLateHelpers(Module &M) {
  SmallVector<Function *> Helpers;
  for (Function &F : M)
    if (!F.isDeclaration() && F.hasFnAttribute(attr::InlineLate))
      Helpers.push_back(&F);

  // Each helper is taken once, which ends recursion. What it calls is either
  // inlined into it already, or is inlined later wherever it has gone.
  for (Function *Helper : Helpers) {
    SmallVector<CallBase *> Calls;
    for (Use &U : Helper->uses())
      if (auto *Call = dyn_cast<CallBase>(U.getUser()))
        if (Call->isCallee(&U) && Call->getCalledFunction() &&
            Call->getFunction() != Helper &&
            !Call->getAttributes().hasFnAttr(Attribute::NoInline))
          Calls.push_back(Call);
    for (CallBase *Call : Calls) {
      InlineFunctionInfo Info;
      InlineFunction(*Call, Info);
    }
    if (Helper->use_empty() && Helper->isDiscardableIfUnused())
      Helper->eraseFromParent();
  }
}

Error finishModule(Module &M) {
  if (Error E = importAnnotations(M))
    return E;
  // What was lowered earlier may have been optimised since, past recognition.
  bool Verifies = needsLowering(M);
  if (Error E = checkAndLower(M, {}))
    return E;
  if (Verifies)
    if (Error E = verifyRoots(M))
      return E;
  inlineLateHelpers(M);
  return Error::success();
}

bool needsLowering(const Module &M) {
  return any_of(M, [](const Function &F) {
    return !F.isDeclaration() && getStrategy(F) && !getLoweredStrategy(F);
  });
}

} // namespace holdfast
