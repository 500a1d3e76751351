//===- Installation.cpp - One build of mruby, prepared --------------------===//

#include "MRubyDriver/Installation.h"
#include "Driver/Scratch.h"
#include "MRubyDriver/Compiler.h"
#include "MRubyDriver/Supported.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/BLAKE3.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

using namespace llvm;

namespace holdfast::mruby {

static Error writeFile(const Twine &Path, StringRef Contents) {
  return writeOutput(Path.str(), [&](raw_pwrite_stream &OS) {
    OS << Contents;
    return Error::success();
  });
}

static std::string runtimeSources(StringRef Prefix) {
  return (Prefix + "/share/holdfast/runtime").str();
}

/// In order of name.
static std::vector<std::string> listFiles(StringRef Folder) {
  std::vector<std::string> Files;
  std::error_code Problem;
  for (sys::fs::recursive_directory_iterator Each(Folder, Problem), End;
       Each != End && !Problem; Each.increment(Problem))
    Files.push_back(Each->path());
  sort(Files);
  return Files;
}

static Error runClang(const Configuration &Build,
                      ArrayRef<std::string> Arguments) {
  std::vector<std::string> All{"-O2", "-fPIC", "-fvisibility=hidden",
                               "-ffunction-sections"};
  // Debian ships no table of preallocated symbols, and the runtime uses none.
  if (!is_contained(Build.Compile, "-DMRB_NO_PRESYM"))
    All.emplace_back("-DMRB_NO_PRESYM=");
  append_range(All, Build.Compile);
  append_range(All, Arguments);
  return runProgram("clang-22", All, "clang-22");
}

static Error compileRuntime(StringRef Prefix, const Configuration &Build,
                            StringRef Folder) {
  auto In = [&](StringRef Name) { return (Folder + "/" + Name).str(); };

  std::string Sources = runtimeSources(Prefix);
  if (Error E = runClang(Build, {"-iquote", Sources, "-c", "-o",
                                 In("runtime.o"), Sources + "/runtime.c"}))
    return E;
  // The compiler gives it its own alias information and lines.
  if (Error E = runClang(Build, {"-iquote", Sources, "-c", "-emit-llvm",
                                 "-fno-strict-aliasing", "-fno-slp-vectorize",
                                 "-fno-sanitize=all", "-o", In("inline.bc"),
                                 Sources + "/inline/inline.c"}))
    return E;

  std::vector<std::string> Probe{
      "-iquote",      Sources, "-o", In("probe"), Sources + "/load/probe.c",
      In("runtime.o")};
  if (!Build.hasParser())
    Probe.emplace_back("-DHF_NO_PARSER");
  append_range(Probe, Build.Link);
  if (Error E = runClang(Build, Probe))
    return E;
  for (const char *Report : {"facts", "core"})
    if (Error E = runProgram(In("probe"), {Report, In(Report)}, "holdfast"))
      return E;
  return writeFile(In("tools"), Build.Mrbc + "\n" + join(Build.Link, "\n"));
}

Error Installation::prepareRuntime(StringRef Prefix, StringRef Config,
                                   StringRef Folder) {
  Expected<Configuration> Build = Configuration::read(Config);
  if (!Build)
    return Build.takeError();
  if (Error E = checkSupported(*Build))
    return E;
  return compileRuntime(Prefix, *Build, Folder);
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
                                {"/core", &Result->CoreBytecode},
                                {"/inline.bc", &Result->InlineBitcode}})
    if (Error E = readFile(Folder + Name).moveInto(*Contents))
      return E;
  auto [Mrbc, Link] = StringRef(Tools).split('\n');
  Result->Mrbc = Mrbc;
  for (StringRef Argument : split(Link, '\n'))
    Result->Link.emplace_back(Argument);
  if (Error E = Library::read(Result->Facts).moveInto(Result->Lib))
    return createFileError(Folder, std::move(E));
  Expected<RiteFile> Methods = Result->read(Result->CoreBytecode);
  if (!Methods)
    return createFileError(Folder, Methods.takeError());
  Result->Core = std::make_unique<Program>(std::move(*Methods), Result->Lib);
  return Result;
}

