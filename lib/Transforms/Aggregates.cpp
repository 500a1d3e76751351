//===- Aggregates.cpp - References in structs and vectors -----------------===//
//
// A value with a reference inside is taken apart where it is produced, carried
// as scalars through everything that merely moves its parts about, and put
// together again where it is consumed. In a function that packs derived plain
// pointers, the same goes for every value with a pointer inside.
//
//===----------------------------------------------------------------------===//

#include "Analysis/ReferenceKinds.h"
#include "Transforms/Canonical.h"
#include "Transforms/Rewriting.h"
#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace holdfast {
namespace {

using Parts = SmallVector<Value *, 4>;

/// Whether \p F puts a derived plain pointer inside a larger value.
bool packsDerivedPointers(Function &F) {
  auto LeavesAddressSpace = [](const Instruction &I) {
    return isa<AddrSpaceCastInst>(I) &&
           holdsReference(I.getOperand(0)->getType());
  };
  if (none_of(instructions(F), LeavesAddressSpace))
    return false;
  ReferenceKinds Kinds(F);
  return any_of(instructions(F), [&](const Instruction &I) {
    if (I.getType()->isPointerTy() || !holdsPointer(I.getType()))
      return false;
    return LeavesAddressSpace(I) ||
           any_of(I.operand_values(), [&](const Value *V) {
             return Kinds.isDerived(V) && !isReference(V->getType());
           });
  });
}

Intrinsic::ID getIntrinsicID(const Value *V) {
  const auto *Call = dyn_cast<IntrinsicInst>(V);
  return Call ? Call->getIntrinsicID() : Intrinsic::not_intrinsic;
}

class Splitter {
public:
  explicit Splitter(Function &F)
      : F(F), SplitsPlainPointers(packsDerivedPointers(F)),
        B(F.getContext(), ConstantFolder(),
          IRBuilderCallbackInserter(
              [this](Instruction *I) { Disposable.push_back(I); })) {}
  void run();

private:
  bool isSplit(const Type *Ty) const {
    return !Ty->isPointerTy() &&
           (holdsReference(Ty) ||
            (SplitsPlainPointers && holdsPointer(Ty) && !Ty->isScalableTy()));
  }
  unsigned countParts(Type *Ty) const;
  unsigned findPart(Type *Ty, ArrayRef<unsigned> Path) const;
  bool movesParts(const Instruction &I) const;
  bool mayMoveParts(const Instruction &I) const;

  void takeApart(Value *V, Parts &Out);
  Value *putTogether(IRBuilderBase &Builder, Type *Ty, ArrayRef<Value *> &From);
  Parts getParts(Value *V);
  Value *getLane(Value *V, unsigned Lane);
  Value *isLane(Value *Index, unsigned Lane);
  Value *computeLane(Instruction &I, unsigned Lane);
  Parts computeParts(Instruction &I);
  void takeWords(Value *V, Parts &Out);
  Parts traceParts(CallInst &Call);
  void split(Value *V);

