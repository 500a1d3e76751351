//===- RootStack.cpp - Reads lowered code as root stack accesses ----------===//

#include "Verify/RootStack.h"
#include "IR/Lowered.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm::PatternMatch;

using namespace llvm;

namespace holdfast {

static std::optional<int64_t> toSlots(int64_t Bytes) {
  if (Bytes % int64_t{SlotSize} != 0)
    return std::nullopt;
  return Bytes / int64_t{SlotSize};
}

static std::optional<int64_t> toSlots(const Value *Bytes) {
  const auto *Number = dyn_cast<ConstantInt>(Bytes);
  return Number ? toSlots(Number->getSExtValue()) : std::nullopt;
}

static std::optional<int64_t> add(std::optional<int64_t> A,
                                  std::optional<int64_t> B) {
  return A && B ? std::optional(*A + *B) : std::nullopt;
}

RootStack::RootStack(const Function &F, Strategy S, const Facts &Language)
    : F(F), S(S), Language(Language) {
  if (const MDNode *Fixed = F.getMetadata(StateMetadata))
    if (Fixed->getNumOperands() == 1)
      State = mdconst::dyn_extract_or_null<Constant>(Fixed->getOperand(0));
  for (const Argument &A : reverse(F.args()))
    if (F.getAttributes().hasParamAttr(A.getArgNo(), attr::State))
      State = &A;
}

std::pair<const Value *, int64_t> RootStack::split(const Value *Address) const {
  if (!Address->getType()->isPointerTy())
    return {Address, 0};
  const DataLayout &DL = F.getDataLayout();
  APInt Offset(DL.getIndexTypeSizeInBits(Address->getType()), 0);
  const Value *Base = Address->stripAndAccumulateConstantOffsets(
      DL, Offset, /*AllowNonInbounds=*/true);
  return {Base, Offset.getSExtValue()};
}

std::optional<int64_t> RootStack::getPosition(const Value *Address) const {
  auto [Base, Bytes] = split(Address);
  auto Found = Known.find(Base);
  return Found == Known.end() ? std::nullopt
                              : add(Found->second, toSlots(Bytes));
}

std::optional<int64_t> RootStack::getIndex(const Value *Index) const {
  const Value *Inner = nullptr;
  const APInt *Distance = nullptr;
  if (match(Index, m_ZExtOrSExt(m_Value(Inner))))
    return getIndex(Inner);
  if (match(Index, m_Add(m_Value(Inner), m_APInt(Distance))))
    return add(getIndex(Inner), Distance->trySExtValue());
  if (match(Index, m_Sub(m_Value(Inner), m_APInt(Distance))))
    return add(getIndex(Inner), (-*Distance).trySExtValue());
  return getPosition(Index);
}

bool RootStack::isStateField(const Value *Address, uint64_t Offset) const {
  if (!State)
    return false;
  auto [Base, Start] = split(State);
  return split(Address) ==
         std::pair(Base, Start + static_cast<int64_t>(Offset));
}

Access RootStack::decodeRegister(const Instruction &I) const {
  std::optional<RegisterOp> Op = getRegisterOp(I);
  if (!Op)
    return {};
  const Value *First = I.getOperand(0);
  switch (*Op) {
  case RegisterOp::Address:
    return {Access::ReadTop, toSlots(First)};
  case RegisterOp::Adjust:
    return {Access::MoveTop, toSlots(First)};
  case RegisterOp::Write:
    return {Access::SetTop, getPosition(First)};
  case RegisterOp::Load:
    return {Access::Load, toSlots(First), /*FromTop=*/true};
  case RegisterOp::Store:
    return {Access::Store, toSlots(First), /*FromTop=*/true, I.getOperand(1)};
  }
  llvm_unreachable("covered switch");
}

Access RootStack::decodeVariable(const Instruction &I) const {
  const Value *Address = getLoadStorePointerOperand(&I);
  if (!Address)
    return {};
  const Value *Stored = isa<StoreInst>(I) ? I.getOperand(0) : nullptr;
  if (isa<GlobalValue>(Address) &&
      Address->getName() == getRootTopName(Language))
    return Stored ? Access{Access::SetTop, getPosition(Stored)}
                  : Access{Access::ReadTop, 0};
  if (std::optional<int64_t> Position = getPosition(Address))
    return {Stored ? Access::Store : Access::Load, Position, /*FromTop=*/false,
            Stored};
  return {};
}

Access RootStack::decodeArena(const Instruction &I) const {
  if (const auto *Call = dyn_cast<CallInst>(&I)) {
    if (Call->arg_size() < 2 || Call->getArgOperand(0) != State)
      return {};
    StringRef Name = Call->getCalledOperand()->getName();
    const auto *Count = dyn_cast<ConstantInt>(Call->getArgOperand(1));
    if (Name == helper::Reserve && Count)
      return {Access::Reserve, Count->getSExtValue()};
    if (Name.starts_with(helper::Push))
      return {Access::PushArguments};
    return {Name == helper::Grow ? Access::Grow : Access::None};
  }

  const Value *Address = getLoadStorePointerOperand(&I);
  if (!Address)
    return {};
  const Value *Stored = isa<StoreInst>(I) ? I.getOperand(0) : nullptr;
  if (isStateField(Address, Language.ArenaIndexOffset))
    return Stored ? Access{Access::SetTop, getIndex(Stored)}
                  : Access{Access::ReadTop, 0};

  auto [Element, Bytes] = split(Address);
  const auto *GEP = dyn_cast<GetElementPtrInst>(Element);
  const auto *Array =
      GEP ? dyn_cast<LoadInst>(GEP->getPointerOperand()) : nullptr;
  if (!Stored || !Array || !GEP->getSourceElementType()->isPointerTy() ||
      !isStateField(Array->getPointerOperand(), Language.ArenaBaseOffset))
    return {};
  return {Access::Store, add(getIndex(GEP->getOperand(1)), toSlots(Bytes)),
          /*FromTop=*/false, Stored, Array};
}

Access RootStack::decode(const Instruction &I) const {
  if (S == Strategy::Statepoint)
    return {};
  if (S == Strategy::Arena)
    return decodeArena(I);
  return keepsTopInRegister(F) ? decodeRegister(I) : decodeVariable(I);
}

bool RootStack::isEmptyWord(const Value *Stored) const {
  uint64_t Empty = S == Strategy::Arena ? 0 : Language.EmptySlot;
  return match(Stored, m_SpecificInt(Empty)) ||
         (Empty == 0 && isa<ConstantPointerNull>(Stored));
}

const Value *RootStack::getRooted(const Value *Stored) const {
  if (!isReference(Stored->getType()))
    return nullptr;
  if (S != Strategy::Arena ||
      Stored->getPointerAlignment(F.getDataLayout()).value() >
          Language.ImmediateMask)
    return Stored;
  // An immediate must have been replaced with null.
  const Value *V = nullptr;
  auto Tag =
      m_And(m_PtrToInt(m_Value(V)), m_SpecificInt(Language.ImmediateMask));
  return match(Stored,
               m_Select(m_SpecificICmp(ICmpInst::ICMP_EQ, Tag, m_Zero()),
                        m_Deferred(V), m_Zero()))
             ? V
             : nullptr;
}

} // namespace holdfast
