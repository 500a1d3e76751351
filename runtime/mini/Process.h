//===- Process.h - How a mini program starts and fails ----------*- C++ -*-===//
//
// What a user sees of these is the same in the interpreter and compiled code.
//
//===----------------------------------------------------------------------===//

#ifndef HOLDFAST_RUNTIME_MINI_PROCESS_H
#define HOLDFAST_RUNTIME_MINI_PROCESS_H

#include "Value.h"

#include <vector>

namespace holdfast::mini {

/// A place in the source. Both count from 1, and columns count characters.
struct Position {
  uint32_t Line = 0;
  uint32_t Column = 0;
};

enum class Fault : uint8_t {
  NotAnInteger,
  NotARecord,
  NotAProcedure,
  WrongArgumentCount,
  IndexOutOfRange,
  DivisionByZero,
  IntegerOverflow,
  UsedBeforeDefinition,
  StackOverflow,
  OutOfMemory,
};

/// A fault and its position, packed so that a check passes them in a register.
struct FaultSite {
  static constexpr unsigned PositionBits = 28;

  Word Kind : 8;
  Word Line : PositionBits;
  Word Column : PositionBits;

  FaultSite(Fault Kind, Position Where = {})
      : Kind(static_cast<Word>(Kind)), Line(Where.Line), Column(Where.Column) {}
};

/// Names the source file for fail().
void setSourceName(const char *Name);

/// Flushes the output, reports the fault and exits with status 70.
[[noreturn]] void fail(FaultSite Site);

/// Prints the program's result, and exits with status 70 if any of its output
/// could not be written.
void printResult(Word Result);

/// The integers on the command line.
class Arguments {
public:
  /// Exits with status 1 if \p Text is not a mini integer.
  void add(const char *Text);

  /// The primitive `argument`, given a mini integer.
  Word get(Word Index) const {
    size_t I = getInteger(Index);
    return I < Values.size() ? Values[I] : False;
  }

private:
  std::vector<Word> Values;
};

} // namespace holdfast::mini

#endif
