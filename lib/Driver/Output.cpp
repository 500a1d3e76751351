//===- Output.cpp - Writing and linking the outputs -----------------------===//
//
// An output is written beside its final place and then renamed, so a failure
// leaves the earlier file as it was.
//
//===----------------------------------------------------------------------===//

#include "Driver/Compile.h"
#include "llvm/ADT/ScopeExit.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/Object/ArchiveWriter.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Program.h"
#include "llvm/Support/Signals.h"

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

static Error writeAndFlush(raw_fd_ostream &OS, StringRef Bytes) {
  OS << Bytes;
  OS.flush();
  std::error_code Problem = OS.error();
  OS.clear_error();
  return errorCodeToError(Problem);
}

static Error replaceFile(StringRef Path, StringRef Bytes, unsigned Mode) {
  // A rename would replace a device or a pipe, not write to it.
  if (Path == "-" ||
      (sys::fs::exists(Path) && !sys::fs::is_regular_file(Path))) {
    std::error_code Problem;
    raw_fd_ostream OS(Path, Problem);
    return Problem ? errorCodeToError(Problem) : writeAndFlush(OS, Bytes);
  }

  // The temporary's name is a pattern, so it takes nothing from the output's.
  SmallString<128> Pattern = sys::path::parent_path(Path);
  sys::path::append(Pattern, ".holdfast-%%%%%%%%");
  Expected<sys::fs::TempFile> Temporary =
      sys::fs::TempFile::create(Pattern, Mode);
  if (!Temporary)
    return Temporary.takeError();
  raw_fd_ostream OS(Temporary->FD, /*shouldClose=*/false);
  if (Error E = writeAndFlush(OS, Bytes))
    return joinErrors(std::move(E), Temporary->discard());
  return Temporary->keep(Path);
}

static Error writeFile(StringRef Path, StringRef Bytes,
                       unsigned Mode = sys::fs::all_read | sys::fs::all_write) {
  if (Error E = replaceFile(Path, Bytes, Mode))
    return createStringError("cannot write '" + Path +
                             "': " + toString(std::move(E)));
  return Error::success();
}

Error writeOutput(StringRef Path,
                  function_ref<Error(raw_pwrite_stream &)> Write) {
  SmallString<0> Bytes;
  raw_svector_ostream OS(Bytes);
  if (Error E = Write(OS))
    return E;
  return writeFile(Path, Bytes);
}

Error linkExecutable(StringRef Path, ArrayRef<StringRef> Objects,
                     ArrayRef<std::string> Arguments, StringRef Linker) {
  ErrorOr<std::string> Program = sys::findProgramByName(Linker);
  if (!Program)
    return createStringError("cannot link: '" + Linker + "' is not on PATH");

  SmallVector<SmallString<128>> Files(Objects.size() + 1);
  scope_exit RemoveFiles([&] {
    for (StringRef File : Files) {
      (void)sys::fs::remove(File);
      sys::DontRemoveFileOnSignal(File);
    }
  });
  for (SmallString<128> &File : Files) {
    if (std::error_code Problem =
            sys::fs::createTemporaryFile("holdfast", "o", File))
      return createStringError("cannot create a temporary file: " +
                               Problem.message());
    sys::RemoveFileOnSignal(File);
  }
  StringRef Linked = Files.back();
  SmallVector<StringRef> Command = {*Program, "-o", Linked};
  for (auto [File, Object] : zip(Files, Objects)) {
    if (Error E = writeFile(File, Object))
      return E;
    Command.push_back(File);
  }
  append_range(Command, Arguments);

  std::string Problem;
  if (sys::ExecuteAndWait(*Program, Command, std::nullopt, {}, 0, 0, &Problem))
    return createStringError("linking with '" + Linker + "' failed" +
                             (Problem.empty() ? "" : ": " + Problem));
  ErrorOr<std::unique_ptr<MemoryBuffer>> Executable =
      MemoryBuffer::getFile(Linked);
  if (!Executable)
    return createFileError(Linked, Executable.getError());
  return writeFile(Path, (*Executable)->getBuffer(), sys::fs::all_all);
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
