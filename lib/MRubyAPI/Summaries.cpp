//===- Summaries.cpp - The effects of every call in a program -------------===//

#include "MRubyAPI/Summaries.h"
#include "MRubyAPI/Numbers.h"
#include "MRubyAPI/Summarise.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace holdfast::mrubyapi {

Summaries::Summaries(const ModuleSet &Whole, const Libraries *Outside)
    : Whole(Whole), Outside(Outside),
      CLibrary(Whole.modules().front()->module().getTargetTriple()) {
  for (const CallGroup &Group : Whole.calleesFirst())
    summariseGroup(Group);
}

/// Recursive functions start from no effects, and gain them round by round.
void Summaries::summariseGroup(const CallGroup &Group) {
  constexpr unsigned MostRounds = 8;
  for (Function *F : Group.Functions)
    Defined[F] = Effects();
  bool Changed = true;
  for (unsigned Round = 0; Round < MostRounds && Changed; ++Round) {
    Changed = false;
    for (Function *F : Group.Functions) {
      Effects Summary = summarise(FunctionValues(*F, *this));
      // One rare leak in a tree walker would show in all of its loops.
      if (Group.IsRecursive && Summary.Grows == Growth::Sometimes)
        Summary.Grows = Growth::None;
      Changed |= Group.IsRecursive && !(Summary == Defined[F]);
      Defined[F] = std::move(Summary);
    }
  }
  if (Changed)
    for (Function *F : Group.Functions)
      Defined.erase(F);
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
         (TargetLibraryInfo(CLibrary).getLibFunc(*Callee, Known) ||
          is_contained(Blocking, Callee->getName()) ||
          isOfStandardLibrary(*Callee) ||
          Callee->getName().starts_with("__cxa_") ||
          (Callee->doesNotThrow() && !Callee->getName().starts_with("_Z")));
}

/// Whether \p Call is of the state's allocator or of an object's finaliser,
/// which are taken to run no Ruby code and to make no objects.
static bool isMemoryHook(const CallBase &Call, const ValueLocator &L) {
  const auto *Pointer = dyn_cast<LoadInst>(Call.getCalledOperand());
  Field Hook =
      Pointer ? L.types().fieldAt(Pointer->getPointerOperand()) : Field();
  return Hook.is("mrb_state", "allocf") || Hook.is("mrb_data_type", "dfree");
}

Effects Summaries::effectsOfUnknown(const CallBase &Call) const {
  const ValueLocator &L = locator(*Call.getModule());
  Effects E;
  if (isa<MemIntrinsic>(Call))
    E.Arguments = {Unlinked};
  if (isa<IntrinsicInst>(Call) || Call.isInlineAsm() ||
      Call.hasFnAttr(Attribute::ReturnsTwice) || Call.onlyReadsMemory() ||
      isLibraryCall(Call) || isMemoryHook(Call, L))
    return E;
  if (const Function *Callee = Call.getCalledFunction();
      Callee && Outside && Outside->isSealed(*Callee))
    return E;

  E.Worst = Hazard::RunsRuby;
  E.Arguments.assign(Call.arg_size(), UsedLate | Published | SetInArena);
  for (const Use &U : Call.args())
    if (isa<AllocaInst>(U))
      E.Arguments[U.getOperandNo()] |= SetUnrooted;
  if (L.carriesValue(&Call)) {
    E.Result = Source::Unknown;
    E.Grows = Call.isIndirectCall() ? Growth::None : Growth::Sometimes;
  }
  return E;
}

bool Summaries::isRunForEach(const Function &F) const {
  return any_of(F.users(), [&](const User *U) {
    const auto *Call = dyn_cast<CallBase>(U);
    return Call && Call->hasArgument(&F) &&
           apiName(Call->getCalledFunction()).ends_with("_foreach");
  });
}

