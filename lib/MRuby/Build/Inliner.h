//===- Inliner.h - Inlining methods, blocks and Class#new -----------------===//

#ifndef HOLDFAST_MRUBY_BUILD_INLINER_H
#define HOLDFAST_MRUBY_BUILD_INLINER_H

#include "MRuby/Build/InliningPolicy.h"
#include "MRuby/Build/Literals.h"
#include "MRuby/Build/MethodChecks.h"

namespace holdfast::mruby {

class Inliner {
public:
  /// Translates the code of a frame that has been entered.
  using Interpreter = std::function<void(Activation &)>;

  Inliner(GraphBuilder &B, Operations &Ops, FrameStates &States,
          VirtualObjects &Objects, Paths &Joins, Variables &Vars,
          ControlFlow &Flow, Literals &Make, Interpreter Interpret)
      : B(B), Ops(Ops), States(States), Objects(Objects), Joins(Joins),
        Vars(Vars), Flow(Flow), Make(Make), Interpret(std::move(Interpret)),
        Policy(B, Ops, Flow), Checks(B, Ops) {}

  bool shouldInline(const Call &C, const Code &Callee) {
    return Policy.admitsMethod(C, Callee);
  }
  void inlineMethod(const Call &C, const Code &Callee,
                    const MethodGuard &Guard);

  // These return false, having done nothing, if the call is of another kind.
  /// Proc#call on a block that is still virtual.
  bool callClosure(const Call &C);
  /// Class#new for one of the program's plain classes, with initialize inlined.
  bool instantiate(const Call &C);

private:
  unsigned bind(const Call &C, const Code &Callee);
  unsigned place(const Call &C, const Code &Callee, unsigned First,
                 unsigned Count);
  Activation pushFrame(Frame Callee, unsigned Base);
  void inlineFrame(const Call &C, Frame Callee, const Node *Closure = nullptr);
  const MethodInfo *predictInitialize(const Call &C);

  GraphBuilder &B;
  Operations &Ops;
  FrameStates &States;
  VirtualObjects &Objects;
  Paths &Joins;
  Variables &Vars;
  ControlFlow &Flow;
  Literals &Make;
  Interpreter Interpret;
  InliningPolicy Policy;
  MethodChecks Checks;
};

} // namespace holdfast::mruby

#endif // HOLDFAST_MRUBY_BUILD_INLINER_H
