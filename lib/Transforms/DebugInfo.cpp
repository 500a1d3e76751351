//===- DebugInfo.cpp - Variables whose objects move -----------------------===//
//
// A debugger is told that a variable is in some value, which stops being true
// when a collection moves the object. So each such statement ends at the next
// safepoint, and is made again of the reload if there is one.
//
//===----------------------------------------------------------------------===//

#include "Analysis/ReferenceKinds.h"
#include "Transforms/Lowerings.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/IR/CFG.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/DebugProgramInstruction.h"

using namespace llvm;

namespace holdfast {
namespace {

struct Binding {
  DbgVariableRecord *Record;
  /// Whether it holds on every path.
  bool IsSure = true;
};

/// The variables that may be in a pointer to an object.
using Bindings = MapVector<DebugVariable, Binding>;

/// Returns whether \p Known has changed.
bool meet(Bindings &Known, const Bindings &Other) {
  bool Changed = false;
  for (auto &[Variable, Bound] : Known) {
    const auto *Found = Other.find(Variable);
    if (Found == Other.end() || !Found->second.IsSure ||
        Found->second.Record != Bound.Record)
      Changed |= std::exchange(Bound.IsSure, false);
  }
  for (const auto &[Variable, Bound] : Other)
    Changed |= Known.insert({Variable, {Bound.Record, false}}).second;
  return Changed;
}

class VariableTracker {
public:
  VariableTracker(Function &F, const Liveness &Live) : Live(Live), Kinds(F) {}
  void run();

private:
  bool isPerishable(const Value *V) const {
    return V && Kinds.get(V) != ReferenceKind::Inert;
  }
  void dropStaleRecords(BasicBlock &BB) const;
  void passThrough(BasicBlock &BB, Bindings &Now, bool Rewrites);
  void cross(const Safepoint &S, Bindings &Now, bool Rewrites);

  const Liveness &Live;
  ReferenceKinds Kinds;
  /// The new records, each with the instruction that it is to precede.
  SmallVector<std::pair<DbgVariableRecord *, Instruction *>> Added;
};

/// A record may name a value long after its definition. If nothing else uses
/// the value there, it will not have been reloaded.
void VariableTracker::dropStaleRecords(BasicBlock &BB) const {
  SmallPtrSet<const Value *, 16> Current;
  if (BB.isEntryBlock())
    Current.insert_range(make_pointer_range(BB.getParent()->args()));
  ArrayRef<Safepoint> Safepoints = Live.safepoints(BB);
  for (Instruction &I : BB) {
    for (DbgVariableRecord &Record : filterDbgVars(I.getDbgRecordRange()))
      if (any_of(Record.location_ops(), [&](Value *V) {
            return isPerishable(V) && !Current.contains(V);
          }))
        Record.setKillLocation();
    if (!Safepoints.empty() && Safepoints.front().Call == &I) {
      Current.clear();
      for (const LiveValue &Root : Safepoints.consume_front().Live)
        Current.insert(Root.V);
    }
    Current.insert(&I);
  }
}

void VariableTracker::cross(const Safepoint &S, Bindings &Now, bool Rewrites) {
  Now.remove_if([&](const auto &Entry) {
    auto [Record, IsSure] = Entry.second;
    bool Survives =
        IsSure && !Record->hasArgList() &&
        any_of(S.Live, [V = Record->getValue()](const LiveValue &Root) {
          return Root.V == V;
        });
    if (!Rewrites)
      return !Survives;
    DbgVariableRecord *End = Record->clone();
    End->setKillLocation();
    Added.push_back({End, S.Call});
    if (Survives)
      for (Instruction *After : getPointsAfter(*S.Call))
        Added.push_back({Record->clone(), After});
    return !Survives;
  });
}

void VariableTracker::passThrough(BasicBlock &BB, Bindings &Now,
                                  bool Rewrites) {
  ArrayRef<Safepoint> Safepoints = Live.safepoints(BB);
  for (Instruction &I : BB) {
    for (DbgVariableRecord &Record : filterDbgVars(I.getDbgRecordRange())) {
      if (!Record.isDbgDeclare() &&
          any_of(Record.location_ops(),
                 [&](Value *V) { return isPerishable(V); }))
        Now[DebugVariable(&Record)] = {&Record};
      else
        Now.erase(DebugVariable(&Record));
    }
    if (!Safepoints.empty() && Safepoints.front().Call == &I)
      cross(Safepoints.consume_front(), Now, Rewrites);
  }
}

void VariableTracker::run() {
  for (BasicBlock *BB : Live.blocks())
    dropStaleRecords(*BB);
  DenseMap<BasicBlock *, Bindings> OnEntry;
  for (bool Changed = true; std::exchange(Changed, false);)
    for (BasicBlock *BB : Live.blocks()) {
      Bindings Now = OnEntry[BB];
      passThrough(*BB, Now, /*Rewrites=*/false);
      for (BasicBlock *Succ : successors(BB))
        if (auto [Known, IsNew] = OnEntry.try_emplace(Succ, Now); !IsNew)
          Changed |= meet(Known->second, Now);
    }
  for (BasicBlock *BB : Live.blocks())
    passThrough(*BB, OnEntry[BB], /*Rewrites=*/true);
  // An end comes after the records that are there, and a renewal before them.
  for (auto [Record, Before] : Added)
    Before->getParent()->createMarker(Before)->insertDbgRecord(
        Record, /*InsertAtHead=*/!Record->isKillLocation());
}

} // namespace

void endVariablesAtSafepoints(Function &F, const Liveness &Live) {
  if (F.getSubprogram() && !Live.safepoints().empty())
    VariableTracker(F, Live).run();
}

} // namespace holdfast
