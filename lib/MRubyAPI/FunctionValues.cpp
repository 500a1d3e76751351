//===- FunctionValues.cpp - Holders and their liveness --------------------===//

#include "MRubyAPI/FunctionValues.h"
#include "MRubyAPI/Summaries.h"
#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/ConstantFold.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace holdfast::mrubyapi {

FunctionValues::FunctionValues(Function &F, const Summaries &Callees)
    : F(F), L(Callees.locator(*F.getParent())), DT(F) {
  for (Instruction &I : instructions(F))
    if (auto *Call = dyn_cast<CallBase>(&I))
      Calls[Call] = Callees.effectsOf(*Call);

  for (Argument &A : F.args())
    if (L.carriesValue(&A) || A.getType()->isPointerTy()) {
      Origins[&A] = L.carriesValue(&A) && Callees.isRunForEach(F)
                        ? Source::Element
                        : Source::Stable;
      Holders[&A] = &A;
    }

  ReversePostOrderTraversal<Function *> Order(&F);
  for (bool Changed = true; std::exchange(Changed, false);)
    for (BasicBlock *BB : Order)
      for (Instruction &I : *BB)
        Changed |= updateHolder(I);

  for (Instruction &I : instructions(F)) {
    Source From = sourceOf(I);
    if (From == Source::ArenaIndex)
      Saves.push_back(&I);
    else if (From != Source::None && holderOf(&I) == &I)
      Origins[&I] = From;
    for (Use &U : I.operands())
      if (Value *Holder = holderUsedBy(U))
        Uses[Holder].push_back(&U);
  }

  // A local whose address is in another, such as a closure, is used with it.
  for (Instruction &I : instructions(F))
    if (auto *Store = dyn_cast<StoreInst>(&I)) {
      AllocaInst *Inner = localOf(Store->getValueOperand());
      AllocaInst *Outer = localOf(Store->getPointerOperand());
      if (Inner && Outer && Inner != Outer)
        for (Use *U : SmallVector<Use *>(usesOf(Outer)))
          if (DT.dominates(Inner, *U))
            Uses[Inner].push_back(U);
    }
}

//===-- Holders -----------------------------------------------------------===//

/// Whether \p Address is among the arguments on the VM's stack.
bool FunctionValues::isMethodArgument(const Value *Address) const {
  SmallVector<const Value *> Bases;
  getUnderlyingObjects(Address, Bases);
  return all_of(Bases, [&](const Value *Base) {
    if (const auto *Call = dyn_cast<CallBase>(Base))
      return Call->getCalledOperand()->getName().contains("mrb_get_argv");
    const auto *Load = dyn_cast<LoadInst>(Base);
    if (!Load || !isa<AllocaInst>(Load->getPointerOperand()))
      return false;
    return any_of(Load->getPointerOperand()->uses(), [&](const Use &U) {
      const auto *Call = dyn_cast<CallBase>(U.getUser());
      // The format 'a' gives the buffer of an Array, which may be changed.
      StringRef Format;
      return Call && (effects(*Call).roles(U.getOperandNo()) & SetRooted) &&
             getConstantStringInfo(Call->getArgOperand(1), Format) &&
             !Format.contains('a');
    });
  });
}

Source FunctionValues::sourceOfLoad(LoadInst &Load) const {
  Value *Address = Load.getPointerOperand();
  if (L.isArenaIndex(Address))
    return Source::ArenaIndex;
  if (L.isException(Address))
    return Source::Slot;
  if (!L.carriesValue(&Load))
    return Source::None;
  if (localOf(Address))
    return Source::Local;
  if (isInBufferOf("RArray", Address, /*ThroughCallers=*/true))
    return Source::Element;
  return isMethodArgument(Address) ? Source::Stable : Source::Slot;
}

Source FunctionValues::sourceOf(Instruction &I) const {
  if (auto *Load = dyn_cast<LoadInst>(&I))
    return sourceOfLoad(*Load);
  if (isa<ExtractValueInst>(I) && L.carriesValue(&I))
    return Source::Slot;
  auto *Call = dyn_cast<CallBase>(&I);
  if (!Call || Call->getType()->isVoidTy())
    return Source::None;
  Source Result = effects(*Call).Result;
  if (Result == Source::Argument || Result == Source::None)
    // Such as mrb_obj_value of a pointer that we do not follow.
    return L.carriesValue(Call) ? Source::Slot : Source::None;
  return Result;
}

