//===- Irep.h - mruby's bytecode ------------------------------------------===//
//
// A RITE binary as a tree of ireps, one for each method, block and class body,
// with their instructions decoded.
//
//===----------------------------------------------------------------------===//

#ifndef HOLDFAST_MRUBY_BYTECODE_IREP_H
#define HOLDFAST_MRUBY_BYTECODE_IREP_H

#include "MRuby/Bytecode/Dialect.h"
#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"
#include <memory>
#include <vector>

namespace holdfast::mruby {

/// As a count of arguments or keywords: they are packed in one object.
inline constexpr unsigned PackedCount = 15;

/// How an instruction that a shorthand stands for differs from the usual one.
enum class Form : uint8_t {
  Usual,
  /// A GetIndex of 0, whose receiver came from register B. The VM sends it to a
  /// String.
  FirstElement,
  /// A Send of `call`, for which the VM takes a Proc and looks for no method.
  Yield,
  /// An AddInt or SubtractInt that overwrites no other register, even if it has
  /// to call a method.
  InPlace,
};

/// The instructions that one shorthand stands for all have its PC and Next, so
/// leaving to the VM at any of them runs the whole shorthand.
struct Instruction {
  Opcode Op;
  uint32_t A = 0, B = 0, C = 0;
  /// The offsets of this instruction and the next, and of a jump's target.
  uint32_t PC = 0, Next = 0, Target = 0;
  mruby::Form Form = mruby::Form::Usual;

  bool isJump() const {
    return Op >= Opcode::Jump && Op <= Opcode::JumpUnwinding;
  }
  bool isSend() const {
    return Op >= Opcode::SelfSend && Op <= Opcode::SendBlock;
  }
  bool isOperator() const {
    return Op >= Opcode::Add && Op <= Opcode::GreaterEqual;
  }
  bool loadsInteger() const {
    return Op >= Opcode::LoadInt && Op <= Opcode::LoadInt32;
  }
  /// Whether it is a step in defining a method, a class or a constant.
  bool defines() const {
    return (Op >= Opcode::Method && Op <= Opcode::TargetClass) ||
           Op == Opcode::SetConstant || Op == Opcode::SetScopedConstant;
  }
  bool makesClosure() const {
    return Op == Opcode::Block || Op == Opcode::Lambda;
  }
  bool fallsThrough() const;
  /// The number that one of the instructions from LoadInt to LoadInt32 loads.
  int64_t loadedInteger() const;
};

/// The method that an instruction from Add to GreaterEqual falls back on.
llvm::StringRef operatorName(Opcode Op);

/// The registers of a send or a super, counted from the receiver's.
struct CallLayout {
  explicit CallLayout(const Instruction &I);

  unsigned Arguments, Keywords;
  bool HasBlock;

  unsigned firstKeyword() const {
    return 1 + (Arguments == PackedCount ? 1 : Arguments);
  }
  unsigned block() const {
    return firstKeyword() + (Keywords == PackedCount ? 1 : 2 * Keywords);
  }
};

/// The operand of Enter.
struct Signature {
  explicit Signature(uint32_t Word = 0)
      : Word(Word), Required(Word >> 18 & 31), Optional(Word >> 13 & 31),
        Rest(Word >> 12 & 1), Post(Word >> 7 & 31), Keywords(Word >> 1 & 63),
        NamesBlock(Word & 1), RefusesBlock(Word >> 23 & 1) {}

  uint32_t Word;
  unsigned Required, Optional;
  bool Rest;
  unsigned Post;
  bool Keywords;
  /// It has a parameter such as `&block`.
  bool NamesBlock;
  /// It has the parameter `&nil`.
  bool RefusesBlock;

  unsigned positional() const { return Required + Optional + Rest + Post; }
  unsigned keywordRegister() const { return positional() + 1; }
  unsigned blockRegister() const { return positional() + Keywords + 1; }
};

/// The operand of PushBlock and ArgumentArray: a method's parameters, and how
/// many blocks lie between it and the instruction.
struct MethodParameters {
  explicit MethodParameters(uint32_t Word)
      : Before(Word >> 11 & 63), Rest(Word >> 10 & 1), Post(Word >> 5 & 31),
        Keywords(Word >> 4 & 1), Level(Word & 15) {}

