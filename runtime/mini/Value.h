//===- Value.h - How mini lays out its values -------------------*- C++ -*-===//
//
// A value is one word with a tag in its low three bits. Integers and
// constants are immediates. The rest point at a header and its fields:
//
//   record    header | field...
//   closure   header | code address | capture...
//
// The cell of a shared variable is a record of one field. The compiler, the
// interpreter and the collector all take the layout from here.
//
//===----------------------------------------------------------------------===//

#ifndef HOLDFAST_RUNTIME_MINI_VALUE_H
#define HOLDFAST_RUNTIME_MINI_VALUE_H

#include <cstddef>
#include <cstdint>
#include <cstdio>

namespace holdfast::mini {

using Word = uint64_t;

/// Each tag is a bit of its own, so a type check is a single `test`. Constants
/// have none.
enum Tag : Word { IntegerTag = 1, RecordTag = 2, ClosureTag = 4 };
constexpr unsigned TagBits = 3;
constexpr Word TagMask = (1 << TagBits) - 1;

constexpr Word False = 0 << TagBits;
constexpr Word True = 1 << TagBits;
constexpr Word Nil = 2 << TagBits;
/// What a variable holds until its definition has run. No program sees it.
constexpr Word Undefined = 3 << TagBits;

constexpr int64_t MaxInteger = INT64_MAX >> TagBits;
constexpr int64_t MinInteger = INT64_MIN >> TagBits;

constexpr bool hasTag(Word Value, Tag T) { return Value & T; }
constexpr bool isInteger(Word Value) { return hasTag(Value, IntegerTag); }
constexpr Word makeBoolean(bool B) { return B ? True : False; }
constexpr Word makeInteger(int64_t N) {
  return static_cast<Word>(N) << TagBits | IntegerTag;
}
constexpr int64_t getInteger(Word Value) {
  return static_cast<int64_t>(Value) >> TagBits;
}

/// A header is the number of fields as a mini integer, with a closure's arity
/// in its top 16 bits. The collector can therefore scan it like a field, and
/// can tell it from a forwarding pointer.
constexpr unsigned ArityShift = 48;
constexpr size_t MaxArity = UINT16_MAX;
constexpr size_t MaxFields = (Word(1) << (ArityShift - TagBits)) - 1;
constexpr Word makeHeader(size_t Fields, size_t Arity = 0) {
  return Arity << ArityShift | makeInteger(Fields);
}
constexpr size_t getFieldCount(Word Header) {
  return Header >> TagBits & MaxFields;
}
constexpr size_t getObjectBytes(size_t Fields) {
  return (1 + Fields) * sizeof(Word);
}

constexpr size_t CodeField = 0;
constexpr size_t FirstCaptureField = 1;

inline Word &getHeader(Word Object) {
  return *reinterpret_cast<Word *>(Object & ~TagMask);
}
inline Word *getFields(Word Object) { return &getHeader(Object) + 1; }
inline size_t getLength(Word Object) {
  return getFieldCount(getHeader(Object));
}

/// Writes \p Value and a newline, as the primitive `print` does.
void print(Word Value, std::FILE *Stream);

} // namespace holdfast::mini

#endif
