//===- Scratch.cpp - Temporary files, and the programs that use them ------===//
//
// LLVM can remove a file from a signal handler, but a linker that is still
// running would write it again. So signals wait until the child has ended.
//
//===----------------------------------------------------------------------===//

#include "Driver/Scratch.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Program.h"
#include "llvm/Support/raw_ostream.h"
#include <csignal>
#include <unistd.h>

using namespace llvm;

namespace holdfast {
namespace {

volatile std::sig_atomic_t PendingSignal = 0;

/// While it exists, puts off the signals that end a process.
class SignalDelay {
public:
  SignalDelay() {
    struct sigaction Note = {};
    Note.sa_flags = SA_RESTART;
    // A write beyond the limit on file size goes on to fail by itself.
    Note.sa_handler = [](int Signal) {
      if (Signal != SIGXFSZ)
        PendingSignal = Signal;
    };
    for (auto [Signal, Old] : zip_equal(Signals, Previous))
      sigaction(Signal, &Note, &Old);
  }

  ~SignalDelay() {
    for (auto [Signal, Old] : zip_equal(Signals, Previous))
      sigaction(Signal, &Old, nullptr);
    if (int Signal = std::exchange(PendingSignal, 0))
      std::raise(Signal);
  }

private:
  static constexpr int Signals[] = {SIGHUP,  SIGINT,  SIGQUIT,
                                    SIGTERM, SIGPIPE, SIGXFSZ};
  struct sigaction Previous[std::size(Signals)];
};

} // namespace

Error withScratchFolder(function_ref<Error(const std::string &)> Use,
                        std::optional<StringRef> Parent) {
  SmallString<128> Place(Parent.value_or(""));
  if (!Parent)
    sys::path::system_temp_directory(/*ErasedOnReboot=*/true, Place);
  if (std::error_code Problem = sys::fs::make_absolute(Place))
    return errorCodeToError(Problem);

  SignalDelay Delay;
  // LLVM's own functions would take a % anywhere in the path for a pattern.
  std::string Folder = (Place + "/.holdfast-XXXXXX").str();
  if (!mkdtemp(Folder.data())) {
    std::error_code Problem = errnoAsErrorCode();
    return Parent ? errorCodeToError(Problem) : createFileError(Place, Problem);
  }
  Error Result = Use(Folder);
  return joinErrors(std::move(Result),
                    errorCodeToError(sys::fs::remove_directories(Folder)));
}

Error runProgram(StringRef Name, ArrayRef<std::string> Arguments,
                 StringRef Package) {
  ErrorOr<std::string> Program = sys::findProgramByName(Name);
  if (!Program || !sys::fs::can_execute(*Program))
    return createStringError(
        "'" + Name + "' was not found; on Debian, install the package " +
        Package);
  SmallVector<StringRef> Command = {*Program};
  append_range(Command, Arguments);

  return withScratchFolder([&](const std::string &Folder) -> Error {
    std::string Log = Folder + "/messages", Problem;
    int Status =
        sys::ExecuteAndWait(*Program, Command, std::nullopt,
                            {std::nullopt, std::nullopt, Log}, 0, 0, &Problem);
    ErrorOr<std::unique_ptr<MemoryBuffer>> Said = MemoryBuffer::getFile(Log);
    StringRef Messages = Said ? (*Said)->getBuffer() : "";
    if (Status == 0) {
      errs() << Messages;
      return Error::success();
    }
    if (Problem.empty())
      Problem = "status " + std::to_string(Status);
    return createStringError("'" + Name + "' failed (" + Problem + ")" +
                             (Messages.empty() ? "" : ":\n") +
                             Messages.rtrim());
  });
}

} // namespace holdfast
