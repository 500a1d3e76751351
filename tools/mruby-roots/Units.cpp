//===- Units.cpp - The translation units to check -------------------------===//

#include "Units.h"
#include "llvm/Bitcode/BitcodeReader.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FileUtilities.h"
#include "llvm/Support/JSON.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Program.h"
#include "llvm/Support/Signals.h"
#include "llvm/Support/StringSaver.h"

using namespace llvm;

namespace holdfast::mrubyapi {
namespace {

struct Command {
  std::string Directory, File, Line;
  std::vector<std::string> Arguments;
};

bool fromJSON(const json::Value &Entry, Command &C, json::Path Path) {
  json::ObjectMapper Fields(Entry, Path);
  return Fields && Fields.map("directory", C.Directory) &&
         Fields.map("file", C.File) &&
         (Entry.getAsObject()->get("arguments")
              ? Fields.map("arguments", C.Arguments)
              : Fields.map("command", C.Line));
}

} // namespace

static std::string resolve(StringRef Directory, StringRef File) {
  SmallString<128> Path = File;
  if (!Directory.empty())
    sys::path::make_absolute(Directory, Path);
  return Path.str().str();
}

static bool isCxxFile(StringRef File) {
  return is_contained({".cc", ".cpp", ".cxx", ".c++", ".C", ".hpp"},
                      sys::path::extension(File));
}

static Unit unitOf(Command C) {
  BumpPtrAllocator Memory;
  StringSaver Saver(Memory);
  SmallVector<const char *> Words;
  cl::TokenizeGNUCommandLine(C.Line, Saver, Words);
  append_range(C.Arguments, Words);

  // The compiler, and any launcher such as ccache, come before the flags.
  Unit U = {resolve(C.Directory, C.File), C.Directory, {}};
  for (StringRef Argument : C.Arguments) {
    if (sys::fs::equivalent(resolve(C.Directory, Argument), U.File))
      continue;
    if (!U.Flags.empty() || Argument.starts_with("-") ||
        Argument.starts_with("@"))
      U.Flags.push_back(Argument.str());
    else
      U.IsCxxDriver = sys::path::filename(Argument).contains("++");
  }
  return U;
}

Expected<std::vector<Unit>> readCompileCommands(StringRef Path,
                                                ArrayRef<std::string> Files) {
  SmallString<128> Database = Path;
  if (sys::fs::is_directory(Path))
    sys::path::append(Database, "compile_commands.json");
  auto Text = MemoryBuffer::getFile(Database);
  if (!Text)
    return createFileError(Database, Text.getError());
  auto Commands = json::parse<std::vector<Command>>((*Text)->getBuffer());
  if (!Commands)
    return createFileError(Database, Commands.takeError());

  std::vector<Unit> All, Chosen;
  for (Command &C : *Commands)
    if (isCxxFile(C.File) || sys::path::extension(C.File) == ".c")
      All.push_back(unitOf(std::move(C)));
  if (All.empty())
    return createFileError(Database, createStringError("no C or C++ files"));
  if (Files.empty())
    return All;
  for (const std::string &File : Files) {
    size_t Before = Chosen.size();
    copy_if(All, std::back_inserter(Chosen),
            [&](const Unit &U) { return sys::fs::equivalent(U.File, File); });
    if (Chosen.size() == Before)
      return createFileError(File,
                             createStringError("not listed in " + Database));
  }
  return Chosen;
}

/// Adds the flags of \p U, less those that write files or change the IR's form.
static void addFlags(const Unit &U, SmallVectorImpl<StringRef> &Arguments,
                     StringRef &Language) {
  for (size_t I = 0; I < U.Flags.size(); ++I) {
    StringRef Flag = U.Flags[I];
    if (Flag.starts_with("-x") && (Flag != "-x" || I + 1 < U.Flags.size()))
      Language = Flag == "-x" ? StringRef(U.Flags[++I]) : Flag.substr(2);
    else if (is_contained({"-o", "-MF", "-MT", "-MQ", "-MJ"}, Flag))
      ++I;
    else if (!is_contained({"-E", "-S", "-fsyntax-only"}, Flag) &&
             none_of(
                 ArrayRef<StringRef>{
                     "-M", "-Wp,-M", "-g", "-flto", "-fsanitize", "-fprofile",
                     "--coverage", "-ftest-coverage", "-fpass-plugin",
                     "-save-temps", "-ffile-prefix-map", "-fdebug-prefix-map"},
                 [&](StringRef Start) { return Flag.starts_with(Start); }))
      Arguments.push_back(Flag);
  }
}

Expected<std::unique_ptr<Module>> compileToIR(const Unit &U, StringRef Clang,
                                              StringRef Probes,
                                              LLVMContext &Context) {
  if (auto Source = MemoryBuffer::getFile(U.File); !Source)
    return createFileError(U.File, Source.getError());
  SmallString<128> Output;
  if (std::error_code Failure =
          sys::fs::createTemporaryFile("mruby-roots", "bc", Output))
    return createStringError(Failure, "cannot make a temporary file: " +
                                          Failure.message());
  FileRemover Remover(Output);
  sys::RemoveFileOnSignal(Output);

  StringRef Language = U.IsCxxDriver || isCxxFile(U.File) ? "c++" : "c";
  SmallVector<StringRef> Arguments = {Clang};
  if (!U.Directory.empty())
    Arguments.append({"-working-directory", U.Directory});
  addFlags(U, Arguments, Language);
  // Code that an older or another compiler accepts is still worth checking.
  Arguments.append({"-w", "-Wno-implicit-function-declaration",
                    "-Wno-int-conversion", "-Wno-incompatible-pointer-types",
                    "-Wno-incompatible-function-pointer-types"});

  std::string Failure;
  auto Run = [&](ArrayRef<StringRef> More, std::optional<StringRef> Errors) {
    return sys::ExecuteAndWait(
               Clang, to_vector(concat<const StringRef>(Arguments, More)),
               std::nullopt, {std::nullopt, std::nullopt, Errors}, 0, 0,
               &Failure) == 0;
  };
  if (Language == "c")
    Arguments.push_back("-femit-all-decls");
  if (!Run({"-O0", "-g", "-fno-discard-value-names", "-Xclang",
            "-disable-llvm-passes", "-c", "-emit-llvm", "-o", Output,
            "-include", U.File, "-x", Language, Probes},
           /*Errors=*/"")) {
    if (!Failure.empty())
      return createFileError(U.File, createStringError(Failure));
    // Clang names the place of the error best when it has the file alone.
    bool Compiles =
        Run({"-fsyntax-only", "-Wfatal-errors", "-x", Language, U.File},
            std::nullopt);
    return createFileError(
        U.File,
        createStringError(Compiles ? "its mruby.h is not one that we can read"
                                   : "does not compile"));
  }
  auto Bitcode = MemoryBuffer::getFile(Output);
  if (!Bitcode)
    return createFileError(Output, Bitcode.getError());
  return parseBitcodeFile(**Bitcode, Context);
}

} // namespace holdfast::mrubyapi
