//===- Arguments.h - Passing arguments, and taking them -------------------===//

#ifndef HOLDFAST_MRUBY_BUILD_ARGUMENTS_H
#define HOLDFAST_MRUBY_BUILD_ARGUMENTS_H

#include "MRuby/Build/Sends.h"

namespace holdfast::mruby {

class Arguments {
public:
  Arguments(GraphBuilder &B, Operations &Ops, Variables &Vars, Calls &Real,
            Literals &Make, Sends &Methods)
      : B(B), Ops(Ops), Vars(Vars), Real(Real), Make(Make), Methods(Methods) {}

  /// Puts the operands of a send or a super into the form that every way of
  /// making it expects, and makes it.
  void send(const Instruction &I);
  /// HasKeyword, TakeKeyword or KeywordsEnd. Null if there is no result.
  Node *takeKeyword(const Instruction &I);
  /// The block that PushBlock finds, or null if the VM has to find it.
  Node *findBlock(const Instruction &I);
  /// The arguments that a bare `super` passes on.
  void forward(const Instruction &I);

private:
  Node *convertBlock(Node *Block, unsigned Slot);
  void spread(Call &C);
  Node *readParameter(MethodParameters Method, unsigned Register);

  GraphBuilder &B;
  Operations &Ops;
  Variables &Vars;
  Calls &Real;
  Literals &Make;
  Sends &Methods;
};

} // namespace holdfast::mruby

#endif // HOLDFAST_MRUBY_BUILD_ARGUMENTS_H
