//===- Summaries.cpp - The effects of every call in a module --------------===//

#include "MRubyAPI/Summaries.h"
#include "MRubyAPI/Summarise.h"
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

Summaries::Summaries(Module &M, const ValueLocator &L,
                     FunctionAnalysisManager &FAM)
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
        Effects Summary = summarise(FunctionValues(*F, *this));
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
  ValueLocator L(M);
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
    summarise(FunctionValues(F, Callees)).print(OS);
    if (StringRef Name = Callees.apiName(&F); !Name.empty()) {
      OS << "; table: ";
      effectsOfAPI(Name, F.getFunctionType()->params(), L).print(OS);
    }
    OS << '\n';
  }
  return PreservedAnalyses::none();
}

} // namespace holdfast::mrubyapi
