//===- holdfast-llvm.h - Holdfast for users of LLVM's C API ---------------===//
//
// Link with libholdfast_llvm.so, and with the shared libLLVM that it was built
// for. Give a module its triple and data layout first. Threads may call these
// functions at once, each with a context of its own.
//
// Each returns null, or an error for LLVMGetErrorMessage. A module that has had
// an error is fit only to be disposed of.
//
//===----------------------------------------------------------------------===//

#ifndef HOLDFAST_LLVM_H
#define HOLDFAST_LLVM_H

#include <llvm-c/Error.h>
#include <llvm-c/TargetMachine.h>

LLVM_C_EXTERN_C_BEGIN

/// Checks the module and shields its references. Call this before any of your
/// own passes, or LLVMRunPasses.
LLVMErrorRef HoldfastPrepareModule(LLVMModuleRef M);

/// Prepares the module, and runs `Passes`, such as "default<O2>". Unlike
/// LLVMRunPasses, this also runs the simplifications that know of references.
LLVMErrorRef HoldfastOptimizeModule(LLVMModuleRef M, const char *Passes,
                                    LLVMTargetMachineRef Machine);

/// Places the roots, verifies them, and inlines the late helpers. Nothing but
/// code generation should follow.
LLVMErrorRef HoldfastLowerModule(LLVMModuleRef M);

/// Checks, without changing it, that the module has every root that it needs.
LLVMErrorRef HoldfastVerifyModule(LLVMModuleRef M);

/// For a JIT, which runs no constructors. Call this after lowering. It defines
/// `const void *const Name`, which holds what to pass to
/// holdfast_register_stack_map before the code runs, and to
/// holdfast_unregister_stack_map before it is removed.
LLVMErrorRef HoldfastExportStackMap(LLVMModuleRef M, const char *Name);

LLVM_C_EXTERN_C_END

#endif // HOLDFAST_LLVM_H
