//===- Operations.cpp - Folding and lowering the operations ---------------===//

#include "IR/Operations.h"
#include "Analysis/ReferenceKinds.h"
#include "IR/Lowered.h"
#include "Transforms/Lowerings.h"
#include "Transforms/Transforms.h"
#include "llvm/IR/InstIterator.h"

using namespace llvm;

namespace holdfast {
namespace {

/// Finds the words that known immediates were made from. A phi or select of
/// immediates gets a twin that merges the words.
class Unboxer {
public:
  explicit Unboxer(Function &F);

  bool isImmediate(const Value *V) const {
    return isa<Constant>(V) || getOperationCalled(V) == Operation::Box ||
           Merges.contains(V);
  }
  Value *getWord(Value *Immediate);

private:
  Value *getWordOrTwin(Value *Immediate);

  DenseSet<const Value *> Merges;
  DenseMap<Value *, Instruction *> Twins;
  SmallVector<Instruction *> Unfinished;
};

Unboxer::Unboxer(Function &F) {
  SmallVector<const Value *> Suspects;
  for (Instruction &I : instructions(F))
    if (isMerge(&I) && isReference(I.getType())) {
      Merges.insert(&I);
      Suspects.push_back(&I);
    }
  while (!Suspects.empty()) {
    const auto *Merge = cast<User>(Suspects.pop_back_val());
    if (Merges.contains(Merge) &&
        any_of(Merge->operand_values(), [&](const Value *Input) {
          return isReference(Input->getType()) && !isImmediate(Input);
        })) {
      Merges.erase(Merge);
      append_range(Suspects, Merge->users());
    }
  }
}

Value *Unboxer::getWordOrTwin(Value *Immediate) {
  Type *Word = Type::getInt64Ty(Immediate->getContext());
  if (auto *Known = dyn_cast<Constant>(Immediate))
    return ConstantExpr::getPtrToInt(Known, Word);
  auto *I = cast<Instruction>(Immediate);
  if (!isMerge(I))
    return I->getOperand(0);
  Instruction *&Twin = Twins[I];
  if (!Twin) {
    Twin = I->clone();
    Twin->mutateType(Word);
    Twin->insertBefore(I->getIterator());
    Twin->setName(I->getName() + ".word");
    Unfinished.push_back(Twin);
  }
  return Twin;
}

Value *Unboxer::getWord(Value *Immediate) {
  Value *Word = getWordOrTwin(Immediate);
  while (!Unfinished.empty())
    for (Use &Input : Unfinished.pop_back_val()->operands())
      if (isReference(Input->getType()))
        Input.set(getWordOrTwin(Input));
  return Word;
}

/// A call is not made on speculation, and its result has no base.
bool isSurelyWhole(const Value *V) {
  const auto *Call = dyn_cast<CallBase>(V);
  return Call && (getOperationCalled(Call) ||
                  (Call->getCalledFunction() && !Call->getIntrinsicID() &&
                   !Call->hasFnAttr(Attribute::Speculatable)));
}

/// What \p I simplifies to, or null.
Value *fold(Instruction &I, Unboxer &Words) {
  IRBuilder<> B(&I);
  if (getOperationCalled(&I) == Operation::Box)
    return isa<ConstantInt>(I.getOperand(0)) ? createBox(B, I.getOperand(0))
                                             : nullptr;
  Value *First = I.getOperand(0);
  if (getOperationCalled(&I) == Operation::Anchor)
    return isSurelyWhole(First) || Words.isImmediate(First) ? First : nullptr;
  if (getOperationCalled(&I) == Operation::Address) {
    Value *Uncast = getUncastReference(First);
    return Uncast && Words.isImmediate(Uncast) ? Words.getWord(Uncast)
                                               : nullptr;
  }
  if (isa<PtrToIntInst>(I))
    return Words.isImmediate(First)
               ? B.CreateZExtOrTrunc(Words.getWord(First), I.getType())
               : nullptr;

  Value *Second = I.getOperand(1);
  auto *Compare = dyn_cast<ICmpInst>(&I);
  if (!Compare && First == Second)
    return B.getTrue();
  if (!Words.isImmediate(First) || !Words.isImmediate(Second))
    return nullptr;
  Value *Left = Words.getWord(First);
  return B.CreateICmp(Compare ? Compare->getPredicate() : ICmpInst::ICMP_EQ,
                      Left, Words.getWord(Second));
}

} // namespace

bool foldOperations(Function &F) {
  SmallVector<Instruction *> Candidates;
  for (Instruction &I : instructions(F)) {
    std::optional<Operation> Op = getOperationCalled(&I);
    if (Op == Operation::Box || Op == Operation::Same ||
        Op == Operation::KeepAlive || Op == Operation::Anchor ||
        Op == Operation::Address ||
        (isa<PtrToIntInst, ICmpInst>(I) &&
         isReference(I.getOperand(0)->getType())))
      Candidates.push_back(&I);
  }
  if (Candidates.empty())
    return false;

  Unboxer Words(F);
  bool Changed = false;
  for (Instruction *I : Candidates) {
    if (getOperationCalled(I) == Operation::KeepAlive) {
      if (!Words.isImmediate(I->getOperand(0)))
        continue;
    } else if (Value *Simpler = fold(*I, Words)) {
      I->replaceAllUsesWith(Simpler);
    } else {
      continue;
    }
    I->eraseFromParent();
    Changed = true;
  }
  return Changed;
}

/// Emits what \p Call stands for, and returns its result, if it has one.
static Value *lowerOperation(CallBase &Call, Operation Op) {
  IRBuilder<> B(&Call);
  switch (Op) {
  case Operation::Box: {
    Value *Boxed = B.CreateIntToPtr(Call.getArgOperand(0), Call.getType());
    if (auto *Cast = dyn_cast<Instruction>(Boxed))
      Cast->setMetadata(ImmediateMetadata, MDNode::get(B.getContext(), {}));
    return Boxed;
  }
  case Operation::NewObject:
  case Operation::Anchor:
    return B.CreateAddrSpaceCast(Call.getArgOperand(0), Call.getType());
  case Operation::Address:
    return B.CreatePtrToInt(Call.getArgOperand(0), Call.getType());
  case Operation::Same:
    return B.CreateICmpEQ(Call.getArgOperand(0), Call.getArgOperand(1));
  case Operation::Distance: {
    Value *Base = B.CreatePtrToInt(Call.getArgOperand(0), B.getInt64Ty());
    return B.CreateSub(B.CreatePtrToInt(Call.getArgOperand(1), B.getInt64Ty()),
                       Base);
  }
  case Operation::KeepAlive:
    B.CreateIntrinsic(Intrinsic::fake_use, {}, {Call.getArgOperand(0)});
    return nullptr;
  case Operation::AddCoroutine:
    lowerCoroutineOperation(Call, "holdfast_add_coroutine");
    return nullptr;
  case Operation::RemoveCoroutine:
    lowerCoroutineOperation(Call, "holdfast_remove_coroutine");
    return nullptr;
  case Operation::Poll:
    llvm_unreachable("polls are expanded before roots are placed");
  case Operation::RootTop:
    return Constant::getNullValue(Call.getType());
  case Operation::SetRootTop:
  case Operation::State:
  case Operation::Pin:
  case Operation::Fresh:
    return nullptr;
  }
  llvm_unreachable("covered switch");
}

void lowerOperations(Function &F) {
  for (Instruction &I : make_early_inc_range(instructions(F)))
    if (std::optional<Operation> Op = getOperationCalled(&I)) {
      if (Value *Result = lowerOperation(cast<CallBase>(I), *Op)) {
        Result->takeName(&I);
        I.replaceAllUsesWith(Result);
      }
      I.eraseFromParent();
    }
}

} // namespace holdfast
