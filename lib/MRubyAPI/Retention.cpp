//===- Retention.cpp - What a new arena restore could free ----------------===//

#include "MRubyAPI/Retention.h"
#include "llvm/ADT/DepthFirstIterator.h"
#include "llvm/Analysis/CFG.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/DebugInfo.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Transforms/Utils/BuildLibCalls.h"

using namespace llvm;

namespace holdfast::mrubyapi {
namespace {

/// Follows references to objects through a turn of a loop or, without a loop,
/// through a whole function.
class Trace {
public:
  Trace(RetentionFinder &Finder, const FunctionValues &Values,
        const Loop *Turn = nullptr, const Value *Since = nullptr)
      : Finder(Finder), Callees(Finder.callees()), Values(Values), Turn(Turn),
        Since(Since) {}

  /// Follows every object that the stretch makes or reads.
  Keepers ofOwnObjects();
  Keepers of(Argument &Parameter);

private:
  bool isInLoopText(const DebugLoc &Place) const;
  bool isInStretch(const Value *V) const;
  bool endsWithStretch(AllocaInst &Local) const;
  bool isAfterBody(const BasicBlock &BB) const;
  bool crossesEndOfTurn(const Use &U) const;
  bool mayRefer(const Instruction &I) const;
  bool keepsOwn(CallBase &Call) const;
  bool keeps(CallBase &Call, const Use &U) const;

  void write(Instruction &Write, Value *Address);
  void visit(Use &U);
  Keepers spread();

