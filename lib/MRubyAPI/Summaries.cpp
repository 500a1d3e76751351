//===- Summaries.cpp - The effects of every call in a module --------------===//

#include "MRubyAPI/Summaries.h"
#include "MRubyAPI/Fate.h"
#include "MRubyAPI/Growth.h"
#include "llvm/ADT/DepthFirstIterator.h"
#include "llvm/ADT/SCCIterator.h"
#include "llvm/Analysis/CallGraph.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace holdfast::mrubyapi {

//===-- Summarising one function ------------------------------------------===//

static SmallVector<ReturnInst *, 2> returnsOf(Function &F) {
  SmallVector<ReturnInst *, 2> Returns;
  for (BasicBlock &BB : F)
    if (auto *Return = dyn_cast<ReturnInst>(BB.getTerminator()))
      Returns.push_back(Return);
  return Returns;
}

static void summariseCalls(const Flow &Values, Effects &E) {
  Function &F = Values.function();
  df_iterator_default_set<BasicBlock *> Returning;
  for (ReturnInst *Return : returnsOf(F))
    for ([[maybe_unused]] BasicBlock *BB :
         inverse_depth_first_ext(Return->getParent(), Returning))
      ;

  for (Instruction &I : instructions(F)) {
    if (const Value *Index = Values.restoredIndex(I)) {
      if (const auto *A = dyn_cast<Argument>(Index))
        E.Arguments[A->getArgNo()] |= RestoredTo;
      else
        E.RestoresOuter |= isa<LoadInst>(Index) && !Values.saveBit(Index);
    }
    auto *Call = dyn_cast<CallBase>(&I);
    if (!Call)
      continue;
    const Effects &Callee = Values.effects(*Call);
    E.Worst = std::max(E.Worst, Returning.contains(I.getParent())
                                    ? Callee.Worst
                                    : std::min(Callee.Worst, Hazard::Raises));
    E.Closes |= Callee.Closes;
  }
  for (Instruction *Save : Values.saves())
    E.SavesOuter |= any_of(Save->users(), [&](User *U) {
      return isa<ReturnInst, StoreInst>(U) &&
             !Values.restoredIndex(*cast<Instruction>(U));
    });
}

static void summariseParameters(const Flow &Values, Effects &E) {
  auto Add = [&](const Value *V, unsigned Roles) {
    if (const auto *A = dyn_cast_or_null<Argument>(Values.holderOf(V)))
      E.Arguments[A->getArgNo()] |= Roles;
  };
  for (Instruction &I : instructions(Values.function())) {
    if (auto *Call = dyn_cast<CallBase>(&I)) {
      for (Use &U : Call->args()) {
        unsigned Roles = Values.effects(*Call).roles(U.getOperandNo());
        Add(U, Roles & (Kept | Published | Unlinked));
        if (isa<Argument>(U))
          Add(U, Roles & (State | SetUnrooted | SetRemoved));
      }
    } else if (auto *Store = dyn_cast<StoreInst>(&I)) {
      Add(Store->getValueOperand(), Published);
      if (isInBufferOf("RArray", Store->getPointerOperand()) ||
          (Values.layout().carriesValue(Store) &&
           structOfField(Store->getPointerOperand()).empty()))
        Add(Store->getPointerOperand(), Unlinked);
    } else if (structOfField(&I) == "mrb_state" &&
               isa<Argument>(I.getOperand(0))) {
      Add(&I, State);
    }
  }
  for (Argument &A : Values.function().args()) {
    if (!Values.holderOf(&A) || (E.roles(A.getArgNo()) & State))
      continue;
    Fate IfRemoved = follow(Values, &A, Source::Removed);
    if (IfRemoved.IsStored)
      Add(&A, Stored);
    if (IfRemoved.Lost)
      Add(&A, follow(Values, &A, Source::Element).Lost
                  ? UsedLate | UsedAfterRuby
                  : UsedLate);
  }
}

