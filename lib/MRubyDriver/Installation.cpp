//===- Installation.cpp - One build of mruby, prepared --------------------===//

#include "MRubyDriver/Installation.h"
#include "Driver/Scratch.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/xxhash.h"

using namespace llvm;

namespace holdfast::mruby {

Expected<std::unique_ptr<Installation>> Installation::open(StringRef Folder) {
  auto Result = std::make_unique<Installation>();
  Result->Folder = Folder;
  std::string Tools, Words, Runtime;
  for (auto [Name, Contents] : {std::pair{"/tools", &Tools},
                                {"/dialect", &Words},
                                {"/runtime.o", &Runtime},
                                {"/report", &Result->Report},
                                {"/facts", &Result->Facts},
                                {"/core", &Result->CoreBytecode},
                                {"/inline.bc", &Result->InlineBitcode}})
    if (Error E = readFile(Folder + Name).moveInto(*Contents))
      return E;
  Result->Build = Configuration::restore(Tools);
  if (Error E = Dialect::read(Words).moveInto(Result->Spoken))
    return createFileError(Folder, std::move(E));
  if (Error E = Library::read(Result->Facts).moveInto(Result->Lib))
    return createFileError(Folder, std::move(E));
  Expected<RiteFile> Methods = Result->read(Result->CoreBytecode);
  if (!Methods)
    return createFileError(Folder, Methods.takeError());
  Result->Core = std::make_unique<Program>(std::move(*Methods), Result->Lib);
  Result->RuntimeName =
      "Holdfast " +
      utohexstr(xxh3_64bits(
          (Runtime + Result->Facts + Result->Core->bytecode()).str()));
  return Result;
}

void Installation::print(raw_ostream &OS) const {
  unsigned Release = Lib.VM.Release;
  OS << "mruby-config: " << Build.Script << "\nversion: " << Release / 10000
     << '.' << Release / 100 % 100 << '.' << Release % 100
     << "\nbytecode: " << Spoken.Format << ", " << Spoken.Opcodes.size()
     << " instructions\nlinked by: " << Build.Linker << ' '
     << join(Build.Link, " ")
     << "\ntarget: " << (Build.Target.empty() ? "this machine" : Build.Target)
     << "\nprepared in: " << Folder << '\n'
     << Report;
}

std::vector<std::string> Installation::runtimeObjects() const {
  return {Folder + "/core.a", Folder + "/runtime.o", Folder + "/try.o"};
}

Error Installation::checkLinkable() const {
  for (const std::string &Argument : Build.Link)
    if (sys::path::filename(Argument) == "libmruby.a" &&
        !sys::fs::exists(Argument))
      return createStringError("'" + Argument +
                               "' was not found; build mruby or, on Debian, "
                               "install the package libmruby-dev");
  return Error::success();
}

/// A source is read more than once, so a pipe would compile as an empty file.
static Error checkInput(StringRef Path) {
  const uint64_t MaxMebibytes = 16;
  auto Refuse = [&](const Twine &Cause) {
    return createStringError("cannot read '" + Path + "': " + Cause);
  };
  sys::fs::file_status Status;
  if (std::error_code Problem = sys::fs::status(Path, Status))
    return Refuse(Problem.message());
  if (sys::fs::is_directory(Status))
    return Refuse("it is a directory");
  if (!sys::fs::is_regular_file(Status))
    return Refuse("it is not a regular file");
  if (Status.getSize() > MaxMebibytes << 20)
    return Refuse("it is larger than " + Twine(MaxMebibytes) + " MiB");
  return Error::success();
}

Expected<Installation::Bytecode> Installation::load(StringRef Path) const {
  Bytecode Result;
  if (Error E = checkInput(Path))
    return E;
  if (Error E = readFile(Path).moveInto(Result.Rite))
    return E;
  if (sys::path::extension(Path) == ".mrb")
    return Result;
  // mrbc takes anything that starts with a dash for an option.
  std::string Source = ((Path.starts_with("-") ? "./" : "") + Path).str();
  Error Failure = withScratchFolder([&](const std::string &Scratch) -> Error {
    std::string Rite = Scratch + "/code.mrb", Names = Scratch + "/names";
    if (Error E = runProgram(Build.Mrbc, {"-g", "-o", Rite, Source}, "mruby"))
      return E;
    if (Error E = readFile(Rite).moveInto(Result.Rite))
      return E;
    // The parser of a cross build is not at hand.
    if (!Build.Target.empty())
      return Error::success();
    if (Error E =
            runProgram(Folder + "/probe", {"names", Names, Source}, "holdfast"))
      return E;
    return readFile(Names).moveInto(Result.ParsedNames);
  });
  if (Failure)
    return createStringError("cannot compile '" + Path +
                             "': " + toString(std::move(Failure)));
  return Result;
}

} // namespace holdfast::mruby
