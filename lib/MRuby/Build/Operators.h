//===- Operators.h - Arithmetic, comparison and indexing ------------------===//
//
// The VM does these for numbers, and for some strings and containers, without
// looking for a method. Only other operands need a method's guard.
//
//===----------------------------------------------------------------------===//

#ifndef HOLDFAST_MRUBY_BUILD_OPERATORS_H
#define HOLDFAST_MRUBY_BUILD_OPERATORS_H

#include "MRuby/Build/Arithmetic.h"
#include "MRuby/Build/Sends.h"

namespace holdfast::mruby {

class Operators {
public:
  Operators(GraphBuilder &B, Operations &Ops, Variables &Vars, Calls &Real,
            Sends &Methods)
      : B(B), Ops(Ops), Vars(Vars), Real(Real), Methods(Methods), Math(Ops),
        Checks(B, Ops) {}

  // Each leaves its result in the slot of the instruction's first register.
  void binary(const Instruction &I);
  void index(const Instruction &I);
  void setIndex(const Instruction &I);

private:
  bool mayBeOverloaded(llvm::StringRef Name, Node *Left, Node *Right);
  bool doubtsFloats(unsigned Base, bool FloatIsKnown);
  void tryNumbers(Attempts &Ways, Opcode Operator, unsigned Base);
  void tryEquality(Attempts &Ways, const Call &C);
  Node *requirePlain(Attempts &Ways, Node *Value, Type Kind,
                     bool Assigns = false);
  void sendTo(Type Kind, const Call &C);

  GraphBuilder &B;
  Operations &Ops;
  Variables &Vars;
  Calls &Real;
  Sends &Methods;
  Arithmetic Math;
  MethodChecks Checks;
};

} // namespace holdfast::mruby

#endif // HOLDFAST_MRUBY_BUILD_OPERATORS_H