/// Differs whenever a folder prepared before might be out of date.
static std::string cacheKey(StringRef Prefix, const Configuration &Build) {
  BLAKE3 Hash;
  for (const std::string &Word : concat<const std::string>(
           Build.Compile, Build.Link, ArrayRef(Build.Mrbc)))
    Hash.update(Word + '\n');
  std::vector<std::string> Files = listFiles(runtimeSources(Prefix));
  // Where the library's place is unknown, mrbc changes along with it.
  Files.push_back(Build.Archive.empty() ? Build.Mrbc : Build.Archive);
  Files.push_back((Prefix + "/bin/mruby-aot").str());
  for (const std::string &File : Files)
    if (ErrorOr<std::unique_ptr<MemoryBuffer>> Contents =
            MemoryBuffer::getFile(File))
      Hash.update((*Contents)->getBuffer());
  return toHex(Hash.final<16>(), /*LowerCase=*/true);
}

/// Makes \p Folder appear whole or not at all. The caller holds its lock.
static Error prepare(StringRef Prefix, const Configuration &Build,
                     const std::string &Folder) {
  // What a failed or interrupted run has left is overwritten.
  std::string Partial = Folder + ".partial";
  if (std::error_code Problem = sys::fs::create_directory(Partial))
    return createFileError(Partial, Problem);
  if (errs().is_displayed())
    errs() << "mruby-aot: preparing for " << Build.Script << ", once\n";
  if (Error E = compileRuntime(Prefix, Build, Partial))
    return E;
  if (Error E = Installation::prepareCore(Partial))
    return E;
  if (std::error_code Problem = sys::fs::rename(Partial, Folder))
    return createFileError(Folder, Problem);
  return Error::success();
}

/// Of the processes that need a folder at once, one prepares and the rest wait.
static Error prepareOnce(StringRef Prefix, const Configuration &Build,
                         const std::string &Folder) {
  if (Error E = checkSupported(Build))
    return E;
  StringRef Cache = sys::path::parent_path(Folder);
  if (std::error_code Problem = sys::fs::create_directories(Cache))
    return createFileError(Cache, Problem);
  std::error_code Problem;
  raw_fd_ostream Lock(Folder + ".lock", Problem, sys::fs::OF_Append);
  if (Problem)
    return createFileError(Folder + ".lock", Problem);
  Expected<sys::fs::FileLocker> Held = Lock.lock();
  if (!Held)
    return createFileError(Folder + ".lock", Held.takeError());
  return sys::fs::exists(Folder) ? Error::success()
                                 : prepare(Prefix, Build, Folder);
}

Expected<std::unique_ptr<Installation>> Installation::find(StringRef Prefix,
                                                           StringRef Config) {
  if (Config.empty())
    return open((Prefix + "/lib/holdfast/mruby").str());
  Expected<Configuration> Build = Configuration::read(Config);
  if (!Build)
    return Build.takeError();
  SmallString<128> Cache;
  if (!sys::path::cache_directory(Cache))
    return createStringError("there is no cache folder; set XDG_CACHE_HOME");
  sys::path::append(Cache, "holdfast");
  std::string Folder = (Cache + "/" + cacheKey(Prefix, *Build)).str();
  if (!sys::fs::exists(Folder))
    if (Error E = prepareOnce(Prefix, *Build, Folder))
      return E;
  return open(Folder);
}

std::vector<std::string> Installation::runtimeObjects() const {
  return {Folder + "/core.a", Folder + "/runtime.o"};
}

Error Installation::checkLinkable() const {
  for (const std::string &Argument : Link)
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
    if (Error E = runProgram(Mrbc, {"-g", "-o", Rite, Source}, "mruby"))
      return E;
    if (Error E =
            runProgram(Folder + "/probe", {"names", Names, Source}, "holdfast"))
      return E;
    return joinErrors(readFile(Rite).moveInto(Result.Rite),
                      readFile(Names).moveInto(Result.ParsedNames));
  });
  if (Failure)
    return createStringError("cannot compile '" + Path +
                             "': " + toString(std::move(Failure)));
  return Result;
}

} // namespace holdfast::mruby
