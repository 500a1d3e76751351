//===- Escapes.h - Values kept where the collector cannot see ---*- C++ -*-===//

#ifndef HOLDFAST_MRUBYAPI_ESCAPES_H
#define HOLDFAST_MRUBYAPI_ESCAPES_H

#include "MRubyAPI/Summaries.h"

namespace holdfast::mrubyapi {

class EscapeFinder {
public:
  EscapeFinder(llvm::Module &M, const Summaries &Callees);

  /// The stores that leave an object in a C global or on the C heap, with
  /// nothing to tell the collector of it.
  llvm::SmallVector<llvm::StoreInst *> find(const Flow &Values) const;

private:
  bool isUnscanned(const Flow &Values, llvm::StoreInst &Store) const;

  /// The globals and fields whose contents the module registers somewhere.
  llvm::DenseSet<std::pair<const void *, const llvm::Value *>> Registered;
  /// The module marks objects for the collector itself.
  bool Marks = false;
};

/// Such as "the global 'cache'" or "a 'struct timer'".
std::string describePlace(const llvm::Value *Address);

} // namespace holdfast::mrubyapi

#endif // HOLDFAST_MRUBYAPI_ESCAPES_H
