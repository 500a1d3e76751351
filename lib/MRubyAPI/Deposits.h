//===- Deposits.h - Values that wait in C memory ----------------*- C++ -*-===//
//
// A function may read a value from a container, put it in a global, a struct, a
// C array or a std::vector, and fetch it from there later. No holder stands for
// it meanwhile, yet the container may let go of it.
//
// A value that is also registered, or stored in an object, has an owner that
// decides how long it lives, and is not a deposit.
//
//===----------------------------------------------------------------------===//

#ifndef HOLDFAST_MRUBYAPI_DEPOSITS_H
#define HOLDFAST_MRUBYAPI_DEPOSITS_H

#include "MRubyAPI/Escapes.h"

namespace holdfast::mrubyapi {

struct Deposit {
  /// A store, a push onto a std::vector, or a call of a function that stores.
  llvm::Instruction *Write;
  /// The address of the store or the vector, or what the callee's is based on.
  llvm::Value *Address;
  enum { Store, Push, ByCallee } Kind;
  /// How far past Address the callee stores.
  int64_t Offset = 0;
  /// Whether each run of Write may fill another slot.
  bool IsMany = false;
  /// The calls during which the memory may yet be read.
  llvm::SmallVector<llvm::CallBase *> During = {};
};

class DepositFinder {
public:
  DepositFinder(llvm::Module &M, const Summaries &Callees);

  /// The deposits that the function may fetch again, or that a caller may. Only
  /// callers that were asked about earlier follow the function's deposits.
  llvm::SmallVector<Deposit> find(const FunctionValues &Values);

private:
  bool fetches(const FunctionValues &Values, llvm::Instruction &I,
               const Deposit &D, const Place &Where) const;
  void findCallsDuring(const FunctionValues &Values, Deposit &D,
                       const Place &Where) const;

  /// A deposit that every call of a function leaves behind.
  struct Output {
    llvm::Instruction *Store;
    llvm::Value *Base; ///< A parameter or a global.
    int64_t Offset;
    Place Where;
  };
  llvm::DenseMap<const llvm::Function *, llvm::SmallVector<Output, 1>> Outputs;
  /// The stores whose values must last until the return, for a caller's sake.
  llvm::SmallPtrSet<const llvm::Instruction *, 8> Awaited;
  /// The functions that read a place, themselves or through their callees.
  llvm::DenseMap<Place, llvm::SmallPtrSet<const llvm::Function *, 4>> Readers;
};

} // namespace holdfast::mrubyapi

#endif // HOLDFAST_MRUBYAPI_DEPOSITS_H
