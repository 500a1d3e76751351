//===- Process.cpp - How a mini program starts and fails ------------------===//

#include "Process.h"

#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <sysexits.h>

namespace holdfast::mini {

static const char *SourceName = "mini";

void setSourceName(const char *Name) { SourceName = Name; }

static const char *describe(Fault Kind) {
  switch (Kind) {
  case Fault::NotAnInteger:
    return "expected an integer";
  case Fault::NotARecord:
    return "expected a record";
  case Fault::NotAProcedure:
    return "not a procedure";
  case Fault::WrongArgumentCount:
    return "wrong number of arguments";
  case Fault::IndexOutOfRange:
    return "index out of range";
  case Fault::DivisionByZero:
    return "division by zero";
  case Fault::IntegerOverflow:
    return "integer overflow";
  case Fault::UsedBeforeDefinition:
    return "variable used before its definition";
  case Fault::StackOverflow:
    return "stack overflow";
  case Fault::OutOfMemory:
    return "out of memory";
  }
  __builtin_unreachable();
}

void fail(FaultSite Site) {
  std::fflush(stdout);
  std::fputs(SourceName, stderr);
  if (Site.Line)
    std::fprintf(stderr, ":%u:%u", unsigned(Site.Line), unsigned(Site.Column));
  std::fprintf(stderr, ": error: %s\n", describe(Fault(Site.Kind)));
  std::exit(EX_SOFTWARE);
}

void printResult(Word Result) {
  print(Result, stdout);
  if (std::fflush(stdout) == 0 && !std::ferror(stdout))
    return;
  std::fprintf(stderr, "%s: error: cannot write the output: %s\n", SourceName,
               std::strerror(errno));
  std::exit(EX_SOFTWARE);
}

void Arguments::add(const char *Text) {
  char *End;
  int64_t N = std::strtoll(Text, &End, 10);
  if (End == Text || *End || N < MinInteger || N > MaxInteger) {
    std::fprintf(stderr, "%s: error: argument '%s' is not a 61-bit integer\n",
                 SourceName, Text);
    std::exit(EXIT_FAILURE);
  }
  Values.push_back(makeInteger(N));
}

} // namespace holdfast::mini
