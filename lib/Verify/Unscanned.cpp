//===- Unscanned.cpp - References in memory that no collector sees --------===//
//
// The collector is shown those parts of an alloca that its type says are
// references, and only if the function has a strategy. Any other part may hold
// one between two safepoints, as a temporary for a copy does, but not across.
//
//===----------------------------------------------------------------------===//

#include "Verify/Unscanned.h"
#include "IR/Diagnostics.h"
#include "IR/Lowered.h"
#include "IR/Operations.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace holdfast {
namespace {

/// Some bytes of an object. By default, any of them.
struct Range {
  int64_t Begin = 0;
  int64_t End = std::numeric_limits<int64_t>::max();

  bool isKnown() const { return End != Range().End; }
  bool overlaps(Range Other) const {
    return Begin < Other.End && Other.Begin < End;
  }
  bool covers(Range Other) const {
    return isKnown() && Begin <= Other.Begin && Other.End <= End;
  }
};

/// The object that \p Address is a known distance into, and that distance.
std::pair<const Value *, int64_t> split(const Value *Address,
                                        const DataLayout &DL) {
  int64_t Offset = 0;
  return {GetPointerBaseWithConstantOffset(Address, Offset, DL), Offset};
}

/// The references of \p Runs, each moved by \p Shift. A long run is one range.
SmallVector<Range> listFields(ArrayRef<FieldRun> Runs, int64_t Shift) {
  constexpr uint64_t MaxListed = 16;
  SmallVector<Range> Fields;
  for (const FieldRun &Run : Runs) {
    auto At = [&](uint64_t Index) -> int64_t {
      return Shift + Run.Offset + Index * Run.Stride;
    };
    if (Run.Count > MaxListed)
      Fields.push_back({At(0), At(Run.Count - 1) + SlotSize});
    else
      for (uint64_t Index : seq(Run.Count))
        Fields.push_back({At(Index), At(Index) + SlotSize});
  }
  return Fields;
}

class UnscannedObject {
public:
  UnscannedObject(const Value &Object, Type *Ty, const DataLayout &DL,
                  const Collections &Collects);
  /// Takes the references that the type shows to be scanned.
  void trustType();
  /// A write whose reference may be read after a safepoint, or null.
  const Instruction *findLostWrite() const;

private:
  struct Access {
    std::optional<Range> Reads, Writes;
    /// Whether what is written is certainly no object's address.
    bool IsHarmless = false;
  };

  void add(const Use &Address);
  Range getRange(const Value *Address, std::optional<uint64_t> Size) const;
  void addFields(Type *Ty, Range Where);
  void addCopiedFields(const MemTransferInst &Copy, Range Where);
  bool isReadAfterSafepoint(const Instruction &Write, Range Field) const;

