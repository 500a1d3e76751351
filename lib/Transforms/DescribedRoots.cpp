//===- DescribedRoots.cpp - llvm.gcroot slots that have metadata ----------===//
//
// Only the collector knows what such a slot holds, so it stays in memory,
// behind a header that every lowering takes for one ordinary reference:
//
//   | the header's own address | the metadata | the slot ... |
//
// No reference can equal that address. The runtime's walkers, which meet it,
// hand the collector the slot and the metadata instead.
//
//===----------------------------------------------------------------------===//

#include "Analysis/RootPlan.h"
#include "IR/Lowered.h"
#include "Transforms/Canonical.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace holdfast {

static void putBehindHeader(AllocaInst &Slot, Value *Metadata) {
  enum Field : unsigned { Padding, Self, Description, Contents };
  constexpr uint64_t HeaderSize = 2 * SlotSize;
  Align Alignment = std::max(Slot.getAlign(), Align(SlotSize));
  uint64_t Size = *Slot.getAllocationSize(Slot.getDataLayout());

  IRBuilder<> B(&Slot);
  StructType *Layout = StructType::create(
      {ArrayType::get(B.getInt8Ty(), offsetToAlignment(HeaderSize, Alignment)),
       getReferenceType(B.getContext()), B.getPtrTy(),
       ArrayType::get(B.getInt8Ty(), Size)},
      DescribedRootName);
  AllocaInst *Root = B.CreateAlloca(Layout);
  Root->setAlignment(Alignment);

  B.SetInsertPoint(Slot.getParent()->getFirstNonPHIOrDbgOrAlloca());
  B.CreateLifetimeStart(Root);
  Value *Place = B.CreateStructGEP(Layout, Root, Contents);
  B.CreateMemSet(Place, B.getInt8(0), Size, Alignment);
  B.CreateStore(Metadata, B.CreateStructGEP(Layout, Root, Description));
  Value *Header = B.CreateStructGEP(Layout, Root, Self);
  B.CreateStore(Header, Header, /*isVolatile=*/true);
  // This releases the slot even where the function is inlined.
  for (BasicBlock &BB : *Slot.getFunction())
    if (Instruction *End = getFrameEnd(BB))
      IRBuilder<>(End).CreateLifetimeEnd(Root);

  for (User *U : make_early_inc_range(Slot.users()))
    if (auto *Marker = dyn_cast<LifetimeIntrinsic>(U))
      Marker->eraseFromParent();
  Place->takeName(&Slot);
  Slot.replaceAllUsesWith(Place);
  Slot.eraseFromParent();
}

void importDescribedRoots(Function &F) {
  MapVector<AllocaInst *, Value *> Described;
  SmallVector<IntrinsicInst *> Calls;
  auto GetSlot = [](IntrinsicInst *Call) {
    return cast<AllocaInst>(Call->getArgOperand(0)->stripPointerCasts());
  };
  for (Instruction &I : instructions(F))
    if (auto *Call = dyn_cast<IntrinsicInst>(&I);
        Call && Call->getIntrinsicID() == Intrinsic::gcroot) {
      Calls.push_back(Call);
      if (!isa<ConstantPointerNull>(Call->getArgOperand(1)))
        Described[GetSlot(Call)] = Call->getArgOperand(1);
    }
  if (Described.empty())
    return;

  for (IntrinsicInst *Call : Calls)
    if (Described.contains(GetSlot(Call)))
      Call->eraseFromParent();
  canonicalizeControlFlow(F);
  for (auto [Slot, Metadata] : Described)
    putBehindHeader(*Slot, Metadata);
}

} // namespace holdfast