Value *FunctionValues::derivedFrom(const Value *V) const {
  const auto *I = dyn_cast<Instruction>(V);
  if (!I)
    return nullptr;
  switch (I->getOpcode()) {
  case Instruction::GetElementPtr:
  case Instruction::IntToPtr:
  case Instruction::PtrToInt:
  case Instruction::Freeze:
    return I->getOperand(0);
  case Instruction::And: {
    // NaN boxing masks the tag off an address.
    constexpr unsigned AddressBits = 44;
    const auto *Mask = dyn_cast<ConstantInt>(I->getOperand(1));
    return Mask && Mask->getValue().popcount() >= AddressBits ? I->getOperand(0)
                                                              : nullptr;
  }
  case Instruction::ExtractValue:
    return cast<ExtractValueInst>(I)->getIndices()[0] == 0 ? I->getOperand(0)
                                                           : nullptr;
  case Instruction::InsertValue:
    return I->getOperand(cast<InsertValueInst>(I)->getIndices()[0] == 0);
  case Instruction::Load: {
    Value *Address = I->getOperand(0);
    bool IsBuffer = I->getType()->isPointerTy() && !L.carriesValue(I) &&
                    is_contained({"RArray", "RString", "RData", "REnv"},
                                 structOfField(Address));
    return IsBuffer && !localOf(Address) ? Address : nullptr;
  }
  case Instruction::Call:
  case Instruction::Invoke: {
    const Effects &E = effects(*cast<CallBase>(I));
    std::optional<unsigned> Index = E.find(Subject);
    return E.Result == Source::Argument && Index ? I->getOperand(*Index)
                                                 : nullptr;
  }
  default:
    return nullptr;
  }
}

/// Recomputes the holder of \p I, and returns whether it changed.
bool FunctionValues::updateHolder(Instruction &I) {
  Value *Holder = nullptr;
  if (isa<PHINode, SelectInst>(I)) {
    if (holderOf(&I) == &I)
      return false;
    // Inputs not yet visited are taken to agree; a later round finds out.
    bool Untracked = false;
    for (Value *Input : drop_begin(I.operand_values(), isa<SelectInst>(I))) {
      if (Value *Other = holderOf(Input))
        Holder = !Holder || Holder == Other ? Other : &I;
      else
        Untracked |= !isa<Instruction>(Input) || Holders.contains(Input);
    }
    if (Holder && Untracked)
      Holder = &I;
  } else if (isa<AllocaInst>(I)) {
    Holder = &I;
  } else {
    if (Value *Base = derivedFrom(&I))
      Holder = holderOf(Base);
    if (!Holder && !is_contained({Source::None, Source::ArenaIndex}, //
                                 sourceOf(I)))
      Holder = &I;
  }
  auto [Entry, IsNew] = Holders.try_emplace(&I, Holder);
  return std::exchange(Entry->second, Holder) != Holder || IsNew;
}

bool FunctionValues::isInterior(const Value *V) const {
  SmallVector<const Value *> Work = {V};
  SmallPtrSet<const Value *, 8> Seen;
  while (!Work.empty()) {
    V = Work.pop_back_val();
    if (!holderOf(V) || !Seen.insert(V).second)
      continue;
    const auto *Call = dyn_cast<CallBase>(V);
    if (Call && effects(*Call).Interior)
      return true;
    if (isa<PHINode, SelectInst>(V))
      append_range(Work, cast<User>(V)->operand_values());
    else if (holderOf(V) != V && isa<GetElementPtrInst, LoadInst>(V))
      return true;
    else if (holderOf(V) != V)
      Work.push_back(derivedFrom(V));
  }
  return false;
}

SmallVector<Value *, 4> FunctionValues::originsOf(const Value *V) const {
  SmallVector<Value *, 4> Found;
  SmallVector<const Value *> Work = {V};
  SmallPtrSet<const Value *, 8> Seen;
  while (!Work.empty()) {
    Value *Holder = holderOf(Work.pop_back_val());
    if (!Holder || !Seen.insert(Holder).second)
      continue;
    if (isa<PHINode, SelectInst>(Holder))
      append_range(Work, cast<User>(Holder)->operand_values());
    else if (Origins.contains(Holder))
      Found.push_back(Holder);
  }
  return Found;
}

//===-- Containers --------------------------------------------------------===//

Value *FunctionValues::containerOf(const Instruction &I) const {
  const Value *Container = getLoadStorePointerOperand(&I);
  if (const auto *Call = dyn_cast<CallBase>(&I))
    if (std::optional<unsigned> Index = effects(*Call).find(Subject))
      Container = Call->getArgOperand(*Index);
  return Container ? objectBehind(Container) : nullptr;
}

Value *FunctionValues::objectBehind(const Value *V) const {
  Value *Holder = holderOf(V);
  if (!Holder)
    return const_cast<Value *>(V);
  // Each branch of RARRAY_PTR reads the Array's variable for itself.
  if (auto *Phi = dyn_cast<PHINode>(Holder))
    if (Value *First = holderOf(Phi->getIncomingValue(0));
        First && all_of(Phi->incoming_values(), [&](Value *Input) {
          return holderOf(Input) && isEquivalent(holderOf(Input), First);
        }))
      return First;
  return Holder;
}

