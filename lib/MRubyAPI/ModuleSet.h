//===- ModuleSet.h - The modules that are analysed together -----*- C++ -*-===//
//
// Each module may have an LLVMContext of its own. They are never linked: a
// declaration is matched with its definition by name.
//
//===----------------------------------------------------------------------===//

#ifndef HOLDFAST_MRUBYAPI_MODULESET_H
#define HOLDFAST_MRUBYAPI_MODULESET_H

#include "MRubyAPI/ValueLocator.h"

namespace holdfast::mrubyapi {

/// Functions that may all call each other, or else a single function.
struct CallGroup {
  llvm::SmallVector<llvm::Function *, 1> Functions;
  bool IsRecursive;
};

class ModuleSet {
public:
  /// Each module must have been prepared by its locator.
  explicit ModuleSet(llvm::ArrayRef<const ValueLocator *> Modules);

  llvm::ArrayRef<const ValueLocator *> modules() const { return Modules; }
  const ValueLocator &locator(const llvm::Module &M) const {
    return *Locators.at(&M);
  }

  /// The name in the table of \p F, or "" if it is not part of mruby's API.
  llvm::StringRef apiName(const llvm::Function *F) const;

  /// The body that a call of \p Callee runs, or null if that is not certain.
  llvm::Function *bodyOf(const llvm::Value *Callee) const;
  /// The same, if \p Call also agrees with the body on its parameters.
  llvm::Function *bodyCalledBy(const llvm::CallBase &Call) const;
  /// The body that \p Call, of mrb_protect_error or an iterator, is given to
  /// run.
  llvm::Function *callbackOf(const llvm::CallBase &Call) const;

  /// The bodies that the table does not describe, each after those it calls.
  llvm::ArrayRef<CallGroup> calleesFirst() const { return Groups; }
  /// The bodies that it does describe, if mruby itself is among the modules.
  llvm::ArrayRef<llvm::Function *> bodiesOfAPI() const { return APIBodies; }
  /// Visits all of those in that order. A recursive group first gets a visit
  /// that is not final.
  void visitCalleesFirst(
      llvm::function_ref<void(llvm::Function &, bool IsFinal)> Visit) const;

private:
  void indexExports();
  void orderBodies();

  llvm::SmallVector<const ValueLocator *> Modules;
  llvm::DenseMap<const llvm::Module *, const ValueLocator *> Locators;
  llvm::DenseMap<const llvm::Function *, std::string> APINames;
  /// Null for a name that several source files define.
  llvm::StringMap<llvm::Function *> Exports;
  std::vector<CallGroup> Groups;
  std::vector<llvm::Function *> APIBodies;
};

} // namespace holdfast::mrubyapi

#endif // HOLDFAST_MRUBYAPI_MODULESET_H
