//===- Pins.cpp - Allocas whose references must keep their type -----------===//
//
// The optimiser is free to carve an alloca into bytes and integers, to merge it
// with one of another type, and to carry its contents past a call. A pin lets
// the alloca's address escape, which forbids all of that, to any pass.
//
// A pin comes out only when every access is known, and takes the references as
// references. Copies are rewritten to do so where they can be. An alloca that
// stays pinned is scanned where it lies, which costs speed and nothing else.
//
//===----------------------------------------------------------------------===//

#include "IR/Lowered.h"
#include "IR/Operations.h"
#include "Transforms/Shields.h"
#include "Transforms/Transforms.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace holdfast {
namespace {

/// An alloca with more references than this is not worth taking apart.
constexpr uint64_t MaxReferences = 64;

using Offsets = SmallVector<int64_t, 4>;

bool isPin(const Value *V) { return getOperationCalled(V) == Operation::Pin; }

/// A use of an address in an alloca, other than to compute another.
struct Access {
  Use *Address;
  std::optional<int64_t> Offset;

  Instruction *getUser() const { return cast<Instruction>(Address->getUser()); }
};

SmallVector<Access> findAccesses(AllocaInst &Alloca) {
  SmallVector<Access> Pending, Found;
  for (Use &U : Alloca.uses())
    Pending.push_back({&U, 0});
  while (!Pending.empty()) {
    Access Next = Pending.pop_back_val();
    auto *GEP = dyn_cast<GetElementPtrInst>(Next.getUser());
    if (!GEP) {
      Found.push_back(Next);
      continue;
    }
    APInt Step(64, 0);
    std::optional<int64_t> Offset;
    if (Next.Offset &&
        GEP->accumulateConstantOffset(GEP->getDataLayout(), Step))
      Offset = (Step + *Next.Offset).getSExtValue();
    for (Use &U : GEP->uses())
      Pending.push_back({&U, Offset});
  }
  return Found;
}

Offsets listFields(ArrayRef<FieldRun> Runs) {
  Offsets Fields;
  for (const FieldRun &Run : Runs)
    for (uint64_t Index : seq(Run.Count))
      Fields.push_back(Run.Offset + Index * Run.Stride);
  sort(Fields);
  return Fields;
}

/// Makes the accesses to one alloca show where its references are.
class AccessTyper {
public:
  explicit AccessTyper(AllocaInst &Alloca)
      : Alloca(Alloca), DL(Alloca.getDataLayout()), Runs(getFieldRuns(Alloca)) {
  }

  /// These two return whether they found any.
  bool retypeIntegers();
  bool expandCopies();
  bool isEveryAccessTyped() const;
  bool isSmall() const {
    return sum_of(map_range(Runs, [](const FieldRun &R) { return R.Count; })) <=
           MaxReferences;
  }

private:
  std::optional<Offsets> findFields(const Access &A, uint64_t Size) const;
  bool isAtField(const Access &A) const;
  bool isTyped(const Access &A) const;
  void expand(MemIntrinsic &Copy, uint64_t Size, const Offsets &Fields);

