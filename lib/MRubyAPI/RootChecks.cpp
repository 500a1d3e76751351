//===- RootChecks.cpp - Report lost roots and arena leaks -----------------===//

#include "MRubyAPI/RootChecks.h"
#include "MRubyAPI/Escapes.h"
#include "MRubyAPI/Growth.h"
#include "MRubyAPI/Handoffs.h"
#include "MRubyAPI/Remarks.h"
#include "MRubyAPI/Remedy.h"
#include "MRubyAPI/Retention.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ScalarEvolution.h"
#include "llvm/IR/InstIterator.h"

using namespace llvm;

namespace holdfast::mrubyapi {
namespace {

/// Runs the checks on one function, and puts what they find into words.
class Checker {
public:
  Checker(const FunctionValues &Values, RetentionFinder &Retention,
          std::vector<Finding> &Findings)
      : Values(Values), F(Values.function()), Retention(Retention),
        Findings(Findings) {}

  void checkValues();
  void checkLoops(FunctionAnalysisManager &FAM);
  void checkCallbacks(const Summaries &Callees);
  void reportEscape(const Escape &E);

private:
  void checkValue(Value &Origin, Source From, Value *Variable = nullptr);
  bool isNeededInArena(CallBase &Call) const;
  Finding &reportLoss(Value &Origin, Source From, const Story &Steps);
  void reportGrowth(const Loop &L, ArrayRef<CallBase *> Calls);
  void reportGrowth(CallBase &Iterator, Function &Callback);
  void advise(Finding &About, Value &Origin, const Edits &Needed) const;
  void adviseRestore(Finding &Leak, const Loop &L) const;

  Remark at(const DebugLoc &Place, const Twine &Text) const {
    return remarkAt(F, Place, Text);
  }
  static Remark at(const Value *V, const Twine &Text) {
    return remarkAt(V, Text);
  }
  Remark noteOrigin(Value &Origin, Source From) const;
  std::string nameOf(Value *Holder) const;
  Finding &add(Check Kind, Remark Warning);

