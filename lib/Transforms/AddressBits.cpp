//===- AddressBits.cpp - Integers that are made from references -----------===//
//
// An object's address is good only until the next safepoint, and so is a number
// computed from it, such as the index of its card. The optimiser will reuse one
// all the same. Nothing tells such a number from an immediate's value, so each
// that crosses a safepoint is computed again from the reference, where it is
// used. For an immediate that changes nothing.
//
// A phi cannot be computed again, so the references are merged in its place.
// A number that goes round a loop, or through memory or a call, is left to the
// verifier.
//
//===----------------------------------------------------------------------===//

#include "Analysis/ReferenceKinds.h"
#include "Transforms/Canonical.h"
#include "Transforms/Rewriting.h"
#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace holdfast {
namespace {

/// No number is computed again if that takes more instructions than this.
constexpr unsigned MaxCost = 32;

bool isPure(const Instruction &I) {
  if (const auto *Call = dyn_cast<IntrinsicInst>(&I))
    return Call->doesNotAccessMemory() && !Call->mayHaveSideEffects();
  return isa<BinaryOperator, CastInst, GetElementPtrInst, ICmpInst, SelectInst,
             FreezeInst, InsertValueInst, ExtractValueInst, InsertElementInst,
             ExtractElementInst, ShuffleVectorInst>(I);
}

/// Whether \p I tests two addresses for equality, or relates two in one object.
bool isRelative(const Instruction &I) {
  const auto *Compare = dyn_cast<ICmpInst>(&I);
  if (!Compare && I.getOpcode() != Instruction::Sub)
    return false;
  const auto *Left = dyn_cast<PtrToIntInst>(I.getOperand(0));
  const auto *Right = dyn_cast<PtrToIntInst>(I.getOperand(1));
  return Left && Right &&
         ((Compare && Compare->isEquality()) ||
          getUnderlyingObject(Left->getOperand(0)) ==
              getUnderlyingObject(Right->getOperand(0)));
}

/// Whether the result of \p I may change when the address in an operand does.
bool passesBitsOn(const Instruction &I) {
  // A cast to a reference makes something that is rooted.
  return isPure(I) && !readsOnlyTag(I) && !isRelative(I) &&
         !(isa<CastInst>(I) && holdsReference(I.getType()));
}

/// The values of a function that change when an object moves.
class AddressBits {
public:
  explicit AddressBits(Function &F);

  bool empty() const { return Costs.empty(); }
  bool contains(const Value *V) const { return Costs.contains(V); }
  /// Emits \p V again, from what \p GetLeaf gives for the references and other
  /// values that it was made from.
  Value *recompute(IRBuilderBase &B, Value *V,
                   function_ref<Value *(Value *)> GetLeaf) const;

private:
  std::optional<unsigned> findCost(const Instruction &I) const;

