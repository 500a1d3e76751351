//===- Preparation.cpp - Making a build of mruby into an installation -----===//

#include "MRubyDriver/Preparation.h"
#include "MRubyDriver/Compiler.h"
#include "MRubyDriver/Configure.h"
#include "MRubyDriver/Supported.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/BLAKE3.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"

using namespace llvm;

namespace holdfast::mruby {

static Error refuseIf(const Configuration &Build, Error Cause) {
  if (!Cause)
    return Error::success();
  return createStringError("cannot compile for the mruby of '" + Build.Script +
                           "': " + toString(std::move(Cause)));
}

static bool compileRuntime(const Workbench &Bench) {
  auto Compile = [&](StringRef Source, StringRef Output,
                     std::vector<std::string> Flags) {
    append_values(Flags, "-O2", "-c", "-o", Bench.path(Output),
                  Bench.source(Source));
    return Bench.compile(Flags);
  };
  bool Unwinds = is_contained(Bench.Build.Compile, "-DMRB_USE_CXX_EXCEPTION");
  const char *Exceptions = Unwinds ? "-fexceptions" : "-fno-exceptions";
  // The compiler gives the bitcode its own alias information and lines.
  return Compile("runtime.c", "runtime.o", {Exceptions}) &&
         Bench.compileAsLibrary({Unwinds ? "-xc++" : "-xc", "-O2", "-c", "-o",
                                 Bench.path("try.o"),
                                 Bench.source("vm/try.c")}) &&
         Compile("inline/inline.c", "inline.bc",
                 {"-emit-llvm", "-fno-strict-aliasing", "-fno-slp-vectorize",
                  "-fno-sanitize=all"});
}

static Error runProbe(const Workbench &Bench) {
  std::vector<std::string> Probe{"-O2", Bench.source("load/probe.c")};
  if (!Bench.Build.hasParser())
    Probe.emplace_back("-DHF_NO_PARSER");
  if (!Bench.build("probe", Probe,
                   {Bench.path("runtime.o"), Bench.path("try.o")}))
    return Bench.failure("its library lacks something that the runtime needs");
  std::optional<std::string> Subject = Bench.run("probe", {"disagreement"});
  if (Subject && !Subject->empty())
    return createStringError(
        "libmruby disagrees with the headers and flags that its "
        "mruby-config gives, about " +
        *Subject);
  for (const char *Report : {"facts", "core"})
    if (!Subject || !Bench.run("probe", {Report, Bench.path(Report)}))
      return Bench.failure("its classes and methods cannot be read");
  return Error::success();
}

static Error prepareRuntime(const Workbench &Bench, bool IsPortable) {
  std::string Words;
  if (Error E = checkSupported(Bench.Build).moveInto(Words))
    return E;
  if (Error E = Bench.checkEmulator())
    return E;
  if (Error E = completeDialect(Bench, Words).moveInto(Words))
    return E;
  if (Error E = configure(Bench, IsPortable))
    return E;
  if (!compileRuntime(Bench))
    return Bench.failure("its headers lack something that the runtime needs");
  if (Error E = runProbe(Bench))
    return E;
  return joinErrors(writeFile(Bench.path("dialect"), Words),
                    writeFile(Bench.path("tools"), Bench.Build.save()));
}

static Error prepareCore(const Workbench &Bench, StringRef Folder) {
  std::unique_ptr<Installation> Prepared;
  if (Error E = Installation::open(Folder).moveInto(Prepared))
    return E;
  if (Error E = compileCore(*Prepared, Bench.path("core.a")))
    return E;
  Job Check{{Bench.source("configure/check.rb")},
            Bench.scratch("a"),
            ComparedEntry.str(),
            {}};
  if (Error E = compile(*Prepared, Check))
    return E;
  if (Error E = compareWithVM(Bench, Check.Inputs.front(), Check.Output))
    return E;
  Bench.tidy();
  return Error::success();
}

Error prepareRuntime(const Request &Wanted, StringRef Folder) {
  Expected<Configuration> Build =
      Configuration::read(Wanted.Script, Wanted.Target);
  if (!Build)
    return Build.takeError();
  return refuseIf(*Build, prepareRuntime(Workbench(Wanted.Prefix, *Build,
                                                   Folder, Wanted.Emulator),
                                         Wanted.IsPortable));
}

Error prepareCore(const Request &Wanted, StringRef Folder) {
  Expected<Configuration> Build =
      Configuration::read(Wanted.Script, Wanted.Target);
  if (!Build)
    return Build.takeError();
  return refuseIf(*Build, prepareCore(Workbench(Wanted.Prefix, *Build, Folder,
                                                Wanted.Emulator),
                                      Folder));
}

/// Differs whenever a folder prepared before might be out of date.
static std::string cacheKey(const Request &Wanted, const Configuration &Build) {
  BLAKE3 Hash;
  Hash.update(Wanted.IsPortable ? "portable\n" : "\n");
  Hash.update(join(Build.Compile, "\n") + Build.Mrbc + Build.Linker +
              Build.Target + join(Build.Link, "\n"));
  std::vector<std::string> Files =
      listFiles(Workbench::runtimeSources(Wanted.Prefix));
  // Where the library's place is unknown, mrbc changes along with it.
  Files.push_back(Build.Library.empty() ? Build.Mrbc : Build.Library);
  Files.push_back(Wanted.Prefix + "/bin/mruby-aot");
  for (const std::string &File : Files)
    if (ErrorOr<std::unique_ptr<MemoryBuffer>> Contents =
            MemoryBuffer::getFile(File))
      Hash.update((*Contents)->getBuffer());
  return toHex(Hash.final<16>(), /*LowerCase=*/true);
}

/// Makes \p Folder appear whole or not at all. The caller holds its lock.
static Error prepare(const Request &Wanted, const Configuration &Build,
                     const std::string &Folder) {
  // What a failed or interrupted run has left is overwritten.
  std::string Partial = Folder + ".partial";
  if (std::error_code Problem = sys::fs::create_directory(Partial))
    return createFileError(Partial, Problem);
  if (errs().is_displayed())
    errs() << "mruby-aot: preparing for " << Build.Script << ", once\n";
  Workbench Bench(Wanted.Prefix, Build, Partial, Wanted.Emulator);
  if (Error E = refuseIf(Build, prepareRuntime(Bench, Wanted.IsPortable)))
    return E;
  if (Error E = refuseIf(Build, prepareCore(Bench, Partial)))
    return E;
  if (std::error_code Problem = sys::fs::rename(Partial, Folder))
    return createFileError(Folder, Problem);
  return Error::success();
}

/// Of the processes that need a folder at once, one prepares and the rest wait.
static Error prepareOnce(const Request &Wanted, const Configuration &Build,
                         const std::string &Folder) {
  if (Error E = refuseIf(Build, checkSupported(Build).takeError()))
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
                                 : prepare(Wanted, Build, Folder);
}

/// A build with the gem mruby-holdfast has a runtime already, and only code for
/// that very one can join it. The gem has kept what it prepared.
static Expected<std::unique_ptr<Installation>>
findInstallationOfGem(Request Wanted, const Configuration &Build) {
  std::string Gem =
      (sys::path::parent_path(sys::path::parent_path(Build.Library)) +
       "/mrbgems/mruby-holdfast")
          .str();
  std::optional<Configuration> Earlier = expectedToOptional(
      Configuration::read(Gem + "/mruby-config", Wanted.Target));
  for (bool IsPortable : {Wanted.IsPortable, !Wanted.IsPortable}) {
    Wanted.IsPortable = IsPortable;
    std::string Folder =
        Earlier ? Gem + "/cache/holdfast/" + cacheKey(Wanted, *Earlier) : "";
    if (!sys::fs::exists(Folder))
      continue;
    Expected<std::unique_ptr<Installation>> Found = Installation::open(Folder);
    if (Found)
      (*Found)->linkAs(Build);
    return Found;
  }
  return refuseIf(
      Build,
      createStringError(
          "it has the gem mruby-holdfast, and '" + Gem +
          "' holds no runtime that this mruby-aot made; run rake again"));
}

Expected<std::unique_ptr<Installation>> findInstallation(Request Wanted) {
  if (Wanted.Script.empty()) {
    Expected<std::unique_ptr<Installation>> Default =
        Installation::open(Wanted.Prefix + "/lib/holdfast/mruby");
    if (!Default || (!Wanted.IsPortable && Wanted.Target.empty()))
      return Default;
    Wanted.Script = (*Default)->build().Script;
    if (!Wanted.Target.empty())
      return createStringError(
          "--target needs --mruby-config, for that target's build of mruby");
  }
  Expected<Configuration> Build =
      Configuration::read(Wanted.Script, Wanted.Target);
  if (!Build)
    return Build.takeError();
  if (is_contained(Build->Compile, "-DMRB_USE_HOLDFAST"))
    return findInstallationOfGem(Wanted, *Build);
  SmallString<128> Cache;
  if (!sys::path::cache_directory(Cache))
    return createStringError("there is no cache folder; set XDG_CACHE_HOME");
  sys::path::append(Cache, "holdfast");
  std::string Folder = (Cache + "/" + cacheKey(Wanted, *Build)).str();
  if (!sys::fs::exists(Folder))
    if (Error E = prepareOnce(Wanted, *Build, Folder))
      return E;
  return Installation::open(Folder);
}

} // namespace holdfast::mruby
