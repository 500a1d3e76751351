//===- Primitives.h - mini's types and primitives ---------------*- C++ -*-===//

#ifndef HOLDFAST_MINI_PRIMITIVES_H
#define HOLDFAST_MINI_PRIMITIVES_H

#include "mini/Process.h"
#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"

#include <optional>
#include <variant>

namespace holdfast::mini {

/// The kinds of value that something may hold.
enum class TypeSet : uint8_t {
  None = 0,
  Integer = 1 << 0,
  Boolean = 1 << 1,
  Nil = 1 << 2,
  Record = 1 << 3,
  Closure = 1 << 4,
  IntegerOrBoolean = Integer | Boolean,
  Immediate = Integer | Boolean | Nil,
  Any = Immediate | Record | Closure,
};

constexpr TypeSet operator|(TypeSet A, TypeSet B) {
  return TypeSet(uint8_t(A) | uint8_t(B));
}
constexpr bool isSubset(TypeSet A, TypeSet B) { return (A | B) == B; }
constexpr bool overlap(TypeSet A, TypeSet B) { return uint8_t(A) & uint8_t(B); }

TypeSet getType(Word Value);

enum class Primitive : uint8_t {
#define PRIMITIVE(Id, ...) Id,
#include "Mini/Primitives.def"
};

struct PrimitiveInfo {
  static constexpr size_t Many = SIZE_MAX;

  llvm::StringLiteral Name;
  size_t MinOperands, MaxOperands;
  TypeSet Result;
};

const PrimitiveInfo &getInfo(Primitive Op);
std::optional<Primitive> findPrimitive(llvm::StringRef Name);

using Outcome = std::variant<Word, Fault>;

/// Applies a primitive that has no effect and reads no object: arithmetic or a
/// test. Returns nothing for any other.
std::optional<Outcome> applyPure(Primitive Op, llvm::ArrayRef<Word> Operands);

} // namespace holdfast::mini

#endif