Function *Summaries::growingCallback(const CallBase &Call) const {
  Function *Callback = Whole.callbackOf(Call);
  return apiName(Call.getCalledFunction()).ends_with("_foreach") &&
                 Defined.lookup(Callback).Grows != Growth::None
             ? Callback
             : nullptr;
}

/// Whether Ruby code cannot name the variable \p Symbol, since it has no '@'.
bool Summaries::isHiddenName(const Value *Symbol, const ValueLocator &L) const {
  if (const auto *Number = dyn_cast<ConstantInt>(Symbol))
    return L.types().isPlainSymbol(Number->getZExtValue());
  // A gem often interns its names once, into static variables.
  if (const auto *Load = dyn_cast<LoadInst>(Symbol)) {
    const auto *Variable = dyn_cast<GlobalVariable>(Load->getPointerOperand());
    return Variable && Variable->hasLocalLinkage() &&
           all_of(Variable->users(), [&](const User *U) {
             const auto *Store = dyn_cast<StoreInst>(U);
             return Store ? !isa<LoadInst>(Store->getValueOperand()) &&
                                isHiddenName(Store->getValueOperand(), L)
                          : isa<LoadInst>(U);
           });
  }
  const auto *Call = dyn_cast<CallBase>(Symbol);
  StringRef Name;
  return Call && apiName(Call->getCalledFunction()).starts_with("mrb_intern") &&
         getConstantStringInfo(Call->getArgOperand(1), Name) &&
         !Name.starts_with("@");
}

/// Whether mrb_format, given \p Format, calls no `to_s` and no `inspect`.
static bool formatsNoValue(const Value *Format) {
  StringRef Text;
  return getConstantStringInfo(Format, Text) &&
         all_of(drop_begin(split(Text, '%')), [](StringRef Rest) {
           return !Rest.empty() && StringRef("cdfilns").contains(Rest.front());
         });
}

Effects Summaries::effectsOfAPICall(const CallBase &Call) const {
  StringRef Name = apiName(Call.getCalledFunction());
  const ValueLocator &L = locator(*Call.getModule());
  SmallVector<Type *> Types;
  for (const Use &U : Call.args())
    Types.push_back(U->getType());
  Effects E = effectsOfAPI(Name, Types, L);

  if (Name.ends_with("_iv_get") &&
      isHiddenName(Call.getArgOperand(Call.arg_size() - 1), L))
    E.Result = Source::Slot;
  if (boxesNumber(Call, Name, L)) {
    E.Result = Source::Fresh;
    E.Grows = Growth::Always;
  }
  if ((Name == "mrb_format" || Name == "mrb_warn") &&
      formatsNoValue(Call.getArgOperand(1)))
    E.Worst = Hazard::Allocates;
  if (auto Body = Defined.find(Whole.callbackOf(Call)); Body != Defined.end()) {
    E.Worst = std::max(Body->second.Worst, Hazard::Allocates);
    if (Body->second.Result <= Source::Immediate)
      E.Grows = Growth::None;
  }
  return E;
}

Effects Summaries::effectsOf(const CallBase &Call) const {
  if (!apiName(Call.getCalledFunction()).empty())
    return effectsOfAPICall(Call);
  auto Found = Defined.find(Whole.bodyCalledBy(Call));
  if (Found == Defined.end())
    return effectsOfUnknown(Call);
  Effects E = Found->second;
  for (const Use &U : Call.args())
    if ((E.roles(U.getOperandNo()) & Called) && !isa<ConstantPointerNull>(U)) {
      auto Callback = Defined.find(Whole.bodyOf(U));
      bool IsPlain = Callback != Defined.end() &&
                     !Callback->second.find(Called) &&
                     !Callback->second.movesStorage();
      E.Worst = std::max(E.Worst,
                         IsPlain ? Callback->second.Worst : Hazard::RunsRuby);
    }
  return E;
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
  ModuleSet Whole(&L);
  Summaries Callees(Whole);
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