  AllocaInst &Alloca;
  const DataLayout &DL;
  SmallVector<FieldRun, 1> Runs;
};

/// The references among the \p Size bytes at \p A, counted from there, unless
/// part of one lies outside.
std::optional<Offsets> AccessTyper::findFields(const Access &A,
                                               uint64_t Size) const {
  if (!A.Offset || !isUInt<32>(Size) || !isUInt<32>(*A.Offset))
    return std::nullopt;
  Offsets Inside;
  for (int64_t Field : listFields(Runs)) {
    int64_t Begin = Field - *A.Offset, End = Begin + SlotSize;
    if (Begin >= 0 && End <= int64_t(Size))
      Inside.push_back(Begin);
    else if (End > 0 && Begin < int64_t(Size))
      return std::nullopt;
  }
  return Inside;
}

bool AccessTyper::isAtField(const Access &A) const {
  return any_of(Runs, [&](const FieldRun &Run) {
    if (!A.Offset)
      return Run.Stride == SlotSize &&
             Run.Count * SlotSize == Alloca.getAllocationSize(DL);
    return Run.hasFieldAt(*A.Offset);
  });
}

/// Loads a reference where \p Load takes its bits.
void retype(LoadInst &Load) {
  IRBuilder<> B(&Load);
  Value *Reference = B.CreateAlignedLoad(
      getReferenceType(B.getContext()), Load.getPointerOperand(),
      Load.getAlign(), Load.isVolatile(), Load.getName());
  Reference = createOperation(B, Operation::Anchor, Reference);
  for (Use &U : make_early_inc_range(Load.uses()))
    U.set(isa<StoreInst>(U.getUser())
              ? Reference
              : B.CreatePtrToInt(Reference, Load.getType()));
  Load.eraseFromParent();
}

bool AccessTyper::retypeIntegers() {
  bool Changed = false;
  SmallSetVector<LoadInst *, 4> Loads;
  for (const Access &A : findAccesses(Alloca)) {
    Instruction *I = A.getUser();
    if (!isa<LoadInst, StoreInst>(I) ||
        !getLoadStoreType(I)->isIntegerTy(SlotSize * CHAR_BIT) || !isAtField(A))
      continue;
    Value *Word = isa<LoadInst>(I) ? I : I->getOperand(0);
    auto *Cast = dyn_cast<PtrToIntInst>(Word);
    auto *Load = dyn_cast<LoadInst>(Word);
    if (Cast && isReference(Cast->getSrcTy())) {
      I->setOperand(0, Cast->getOperand(0));
      Changed = true;
    } else if (Load && !Load->isAtomic() &&
               Load->getParent() == I->getParent()) {
      // A word that is stored only on some paths may be a number on others.
      Loads.insert(Load);
    }
  }
  for (LoadInst *Load : Loads)
    retype(*Load);
  return Changed || !Loads.empty();
}

void AccessTyper::expand(MemIntrinsic &Whole, uint64_t Size,
                         const Offsets &Fields) {
  IRBuilder<> B(&Whole);
  auto *Copy = dyn_cast<MemTransferInst>(&Whole);
  auto At = [&](Value *Start, uint64_t Offset) {
    return Offset ? B.CreatePtrAdd(Start, B.getInt64(Offset)) : Start;
  };
  auto GetDestAlign = [&](uint64_t Offset) {
    return commonAlignment(Whole.getDestAlign().valueOrOne(), Offset);
  };
  auto GetSourceAlign = [&](uint64_t Offset) {
    return commonAlignment(Copy->getSourceAlign().valueOrOne(), Offset);
  };
  auto MoveBytes = [&](uint64_t Begin, uint64_t End) {
    if (Begin == End)
      return;
    Value *To = At(Whole.getRawDest(), Begin);
    if (Copy)
      B.CreateMemCpy(To, GetDestAlign(Begin), At(Copy->getRawSource(), Begin),
                     GetSourceAlign(Begin), End - Begin);
    else
      B.CreateMemSet(To, B.getInt8(0), End - Begin, GetDestAlign(Begin));
  };

  Type *Reference = getReferenceType(B.getContext());
  uint64_t Done = 0;
  for (int64_t Field : Fields) {
    MoveBytes(Done, Field);
    Value *Moved = Constant::getNullValue(Reference);
    if (Copy)
      Moved = createOperation(
          B, Operation::Anchor,
          B.CreateAlignedLoad(Reference, At(Copy->getRawSource(), Field),
                              GetSourceAlign(Field)));
    B.CreateAlignedStore(Moved, At(Whole.getRawDest(), Field),
                         GetDestAlign(Field));
    Done = Field + SlotSize;
  }
  MoveBytes(Done, Size);
  Whole.eraseFromParent();
}

/// Whether \p I can be done a piece at a time, in any order.
bool canExpand(const MemIntrinsic &I) {
  if (I.isVolatile() || !isa<ConstantInt>(I.getLength()))
    return false;
  if (const auto *Fill = dyn_cast<MemSetInst>(&I))
    return Fill->getValue() == ConstantInt::get(Fill->getValue()->getType(), 0);
  const auto *Copy = dyn_cast<MemCpyInst>(&I);
  return Copy && getUnderlyingObject(Copy->getDest(), /*MaxLookup=*/0) !=
                     getUnderlyingObject(Copy->getSource(), /*MaxLookup=*/0);
}

bool AccessTyper::expandCopies() {
  SmallVector<std::pair<MemIntrinsic *, Offsets>> Copies;
  for (const Access &A : findAccesses(Alloca))
    if (auto *I = dyn_cast<MemIntrinsic>(A.getUser()); I && canExpand(*I))
      if (auto Fields = findFields(A, I->getLengthInBytes()->getZExtValue());
          Fields && !Fields->empty())
        Copies.push_back({I, std::move(*Fields)});
  for (auto &[I, Fields] : Copies)
    expand(*I, I->getLengthInBytes()->getZExtValue(), Fields);
  return !Copies.empty();
}

bool AccessTyper::isTyped(const Access &A) const {
  Instruction *I = A.getUser();
  if (isPin(I) || isa<LifetimeIntrinsic>(I))
    return true;
  if (auto *Bytes = dyn_cast<MemIntrinsic>(I))
    return Bytes->getLengthInBytes() &&
           findFields(A, Bytes->getLengthInBytes()->getZExtValue()) ==
               Offsets();
  if (getLoadStorePointerOperand(I) != A.Address->get() || I->isVolatile() ||
      I->isAtomic() || (isa<StoreInst>(I) && A.Address->getOperandNo() == 0))
    return false;
  Type *Ty = getLoadStoreType(I);
  if (Ty->isScalableTy())
    return false;
  std::optional<Offsets> Fields = findFields(A, DL.getTypeStoreSize(Ty));
  return Fields && Fields == listFields(getFieldRuns(Ty, DL));
}

bool AccessTyper::isEveryAccessTyped() const {
  return all_of(findAccesses(Alloca),
                [&](const Access &A) { return isTyped(A); });
}

/// `tail` says that the callee leaves the caller's allocas alone, which the
/// collector does not. It stays where it may be meant as a guarantee.
void dropTailMarkers(Function &F) {
  for (Instruction &I : instructions(F))
    if (auto *Call = dyn_cast<CallInst>(&I))
      if (Call->getTailCallKind() == CallInst::TCK_Tail &&
          !isa<ReturnInst>(Call->getNextNode()) &&
          !(guaranteesTailCalls(Call->getCallingConv()) &&
            (Call->getNextNode()->isTerminator() ||
             isa<LifetimeIntrinsic>(Call->getNextNode()))))
        Call->setTailCall(false);
}

} // namespace

