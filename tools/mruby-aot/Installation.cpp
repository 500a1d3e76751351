//===- Installation.cpp - One build of mruby, prepared for compiling against
//===//

#include "Installation.h"
#include "Compiler.h"
#include "Driver/Scratch.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/BLAKE3.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Program.h"
#include "llvm/Support/StringSaver.h"

using namespace llvm;

namespace holdfast::mruby {

Expected<std::string> readFile(const Twine &Path) {
  ErrorOr<std::unique_ptr<MemoryBuffer>> File = MemoryBuffer::getFile(Path);
  if (!File)
    return createStringError("cannot read '" + Path +
                             "': " + File.getError().message());
  return (*File)->getBuffer().str();
}

static Error writeFile(const Twine &Path, StringRef Contents) {
  return writeOutput(Path.str(), [&](raw_pwrite_stream &OS) {
    OS << Contents;
    return Error::success();
  });
}

namespace {
/// What mruby-config says.
struct Configuration {
  std::string Mrbc;
  std::vector<std::string> Compile, Link, Archive;
};
} // namespace

static Error ask(StringRef Config, StringRef Option,
                 std::vector<std::string> &Words) {
  return withScratchFolder([&](const std::string &Scratch) -> Error {
    std::string Answer = Scratch + "/answer", Text;
    if (sys::ExecuteAndWait(Config, {Config, Option}, std::nullopt,
                            {std::nullopt, Answer, std::nullopt}))
      return createStringError(
          "cannot run '" + Config + " " + Option +
          "'; on Debian, install the package libmruby-dev");
    if (Error E = readFile(Answer).moveInto(Text))
      return E;
    BumpPtrAllocator Memory;
    StringSaver Saver(Memory);
    SmallVector<const char *> Tokens;
    cl::TokenizeGNUCommandLine(Text, Saver, Tokens);
    append_range(Words, Tokens);
    return Error::success();
  });
}

static Expected<Configuration> readConfiguration(StringRef Config) {
  Configuration Result;
  SmallString<128> Mrbc(Config);
  sys::path::remove_filename(Mrbc);
  sys::path::append(Mrbc, "mrbc");
  if (std::error_code Problem = sys::fs::make_absolute(Mrbc))
    return errorCodeToError(Problem);
  Result.Mrbc = Mrbc.str();
  for (auto [Option, Words] : {std::pair{"--cflags", &Result.Compile},
                               {"--ldflags", &Result.Link},
                               {"--libs", &Result.Link},
                               {"--libmruby-path", &Result.Archive}})
    if (Error E = ask(Config, Option, *Words))
      return E;
  // The rest suit the compiler that built mruby, which need not be Clang.
  erase_if(Result.Compile, [](StringRef Flag) {
    return !Flag.starts_with("-D") && !Flag.starts_with("-I") &&
           !Flag.starts_with("-fsanitize");
  });
  // Debian's names a folder that existed only while it was being built.
  erase_if(Result.Link, [](StringRef Flag) {
    return Flag.consume_front("-L") && !sys::fs::exists(Flag);
  });
  return Result;
}

static std::string runtimeSources(StringRef Prefix) {
  return (Prefix + "/share/holdfast/runtime").str();
}

/// In order of name.
static std::vector<std::string> listFiles(StringRef Folder) {
  std::vector<std::string> Files;
  std::error_code Problem;
  for (sys::fs::directory_iterator Each(Folder, Problem), End;
       Each != End && !Problem; Each.increment(Problem))
    Files.push_back(Each->path());
  sort(Files);
  return Files;
}

static Error runClang(const Configuration &Build,
                      ArrayRef<std::string> Arguments) {
  std::vector<std::string> All{"-O2", "-fPIC", "-fvisibility=hidden",
                               "-ffunction-sections", "-DMRB_NO_PRESYM="};
  append_range(All, Build.Compile);
  append_range(All, Arguments);
  return runProgram("clang-22", All, "clang-22");
}

Error Installation::prepareRuntime(StringRef Prefix, StringRef Config,
                                   StringRef Folder) {
  Expected<Configuration> Build = readConfiguration(Config);
  if (!Build)
    return Build.takeError();
  auto In = [&](StringRef Name) { return (Folder + "/" + Name).str(); };

  // As one translation unit, the runtime's files inline one another.
  std::string Sources = runtimeSources(Prefix);
  std::vector<std::string> Runtime{"-c", "-o", In("runtime.o"),
                                   "-x", "c",  "/dev/null"};
  for (const std::string &File : listFiles(Sources))
    if (sys::path::extension(File) == ".c" && sys::path::stem(File) != "probe")
      Runtime.insert(Runtime.end(), {"-include", File});
  if (Error E = runClang(*Build, Runtime))
    return E;

  std::vector<std::string> Probe{"-o", In("probe"), Sources + "/probe.c",
                                 In("runtime.o")};
  append_range(Probe, Build->Link);
  if (Error E = runClang(*Build, Probe))
    return E;
  for (const char *Report : {"facts", "core"})
    if (Error E = runProgram(In("probe"), {Report, In(Report)}, "holdfast"))
      return E;
  return writeFile(In("tools"), Build->Mrbc + "\n" + join(Build->Link, "\n"));
}

Error Installation::prepareCore(StringRef Folder) {
  Expected<std::unique_ptr<Installation>> Prepared = open(Folder);
  if (!Prepared)
    return Prepared.takeError();
  return compileCore(**Prepared, (Folder + "/core.a").str());
}

Expected<std::unique_ptr<Installation>> Installation::open(StringRef Folder) {
  auto Result = std::make_unique<Installation>();
  Result->Folder = Folder;
  std::string Tools;
  for (auto [Name, Contents] : {std::pair{"/tools", &Tools},
                                {"/facts", &Result->Facts},
                                {"/core", &Result->CoreBytecode}})
    if (Error E = readFile(Folder + Name).moveInto(*Contents))
      return E;
  auto [Mrbc, Link] = StringRef(Tools).split('\n');
  Result->Mrbc = Mrbc;
  for (StringRef Argument : split(Link, '\n'))
    Result->Link.emplace_back(Argument);
  if (Error E = Library::read(Result->Facts, Result->CoreBytecode)
                    .moveInto(Result->Lib))
    return createFileError(Folder, std::move(E));
  return Result;
}

/// Differs whenever a folder prepared before might be out of date.
static std::string cacheKey(StringRef Prefix, const Configuration &Build) {
  BLAKE3 Hash;
  for (const std::string &Word : concat<const std::string>(
           Build.Compile, Build.Link, ArrayRef(Build.Mrbc)))
    Hash.update(Word + '\n');
  std::vector<std::string> Files = listFiles(runtimeSources(Prefix));
  append_range(Files, Build.Archive);
  Files.push_back((Prefix + "/bin/mruby-aot").str());
  for (const std::string &File : Files)
    if (ErrorOr<std::unique_ptr<MemoryBuffer>> Contents =
            MemoryBuffer::getFile(File))
      Hash.update((*Contents)->getBuffer());
  return toHex(Hash.final<16>(), /*LowerCase=*/true);
}

Expected<std::unique_ptr<Installation>> Installation::find(StringRef Prefix,
                                                           StringRef Config) {
  if (Config.empty())
    return open((Prefix + "/lib/holdfast/mruby").str());
  Expected<Configuration> Build = readConfiguration(Config);
  if (!Build)
    return Build.takeError();
  SmallString<128> Cache;
  if (!sys::path::cache_directory(Cache))
    return createStringError("there is no cache folder; set XDG_CACHE_HOME");
  sys::path::append(Cache, "holdfast");
  std::string Folder = (Cache + "/" + cacheKey(Prefix, *Build)).str();
  if (sys::fs::exists(Folder))
    return open(Folder);

  if (std::error_code Problem = sys::fs::create_directories(Cache))
    return createFileError(Cache, Problem);
  // The folder appears whole or not at all. If another process wins, its is
  // used.
  Error Failure = withScratchFolder(
      [&](const std::string &Scratch) -> Error {
        std::string Partial = Scratch + "/prepared";
        if (std::error_code Problem = sys::fs::create_directory(Partial))
          return createFileError(Partial, Problem);
        if (Error E = prepareRuntime(Prefix, Config, Partial))
          return E;
        if (Error E = prepareCore(Partial))
          return E;
        std::error_code Problem = sys::fs::rename(Partial, Folder);
        return sys::fs::exists(Folder) ? Error::success()
                                       : createFileError(Folder, Problem);
      },
      Cache);
  if (Failure)
    return Failure;
  return open(Folder);
}

std::vector<std::string> Installation::runtimeObjects() const {
  return {Folder + "/core.a", Folder + "/runtime.o"};
}

Expected<Installation::Bytecode> Installation::load(StringRef Path) const {
  Bytecode Result;
  if (Error E = readFile(Path).moveInto(Result.Rite))
    return E;
  if (sys::path::extension(Path) == ".mrb")
    return Result;
  // mrbc takes anything that starts with a dash for an option.
  std::string Source = ((Path.starts_with("-") ? "./" : "") + Path).str();
  Error Failure = withScratchFolder([&](const std::string &Scratch) -> Error {
    std::string Rite = Scratch + "/code.mrb", Names = Scratch + "/names";
    if (Error E = runProgram(Mrbc, {"-g", "-o", Rite, Source}, "mruby"))
      return E;
    if (Error E =
            runProgram(Folder + "/probe", {"names", Names, Source}, "holdfast"))
      return E;
    return joinErrors(readFile(Rite).moveInto(Result.Rite),
                      readFile(Names).moveInto(Result.ParsedNames));
  });
  if (Failure)
    return Failure;
  return Result;
}

} // namespace holdfast::mruby
