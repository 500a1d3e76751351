//===- Translator.h - Translating each instruction ------------------------===//

#ifndef HOLDFAST_MRUBY_BUILD_TRANSLATOR_H
#define HOLDFAST_MRUBY_BUILD_TRANSLATOR_H

#include "MRuby/Build/Arguments.h"
#include "MRuby/Build/Operators.h"

namespace holdfast::mruby {

class Translator {
public:
  Translator(GraphBuilder &B, Operations &Ops, FrameStates &States,
             VirtualObjects &Objects, Paths &Joins, Variables &Vars,
             ControlFlow &Flow);

  /// Follows the paths that are waiting in the innermost frame to their ends.
  void interpret(Activation &A);

private:
  void translate(const Instruction &I);
  Node *evaluate(const Instruction &I);
  void splitArray(const Instruction &I);
  void raiseIf(Node *Pending);

  GraphBuilder &B;
  Operations &Ops;
  Paths &Joins;
  Variables &Vars;
  ControlFlow &Flow;
  Calls Real;
  Literals Make;
  Inliner Inline;
  Sends Methods;
  Operators Operate;
  Arguments Args;
};

} // namespace holdfast::mruby

#endif // HOLDFAST_MRUBY_BUILD_TRANSLATOR_H