/// The source of a value that is from \p A on some paths and \p B on others.
static Source merge(Source A, Source B) {
  auto [Low, High] = std::minmax(A, B);
  bool InArena = High == Source::Fresh || High == Source::Rooted;
  return InArena && (Low == Source::Stable || Low == Source::Slot)
             ? Source::Unknown
             : High;
}

/// What keeps the value of \p Origin alive once the function has returned it.
static Source sourceForCaller(const Flow &Values, Value *Origin) {
  Source From = Values.origins().lookup(Origin);
  if (From == Source::Local || isa<Argument>(Origin))
    return Source::Slot;
  if (From <= Source::Stable)
    return From;
  Fate Outcome = follow(Values, Origin, From);
  if (Outcome.ReturnedLoose)
    return Source::Removed;
  if (Outcome.IsStored)
    return Source::Slot;
  if (From == Source::Removed)
    return Source::Rooted;
  return From == Source::Fresh && !Values.isPrivate(Origin) ? Source::Rooted
                                                            : From;
}

static void summariseResult(const Flow &Values, Effects &E) {
  SmallVector<ReturnInst *, 2> Returns = returnsOf(Values.function());
  for (ReturnInst *Return : Returns) {
    if (!Return->getNumOperands())
      return;
    Value *Returned = Return->getReturnValue();
    if (Returns.size() == 1 && Values.saveBit(Returned)) {
      E.Result = Source::ArenaIndex;
      return;
    }
    Value *Holder = Values.holderUsedBy(Return->getOperandUse(0));
    if (!Holder)
      continue;
    E.Interior |= Values.isInterior(Returned);
    if (auto *A = dyn_cast<Argument>(Holder); A && Returns.size() == 1) {
      E.Result = Source::Argument;
      E.Arguments[A->getArgNo()] |= Subject;
      return;
    }
    for (Value *Origin : Values.originsOf(Holder)) {
      // A pointer parameter need not be an object at all.
      if (isa<Argument>(Origin) && Returned->getType()->isPointerTy() &&
          !Values.layout().carriesValue(Origin))
        E.Interior = true;
      Source From = sourceForCaller(Values, Origin);
      E.Result = merge(E.Result, From);
      if (From == Source::Element && !E.find(Subject))
        if (auto *A = dyn_cast_or_null<Argument>(
                Values.containerOf(*cast<Instruction>(Origin))))
          E.Arguments[A->getArgNo()] |= Subject;
    }
  }
}

static void summariseOutputs(const Flow &Values, Effects &E) {
  for (Instruction &I : instructions(Values.function())) {
    auto *Store = dyn_cast<StoreInst>(&I);
    if (!Store || !Values.layout().carriesValue(Store))
      continue;
    auto *Output =
        dyn_cast<Argument>(Store->getPointerOperand()->stripPointerCasts());
    if (!Output)
      continue;
    E.Arguments[Output->getArgNo()] |= SetUnrooted;
    for (Value *Origin : Values.originsOf(Store->getValueOperand())) {
      Source From = Values.origins().lookup(Origin);
      if (From > Source::Stable && From != Source::Local &&
          follow(Values, Origin, From).LooseOutputs.contains(Output))
        E.Arguments[Output->getArgNo()] |= SetRemoved;
    }
  }
}

Effects summarise(const Flow &Values) {
  Effects E;
  E.Arguments.resize(Values.function().arg_size());
  E.Grows = growthOf(Values);
  summariseCalls(Values, E);
  summariseParameters(Values, E);
  summariseResult(Values, E);
  summariseOutputs(Values, E);
  return E;
}

//===-- The module --------------------------------------------------------===//