  const FunctionValues &Values;
  Function &F;
  RetentionFinder &Retention;
  std::vector<Finding> &Findings;
};

} // namespace

/// Whether a value from this source can be lost by the function that has it.
static bool isFollowed(Source From) {
  return From > Source::Stable && From != Source::Local;
}

/// Whether \p Origin reads a C++ reference whose value is already in a
/// container.
static bool wasStoredBefore(const FunctionValues &Values, Value &Origin) {
  const Argument *Reference = referenceReadBy(&Origin);
  return Reference &&
         any_of(instructions(Values.function()), [&](Instruction &I) {
           auto *Call = dyn_cast<CallBase>(&I);
           return Call &&
                  any_of(
                      Call->args(),
                      [&](Use &U) {
                        return referenceReadBy(U) == Reference &&
                               (Values.effects(*Call).roles(U.getOperandNo()) &
                                Stored);
                      }) &&
                  Values.dominators().dominates(Call,
                                                cast<Instruction>(&Origin));
         });
}

//===-- Wording -----------------------------------------------------------===//

static constexpr StringLiteral KeepFirst =
    "a restore alone may free objects that are still needed: first push each "
    "onto an Array that is made before the arena is saved, or copy its bytes";

/// The variable that \p Holder is in, quoted, or else "a value".
std::string Checker::nameOf(Value *Holder) const {
  if (Values.origins().lookup(Holder) == Source::Local)
    Holder = Values.containerOf(*cast<LoadInst>(Holder));
  return variableName(
      F, [&](Value *V) { return Holder && Values.holderOf(V) == Holder; },
      "a value");
}

Remark Checker::noteOrigin(Value &Origin, Source From) const {
  if (isa<LoadInst>(Origin) && From == Source::Unknown)
    return at(&Origin, "it is read here from a struct that a call has filled, "
                       "and only the arena may keep it");
  if (isa<Argument>(Origin) && From == Source::Removed)
    return at(&Origin,
              "the function is there to root it, so its caller need not have");
  if (isa<LoadInst, ExtractValueInst>(Origin))
    return at(&Origin, "it is read here, which does not root it");
  if (isa<Argument>(Origin))
    return at(&Origin, "it comes from a table, which does not root it");
  std::string Callee = calleeOf(cast<Instruction>(Origin));
  if (From == Source::Removed)
    return at(&Origin, "it comes from " + Callee + ", with nothing to keep it");
  if (From == Source::Element || From == Source::Slot)
    return at(&Origin, "it is read by " + Callee + ", which does not root it");
  return at(&Origin,
            "it comes from " + Callee + ", which puts it in the arena");
}

Finding &Checker::add(Check Kind, Remark Warning) {
  return Findings.emplace_back(findingIn(F, Kind, std::move(Warning)));
}

Finding &Checker::reportLoss(Value &Origin, Source From, const Story &Steps) {
  std::string Name = nameOf(Steps.Holder);
  std::string Where = " in '" + sourceName(F) + "'";
  Finding &Lost =
      Steps.Restore
          ? add(Check::DroppedByRestore,
                at(Steps.Restore, "this restore drops " + Name +
                                      ", which is still needed," + Where))
          : add(Check::UnrootedUse,
                at(Steps.Use,
                   Name + " is used after it may have been freed" + Where));

  Lost.Notes.push_back(noteOrigin(Origin, From));
  if (Steps.Unlink && Steps.Unlink != Steps.Collect)
    Lost.Notes.push_back(at(
        Steps.Unlink, (isa<StoreInst>(Steps.Unlink) ? "this store"
                                                    : calleeOf(*Steps.Unlink)) +
                          " may take it from where it was kept"));
  if (Steps.Collect)
    Lost.Notes.push_back(
        at(Steps.Collect,
           calleeOf(*Steps.Collect) +
               (Steps.Unlink == Steps.Collect ? " may unlink it and" : " may") +
               " free it"));
  if (Steps.Use == Steps.Collect)
    Lost.Notes.push_back(at(Steps.Use, "the same call then uses it"));
  else
    Lost.Notes.push_back(at(Steps.Use, isa<ReturnInst>(Steps.Use)
                                           ? "it is returned here"
                                           : "it is used here"));
  return Lost;
}

void Checker::reportGrowth(const Loop &L, ArrayRef<CallBase *> Calls) {
  Finding &Leak = add(Check::ArenaGrowth,
                      at(L.getStartLoc(), "this loop can fill the arena in '" +
                                              sourceName(F) + "'"));
  for (CallBase *Call : Calls)
    Leak.Notes.push_back(
        at(Call, calleeOf(*Call) + " leaves an entry" +
                     (Values.effects(*Call).Grows == Growth::IfTrue
                          ? " when it returns true"
                          : "") +
                     ", and a path reaches the next turn with no restore"));
  adviseRestore(Leak, L);
}

void Checker::reportGrowth(CallBase &Iterator, Function &Callback) {
  std::string Name = "'" + sourceName(Callback) + "'";
  Finding &Leak =
      add(Check::ArenaGrowth,
          at(&Iterator, "the loop of " + calleeOf(Iterator) +
                            " can fill the arena in '" + sourceName(F) + "'"));
  Leak.Notes.push_back(at(&Iterator, Name + " leaves an entry on each turn"));
  Leak.Fixes.push_back(Retention.keepsOwn(Callback)
                           ? at(&Iterator, KeepFirst)
                           : at(&Iterator, "save the arena at the start of " +
                                               Name +
                                               ", and restore it at the end"));
}

void Checker::reportEscape(const Escape &E) {
  Value *Holder = Values.holderOf(E.Kept);
  Finding &Kept = add(
      Check::Unregistered,
      at(E.Write, nameOf(Holder) + " is kept in " + describePlace(E.Address) +
                      ", which the collector does not scan, in '" +
                      sourceName(F) + "'"));
  for (Value *Origin : Values.originsOf(Holder))
    if (auto *Call = dyn_cast<CallBase>(Origin))
      Kept.Notes.push_back(at(Call, "it comes from " + calleeOf(*Call)));

  // Before mruby 3.4, registering may collect, and free even its own argument.
  for (auto [Origin, From] : Values.origins()) {
    if (!isFollowed(From))
      continue;
    Edits Anyway = remedy(Values, Origin, From);
    Anyway.CollectsBefore = E.Write;
    Edits Needed = remedy(Values, Origin, From, nullptr, Anyway);
    if (!Needed.hasSameFixes(Anyway))
      advise(Kept, *Origin, Needed);
  }
  Kept.Fixes.push_back(at(E.Write, "pass it to mrb_gc_register before this"));
}

//===-- Advice ------------------------------------------------------------===//

void Checker::advise(Finding &About, Value &Origin, const Edits &Needed) const {
  auto Fix = [&](const Value *Place, const Twine &Text) {
    About.Fixes.push_back(at(Place, Text));
  };
  if (Needed.ProtectsOrigin) {
    if (isa<Argument>(Origin))
      Fix(&Origin, "pass " + nameOf(&Origin) +
                       " to mrb_gc_protect at the start of the function");
    else if (Values.isInterior(&Origin))
      Fix(&Origin, "copy what it points to straight after this");
    else
      Fix(&Origin, "pass it to mrb_gc_protect after this");
  }
  for (const Edits::Protect &Added : Needed.Protects)
    Fix(Added.After,
        "pass '" + Added.Variable + "' to mrb_gc_protect after this restore");
  for (Instruction *Restore : Needed.RemovedRestores)
    Fix(Restore, "do not restore the arena here");
}

void Checker::adviseRestore(Finding &Leak, const Loop &L) const {
  // After a restore to an older index, one to a new index would move the
  // arena's top up, over entries whose objects may be gone. So the loop must go
  // on using the index that it has, and we must know which that is.
  Instruction *Older = nullptr;
  Keepers Obstacles;
  for (BasicBlock *BB : L.blocks())
    for (Instruction &I : *BB) {
      Value *Index = Values.restoredIndex(I);
      auto *Call = dyn_cast<CallBase>(&I);
      if (Index && L.isLoopInvariant(Index) &&
          (!Older || Values.restoredIndex(*Older) == Index))
        Older = &I;
      else if (Index ? L.isLoopInvariant(Index) || !Values.saveBit(Index)
                     : Call && Values.effects(*Call).RestoresOuter)
        Obstacles.insert(&I);
    }
  Obstacles.insert_range(Retention.pastTurn(
      Values, L, Older ? Values.restoredIndex(*Older) : nullptr));

  for (Instruction *Keeper : Obstacles) {
    DebugLoc Place = Keeper->getDebugLoc();
    Leak.Notes.push_back(
        at(Place && Place.getLine() ? Place : L.getStartLoc(),
           Values.restoredIndex(*Keeper)
               ? "this restores an index of its own"
               : "an object, or a pointer into one, may be kept from "
                 "here past the end of the turn"));
  }
  if (!Obstacles.empty())
    Leak.Fixes.push_back(at(L.getStartLoc(), KeepFirst));
  else if (Older)
    Leak.Fixes.push_back(
        at(Older, "repeat this restore at the end of every turn"));
  else
    Leak.Fixes.push_back(at(L.getStartLoc(),
                            "call mrb_gc_arena_save before the loop, and "
                            "mrb_gc_arena_restore at the end of every turn"));
}

//===-- Checks ------------------------------------------------------------===//

void Checker::checkValue(Value &Origin, Source From, Value *Variable) {
  if (std::optional<Story> Fault =
          faultOf(Values, follow(Values, &Origin, From, Variable)))
    advise(reportLoss(Origin, From, *Fault), Origin,
           remedy(Values, &Origin, From, Variable));
}

void Checker::checkValues() {
  for (auto [Origin, From] : Values.origins()) {
    CallBase *Filler = fillerOf(Values, *Origin);
    if (Filler && From == Source::Local)
      checkValue(*Filler, Source::Unknown, getLoadStorePointerOperand(Origin));
    else if (Filler)
      checkValue(*Origin, Source::Unknown);
    else if (isHandedOverToRoot(Values, *Origin))
      checkValue(*Origin, Source::Removed);
    else if (isFollowed(From) && !wasStoredBefore(Values, *Origin))
      checkValue(*Origin, From);
  }
  for (Instruction &I : instructions(F))
    if (auto *Call = dyn_cast<CallBase>(&I))
      for (Use &U : Call->args())
        if ((Values.effects(*Call).roles(U.getOperandNo()) & SetRemoved) &&
            Values.localOf(U))
          checkValue(I, Source::Removed, U);
}

/// Whether the result goes into a C array, which only the arena can keep.
bool Checker::isNeededInArena(CallBase &Call) const {
  // It protects what has just been stored through a cursor.
  if (std::optional<unsigned> Index = Values.effects(Call).find(Protected))
    if (auto *Read = dyn_cast<LoadInst>(Call.getArgOperand(*Index))) {
      Value *Cursor = Read->getPointerOperand()->stripPointerCasts();
      return isa<PHINode>(Cursor) &&
             any_of(Cursor->users(), IsaPred<StoreInst>) &&
             !isInBufferOf("RArray", Cursor, /*ThroughCallers=*/true);
    }
  return any_of(Values.usesOf(&Call), [&](Use *U) {
    auto *Store = dyn_cast<StoreInst>(U->getUser());
    if (!Store || U->getOperandNo() != 0)
      return false;
    auto *Element = dyn_cast<GEPOperator>(Store->getPointerOperand());
    return Element && !Element->hasAllConstantIndices() &&
           !isInBufferOf("RArray", Element, /*ThroughCallers=*/true);
  });
}

void Checker::checkLoops(FunctionAnalysisManager &FAM) {
  // A fixed arena has 100 entries.
  constexpr unsigned HarmlessTurns = 32;
  auto IsShort = [&](const Loop *L) {
    unsigned Turns =
        FAM.getResult<ScalarEvolutionAnalysis>(F).getSmallConstantMaxTripCount(
            L);
    return Turns != 0 && Turns <= HarmlessTurns + 1;
  };

  LoopInfo &Loops = FAM.getResult<LoopAnalysis>(F);
  MapVector<const Loop *, SmallVector<CallBase *>> Leaks;
  for (Instruction &I : instructions(F)) {
    auto *Call = dyn_cast<CallBase>(&I);
    if (!Call || !growsArena(Values, *Call) || isNeededInArena(*Call))
      continue;
    const Loop *L = Loops.getLoopFor(I.getParent());
    while (L && (!outlivesTurn(Values, *Call, *L) || IsShort(L)))
      L = L->getParentLoop();
    if (L)
      Leaks[L].push_back(Call);
  }
  for (auto &[L, Calls] : Leaks)
    reportGrowth(*L, Calls);
}

void Checker::checkCallbacks(const Summaries &Callees) {
  for (Instruction &I : instructions(F))
    if (auto *Call = dyn_cast<CallBase>(&I))
      if (Function *Callback = Callees.growingCallback(*Call))
        reportGrowth(*Call, *Callback);
}

void checkRoots(Module &M, const Summaries &Callees,
                FunctionAnalysisManager &FAM, std::vector<Finding> &Findings) {
  const ValueLocator &L = Callees.locator(M);
  EscapeFinder Escapes(M, Callees);
  RetentionFinder Retention(M, Callees, FAM);
  for (Function &F : M) {
    if (F.isDeclaration() || !F.getSubprogram() || L.isHelper(F) ||
        isOfStandardLibrary(F))
      continue;
    FunctionValues Values(F, Callees);
    Checker Checks(Values, Retention, Findings);
    Checks.checkValues();
    Checks.checkLoops(FAM);
    Checks.checkCallbacks(Callees);
    for (const Escape &E : Escapes.find(Values))
      Checks.reportEscape(E);
  }
}

} // namespace holdfast::mrubyapi