bool FunctionValues::hasRole(const Value *Holder, unsigned Roles) const {
  return any_of(usesOf(Holder), [&](const Use *U) {
    const auto *Call = dyn_cast<CallBase>(U->getUser());
    return Call && (effects(*Call).roles(U->getOperandNo()) & Roles);
  });
}

bool FunctionValues::isPrivate(const Value *Container) const {
  return Origins.lookup(const_cast<Value *>(Container)) == Source::Fresh &&
         !hasRole(Container, Published) &&
         none_of(usesOf(Container), [](const Use *U) {
           return isa<StoreInst>(U->getUser()) && U->getOperandNo() == 0;
         });
}

//===-- Liveness ----------------------------------------------------------===//

Value *FunctionValues::holderUsedBy(const Use &U) const {
  Value *Holder = holderOf(U.get());
  if (!Holder)
    return nullptr;
  // The first word of an unboxed value may also be used as the integer it is.
  const auto *I = cast<Instruction>(U.getUser());
  bool IsWordOnly = L.valueWords().size() > 1 && U->getType()->isIntegerTy();
  bool Needs = false;
  if (isa<PHINode, SelectInst>(I))
    Needs = holderOf(I) == I;
  else if (isa<LoadInst>(I))
    Needs = true;
  else if (isa<StoreInst>(I))
    Needs = !IsWordOnly || L.carriesValue(I);
  else if (isa<ReturnInst>(I))
    Needs = !IsWordOnly;
  else if (isa<InsertValueInst>(I)) // A member of a struct that is returned.
    Needs = !IsWordOnly && U.get() != derivedFrom(I);
  else if (const auto *Call = dyn_cast<CallBase>(I))
    Needs = Call->isArgOperand(&U) && !Call->isLifetimeStartOrEnd() &&
            L.mayPassValue(U);
  return Needs ? Holder : nullptr;
}

ArrayRef<Use *> FunctionValues::usesOf(const Value *Holder) const {
  auto Found = Uses.find(Holder);
  return Found == Uses.end() ? ArrayRef<Use *>() : Found->second;
}

const LiveRange &FunctionValues::rangeOf(const Value *Holder) const {
  return Ranges.try_emplace(Holder, Holder, usesOf(Holder)).first->second;
}

bool FunctionValues::isLiveIn(const Value *Holder, const BasicBlock *BB) const {
  return rangeOf(Holder).blocks().contains(BB);
}

bool FunctionValues::isLiveAfter(const Value *Holder,
                                 const Instruction *I) const {
  return rangeOf(Holder).isLiveAfter(*I, DT);
}

SmallVector<CallBase *> FunctionValues::callsDuring(Value *Holder) const {
  SmallVector<BasicBlock *> Blocks = to_vector(rangeOf(Holder).blocks());
  if (auto *Definition = dyn_cast<Instruction>(Holder))
    Blocks.push_back(Definition->getParent());
  SmallVector<CallBase *> Found;
  for (BasicBlock *BB : Blocks)
    for (Instruction &I : *BB)
      if (auto *Call = dyn_cast<CallBase>(&I); Call && Call != Holder)
        if (isLiveAfter(Holder, Call) || any_of(Call->args(), [&](Use &U) {
              return is_contained(usesOf(Holder), &U);
            }))
          Found.push_back(Call);
  return Found;
}

//===-- The arena ---------------------------------------------------------===//

uint64_t FunctionValues::saveBit(const Value *Index) const {
  const auto *Found = find(Saves, Index);
  return Found == Saves.end() ? 0 : uint64_t(1) << (Found - Saves.begin()) % 64;
}

Value *FunctionValues::restoredIndex(const Instruction &I) const {
  if (const auto *Store = dyn_cast<StoreInst>(&I))
    return L.isArenaIndex(Store->getPointerOperand()) ? Store->getOperand(0)
                                                      : nullptr;
  if (const auto *Call = dyn_cast<CallBase>(&I))
    if (std::optional<unsigned> Index = effects(*Call).find(RestoredTo))
      return Call->getArgOperand(*Index);
  return nullptr;
}

//===-- Branches ----------------------------------------------------------===//

/// The highest mrb_vtype that every version gives to no object.
static constexpr uint64_t LastImmediateType = 6;