Summaries::Summaries(Module &M, const Layout &L, FunctionAnalysisManager &FAM)
    : L(L) {
  for (Function &F : M) {
    if (std::string Name = sourceName(F); isAPI(Name, L))
      APINames[&F] = Name;
    if (!Library && !F.isDeclaration())
      Library = &FAM.getResult<TargetLibraryAnalysis>(F);
  }

  // Debug information has the names of the symbols that MRB_SYM stands for.
  for (const DICompileUnit *Unit : M.debug_compile_units())
    for (const DICompositeType *Enum : Unit->getEnumTypes())
      for (const DINode *Element : Enum->getElements())
        if (const auto *Symbol = dyn_cast<DIEnumerator>(Element))
          if (Symbol->getName().starts_with("MRB_SYM__"))
            HiddenSymbols.insert(Symbol->getValue().getZExtValue());

  // Recursive functions start from no effects, and gain them round by round.
  constexpr unsigned MostRounds = 8;
  CallGraph Graph(M);
  for (Function &F : M)
    for (Instruction &I : instructions(F))
      if (auto *Call = dyn_cast<CallBase>(&I))
        if (const Function *Body = protectedBody(*Call))
          Graph[&F]->addCalledFunction(nullptr, Graph[Body]);
  for (auto Group = scc_begin(&Graph); !Group.isAtEnd(); ++Group) {
    SmallVector<Function *> Functions;
    for (CallGraphNode *Node : *Group)
      if (Function *F = Node->getFunction())
        if (!F->isDeclaration() && !F->isInterposable() && !L.isHelper(*F) &&
            !APINames.contains(F)) {
          Functions.push_back(F);
          Defined[F] = Effects();
        }
    bool Changed = true;
    for (unsigned Round = 0; Round < MostRounds && Changed; ++Round) {
      Changed = false;
      for (Function *F : Functions) {
        Effects Summary = summarise(Flow(*F, *this));
        // One rare leak in a tree walker would show in all of its loops.
        if (Group.hasCycle() && Summary.Grows == Growth::Sometimes)
          Summary.Grows = Growth::None;
        Changed |= Group.hasCycle() && !(Summary == Defined[F]);
        Defined[F] = std::move(Summary);
      }
    }
    if (Changed)
      for (Function *F : Functions)
        Defined.erase(F);
  }
}

StringRef Summaries::apiName(const Function *F) const {
  auto Found = APINames.find(F);
  return Found == APINames.end() ? StringRef() : Found->second;
}

/// Whether \p Call is of the C or C++ library, and does not call back. The C
/// library declares most of its functions nothrow.
bool Summaries::isLibraryCall(const CallBase &Call) const {
  const Function *Callee = Call.getCalledFunction();
  // A thread can be cancelled in these, so they are not declared nothrow.
  static const StringRef Blocking[] = {
      "accept",   "close",     "closedir", "connect", "fcntl",   "fsync",
      "getline",  "nanosleep", "poll",     "readdir", "readv",   "recv",
      "recvfrom", "recvmsg",   "select",   "send",    "sendmsg", "sendto",
      "sleep",    "syslog",    "usleep",   "wait",    "waitpid", "writev"};
  LibFunc Known;
  return Callee && Callee->isDeclaration() &&
         none_of(Call.args(), IsaPred<Function>) &&
         (Library->getLibFunc(*Callee, Known) ||
          is_contained(Blocking, Callee->getName()) ||
          isOfStandardLibrary(*Callee) ||
          Callee->getName().starts_with("__cxa_") ||
          (Callee->doesNotThrow() && !Callee->getName().starts_with("_Z")));
}

Effects Summaries::effectsOfUnknown(const CallBase &Call) const {
  Effects E;
  if (isa<MemIntrinsic>(Call))
    E.Arguments = {Unlinked};
  if (isa<IntrinsicInst>(Call) || Call.isInlineAsm() ||
      Call.hasFnAttr(Attribute::ReturnsTwice) || Call.onlyReadsMemory() ||
      isLibraryCall(Call))
    return E;

  E.Worst = Hazard::RunsRuby;
  E.Arguments.assign(Call.arg_size(), UsedLate | Published);
  for (const Use &U : Call.args())
    if (isa<AllocaInst>(U))
      E.Arguments[U.getOperandNo()] |= SetUnrooted;
  if (L.carriesValue(&Call)) {
    E.Result = Source::Unknown;
    E.Grows = Call.isIndirectCall() ? Growth::None : Growth::Sometimes;
  }
  return E;
}

