//===- fuzzer.cpp - Any text gives a diagnostic or valid IR ---------------===//
//
// With Debian's libclang-rt-22-dev installed:
//
//   cmake -G Ninja -B build-fuzz -DHOLDFAST_FUZZ=ON
//   ninja -C build-fuzz mini-fuzzer && cd build-fuzz && mkdir corpus
//   bin/mini-fuzzer -max_total_time=600 corpus ../test/Mini/Cases
//
//===----------------------------------------------------------------------===//

#include "Mini/IRGen.h"
#include "Mini/Optimizer.h"
#include "Mini/Resolver.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/Verifier.h"

using namespace llvm;
using namespace holdfast;

static void checkIR(const mini::Program &Prog, bool Fast) {
  LLVMContext Context;
  Module M(Prog.SourceName, Context);
  mini::generateIR(Prog, {Strategy::Shadow, Fast}, M);
  if (verifyModule(M, &errs()))
    std::abort();
}

extern "C" int LLVMFuzzerTestOneInput(const char *Data, size_t Size) {
  mini::Source File("fuzz.lang", StringRef(Data, Size));
  if (auto Prog = expectedToOptional(mini::resolve(File))) {
    checkIR(**Prog, /*Fast=*/false);
    mini::optimize(**Prog);
    mini::splitTopLevel(**Prog);
    checkIR(**Prog, /*Fast=*/true);
  }
  return 0;
}
