//===- Release.h - The releases of mruby, and their instruction sets ------===//

#ifndef HOLDFAST_MRUBY_BYTECODE_RELEASE_H
#define HOLDFAST_MRUBY_BYTECODE_RELEASE_H

#include "llvm/ADT/SmallVector.h"
#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"

namespace holdfast::mruby {

/// The instructions of all releases. These are not their numbers in bytecode.
enum class Opcode : uint8_t {
#define OPCODE(Name, Format, Operands, Releases) Name,
#include "MRuby/Bytecode/Opcodes.def"
};

/// A row of Opcodes.def.
struct OpcodeInfo {
  llvm::StringLiteral Name, Format, Operands;
  /// The first release that has it, and the first that no longer does.
  std::pair<uint32_t, uint32_t> Releases;
};
const OpcodeInfo &getOpcodeInfo(Opcode Op);

/// A release that Holdfast knows. A binary does not say which one made it:
/// those from 3.1 to 3.4 have one header, and read some bytes differently.
struct Release {
  /// Its MRUBY_RELEASE_NO.
  uint32_t Number;
  /// How its binaries begin.
  llvm::StringLiteral Format;
  /// Whether a zero byte follows the digits of a big integer.
  bool TerminatesDigits;
  /// In the order of their numbers.
  llvm::SmallVector<Opcode, 0> Opcodes;

  static llvm::ArrayRef<Release> all();
  /// The error for an unknown release names it and the known ones.
  static llvm::Expected<const Release &> find(uint32_t Number);

  /// Such as "3.4.0".
  std::string name() const;
  std::optional<Opcode> opcode(unsigned Byte) const;
  /// The release must have \p Op.
  uint8_t numberOf(Opcode Op) const;
};

} // namespace holdfast::mruby

#endif // HOLDFAST_MRUBY_BYTECODE_RELEASE_H