void pinMemory(Function &F) {
  SmallVector<Value *> Objects;
  for (Argument &A : F.args())
    if (A.hasByValAttr() && holdsReference(A.getParamByValType()))
      Objects.push_back(&A);
  append_range(Objects, findReferenceAllocas(F));
  if (!Objects.empty())
    dropTailMarkers(F);
  for (Value *Object : Objects) {
    if (Object->getType()->getPointerAddressSpace() != 0 ||
        any_of(Object->users(), isPin))
      continue;
    Instruction *Point = getStartOfPromise(*Object);
    Point = Point ? Point : dyn_cast<Instruction>(Object);
    Point = Point ? Point : &F.getEntryBlock().front();
    while (isa<AllocaInst>(Point))
      Point = Point->getNextNode();
    IRBuilder<> B(Point);
    createOperation(B, Operation::Pin, Object);
  }
}

void retypeIntegerAccesses(Function &F) {
  for (AllocaInst *Alloca : findReferenceAllocas(F))
    AccessTyper(*Alloca).retypeIntegers();
}

bool releasePins(Function &F) {
  SmallVector<AllocaInst *> Pinned = findReferenceAllocas(F);
  erase_if(Pinned, [](AllocaInst *Alloca) {
    return none_of(Alloca->users(), isPin) || Alloca->isArrayAllocation() ||
           !AccessTyper(*Alloca).isSmall();
  });
  bool Changed = false;
  for (AllocaInst *Alloca : Pinned) {
    AccessTyper Typer(*Alloca);
    Changed |= Typer.retypeIntegers();
    Changed |= Typer.expandCopies();
  }
  for (AllocaInst *Alloca : Pinned)
    if (AccessTyper(*Alloca).isEveryAccessTyped())
      for (User *U : make_early_inc_range(Alloca->users()))
        if (isPin(U)) {
          cast<Instruction>(U)->eraseFromParent();
          Changed = true;
        }
  return Changed;
}

void removePins(Function &F) {
  for (Instruction &I : make_early_inc_range(instructions(F)))
    if (isPin(&I))
      I.eraseFromParent();
}

} // namespace holdfast
