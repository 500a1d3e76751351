//===- Type.h - The kinds of Ruby value -----------------------------------===//

#ifndef HOLDFAST_MRUBY_CORE_TYPE_H
#define HOLDFAST_MRUBY_CORE_TYPE_H

#include <cstdint>

namespace holdfast::mruby {

/// A set of kinds. A heap kind says how an object is laid out; its class may be
/// a subclass or a singleton.
using Type = uint16_t;

namespace type {
enum : Type {
  None = 0,
  Nil = 1 << 0,
  False = 1 << 1,
  True = 1 << 2,
  /// An Integer that is not an object.
  Int = 1 << 3,
  Float = 1 << 4,
  Symbol = 1 << 5,
  String = 1 << 6,
  Array = 1 << 7,
  Hash = 1 << 8,
  Range = 1 << 9,
  Proc = 1 << 10,
  /// Any other object, also an Integer too large to be an Int.
  Object = 1 << 11,

  Bool = False | True,
  Falsy = Nil | False,
  Number = Int | Float,
  Immediate = Nil | Bool | Number | Symbol,
  Heap = String | Array | Hash | Range | Proc | Object,
  Any = Immediate | Heap,
  NotNil = Any & ~Nil,
  Truthy = Any & ~Falsy,
  /// Those that are equal only to themselves.
  Atom = Nil | Bool | Symbol,
  /// Those whose plain instances have a class that the mrb_state keeps.
  OfCoreClass = Any & ~Bool & ~Object,
};

inline bool isSubset(Type Part, Type Whole) { return !(Part & ~Whole); }

/// The class of a single kind's plain instances, or null for Object.
inline const char *className(Type Kind) {
  constexpr const char *Names[] = {
      "NilClass", "FalseClass", "TrueClass", "Integer", "Float", "Symbol",
      "String",   "Array",      "Hash",      "Range",   "Proc",  nullptr};
  return Names[__builtin_ctz(Kind)];
}
} // namespace type

} // namespace holdfast::mruby

#endif // HOLDFAST_MRUBY_CORE_TYPE_H
