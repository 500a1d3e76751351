//===- Contract.cpp - What a front end tells Holdfast ---------------------===//

#include "IR/Contract.h"
#include "IR/Operations.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;

namespace holdfast {

PointerType *getReferenceType(LLVMContext &Context) {
  return PointerType::get(Context, ReferenceAddressSpace);
}

bool isReference(const Type *Ty) {
  return Ty->isPointerTy() &&
         Ty->getPointerAddressSpace() == ReferenceAddressSpace;
}

bool holdsReference(const Type *Ty) {
  return isReference(Ty) || any_of(Ty->subtypes(), holdsReference);
}

bool holdsPointer(const Type *Ty) {
  return Ty->isPointerTy() || any_of(Ty->subtypes(), holdsPointer);
}

bool isMaskedLoad(const Instruction &I) {
  const auto *Call = dyn_cast<IntrinsicInst>(&I);
  return Call && is_contained({Intrinsic::masked_load, Intrinsic::masked_gather,
                               Intrinsic::masked_expandload, Intrinsic::vp_load,
                               Intrinsic::vp_gather,
                               Intrinsic::experimental_vp_strided_load},
                              Call->getIntrinsicID());
}

bool readsOnlyTag(const Instruction &I) {
  constexpr unsigned TagBits = 3;
  if (isa<TruncInst>(I))
    return I.getType()->getScalarSizeInBits() <= TagBits;
  if (const auto *Compare = dyn_cast<ICmpInst>(&I))
    return Compare->isEquality() &&
           any_of(I.operand_values(), IsaPred<Constant>);
  const APInt *Mask = nullptr;
  using namespace PatternMatch;
  return isa<SwitchInst>(I) || (match(&I, m_c_And(m_Value(), m_APInt(Mask))) &&
                                Mask->isIntN(TagBits));
}

bool isUsedOnlyForTag(const Value &Word) {
  return all_of(Word.users(), [](const User *U) {
    return readsOnlyTag(*cast<Instruction>(U));
  });
}

StringRef getStrategyName(Strategy S) {
  switch (S) {
  case Strategy::Shadow:
    return "holdfast-shadow";
  case Strategy::Statepoint:
    return "holdfast-statepoint";
  case Strategy::Arena:
    return "holdfast-arena";
  }
  llvm_unreachable("covered switch");
}

std::optional<Strategy> parseStrategy(StringRef Name) {
  for (Strategy S : {Strategy::Shadow, Strategy::Statepoint, Strategy::Arena})
    if (Name == getStrategyName(S))
      return S;
  return std::nullopt;
}

std::optional<Strategy> getStrategy(const Function &F) {
  return F.hasGC() ? parseStrategy(F.getGC()) : std::nullopt;
}

bool isRootedElsewhere(const Value &V) {
  const auto *Parameter = dyn_cast<Argument>(&V);
  return Parameter && Parameter->getParent()->getAttributes().hasParamAttr(
                          Parameter->getArgNo(), attr::Rooted);
}

std::optional<Barrier> getBarrier(const Function &F) {
  Barrier Result;
  Result.Writes = F.hasFnAttribute(attr::WriteBarrier);
  Attribute List =
      F.getFnAttribute(Result.Writes ? attr::WriteBarrier : attr::ReadBarrier);
  if (!List.isValid())
    return std::nullopt;
  for (StringRef Word : split(List.getValueAsString(), ',')) {
    Word = Word.trim();
    if (Word == "fresh")
      Result.SkipsFresh = true;
    else if (Word == "immediate" && Result.Writes)
      Result.SkipsImmediate = true;
    else if (!Word.empty())
      Result.Unknown = Word;
  }
  return Result;
}

/// Calls \p Visit with the name of each module flag and its field in \p F.
template <typename FactsT, typename VisitorT>
static void forEachFact(FactsT &F, VisitorT Visit) {
  Visit("holdfast.empty-slot", F.EmptySlot);
  Visit("holdfast.fixed-homes", F.FixedHomes);
  Visit("holdfast.no-unions", F.NoUnions);
  Visit("holdfast.no-address-bits", F.NoAddressBits);
  Visit("holdfast.root-top", F.RootTop);
  Visit("holdfast.root-end", F.RootEnd);
  Visit("holdfast.root-overflow", F.RootOverflow);
  Visit("holdfast.poll-flag", F.PollFlag);
  Visit("holdfast.poll-function", F.Poll);
  Visit("holdfast.immediate-mask", F.ImmediateMask);
  Visit("holdfast.arena-base-offset", F.ArenaBaseOffset);
  Visit("holdfast.arena-index-offset", F.ArenaIndexOffset);
  Visit("holdfast.arena-capacity-offset", F.ArenaCapacityOffset);
  Visit("holdfast.arena-grow", F.ArenaGrow);
}

template <typename T>
static constexpr bool IsName = std::is_same_v<std::decay_t<T>, std::string>;

Expected<Facts> Facts::read(const Module &M) {
  Facts Result;
  std::string Problem;
  StringSet<> Known;
  forEachFact(Result, [&](StringRef Name, auto &Field) {
    Known.insert(Name);
    Metadata *Flag = M.getModuleFlag(Name);
    if (!Flag)
      return;
    if constexpr (IsName<decltype(Field)>) {
      if (auto *Text = dyn_cast<MDString>(Flag))
        Field = Text->getString();
      else
        Problem = ("module flag '" + Name + "' must be a string").str();
    } else {
      if (auto *Number = mdconst::dyn_extract<ConstantInt>(Flag))
        Field = Number->getLimitedValue();
      else
        Problem = ("module flag '" + Name + "' must be an integer").str();
    }
  });

  SmallVector<Module::ModuleFlagEntry> Flags;
  M.getModuleFlagsMetadata(Flags);
  for (const Module::ModuleFlagEntry &Flag : Flags) {
    StringRef Name = Flag.Key->getString();
    if (Name.starts_with("holdfast.") && !Known.contains(Name))
      Problem = ("unknown module flag '" + Name + "'").str();
  }
  if (!Problem.empty())
    return createStringError(Problem);
  return Result;
}

void Facts::write(Module &M) const {
  LLVMContext &Context = M.getContext();
  const Facts Defaults;
  auto Encode = [&](const auto &Field) -> Metadata * {
    if constexpr (IsName<decltype(Field)>)
      return MDString::get(Context, Field);
    else
      return ConstantAsMetadata::get(
          ConstantInt::get(Type::getInt64Ty(Context), uint64_t{Field}));
  };
  StringMap<Metadata *> Implied;
  forEachFact(Defaults, [&](StringRef Name, const auto &Field) {
    Implied[Name] = Encode(Field);
  });
  forEachFact(*this, [&](StringRef Name, const auto &Field) {
    if (Encode(Field) != Implied[Name] || M.getModuleFlag(Name))
      M.setModuleFlag(Module::Error, Name, Encode(Field));
  });
}

Value *createBox(IRBuilderBase &B, Value *Word) {
  if (auto *Known = dyn_cast<ConstantInt>(Word))
    return ConstantExpr::getIntToPtr(Known, getReferenceType(B.getContext()));
  return createOperation(B, Operation::Box, Word);
}

Value *createSame(IRBuilderBase &B, Value *Left, Value *Right) {
  return createOperation(B, Operation::Same, {Left, Right});
}

Value *createNewObject(IRBuilderBase &B, Value *Address) {
  return createOperation(B, Operation::NewObject, Address);
}

void createKeepAlive(IRBuilderBase &B, Value *Reference) {
  createOperation(B, Operation::KeepAlive, Reference);
}

Value *createRootTop(IRBuilderBase &B) {
  return createOperation(B, Operation::RootTop);
}

void createSetRootTop(IRBuilderBase &B, Value *Top) {
  createOperation(B, Operation::SetRootTop, Top);
}

} // namespace holdfast
