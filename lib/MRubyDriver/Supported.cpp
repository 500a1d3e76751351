//===- Supported.cpp - Which builds of mruby can be compiled for ----------===//

#include "MRubyDriver/Supported.h"
#include "Driver/Compile.h"
#include "Driver/Scratch.h"
#include "MRuby/Bytecode/Dialect.h"
#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace holdfast::mruby {

/// The options that change what compiled code relies on.
static constexpr std::pair<StringLiteral, StringLiteral> Refused[] = {
    {"MRB_NO_BOXING", "values of two words are passed only as x86-64 does"},
    {"MRB_NAN_BOXING", "values must be boxed in words, or not at all"},
    {"MRB_32BIT", "words must have 64 bits"},
    {"MRB_INT32", "integers must have 64 bits"},
    {"MRB_NO_FLOAT", "floats must be doubles"},
    {"MRB_USE_FLOAT32", "floats must be doubles"},
    {"MRB_WORDBOX_NO_FLOAT_TRUNCATE", "floats must be boxed in words"},
    {"MRB_WORDBOX_NO_INLINE_FLOAT", "floats must be boxed in words"},
    {"MRB_GC_FIXED_ARENA", "the arena must be able to grow"},
    {"MRB_NO_METHOD_CACHE", "definitions are noticed through that cache"},
    {"MRB_USE_METHOD_T_STRUCT", "methods must have their usual layout"},
    {"MRB_ARY_NO_EMBED", "arrays must have their usual layout"},
    {"MRB_USE_ALL_SYMBOLS", "the runtime's own symbols would be listed"},
    {"MRB_BYTECODE_DECODE_OPTION", "bytecode must mean what it says"},
    {"MRB_NO_STDIO", "the library's bytecode is read out through stdio"},
};

/// A source that the preprocessor turns into words. After an @ come the
/// refused options that are set, and the instructions.
static void writeQuestions(raw_ostream &OS) {
  OS << "#if !__has_include(<mrbconf.h>)\n#error the headers are missing: on "
        "Debian, install the package libmruby-dev\n#endif\n"
        "#include <stdint.h>\n#include <mrbconf.h>\n"
        "#ifdef __x86_64__\n#undef MRB_NO_BOXING\n#endif\n@\n";
  for (StringRef Option : make_first_range(Refused))
    OS << "#ifdef " << Option << "\n\"" << Option << "\"\n#endif\n";
  OS << "#define OPCODE(name, format) name:format\n"
        "#if __has_include(<mruby/ops.h>)\n#include <mruby/ops.h>\n#endif\n";
}

static Expected<std::string> askHeaders(const Configuration &Build) {
  std::string Answers;
  if (Error E = withScratchFolder([&](const std::string &Scratch) -> Error {
        std::string Source = Scratch + "/questions.c", Out = Scratch + "/out";
        if (Error E = writeOutput(Source, [](raw_pwrite_stream &OS) {
              writeQuestions(OS);
              return Error::success();
            }))
          return E;
        std::vector<std::string> Arguments = Build.Compile;
        if (!Build.Target.empty())
          Arguments.push_back("--target=" + Build.Target);
        Arguments.insert(Arguments.end(),
                         {"-w", "-E", "-P", Source, "-o", Out});
        if (Error E = runProgram("clang-22", Arguments, "clang-22"))
          return E;
        return readFile(Out).moveInto(Answers);
      }))
    return E;
  return Answers;
}

Expected<std::string> checkSupported(const Configuration &Build) {
  Expected<std::string> Answers = askHeaders(Build);
  if (!Answers)
    return Answers;
  StringRef Words = StringRef(*Answers).rsplit('@').second;
  for (auto [Option, Reason] : Refused)
    if (getToken(Words).first.trim('"') == Option)
      return createStringError("it is built with " + Option +
                               ", which is not supported: " + Reason);
  if (Error E = Dialect::read(("RITE " + Words).str()).takeError())
    return E;
  return Words.str();
}

} // namespace holdfast::mruby
