//===- Dialect.cpp - The bytecode that one build of mruby speaks ----------===//

#include "MRuby/Bytecode/Dialect.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace holdfast::mruby {

static ArrayRef<OpcodeInfo> allOpcodes() {
  constexpr Operand Register = Operand::Register, Symbol = Operand::Symbol,
                    Literal = Operand::Literal, Child = Operand::Child,
                    Target = Operand::Target, Number = Operand::Number;
  static constexpr OpcodeInfo All[] = {
#define OPCODE(Name, Spellings, Format, ...)                                   \
  {#Name, Spellings, Format, {__VA_ARGS__}},
#include "MRuby/Bytecode/Opcodes.def"
  };
  return All;
}

const OpcodeInfo &getOpcodeInfo(Opcode Op) {
  return allOpcodes()[unsigned(Op)];
}

static Expected<Opcode> readOpcode(StringRef Word) {
  auto [Name, Format] = Word.split(':');
  for (auto [Index, Info] : enumerate(allOpcodes())) {
    if (!is_contained(split(Info.Spellings, ' '), Name))
      continue;
    StringRef Known = Info.Format.empty() ? "Z" : StringRef(Info.Format);
    if (Format != Known)
      return createStringError("its OP_" + Name + " has the operands " +
                               Format + ", where " + Known + " is expected");
    return Opcode(Index);
  }
  return createStringError("its VM has the unknown instruction OP_" + Name);
}

Expected<Dialect> Dialect::read(StringRef Text) {
  Dialect Result;
  auto [Format, Rest] = getToken(Text);
  Result.Format = Format;
  Rest = Rest.rtrim();
  Result.TerminatesDigits = Rest.consume_back(Terminated);
  SmallVector<StringRef> Words;
  SplitString(Rest, Words);
  for (StringRef Word : Words)
    if (Error E = readOpcode(Word).moveInto(Result.Opcodes.emplace_back()))
      return E;
  for (Opcode ForStubs :
       {Opcode::GetGlobal, Opcode::Jump, Opcode::JumpIfNil, Opcode::Return,
        Opcode::Send, Opcode::Wide1, Opcode::Wide2, Opcode::Wide3})
    if (!is_contained(Result.Opcodes, ForStubs))
      return createStringError("its VM lacks the instruction OP_" +
                               getOpcodeInfo(ForStubs).Spellings);
  return Result;
}

std::optional<Opcode> Dialect::opcode(unsigned Byte) const {
  return Byte < Opcodes.size() ? std::optional(Opcodes[Byte]) : std::nullopt;
}

uint8_t Dialect::numberOf(Opcode Op) const {
  assert(is_contained(Opcodes, Op) && "not in this dialect");
  return find(Opcodes, Op) - Opcodes.begin();
}

} // namespace holdfast::mruby
