//===- ProtectionPlan.h - What a function must root -------------*- C++ -*-===//

#ifndef HOLDFAST_MRUBYAPI_PROTECTIONPLAN_H
#define HOLDFAST_MRUBYAPI_PROTECTIONPLAN_H

#include "MRubyAPI/Deposits.h"
#include "MRubyAPI/Handover.h"
#include "MRubyAPI/Materialise.h"
#include "llvm/ADT/StringSet.h"

namespace holdfast::mrubyapi {

/// What the plans of one module's functions share.
struct ModuleFacts {
  ModuleFacts(llvm::Module &M, const Summaries &Callees);

  const Summaries &Callees;
  StatePlaces Places;
  DepositFinder Deposits;
  Handovers Parameters;
  /// The module may take a class's name from it, and with that its root.
  bool UnnamesClasses;
};

/// Whether \p Call may collect, and code can run both before and after it.
bool canSurround(const llvm::CallBase &Call, const Effects &E);

/// The roots that one function lacks. Planning leaves the function as it is.
class ProtectionPlan {
public:
  ProtectionPlan(const FunctionValues &Values, Materialiser &Objects,
                 ModuleFacts &Facts);

  /// The calls during which \p Holder is needed, also by a setjmp's handler.
  llvm::SmallVector<llvm::CallBase *> callsDuring(llvm::Value *Holder) const;

  /// Every call but those of setjmp.
  llvm::SmallVector<llvm::CallBase *> Calls;
  /// The holders to root for the length of each call.
  llvm::DenseMap<llvm::CallBase *, llvm::SetVector<llvm::Value *>> Holds;
  /// The local variables whose contents need roots.
  llvm::SetVector<llvm::AllocaInst *> Mirrored;
  /// The stores whose old values, and the returns whose results, must stay in
  /// the arena.
  llvm::SmallVector<llvm::StoreInst *> Overwrites;
  llvm::SmallVector<llvm::ReturnInst *> LooseReturns;

private:
  bool outlivesRestore(llvm::Value *Holder, llvm::Value *Origin) const;
  bool needsRoot(llvm::Value *Holder) const;
  bool needsMirror(llvm::AllocaInst &Local) const;
  bool mayFree(llvm::CallBase &Call, llvm::Value *Holder) const;
  bool handsOver(llvm::CallBase &Call, llvm::Value *Holder);
  void planHolds(llvm::Value *Holder);
  void planReturn(llvm::ReturnInst &Return);
  void planOverwrite(llvm::StoreInst &Store);

  const FunctionValues &Values;
  Materialiser &Objects;
  ModuleFacts &Facts;
  llvm::Function &F;
  const ValueLocator &L;
  bool KeepRemoved, ReadRoots, KeepOverwritten;

  llvm::SmallVector<llvm::Instruction *> Restores;
  llvm::SmallVector<llvm::CallBase *> SetJumps;
  /// The structs, such as RArray, whose fields the function writes.
  llvm::StringSet<> Reshaped;
};

} // namespace holdfast::mrubyapi

#endif // HOLDFAST_MRUBYAPI_PROTECTIONPLAN_H
