//===- Entries.h - Where a function starts --------------------------------===//

#ifndef HOLDFAST_MRUBY_BUILD_ENTRIES_H
#define HOLDFAST_MRUBY_BUILD_ENTRIES_H

#include "MRuby/Build/ControlFlow.h"
#include "MRuby/Build/Variables.h"

namespace holdfast::mruby {

class Entries {
public:
  Entries(GraphBuilder &B, Operations &Ops, Variables &Vars, ControlFlow &Flow)
      : B(B), Ops(Ops), Vars(Vars), Flow(Flow), Body(B.G.Body) {}

  /// Leaves a path waiting at each basic block that the function is entered at.
  void enter();

private:
  void chooseStoredRegisters();
  void start();
  void resume();
  void resumeAt(unsigned Index);
  void switchOnPC(llvm::ArrayRef<uint32_t> Addresses,
                  llvm::function_ref<void(size_t)> Enter);

  GraphBuilder &B;
  Operations &Ops;
  Variables &Vars;
  ControlFlow &Flow;
  const Code &Body;
};

} // namespace holdfast::mruby

#endif // HOLDFAST_MRUBY_BUILD_ENTRIES_H
