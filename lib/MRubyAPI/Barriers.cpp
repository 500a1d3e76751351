//===- Barriers.cpp - Stores that the collector is not told of ------------===//

#include "MRubyAPI/Barriers.h"
#include "MRubyAPI/Escapes.h"
#include "MRubyAPI/Remarks.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace holdfast::mrubyapi {
namespace {

/// What some memory belongs to: an object, or whatever a parameter points to.
struct Target {
  Value *Owner = nullptr;
  bool IsObject = false;
};

/// A store, or a call that makes one and has no barrier for it.
struct Write {
  Instruction *At;
  Target To;
  /// The value, or the memory that it is copied from. Null if a callee made it.
  Value *From;
  /// The store itself.
  Instruction *Store;
  /// The callee may collect before it stores.
  bool CollectsFirst = false;
};

/// The writes that each function leaves to its callers. Their targets and
/// sources are its parameters.
using Debts = DenseMap<const Function *, SmallVector<Write, 0>>;

class BarrierChecker {
public:
  BarrierChecker(const FunctionValues &Values, const ModuleSet &Whole,
                 const Debts &Owed)
      : Values(Values), F(Values.function()), Whole(Whole), Owed(Owed) {}

  /// Returns the function's own debts, and adds what no caller can mend.
  SmallVector<Write, 0> run(std::vector<Finding> *Findings) const;

private:
  enum class Before { Covered, Entry, Collection };

  Value *objectAt(Value *Address) const;
  Target targetOf(Value *Address, unsigned Depth = 0) const;
  SmallVector<Write, 1> writesBy(Instruction &I) const;
  SmallVector<Value *, 2> sourcesOf(const Write &W) const;
  bool isBarrier(const Instruction &I, const Write &W) const;
  Before lookBack(const Write &W) const;
  SmallPtrSet<BasicBlock *, 4> guardsOfBarriers(const Write &W) const;
  bool returnsWithoutBarrier(const Write &W) const;
  Finding describe(const Write &W) const;

  const FunctionValues &Values;
  Function &F;
  const ModuleSet &Whole;
  const Debts &Owed;
};

} // namespace

/// The object that \p Address is in, by the name that best tells its age.
Value *BarrierChecker::objectAt(Value *Address) const {
  Value *Object = ownerBehind(Address, Values);
  // One that is read back from where it has just been put.
  if (auto *Load = dyn_cast<LoadInst>(Object))
    for (Instruction *I = Load; I; I = I->getPrevNode())
      if (auto *Store = dyn_cast<StoreInst>(I);
          Store &&
          isEquivalent(Store->getPointerOperand(), Load->getPointerOperand()))
        return ownerBehind(Store->getValueOperand(), Values);
  // A parameter, or else a new object that stands in for it.
  SmallVector<Value *, 4> Origins = Values.originsOf(Object);
  erase_if(Origins, [&](Value *Origin) {
    return Values.origins().lookup(Origin) == Source::Fresh;
  });
  return Origins.size() == 1 && isa<Argument>(Origins.front()) ? Origins.front()
                                                               : Object;
}

Target BarrierChecker::targetOf(Value *Address, unsigned Depth) const {
  constexpr unsigned LongestChain = 12;
  const DebugTypes &Types = Values.locator().types();
  if (Depth > LongestChain)
    return {};
  if (auto *Offset = dyn_cast<GetElementPtrInst>(Address)) {
    StringRef Tag = tagOf(Offset->getSourceElementType());
    if (!Types.isObject(Tag))
      // The state and the VM's stack are scanned again at the end of marking.
      return isScannedStruct(Tag) && !Tag.starts_with("mrb_range")
                 ? Target()
                 : targetOf(Offset->getPointerOperand(), Depth + 1);
    Value *Object = objectAt(Offset->getPointerOperand());
    // A pointer in a C struct, such as an iterator, tells nothing of its
    // object.
    if (auto *Load = dyn_cast<LoadInst>(Object);
        Load && !Values.locator().carriesValue(Load) &&
        !isScannedStruct(structOfField(Load->getPointerOperand())))
      return {};
    // The collector does not look into an object's C data at all.
    if (isa<AllocaInst>(Object) || Types.fieldAt(Offset).is("RData", "data") ||
        Tag == "RIStruct")
      return {};
    return {Object, true};
  }
  if (auto *Load = dyn_cast<LoadInst>(Address))
    return structOfField(Load->getPointerOperand()).empty()
               ? Target()
               : targetOf(Load->getPointerOperand(), Depth + 1);
  if (isa<PHINode, SelectInst>(Address)) {
    SmallVector<const Value *> Bases;
    getUnderlyingObjects(Address, Bases);
    for (const Value *Base : Bases)
      if (isa<LoadInst, Argument>(Base))
        return targetOf(const_cast<Value *>(Base), Depth + 1);
  }
  return {dyn_cast<Argument>(Address), false};
}

