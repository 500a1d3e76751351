//===- Summaries.h - The effects of every call in a module ------*- C++ -*-===//
//
// The table describes mruby's API. A function that the module defines is
// summarised from its body, callees first. Any other call may do anything.
//
//===----------------------------------------------------------------------===//

#ifndef HOLDFAST_MRUBYAPI_SUMMARIES_H
#define HOLDFAST_MRUBYAPI_SUMMARIES_H

#include "MRubyAPI/FunctionValues.h"

namespace llvm {
class TargetLibraryInfo;
} // namespace llvm

namespace holdfast::mrubyapi {

class Summaries {
public:
  /// \p M must have been prepared by \p L.
  Summaries(llvm::Module &M, const ValueLocator &L,
            llvm::FunctionAnalysisManager &FAM);

  const ValueLocator &locator() const { return L; }
  Effects effectsOf(const llvm::CallBase &Call) const;

  /// Whether \p F is run for each entry of a table, which alone keeps the
  /// values that it is given.
  bool isRunForEach(const llvm::Function &F) const;

  /// The function that \p Call runs for each entry of a table, if that leaves
  /// entries in the arena. Otherwise null.
  llvm::Function *growingCallback(const llvm::CallBase &Call) const;

  /// The name in the table of \p F, or "" if it is not part of mruby's API.
  llvm::StringRef apiName(const llvm::Function *F) const;

private:
  Effects effectsOfAPICall(const llvm::CallBase &Call) const;
  Effects effectsOfUnknown(const llvm::CallBase &Call) const;
  bool isLibraryCall(const llvm::CallBase &Call) const;
  bool isHiddenName(const llvm::Value *Symbol) const;
  const llvm::Function *protectedBody(const llvm::CallBase &Call) const;

  const ValueLocator &L;
  const llvm::TargetLibraryInfo *Library = nullptr;
  llvm::DenseMap<const llvm::Function *, std::string> APINames;
  llvm::DenseMap<const llvm::Function *, Effects> Defined;
  llvm::DenseSet<uint64_t> HiddenSymbols;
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
