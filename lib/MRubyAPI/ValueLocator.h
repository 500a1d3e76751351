//===- ValueLocator.h - Find mruby's values in Clang's IR -------*- C++ -*-===//
//
// Only the IR that Clang has just emitted says which words are mrb_values.
// ValueLocator notes them, and then puts each function in SSA form. It follows
// a value by its first word, which under every boxing holds the object's
// address.
//
//===----------------------------------------------------------------------===//

#ifndef HOLDFAST_MRUBYAPI_VALUELOCATOR_H
#define HOLDFAST_MRUBYAPI_VALUELOCATOR_H

#include "MRubyAPI/DebugTypes.h"
#include "MRubyAPI/Shapes.h"
#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/PassManager.h"

namespace holdfast::mrubyapi {

class ValueLocator {
public:
  /// Reads the probes that runtime/mruby-roots compiled into \p M.
  explicit ValueLocator(llvm::Module &M);

  /// False if the module was not compiled with mruby.h and the probes.
  explicit operator bool() const { return helper("probe_value"); }

  /// Fails if the target passes values in a way that we cannot follow.
  llvm::Error verify() const;

  /// The function holdfast_mrb_<Name>, or null.
  llvm::Function *helper(const llvm::Twine &Name) const;
  bool isHelper(const llvm::Function &F) const;

  /// Marks the values in every function and promotes locals to registers.
  void prepare(llvm::FunctionAnalysisManager &FAM);

  /// Inlines small functions that only save or only restore the arena, such as
  /// a C++ guard's constructor and destructor. Call it before prepare.
  void inlineArenaGuards();

  llvm::Module &module() const { return M; }
  const DebugTypes &types() const { return Types; }
  bool isBefore3() const { return Before3; }
  llvm::StructType *valueType() const { return ValueType; }
  /// The types of the words in which a value is passed.
  llvm::ArrayRef<llvm::Type *> valueWords() const { return Words; }

  /// Notes that \p I carries a value.
  void mark(llvm::Instruction *I) const;
  /// Whether \p V loads, stores, returns or is a parameter that holds a value.
  bool carriesValue(const llvm::Value *V) const;
  /// Whether \p Word is a call's argument that may start a value.
  bool mayPassValue(const llvm::Use &Word) const;

  /// Whether \p F is a method: an mrb_func_t that is used as one, or has a
  /// self.
  bool isMethod(const llvm::Function &F) const;

  /// Whether \p A is declared `mrb_state *`, as far as the IR still tells.
  bool isDeclaredState(const llvm::Argument &A) const {
    return StateParameters.contains(&A);
  }

  bool isArenaIndex(const llvm::Value *Address) const {
    return ArenaIndex.matches(Address);
  }
  bool isException(const llvm::Value *Address) const {
    return Exception.matches(Address);
  }

private:
  struct ProbedField {
    llvm::Type *Struct = nullptr;
    const llvm::Value *Index = nullptr;
    static ProbedField readBy(const llvm::Function *Probe);
    bool matches(const llvm::Value *Address) const;
  };

  bool isValueAddress(const llvm::Value *Address) const;
  bool isValueMember(const llvm::Value *Address) const;
  void noteParameters(llvm::Function &F);
  void markValues(llvm::Function &F);
  void markCopiedElements(llvm::Function &F);
  void splitCopy(llvm::CallInst &Copy);

  llvm::Module &M;
  DebugTypes Types;
  llvm::StringMap<llvm::Function *> Helpers;
  llvm::StructType *ValueType = nullptr;
  llvm::SmallVector<llvm::Type *, 2> Words;
  ProbedField ArenaIndex, Exception;
  llvm::DenseSet<const llvm::Value *> ValueParameters, StateParameters, Selves;
  unsigned MarkKind;
  bool Before3 = false;
};

} // namespace holdfast::mrubyapi

#endif // HOLDFAST_MRUBYAPI_VALUELOCATOR_H