SmallVector<Write, 1> BarrierChecker::writesBy(Instruction &I) const {
  if (auto *Store = dyn_cast<StoreInst>(&I)) {
    Value *Stored = Store->getValueOperand();
    // A bare pointer is known for an object's only if it has just been made.
    if (Values.locator().carriesValue(Store) ||
        (Stored->getType()->isPointerTy() && !Values.isInterior(Stored) &&
         Values.origins().lookup(Values.holderOf(Stored)) == Source::Fresh))
      return {{&I, targetOf(Store->getPointerOperand()), Stored, &I}};
    return {};
  }
  if (auto *Copy = dyn_cast<MemTransferInst>(&I)) {
    if (isInBufferOf("RArray", Copy->getRawDest()))
      return {{&I, targetOf(Copy->getRawDest()), Copy->getRawSource(), &I}};
    return {};
  }
  auto *Call = dyn_cast<CallBase>(&I);
  auto Found = Owed.find(Call ? Whole.bodyCalledBy(*Call) : nullptr);
  if (Found == Owed.end())
    return {};
  auto Given = [&](Value *Parameter) {
    return Parameter
               ? Call->getArgOperand(cast<Argument>(Parameter)->getArgNo())
               : nullptr;
  };
  SmallVector<Write, 1> Writes;
  for (const Write &Debt : Found->second) {
    Value *To = Given(Debt.To.Owner);
    Writes.push_back(
        {&I, Debt.To.IsObject ? Target{objectAt(To), true} : targetOf(To),
         Given(Debt.From), Debt.Store, Debt.CollectsFirst});
  }
  return Writes;
}

/// The parameters that \p W may take an object from, and null for any other
/// source. What is moved within one object does not count.
SmallVector<Value *, 2> BarrierChecker::sourcesOf(const Write &W) const {
  if (!W.From)
    return {nullptr};
  SmallVector<Value *, 2> Sources;
  auto Add = [&](Value *Owner) {
    if (!isSameOwner(Owner, W.To.Owner))
      Sources.push_back(dyn_cast_or_null<Argument>(Owner));
  };
  if (W.From->getType()->isPointerTy() &&
      (Values.isInterior(W.From) || !Values.holderOf(W.From))) {
    Add(targetOf(W.From).Owner);
    return Sources;
  }
  for (Value *Origin : Values.originsOf(W.From)) {
    if (auto *Load = dyn_cast<LoadInst>(Origin))
      Add(targetOf(Load->getPointerOperand()).Owner);
    else if (Values.origins().lookup(Origin) == Source::Element &&
             isa<CallBase>(Origin))
      Add(Values.containerOf(*cast<CallBase>(Origin)));
    else if (Values.origins().lookup(Origin) != Source::Immediate)
      Add(Origin);
  }
  return Sources;
}

bool BarrierChecker::isBarrier(const Instruction &I, const Write &W) const {
  const auto *Call = dyn_cast<CallBase>(&I);
  return Call && Call != W.At && any_of(Call->args(), [&](const Use &U) {
           if (!(Values.effects(*Call).roles(U.getOperandNo()) & Barrier))
             return false;
           // Two names may be of one object, unless both are parameters.
           Value *Object = ownerBehind(U, Values);
           return Object == W.To.Owner || !isa<Argument>(Object) ||
                  !isa<Argument>(W.To.Owner) || !W.To.IsObject;
         });
}

/// The worst that a path back from \p W meets before it comes to a barrier, or
/// to where the object was made.
BarrierChecker::Before BarrierChecker::lookBack(const Write &W) const {
  if (W.CollectsFirst)
    return Before::Collection;
  Before Worst = Before::Covered;
  SmallVector<Value *, 4> Origins = Values.originsOf(W.To.Owner);
  SmallPtrSet<BasicBlock *, 16> Seen;
  SmallVector<std::pair<BasicBlock *, Instruction *>> Work = {
      {W.At->getParent(), W.At->getPrevNode()}};
  while (!Work.empty()) {
    auto [BB, I] = Work.pop_back_val();
    for (; I; I = I->getPrevNode()) {
      auto *Call = dyn_cast<CallBase>(I);
      if (isBarrier(*I, W) || (is_contained(Origins, I) &&
                               Values.origins().lookup(I) == Source::Fresh))
        break;
      if (I == W.To.Owner ||
          (Call && Values.effects(*Call).Worst >= Hazard::Allocates))
        return Before::Collection;
    }
    if (I)
      continue;
    if (BB->isEntryBlock())
      Worst = Before::Entry;
    for (BasicBlock *Earlier : predecessors(BB))
      if (Seen.insert(Earlier).second)
        Work.push_back({Earlier, Earlier->getTerminator()});
  }
  return Worst;
}

