//===- Lower.cpp - The order of the steps ---------------------------------===//
//
// Every form of input is imported as SSA references, brought into canonical
// form, analysed, and handed to its strategy's lowering. docs/architecture.md
// gives the reasons.
//
//===----------------------------------------------------------------------===//

#include "Analysis/ReferenceKinds.h"
#include "IR/Diagnostics.h"
#include "IR/Lowered.h"
#include "IR/Operations.h"
#include "Target/Targets.h"
#include "Transforms/Lowerings.h"
#include "Transforms/Reports.h"
#include "Transforms/Shields.h"
#include "Transforms/StackMaps.h"
#include "Transforms/Transforms.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Transforms/Utils/Cloning.h"

using namespace llvm;

namespace holdfast {

Constant *LoweringContext::getEmpty(LLVMContext &Context) const {
  return ConstantExpr::getIntToPtr(
      ConstantInt::get(Type::getInt64Ty(Context), Language.EmptySlot),
      getReferenceType(Context));
}

namespace {

bool awaitsLowering(const Function &F) {
  return getStrategy(F) && !getLoweredStrategy(F);
}

using ModuleAction =
    function_ref<Error(ArrayRef<Function *>, const LoweringContext &)>;

/// Imports explicit statepoints, which hide their callees from the analysis of
/// call effects, and then hands \p Action the definitions that have a strategy,
/// if there are any.
Error withContext(Module &M, std::optional<Strategy> Only,
                  ModuleAction Action) {
  SmallVector<Function *> Functions;
  for (Function &F : M)
    if (!F.isDeclaration() && awaitsLowering(F) &&
        (!Only || getStrategy(F) == Only))
      Functions.push_back(&F);
  Expected<Facts> Language = Facts::read(M);
  if (!Language || Functions.empty())
    return Language.takeError();

  for (Function *F : Functions)
    importStatepoints(*F);
  keepPollSymbols(M, *Language);
  LoweringContext Context{std::move(*Language), CallEffects(M), {}};
  Context.SelfRooting = findSelfRooting(Functions, Context.Effects);
  return Action(Functions, Context);
}

Error forEachDefinition(
    Module &M, function_ref<void(Function &, const LoweringContext &)> Action) {
  return withContext(
      M, std::nullopt,
      [&](ArrayRef<Function *> Functions, const LoweringContext &Context) {
        for (Function *F : Functions)
          Action(*F, Context);
        return Error::success();
      });
}

/// The definitions without a strategy that may handle references all the same.
SmallVector<Function *> findPlainDefinitions(Module &M) {
  SmallVector<Function *> Functions;
  for (Function &F : M)
    if (!F.isDeclaration() && !F.hasGC() && !getLoweredStrategy(F) &&
        !F.hasFnAttribute(attr::InlineLate))
      Functions.push_back(&F);
  return Functions;
}

SmallVector<CallBase *> findSafepoints(Function &F,
                                       const CallEffects &Effects) {
  SmallVector<CallBase *> Calls;
  for (Instruction &I : instructions(F))
    if (Effects.isSafepoint(I))
      Calls.push_back(cast<CallBase>(&I));
  return Calls;
}

void holdArguments(ArrayRef<CallBase *> Safepoints) {
  for (CallBase *Call : Safepoints)
    if (!Call->isMustTailCall() && !calleeRootsArguments(*Call))
      for (Value *Argument : Call->args())
        if (!isa<Constant>(Argument) && holdsReference(Argument->getType()))
          holdAcross(*Call, Argument);
}

void exposeBases(Function &F, const LoweringContext &Context) {
  splitAggregates(F);
  rebaseDerivedPointers(F, Context);
}

/// Leaves in \p F no operation that was there only for the optimiser, and no
/// undefined reference that could reach a function with roots.
void unshield(Function &F, const LoweringContext &Context) {
  unshieldTailCalls(F);
  removePins(F);
  retypeIntegerAccesses(F);
  promoteReferenceAllocas(F);
  removeAnchors(F);
  defineReferences(F, Context);
}

/// Nothing scans the allocas of \p F, but their contents may be handed on.
void defineAllocas(Function &F, const LoweringContext &Context) {
  if (!Context.Language.NoUnions)
    initializeMemoryRoots(F, Context);
}

/// Brings \p F into canonical form, and returns the allocas to register.
SmallVector<AllocaInst *> canonicalize(Function &F,
                                       const LoweringContext &Context) {
  Strategy S = *getStrategy(F);
  expandPolls(F, Context.Language);
  canonicalizeControlFlow(F);
  markGuaranteedTailCalls(F);
  importGCRoots(F, Context, /*ReferencesOnly=*/false);
  unshield(F, Context);
  dropNeedlessBarriers(F, Context.Effects);
  SmallVector<CallBase *> Safepoints = findSafepoints(F, Context.Effects);
  if (Safepoints.empty()) {
    defineAllocas(F, Context);
    return {};
  }

  if (!Context.Language.NoAddressBits)
    recomputeAddressBits(F, Context);
  copyMemoryParameters(F);
  if (S == Strategy::Arena)
    holdArguments(Safepoints);
  else if (S == Strategy::Statepoint)
    simplifyCallsForStatepoints(Safepoints);
  exposeBases(F, Context);
  // Relocating on the way to a landing pad would take the pad's own value.
  demoteAcross(F, Context, [&](const CallBase &Call) {
    return Call.hasFnAttr(Attribute::ReturnsTwice) ||
           (S == Strategy::Statepoint && isa<InvokeInst>(Call));
  });
  if (S == Strategy::Arena)
    holdAllocaContents(F, Context);
  SmallVector<AllocaInst *> MemoryRoots = initializeMemoryRoots(F, Context);
  if (S == Strategy::Arena)
    MemoryRoots.clear();
  return MemoryRoots;
}

Liveness findLiveBases(Function &F, const LoweringContext &Context) {
  ReferenceKinds Kinds(F);
  return {F, Context.Effects, [&](const Value *V) { return Kinds.isBase(V); }};
}

/// What is known of a function's roots before any are placed.
struct FunctionRoots {
  SmallVector<AllocaInst *> InMemory;
  Liveness Live;
  /// Statepoints need none.
  std::optional<RootPlan> Plan;

