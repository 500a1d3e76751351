//===- DebugTypes.h - The source's types, from debug info -------*- C++ -*-===//
//
// IR has no names for fields and no types for pointers. Debug information has
// both, for the very headers that the user's code was compiled with.
//
//===----------------------------------------------------------------------===//

#ifndef HOLDFAST_MRUBYAPI_DEBUGTYPES_H
#define HOLDFAST_MRUBYAPI_DEBUGTYPES_H

#include "llvm/ADT/StringMap.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/Module.h"

namespace holdfast::mrubyapi {

/// A member of a struct. One in an anonymous struct or union belongs to the
/// struct around that.
struct Field {
  llvm::StringRef Struct, Name;
  /// The address of the struct.
  llvm::Value *Base = nullptr;
  const llvm::DIType *Type = nullptr;

  explicit operator bool() const { return Base; }
  bool is(llvm::StringRef Tag, llvm::StringRef Member) const {
    return Struct == Tag && Name == Member;
  }
};

/// Without debug information, it knows no field and no struct.
class DebugTypes {
public:
  explicit DebugTypes(const llvm::Module &M);

  /// The field that is at \p Address. Elements of arrays are not fields.
  Field fieldAt(const llvm::Value *Address) const;
  /// Whether the struct \p Tag starts with the header of an mruby object.
  bool isObject(llvm::StringRef Tag) const;
  /// Whether \p Symbol is the number of an MRB_SYM, which has no '@' or '$'.
  bool isPlainSymbol(uint64_t Symbol) const {
    return PlainSymbols.contains(Symbol);
  }

private:
  llvm::StringMap<const llvm::DICompositeType *> Structs;
  llvm::DenseSet<uint64_t> PlainSymbols;
};

/// Whether \p Type is declared as a pointer to the struct \p Tag.
bool isPointerTo(llvm::StringRef Tag, const llvm::DIType *Type);

} // namespace holdfast::mrubyapi

#endif // HOLDFAST_MRUBYAPI_DEBUGTYPES_H
