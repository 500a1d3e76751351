//===- Plugin.cpp - The entry point for opt, llc and clang ----------------===//

#include "Driver/Passes.h"
#include "MRubyAPI/Protect.h"
#include "llvm/Plugins/PassPlugin.h"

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

__attribute__((constructor)) void initializeOnLoad() {
  initialize();
  refuseUnloweredModules("use --load-pass-plugin, or run holdfast-lower first. "
                         "ThinLTO needs -O1 or more");
}

} // namespace

extern "C" PassPluginLibraryInfo llvmGetPassPluginInfo() {
  return {LLVM_PLUGIN_API_VERSION, "Holdfast", HOLDFAST_VERSION,
          [](PassBuilder &PB) {
            registerPasses(PB);
            mrubyapi::registerPasses(PB);
          },
          runBeforeCodeGen};
}
