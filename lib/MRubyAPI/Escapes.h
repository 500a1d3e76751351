//===- Escapes.h - Values kept where the collector cannot see ---*- C++ -*-===//

#ifndef HOLDFAST_MRUBYAPI_ESCAPES_H
#define HOLDFAST_MRUBYAPI_ESCAPES_H

#include "MRubyAPI/Summaries.h"

namespace holdfast::mrubyapi {

/// A global, or a struct's type and the index of one of its fields.
using Place = std::pair<const void *, const llvm::Value *>;

/// Whether the collector scans a struct with this tag.
bool isScannedStruct(llvm::StringRef Tag);

/// For an element of an array on the heap or of a C++ container, the address
/// of the pointer or container that leads to it. Otherwise \p Address.
const llvm::Value *ownerOf(const llvm::Value *Address);

/// The place that \p Address or its owner is in. Its members are null if there
/// is none.
Place placeOf(const llvm::Value *Address);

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
  llvm::SmallVector<Escape> find(const FunctionValues &Values) const;

private:
  bool isUnscanned(const FunctionValues &Values, const Escape &E) const;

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
