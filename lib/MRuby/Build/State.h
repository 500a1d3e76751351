//===- State.h - What is known at a point of the function -----------------===//

#ifndef HOLDFAST_MRUBY_BUILD_STATE_H
#define HOLDFAST_MRUBY_BUILD_STATE_H

#include "MRuby/Build/Decisions.h"
#include "MRuby/SSA/Graph.h"

namespace holdfast::mruby {

/// What is known on one path.
struct State {
  /// Null where nothing can reach.
  Block *At = nullptr;
  /// Null for a slot that is dead, or that lives on the VM's stack.
  std::vector<Node *> Slots;
  llvm::SmallVector<VirtualObject, 0> Objects;
  /// The objects materialised during the current instruction, which may still
  /// name them as virtual.
  llvm::SmallVector<std::pair<const Node *, Node *>, 0> Materialised;
  /// The state before the current instruction, once a guard has needed it.
  FrameState *Before = nullptr;
  bool IsCold = false;

  explicit operator bool() const { return At; }

  /// Null unless the value is still virtual on this path.
  VirtualObject *find(const Node *Value) {
    if (Value->isVirtual())
      for (VirtualObject &Object : Objects)
        if (Object.Identity == Value)
          return &Object;
    return nullptr;
  }
  void replace(Node *Old, Node *New) {
    llvm::replace(Slots, Old, New);
    for (VirtualObject &Object : Objects)
      llvm::replace(Object.Fields, Old, New);
  }
};

/// A frame while its code is being interpreted.
struct Activation {
  /// A basic block of the bytecode.
  struct Target {
    std::vector<State> Waiting;
    /// A loop header's state once it has been entered, and its phis' slots.
    State Header;
    llvm::SmallVector<unsigned, 0> PhiSlots;
    bool IsDone = false;
  };

  explicit Activation(const Frame &F, Activation *Caller = nullptr)
      : F(F), Caller(Caller),
        At(F.Body ? F.Body->Source.Instructions.data() : nullptr),
        Targets(F.Body ? F.Body->blocks().size() : 0) {}

  const Frame &F;
  Activation *Caller;
  const Instruction *At;
  std::vector<Target> Targets;
  /// Its number in Decisions::Paths, and the call that made it.
  unsigned Path = 0;
  Place Call = {};
  /// A block's closure.
  const Node *Closure = nullptr;
  /// The slots below its own that are live while it runs.
  llvm::BitVector CallerLive;
  std::vector<State> Returns;
  bool MakesCalls = false;
  bool ReturnsThroughEnsure = false;

  const Handler *findHandler(bool EnsureOnly = false) const {
    return F.Body ? F.Body->Source.findHandler(*At, EnsureOnly) : nullptr;
  }
};

/// A send, whose receiver, arguments, keywords and block are in the slots from
/// Base on, as the VM would pass them.
struct Call {
  llvm::StringRef Name;
  unsigned Base;
  /// Or PackedCount.
  unsigned Count = 0;
  bool HasKeywords = false;
  bool IsSuper = false;

  unsigned keywords() const {
    return Base + 1 + (Count == PackedCount ? 1 : Count);
  }
  unsigned block() const { return keywords() + HasKeywords; }
  unsigned argc() const { return Count | (HasKeywords ? PackedCount << 4 : 0); }
};

} // namespace holdfast::mruby

#endif // HOLDFAST_MRUBY_BUILD_STATE_H
