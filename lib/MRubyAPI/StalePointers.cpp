//===- StalePointers.cpp - Pointers that outlive their storage ------------===//

#include "MRubyAPI/StalePointers.h"
#include <deque>

using namespace llvm;

namespace holdfast::mrubyapi {
namespace {

/// Follows one pointer from one call that has spoilt it.
class Walk {
public:
  Walk(const Loans &Held, const Spoilers &Calls, const StaleUse &Start,
       SmallVectorImpl<StaleUse> &Found)
      : Held(Held), Calls(Calls), Start(Start), Found(Found) {}

  void run(Lent Spoilt);

private:
  struct Path {
    Value *Carrier;
    Lent Spoilt;
    BasicBlock *From;
    BasicBlock::iterator Next;
  };

  void finishBlock(Path P);
  void cross(const Path &P, BasicBlock *From, BasicBlock *To);
  void enter(const Path &P);

  const Loans &Held;
  const Spoilers &Calls;
  const StaleUse &Start;
  SmallVectorImpl<StaleUse> &Found;
  std::deque<Path> Work;
  DenseMap<std::tuple<Value *, BasicBlock *, Instruction *>, Lent> Seen;
  Lent Reported = Lent::Nothing;
};

} // namespace

/// Whether the user of \p Pointer needs the memory that it points to.
static bool needsMemory(const Use &Pointer) {
  const User *I = Pointer.getUser();
  if (isa<StoreInst>(I))
    return Pointer.getOperandNo() == StoreInst::getPointerOperandIndex();
  return isa<LoadInst, CallBase, ReturnInst>(I);
}

void Walk::run(Lent Spoilt) {
  if (auto *Invoke = dyn_cast<InvokeInst>(Start.Call))
    cross({Start.Carrier, Spoilt, nullptr, {}}, Invoke->getParent(),
          Invoke->getNormalDest());
  else
    enter(
        {Start.Carrier, Spoilt, nullptr, std::next(Start.Call->getIterator())});
  for (; !Work.empty() && Reported != Spoilt; Work.pop_front())
    finishBlock(Work.front());
}

void Walk::enter(const Path &P) {
  Lent &Before = Seen[{P.Carrier, P.From, &*P.Next}];
  if (!overlap(P.Spoilt, ~Before))
    return;
  Before |= P.Spoilt;
  Work.push_back(P);
}

void Walk::finishBlock(Path P) {
  BasicBlock *BB = P.Next->getParent();
  for (Instruction &I : make_range(P.Next, BB->end())) {
    P.Spoilt &= ~Reported;
    if (&I == P.Carrier || P.Spoilt == Lent::Nothing)
      return;
    for (Use &U : I.operands()) {
      if (Held.carrierOf(U) != P.Carrier)
        continue;
      if (isa<SelectInst>(I)) {
        enter({&I, P.Spoilt, P.From, std::next(I.getIterator())});
      } else if (needsMemory(U)) {
        StaleUse &Stale = Found.emplace_back(Start);
        Stale.Spoilt.What = P.Spoilt;
        Stale.Use = &I;
        Reported |= P.Spoilt;
        return;
      }
    }
    // The last call before the use is the one to report.
    if (auto *Call = dyn_cast<CallBase>(&I))
      P.Spoilt &= ~Calls.of(Start.Spoilt, *Call);
  }
  for (const Edge &E : Held.values().edges(BB, P.From))
    cross(P, BB, E.To);
}

void Walk::cross(const Path &P, BasicBlock *From, BasicBlock *To) {
  Lent Spoilt = P.Spoilt & ~Calls.confirmedOn(From, To, Start.Spoilt.Owner);
  auto Enter = [&](Value *Carrier) {
    enter({Carrier, Spoilt, To->phis().empty() ? nullptr : From,
           To->getFirstNonPHIIt()});
  };
  for (PHINode &Phi : To->phis())
    if (Held.carrierOf(Phi.getIncomingValueForBlock(From)) == P.Carrier)
      Enter(&Phi);
  if (Held.rangeOf(P.Carrier).blocks().contains(To))
    Enter(P.Carrier);
}

/// Finds the pointers that \p Call is given, and uses after spoiling them.
static void findInCallee(const Loans &Held, const Spoilers &Calls,
                         CallBase &Call, SmallVectorImpl<StaleUse> &Found) {
  const LoanSummary *Body = Calls.summaryOf(Call);
  if (!Body)
    return;
  for (const StaleUse &Late : Body->LateUses) {
    Value *Given =
        Call.getArgOperand(cast<Argument>(Late.Spoilt.Origin)->getArgNo());
    for (Loan L : Held.loansOf(Given)) {
      L.What &= Late.Spoilt.What;
      if (L.What != Lent::Nothing && Calls.isExposed(L, Call))
        Found.push_back({L, Held.carrierOf(Given), &Call, &Call,
                         Late.innermostCall(), Late.innermostUse()});
    }
  }
}

SmallVector<StaleUse, 0> findStalePointers(const Loans &Held,
                                           const Spoilers &Calls) {
  SmallVector<StaleUse, 0> Found;
  for (CallBase *Call : Calls.calls()) {
    for (const auto &[Carrier, Had] : Held.carriers())
      if (Held.rangeOf(Carrier).isLiveAfter(*Call, Held.values().dominators()))
        for (const Loan &L : Had)
          if (Lent Spoilt = Calls.of(L, *Call); Spoilt != Lent::Nothing)
            Walk(Held, Calls, {L, Carrier, Call}, Found).run(Spoilt);
    findInCallee(Held, Calls, *Call, Found);
  }
  return Found;
}

Lent spoiltOnReturn(const FunctionValues &Values, const Spoilers &Calls) {
  // A place is the end of a block, and the block from which it was entered.
  using Place = std::pair<BasicBlock *, BasicBlock *>;
  DenseMap<Place, Lent> SpoiltAt;
  SmallVector<Place> Work;
  auto Add = [&](Place End, Lent Spoilt) {
    if (!overlap(Spoilt, ~SpoiltAt[End]))
      return;
    SpoiltAt[End] |= Spoilt;
    Work.push_back(End);
  };
  for (CallBase *Call : Calls.calls())
    Add({Call->getParent(), nullptr}, Calls.byRuby(*Call));

  Lent OnReturn = Lent::Nothing;
  while (!Work.empty()) {
    auto [BB, From] = Work.pop_back_val();
    Lent Spoilt = SpoiltAt[{BB, From}];
    if (isa<ReturnInst>(BB->getTerminator()))
      OnReturn |= Spoilt;
    for (const Edge &E : Values.edges(BB, From))
      Add({E.To, E.To->phis().empty() ? nullptr : BB},
          Spoilt & ~Calls.confirmedOn(BB, E.To, nullptr));
  }
  return OnReturn;
}

} // namespace holdfast::mrubyapi
