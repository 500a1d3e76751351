//===- Spoilers.h - The calls that make a loan stale ------------*- C++ -*-===//

#ifndef HOLDFAST_MRUBYAPI_SPOILERS_H
#define HOLDFAST_MRUBYAPI_SPOILERS_H

#include "MRubyAPI/Loans.h"

namespace holdfast::mrubyapi {

/// A loan, the call that spoils it, and its use afterwards.
struct StaleUse {
  Loan Spoilt;
  /// The pointer as the call finds it, or the length.
  llvm::Value *Carrier = nullptr;
  llvm::CallBase *Call = nullptr;
  llvm::Instruction *Use = nullptr;
  /// If the use is \c Call itself, the steps in the function that it calls.
  llvm::CallBase *InnerCall = nullptr;
  llvm::Instruction *InnerUse = nullptr;

  llvm::CallBase *innermostCall() const { return InnerCall ? InnerCall : Call; }
  llvm::Instruction *innermostUse() const { return InnerUse ? InnerUse : Use; }
};

/// What the callers of a function need to know of it. Its loans are in terms of
/// its own parameters.
struct LoanSummary {
  /// What its Ruby code may spoil, less what it then checks to be unchanged.
  Lent SpoiltByRuby = Lent::Nothing;
  /// Its uses of a pointer or length parameter after a call that may spoil it.
  llvm::SmallVector<StaleUse, 0> LateUses;
  Loan Result;
};

using LoanSummaries = llvm::DenseMap<const llvm::Function *, LoanSummary>;

/// Says what each call of one function may spoil.
class Spoilers {
public:
  Spoilers(const Loans &Held, const LoanSummaries &Bodies, ValueCache &Cache);

  /// The calls that may spoil some loan.
  llvm::ArrayRef<llvm::CallBase *> calls() const { return Calls; }
  /// The summary of what \p Call calls, or null.
  const LoanSummary *summaryOf(const llvm::CallBase &Call) const;

  /// What Ruby code may spoil during \p Call, whoever owns it.
  Lent byRuby(llvm::CallBase &Call) const;
  /// The part of \p L that \p Call may spoil.
  Lent of(const Loan &L, llvm::CallBase &Call) const;
  /// Whether \p Call itself may move the storage of \p L, with no Ruby code.
  bool moves(const Loan &L, llvm::CallBase &Call) const;
  /// Whether Ruby code can change the owner of \p L during \p Call.
  bool isExposed(const Loan &L, llvm::CallBase &Call) const;

  /// What has been found unchanged, by comparing it with a new reading, on the
  /// way from \p From to \p To. Given an \p Owner, only its storage counts.
  Lent confirmedOn(llvm::BasicBlock *From, llvm::BasicBlock *To,
                   const llvm::Value *Owner) const;

private:
  bool isInOtherFiber(const Loan &L, llvm::CallBase &Call) const;
  bool isCurrent(const Loan &L, const llvm::Instruction &Test) const;
  bool isOfSameClass(const Loan &L, llvm::Value *Changed,
                     llvm::CallBase &Call) const;
  bool mayBeSame(const Loan &L, llvm::Value *Other, llvm::CallBase &Call) const;

  const Loans &Held;
  const FunctionValues &Values;
  const LoanSummaries &Bodies;
  ValueCache &Cache;
  llvm::SmallVector<llvm::CallBase *> Calls;
};

} // namespace holdfast::mrubyapi

#endif // HOLDFAST_MRUBYAPI_SPOILERS_H
