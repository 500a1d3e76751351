//===- Supported.cpp - Which builds of mruby can be compiled for ----------===//

#include "MRubyDriver/Supported.h"
#include "Driver/Compile.h"
#include "Driver/Scratch.h"
#include "MRuby/Bytecode/Release.h"
#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace holdfast::mruby {

/// The options that change what compiled code relies on.
static constexpr std::pair<StringLiteral, StringLiteral> Refused[] = {
    {"MRB_NO_BOXING", "values must be boxed in words"},
    {"MRB_NAN_BOXING", "values must be boxed in words"},
    {"MRB_32BIT", "words must have 64 bits"},
    {"MRB_INT32", "integers must have 64 bits"},
    {"MRB_NO_FLOAT", "floats must be doubles"},
    {"MRB_USE_FLOAT32", "floats must be doubles"},
    {"MRB_WORDBOX_NO_FLOAT_TRUNCATE", "floats must be boxed in words"},
    {"MRB_WORDBOX_NO_INLINE_FLOAT", "floats must be boxed in words"},
    {"MRB_GC_FIXED_ARENA", "the arena must be able to grow"},
    {"MRB_USE_CXX_ABI", "mruby must be compiled as C"},
    {"MRB_USE_CXX_EXCEPTION", "errors must be raised by longjmp, not as C++ "
                              "exceptions, which a gem in C++ also turns on"},
    {"MRB_NO_METHOD_CACHE", "definitions are noticed through that cache"},
    {"MRB_USE_METHOD_T_STRUCT", "methods must have their usual layout"},
    {"MRB_ARY_NO_EMBED", "arrays must have their usual layout"},
    {"MRB_USE_ALL_SYMBOLS", "the runtime's own symbols would be listed"},
    {"MRB_BYTECODE_DECODE_OPTION", "bytecode must mean what it says"},
    {"MRB_USE_TASK_SCHEDULER", "native code cannot be pre-empted"},
    {"MRB_NO_STDIO", "the library's bytecode is read out through stdio"},
    {"MRB_USE_HOLDFAST", "the gem mruby-holdfast has put a runtime in it "
                         "already; compile this Ruby as one of its gems"},
};

/// A source that the preprocessor turns into words. After an @ come the
/// version, the refused options that are set, and the format of each
/// instruction.
static void writeQuestions(raw_ostream &OS) {
  OS << "#if !__has_include(<mrbconf.h>)\n#error the headers are missing: on "
        "Debian, install the package libmruby-dev\n#endif\n"
        "#include <stdint.h>\n#include <mrbconf.h>\n"
        "#include <mruby/version.h>\n"
        "@ MRUBY_RELEASE_MAJOR MRUBY_RELEASE_MINOR MRUBY_RELEASE_TEENY\n";
  for (StringRef Option : make_first_range(Refused))
    OS << "#ifdef " << Option << "\n\"" << Option << "\"\n#endif\n";
  OS << "#define OPCODE(name, format) format\n"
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
        Arguments.insert(Arguments.end(),
                         {"-w", "-E", "-P", Source, "-o", Out});
        if (Error E = runProgram("clang-22", Arguments, "clang-22"))
          return E;
        return readFile(Out).moveInto(Answers);
      }))
    return E;
  return Answers;
}

static Error checkAnswers(ArrayRef<StringRef> Words) {
  uint32_t Number = 0;
  for (StringRef Word : Words.take_front(3)) {
    uint32_t Part = 0;
    if (!to_integer(Word, Part))
      return createStringError("its headers give no version");
    Number = Number * 100 + Part;
  }
  Expected<const Release &> Known = Release::find(Number);
  if (!Known)
    return Known.takeError();

  Words = Words.drop_front(3);
  for (auto [Option, Reason] : Refused)
    if (!Words.empty() && Words.front().trim('"') == Option)
      return createStringError("it is built with " + Option +
                               ", which is not supported: " + Reason);

  // Between releases, mruby's sources keep the number of the last.
  if (!equal(Words, Known->Opcodes, [](StringRef Format, Opcode Op) {
        return Format.ltrim('Z') == getOpcodeInfo(Op).Format;
      }))
    return createStringError("it calls itself " + Known->name() +
                             ", but its instructions are not that release's");
  return Error::success();
}

Error checkSupported(const Configuration &Build) {
  std::string Answers;
  Error Failure = askHeaders(Build).moveInto(Answers);
  if (!Failure) {
    SmallVector<StringRef> Words;
    SplitString(StringRef(Answers).rsplit('@').second, Words);
    Failure = checkAnswers(Words);
  }
  if (!Failure)
    return Error::success();
  return createStringError("cannot compile for the mruby of '" + Build.Script +
                           "': " + toString(std::move(Failure)));
}

} // namespace holdfast::mruby
