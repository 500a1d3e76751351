//===- Specification.h - The words of Nodes.def ---------------------------===//

#ifndef HOLDFAST_MRUBY_SSA_SPECIFICATION_H
#define HOLDFAST_MRUBY_SSA_SPECIFICATION_H

#include "MRuby/Core/Type.h"
#include "MRuby/SSA/Sites.h"
#include "llvm/ADT/BitmaskEnum.h"
#include <variant>

namespace holdfast::mruby {

LLVM_ENABLE_BITMASK_ENUMS_IN_NAMESPACE();

enum class Op : uint8_t {
#define NODE(Name, ...) Name,
#include "MRuby/SSA/Nodes.def"
};

/// What an operand or a result is.
namespace sorts {
enum Sort : uint8_t {
  Nothing,
  // Values of Ruby's, whose type is at most the one named.
  Value,
  Bool,
  Int,
  Float,
  Heap,
  String,
  Array,
  Hash,
  Range,
  // Addresses, which have no type.
  Class,
  Scope,
  Environment,
  Variable,
  Bytes,
  /// As the last operand: the one before it comes any number of times.
  Repeated,
};
} // namespace sorts
using sorts::Sort;

/// The type that bounds a sort's values, or None for an address.
Type boundOf(Sort Of);
llvm::StringRef nameOf(Sort Of);

/// What a node does besides giving its result.
enum class Effect : uint8_t {
  Pure,
  Reads,
  WritesVariables,
  WritesArrays,
  WritesStrings,
  /// It may allocate a Float, but does not collect.
  MakesFloats,
  /// It may write anything, but neither collects nor runs Ruby.
  Writes,
  /// It may collect.
  Allocates,
  /// It may collect, and takes the frame's variables off the VM's stack.
  MovesVariables,
  /// It may run Ruby, and so do anything.
  Calls,
  /// It is the last node of its block.
  Ends,
};

/// Whether a node has a frame state, with which it exits if it fails.
enum class Exits : uint8_t { Never, Sometimes, Always };

/// Below takes its operands as unsigned, and Unordered holds of a NaN.
enum class Comparison : uint8_t {
  Equal,
  Less,
  LessEqual,
  Greater,
  GreaterEqual,
  Below,
  Unordered
};
enum class Rounding : uint8_t { Truncate, Floor, Ceiling };
enum class MathFunction : uint8_t { Abs, Sqrt, Pow, Sin, Cos, Exp };
enum class Likelihood : uint8_t { Even, Likely, Unlikely };

/// What tells apart the frames that may see different constants at one place.
enum class ScopeKind : uint8_t { Fixed, Proc, ProcClass, FrameClass };

/// Some of the kinds of object that type::Object covers.
enum class ObjectShape : uint8_t {
  None = 0,
  Plain = 1,
  Struct = 2,
  Class = 4,
  Module = 8,
  Exception = 16,
  LLVM_MARK_AS_BITMASK_ENUM(Exception)
};

/// What a node holds besides its operands. Each is a type of its own.
namespace payload {
using None = std::monostate;
using Integer = int64_t;
using Double = double;
using Name = llvm::StringRef;
/// A slot of the VM's stack, or of an environment.
struct Slot {
  unsigned Index;
};
/// How many blocks out.
struct Level {
  unsigned Blocks;
};
struct Count {
  unsigned Objects;
};
struct Kinds {
  Type Ty;
};
/// In the bytecode.
struct Address {
  uint32_t Offset;
};
/// A place in the user's own code.
struct Line {
  const Code *In;
  uint32_t PC;
};
using Shapes = ObjectShape;
using Comparison = mruby::Comparison;
using Rounding = mruby::Rounding;
using Math = MathFunction;
using Likelihood = mruby::Likelihood;
using ScopeKind = mruby::ScopeKind;
using Call = const CallSite *;
using Callee = const DirectCallee *;
using Guard = const MethodGuard *;
using Guards = llvm::ArrayRef<Guard>;
using Constant = const ConstantSite *;
using Allocation = const AllocationSite *;
/// For each successor, an address at which the VM enters.
using Entries = llvm::ArrayRef<uint32_t>;

using Any = std::variant<None, Integer, Double, Name, Slot, Level, Count, Kinds,
                         Address, Line, Shapes, Comparison, Rounding, Math,
                         Likelihood, ScopeKind, Call, Callee, Guard, Guards,
                         Constant, Allocation, Entries>;
} // namespace payload

/// A row of Nodes.def.
struct Specification {
  llvm::StringRef Name;
  Sort Result;
  llvm::StringRef PayloadName;
  /// Its index in payload::Any.
  size_t PayloadIndex;
  Effect Does;
  Exits Leaves;
  llvm::SmallVector<Sort, 4> Operands;

  static const Specification &of(Op Operation);

  bool accepts(size_t OperandCount) const;
  Sort operand(size_t Index) const;
};

} // namespace holdfast::mruby

#endif // HOLDFAST_MRUBY_SSA_SPECIFICATION_H
