//===- Calls.h - Real calls, of Ruby or of the runtime --------------------===//
//
// Each leaves its result in the receiver's slot, or returns it.
//
//===----------------------------------------------------------------------===//

#ifndef HOLDFAST_MRUBY_BUILD_CALLS_H
#define HOLDFAST_MRUBY_BUILD_CALLS_H

#include "MRuby/Build/ControlFlow.h"
#include "MRuby/Build/Variables.h"
#include "llvm/ADT/SetVector.h"

namespace holdfast::mruby {

class Calls {
public:
  Calls(GraphBuilder &B, Operations &Ops, FrameStates &States, Variables &Vars,
        ControlFlow &Flow)
      : B(B), Ops(Ops), States(States), Vars(Vars), Flow(Flow) {}

  bool canCallDirectly(const Call &C, const Code &Callee);
  void callDirectly(const Call &C, const Code &Callee,
                    const MethodGuard &Guard);
  /// Has the runtime find the method.
  void send(const Call &C);
  /// For a node that \c call then adds.
  CallSite &site(const Call &C);
  /// Operator, Index or SetIndex, on the call's receiver and arguments.
  void call(Op Operation, const Call &C, const CallSite &Site);
  /// Has the runtime do an instruction's work, which may raise or run Ruby.
  Node *operate(hf_operation Operation, Type Ty,
                llvm::ArrayRef<Node *> Operands);

private:
  llvm::SmallVector<Node *, 4> passRegisters(unsigned Base, unsigned Count);
  Node *add(Op Operation, Type Ty, llvm::ArrayRef<Node *> Inputs,
            payload::Any Payload, const CallSite &Site, bool MayExit = true);
  void storeSearchedRegisters();
  llvm::SmallSetVector<Node *, 4> symbolsIn(unsigned Slot);
  void makeRoomForSymbols(const llvm::BitVector &Live);
  void storeSymbols(const llvm::BitVector &Live);
  void handleExit(const CallSite &Site);
  void checkAlive(const CallSite &Site);
  bool yieldsFiber(const Call &C);

  GraphBuilder &B;
  Operations &Ops;
  FrameStates &States;
  Variables &Vars;
  ControlFlow &Flow;
};

} // namespace holdfast::mruby

#endif // HOLDFAST_MRUBY_BUILD_CALLS_H
