//===- CAPI.cpp - The functions of holdfast-llvm.h ------------------------===//

#include "Driver/Compile.h"
#include "Driver/Passes.h"
#include "Verify/Verify.h"
#include "holdfast-llvm.h"

using namespace llvm;
using namespace holdfast;

/// The steps assume valid IR, and a front end under development may give none.
static LLVMErrorRef ifValid(LLVMModuleRef Handle,
                            function_ref<Error(Module &)> Step) {
  Module &M = *unwrap(Handle);
  Error Invalid = verifyIR(M, "the front end");
  return wrap(Invalid ? std::move(Invalid) : Step(M));
}

__attribute__((constructor)) static void initializeOnLoad() {
  initialize();
  refuseUnloweredModules("call HoldfastLowerModule first");
}

LLVMErrorRef HoldfastPrepareModule(LLVMModuleRef M) {
  return ifValid(M, checkAndPrepare);
}

LLVMErrorRef HoldfastOptimizeModule(LLVMModuleRef M, const char *Passes,
                                    LLVMTargetMachineRef Machine) {
  return ifValid(M, [&](Module &Valid) {
    return runPipeline(Valid, reinterpret_cast<TargetMachine *>(Machine),
                       Passes);
  });
}

LLVMErrorRef HoldfastLowerModule(LLVMModuleRef M) {
  return ifValid(M, finishModule);
}

LLVMErrorRef HoldfastVerifyModule(LLVMModuleRef M) {
  return ifValid(M, [](Module &Valid) { return verifyRoots(Valid); });
}

LLVMErrorRef HoldfastExportStackMap(LLVMModuleRef M, const char *Name) {
  if (needsLowering(*unwrap(M)))
    return wrap(createStringError("the module has not been lowered"));
  return wrap(exportStackMap(*unwrap(M), Name));
}
