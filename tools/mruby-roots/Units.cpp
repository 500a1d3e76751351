//===- Units.cpp - The translation units to check -------------------------===//

#include "Units.h"
#include "Files.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Program.h"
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

bool isCxxFile(StringRef File) {
  return is_contained({".cc", ".cpp", ".cxx", ".c++", ".C", ".hpp"},
                      sys::path::extension(File));
}

static bool isSourceFile(StringRef File) {
  return isCxxFile(File) || sys::path::extension(File) == ".c";
}

static std::vector<std::string> wordsOf(StringRef Line) {
  BumpPtrAllocator Memory;
  StringSaver Saver(Memory);
  SmallVector<const char *> Words;
  cl::TokenizeGNUCommandLine(Line, Saver, Words);
  return {Words.begin(), Words.end()};
}

static Unit unitOf(Command C) {
  append_range(C.Arguments, wordsOf(C.Line));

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
  Expected<json::Value> Document = readJSON(Database);
  if (!Document)
    return Document.takeError();
  std::vector<Command> Commands;
  if (json::Path::Root Root; !fromJSON(*Document, Commands, Root))
    return createFileError(Database, Root.getError());

  std::vector<Unit> Units;
  for (Command &C : Commands)
    if (isSourceFile(C.File)) {
      Units.push_back(unitOf(std::move(C)));
      Units.back().IsReported = Files.empty();
    }
  if (Units.empty())
    return createFileError(Database, createStringError("no C or C++ files"));
  for (const std::string &File : Files) {
    bool IsListed = false;
    for (Unit &U : Units)
      if (sys::fs::equivalent(U.File, File))
        U.IsReported = IsListed = true;
    if (!IsListed)
      return createFileError(File,
                             createStringError("not listed in " + Database));
  }
  return Units;
}

/// The words that `mruby-config --cflags` prints.
static Expected<std::vector<std::string>> flagsFrom(StringRef Config) {
  ErrorOr<std::string> Program = sys::findProgramByName(Config);
  if (!Program)
    return createFileError(Config, Program.getError());
  if (std::error_code Failure =
          sys::fs::access(*Program, sys::fs::AccessMode::Execute))
    return createFileError(Config, Failure);
  TemporaryFile Output;
  if (Error Failure = Output.create("txt"))
    return Failure;
  std::string Cause = "it failed when run with --cflags";
  if (sys::ExecuteAndWait(*Program, {*Program, "--cflags"}, std::nullopt,
                          {"", Output.path(), std::nullopt}, 0, 0, &Cause))
    return createFileError(Config, createStringError(Cause));
  auto Text = MemoryBuffer::getFile(Output.path());
  if (!Text)
    return createFileError(Output.path(), Text.getError());
  return wordsOf((*Text)->getBuffer());
}

/// The entries of \p Folder, if it exists, less the hidden ones.
static Expected<std::vector<std::string>> entriesOf(const Twine &Folder) {
  std::vector<std::string> Entries;
  if (!sys::fs::is_directory(Folder))
    return Entries;
  std::error_code Failure;
  for (sys::fs::directory_iterator Entry(Folder, Failure), End;
       !Failure && Entry != End; Entry.increment(Failure))
    if (!sys::path::filename(Entry->path()).starts_with("."))
      Entries.push_back(Entry->path());
  if (Failure)
    return createFileError(Folder, Failure);
  sort(Entries);
  return Entries;
}

/// Adds the files that mruby's build compiles for \p Gem unless told otherwise.
static Error addSources(StringRef Gem, std::vector<std::string> &Sources) {
  std::vector<std::string> Folders;
  if (Error Failure = entriesOf(Gem + "/tools").moveInto(Folders))
    return Failure;
  Folders.insert(Folders.begin(),
                 {(Gem + "/src").str(), (Gem + "/core").str()});

  size_t Before = Sources.size();
  for (const std::string &Folder : Folders) {
    auto Entries = entriesOf(Folder);
    if (!Entries)
      return Entries.takeError();
    copy_if(*Entries, std::back_inserter(Sources), [](StringRef File) {
      return isSourceFile(File) && !File.ends_with(".hpp");
    });
  }
  if (Sources.size() == Before)
    return createFileError(
        Gem, createStringError(
                 "no C or C++ files in its src, core or tools folder"));
  return Error::success();
}

Expected<std::vector<Unit>> findGemUnits(StringRef Config,
                                         ArrayRef<std::string> Paths) {
  std::vector<std::string> Flags;
  if (Error Failure = flagsFrom(Config).moveInto(Flags))
    return Failure;

  std::vector<std::string> Sources;
  for (const std::string &Path : Paths) {
    if (!sys::fs::is_directory(Path)) {
      Sources.push_back(Path);
      continue;
    }
    StringRef Gem = StringRef(Path).rtrim('/');
    if (Error Failure = addSources(Gem, Sources))
      return Failure;
    Flags.insert(Flags.end(), {("-I" + Gem + "/include").str(),
                               ("-I" + Gem + "/src").str()});
  }

  std::vector<Unit> Units;
  for (const std::string &File : Sources) {
    Unit &U = Units.emplace_back(Unit{File, "", Flags});
    U.IsOutsideBuild = true;
    // The flags are those of mruby's C compiler.
    if (isCxxFile(File))
      erase_if(U.Flags, [](StringRef Flag) {
        return Flag.starts_with("-std=") && !Flag.contains("++");
      });
  }
  return Units;
}

} // namespace holdfast::mrubyapi