  const RootPlan *getPlan() const { return Plan ? &*Plan : nullptr; }
};

constexpr RootPolicy GCRootPolicy = {/*ClearsDeadSlots=*/true,
                                     /*SpillsWhenCold=*/false,
                                     /*PushesOnEntry=*/true};

FunctionRoots analyze(Function &F, const LoweringContext &Context,
                      const LowerOptions &Options) {
  SmallVector<AllocaInst *> InMemory = canonicalize(F, Context);
  if (!Options.PlaceRoots)
    InMemory.clear();

  Strategy S = *getStrategy(F);
  bool FixedHomes = S == Strategy::Shadow && Context.Language.FixedHomes &&
                    !Options.UseLLVMShadowStack;
  ReferenceKinds Kinds(F);
  auto IsTracked = [&](const Value *V) {
    return Options.PlaceRoots && !isRootedElsewhere(*V) &&
           (FixedHomes ? Kinds.isWhole(V) : Kinds.isBase(V));
  };
  FunctionRoots Roots{std::move(InMemory),
                      Liveness(F, Context.Effects, IsTracked), std::nullopt};
  if (S == Strategy::Statepoint)
    return Roots;

  RootPolicy Policy;
  if (S == Strategy::Arena) {
    Policy.ClearsDeadSlots = false;
    Policy.SpareSlots = 1;
  } else if (Options.UseLLVMShadowStack) {
    Policy = GCRootPolicy;
  } else {
    Policy.PushesOnEntry = !Roots.InMemory.empty();
  }
  Roots.Plan = FixedHomes ? planFixedHomes(F, Roots.Live)
                          : planRoots(F, Roots.Live, Policy);
  return Roots;
}

void markLowered(Function &F) {
  F.addFnAttr(LoweredAttr, F.getGC());
  if (getStrategy(F) != Strategy::Statepoint || F.isDeclaration())
    F.clearGC();
}

Error lowerToLLVMShadowStack(Function &F, const LoweringContext &Context,
                             const FunctionRoots &Roots) {
  if (!Roots.InMemory.empty())
    return createErrorAt(*Roots.InMemory.front(),
                         "LLVM's shadow stack cannot hold this alloca");
  lowerToGCRoots(F, Context, *Roots.Plan);
  lowerOperations(F);
  F.setGC("shadow-stack");
  return Error::success();
}

Error lowerFunction(Function &F, const LoweringContext &Context,
                    const LowerOptions &Options) {
  if (F.isPresplitCoroutine())
    return createStringError("in function '" + F.getName() +
                             "': a coroutine must be split before it is "
                             "lowered; run a default pipeline first");
  FunctionRoots Roots = analyze(F, Context, Options);
  remarkOnRoots(F, Roots.Live, Roots.getPlan());
  dropFalsePromises(F, Roots.Live, !Roots.InMemory.empty());
  if (getStrategy(F) != Strategy::Arena)
    endVariablesAtSafepoints(F, Roots.Live);

  switch (*getStrategy(F)) {
  case Strategy::Shadow:
    if (Options.UseLLVMShadowStack)
      return lowerToLLVMShadowStack(F, Context, Roots);
    if (Error E = lowerToShadowStack(F, Context, *Roots.Plan, Roots.InMemory))
      return E;
    break;
  case Strategy::Statepoint:
    lowerToStatepoints(F, Roots.Live, Roots.InMemory);
    addStackMapConstructors(*F.getParent());
    break;
  case Strategy::Arena:
    if (Error E = lowerToArena(F, Context, *Roots.Plan))
      return E;
    releaseHolds(F);
    break;
  }
  lowerOperations(F);
  markLowered(F);
  return Error::success();
}

/// Both change which calls may collect, so this comes before any analysis.
void importBarriersAndPolls(Module &M) {
  importBarriers(M);
  insertPolls(M);
}

/// Keeps the optimiser from losing track of the references in \p F. That goes
/// for a function without a strategy too, which may be inlined into one with.
void shield(Function &F, const LoweringContext &Context) {
  shieldTailCalls(F);
  promoteReferenceAllocas(F);
  pinMemory(F);
  defineReferences(F, Context);
  anchorReferences(F, Context);
}

/// Keeps the optimiser from taking away what the frame of \p F relies on.
void shieldFrame(Function &F, const LoweringContext &Context) {
  // A function without a strategy would take this one's on inlining it, but not
  // its state or its place on the root stack.
  for (User *U : F.users())
    if (auto *Call = dyn_cast<CallBase>(U))
      if (Call->getCalledFunction() == &F && !Call->getFunction()->hasGC())
        Call->setIsNoInline();

  auto IsState = [](Instruction &I) {
    return getOperationCalled(&I) == Operation::State;
  };
  if (findSafepoints(F, Context.Effects).empty() ||
      any_of(F.getEntryBlock(), IsState))
    return;
  IRBuilder<> B(&*F.getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
  for (Argument &A : F.args())
    if (F.getAttributes().hasParamAttr(A.getArgNo(), attr::State))
      createOperation(B, Operation::State, &A);
}

} // namespace

void setNonIntegral(Module &M, bool NonIntegral) {
  constexpr StringLiteral Clause = "-ni:1";
  StringRef Layout = M.getDataLayoutStr();
  if (NonIntegral &&
      !M.getDataLayout().isNonIntegralAddressSpace(ReferenceAddressSpace))
    M.setDataLayout(((Layout.empty() ? "e" : Layout) + Clause).str());
  else if (!NonIntegral && Layout.consume_back(Clause))
    M.setDataLayout(Layout == "e" ? "" : Layout.str());
}

Error prepareModule(Module &M) {
  importBarriersAndPolls(M);
  for (Function &F : M) {
    if (std::optional<Operation> Op = getOperation(F))
      declareOperation(M, *Op);
    if (F.hasFnAttribute(attr::InlineLate)) {
      F.removeFnAttr(Attribute::AlwaysInline);
      F.addFnAttr(Attribute::NoInline);
    }
  }
  return withContext(
      M, std::nullopt,
      [&](ArrayRef<Function *> Functions, const LoweringContext &Context) {
        setNonIntegral(M, true);
        exposeMemoryToSafepoints(M, Context.Effects);
        for (Function *F : Functions) {
          importGCRoots(*F, Context, /*ReferencesOnly=*/true);
          shieldCoroutine(*F, Context);
          shieldFrame(*F, Context);
          shield(*F, Context);
        }
        for (Function *F : findPlainDefinitions(M))
          shield(*F, Context);
        return Error::success();
      });
}

Error lowerModule(Module &M, const LowerOptions &Options) {
  auto Lower = [&](ArrayRef<Function *> Functions,
                   const LoweringContext &Context) {
    for (Function *F : findPlainDefinitions(M)) {
      unshield(*F, Context);
      defineAllocas(*F, Context);
    }
    Error Problems = Error::success();
    for (Function *F : Functions)
      Problems =
          joinErrors(std::move(Problems), lowerFunction(*F, Context, Options));
    return Problems;
  };
  bool HadWork =
      any_of(M, awaitsLowering) && isSupportedTarget(M.getTargetTriple());
  importBarriersAndPolls(M);
  if (HadWork && !Options.UseLLVMShadowStack &&
      Options.Only.value_or(Strategy::Shadow) == Strategy::Shadow)
    moveRecursionIntoRegister(M);
  if (Error E = withContext(M, Options.Only, Lower))
    return E;

  for (Function &F : M) {
    if (!getStrategy(F)) {
      unshieldTailCalls(F);
      lowerOperations(F);
    } else if (F.isDeclaration()) {
      markLowered(F);
    }
  }
  for (Function &F : make_early_inc_range(M))
    if (getOperation(F) && F.use_empty())
      F.eraseFromParent();
  if (HadWork && none_of(M, awaitsLowering)) {
    setNonIntegral(M, false);
    legalizeRegisterConvention(M);
  }
  return Error::success();
}

Error printRoots(const Module &M, raw_ostream &OS) {
  std::unique_ptr<Module> Copy = CloneModule(M);
  importBarriersAndPolls(*Copy);
  return forEachDefinition(*Copy,
                           [&](Function &F, const LoweringContext &Context) {
                             FunctionRoots Roots = analyze(F, Context, {});
                             printRoots(F, Roots.Live, Roots.getPlan(), OS);
                             for (AllocaInst *Alloca : Roots.InMemory) {
                               OS << "  throughout: the references in ";
                               Alloca->printAsOperand(OS, /*PrintType=*/false);
                               OS << '\n';
                             }
                           });
}

/// Applies \p Convert to each function, with what is live across its
/// safepoints.
static Error convertModule(
    Module &M,
    function_ref<void(Function &, const LoweringContext &, const Liveness &)>
        Convert) {
  return forEachDefinition(M, [&](Function &F, const LoweringContext &Context) {
    canonicalizeControlFlow(F);
    promoteReferenceAllocas(F);
    defineReferences(F, Context);
    exposeBases(F, Context);
    Convert(F, Context, findLiveBases(F, Context));
  });
}

Error convertToGCRoots(Module &M) {
  return convertModule(
      M, [](Function &F, const LoweringContext &Context, const Liveness &Live) {
        lowerToGCRoots(F, Context, planRoots(F, Live, GCRootPolicy));
        for (Instruction &I : instructions(F))
          I.setMetadata(RootMetadata, nullptr);
      });
}

Error convertToStatepoints(Module &M) {
  return convertModule(
      M, [](Function &F, const LoweringContext &, const Liveness &Live) {
        wrapInStatepoints(F, Live);
      });
}

} // namespace holdfast
