//===- GCRoots.cpp - Roots in llvm.gcroot slots ---------------------------===//

#include "Transforms/FrameBuilder.h"
#include "Transforms/Lowerings.h"

using namespace llvm;

namespace holdfast {
namespace {

class GCRootBuilder final : public FrameBuilder {
public:
  GCRootBuilder(Function &F, const RootPlan &Plan, Constant *Empty)
      : FrameBuilder(F, Plan), Empty(Empty) {}

private:
  bool push(bool) override {
    IRBuilder<> Entry(&F.getEntryBlock().front());
    while (Slots.size() != Plan.NumSlots) {
      Slots.push_back(Entry.CreateAlloca(Empty->getType(), nullptr, "root"));
      B.CreateIntrinsic(Intrinsic::gcroot, {},
                        {Slots.back(), Constant::getNullValue(B.getPtrTy())});
    }
    return false;
  }
  void pop() override {}

  Instruction *store(unsigned Slot, Value *V) override {
    return B.CreateStore(V ? V : Empty, Slots[Slot]);
  }
  Instruction *load(unsigned Slot) override {
    return B.CreateLoad(Empty->getType(), Slots[Slot]);
  }

  void enter(const SafepointPlan &) override {}
  void leave(const SafepointPlan &S, bool) override {
    for (const Root &Held : S.Held)
      reloadRoot(Held.Slot, Held.V);
  }

  Constant *Empty;
  SmallVector<AllocaInst *> Slots;
};

} // namespace

void lowerToGCRoots(Function &F, const LoweringContext &Context,
                    const RootPlan &Plan) {
  if (Plan.NumSlots != 0)
    GCRootBuilder(F, Plan, Context.getEmpty(F.getContext())).run();
}

} // namespace holdfast
