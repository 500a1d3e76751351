//===- rite-fuzzer.cpp - A libFuzzer harness for the bytecode reader ------===//
//
// Each release must refuse the input, or else accept it again with its stubs.
//
//   cmake -G Ninja -B build-fuzz -DHOLDFAST_FUZZ=ON
//   ninja -C build-fuzz rite-fuzzer && cd build-fuzz && mkdir corpus
//   bin/rite-fuzzer -max_total_time=600 corpus ../test/MRuby/Versions/Inputs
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