/// The function that \p Call runs under mrb_protect_error, or null.
const Function *Summaries::protectedBody(const CallBase &Call) const {
  return apiName(Call.getCalledFunction()) == "mrb_protect_error"
             ? dyn_cast<Function>(Call.getArgOperand(1))
             : nullptr;
}

bool Summaries::isRunForEach(const Function &F) const {
  return any_of(F.users(), [&](const User *U) {
    const auto *Call = dyn_cast<CallBase>(U);
    return Call && Call->hasArgument(&F) &&
           apiName(Call->getCalledFunction()).ends_with("_foreach");
  });
}

Function *Summaries::growingCallback(const CallBase &Call) const {
  if (apiName(Call.getCalledFunction()).ends_with("_foreach"))
    for (const Use &U : Call.args())
      if (auto *Callback = dyn_cast<Function>(U))
        if (Defined.lookup(Callback).Grows != Growth::None)
          return Callback;
  return nullptr;
}

/// Whether Ruby code cannot name the variable \p Symbol, since it has no '@'.
bool Summaries::isHiddenName(const Value *Symbol) const {
  if (const auto *Number = dyn_cast<ConstantInt>(Symbol))
    return HiddenSymbols.contains(Number->getZExtValue());
  const auto *Call = dyn_cast<CallBase>(Symbol);
  StringRef Name;
  return Call && apiName(Call->getCalledFunction()).starts_with("mrb_intern") &&
         getConstantStringInfo(Call->getArgOperand(1), Name) &&
         !Name.starts_with("@");
}

Effects Summaries::effectsOfAPICall(const CallBase &Call) const {
  StringRef Name = apiName(Call.getCalledFunction());
  SmallVector<Type *> Types;
  for (const Use &U : Call.args())
    Types.push_back(U->getType());
  Effects E = effectsOfAPI(Name, Types, L);

  if (Name.ends_with("_iv_get") &&
      isHiddenName(Call.getArgOperand(Call.arg_size() - 1)))
    E.Result = Source::Slot;
  if (auto Body = Defined.find(protectedBody(Call)); Body != Defined.end()) {
    E.Worst = std::max(Body->second.Worst, Hazard::Allocates);
    if (Body->second.Result <= Source::Immediate)
      E.Grows = Growth::None;
  }
  return E;
}

Effects Summaries::effectsOf(const CallBase &Call) const {
  const Function *Callee = Call.getCalledFunction();
  if (APINames.contains(Callee))
    return effectsOfAPICall(Call);
  auto Found = Defined.find(Callee);
  return Found != Defined.end() ? Found->second : effectsOfUnknown(Call);
}

PreservedAnalyses EffectsPrinterPass::run(Module &M,
                                          ModuleAnalysisManager &AM) {
  Layout L(M);
  if (Error Unsupported = L.verify()) {
    M.getContext().emitError(toString(std::move(Unsupported)));
    return PreservedAnalyses::all();
  }
  auto &FAM = AM.getResult<FunctionAnalysisManagerModuleProxy>(M).getManager();
  L.prepare(FAM);
  Summaries Callees(M, L, FAM);
  for (Function &F : M) {
    if (F.isDeclaration() || L.isHelper(F))
      continue;
    OS << sourceName(F) << ": ";
    summarise(Flow(F, Callees)).print(OS);
    if (StringRef Name = Callees.apiName(&F); !Name.empty()) {
      OS << "; table: ";
      effectsOfAPI(Name, F.getFunctionType()->params(), L).print(OS);
    }
    OS << '\n';
  }
  return PreservedAnalyses::none();
}

} // namespace holdfast::mrubyapi
