//===- Sends.h - Finding the method that a call reaches -------------------===//

#ifndef HOLDFAST_MRUBY_BUILD_SENDS_H
#define HOLDFAST_MRUBY_BUILD_SENDS_H

#include "MRuby/Build/Inliner.h"
#include "MRuby/Build/Intrinsics/Intrinsics.h"

namespace holdfast::mruby {

class Sends {
public:
  Sends(GraphBuilder &B, Operations &Ops, Variables &Vars, Calls &Real,
        Inliner &Inline)
      : B(B), Ops(Ops), Vars(Vars), Real(Real), Inline(Inline), Checks(B, Ops),
        Builtins(B, Ops, Vars, Real) {}

  /// Makes the call in the fastest way that its predictions allow.
  void send(const Call &C);

private:
  const MethodInfo *findInKernel(const Call &C);
  void callOnly(const Call &C, const MethodInfo &Method, bool IsOpen);
  bool tryFollowed(const Call &C);
  bool tryLibrary(const Call &C);
  Node *receiverClass(Attempts &Ways, const Call &C);
  bool canCall(const Call &C, const MethodInfo &Method);
  void callMethod(Attempts &Ways, const Call &C, const MethodInfo &Method);
  bool callOneOf(const Call &C, const Dispatch &Reached);
  void callAdmitted(const Call &C, const MethodInfo &Method,
                    const MethodGuard &Guard, bool Inlines);
  Node *access(const Call &C, const MethodInfo &Accessor);

  GraphBuilder &B;
  Operations &Ops;
  Variables &Vars;
  Calls &Real;
  Inliner &Inline;
  MethodChecks Checks;
  Intrinsics Builtins;
};

} // namespace holdfast::mruby

#endif // HOLDFAST_MRUBY_BUILD_SENDS_H
