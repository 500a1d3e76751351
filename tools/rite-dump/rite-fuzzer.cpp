//===- rite-fuzzer.cpp - A libFuzzer harness for the bytecode reader ------===//
//
// Each dialect must refuse the input, or else accept it again with its stubs.
//
//   cmake -G Ninja -B build-fuzz -DHOLDFAST_FUZZ=ON
//   ninja -C build-fuzz rite-fuzzer && cd build-fuzz && mkdir corpus
//   bin/rite-fuzzer -max_total_time=600 corpus ../test/MRuby/Versions/Inputs
//
//===----------------------------------------------------------------------===//

#include "MRuby/Bytecode/Stubs.h"
#include "llvm/Support/MemoryBuffer.h"

using namespace llvm;
using namespace holdfast::mruby;

static Dialect readDialect(const char *Path) {
  return cantFail(Dialect::read(
      cantFail(errorOrToExpected(MemoryBuffer::getFile(Path)))->getBuffer()));
}

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const uint8_t *Data, size_t Size) {
  StringRef Bytes(reinterpret_cast<const char *>(Data), Size);
  static const Dialect Known[] = {readDialect(DIALECTS "/3.3.dialect"),
                                  readDialect(DIALECTS "/4.0.dialect")};
  for (const Dialect &Spoken : Known) {
    std::optional<RiteFile> File = expectedToOptional(readRite(Bytes, Spoken));
    if (File)
      if (Error E = readRite(writeWithStubs(*File), Spoken).takeError())
        reportFatalInternalError(std::move(E));
  }
  return 0;
}
