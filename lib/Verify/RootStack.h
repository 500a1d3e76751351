//===- RootStack.h - Reads lowered code as root stack accesses ------------===//

#ifndef HOLDFAST_VERIFY_ROOTSTACK_H
#define HOLDFAST_VERIFY_ROOTSTACK_H

#include "IR/Contract.h"
#include "llvm/ADT/DenseMap.h"

namespace holdfast {

/// What one instruction does to the shadow stack or the arena. Positions count
/// slots from the top as it was on entry.
struct Access {
  enum Kind {
    None,
    /// The result stands for the top.
    ReadTop,
    /// Moves the top to \c Position, or to somewhere unrelated.
    SetTop,
    /// Moves the top by \c Position.
    MoveTop,
    Load,
    Store,
    /// Pushes \c Position empty slots.
    Reserve,
    /// Pushes the call's references and an empty slot, and yields the old top.
    PushArguments,
    /// May move the arena.
    Grow,
  };
  Kind Is = None;
  std::optional<int64_t> Position = std::nullopt;
  /// Whether a load's or store's position counts from the present top.
  bool FromTop = false;
  const llvm::Value *Stored = nullptr;
  /// The load of the arena's address that a store relies on.
  const llvm::Value *Array = nullptr;
};

class RootStack {
public:
  RootStack(const llvm::Function &F, Strategy S, const Facts &Language);

  Access decode(const llvm::Instruction &I) const;

  /// Records that \p V is the address, or arena index, of a position.
  void define(const llvm::Value *V, int64_t Position) { Known[V] = Position; }
  std::optional<int64_t> getPosition(const llvm::Value *Address) const;
  /// \p Address as a base and a constant number of bytes.
  std::pair<const llvm::Value *, int64_t>
  split(const llvm::Value *Address) const;

  bool isEmptyWord(const llvm::Value *Stored) const;
  /// The reference that a slot roots once it holds \p Stored. This is null if
  /// the collector might not understand the slot.
  const llvm::Value *getRooted(const llvm::Value *Stored) const;

private:
  Access decodeRegister(const llvm::Instruction &I) const;
  Access decodeVariable(const llvm::Instruction &I) const;
  Access decodeArena(const llvm::Instruction &I) const;
  std::optional<int64_t> getIndex(const llvm::Value *Index) const;
  bool isStateField(const llvm::Value *Address, uint64_t Offset) const;

  const llvm::Function &F;
  Strategy S;
  const Facts &Language;
  const llvm::Value *State = nullptr;
  llvm::DenseMap<const llvm::Value *, int64_t> Known;
};

} // namespace holdfast

#endif // HOLDFAST_VERIFY_ROOTSTACK_H
