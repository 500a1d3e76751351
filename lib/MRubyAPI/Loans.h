//===- Loans.h - Pointers and lengths that can go stale ---------*- C++ -*-===//
//
// A *loan* is a pointer into storage that mruby may move, or a length of such
// storage, as it was when it was read. A *carrier* is the SSA value that has
// it: the read itself, a parameter, a phi or a select. Offsets from a carrier
// count as that carrier.
//
//===----------------------------------------------------------------------===//

#ifndef HOLDFAST_MRUBYAPI_LOANS_H
#define HOLDFAST_MRUBYAPI_LOANS_H

#include "MRubyAPI/Owners.h"
#include "llvm/ADT/BitmaskEnum.h"
#include "llvm/ADT/StringSet.h"
#include <map>

namespace holdfast::mrubyapi {

LLVM_ENABLE_BITMASK_ENUMS_IN_NAMESPACE();

/// What is lent. A value of this type may also be a set of them.
enum class Lent {
  Nothing = 0,
  ArrayBuffer = 1 << 0,
  StringBuffer = 1 << 1,
  HashEntries = 1 << 2,
  Table = 1 << 3, ///< Memory of a C struct that the file reallocates.
  Stack = 1 << 4,
  Frames = 1 << 5,
  ArrayLength = 1 << 6,
  StringLength = 1 << 7,
  Lengths = ArrayLength | StringLength,
  OfVM = Stack | Frames,
  Everything = (1 << 8) - 1,
  LLVM_MARK_AS_BITMASK_ENUM(StringLength)
};

inline bool overlap(Lent A, Lent B) { return (A & B) != Lent::Nothing; }

/// The length that goes with \p Buffer, if any does.
Lent lengthOf(Lent Buffer);

struct Loan {
  Lent What = Lent::Nothing;
  /// The instruction that reads it, or the parameter that brings it.
  llvm::Value *Origin = nullptr;
  /// The object or struct that it is of. Null for the VM's storage.
  llvm::Value *Owner = nullptr;
};

/// The fields, as "struct.field", that point to memory which \p M reallocates.
llvm::StringSet<> findTables(llvm::Module &M, const Summaries &Callees);

/// The loans of one function.
class Loans {
public:
  /// \p LoanOfCall says what the result of a function with a body is.
  Loans(const FunctionValues &Values, const Summaries &Callees,
        const llvm::StringSet<> &Tables,
        llvm::function_ref<Loan(llvm::CallBase &)> LoanOfCall);

  const FunctionValues &values() const { return Values; }

  /// The carriers of pointers, with the loans that each may have. A pointer
  /// parameter is a loan of everything, since only a caller knows what it is.
  const llvm::MapVector<llvm::Value *, llvm::SmallVector<Loan, 1>> &
  carriers() const {
    return Carriers;
  }
  /// The carrier that \p Pointer is at an offset from, or null.
  llvm::Value *carrierOf(const llvm::Value *Pointer) const;
  llvm::ArrayRef<Loan> loansOf(const llvm::Value *Pointer) const;
  const LiveRange &rangeOf(const llvm::Value *Carrier) const;

  llvm::ArrayRef<Loan> lengths() const { return Lengths; }
  /// The loan that \p V reads, or null.
  const Loan *readBy(const llvm::Value *V) const;

private:
  Loan loanOfLoad(llvm::LoadInst &Load, const llvm::StringSet<> &Tables) const;
  Loan loanOfAPICall(llvm::CallBase &Call, llvm::StringRef Name) const;
  void spread(const Loan &Pointer);

  const FunctionValues &Values;
  llvm::DenseMap<const llvm::Value *, Loan> Reads;
  llvm::SmallVector<Loan> Lengths;
  llvm::MapVector<llvm::Value *, llvm::SmallVector<Loan, 1>> Carriers;
  llvm::DenseMap<const llvm::Value *, llvm::SmallVector<llvm::Use *, 4>> Uses;
  mutable std::map<const llvm::Value *, LiveRange> Ranges;
};

} // namespace holdfast::mrubyapi

#endif // HOLDFAST_MRUBYAPI_LOANS_H