/// The blocks whose tests skip a barrier for \p W only where none is needed.
SmallPtrSet<BasicBlock *, 4>
BarrierChecker::guardsOfBarriers(const Write &W) const {
  SmallPtrSet<BasicBlock *, 4> Guards;
  LoopInfo Loops(Values.dominators());
  for (Instruction &I : instructions(F)) {
    if (!isBarrier(I, W))
      continue;
    // A later loop of barriers is taken to turn once for each value stored.
    if (Loop *L = Loops.getLoopFor(I.getParent()); L && !L->contains(W.At))
      Guards.insert(L->getHeader());
    // mrb_field_write_barrier_value is a macro that tests for an immediate.
    for (DomTreeNode *Above =
             Values.dominators().getNode(I.getParent())->getIDom();
         Above &&
         positionOf(Above->getBlock()->getTerminator()->getDebugLoc()) ==
             positionOf(I.getDebugLoc());
         Above = Above->getIDom())
      Guards.insert(Above->getBlock());
  }
  return Guards;
}

bool BarrierChecker::returnsWithoutBarrier(const Write &W) const {
  SmallVector<Value *, 4> Stored = Values.originsOf(W.From);
  auto IsStored = [&](const Value *Tested) {
    return Tested && any_of(Values.originsOf(Tested), [&](Value *Origin) {
             // The barrier's macro may read the value again.
             return isa<LoadInst>(Origin) || is_contained(Stored, Origin);
           });
  };
  SmallPtrSet<BasicBlock *, 4> Covered = guardsOfBarriers(W);
  DenseSet<std::pair<BasicBlock *, BasicBlock *>> Seen;
  SmallVector<std::pair<BasicBlock::iterator, BasicBlock *>> Work = {
      {W.At->getIterator(), nullptr}};
  while (!Work.empty()) {
    auto [First, From] = Work.pop_back_val();
    BasicBlock *BB = First->getParent();
    if (Covered.contains(BB) ||
        any_of(make_range(First, BB->end()),
               [&](Instruction &I) { return isBarrier(I, W); }))
      continue;
    if (isa<ReturnInst>(BB->getTerminator()))
      return true;
    for (const Edge &E : Values.edges(BB, From))
      if (!IsStored(E.NoObject) && Seen.insert({BB, E.To}).second)
        Work.push_back({E.To->begin(), BB});
  }
  return false;
}

Finding BarrierChecker::describe(const Write &W) const {
  std::string Name =
      variableName(F, [&](Value *V) { return V == W.To.Owner; }, "an object");
  Finding Found =
      findingIn(F, Check::MissingBarrier,
                remarkAt(W.At, "a reference is stored in " + Name +
                                   " with no write barrier in " + quoted(F)));
  if (isa<Instruction, Argument>(W.To.Owner))
    Found.Notes.push_back(
        remarkAt(W.To.Owner, "the object comes from here, and may be old or "
                             "marked by the time of the store"));
  if (W.Store != W.At)
    Found.Notes.push_back(
        remarkAt(W.Store, calleeOf(*W.At) + " stores it here"));
  Found.Fixes.push_back(remarkAt(
      W.At, "pass the object to mrb_write_barrier straight after this"));
  return Found;
}

SmallVector<Write, 0>
BarrierChecker::run(std::vector<Finding> *Findings) const {
  SmallVector<Write, 0> Left;
  for (Instruction &I : instructions(F))
    for (Write &W : writesBy(I)) {
      if (!W.To.Owner || isa<Constant, AllocaInst>(W.To.Owner))
        continue;
      SmallVector<Value *, 2> Sources = sourcesOf(W);
      Before Past = Sources.empty() ? Before::Covered : lookBack(W);
      if (Past == Before::Covered || !returnsWithoutBarrier(W))
        continue;
      if (!isa<Argument>(W.To.Owner) ||
          (W.To.IsObject && !hasOnlyKnownCallers(F))) {
        if (Findings)
          Findings->push_back(describe(W));
        continue;
      }
      W.CollectsFirst = Past == Before::Collection;
      for (Value *From : Sources) {
        W.From = From;
        if (none_of(Left, [&](const Write &Known) {
              return Known.To.Owner == W.To.Owner && Known.From == From &&
                     Known.CollectsFirst >= W.CollectsFirst;
            }))
          Left.push_back(W);
      }
    }
  return Left;
}

void checkBarriers(ValueCache &Cache,
                   function_ref<bool(const Function &)> IsReported,
                   std::vector<Finding> &Findings) {
  const ModuleSet &Whole = Cache.callees().program();
  Debts Owed;
  Whole.visitCalleesFirst([&](Function &F, bool IsFinal) {
    SmallVector<Write, 0> Left =
        BarrierChecker(Cache.of(F), Whole, Owed)
            .run(IsFinal && IsReported(F) ? &Findings : nullptr);
    // The table, and not the body, speaks for a function of the API.
    if (Whole.apiName(&F).empty())
      Owed[&F] = std::move(Left);
  });
}

} // namespace holdfast::mrubyapi
