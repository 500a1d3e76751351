//===- ControlFlow.h - Jumps, loops and returns ---------------------------===//

#ifndef HOLDFAST_MRUBY_BUILD_CONTROLFLOW_H
#define HOLDFAST_MRUBY_BUILD_CONTROLFLOW_H

#include "MRuby/Build/Operations.h"

namespace holdfast::mruby {

class ControlFlow {
public:
  ControlFlow(GraphBuilder &B, Operations &Ops, FrameStates &States,
              VirtualObjects &Objects)
      : B(B), Ops(Ops), States(States), Objects(Objects) {}

  /// Ends the path at a basic block of \p A, which need not be the innermost.
  void goTo(Activation &A, unsigned Index);
  void goToPC(uint32_t PC) { goTo(B.top(), B.body().blocks().blockAt(PC)); }
  /// Where a handler starts, if native code can go there.
  std::optional<unsigned> handlerBlock(const Activation &A,
                                       const Handler &H) const;
  /// Gives a phi to each slot that the loop is known to change.
  void openLoop(Activation &A, unsigned Index);
  /// The loops opened so far.
  unsigned loopCount() const { return Loops; }

  void jumpIf(const Instruction &I, Node *Value);
  void returnFrom(Activation &A, Node *Value);
  /// Break, or ReturnFromBlock.
  void leaveBlock(const Instruction &I, Node *Value);

  /// At the end of an ensure clause, goes on with a return that it has held up.
  void finishReturn(Node *Pending);

private:
  /// What follows a loop that the VM entered runs once, unless a fiber repeats
  /// it.
  bool isLeftToVM(const Activation &A, unsigned Index) const;
  void returnThroughEnsure(Activation &A, Node *Value);
  State branchAsProfiled(const Instruction &I, Node *Jumps);
  void closeLoop(Activation &A, unsigned Index);
  bool isUnchanged(State &Header, Node *Before, Node *After,
                   unsigned Depth = 0);
  void returnFrom(const Frame &F, Node *Value);

  GraphBuilder &B;
  Operations &Ops;
  FrameStates &States;
  VirtualObjects &Objects;
  unsigned Loops = 0;
};

} // namespace holdfast::mruby

#endif // HOLDFAST_MRUBY_BUILD_CONTROLFLOW_H
