//===- Owners.h - Who else can get at an object -----------------*- C++ -*-===//

#ifndef HOLDFAST_MRUBYAPI_OWNERS_H
#define HOLDFAST_MRUBYAPI_OWNERS_H

#include "MRubyAPI/Summaries.h"

namespace holdfast::mrubyapi {

/// Works out facts about any function or module on demand, and keeps them.
class ValueCache {
public:
  explicit ValueCache(const Summaries &Callees) : Callees(Callees) {}

  const Summaries &callees() const { return Callees; }
  const FunctionValues &of(llvm::Function &F);
  /// The stores in \p M to the field \p To of any struct of its type.
  llvm::ArrayRef<llvm::StoreInst *> storesTo(const Field &To, llvm::Module &M);

private:
  const Summaries &Callees;
  llvm::DenseMap<const llvm::Function *, std::unique_ptr<FunctionValues>> All;
  using FieldName = std::pair<llvm::StringRef, llvm::StringRef>;
  llvm::DenseMap<
      const llvm::Module *,
      llvm::DenseMap<FieldName, llvm::SmallVector<llvm::StoreInst *, 2>>>
      Stores;
};

/// Whether Ruby code can change an object or a C struct.
enum class Reach {
  Private, ///< It was made here, or is hidden, and has not been handed out.
  Perhaps, ///< It comes from a caller that we cannot see.
  Shared,  ///< It comes from Ruby code, or has been given to it.
  Passed,  ///< It is the receiver or an argument of a method.
};

/// How \p Owner stands when \p At runs. For a parameter of a static function,
/// that is the worst of what its callers pass.
Reach reachOf(llvm::Value *Owner, llvm::Instruction &At, ValueCache &Cache);

/// The object, or the C struct, that \p Address is in or belongs to.
llvm::Value *ownerBehind(const llvm::Value *Address,
                         const FunctionValues &Values);

/// Whether two results of ownerBehind are certainly the same.
bool isSameOwner(const llvm::Value *A, const llvm::Value *B);

/// Whether all the callers of \p F are in view.
bool hasOnlyKnownCallers(const llvm::Function &F);

} // namespace holdfast::mrubyapi

#endif // HOLDFAST_MRUBYAPI_OWNERS_H
