//===- rite-fuzzer.cpp - A libFuzzer harness for the bytecode reader ------===//
//
//   ninja -C build rite-fuzzer && build/bin/rite-fuzzer FOLDER_OF_MRB_FILES
//
// Each release must refuse the input, or else accept it again with its stubs.
//
//===----------------------------------------------------------------------===//

#include "MRuby/Bytecode/Stubs.h"

using namespace llvm;
using namespace holdfast::mruby;

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const uint8_t *Data, size_t Size) {
  StringRef Bytes(reinterpret_cast<const char *>(Data), Size);
  for (const Release &Dialect : Release::all()) {
    std::optional<RiteFile> File =
        expectedToOptional(readRite(Bytes, Dialect.Number));
    if (File)
      if (Error E = readRite(writeWithStubs(*File), Dialect.Number).takeError())
        reportFatalInternalError(std::move(E));
  }
  return 0;
}
