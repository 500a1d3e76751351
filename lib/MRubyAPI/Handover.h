//===- Handover.h - Let a callee root its own parameter ---------*- C++ -*-===//
//
// A caller roots an argument for the whole of a call. That is too long if the
// callee lets go of the object and then collects, expecting it to be finalised.
// Where the caller has no more use for the value and every use by the callee
// can be followed, the callee takes the duty over.
//
//===----------------------------------------------------------------------===//

#ifndef HOLDFAST_MRUBYAPI_HANDOVER_H
#define HOLDFAST_MRUBYAPI_HANDOVER_H

#include "MRubyAPI/States.h"

namespace holdfast::mrubyapi {

class Handovers {
public:
  Handovers(const Summaries &Callees, const StatePlaces &Places)
      : Callees(Callees), Places(Places) {}

  /// Asks the callee to root \p Argument, and returns whether it will.
  bool offer(const llvm::Use &Argument);

  /// The parameters that \p F must root. It accepts no others after this, so
  /// callers are best protected before their callees.
  llvm::SmallVector<llvm::Argument *> settle(llvm::Function &F);

private:
  bool canTake(llvm::Argument &Parameter) const;

  const Summaries &Callees;
  const StatePlaces &Places;
  llvm::DenseMap<const llvm::Argument *, bool> Taken;
};

} // namespace holdfast::mrubyapi

#endif // HOLDFAST_MRUBYAPI_HANDOVER_H