/// The holder whose mrb_vtype \p Type is, or null.
const Value *FunctionValues::holderOfType(const Value *Type) const {
  constexpr uint64_t TypeField = 0xff;
  const Value *X;
  if (match(Type, m_And(m_Load(m_Value(X)), m_SpecificInt(TypeField))) ||
      match(Type, m_ExtractValue<1>(m_Value(X))))
    return holderOf(X);
  const auto *Call = dyn_cast<CallBase>(Type);
  return Call && !Call->arg_empty() &&
                 Call->getCalledOperand()->getName().contains("mrb_type")
             ? holderOf(Call->getArgOperand(0))
             : nullptr;
}

/// Decodes mruby's type tests: mrb_nil_p, mrb_test, mrb_immediate_p, and so on.
const Value *FunctionValues::noObjectIf(const Value *Condition,
                                        bool Holds) const {
  constexpr uint64_t TagBits = 7;
  const Value *X;
  if (match(Condition, m_Not(m_Value(X))))
    return noObjectIf(X, !Holds);
  if (match(Condition, m_ZExtOrSExt(m_Value(X))) ||
      match(Condition, m_Trunc(m_Value(X))) ||
      match(Condition, m_Intrinsic<Intrinsic::expect>(m_Value(X))))
    return noObjectIf(X, Holds);
  if (isa<CallBase>(Condition))
    return Holds ? nullptr : Condition;

  const auto *Compare = dyn_cast<ICmpInst>(Condition);
  if (!Compare || !Compare->isEquality())
    return nullptr;
  const Value *Tested = Compare->getOperand(0);
  uint64_t With = 0, Mask = 0;
  if (!isa<ConstantPointerNull>(Compare->getOperand(1)) &&
      !match(Compare->getOperand(1), m_ConstantInt(With)))
    return nullptr;
  bool Equal = Holds == (Compare->getPredicate() == CmpInst::ICMP_EQ);

  if (holderOf(Tested))
    return Equal ? holderOf(Tested) : nullptr;
  if (const Value *Holder = holderOfType(Tested))
    return Equal && With <= LastImmediateType ? Holder : nullptr;
  if (match(Tested, m_And(m_Value(X), m_ConstantInt(Mask))))
    return (Equal ? With & TagBits : With == 0 && Mask <= TagBits) ? holderOf(X)
                                                                   : nullptr;
  return With == 0 ? noObjectIf(Tested, !Equal) : nullptr;
}

/// The value of \p V in \p BB after entering it from \p From.
static const Value *resolve(Value *V, const BasicBlock *BB,
                            const BasicBlock *From) {
  const auto *Phi = dyn_cast<PHINode>(V);
  if (Phi && From && Phi->getParent() == BB)
    return Phi->getIncomingValueForBlock(From);
  // A macro may wrap a block in a loop whose step sets what is tested here.
  if (auto *Test = dyn_cast<ICmpInst>(V);
      Test && From && isa<Constant>(Test->getOperand(1)))
    if (const auto *Known =
            dyn_cast<ConstantData>(resolve(Test->getOperand(0), BB, From)))
      if (Constant *Outcome = ConstantFoldCompareInstruction(
              Test->getPredicate(), const_cast<ConstantData *>(Known),
              cast<Constant>(Test->getOperand(1))))
        return Outcome;
  return V;
}

SmallVector<Edge, 2> FunctionValues::edges(BasicBlock *BB,
                                           const BasicBlock *From) const {
  Instruction *Exit = BB->getTerminator();
  if (auto *Branch = dyn_cast<BranchInst>(Exit);
      Branch && Branch->isConditional()) {
    const Value *Condition = resolve(Branch->getCondition(), BB, From);
    if (const auto *Known = dyn_cast<ConstantInt>(Condition))
      return {{Branch->getSuccessor(Known->isZero()), nullptr}};
    return {{Branch->getSuccessor(0), noObjectIf(Condition, true)},
            {Branch->getSuccessor(1), noObjectIf(Condition, false)}};
  }
  SmallVector<Edge, 2> All;
  if (auto *Switch = dyn_cast<SwitchInst>(Exit)) {
    // Clang leaves a scope that has cleanups through a switch on a constant.
    const Value *Condition = resolve(Switch->getCondition(), BB, From);
    if (const auto *Known = dyn_cast<ConstantInt>(Condition))
      return {{Switch->findCaseValue(Known)->getCaseSuccessor(), nullptr}};
    const Value *Holder = holderOfType(Condition);
    for (auto Case : Switch->cases())
      All.push_back({Case.getCaseSuccessor(),
                     Case.getCaseValue()->getValue().ule(LastImmediateType)
                         ? Holder
                         : nullptr});
    All.push_back({Switch->getDefaultDest(), nullptr});
    return All;
  }
  for (BasicBlock *To : successors(BB))
    All.push_back({To, nullptr});
  return All;
}

} // namespace holdfast::mrubyapi
