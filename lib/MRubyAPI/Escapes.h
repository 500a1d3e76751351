//===- Escapes.h - Values kept where the collector cannot see ---*- C++ -*-===//

#ifndef HOLDFAST_MRUBYAPI_ESCAPES_H
#define HOLDFAST_MRUBYAPI_ESCAPES_H

#include "MRubyAPI/Summaries.h"

namespace holdfast::mrubyapi {

/// A global, or a struct's type and the index of one of its fields.
using Place = std::pair<const void *, const llvm::Value *>;

/// A value on its way into memory.
struct Escape {
  /// A store, or a call that adds to a container of the C++ library.
  llvm::Instruction *Write;
  /// The address that is written, or the container's.
  const llvm::Value *Address;
  /// The value, or the local variable that the call reads it from.
  llvm::Value *Kept;
};

class EscapeFinder {
public:
  EscapeFinder(llvm::Module &M, const Summaries &Callees);

  /// The writes that leave an object in a C global or on the C heap, with
  /// nothing to tell the collector of it.
  llvm::SmallVector<Escape> find(const Flow &Values) const;

private:
  bool isUnscanned(const Flow &Values, const Escape &E) const;

  /// The places whose contents get registered, and the function whose stores
  /// that covers, or null for all.
  llvm::DenseSet<std::pair<Place, const llvm::Function *>> Registered;
  /// The module marks objects for the collector itself.
  bool Marks = false;
};

/// Such as "the global 'cache'" or "a 'struct timer'".
std::string describePlace(const llvm::Value *Address);

} // namespace holdfast::mrubyapi

#endif // HOLDFAST_MRUBYAPI_ESCAPES_H
