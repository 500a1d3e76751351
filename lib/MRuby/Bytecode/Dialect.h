//===- Dialect.h - The bytecode that one build of mruby speaks ------------===//

#ifndef HOLDFAST_MRUBY_BYTECODE_DIALECT_H
#define HOLDFAST_MRUBY_BYTECODE_DIALECT_H

#include "llvm/ADT/SmallVector.h"
#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"
#include <array>

namespace holdfast::mruby {

/// The instructions of all dialects. These are not their numbers in bytecode.
enum class Opcode : uint8_t {
#define OPCODE(Name, ...) Name,
#include "MRuby/Bytecode/Opcodes.def"
};

enum class Operand : uint8_t {
  None,
  Register,
  Symbol,
  Literal,
  Child,
  Target,
  Number
};

/// A row of Opcodes.def.
struct OpcodeInfo {
  llvm::StringLiteral Name, Spellings, Format;
  std::array<Operand, 3> Operands;
};
const OpcodeInfo &getOpcodeInfo(Opcode Op);

/// A binary does not say which dialect it is in: several have one header, and
/// read some bytes differently.
struct Dialect {
  /// How its binaries begin.
  std::string Format;
  /// Whether a zero byte follows the digits of a big integer.
  bool TerminatesDigits = false;
  /// In the order of their numbers.
  llvm::SmallVector<Opcode, 0> Opcodes;

  /// \p Text has words: the format, and each entry of <mruby/ops.h> as in
  /// `MOVE:BB`. The last may be \c Terminated.
  static llvm::Expected<Dialect> read(llvm::StringRef Text);
  static constexpr llvm::StringLiteral Terminated = "terminates-digits";

  std::optional<Opcode> opcode(unsigned Byte) const;
  /// \p Op must be one that stubs are made of, which every dialect has.
  uint8_t numberOf(Opcode Op) const;
};

} // namespace holdfast::mruby

#endif // HOLDFAST_MRUBY_BYTECODE_DIALECT_H
