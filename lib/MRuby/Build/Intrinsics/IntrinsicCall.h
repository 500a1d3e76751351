//===- IntrinsicCall.h - What an intrinsic is given -----------------------===//
//
// An intrinsic does a C method's work in nodes, and returns the result. It runs
// once the receiver and the first argument have the types in the method's row,
// and the method has been checked.
//
//===----------------------------------------------------------------------===//

#ifndef HOLDFAST_MRUBY_BUILD_INTRINSICS_INTRINSICCALL_H
#define HOLDFAST_MRUBY_BUILD_INTRINSICS_INTRINSICCALL_H

#include "MRuby/Build/Arithmetic.h"
#include "MRuby/Build/MethodChecks.h"
#include "MRuby/Build/Variables.h"

namespace holdfast::mruby {

class IntrinsicCall {
public:
  IntrinsicCall(GraphBuilder &B, Operations &Ops, Variables &Vars,
                Attempts &Ways, const Call &C)
      : Ops(Ops), Math(Ops), B(B), Vars(Vars), Ways(Ways), Base(C.Base) {}

  Operations &Ops;
  Arithmetic Math;

  Node *receiver() { return B.slot(Base); }
  Node *argument(unsigned Index = 0) { return B.slot(Base + 1 + Index); }
  /// Whether the method is called by code that is itself inlined.
  bool isFromInlinedCode() const { return B.top().Caller; }

  // Where one of these fails, the C function is called after all. So nothing
  // may have been changed before it.
  void require(Node *Condition) { Ways.require(Condition); }
  Node *requireType(Node *Value, Type Ty) {
    return Ways.requireType(Value, Ty);
  }
  Node *toFloat(Node *Value) { return Math.toFloat(Ways, Value); }
  Node *isA(Node *Value, Node *Module) {
    return MethodChecks(B, Ops).isA(Ways, Value, Module);
  }
  /// Null if only the C function can tell.
  Node *blockGiven() { return Vars.blockGiven(); }

private:
  GraphBuilder &B;
  Variables &Vars;
  Attempts &Ways;
  unsigned Base;
};

namespace intrinsic {
#define BUILTIN(Id, Owner, Names, Clauses) Clauses
#define INTRINSIC(Function, ...) Node *Function(IntrinsicCall &Call);
#include "abi/core_methods.def"
} // namespace intrinsic

} // namespace holdfast::mruby

#endif // HOLDFAST_MRUBY_BUILD_INTRINSICS_INTRINSICCALL_H
