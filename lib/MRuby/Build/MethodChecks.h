//===- MethodChecks.h - Predicting methods, and checking them -------------===//

#ifndef HOLDFAST_MRUBY_BUILD_METHODCHECKS_H
#define HOLDFAST_MRUBY_BUILD_METHODCHECKS_H

#include "MRuby/Build/Attempts.h"

namespace holdfast::mruby {

class MethodChecks {
public:
  MethodChecks(GraphBuilder &B, Operations &Ops) : B(B), Ops(Ops) {}

  /// The methods that a call is predicted to reach.
  Dispatch dispatch(const Call &C);

  MethodGuard &expect(llvm::StringRef Name, hf_expectation Expect,
                      unsigned Detail = 0);
  MethodGuard &expect(const Call &C, const MethodInfo &Method);
  /// Whether \p Class has the method that the guard expects.
  Node *check(Node *Class, MethodGuard &Guard);
  /// Goes on only if \p Value has such a method. Returns whether it ever can.
  bool require(Attempts &Ways, Node *Value, MethodGuard &Guard) {
    return Ways.require(check(Ops.classOf(Value), Guard), HF_EXIT_METHOD);
  }
  bool requireBuiltin(Attempts &Ways, Node *Value, const Call &C,
                      hf_builtin Which);

  /// Whether \p Value is an instance of \p Module.
  Node *isA(Attempts &Ways, Node *Value, Node *Module);
  /// Notes that \p Answer says so, for the branch that follows.
  void noteTest(const Node *Answer, Node *Value, const Node *Module);

private:
  bool isSure(const Node &Class, const MethodGuard &Guard) const;

  GraphBuilder &B;
  Operations &Ops;
};

} // namespace holdfast::mruby

#endif // HOLDFAST_MRUBY_BUILD_METHODCHECKS_H
