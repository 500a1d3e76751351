//===- Remedy.cpp - Find edits that save a lost value ---------------------===//

#include "MRubyAPI/Remedy.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/BinaryFormat/Dwarf.h"
#include "llvm/IR/DebugInfo.h"
#include "llvm/IR/InstIterator.h"

using namespace llvm;

namespace holdfast::mrubyapi {

std::optional<Story> faultOf(const FunctionValues &Values,
                             const Fate &Outcome) {
  if (Outcome.Lost)
    return Outcome.Lost;
  // The VM roots what a method returns, and callers in the module are checked.
  const Function &F = Values.function();
  if (Outcome.ReturnedLoose && Outcome.ReturnedLoose->Restore &&
      !F.hasLocalLinkage() && !Values.locator().isMethod(F))
    return Outcome.ReturnedLoose;
  return std::nullopt;
}

static bool isInlined(const Instruction &I) {
  return I.getDebugLoc() && I.getDebugLoc().getInlinedAt();
}

/// Whether the statement that restores may also collect before it has ended.
static bool mayCollect(const FunctionValues &Values, Instruction &Restore) {
  return any_of(instructions(Values.function()), [&](Instruction &I) {
    auto *Call = dyn_cast<CallBase>(&I);
    return Call && Values.effects(*Call).Worst != Hazard::None &&
           (&I == &Restore ||
            outermost(I.getDebugLoc()) == outermost(Restore.getDebugLoc()));
  });
}

static bool isValueType(const DIType *Type) {
  while (Type && Type->getName() != "mrb_value") {
    if (!is_contained({dwarf::DW_TAG_const_type, dwarf::DW_TAG_typedef},
                      Type->getTag()))
      return false;
    Type = cast<DIDerivedType>(Type)->getBaseType();
  }
  return Type;
}

static bool isInScopeAfter(const FunctionValues &Values,
                           const DILocalVariable &Variable,
                           Instruction &Restore) {
  // A guard restores as its scope ends, and only older variables outlast it.
  if (auto *Save = dyn_cast<Instruction>(Values.restoredIndex(Restore));
      Save && isInlined(Restore) && outermost(Save->getDebugLoc()) &&
      Variable.getLine() >= outermost(Save->getDebugLoc())->getLine())
    return false;
  return isInScope(Variable, Restore);
}

/// Whether the variable that \p Holder stands for is set on every path to \p I.
static bool isSetAt(const FunctionValues &Values, Value *Holder,
                    Instruction &I) {
  if (isa<AllocaInst>(Holder))
    return any_of(Values.usesOf(Holder), [&](Use *U) {
      return isa<StoreInst>(U->getUser()) && U->getOperandNo() == 1 &&
             Values.dominators().dominates(U->getUser(), &I);
    });
  SmallSetVector<Value *, 8> Inputs;
  Inputs.insert(Holder);
  for (size_t Next = 0; Next != Inputs.size();)
    if (auto *Phi = dyn_cast<PHINode>(Inputs[Next++]))
      Inputs.insert_range(Phi->operand_values());
  return none_of(Inputs, IsaPred<UndefValue>);
}

/// The mrb_value variables that may be passed to a call just after \p Restore.
static SmallVector<Edits::Protect> variablesAfter(const FunctionValues &Values,
                                                  Instruction &Restore) {
  SmallVector<Edits::Protect> Found;
  SmallPtrSet<const DILocalVariable *, 16> Seen;
  auto Visit = [&](DbgVariableRecord &Record) {
    const DILocalVariable *Variable = Record.getVariable();
    if (Record.getFragmentOrEntireVariable().OffsetInBits != 0 ||
        !Seen.insert(Variable).second || Record.isKillLocation() ||
        !isValueType(Variable->getType()) ||
        !isInScopeAfter(Values, *Variable, Restore))
      return;
    Value *Holder = Values.holderOf(Record.getVariableLocationOp(0));
    if (Holder && Values.isLiveAfter(Holder, &Restore) &&
        isSetAt(Values, Holder, Restore))
      Found.push_back({&Restore, Holder, Variable->getName()});
  };
  // The last record of each variable before the restore gives its value.
  for (DomTreeNode *Node = Values.dominators().getNode(Restore.getParent());
       Node; Node = Node->getIDom())
    for (Instruction &I : reverse(*Node->getBlock()))
      if (I.getParent() != Restore.getParent() || !Restore.comesBefore(&I))
        for (DbgRecord &Record : reverse(I.getDbgRecordRange()))
          if (auto *OfVariable = dyn_cast<DbgVariableRecord>(&Record))
            Visit(*OfVariable);
  return Found;
}

/// A new call of mrb_gc_protect that undoes the drop in \p Fault, if any can.
static std::optional<Edits::Protect>
protectAfterDrop(const FunctionValues &Values, const Story &Fault,
                 const Edits &Planned) {
  Instruction &Restore = *Fault.Dropped.By;
  // No statement can come between a guard's destructor and a return.
  if (mayCollect(Values, Restore) ||
      (isInlined(Restore) && isa<ReturnInst>(Fault.Use)))
    return std::nullopt;
  for (const Edits::Protect &Candidate : variablesAfter(Values, Restore))
    if (is_contained(Fault.Dropped.Holders, Candidate.Holder) &&
        !is_contained(Planned.Protects, Candidate))
      return Candidate;
  return std::nullopt;
}

Edits remedy(const FunctionValues &Values, Value *Origin, Source From,
             Value *Variable, Edits Planned) {
  while (std::optional<Story> Fault = faultOf(
             Values, follow(Values, Origin, From, Variable, &Planned))) {
    Instruction *Restore = Fault->Dropped.By;
    if (!Restore) {
      if (std::exchange(Planned.ProtectsOrigin, true))
        break;
    } else if (auto Protect = protectAfterDrop(Values, *Fault, Planned)) {
      Planned.Protects.push_back(*Protect);
    } else {
      erase_if(Planned.Protects, [&](const Edits::Protect &Useless) {
        return Useless.After == Restore;
      });
      Planned.RemovedRestores.push_back(Restore);
    }
  }
  return Planned;
}

} // namespace holdfast::mrubyapi
