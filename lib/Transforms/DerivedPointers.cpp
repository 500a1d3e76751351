//===- DerivedPointers.cpp - Pointers into objects ------------------------===//
//
// A collector understands only bases. So a derived pointer crosses a safepoint
// as its base and an offset. Where derived pointers meet in a phi or select,
// their bases meet in a twin of it.
//
//===----------------------------------------------------------------------===//

#include "Analysis/ReferenceKinds.h"
#include "IR/Operations.h"
#include "Transforms/Canonical.h"
#include "Transforms/Rewriting.h"
#include "llvm/IR/ValueHandle.h"

using namespace llvm;

namespace holdfast {
namespace {

/// The operands of a merge that it may yield.
User::op_range getInputs(Instruction &Merge) {
  return drop_begin(Merge.operands(), isa<SelectInst>(Merge) ? 1 : 0);
}

class BaseFinder {
public:
  BaseFinder(const ReferenceKinds &Kinds, Constant *Empty)
      : Kinds(Kinds), Empty(Empty) {}

  /// The base of each of \p Pointers. It is the empty reference on the paths
  /// where a pointer comes from no object.
  SmallVector<WeakTrackingVH> run(ArrayRef<Value *> Pointers) {
    SmallVector<WeakTrackingVH> Bases;
    for (Value *Pointer : Pointers)
      Bases.push_back(getBase(Pointer));
    // The list grows as the twins' inputs are found.
    for (size_t Next = 0; Next != Merges.size(); ++Next) {
      Instruction *Merge = Merges[Next];
      auto *Twin = cast<Instruction>(Known.at(Merge));
      for (Use &Input : getInputs(*Merge))
        Twin->setOperand(Input.getOperandNo(), getBase(Input));
    }
    removeTrivialTwins();
    return Bases;
  }

private:
  Value *getBase(Value *Pointer) {
    SmallVector<Value *> Chain;
    while (Kinds.isDerived(Pointer) && !Known.contains(Pointer) &&
           !isa<PHINode, SelectInst>(Pointer)) {
      Chain.push_back(Pointer);
      Pointer = cast<Instruction>(Pointer)->getOperand(0);
    }
    Value *Base = Known.lookup(Pointer);
    if (!Base && Kinds.isDerived(Pointer))
      Base = createTwin(cast<Instruction>(Pointer));
    else if (!Base)
      Base = Kinds.isBase(Pointer) ? Pointer : Empty;
    for (Value *Link : Chain)
      Known[Link] = Base;
    return Base;
  }

  Instruction *createTwin(Instruction *Merge) {
    Instruction *Twin = Merge->clone();
    Twin->mutateType(Empty->getType());
    Twin->insertBefore(Merge->getIterator());
    Twin->setName(Merge->getName() + ".base");
    Known[Merge] = Twin;
    Merges.push_back(Merge);
    return Twin;
  }

  /// A pointer that walks along one object has that object as its only base.
  void removeTrivialTwins() {
    SmallVector<Instruction *> Pending;
    for (Instruction *Merge : reverse(Merges))
      Pending.push_back(cast<Instruction>(Known.at(Merge)));
    SmallPtrSet<Value *, 16> Twins(from_range, Pending);
    while (!Pending.empty()) {
      Instruction *Twin = Pending.pop_back_val();
      if (!Twins.contains(Twin))
        continue;
      auto Inputs = make_filter_range(
          getInputs(*Twin), [&](const Use &Input) { return Input != Twin; });
      if (!all_equal(Inputs))
        continue;
      for (User *U : Twin->users())
        Pending.push_back(cast<Instruction>(U));
      Twin->replaceAllUsesWith(*Inputs.begin());
      Twins.erase(Twin);
      Twin->eraseFromParent();
    }
  }

  const ReferenceKinds &Kinds;
  Constant *Empty;
  DenseMap<Value *, Value *> Known;
  SmallVector<Instruction *> Merges;
};

Value *createOffset(Instruction *Pointer, Value *Base) {
  IRBuilder<> B(&**Pointer->getInsertionPointAfterDef());
  APInt Offset(64, 0);
  if (Pointer->stripAndAccumulateConstantOffsets(
          Pointer->getDataLayout(), Offset, /*AllowNonInbounds=*/true) == Base)
    return B.getInt(Offset);
  return createOperation(
      B, Operation::Distance,
      {Base, B.CreateAddrSpaceCast(Pointer, Base->getType())});
}

} // namespace

void rebaseDerivedPointers(Function &F, const LoweringContext &Context) {
  Constant *Empty = Context.getEmpty(F.getContext());
  ReferenceKinds Kinds(F);
  Liveness Live(F, Context.Effects,
                [&](const Value *V) { return Kinds.isDerived(V); });
  ArrayRef<Value *> Pointers = Live.crossing();
  SmallVector<WeakTrackingVH> Bases = BaseFinder(Kinds, Empty).run(Pointers);

  // Finding an offset looks through other pointers, so rewrite none before
  // then.
  SmallVector<SmallVector<Use *>> Uses;
  for (Value *Pointer : Pointers)
    Uses.push_back(getUses(Pointer));
  SmallVector<Value *> Offsets;
  for (auto [Pointer, Base] : zip_equal(Pointers, Bases))
    Offsets.push_back(createOffset(cast<Instruction>(Pointer), Base));

  SmallVector<Instruction *> Replaced;
  for (auto [Index, Pointer] : enumerate(Pointers)) {
    Replaced.push_back(cast<Instruction>(Pointer));
    recomputeAtUses(Uses[Index], [&, Index = Index](IRBuilder<> &B) {
      Value *Original = Pointers[Index];
      return B.CreateAddrSpaceCast(
          B.CreatePtrAdd(Bases[Index], Offsets[Index], Original->getName()),
          Original->getType());
    });
  }
  eraseUnused(Replaced);
}

} // namespace holdfast
