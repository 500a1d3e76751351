//===- Links.cpp - What can take a value from its container ---------------===//

#include "MRubyAPI/Links.h"

using namespace llvm;

namespace holdfast::mrubyapi {

Link::Link(const FunctionValues &Values, Instruction &Site)
    : Values(Values), Site(Site), Container(Values.containerOf(Site)),
      IsElement(Values.origins().lookup(&Site) == Source::Element) {
  // A call such as mrb_assoc_new makes the container.
  if (!Container && Values.origins().lookup(&Site) == Source::Fresh)
    Container = &Site;
}

bool Link::isContainer(const Value *V) const {
  return Container && isEquivalent(Values.objectBehind(V), Container);
}

static bool isOnVMStack(const Value *Address) {
  return isInBufferOf("mrb_callinfo", Address) ||
         isInBufferOf("mrb_context", Address);
}

Standing Link::afterWriteTo(Value *Address) const {
  auto *Load = dyn_cast<LoadInst>(&Site);
  if (Load && isEquivalent(Address, Load->getPointerOperand()))
    return Standing::Loose;
  // Another element may be this one, and a new length may cut it off.
  return IsElement && isContainer(Address) &&
                 isInBufferOf("RArray", Address, /*ThroughCallers=*/true)
             ? Standing::Exposed
             : Standing::Linked;
}

/// Whether two indices or symbols are certain to differ.
static bool areDistinctKeys(const Value *A, const Value *B) {
  if (isa<Constant>(A) && isa<Constant>(B))
    return A != B;
  // Calls such as mrb_intern_lit differ where their constants do.
  const auto *X = dyn_cast<CallBase>(A), *Y = dyn_cast<CallBase>(B);
  return X && Y && X->getCalledOperand() == Y->getCalledOperand() &&
         any_of(zip(X->args(), Y->args()), [](auto Pair) {
           return areDistinctKeys(std::get<0>(Pair), std::get<1>(Pair));
         });
}

Standing Link::afterUnlinkBy(CallBase &Call) const {
  const Effects &E = Values.effects(Call);
  auto *Access = dyn_cast<CallBase>(&Site);
  auto IsUnlinked = [&](Use &U) {
    if (!(E.roles(U.getOperandNo()) & Unlinked))
      return false;
    if (Access || IsElement)
      return isContainer(U);
    // Moving a run of registers may overwrite any of them.
    return isa<LoadInst>(Site) && isOnVMStack(Site.getOperand(0)) &&
           isOnVMStack(U);
  };
  if (none_of(Call.args(), IsUnlinked))
    return Standing::Linked;

  std::optional<unsigned> Written = E.find(Key), Wanted;
  if (Access)
    Wanted = Values.effects(*Access).find(Key);
  if (!Written || !Wanted)
    return Standing::Exposed;
  Value *A = Call.getArgOperand(*Written), *B = Access->getArgOperand(*Wanted);
  if (isEquivalent(A, B))
    return Standing::Loose;
  return areDistinctKeys(A, B) ? Standing::Linked : Standing::Exposed;
}

Standing Link::afterCall(CallBase &Call) const {
  Standing Direct = afterUnlinkBy(Call);
  if (Direct != Standing::Linked || !IsElement || Values.isPrivate(Container))
    return Direct;
  if (hazardOf(Values, Call) == Hazard::RunsRuby)
    return Standing::Exposed;
  // The container may itself be an element that nothing else keeps.
  bool IsNested = isa_and_present<Instruction>(Container) &&
                  Values.origins().lookup(Container) == Source::Element &&
                  !Values.hasRole(Container, Protected | Stored);
  return IsNested && Link(Values, *cast<Instruction>(Container))
                             .afterUnlinkBy(Call) != Standing::Linked
             ? Standing::Exposed
             : Standing::Linked;
}

Standing Link::afterRestore(Instruction &Restore) const {
  // If the container is still in use, its own fate is the one to report.
  Value *Index = Values.restoredIndex(Restore);
  return Values.isPrivate(Container) && Values.saveBit(Index) &&
                 Values.dominators().dominates(Index,
                                               cast<Instruction>(Container)) &&
                 !Values.isLiveAfter(Container, &Restore)
             ? Standing::Loose
             : Standing::Linked;
}

Hazard hazardOf(const FunctionValues &Values, CallBase &Call) {
  const Effects &E = Values.effects(Call);
  std::optional<unsigned> Index = E.find(Key);
  if (E.Worst != Hazard::RunsRuby || !Index)
    return E.Worst;
  // Setting a constant runs a hook, and reading one does only if it is missing.
  if (!(E.roles(*Index) & Kept))
    return E.find(Stored) ? E.Worst : Hazard::Mallocs;
  // A Hash compares symbols, numbers and strings without calling their
  // methods. It copies a string that it stores as a key.
  Value *HashKey = Values.holderOf(Call.getArgOperand(*Index));
  Source Kind = HashKey ? Values.origins().lookup(HashKey) : Source::Immediate;
  if (Kind == Source::Fresh && E.find(Stored))
    return Hazard::Allocates;
  return Kind == Source::Fresh || Kind == Source::Immediate ? Hazard::Mallocs
                                                            : E.Worst;
}

} // namespace holdfast::mrubyapi