  ReferenceKinds Kinds;
  DenseMap<const Value *, unsigned> Costs;
};

AddressBits::AddressBits(Function &F) : Kinds(F) {
  for (BasicBlock *BB : ReversePostOrderTraversal<Function *>(&F))
    for (Instruction &I : *BB)
      if (std::optional<unsigned> Cost = findCost(I); Cost && Cost <= MaxCost)
        Costs[&I] = *Cost;
}

std::optional<unsigned> AddressBits::findCost(const Instruction &I) const {
  if (isa<PtrToIntInst, PtrToAddrInst>(I)) {
    const Value *Pointer = I.getOperand(0);
    if (!isa<Constant>(Pointer) &&
        (holdsReference(Pointer->getType()) || Kinds.isDerived(Pointer)))
      return 1;
  }
  if (!passesBitsOn(I))
    return std::nullopt;
  unsigned Cost = 0;
  for (const Value *Operand : I.operand_values())
    Cost += Costs.lookup(Operand);
  return Cost == 0 ? std::nullopt : std::optional(Cost + 1);
}

Value *AddressBits::recompute(IRBuilderBase &B, Value *V,
                              function_ref<Value *(Value *)> GetLeaf) const {
  if (!contains(V))
    return isa<Instruction, Argument>(V) ? GetLeaf(V) : V;
  Instruction *Copy = cast<Instruction>(V)->clone();
  Copy->dropPoisonGeneratingAnnotations();
  for (Use &Operand : Copy->operands())
    Operand.set(recompute(B, Operand, GetLeaf));
  return B.Insert(Copy, V->getName());
}

/// The reference whose whole word \p V is, or null.
Value *getReferenceRead(Value *V) {
  auto *Cast = dyn_cast<PtrToIntInst>(V);
  return Cast && Cast->getType()->isIntegerTy(64) &&
                 isReference(Cast->getSrcTy())
             ? Cast->getOperand(0)
             : nullptr;
}

/// The phis that merge only constants and the words of references, and at least
/// one of the latter.
SetVector<PHINode *> findMergedWords(Function &F) {
  SetVector<PHINode *> Phis;
  auto AddPhisOf = [&](Value *V) {
    for (User *U : V->users())
      if (auto *Phi = dyn_cast<PHINode>(U))
        Phis.insert(Phi);
  };
  for (Instruction &I : instructions(F))
    if (getReferenceRead(&I))
      AddPhisOf(&I);
  for (size_t Next = 0; Next != Phis.size(); ++Next)
    AddPhisOf(Phis[Next]);

  DenseSet<Value *> Pure(from_range, Phis);
  SmallVector<Value *> Suspects(Phis.getArrayRef());
  while (!Suspects.empty()) {
    auto *Phi = cast<User>(Suspects.pop_back_val());
    if (Pure.contains(Phi) && !all_of(Phi->operand_values(), [&](Value *V) {
          return isa<Constant>(V) || getReferenceRead(V) || Pure.contains(V);
        })) {
      Pure.erase(Phi);
      append_range(Suspects, Phi->users());
    }
  }
  Phis.remove_if([&](PHINode *Phi) { return !Pure.contains(Phi); });
  return Phis;
}

/// Such phis may form cycles, which \c computeAfterMerging could not undo.
void readAfterMerging(Function &F) {
  SetVector<PHINode *> Phis = findMergedWords(F);
  Type *Reference = getReferenceType(F.getContext());
  SmallVector<PHINode *> Twins;
  for (PHINode *Phi : Phis) {
    Twins.push_back(PHINode::Create(Reference, Phi->getNumIncomingValues(),
                                    Phi->getName(), Phi->getIterator()));
    Phi->replaceAllUsesWith(
        new PtrToIntInst(Twins.back(), Phi->getType(), Phi->getName(),
                         Phi->getParent()->getFirstInsertionPt()));
  }
  for (auto [Phi, Twin] : zip_equal(Phis, Twins)) {
    for (auto [From, Word] : zip(Phi->blocks(), Phi->incoming_values())) {
      Value *Input = Twin->getBasicBlockIndex(From) < 0
                         ? getReferenceRead(Word)
                         : Twin->getIncomingValueForBlock(From);
      // As an offset from null, a number is never rooted.
      if (!Input)
        Input = GetElementPtrInst::Create(
            Type::getInt8Ty(F.getContext()), Constant::getNullValue(Reference),
            Word.get(), "", From->getTerminator()->getIterator());
      Twin->addIncoming(Input, From);
    }
    Phi->eraseFromParent();
  }
}

/// Replaces \p Phi with a choice among its inputs, each computed from phis of
/// what it was made from.
void computeAfterMerging(PHINode &Phi, const AddressBits &Bits) {
  auto Merge = [&](Type *Ty, function_ref<Value *(Value *)> GetInput) {
    PHINode *New = PHINode::Create(Ty, Phi.getNumIncomingValues(),
                                   Phi.getName(), Phi.getIterator());
    for (auto [From, Input] : zip(Phi.blocks(), Phi.incoming_values())) {
      Value *Chosen = GetInput(Input);
      New->addIncoming(Chosen ? Chosen : Constant::getNullValue(Ty), From);
    }
    return New;
  };
  Value *Result = Merge(Phi.getType(), [&](Value *Input) {
    return Bits.contains(Input) ? nullptr : Input;
  });
  IRBuilder<> B(&*Phi.getParent()->getFirstInsertionPt());
  for (Value *Own :
       SmallSetVector<Value *, 4>(from_range, Phi.operand_values())) {
    if (!Bits.contains(Own))
      continue;
    auto OnOwnPath = [&](Value *V) {
      return Merge(V->getType(),
                   [&](Value *Input) { return Input == Own ? V : nullptr; });
    };
    Value *IsTaken = OnOwnPath(B.getTrue());
    Result = B.CreateSelect(IsTaken, Bits.recompute(B, Own, OnOwnPath), Result);
  }
  Phi.replaceAllUsesWith(Result);
  Phi.eraseFromParent();
}

/// Whether \p V can be computed on any path, and from nothing that is among
/// \p Reached. The phis of what it is made from then need no work themselves.
bool isSelfContained(Value *V, const AddressBits &Bits,
                     const SetVector<Value *> &Reached) {
  if (!Bits.contains(V))
    return !Reached.contains(V);
  auto *I = cast<Instruction>(V);
  return isSafeToSpeculativelyExecute(I) &&
         all_of(I->operand_values(), [&](Value *Input) {
           return isSelfContained(Input, Bits, Reached);
         });
}

/// The phis that \c computeAfterMerging can take now, and through which address
/// bits may reach the far side of a safepoint.
SmallVector<PHINode *> findMergedBits(Function &F, const AddressBits &Bits,
                                      const CallEffects &Effects) {
  SetVector<Value *> Reached;
  for (Instruction &I : instructions(F))
    if (Bits.contains(&I))
      Reached.insert(&I);
  for (size_t Next = 0; Next != Reached.size(); ++Next)
    for (User *U : Reached[Next]->users())
      if (isa<PHINode>(U) || passesBitsOn(*cast<Instruction>(U)))
        Reached.insert(U);
  if (none_of(Reached, IsaPred<PHINode>))
    return {};

  Liveness Live(F, Effects, [&](const Value *V) {
    return Reached.contains(const_cast<Value *>(V));
  });
  SetVector<Value *> Needed;
  for (Value *V : Live.crossing())
    if (!isUsedOnlyForTag(*V))
      Needed.insert(V);
  for (size_t Next = 0; Next != Needed.size(); ++Next)
    for (Value *Operand : cast<User>(Needed[Next])->operand_values())
      if (Reached.contains(Operand))
        Needed.insert(Operand);

  SmallVector<PHINode *> Phis;
  for (Value *V : Needed)
    if (auto *Phi = dyn_cast<PHINode>(V))
      if (all_of(Phi->operand_values(), [&](Value *Input) {
            return isSelfContained(Input, Bits, Reached);
          }))
        Phis.push_back(Phi);
  return Phis;
}

} // namespace

void recomputeAddressBits(Function &F, const LoweringContext &Context) {
  readAfterMerging(F);
  AddressBits Bits(F);
  if (Bits.empty())
    return;
  for (SmallVector<PHINode *> Phis;
       !(Phis = findMergedBits(F, Bits, Context.Effects)).empty();
       Bits = AddressBits(F))
    for (PHINode *Phi : Phis)
      computeAfterMerging(*Phi, Bits);

  Liveness Live(F, Context.Effects,
                [&](const Value *V) { return Bits.contains(V); });
  // A value is copied before any of its operands is replaced by a copy.
  for (Value *V : reverse(Live.crossing())) {
    SmallVector<Use *> Uses = getUses(V);
    erase_if(Uses, [&](Use *U) {
      return readsOnlyTag(*cast<Instruction>(U->getUser()));
    });
    recomputeAtUses(Uses, [&](IRBuilder<> &B) {
      return Bits.recompute(B, V, [](Value *Leaf) { return Leaf; });
    });
  }
  SmallVector<Instruction *> Originals;
  for (Value *V : Live.values())
    Originals.push_back(cast<Instruction>(V));
  eraseUnused(Originals);
}

} // namespace holdfast
