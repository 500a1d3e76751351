//===- Intrinsics.h - Choosing the intrinsics for a call ------------------===//

#ifndef HOLDFAST_MRUBY_BUILD_INTRINSICS_INTRINSICS_H
#define HOLDFAST_MRUBY_BUILD_INTRINSICS_INTRINSICS_H

#include "MRuby/Build/Calls.h"
#include "MRuby/Build/MethodChecks.h"
#include "MRuby/Core/CoreMethods.h"

namespace holdfast::mruby {

class Intrinsics {
public:
  Intrinsics(GraphBuilder &B, Operations &Ops, Variables &Vars, Calls &Real)
      : B(B), Ops(Ops), Vars(Vars), Real(Real), Checks(B, Ops) {}

  /// Returns false, having done nothing, if no intrinsic is likely to apply.
  bool call(const Call &C);

private:
  llvm::SmallVector<const CoreMethod *, 2> findCandidates(const Call &C);
  bool alwaysApplies(const Call &C, const CoreMethod &Method);
  bool coversReceiver(const Call &C, llvm::ArrayRef<const CoreMethod *> Rows);
  bool matchCase(const Call &C);

  GraphBuilder &B;
  Operations &Ops;
  Variables &Vars;
  Calls &Real;
  MethodChecks Checks;
};

} // namespace holdfast::mruby

#endif // HOLDFAST_MRUBY_BUILD_INTRINSICS_INTRINSICS_H
