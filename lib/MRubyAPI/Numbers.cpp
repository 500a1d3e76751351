//===- Numbers.cpp - Numbers that do not fit in a value -------------------===//

#include "MRubyAPI/Numbers.h"
#include "llvm/Analysis/ValueTracking.h"

using namespace llvm;

namespace holdfast::mrubyapi {
namespace {

/// Looks for a sign that an integer needs more bits than a fixnum has.
class WidthSearch {
public:
  explicit WidthSearch(unsigned FixnumBits) : FixnumBits(FixnumBits) {}
  bool isWide(const Value *V);

private:
  unsigned FixnumBits;
  SmallPtrSet<const Value *, 8> Seen;
};

} // namespace

bool WidthSearch::isWide(const Value *V) {
  if (const auto *Number = dyn_cast<ConstantInt>(V))
    return Number->getValue().getSignificantBits() > FixnumBits;
  const auto *I = dyn_cast<Instruction>(V);
  if (!I || !I->getType()->isIntegerTy() || !Seen.insert(I).second ||
      ComputeMaxSignificantBits(I, I->getDataLayout()) <= FixnumBits)
    return false;
  switch (I->getOpcode()) {
  case Instruction::FPToSI:
  case Instruction::FPToUI:
    return true;
  case Instruction::Shl:
    return !isa<ConstantInt>(I->getOperand(1)) ||
           cast<ConstantInt>(I->getOperand(1))->getValue().uge(FixnumBits / 2);
  case Instruction::Load: {
    // An element of a C array, as opposed to a field such as a length.
    const auto *Element = dyn_cast<GetElementPtrInst>(I->getOperand(0));
    return Element && !Element->hasAllConstantIndices() &&
           !Element->getResultElementType()->isStructTy();
  }
  case Instruction::Call:
  case Instruction::Invoke: {
    StringRef Name = cast<CallBase>(I)->getCalledOperand()->getName();
    return Name.contains("int64") || Name.starts_with("strto");
  }
  default:
    return any_of(I->operand_values(),
                  [&](const Value *Operand) { return isWide(Operand); });
  }
}

/// The constant that the probe \p Name returns, or 0 if it is absent.
static uint64_t answerOf(const ValueLocator &L, StringRef Name) {
  const Function *Probe = L.helper(Name);
  return Probe
             ? cast<ConstantInt>(Probe->front().getTerminator()->getOperand(0))
                   ->getZExtValue()
             : 0;
}

bool boxesNumber(const CallBase &Call, StringRef Name, const ValueLocator &L) {
  if (Name.ends_with("_float_value"))
    return L.helper("probe_boxes_floats");
  if (!Name.ends_with("_int_value"))
    return false;
  uint64_t LargestFixnum = answerOf(L, "probe_largest_fixnum");
  return LargestFixnum && WidthSearch(bit_width(LargestFixnum) + 1)
                              .isWide(Call.getArgOperand(1));
}

} // namespace holdfast::mrubyapi