  Function &F;
  const bool SplitsPlainPointers;
  SmallVector<Instruction *> Disposable;
  IRBuilder<ConstantFolder, IRBuilderCallbackInserter> B;
  DenseMap<Value *, Parts> PartsOf;
  /// The uses that need a split value whole.
  SmallVector<std::pair<Value *, SmallVector<Use *>>> Consumers;
};

unsigned Splitter::countParts(Type *Ty) const {
  if (!isSplit(Ty))
    return 1;
  unsigned Count = 0;
  for (unsigned Index : seq(getNumMembers(Ty)))
    Count += countParts(getMemberType(Ty, Index));
  return Count;
}

/// The number of the first part of the member at \p Path in \p Ty.
unsigned Splitter::findPart(Type *Ty, ArrayRef<unsigned> Path) const {
  unsigned First = 0;
  for (unsigned Index : Path) {
    for (unsigned Earlier : seq(Index))
      First += countParts(getMemberType(Ty, Earlier));
    Ty = getMemberType(Ty, Index);
  }
  return First;
}

/// Whether \p I only rearranges the parts of split values, or works on each
/// lane alone.
bool Splitter::movesParts(const Instruction &I) const {
  if (isa<ExtractValueInst, ExtractElementInst>(I))
    return isSplit(I.getOperand(0)->getType());
  if (isa<BitCastInst>(I))
    return isSplit(I.getType()) || isSplit(I.getOperand(0)->getType());
  return isSplit(I.getType()) &&
         (isa<PHINode, SelectInst, FreezeInst, InsertValueInst,
              InsertElementInst, ShuffleVectorInst, GetElementPtrInst,
              AddrSpaceCastInst>(I) ||
          getIntrinsicID(&I) == Intrinsic::ptrmask);
}

/// Whether \p I is any other intrinsic that can have pointers only from the
/// parts of its arguments.
bool Splitter::mayMoveParts(const Instruction &I) const {
  return isa<IntrinsicInst>(I) && !I.mayReadOrWriteMemory() &&
         holdsPointer(I.getType()) &&
         any_of(I.operand_values(),
                [&](const Value *V) { return isSplit(V->getType()); });
}

void Splitter::takeApart(Value *V, Parts &Out) {
  if (!isSplit(V->getType()))
    return Out.push_back(V);
  for (unsigned Index : seq(getNumMembers(V->getType())))
    takeApart(extractMember(B, V, Index), Out);
}

Value *Splitter::putTogether(IRBuilderBase &Builder, Type *Ty,
                             ArrayRef<Value *> &From) {
  if (!isSplit(Ty))
    return From.consume_front();
  Value *Whole = PoisonValue::get(Ty);
  for (unsigned Index : seq(getNumMembers(Ty))) {
    Value *Part = putTogether(Builder, getMemberType(Ty, Index), From);
    Whole = insertMember(Builder, Whole, Part, Index);
  }
  return Whole;
}

Parts Splitter::getParts(Value *V) {
  if (auto Found = PartsOf.find(V); Found != PartsOf.end())
    return Found->second;
  Parts Result;
  takeApart(V, Result);
  return Result;
}

/// One lane of \p V, where a scalar stands for all lanes.
Value *Splitter::getLane(Value *V, unsigned Lane) {
  if (!V->getType()->isVectorTy())
    return V;
  auto Found = PartsOf.find(V);
  return Found != PartsOf.end() ? Found->second[Lane]
                                : B.CreateExtractElement(V, Lane);
}

Value *Splitter::isLane(Value *Index, unsigned Lane) {
  return B.CreateICmpEQ(B.CreateZExtOrTrunc(Index, B.getInt64Ty()),
                        B.getInt64(Lane));
}

Value *Splitter::computeLane(Instruction &I, unsigned Lane) {
  if (auto *Shuffle = dyn_cast<ShuffleVectorInst>(&I)) {
    int From = Shuffle->getMaskValue(Lane);
    if (From == PoisonMaskElem)
      return PoisonValue::get(I.getType()->getScalarType());
    unsigned Width = getNumMembers(I.getOperand(0)->getType());
    return getLane(I.getOperand(From / Width), From % Width);
  }
  if (auto *GEP = dyn_cast<GetElementPtrInst>(&I)) {
    SmallVector<Value *> Indices;
    for (Value *Index : GEP->indices())
      Indices.push_back(getLane(Index, Lane));
    return B.CreateGEP(GEP->getSourceElementType(),
                       getLane(GEP->getPointerOperand(), Lane), Indices);
  }
  Value *Old = getLane(I.getOperand(0), Lane);
  if (isa<AddrSpaceCastInst>(I))
    return B.CreateAddrSpaceCast(Old, I.getType()->getScalarType());
  if (getIntrinsicID(&I) == Intrinsic::ptrmask)
    return B.CreateIntrinsic(Old->getType(), Intrinsic::ptrmask,
                             {Old, getLane(I.getOperand(1), Lane)});
  Value *Chosen = isLane(I.getOperand(2), Lane);
  if (auto *Known = dyn_cast<ConstantInt>(Chosen))
    return Known->isOne() ? I.getOperand(1) : Old;
  return B.CreateSelect(Chosen, I.getOperand(1), Old);
}

Parts Splitter::computeParts(Instruction &I) {
  Parts Result;
  if (auto *Phi = dyn_cast<PHINode>(&I)) {
    for (Value *Part : getParts(PoisonValue::get(I.getType())))
      Result.push_back(B.CreatePHI(Part->getType(), Phi->getNumIncomingValues(),
                                   I.getName()));
  } else if (isa<SelectInst>(I)) {
    for (auto [Lane, Yes, No] :
         enumerate(getParts(I.getOperand(1)), getParts(I.getOperand(2))))
      Result.push_back(B.CreateSelect(getLane(I.getOperand(0), Lane), Yes, No));
  } else if (isa<FreezeInst>(I)) {
    for (Value *Part : getParts(I.getOperand(0)))
      Result.push_back(B.CreateFreeze(Part));
  } else if (isa<BitCastInst>(I)) {
    Result = getParts(I.getOperand(0));
  } else if (auto *Insert = dyn_cast<InsertValueInst>(&I)) {
    Result = getParts(I.getOperand(0));
    copy(getParts(I.getOperand(1)),
         Result.begin() + findPart(I.getType(), Insert->getIndices()));
  } else if (auto *Extract = dyn_cast<ExtractValueInst>(&I)) {
    Value *Whole = I.getOperand(0);
    Parts All = getParts(Whole);
    append_range(Result, ArrayRef(All).slice(
                             findPart(Whole->getType(), Extract->getIndices()),
                             countParts(I.getType())));
  } else if (isa<ExtractElementInst>(I)) {
    Parts Lanes = getParts(I.getOperand(0));
    Value *Chosen = Lanes.front();
    for (unsigned Lane : seq<unsigned>(1, Lanes.size())) {
      Value *Test = isLane(I.getOperand(1), Lane);
      if (auto *Known = dyn_cast<ConstantInt>(Test))
        Chosen = Known->isOne() ? Lanes[Lane] : Chosen;
      else
        Chosen = B.CreateSelect(Test, Lanes[Lane], Chosen);
    }
    Result.push_back(Chosen);
  } else {
    for (unsigned Lane : seq(getNumMembers(I.getType())))
      Result.push_back(computeLane(I, Lane));
  }
  return Result;
}

/// Like \c takeApart, but gives each pointer as an integer.
void Splitter::takeWords(Value *V, Parts &Out) {
  Type *Ty = V->getType();
  bool IsVector = Ty->isVectorTy() && isSplit(Ty);
  if (Ty->isPointerTy() || IsVector)
    V = B.CreatePtrToInt(V, Ty->getWithNewType(B.getInt64Ty()));
  if (!isSplit(Ty))
    return Out.push_back(V);
  for (unsigned Index : seq(getNumMembers(Ty)))
    takeWords(extractMember(B, V, Index), Out);
}

/// Learns where \p Call sends each pointer by making the same call with numbers
/// in their place. Each pointer in the result is then derived from its source,
/// or from null if it has none.
Parts Splitter::traceParts(CallInst &Call) {
  auto *Probe = cast<CallInst>(Call.clone());
  Probe->setAttributes({});
  Parts Sources;
  for (Use &Argument : Probe->args()) {
    Parts Numbered = getParts(Argument);
    for (Value *&Part : Numbered)
      if (Part->getType()->isPointerTy()) {
        Sources.push_back(Part);
        Part = B.CreateIntToPtr(B.getInt64(Sources.size()), Part->getType());
      }
    ArrayRef<Value *> Remaining = Numbered;
    Argument.set(putTogether(B, Argument->getType(), Remaining));
  }
  Parts Numbers, Words, Result = getParts(PoisonValue::get(Call.getType()));
  takeWords(B.Insert(Probe), Numbers);
  takeWords(&Call, Words);

  for (auto [Part, Number, Word] : zip_equal(Result, Numbers, Words)) {
    if (!Part->getType()->isPointerTy()) {
      Part = Word;
      continue;
    }
    Value *Known = B.CreateFreeze(Number);
    Part = Constant::getNullValue(Part->getType());
    for (auto [Index, Source] : enumerate(Sources))
      if (Source->getType() == Part->getType())
        Part = B.CreateSelect(isLane(Known, Index + 1), Source, Part);
    Part = B.CreatePtrAdd(
        Part, B.CreateSub(Word, B.CreatePtrToInt(Part, Word->getType())));
  }
  return Result;
}

void Splitter::split(Value *V) {
  auto *I = dyn_cast<Instruction>(V);
  SmallVector<Use *> Whole = getUses(V);
  Parts Result;
  if (I && movesParts(*I)) {
    B.SetInsertPoint(I);
    Result = computeParts(*I);
    Disposable.push_back(I);
  } else {
    B.SetInsertPoint(I ? *I->getInsertionPointAfterDef()
                       : F.getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
    if (I && mayMoveParts(*I))
      Result = traceParts(cast<CallInst>(*I));
    else
      takeApart(V, Result);
  }
  if (!isSplit(V->getType())) {
    for (Use *U : Whole)
      U->set(Result.front());
    return;
  }
  PartsOf[V] = std::move(Result);
  erase_if(Whole, [&](Use *U) {
    return movesParts(*cast<Instruction>(U->getUser()));
  });
  Consumers.push_back({V, std::move(Whole)});
}

void Splitter::run() {
  for (Instruction &I : instructions(F))
    if (isMaskedLoad(I) && isSplit(I.getType()))
      selectLoadedLanes(cast<IntrinsicInst>(I));

  SmallVector<Value *> Values;
  for (Argument &A : F.args())
    if (isSplit(A.getType()))
      Values.push_back(&A);
  for (BasicBlock *BB : ReversePostOrderTraversal<Function *>(&F))
    for (Instruction &I : *BB)
      if (movesParts(I) || mayMoveParts(I) ||
          (isSplit(I.getType()) && !isa<CallBrInst>(I) &&
           &I != BB->getTerminatingMustTailCall()))
        Values.push_back(&I);
  for (Value *V : Values)
    split(V);

  for (auto &[V, Uses] : Consumers) {
    const Parts &Own = PartsOf.at(V);
    if (auto *Phi = dyn_cast<PHINode>(V))
      for (auto [From, Incoming] : zip(Phi->blocks(), Phi->incoming_values()))
        for (auto [PartPhi, Part] : zip_equal(Own, getParts(Incoming)))
          cast<PHINode>(PartPhi)->addIncoming(Part, From);
    recomputeAtUses(Uses, [&, Ty = V->getType()](IRBuilder<> &Builder) {
      ArrayRef<Value *> Remaining = Own;
      return putTogether(Builder, Ty, Remaining);
    });
  }
  eraseUnused(Disposable);
}

} // namespace

void splitAggregates(Function &F) { Splitter(F).run(); }

} // namespace holdfast
