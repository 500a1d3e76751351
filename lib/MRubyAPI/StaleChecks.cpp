//===- StaleChecks.cpp - Report what is used after it moved ---------------===//

#include "MRubyAPI/StaleChecks.h"
#include "MRubyAPI/Remarks.h"
#include "MRubyAPI/StaleLengths.h"
#include "MRubyAPI/StalePointers.h"

using namespace llvm;

namespace holdfast::mrubyapi {
namespace {

/// How to speak of one kind of loan.
struct Wording {
  Lent What;
  Check Kind;
  StringLiteral Thing, Change, Fix;
};

class LoanChecker {
public:
  explicit LoanChecker(ValueCache &Cache) : Cache(Cache) {}

  /// Summarises \p F, and returns what is stale in it whoever calls it.
  std::vector<Finding> analyse(Function &F);

private:
  Loan loanOfCall(CallBase &Call, const FunctionValues &Values) const;

  ValueCache &Cache;
  DenseMap<Module *, StringSet<>> Tables;
  LoanSummaries Bodies;
};

} // namespace

static constexpr StringLiteral RereadBuffer =
    "after this call, read the pointer and the length again, and check the "
    "index against that length";
static constexpr StringLiteral RereadLength =
    "after this call, read the length again, and check each index and size "
    "against it";

static constexpr Wording Wordings[] = {
    {Lent::ArrayBuffer, Check::StaleBuffer, "an Array's buffer",
     "resizes the Array", RereadBuffer},
    {Lent::StringBuffer, Check::StaleBuffer, "a String's buffer",
     "changes the String", RereadBuffer},
    {Lent::HashEntries, Check::StaleBuffer, "a Hash's entries",
     "changes the Hash",
     "after this call, raise an error if the Hash's entries or their number "
     "have changed"},
    {Lent::Table, Check::StaleBuffer, "memory that this file reallocates",
     "reallocates it", RereadBuffer},
    {Lent::Stack, Check::StaleStack, "the VM's stack", "grows the stack",
     "copy the values that are needed before this call, or compute the address "
     "again after it, in a statement of its own"},
    {Lent::Frames, Check::StaleStack, "the VM's frames", "needs more frames",
     "read the frame again after this call, in a statement of its own"},
    {Lent::ArrayLength, Check::StaleLength, "an Array's length",
     "shortens the Array", RereadLength},
    {Lent::StringLength, Check::StaleLength, "a String's length",
     "shortens the String", RereadLength},
};

static Remark warningOf(const StaleUse &Stale, const Wording &Words,
                        const Loans &Held) {
  Function &F = Held.values().function();
  auto IsCarrier = [&](Value *V) {
    if (auto *Converted = dyn_cast<CastInst>(V))
      V = Converted->getOperand(0);
    return V == Stale.Carrier || Held.carrierOf(V) == Stale.Carrier;
  };
  auto Name = [&](StringRef Otherwise) {
    return variableName(F, IsCarrier, Otherwise, Stale.Call);
  };
  std::string Where = " in " + quoted(F);
  if (Words.Kind == Check::StaleLength)
    return remarkAt(Stale.Use,
                    Name("a length") +
                        " guards an access after it may have changed" + Where);
  if (Words.Kind == Check::StaleBuffer)
    return remarkAt(Stale.Use, Name("a pointer") +
                                   " is used after its buffer may have moved" +
                                   Where);
  // In the VM's loop, the use may be in any other instruction's code.
  return remarkAt(Stale.Call, Name("a pointer") + " is used after " +
                                  calleeOf(*Stale.Call) + " may have moved " +
                                  Words.Thing + Where);
}

static Remark fixOf(const StaleUse &Stale, const Wording &Words) {
  // A callee that is given only the buffer cannot read it again.
  if (!Stale.InnerCall || lengthOf(Words.What) == Lent::Nothing)
    return remarkAt(Stale.innermostCall(), Words.Fix);
  StringRef Copier = Words.What == Lent::ArrayBuffer ? "mrb_ary_new_from_values"
                                                     : "mrb_str_new";
  return remarkAt(Stale.Call, "pass the buffer of a copy, made with " + Copier +
                                  ", that Ruby code cannot reach");
}

static Finding describe(const StaleUse &Stale, const Loans &Held,
                        const Spoilers &Calls) {
  const Loan &L = Stale.Spoilt;
  const Wording &Words =
      *find_if(Wordings, [&](const Wording &W) { return W.What == L.What; });
  bool IsLength = Words.Kind == Check::StaleLength;
  Finding Found = findingIn(Held.values().function(), Words.Kind,
                            warningOf(Stale, Words, Held));
  auto Note = [&](const Value *At, const Twine &Text) {
    Found.Notes.push_back(remarkAt(At, Text));
  };

  Note(L.Origin, (IsLength ? "it is " : "it points into ") + Words.Thing +
                     ", as read here");
  if (Stale.InnerCall)
    Note(Stale.Call, "it is passed to " + calleeOf(*Stale.Call));
  CallBase *Call = Stale.innermostCall();
  if (!Stale.InnerCall && Calls.moves(L, *Call))
    Note(Call, calleeOf(*Call) + " may move " + Words.Thing);
  else
    Note(Call, calleeOf(*Call) + " may run code that " + Words.Change);
  Note(Stale.innermostUse(),
       IsLength ? "this access relies on it" : "it is used here");
  Found.Fixes.push_back(fixOf(Stale, Words));
  return Found;
}

Loan LoanChecker::loanOfCall(CallBase &Call,
                             const FunctionValues &Values) const {
  Loan Result =
      Bodies.lookup(Cache.callees().program().bodyCalledBy(Call)).Result;
  Result.Origin = &Call;
  if (Result.Owner)
    Result.Owner = ownerBehind(
        Call.getArgOperand(cast<Argument>(Result.Owner)->getArgNo()), Values);
  return Result;
}

/// The loan that a function returns, if it is of the VM or of a parameter.
static Loan resultOf(const Loans &Held) {
  for (BasicBlock &BB : Held.values().function()) {
    auto *Return = dyn_cast<ReturnInst>(BB.getTerminator());
    if (!Return || !Return->getReturnValue())
      continue;
    const Loan *Length = Held.readBy(Return->getReturnValue());
    for (const Loan &L :
         Length ? ArrayRef(*Length) : Held.loansOf(Return->getReturnValue()))
      if (L.What != Lent::Everything && (!L.Owner || isa<Argument>(L.Owner)))
        return L;
  }
  return {};
}

/// Keeps one use of each parameter for each kind of loan.
static void addLateUse(LoanSummary &Summary, StaleUse Late) {
  for (const StaleUse &Known : Summary.LateUses)
    if (Known.Spoilt.Origin == Late.Spoilt.Origin &&
        Known.Spoilt.Owner == Late.Spoilt.Owner)
      Late.Spoilt.What &= ~Known.Spoilt.What;
  if (Late.Spoilt.What != Lent::Nothing)
    Summary.LateUses.push_back(Late);
}

/// Whether \p Later belongs in the finding that \p First has started.
static bool covers(const StaleUse &First, const StaleUse &Later) {
  const Loan &A = First.Spoilt, &B = Later.Spoilt;
  // The VM's loop has one variable for all of its instructions.
  if (!A.Owner || !B.Owner)
    return A.Owner == B.Owner &&
           (First.Call == Later.Call || First.Use == Later.Use);
  bool IsSameExpression =
      A.What == B.What && positionOf(First.Use->getDebugLoc()) ==
                              positionOf(Later.Use->getDebugLoc());
  return IsSameExpression || A.Origin == B.Origin ||
         (isSameOwner(A.Owner, B.Owner) &&
          (First.Call == Later.Call || lengthOf(A.What) == B.What));
}

std::vector<Finding> LoanChecker::analyse(Function &F) {
  auto [OfModule, IsNew] = Tables.try_emplace(F.getParent());
  if (IsNew)
    OfModule->second = findTables(*F.getParent(), Cache.callees());
  const FunctionValues &Values = Cache.of(F);
  Loans Held(Values, Cache.callees(), OfModule->second,
             [&](CallBase &Call) { return loanOfCall(Call, Values); });
  Spoilers Calls(Held, Bodies, Cache);

  LoanSummary Summary = {spoiltOnReturn(Values, Calls), {}, resultOf(Held)};
  SmallVector<StaleUse, 0> Uses = findStalePointers(Held, Calls);
  append_range(Uses, findStaleLengths(Held, Calls));

  std::vector<Finding> Findings;
  SmallVector<const StaleUse *> Reported;
  for (const StaleUse &Stale : Uses) {
    if (isa<Argument>(Stale.Spoilt.Origin)) {
      addLateUse(Summary, Stale);
    } else if (F.getSubprogram()) {
      Finding Found = describe(Stale, Held, Calls);
      auto *First = find_if(Reported, [&](const StaleUse *Other) {
        return covers(*Other, Stale);
      });
      if (First == Reported.end()) {
        Reported.push_back(&Stale);
        Findings.push_back(std::move(Found));
      } else {
        Finding &Joint = Findings[First - Reported.begin()];
        if ((*First)->Spoilt.Origin != Stale.Spoilt.Origin)
          Joint.Notes.push_back(remarkAt(Stale.Spoilt.Origin,
                                         "what is read here goes stale too"));
        if ((*First)->Call != Stale.Call)
          append_range(Joint.Fixes, Found.Fixes);
      }
    }
  }
  Bodies[&F] = std::move(Summary);
  return Findings;
}

void checkLoans(ValueCache &Cache,
                function_ref<bool(const Function &)> IsReported,
                std::vector<Finding> &Findings) {
  LoanChecker Checker(Cache);
  Cache.callees().program().visitCalleesFirst([&](Function &F, bool IsFinal) {
    std::vector<Finding> Found = Checker.analyse(F);
    if (IsFinal && IsReported(F))
      append_range(Findings, Found);
  });
}

} // namespace holdfast::mrubyapi
