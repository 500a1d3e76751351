//===- CoreMethods.h - The table of core methods, for the compiler --------===//
//
// The table itself is runtime/mruby/abi/core_methods.def.
//
//===----------------------------------------------------------------------===//

#ifndef HOLDFAST_MRUBY_CORE_COREMETHODS_H
#define HOLDFAST_MRUBY_CORE_COREMETHODS_H

#include "MRuby/Core/Type.h"
#include "abi/abi.h"
#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"

namespace holdfast::mruby {

namespace source {
/// Where the values come from that a method gives, yields or stores.
enum Source : uint8_t {
  Nothing,
  Int,
  Float,
  Bool,
  String,
  Symbol,
  Nil,
  Receiver,
  FirstArgument,
  SecondArgument,
  LastArgument,
  AnyArgument,
  /// The number that arithmetic on the receiver and the first argument gives.
  Arithmetic,
  StepCounter,
  Rounded,
  RandomNumber,
  /// What enumerating the receiver yields: for a Hash, a pair.
  Item,
  ItemArray,
  /// One of the receiver's elements, or values.
  Element,
  Key,
  /// An element of the first argument.
  ArgumentElement,
  /// An Element and an ArgumentElement.
  ZippedPair,
  /// An element, or an Array of them given a length or a Range.
  Indexed,
  /// An element, or an Array of them given a count.
  ElementOrArray,
  /// What assigning the last argument to an index stores.
  AssignedElement,
  BlockResult,
  FlatBlockResult,
  Sum,
  /// It is fed by the first argument or an item, and by the block.
  Accumulator,
};
} // namespace source
using source::Source;

/// When an intrinsic does the work, given operands of its types. Where that is
/// not always, a call of the C function is compiled beside it.
enum class Applies : uint8_t {
  Always,
  Mostly,
  /// Always in a method or a block.
  InMethods,
  /// Always if the receiver is a literal.
  ToLiterals,
  /// Always if a character is a byte, and else never.
  ToBytes,
  /// Always if the library has the trait StepsByLimit, or if it lacks it.
  WithLimit,
  WithoutLimit,
};

/// A row of the table.
struct CoreMethod {
  llvm::StringRef Owner, Names;
  /// HF_BUILTIN_COUNT if it is none.
  hf_builtin Builtin = HF_BUILTIN_COUNT;

  /// Empty if nothing is predicted.
  llvm::SmallVector<Source, 4> Gives = {}, Yields = {}, Stores = {};
  /// If it gives a new Array or Hash of those values, that type.
  Type Container = type::None;
  bool Iterates = false;

  /// Set if it has an intrinsic.
  std::optional<Applies> Inline = {};
  llvm::SmallVector<Type, 4> Takes = {};

  static const CoreMethod &of(hf_builtin Which);
  /// The rows of any owner that have the name.
  static llvm::ArrayRef<const CoreMethod *> named(llvm::StringRef Name);
  /// The row that predicts a call on one kind of receiver, or null.
  static const CoreMethod *predict(llvm::StringRef Name, Type Receiver);

  /// The kinds of value that have the method.
  Type receiver() const;
  /// Whether more classes have it than a cache could hold.
  bool isWidelyInherited() const {
    return receiver() == type::Any || Owner == "Module";
  }
};

} // namespace holdfast::mruby

#endif // HOLDFAST_MRUBY_CORE_COREMETHODS_H
