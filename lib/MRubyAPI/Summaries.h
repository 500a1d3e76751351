//===- Summaries.h - The effects of every call in a program -----*- C++ -*-===//
//
// The table describes mruby's API. A function that the program defines is
// summarised from its body, callees first. Any other call may do anything.
//
//===----------------------------------------------------------------------===//

#ifndef HOLDFAST_MRUBYAPI_SUMMARIES_H
#define HOLDFAST_MRUBYAPI_SUMMARIES_H

#include "MRubyAPI/FunctionValues.h"
#include "MRubyAPI/Libraries.h"
#include "llvm/Analysis/TargetLibraryInfo.h"

namespace holdfast::mrubyapi {

class Summaries {
public:
  /// \p Outside is given only if \p Whole is all of a project.
  explicit Summaries(const ModuleSet &Whole,
                     const Libraries *Outside = nullptr);

  const ModuleSet &program() const { return Whole; }
  const ValueLocator &locator(const llvm::Module &M) const {
    return Whole.locator(M);
  }
  Effects effectsOf(const llvm::CallBase &Call) const;

  /// Whether \p F is run for each entry of a table, which alone keeps the
  /// values that it is given.
  bool isRunForEach(const llvm::Function &F) const;

  /// The function that \p Call runs for each entry of a table, if that leaves
  /// entries in the arena. Otherwise null.
  llvm::Function *growingCallback(const llvm::CallBase &Call) const;

  /// The name in the table of \p F, or "" if it is not part of mruby's API.
  llvm::StringRef apiName(const llvm::Function *F) const {
    return Whole.apiName(F);
  }

private:
  void summariseGroup(const CallGroup &Group);
  Effects effectsOfAPICall(const llvm::CallBase &Call) const;
  Effects effectsOfUnknown(const llvm::CallBase &Call) const;
  bool isLibraryCall(const llvm::CallBase &Call) const;
  bool isHiddenName(const llvm::Value *Symbol, const ValueLocator &L) const;

  const ModuleSet &Whole;
  const Libraries *Outside;
  llvm::TargetLibraryInfoImpl CLibrary;
  llvm::DenseMap<const llvm::Function *, Effects> Defined;
};

/// Prints the table's row, if any, and the summary of each defined function.
class EffectsPrinterPass : public llvm::PassInfoMixin<EffectsPrinterPass> {
public:
  explicit EffectsPrinterPass(llvm::raw_ostream &OS) : OS(OS) {}
  llvm::PreservedAnalyses run(llvm::Module &M, llvm::ModuleAnalysisManager &AM);
  static bool isRequired() { return true; }

private:
  llvm::raw_ostream &OS;
};

} // namespace holdfast::mrubyapi

#endif // HOLDFAST_MRUBYAPI_SUMMARIES_H
