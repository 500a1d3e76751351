//===- Plugin.cpp - The entry point for opt, llc and clang ----------------===//

#include "Driver/Passes.h"
#include "MRubyAPI/Protect.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/Pass.h"
#include "llvm/Plugins/PassPlugin.h"
#include "llvm/Target/RegisterTargetPassConfigCallback.h"

using namespace llvm;
using namespace holdfast;

namespace {

/// Returns whether code generation is to be skipped.
bool runBeforeCodeGen(Module &M, TargetMachine &, CodeGenFileType,
                      raw_pwrite_stream &) {
  LLVMContext &Context = M.getContext();
  if (!Context.getDiagHandlerPtr()->HasErrors)
    if (Error E = finishModule(M))
      Context.emitError(toString(std::move(E)));
  return Context.getDiagHandlerPtr()->HasErrors;
}

/// `llc -load`, among others, makes the strategies known but never calls the
/// plugin. This keeps it from emitting code that has no roots.
struct RefuseUnlowered : ImmutablePass {
  static inline char ID = 0;
  RefuseUnlowered() : ImmutablePass(ID) {}

  StringRef getPassName() const override { return "Holdfast's last check"; }

  bool doInitialization(Module &M) override {
    if (needsLowering(M))
      reportFatalUsageError("Holdfast's roots have not been placed: use "
                            "--load-pass-plugin, or run holdfast-lower first. "
                            "ThinLTO needs --lto-O1 or more");
    return false;
  }
};

const RegisterTargetPassConfigCallback
    Guard([](TargetMachine &, legacy::PassManagerBase &Passes,
             TargetPassConfig *) { Passes.add(new RefuseUnlowered); });

__attribute__((constructor)) void initializeOnLoad() { initialize(); }

} // namespace

extern "C" PassPluginLibraryInfo llvmGetPassPluginInfo() {
  return {LLVM_PLUGIN_API_VERSION, "Holdfast", HOLDFAST_VERSION,
          [](PassBuilder &PB) {
            registerPasses(PB);
            mrubyapi::registerPasses(PB);
          },
          runBeforeCodeGen};
}
