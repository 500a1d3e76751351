//===- Value.cpp - Printing mini's values ---------------------------------===//

#include "Value.h"

#include <cinttypes>
#include <vector>

namespace holdfast::mini {

/// Set in the header of each record that is being printed. A record has no
/// arity, so the bit is spare.
constexpr Word OpenMark = Word(1) << ArityShift;

static const char *getName(Word Value) {
  if (hasTag(Value, ClosureTag))
    return "#<procedure>";
  if (hasTag(Value, RecordTag))
    return "...";
  return Value == Nil ? "nil" : Value == False ? "#f" : "#t";
}

void print(Word Value, std::FILE *Stream) {
  // Records may nest more deeply than the machine stack allows.
  struct OpenRecord {
    Word Record;
    size_t NextField;
  };
  std::vector<OpenRecord> Open;

  while (true) {
    if (isInteger(Value)) {
      std::fprintf(Stream, "%" PRId64, getInteger(Value));
    } else if (hasTag(Value, RecordTag) && !(getHeader(Value) & OpenMark)) {
      std::fputs("(record", Stream);
      getHeader(Value) |= OpenMark;
      Open.push_back({Value, 0});
    } else {
      std::fputs(getName(Value), Stream);
    }

    while (!Open.empty() &&
           Open.back().NextField == getLength(Open.back().Record)) {
      std::fputc(')', Stream);
      getHeader(Open.back().Record) &= ~OpenMark;
      Open.pop_back();
    }
    if (Open.empty())
      break;
    std::fputc(' ', Stream);
    Value = getFields(Open.back().Record)[Open.back().NextField++];
  }
  std::fputc('\n', Stream);
}

} // namespace holdfast::mini
