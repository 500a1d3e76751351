//===- Spoilers.cpp - The calls that make a loan stale --------------------===//

#include "MRubyAPI/Spoilers.h"
#include "MRubyAPI/Links.h"
#include "llvm/Analysis/CFG.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;

namespace holdfast::mrubyapi {

Spoilers::Spoilers(const Loans &Held, const LoanSummaries &Bodies,
                   ValueCache &Cache)
    : Held(Held), Values(Held.values()), Bodies(Bodies), Cache(Cache) {
  for (Instruction &I : instructions(Values.function()))
    if (auto *Call = dyn_cast<CallBase>(&I)) {
      const Effects &E = Values.effects(*Call);
      if (E.Worst == Hazard::RunsRuby || E.movesStorage())
        Calls.push_back(Call);
    }
}

const LoanSummary *Spoilers::summaryOf(const CallBase &Call) const {
  const ModuleSet &Whole = Cache.callees().program();
  if (!Whole.apiName(Call.getCalledFunction()).empty())
    return nullptr;
  auto Found = Bodies.find(Whole.bodyCalledBy(Call));
  return Found == Bodies.end() ? nullptr : &Found->second;
}

Lent Spoilers::byRuby(CallBase &Call) const {
  const Effects &E = Values.effects(Call);
  if (E.Worst != Hazard::RunsRuby || Call.doesNotReturn())
    return Lent::Nothing;
  // A debugger's hook is called between any two of the VM's instructions.
  if (auto *Pointer = dyn_cast<LoadInst>(Call.getCalledOperand()))
    if (Field Hook =
            Values.locator().types().fieldAt(Pointer->getPointerOperand());
        Hook.is("mrb_state", "code_fetch_hook") ||
        Hook.is("mrb_state", "debug_op_hook"))
      return Lent::Nothing;
  if (const LoanSummary *Body = summaryOf(Call))
    return Body->SpoiltByRuby;
  if (hazardOf(Values, Call) == Hazard::RunsRuby)
    return Lent::Everything;
  // The key is plain, but another's Hash may have a default proc.
  bool MayRunDefault =
      E.Result == Source::Element && E.Grows != Growth::None &&
      reachOf(Values.containerOf(Call), Call, Cache) != Reach::Private;
  // The VM reads its frame again after any lookup, whatever the key.
  return MayRunDefault ? Lent::Everything : Lent::Frames;
}

/// Ruby code may pass one object twice, as in `s.insert(0, s)`.
bool Spoilers::mayBeSame(const Loan &L, Value *Other, CallBase &Call) const {
  if (reachOf(L.Owner, Call, Cache) != Reach::Passed ||
      reachOf(Other, Call, Cache) != Reach::Passed)
    return false;
  // A function that compares the two has thought of that.
  auto IsOf = [&](const Value *V, const Value *Owner) {
    return isSameOwner(ownerBehind(V, Values), Owner);
  };
  return none_of(instructions(Values.function()), [&](Instruction &I) {
    auto *Test = dyn_cast<CallBase>(&I);
    if (Test ? !Test->getCalledOperand()->getName().starts_with("mrb_obj_eq")
             : !isa<ICmpInst>(I))
      return false;
    return any_of(I.operands(), [&](Value *V) { return IsOf(V, L.Owner); }) &&
           any_of(I.operands(), [&](Value *V) { return IsOf(V, Other); });
  });
}

/// Whether \p Changed, which \p Call resizes, is seen to have a buffer like \p
/// L.
bool Spoilers::isOfSameClass(const Loan &L, Value *Changed,
                             CallBase &Call) const {
  StringRef Name = Cache.callees().apiName(Call.getCalledFunction());
  if (!Name.empty())
    return Name.starts_with("mrb_ary_") == (L.What == Lent::ArrayBuffer);
  return any_of(make_second_range(Held.carriers()), [&](ArrayRef<Loan> Had) {
    return any_of(Had, [&](const Loan &Other) {
      return Other.What == L.What && isSameOwner(Other.Owner, Changed);
    });
  });
}

/// Whether the function switches to another fiber, which has a stack of its
/// own, between the reading of \p L and \p Call.
bool Spoilers::isInOtherFiber(const Loan &L, CallBase &Call) const {
  const DominatorTree &DT = Values.dominators();
  return any_of(Cache.storesTo({"mrb_state", "c"}, *Call.getModule()),
                [&](StoreInst *Switch) {
                  return Switch->getFunction() == Call.getFunction() &&
                         DT.dominates(L.Origin, Switch) &&
                         DT.dominates(Switch, &Call);
                });
}

bool Spoilers::moves(const Loan &L, CallBase &Call) const {
  const Effects &E = Values.effects(Call);
  if (L.What == Lent::Stack || L.What == Lent::Frames)
    return (L.What == Lent::Stack ? E.MovesStack : E.MovesFrames) &&
           !isInOtherFiber(L, Call);
  if (lengthOf(L.What) == Lent::Nothing)
    return false;
  return any_of(Call.args(), [&](Use &U) {
    unsigned Roles = E.roles(U.getOperandNo());
    if (!(Roles & (Resized | Refitted)))
      return false;
    Value *Changed = ownerBehind(U, Values);
    return isSameOwner(Changed, L.Owner) ||
           ((Roles & Resized) && isOfSameClass(L, Changed, Call) &&
            mayBeSame(L, Changed, Call));
  });
}

bool Spoilers::isExposed(const Loan &L, CallBase &Call) const {
  return !L.Owner || reachOf(L.Owner, Call, Cache) != Reach::Private;
}

Lent Spoilers::of(const Loan &L, CallBase &Call) const {
  Lent Spoilt = L.What & byRuby(Call);
  if (Spoilt != Lent::Nothing && !isExposed(L, Call))
    Spoilt = Lent::Nothing;
  if (overlap(Spoilt, Lent::OfVM) && isInOtherFiber(L, Call))
    Spoilt &= ~Lent::OfVM;
  if (L.What != Lent::Everything)
    return moves(L, Call) ? L.What : Spoilt;
  for (Lent OfVM : {Lent::Stack, Lent::Frames})
    if (moves({OfVM, L.Origin, nullptr}, Call))
      Spoilt |= OfVM;
  return Spoilt;
}

/// The comparison that \p Condition is the outcome of, or null. \p Holds is
/// changed to say how that came out.
static const ICmpInst *comparisonOf(const Value *Condition, bool &Holds) {
  using namespace PatternMatch;
  for (SmallPtrSet<const Value *, 4> Seen; Seen.insert(Condition).second;) {
    const Value *Inner;
    const auto *Chain = dyn_cast<PHINode>(Condition);
    if (match(Condition, m_Not(m_Value(Inner))) ||
        match(Condition,
              m_SpecificICmp(CmpInst::ICMP_EQ, m_Value(Inner), m_Zero())))
      Holds = !Holds;
    else if (Chain && Chain->getType()->isIntegerTy(1)) // The last of && or ||.
      Inner = *std::prev(Chain->incoming_values().end());
    else if (!match(Condition, m_ZExtOrSExt(m_Value(Inner))) &&
             !match(Condition,
                    m_Intrinsic<Intrinsic::expect>(m_Value(Inner))) &&
             !match(Condition,
                    m_SpecificICmp(CmpInst::ICMP_NE, m_Value(Inner), m_Zero())))
      return dyn_cast<ICmpInst>(Condition);
    Condition = Inner;
  }
  return nullptr;
}

/// Whether no call can come between the reading of \p L and \p Test.
bool Spoilers::isCurrent(const Loan &L, const Instruction &Test) const {
  auto *Reading = cast<Instruction>(L.Origin);
  const DominatorTree &DT = Values.dominators();
  SmallPtrSet<BasicBlock *, 1> Again = {Reading->getParent()};
  return none_of(Calls, [&](CallBase *Call) {
    if (!DT.dominates(Reading, Call))
      return false;
    if (Test.getParent() == Reading->getParent())
      return Call->getParent() == Test.getParent() && Call->comesBefore(&Test);
    return Call->getParent() == Reading->getParent() ||
           isPotentiallyReachable(Call, &Test, &Again, &DT);
  });
}

Lent Spoilers::confirmedOn(BasicBlock *From, BasicBlock *To,
                           const Value *Owner) const {
  auto *Branch = dyn_cast<BranchInst>(From->getTerminator());
  if (!Branch || !Branch->isConditional())
    return Lent::Nothing;
  bool Holds = To == Branch->getSuccessor(0);
  const ICmpInst *Test = comparisonOf(Branch->getCondition(), Holds);
  if (!Test || !Test->isEquality() ||
      any_of(Test->operands(), IsaPred<Constant>) ||
      Holds != (Test->getPredicate() == CmpInst::ICMP_EQ))
    return Lent::Nothing;

  for (const Value *Operand : Test->operand_values()) {
    while (isa<CastInst>(Operand))
      Operand = cast<CastInst>(Operand)->getOperand(0);
    const Loan *Read = Held.readBy(Operand);
    if (Read && (!Owner || isSameOwner(Read->Owner, Owner)) &&
        isCurrent(*Read, *Test))
      return Read->What;
  }
  return Lent::Nothing;
}

} // namespace holdfast::mrubyapi
