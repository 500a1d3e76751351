//===- Output.cpp - Writing and linking the outputs -----------------------===//
//
// An output is written beside its final place and then renamed, so a failure
// leaves the earlier file as it was.
//
//===----------------------------------------------------------------------===//

#include "Driver/Compile.h"
#include "Driver/Scratch.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/Object/ArchiveWriter.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include <unistd.h>

using namespace llvm;

namespace holdfast {

OutputKind getOutputKind(StringRef Path) {
  return StringSwitch<OutputKind>(sys::path::extension(Path))
      .Case(".ll", OutputKind::IR)
      .Case(".s", OutputKind::Assembly)
      .Case(".o", OutputKind::Object)
      .Case(".a", OutputKind::Archive)
      .Default(OutputKind::Executable);
}

Error checkOutputIsNoInput(StringRef Path, ArrayRef<std::string> Inputs) {
  for (const std::string &Input : Inputs)
    if (sys::fs::is_regular_file(Input) && sys::fs::equivalent(Path, Input))
      return createStringError("cannot write '" + Path + "': it is an input");
  return Error::success();
}

static constexpr unsigned DataMode = 0666;

static Error writeInPlace(StringRef Path, StringRef Bytes,
                          unsigned Mode = DataMode) {
  bool IsFile = Path != "-";
  int Descriptor = STDOUT_FILENO;
  if (IsFile)
    if (std::error_code Problem = sys::fs::openFileForWrite(
            Path, Descriptor, sys::fs::CD_CreateAlways, sys::fs::OF_None, Mode))
      return errorCodeToError(Problem);
  raw_fd_ostream OS(Descriptor, /*shouldClose=*/IsFile);
  OS << Bytes;
  if (IsFile)
    OS.close();
  else
    OS.flush();
  std::error_code Problem = OS.error();
  OS.clear_error();
  return errorCodeToError(Problem);
}

static Error replaceFile(StringRef Path, StringRef Bytes, unsigned Mode) {
  // A rename would replace a device, a pipe or a link, not write to it.
  if (Path == "-" || (sys::fs::exists(Path) && !sys::fs::is_regular_file(Path)))
    return writeInPlace(Path, Bytes);
  SmallString<128> Target;
  if (sys::fs::real_path(Path, Target))
    Target = Path;

  auto WriteAndRename = [&](const std::string &Folder) {
    std::string Draft = Folder + "/output";
    if (Error E = writeInPlace(Draft, Bytes, Mode))
      return E;
    return errorCodeToError(sys::fs::rename(Draft, Target));
  };
  return withScratchFolder(WriteAndRename, sys::path::parent_path(Target));
}

static Error explain(StringRef Verb, StringRef Path, Error Cause) {
  if (!Cause)
    return Cause;
  return createStringError("cannot " + Verb + " '" + Path +
                           "': " + toString(std::move(Cause)));
}

Error writeOutput(StringRef Path,
                  function_ref<Error(raw_pwrite_stream &)> Write) {
  SmallString<0> Bytes;
  raw_svector_ostream OS(Bytes);
  if (Error E = Write(OS))
    return E;
  return explain("write", Path, replaceFile(Path, Bytes, DataMode));
}

Error linkExecutable(StringRef Path, ArrayRef<StringRef> Objects,
                     ArrayRef<std::string> Arguments, StringRef Linker,
                     StringRef Package) {
  if (Package.empty())
    Package = Linker.ends_with("++") ? "g++" : "gcc";
  std::unique_ptr<MemoryBuffer> Executable;
  auto Link = [&](const std::string &Folder) -> Error {
    // A linker for Windows would add this ending.
    std::string Linked = Folder + "/program.exe";
    std::vector<std::string> Command = {"-o", Linked};
    for (auto [Index, Object] : enumerate(Objects)) {
      // The name may end up among the symbols, so it is always the same.
      Command.push_back(Folder + "/" + std::to_string(Index) + ".o");
      if (Error E = writeInPlace(Command.back(), Object))
        return createFileError(sys::path::parent_path(Folder), std::move(E));
    }
    append_range(Command, Arguments);
    if (Error E = runProgram(Linker, Command, Package))
      return E;
    return errorOrToExpected(MemoryBuffer::getFile(Linked))
        .moveInto(Executable);
  };
  if (Error E = withScratchFolder(Link))
    return explain("link", Path, std::move(E));
  return explain("write", Path,
                 replaceFile(Path, Executable->getBuffer(), sys::fs::all_all));
}

Error writeLibrary(StringRef Path, ArrayRef<MemoryBufferRef> Members) {
  std::vector<NewArchiveMember> Entries(Members.begin(), Members.end());
  return writeOutput(Path, [&](raw_pwrite_stream &OS) {
    return writeArchiveToStream(OS, Entries, SymtabWritingMode::NormalSymtab,
                                object::Archive::K_GNU, /*Deterministic=*/true,
                                /*Thin=*/false);
  });
}

} // namespace holdfast
