//===- c-api.c - A compiler on LLVM's C API -------------------------------===//
//
// c-api TRIPLE INPUT OUTPUT STEP...
//
// Prints each step's error, and goes on with the next.
//
//===----------------------------------------------------------------------===//

#include <holdfast-llvm.h>
#include <llvm-c/Core.h>
#include <llvm-c/IRReader.h>
#include <llvm-c/Transforms/PassBuilder.h>

#include <stdio.h>
#include <string.h>

static void print_diagnostic(LLVMDiagnosticInfoRef info, void *unused) {
  (void)unused;
  if (LLVMGetDiagInfoSeverity(info) == LLVMDSError)
    printf("diagnostic: %s\n", LLVMGetDiagInfoDescription(info));
}

static LLVMErrorRef run(const char *step, LLVMModuleRef module,
                        LLVMTargetMachineRef machine, const char *output) {
  char *message;
  if (strcmp(step, "prepare") == 0)
    return HoldfastPrepareModule(module);
  if (strcmp(step, "llvm-passes") == 0)
    return LLVMRunPasses(module, "default<O2>", machine,
                         LLVMCreatePassBuilderOptions());
  if (strcmp(step, "lower") == 0)
    return HoldfastLowerModule(module);
  if (strcmp(step, "verify") == 0)
    return HoldfastVerifyModule(module);
  if (strcmp(step, "export") == 0)
    return HoldfastExportStackMap(module, "main");
  if (strcmp(step, "emit") != 0)
    return HoldfastOptimizeModule(module, step, machine);
  return LLVMTargetMachineEmitToFile(machine, module, output, LLVMObjectFile,
                                     &message)
             ? LLVMCreateStringError(message)
             : NULL;
}

int main(int argc, char **argv) {
  LLVMInitializeAllTargetInfos();
  LLVMInitializeAllTargets();
  LLVMInitializeAllTargetMCs();
  LLVMInitializeAllAsmPrinters();
  LLVMInitializeAllAsmParsers();
  LLVMContextRef context = LLVMContextCreate();
  LLVMContextSetDiagnosticHandler(context, print_diagnostic, NULL);
  LLVMTargetRef target;
  LLVMMemoryBufferRef text;
  LLVMModuleRef module;
  char *message;
  if (LLVMGetTargetFromTriple(argv[1], &target, &message) ||
      LLVMCreateMemoryBufferWithContentsOfFile(argv[2], &text, &message) ||
      LLVMParseIRInContext2(context, text, &module, &message)) {
    puts(message);
    return 1;
  }
  LLVMTargetMachineRef machine =
      LLVMCreateTargetMachine(target, argv[1], "", "", LLVMCodeGenLevelDefault,
                              LLVMRelocPIC, LLVMCodeModelDefault);
  LLVMSetTarget(module, argv[1]);
  LLVMSetModuleDataLayout(module, LLVMCreateTargetDataLayout(machine));

  for (int i = 4; i < argc; ++i) {
    LLVMErrorRef error = run(argv[i], module, machine, argv[3]);
    if (error)
      printf("%s: %s\n", argv[i], LLVMGetErrorMessage(error));
  }
  puts("finished");
}