  RetentionFinder &Finder;
  const Summaries &Callees;
  const FunctionValues &Values;
  const Loop *Turn;
  /// The save that is restored, unless it is a new one just before the loop.
  const Value *Since;
  /// Objects, pointers into them, and the locals that hold either.
  SetVector<Value *> References;
  Keepers Found;
};

} // namespace

//===-- The stretch -------------------------------------------------------===//

/// Whether \p BB may start the step of a `for` or the test of a `do`, going by
/// where its code stands in the text.
static bool startsStep(const BasicBlock &BB, const Loop &L) {
  auto Located = find_if(BB, [](const Instruction &I) {
    return positionOf(I.getDebugLoc()).first;
  });
  if (Located == BB.end())
    return false;
  auto Here = positionOf(Located->getDebugLoc());
  // A `do` jumps back from the end of its body, and a macro has one position.
  if (const BasicBlock *Latch = L.getLoopLatch())
    if (L.isLoopExiting(Latch)
            ? Here > positionOf(Latch->getTerminator()->getDebugLoc())
            : &BB == Latch && Here == positionOf(L.getStartLoc()))
      return true;
  return any_of(predecessors(&BB), [&](const BasicBlock *Body) {
    return Body->getSingleSuccessor() &&
           positionOf(Body->getTerminator()->getDebugLoc()) > Here;
  });
}

bool Trace::isInLoopText(const DebugLoc &Place) const {
  Loop::LocRange Text = Turn->getLocRange();
  if (!Place || !Text)
    return false;
  return positionOf(Text.getStart()) <= positionOf(Place) &&
         positionOf(Place) <= positionOf(Text.getEnd());
}

bool Trace::isInStretch(const Value *V) const {
  const auto *I = dyn_cast<Instruction>(V);
  if (!Turn || (I && Turn->contains(I)))
    return true;
  if (!I || !isPotentiallyReachable(I->getParent(), Turn->getHeader()))
    return false;
  // A save before a `for` statement also comes before its first clause.
  return Since ? Values.dominators().dominates(Since, I)
               : isInLoopText(I->getDebugLoc());
}

bool Trace::endsWithStretch(AllocaInst &Local) const {
  if (!Turn)
    return true;
  // A temporary has no declaration.
  return all_of(findDVRDeclares(&Local),
                [&](DbgVariableRecord *Declaration) {
                  return Turn->contains(Declaration->getParent());
                }) &&
         all_of(Local.users(), [&](User *U) {
           auto *I = cast<Instruction>(U);
           return Turn->contains(I) || isInLoopText(I->getDebugLoc());
         });
}

/// The step of a `for` and the test of a `do` run after the body has ended.
bool Trace::isAfterBody(const BasicBlock &BB) const {
  return &BB == Turn->getHeader() ||
         (Turn->contains(&BB) && startsStep(BB, *Turn) &&
          none_of(Turn->getSubLoops(),
                  [&](Loop *Inner) { return Inner->contains(&BB); }));
}

bool Trace::crossesEndOfTurn(const Use &U) const {
  auto *Definition = dyn_cast<Instruction>(U.get());
  if (!Turn || !Definition || Values.localOf(Definition))
    return false;
  BasicBlock *Home = Definition->getParent();
  BasicBlock *Needs = cast<Instruction>(U.getUser())->getParent();
  if (auto *Phi = dyn_cast<PHINode>(U.getUser())) {
    if (Needs == Turn->getHeader())
      return true;
    Needs = Phi->getIncomingBlock(U);
  }
  df_iterator_default_set<BasicBlock *> Barred;
  Barred.insert(Home);
  return any_of(inverse_depth_first_ext(Needs, Barred),
                [&](BasicBlock *BB) { return isAfterBody(*BB); });
}

//===-- Calls -------------------------------------------------------------===//

/// Whether \p Call may make or read an object, and keep a reference to it.
bool Trace::keepsOwn(CallBase &Call) const {
  Function *Callee = Call.getCalledFunction();
  if (Values.effects(Call).Worst == Hazard::None &&
      (!Callee || Callee->isDeclaration() || isOfStandardLibrary(*Callee)))
    return false;
  StringRef Name = Callees.apiName(Callee);
  if (Name.empty())
    return !Call.doesNotReturn() && (!Callee || Finder.keepsOwn(*Callee));
  // The API's other callbacks run between a save and a restore of its own.
  if (!Name.ends_with("_foreach"))
    return false;
  auto *Callback = dyn_cast<Function>(Call.getArgOperand(Call.arg_size() - 2));
  return !Callback || Finder.keepsOwn(*Callback);
}

/// Whether the reference \p U may be kept where the collector does not look.
bool Trace::keeps(CallBase &Call, const Use &U) const {
  Function *Callee = Call.getCalledFunction();
  unsigned Index = U.getOperandNo();
  if (!Callee || !Call.isArgOperand(&U))
    return true;
  if (StringRef Name = Callees.apiName(Callee); !Name.empty()) {
    // The caller of a function that roots its argument relies on that root.
    if (Values.effects(Call).roles(Index) & Protected)
      return !Turn && isa_and_present<Argument>(Values.holderOf(U));
    bool Borrows = Name.ends_with("_static") || Name.contains("_cptr_") ||
                   Name == "mrb_data_object_alloc";
    bool CallsBack = Name.ends_with("_foreach") || Name == "mrb_ensure" ||
                     Name.starts_with("mrb_protect") ||
                     Name.starts_with("mrb_rescue");
    return CallsBack || (Borrows && U->getType()->isPointerTy());
  }
  // A std::string copies what it is given.
  if (Callee->getName().starts_with("_ZNSt7__cxx1112basic_string") ||
      Callee->getName().starts_with("_ZNSt3__112basic_string"))
    return false;
  if (!Callee->isDeclaration())
    return Index >= Callee->arg_size() || Finder.keeps(*Callee->getArg(Index));
  if (Values.effects(Call).Worst != Hazard::None)
    return true;
  return !Call.doesNotCapture(Index) && !Call.onlyReadsMemory() &&
         !Call.paramHasAttr(Index, Attribute::Returned) &&
         !Callee->getName().contains("printf");
}

//===-- Following references ----------------------------------------------===//

/// Whether the result of \p I may be a reference, if an operand is one.
bool Trace::mayRefer(const Instruction &I) const {
  Type *T = I.getType();
  if (T->isPointerTy() || T->isAggregateType() || Values.holderOf(&I))
    return true;
  if (!T->isIntegerTy(64))
    return false;
  // A small struct is loaded and returned as an integer.
  if (isa<LoadInst>(I))
    return Values.localOf(I.getOperand(0));
  if (const auto *Call = dyn_cast<CallBase>(&I))
    return Values.effects(*Call).Worst >= Hazard::Allocates &&
           Callees.apiName(Call->getCalledFunction()).empty();
  return !I.isShift();
}

void Trace::write(Instruction &Write, Value *Address) {
  auto *Local = dyn_cast<AllocaInst>(getUnderlyingObject(Address));
  if (Local && endsWithStretch(*Local))
    References.insert(Local);
  else
    Found.insert(&Write);
}

void Trace::visit(Use &U) {
  auto &I = *cast<Instruction>(U.getUser());
  if (crossesEndOfTurn(U)) {
    Found.insert(cast<Instruction>(U.get()));
  } else if (!isInStretch(&I)) {
    return; // The path has left the loop, and meets no restore.
  } else if (auto *Store = dyn_cast<StoreInst>(&I)) {
    if (U.getOperandNo() == 0)
      write(I, Store->getPointerOperand());
  } else if (auto *Copy = dyn_cast<MemTransferInst>(&I)) {
    if (&U == &Copy->getRawSourceUse() && !isInBufferOf("RString", U))
      write(I, Copy->getRawDest());
  } else if (auto *Call = dyn_cast<CallBase>(&I)) {
    if (keeps(*Call, U))
      Found.insert(Call);
    if (mayRefer(I) && !Call->returnDoesNotAlias())
      References.insert(Call);
  } else if (I.mayWriteToMemory() && !isa<LoadInst>(I)) {
    Found.insert(&I);
  } else if (mayRefer(I)) {
    References.insert(&I);
  }
}

Keepers Trace::spread() {
  for (size_t Next = 0; Next != References.size();)
    for (Use &U : References[Next++]->uses())
      visit(U);
  return Found;
}

Keepers Trace::ofOwnObjects() {
  for (Instruction &I : instructions(Values.function())) {
    if (!isInStretch(&I))
      continue;
    if (Source From = Values.origins().lookup(&I);
        From > Source::Stable && From != Source::Local)
      References.insert(&I);
    auto *Call = dyn_cast<CallBase>(&I);
    if (!Call)
      continue;
    const Effects &E = Values.effects(*Call);
    if (E.Worst >= Hazard::Allocates && mayRefer(I))
      References.insert(Call);
    if (keepsOwn(*Call))
      Found.insert(Call);
    // An object from before the stretch may have no other root.
    if (std::optional<unsigned> Index = E.find(Protected)) {
      Value *Holder = Values.holderOf(Call->getArgOperand(*Index));
      if (!Holder || !isInStretch(Holder) || isa<PHINode>(Holder) ||
          Values.origins().lookup(Holder) <= Source::Slot ||
          Values.origins().lookup(Holder) == Source::Local)
        Found.insert(Call);
    }
  }
  return spread();
}

Keepers Trace::of(Argument &Parameter) {
  References.insert(&Parameter);
  return spread();
}

//===-- The module --------------------------------------------------------===//

RetentionFinder::RetentionFinder(Module &M, const Summaries &Callees,
                                 FunctionAnalysisManager &FAM)
    : Callees(Callees) {
  // LLVM knows which functions of the C library keep their arguments.
  for (Function &F : M)
    if (F.isDeclaration())
      inferNonMandatoryLibFuncAttrs(F, FAM.getResult<TargetLibraryAnalysis>(F));
}

Keepers RetentionFinder::pastTurn(const FunctionValues &Values, const Loop &L,
                                  const Value *Index) {
  return Trace(*this, Values, &L, Index).ofOwnObjects();
}

bool RetentionFinder::keepsOwn(Function &F) {
  if (Answers.try_emplace(&F, true).second && !F.isDeclaration()) {
    bool Keeps =
        !Trace(*this, FunctionValues(F, Callees)).ofOwnObjects().empty();
    Answers[&F] = Keeps;
  }
  return Answers[&F];
}

bool RetentionFinder::keeps(Argument &Parameter) {
  if (Answers.try_emplace(&Parameter, true).second) {
    FunctionValues Values(*Parameter.getParent(), Callees);
    bool Keeps = !Trace(*this, Values).of(Parameter).empty();
    Answers[&Parameter] = Keeps;
  }
  return Answers[&Parameter];
}

} // namespace holdfast::mrubyapi
