//===- States.h - Find the mrb_state whose arena takes a root ---*- C++ -*-===//

#ifndef HOLDFAST_MRUBYAPI_STATES_H
#define HOLDFAST_MRUBYAPI_STATES_H

#include "MRubyAPI/Summaries.h"
#include "llvm/ADT/SetVector.h"

namespace holdfast::mrubyapi {

/// Where a module keeps its states, judged by what it passes to mruby.
class StatePlaces {
public:
  StatePlaces(llvm::Module &M, const Summaries &Callees);

  bool isState(const llvm::Value *V) const { return States.contains(V); }
  /// The one global that holds a state, or null.
  llvm::Value *global() const;
  /// The access of a state's field in the struct that \p A points to, or null.
  const llvm::GEPOperator *fieldOf(const llvm::Argument &A,
                                   unsigned Depth = 3) const;

private:
  void add(llvm::Value *State);

  llvm::SmallPtrSet<const llvm::Value *, 32> States;
  llvm::SetVector<llvm::Value *> Globals;
  llvm::DenseMap<llvm::Type *, const llvm::GEPOperator *> Fields;
};

class StateFinder {
public:
  StateFinder(const FunctionValues &Values, const StatePlaces &Places);

  /// The state that is in use at \p I, or null if that is not clear. May add a
  /// load before \p I.
  llvm::Value *at(llvm::Instruction &I) const;
  /// Whether a parameter is the state throughout.
  bool isGivenOne() const {
    return !HasSeveral && any_of(States, llvm::IsaPred<llvm::Argument>);
  }

private:
  llvm::Value *loadBefore(llvm::Instruction &I) const;

  const FunctionValues &Values;
  const StatePlaces &Places;
  llvm::SmallVector<llvm::Value *> States;
  bool HasSeveral;
};

} // namespace holdfast::mrubyapi

#endif // HOLDFAST_MRUBYAPI_STATES_H
