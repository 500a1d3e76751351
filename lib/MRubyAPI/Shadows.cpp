//===- Shadows.cpp - One root for the values in some memory ---------------===//

#include "MRubyAPI/Shadows.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace holdfast::mrubyapi {

Shadows::Shadows(const FunctionValues &Values, Materialiser &Objects,
                 const StateFinder &States)
    : Values(Values), Objects(Objects), States(States),
      IsVolatile(Values.function().callsFunctionThatReturnsTwice()) {}

bool Shadows::needsLedger(const AllocaInst &Local) {
  constexpr uint64_t LargestMirror = 32 * sizeof(void *);
  std::optional<TypeSize> Size = Local.getAllocationSize(Local.getDataLayout());
  return !Size || *Size > LargestMirror;
}

Value *Shadows::get(IRBuilder<> &B, AllocaInst *Shadow) const {
  return B.CreateLoad(B.getPtrTy(), Shadow, IsVolatile);
}

void Shadows::set(IRBuilder<> &B, AllocaInst *Shadow, Value *Object) const {
  B.CreateStore(Object, Shadow, IsVolatile);
}

void Shadows::clear(IRBuilder<> &B, AllocaInst *Shadow) const {
  set(B, Shadow, ConstantPointerNull::get(B.getPtrTy()));
}

AllocaInst *Shadows::create() {
  IRBuilder<> B(&Values.function().getEntryBlock().front());
  clear(B, All.emplace_back(B.CreateAlloca(B.getPtrTy())));
  return All.back();
}

/// Passes \p Ledger through a helper that records \p Write in it.
void Shadows::enter(IRBuilder<> &B, AllocaInst *Ledger, Instruction &Write,
                    StringRef Helper, ArrayRef<Value *> Arguments) const {
  Value *State = States.at(Write);
  if (!State)
    return;
  SmallVector<Value *> Given = {State, get(B, Ledger)};
  append_range(Given, Arguments);
  set(B, Ledger, B.CreateCall(Values.locator().helper(Helper), Given));
}

AllocaInst *Shadows::add(AllocaInst &Local) {
  AllocaInst *Ledger = create();
  IRBuilder<> B(Local.getContext());
  for (Instruction *Write : Objects.writesOf(Local)) {
    if (auto *Store = dyn_cast<StoreInst>(Write)) {
      Value *Object = Objects.objectStoredBy(*Store);
      Objects.insertAfter(B, Store);
      enter(B, Ledger, *Store, "enter", {Store->getPointerOperand(), Object});
    } else {
      auto *Copy = cast<MemTransferInst>(Write);
      Objects.insertAfter(B, Copy);
      enter(B, Ledger, *Copy, "enter_all",
            {Copy->getRawDest(), Copy->getLength()});
    }
  }
  return Ledger;
}

AllocaInst *Shadows::add(const Deposit &D) {
  AllocaInst *Shadow = create();
  IRBuilder<> B(D.Write->getContext());
  switch (D.Kind) {
  case Deposit::Store: {
    Value *Object = Objects.objectStoredBy(*cast<StoreInst>(D.Write));
    Objects.insertAfter(B, D.Write);
    if (D.IsMany)
      enter(B, Shadow, *D.Write, "enter", {D.Address, Object});
    else
      set(B, Shadow, Object);
    break;
  }
  case Deposit::Push:
    Objects.insertAfter(B, D.Write);
    enter(B, Shadow, *D.Write, "enter_last", D.Address);
    break;
  case Deposit::ByCallee:
    Objects.insertAfter(B, D.Write);
    set(B, Shadow,
        Objects.objectAt(B, B.CreatePtrAdd(D.Address, B.getInt64(D.Offset))));
    break;
  }
  return Shadow;
}

} // namespace holdfast::mrubyapi