  unsigned Before;
  bool Rest;
  unsigned Post;
  bool Keywords;
  unsigned Level;

  unsigned blockRegister() const { return Before + Rest + Post + Keywords + 1; }
};

struct Literal {
  /// Digits are written as a BigInteger is, but fit in 64 bits.
  enum Kind { String, Integer, Float, Digits, BigInteger } Kind;
  llvm::StringRef Text;
  /// An integer, or a float's bits.
  int64_t Bits = 0;
  /// The whole entry, as it stands in the binary.
  llvm::StringRef Encoding;
};

/// Covers the instructions that end after Begin, and no later than End.
struct Handler {
  bool IsEnsure;
  uint32_t Begin, End, Target;

  bool covers(const Instruction &I) const {
    return I.Next > Begin && I.Next <= End;
  }
};

struct LineEntry {
  uint32_t PC, Line;
  uint16_t File;
};

struct Irep {
  const mruby::Dialect *Dialect = nullptr;
  unsigned NumLocals = 0, NumRegisters = 0;
  std::vector<uint8_t> Bytes;
  std::vector<Instruction> Instructions;
  std::vector<Handler> Handlers;
  std::vector<Literal> Literals;
  /// An absent symbol has null data.
  std::vector<llvm::StringRef> Symbols;
  std::vector<LineEntry> Lines;
  std::vector<std::unique_ptr<Irep>> Children;

  /// The index of the instruction at \p PC, or of the first after it.
  unsigned indexAt(uint32_t PC) const;
  /// The handler that the VM would choose, if there is one.
  const Handler *findHandler(const Instruction &I,
                             bool EnsureOnly = false) const;
  const LineEntry *findLine(uint32_t PC) const;
  bool hasEnter() const { return Instructions.front().Op == Opcode::Enter; }
  Signature signature() const {
    return Signature(hasEnter() ? Instructions.front().A : 0);
  }
};

/// Refers to the bytes that it was read from.
struct RiteFile {
  std::unique_ptr<Irep> Root;
  llvm::StringRef Header;
  std::vector<llvm::StringRef> FileNames;
  /// The section of local variables' names, if there is one.
  llvm::StringRef LocalsSection;
};

/// The registers that an instruction reads and writes in its own frame.
struct RegisterEffects {
  llvm::SmallVector<unsigned, 8> Reads, Writes;
};
RegisterEffects getRegisterEffects(const Irep &Code, const Instruction &I);

/// Fills \c Code.Instructions, and checks that every operand is in range.
llvm::Error decodeInstructions(Irep &Code);

/// Replaces each shorthand in \c Code.Instructions with what it stands for.
void expandShorthands(Irep &Code);

/// Appends to \c Code.Bytes, with a prefix if an operand needs 16 bits.
void encodeInstruction(Irep &Code, Opcode Op, uint32_t A = 0, uint32_t B = 0,
                       uint32_t C = 0);

/// Reads and validates a binary. The result refers to both arguments.
llvm::Expected<RiteFile> readRite(llvm::StringRef Bytes, const Dialect &Spoken);

/// Where the parts of an irep lie in the output of \c writeRite.
struct IrepOffsets {
  uint32_t Code;
  /// Of each string's first byte.
  std::vector<uint32_t> Literals;
};

/// Appends \p File to \p Out, with each irep replaced by \p Replace of it,
/// which has the same children. Returns the ireps' offsets, parents first.
std::vector<IrepOffsets>
writeRite(const RiteFile &File,
          llvm::function_ref<const Irep &(const Irep &)> Replace,
          std::string &Out);

} // namespace holdfast::mruby

#endif // HOLDFAST_MRUBY_BYTECODE_IREP_H
