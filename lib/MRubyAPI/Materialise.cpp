//===- Materialise.cpp - Compute the address of a value's object ----------===//

#include "MRubyAPI/Materialise.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace holdfast::mrubyapi {

Materialiser::Materialiser(const FunctionValues &Values)
    : Values(Values), L(Values.locator()), F(Values.function()),
      Null(ConstantPointerNull::get(PointerType::getUnqual(F.getContext()))) {
  for (Instruction &I : instructions(F)) {
    if (auto *Store = dyn_cast<StoreInst>(&I)) {
      AllocaInst *Local = Values.localOf(Store->getPointerOperand());
      if (Local && Store->getAlign() >= alignof(void *) &&
          (L.carriesValue(Store) ||
           Values.holderUsedBy(Store->getOperandUse(0))))
        Writes[Local].push_back(Store);
    } else if (auto *Copy = dyn_cast<MemTransferInst>(&I)) {
      AllocaInst *Local = Values.localOf(Copy->getRawDest());
      if (Local && isInBufferOf("RArray", Copy->getRawSource()))
        Writes[Local].push_back(Copy);
    } else if (auto *Call = dyn_cast<CallBase>(&I)) {
      for (Use &U : Call->args()) {
        unsigned Roles = Values.effects(*Call).roles(U.getOperandNo());
        auto *Local = dyn_cast<AllocaInst>(U);
        if ((Roles & SetUnrooted) && Local && !Local->isArrayAllocation() &&
            Local->getAllocatedType() == L.valueType())
          Writes[Local].push_back(Call);
      }
    }
  }
}

void Materialiser::insertAfter(IRBuilder<> &B, Value *V) const {
  if (auto *I = dyn_cast<Instruction>(V))
    B.SetInsertPoint(*I->getInsertionPointAfterDef());
  else
    B.SetInsertPointPastAllocas(&F);
  // A call that can be inlined must have a location.
  if (DISubprogram *Scope = F.getSubprogram())
    B.SetCurrentDebugLocation(DILocation::get(F.getContext(), 0, 0, Scope));
}

Value *Materialiser::objectAt(IRBuilder<> &B, Value *Address) const {
  return B.CreateCall(L.helper("object"), Address);
}

bool Materialiser::isObject(const Value *Origin) const {
  return L.carriesValue(Origin) ||
         (Origin->getType()->isPointerTy() && !Values.isInterior(Origin));
}

Value *Materialiser::objectOfOrigin(Value *Origin) {
  IRBuilder<> B(F.getContext());
  insertAfter(B, Origin);
  if (!L.carriesValue(Origin))
    return isObject(Origin) ? Origin : Null;
  if (auto *Load = dyn_cast<LoadInst>(Origin))
    return objectAt(B, Load->getPointerOperand());

  AllocaInst *Spill =
      IRBuilder<>(&F.getEntryBlock().front()).CreateAlloca(L.valueType());
  B.CreateStore(Origin, Spill);
  if (auto *Word = dyn_cast<Argument>(Origin);
      Word && L.valueWords().size() > 1)
    B.CreateStore(F.getArg(Word->getArgNo() + 1),
                  B.CreateConstGEP1_32(Word->getType(), Spill, 1));
  return objectAt(B, Spill);
}

Value *Materialiser::objectToKeep(Value *Holder) {
  // The caller keeps a parameter, which if a pointer may be anything.
  bool IsKept = isa_and_present<Argument>(Holder) &&
                Values.origins().lookup(Holder) == Source::Stable;
  return !Holder || IsKept || isa<AllocaInst>(Holder) ? Null : objectOf(Holder);
}

Value *Materialiser::objectOf(Value *Holder) {
  auto Input = [&](Value *V) { return objectToKeep(Values.holderOf(V)); };
  if (Value *Known = Objects.lookup(Holder))
    return Known;

  IRBuilder<> B(F.getContext());
  Value *Object;
  if (auto *Phi = dyn_cast<PHINode>(Holder)) {
    B.SetInsertPoint(Phi);
    PHINode *Twin = B.CreatePHI(Null->getType(), Phi->getNumIncomingValues());
    Objects[Holder] = Object = Twin;
    for (Use &U : Phi->incoming_values())
      Twin->addIncoming(Input(U), Phi->getIncomingBlock(U));
  } else if (auto *Select = dyn_cast<SelectInst>(Holder)) {
    Value *IfTrue = Input(Select->getTrueValue());
    Value *IfFalse = Input(Select->getFalseValue());
    insertAfter(B, Select);
    Object = B.CreateSelect(Select->getCondition(), IfTrue, IfFalse);
  } else {
    Object = objectOfOrigin(Holder);
  }
  return Objects[Holder] = Object;
}

std::pair<Value *, Value *> Materialiser::mirrorOf(AllocaInst &Local) {
  if (auto Found = Mirrors.find(&Local); Found != Mirrors.end())
    return Found->second;

  IRBuilder<> B(F.getContext());
  insertAfter(B, &Local);
  const DataLayout &DL = F.getDataLayout();
  AllocaInst *Mirror =
      B.CreateAlloca(Local.getAllocatedType(), Local.getArraySize());
  Mirror->setAlignment(std::max(Local.getAlign(), Align(alignof(void *))));
  Value *Bytes =
      B.CreateMul(B.CreateZExt(Local.getArraySize(), B.getInt64Ty()),
                  B.getInt64(DL.getTypeAllocSize(Local.getAllocatedType())));
  B.CreateMemSet(Mirror, B.getInt8(0), Bytes, Mirror->getAlign());

  auto InMirror = [&](Value *Address) {
    return B.CreatePtrAdd(Mirror,
                          B.CreatePtrDiff(B.getInt8Ty(), Address, &Local));
  };
  bool IsCleared = false;
  for (Instruction *Write : writesOf(Local)) {
    if (auto *Store = dyn_cast<StoreInst>(Write)) {
      Value *Object = objectStoredBy(*Store);
      insertAfter(B, Store);
      B.CreateStore(Object, InMirror(Store->getPointerOperand()));
      continue;
    }
    if (auto *Copy = dyn_cast<MemTransferInst>(Write)) {
      insertAfter(B, Copy);
      B.CreateCall(L.helper("objects"),
                   {InMirror(Copy->getRawDest()), Copy->getRawDest(),
                    Copy->getLength()});
      continue;
    }
    // The callee may not set the variable, so it starts out as nil.
    if (!std::exchange(IsCleared, true))
      clearAtBirth(Local, Bytes);
    insertAfter(B, Write);
    B.CreateStore(objectAt(B, &Local), Mirror);
  }
  return Mirrors[&Local] = {Mirror, Bytes};
}

void Materialiser::clearAtBirth(AllocaInst &Local, Value *Bytes) const {
  SmallVector<Value *> Births = {&Local};
  for (User *U : Local.users())
    if (auto *Marker = dyn_cast<LifetimeIntrinsic>(U))
      if (Marker->getIntrinsicID() == Intrinsic::lifetime_start)
        Births.push_back(Marker);
  IRBuilder<> B(F.getContext());
  for (Value *Birth : drop_begin(Births, Births.size() > 1)) {
    insertAfter(B, Birth);
    B.CreateMemSet(&Local, B.getInt8(0), Bytes, Local.getAlign());
  }
}

} // namespace holdfast::mrubyapi