  const Value &Object;
  const DataLayout &DL;
  const Collections &Collects;
  MapVector<const Instruction *, Access> Accesses;
  /// Where there is a sign of a reference.
  SmallVector<Range> Fields;
  /// How many of those, at the start, are from the type.
  size_t NumTyped = 0;
  bool Escapes = false;
};

UnscannedObject::UnscannedObject(const Value &Object, Type *Ty,
                                 const DataLayout &DL,
                                 const Collections &Collects)
    : Object(Object), DL(DL), Collects(Collects) {
  const auto *Alloca = dyn_cast<AllocaInst>(&Object);
  addFields(Ty, Alloca && Alloca->isArrayAllocation() ? Range() : Range{0, 0});
  NumTyped = Fields.size();
  if (!Alloca)
    Accesses[&cast<Argument>(Object).getParent()->front().front()].Writes =
        Range();

  SetVector<const Value *> Addresses;
  Addresses.insert(&Object);
  for (size_t Next = 0; Next != Addresses.size(); ++Next)
    for (const Use &U : Addresses[Next]->uses()) {
      if (isa<GetElementPtrInst, AddrSpaceCastInst, PHINode, SelectInst>(
              U.getUser()))
        Addresses.insert(U.getUser());
      else
        add(U);
    }
}

void UnscannedObject::trustType() {
  SmallVector<Range> Typed(ArrayRef(Fields).take_front(NumTyped));
  erase_if(Fields, [&](Range Field) {
    return any_of(Typed,
                  [&](Range Scanned) { return Scanned.overlaps(Field); });
  });
}

Range UnscannedObject::getRange(const Value *Address,
                                std::optional<uint64_t> Size) const {
  auto [Base, Offset] = split(Address, DL);
  if (Base != &Object || !Size || !isUInt<32>(*Size) || !isInt<32>(Offset))
    return {};
  return {Offset, Offset + int64_t(*Size)};
}

void UnscannedObject::addFields(Type *Ty, Range Where) {
  if (!holdsReference(Ty))
    return;
  if (Where.isKnown() && !Ty->isScalableTy())
    append_range(Fields, listFields(getFieldRuns(Ty, DL), Where.Begin));
  else
    Fields.emplace_back();
}

void UnscannedObject::addCopiedFields(const MemTransferInst &Copy,
                                      Range Where) {
  auto [Source, Offset] = split(Copy.getSource(), DL);
  const auto *Alloca = dyn_cast<AllocaInst>(Source);
  if (!Alloca || !Alloca->isStaticAlloca() || !Where.isKnown())
    return;
  for (Range Field : listFields(getFieldRuns(*Alloca), Where.Begin - Offset))
    if (Field.overlaps(Where))
      Fields.push_back(
          {std::max(Field.Begin, Where.Begin), std::min(Field.End, Where.End)});
}

void UnscannedObject::add(const Use &Address) {
  const auto *I = cast<Instruction>(Address.getUser());
  if (isa<ICmpInst>(I) || getOperationCalled(I))
    return;
  Access &A = Accesses[I];
  if (isa<LifetimeIntrinsic>(I)) {
    A = {std::nullopt, Range(), /*IsHarmless=*/true};
  } else if (isa<LoadInst>(I) ||
             (isa<StoreInst>(I) && Address.getOperandNo() == 1)) {
    Type *Ty = getLoadStoreType(I);
    Range Where = Ty->isScalableTy()
                      ? Range()
                      : getRange(Address, DL.getTypeStoreSize(Ty));
    (isa<LoadInst>(I) ? A.Reads : A.Writes) = Where;
    A.IsHarmless = isa<StoreInst>(I) && isa<Constant>(I->getOperand(0));
    if (!A.IsHarmless)
      addFields(Ty, Where);
  } else if (const auto *Bytes = dyn_cast<MemIntrinsic>(I)) {
    std::optional<APInt> Size = Bytes->getLengthInBytes();
    Range Where = Size ? getRange(Address, Size->getZExtValue()) : Range();
    bool IsDest = &Address == &Bytes->getRawDestUse();
    (IsDest ? A.Writes : A.Reads) = Where;
    const auto *Copy = dyn_cast<MemTransferInst>(I);
    A.IsHarmless = !Copy;
    if (Copy && IsDest)
      addCopiedFields(*Copy, Where);
  } else if (const auto *Call = dyn_cast<CallBase>(I);
             Call && Call->isArgOperand(&Address)) {
    unsigned Index = Address.getOperandNo();
    if (!Call->paramHasAttr(Index, Attribute::StructRet))
      A.Reads = Range();
    if (!Call->onlyReadsMemory(Index))
      A.Writes = Range();
  } else {
    A.Reads = A.Writes = Range();
    Escapes = true;
  }
}

bool UnscannedObject::isReadAfterSafepoint(const Instruction &Write,
                                           Range Field) const {
  using Place = std::pair<const Instruction *, /*IsStale=*/unsigned>;
  SetVector<Place> Starts;
  auto GoOnFrom = [&](const Instruction &I, bool IsStale) {
    if (!I.isTerminator())
      Starts.insert({I.getNextNode(), IsStale});
    else
      for (const BasicBlock *Succ : successors(&I))
        Starts.insert({&Succ->front(), IsStale});
  };
  // A parameter's memory is written before the first instruction.
  if (isa<Argument>(Object) && &Write == &Write.getFunction()->front().front())
    Starts.insert({&Write, false});
  GoOnFrom(Write, false);

  for (size_t Next = 0; Next != Starts.size(); ++Next)
    for (auto [I, IsStale] = Starts[Next]; I; I = I->getNextNode()) {
      Access A = Accesses.lookup(I);
      const auto *Call = dyn_cast<CallBase>(I);
      bool MayCollect = Call && Collects.mayHappenIn(*Call);
      IsStale |= MayCollect;
      if ((MayCollect && Escapes) ||
          (IsStale && A.Reads && A.Reads->overlaps(Field)))
        return true;
      if (A.Writes && (A.Writes->covers(Field) || isa<LifetimeIntrinsic>(I) ||
                       (Call && Call->hasStructRetAttr())))
        break;
      if (I->isTerminator())
        GoOnFrom(*I, IsStale);
    }
  return false;
}

const Instruction *UnscannedObject::findLostWrite() const {
  SetVector<std::pair<int64_t, int64_t>> Distinct;
  for (Range Field : Fields)
    Distinct.insert({Field.Begin, Field.End});
  for (const auto &[I, A] : Accesses)
    if (A.Writes && !A.IsHarmless)
      for (auto [Begin, End] : Distinct)
        if (A.Writes->overlaps({Begin, End}) &&
            isReadAfterSafepoint(*I, {Begin, End}))
          return I;
  return nullptr;
}

bool isGCRoot(const AllocaInst &Alloca) {
  const auto *Layout = dyn_cast<StructType>(Alloca.getAllocatedType());
  if (Layout && Layout->hasName() &&
      Layout->getName().starts_with(DescribedRootName))
    return true;
  return any_of(Alloca.users(), [](const User *U) {
    const auto *Call = dyn_cast<IntrinsicInst>(U);
    return Call && Call->getIntrinsicID() == Intrinsic::gcroot;
  });
}

} // namespace

const Instruction *findUnscannedWrite(const Function &F,
                                      const Collections &Collects) {
  SmallVector<std::pair<const Value *, Type *>> Objects;
  for (const Argument &A : F.args())
    if (A.hasByValAttr())
      Objects.push_back({&A, A.getParamByValType()});
  for (const Instruction &I : instructions(F))
    if (const auto *Alloca = dyn_cast<AllocaInst>(&I);
        Alloca && !isGCRoot(*Alloca))
      Objects.push_back({Alloca, Alloca->getAllocatedType()});

  for (auto [Object, Ty] : Objects) {
    UnscannedObject Memory(*Object, Ty, F.getDataLayout(), Collects);
    if (getStrategy(F))
      Memory.trustType();
    if (const Instruction *Write = Memory.findLostWrite())
      return Write;
  }
  return nullptr;
}

} // namespace holdfast
