//===- Effects.h - What a call does to mruby's values -----------*- C++ -*-===//
//
// One vocabulary describes a call of mruby's API, of a function in the module
// and of an unknown function.
//
//===----------------------------------------------------------------------===//

#ifndef HOLDFAST_MRUBYAPI_EFFECTS_H
#define HOLDFAST_MRUBYAPI_EFFECTS_H

#include "llvm/ADT/SmallVector.h"
#include "llvm/ADT/StringRef.h"
#include <optional>

namespace llvm {
class raw_ostream;
class Type;
} // namespace llvm

namespace holdfast::mrubyapi {

class ValueLocator;

/// The worst that a call may do. Each level includes those before it.
enum class Hazard {
  None,
  Raises,    ///< Collects only on the way to raising an exception.
  Mallocs,   ///< Collects if memory runs out.
  Allocates, ///< Makes an object, which may start a collection.
  RunsRuby,  ///< May also unlink any value from any shared container.
};

llvm::StringRef nameOf(Hazard H);

/// Where a value comes from, which says what keeps it alive. From Immediate to
/// Removed, a later source is the less safe.
enum class Source {
  None,       ///< Not a Ruby value.
  Immediate,  ///< Not an object.
  Stable,     ///< Kept by the caller, by the VM's stack or by a constant.
  Slot,       ///< Read from C memory, whose owner is taken to keep it.
  Fresh,      ///< In the arena, and not yet seen by Ruby code.
  Rooted,     ///< In the arena.
  Unknown,    ///< Probably in the arena.
  Element,    ///< Kept only by the container that it was read from.
  Removed,    ///< Kept by nothing.
  Argument,   ///< The call's subject itself.
  ArenaIndex, ///< A saved position of the arena.
  Local,      ///< Read back from a local variable that lives in memory.
};

/// Whether a call leaves entries in the arena.
enum class Growth {
  None,
  Sometimes, ///< On some paths through a function of the module.
  IfTrue,    ///< When it returns true.
  Always,
};

/// What a call does with an argument, or with the values that it points to.
enum Role : unsigned {
  State = 1 << 0,         ///< The mrb_state.
  UsedLate = 1 << 1,      ///< Used after the call may have collected.
  UsedAfterRuby = 1 << 2, ///< Used after Ruby code may have unlinked it.
  Kept = 1 << 3,          ///< Alive until the call returns.
  Stored = 1 << 4,        ///< Put where the collector finds it.
  Protected = 1 << 5,     ///< Put in the arena.
  Subject = 1 << 6,       ///< The container that is read, or the result.
  Unlinked = 1 << 7,      ///< A container that may lose elements.
  Key = 1 << 8,           ///< Says which element of the subject.
  RestoredTo = 1 << 9,    ///< The arena index to go back to.
  SetRooted = 1 << 10,    ///< Points to a variable that gets a safe value.
  SetUnrooted = 1 << 11,  ///< ... or a value that something else must keep.
  SetRemoved = 1 << 12,   ///< ... or a value that nothing keeps.
  Published = 1 << 13,    ///< Ruby code may get hold of it.
  Unregistered = 1 << 14, ///< No longer kept by mrb_gc_register.
  Resized = 1 << 15,      ///< An Array or String whose buffer may move.
  Refitted = 1 << 16,     ///< ... but only as it is shared or terminated.
  Sliced = 1 << 17,       ///< ... or is read at offsets that are not checked.
  Barrier = 1 << 18,      ///< An object that gets a write barrier.
  SetInArena = 1 << 19,   ///< Points to a struct that may get a new object.
  Called = 1 << 20,       ///< A function whose hazard adds to the callee's own.
};

struct Effects {
  Hazard Worst = Hazard::None;
  Growth Grows = Growth::None;
  Source Result = Source::None;
  /// The result points into the object's storage, and is not the object.
  bool Interior = false;
  /// May restore the arena to an index that was saved before the call.
  bool RestoresOuter = false;
  /// Saves an arena index that outlives the call.
  bool SavesOuter = false;
  /// May free the mrb_state.
  bool Closes = false;
  /// Even if it runs no Ruby code, it may move the VM's stack, or its frames.
  bool MovesStack = false, MovesFrames = false;
  /// The roles of each argument in the IR.
  llvm::SmallVector<unsigned, 6> Arguments;

  unsigned roles(unsigned Index) const {
    return Index < Arguments.size() ? Arguments[Index] : 0;
  }
  /// The first argument that has role \p R.
  std::optional<unsigned> find(Role R) const;
  /// Whether it may move a buffer or the VM's storage by itself.
  bool movesStorage() const {
    return find(Resized) || find(Refitted) || MovesStack || MovesFrames;
  }
  bool operator==(const Effects &Other) const;
  void print(llvm::raw_ostream &OS) const;
};

/// Whether the table of mruby's API has a row for the C function \p Name.
bool isAPI(llvm::StringRef Name, const ValueLocator &L);

/// The table's effects for a call of \p Name with IR arguments of \p Types.
Effects effectsOfAPI(llvm::StringRef Name, llvm::ArrayRef<llvm::Type *> Types,
                     const ValueLocator &L);

} // namespace holdfast::mrubyapi

#endif // HOLDFAST_MRUBYAPI_EFFECTS_H
