//===- LastCheck.cpp - No code without its roots --------------------------===//
//
// `llc -load`, among others, makes the strategies known but lowers nothing.
//
//===----------------------------------------------------------------------===//

#include "Driver/Passes.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/Pass.h"
#include "llvm/Target/RegisterTargetPassConfigCallback.h"

using namespace llvm;

namespace holdfast {
namespace {

struct RefuseUnlowered : ImmutablePass {
  static inline char ID = 0;
  explicit RefuseUnlowered(StringRef Advice)
      : ImmutablePass(ID), Advice(Advice) {}

  StringRef getPassName() const override { return "Holdfast's last check"; }

  bool doInitialization(Module &M) override {
    if (!needsLowering(M))
      return false;
    M.getContext().emitError("Holdfast's roots have not been placed: " +
                             Advice);
    // A diagnostic handler may let the code generator go on.
    for (Function &F : M)
      if (!F.isDeclaration() && getStrategy(F)) {
        F.deleteBody();
        F.setComdat(nullptr);
      }
    return true;
  }

  StringRef Advice;
};

} // namespace

void refuseUnloweredModules(StringRef Advice) {
  static const RegisterTargetPassConfigCallback Guard(
      [Advice](TargetMachine &, legacy::PassManagerBase &Passes,
               TargetPassConfig *) {
        Passes.add(new RefuseUnlowered(Advice));
      });
}

} // namespace holdfast
