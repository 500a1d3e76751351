//===- Aggregates.cpp - References in structs and vectors -----------------===//
//
// A value with a reference inside is taken apart where it is produced, carried
// as scalars through everything that merely moves its parts about, and put
// together again where it is consumed.
//
//===----------------------------------------------------------------------===//

#include "Transforms/Canonical.h"
#include "Transforms/Rewriting.h"
#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/IR/InstIterator.h"

using namespace llvm;

namespace holdfast {
namespace {

using Parts = SmallVector<Value *, 4>;

bool isSplit(const Type *Ty) { return !isReference(Ty) && holdsReference(Ty); }

unsigned getNumElements(Type *Ty) {
  if (auto *Vector = dyn_cast<FixedVectorType>(Ty))
    return Vector->getNumElements();
  return Ty->isArrayTy() ? Ty->getArrayNumElements()
                         : Ty->getStructNumElements();
}

Type *getElementType(Type *Ty, unsigned Index) {
  return Ty->getContainedType(Ty->isStructTy() ? Index : 0);
}

unsigned countParts(Type *Ty) {
  if (!isSplit(Ty))
    return 1;
  unsigned Count = 0;
  for (unsigned Index : seq(getNumElements(Ty)))
    Count += countParts(getElementType(Ty, Index));
  return Count;
}

/// The number of the first part of the member at \p Path in \p Ty.
unsigned findPart(Type *Ty, ArrayRef<unsigned> Path) {
  unsigned First = 0;
  for (unsigned Index : Path) {
    for (unsigned Earlier : seq(Index))
      First += countParts(getElementType(Ty, Earlier));
    Ty = getElementType(Ty, Index);
  }
  return First;
}

/// Whether \p I only rearranges the parts of split values.
bool movesParts(const Instruction &I) {
  if (isa<ExtractValueInst, ExtractElementInst>(I))
    return isSplit(I.getOperand(0)->getType());
  return isSplit(I.getType()) &&
         isa<PHINode, SelectInst, FreezeInst, InsertValueInst,
             InsertElementInst, ShuffleVectorInst, GetElementPtrInst>(I);
}

class Splitter {
public:
  explicit Splitter(Function &F)
      : F(F), B(F.getContext(), ConstantFolder(),
                IRBuilderCallbackInserter(
                    [this](Instruction *I) { Disposable.push_back(I); })) {}
  void run();

private:
  void takeApart(Value *V, Parts &Out);
  Value *putTogether(IRBuilderBase &Builder, Type *Ty, ArrayRef<Value *> &From);
  Parts getParts(Value *V);
  Value *getLane(Value *V, unsigned Lane);
  Value *isLane(Value *Index, unsigned Lane);
  Value *computeLane(Instruction &I, unsigned Lane);
  Parts computeParts(Instruction &I);
  void split(Value *V);

  Function &F;
  SmallVector<Instruction *> Disposable;
  IRBuilder<ConstantFolder, IRBuilderCallbackInserter> B;
  DenseMap<Value *, Parts> PartsOf;
  /// The uses that need a split value whole.
  SmallVector<std::pair<Value *, SmallVector<Use *>>> Consumers;
};

void Splitter::takeApart(Value *V, Parts &Out) {
  if (!isSplit(V->getType()))
    return Out.push_back(V);
  for (unsigned Index : seq(getNumElements(V->getType())))
    takeApart(V->getType()->isVectorTy() ? B.CreateExtractElement(V, Index)
                                         : B.CreateExtractValue(V, Index),
              Out);
}

Value *Splitter::putTogether(IRBuilderBase &Builder, Type *Ty,
                             ArrayRef<Value *> &From) {
  if (!isSplit(Ty))
    return From.consume_front();
  Value *Whole = PoisonValue::get(Ty);
  for (unsigned Index : seq(getNumElements(Ty))) {
    Value *Part = putTogether(Builder, getElementType(Ty, Index), From);
    Whole = Ty->isVectorTy() ? Builder.CreateInsertElement(Whole, Part, Index)
                             : Builder.CreateInsertValue(Whole, Part, Index);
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
    unsigned Width = getNumElements(I.getOperand(0)->getType());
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
    for (unsigned Lane : seq(getNumElements(I.getType())))
      Result.push_back(computeLane(I, Lane));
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
    takeApart(V, Result);
  }
  if (!isSplit(V->getType()))
    return V->replaceAllUsesWith(Result.front());
  PartsOf[V] = std::move(Result);
  erase_if(Whole,
           [](Use *U) { return movesParts(*cast<Instruction>(U->getUser())); });
  Consumers.push_back({V, std::move(Whole)});
}

void Splitter::run() {
  SmallVector<Value *> Values;
  for (Argument &A : F.args())
    if (isSplit(A.getType()))
      Values.push_back(&A);
  for (BasicBlock *BB : ReversePostOrderTraversal<Function *>(&F))
    for (Instruction &I : *BB)
      if (movesParts(I) ||
          (isSplit(I.getType()) && &I != BB->getTerminatingMustTailCall()))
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
