//===- Contract.h - What a front end tells Holdfast -----------------------===//
//
// The names that make up the IR contract, and helpers that write them. A front
// end needs no other header. docs/plugin.md describes the contract in full.
//
//===----------------------------------------------------------------------===//

#ifndef HOLDFAST_IR_CONTRACT_H
#define HOLDFAST_IR_CONTRACT_H

#include "llvm/IR/IRBuilder.h"
#include "llvm/Support/Error.h"
#include <optional>
#include <string>

namespace holdfast {

/// A reference is a pointer in this address space. It may hold an immediate.
inline constexpr unsigned ReferenceAddressSpace = 1;

llvm::PointerType *getReferenceType(llvm::LLVMContext &Context);
bool isReference(const llvm::Type *Ty);
/// Whether \p Ty is a reference, or an aggregate or vector with one inside.
bool holdsReference(const llvm::Type *Ty);

bool holdsPointer(const llvm::Type *Ty);

/// Whether \p I loads those lanes of a vector that a mask selects.
bool isMaskedLoad(const llvm::Instruction &I);
/// Whether all that \p I takes from an integer is a tag, or whether it equals a
/// constant. Neither changes when an object moves.
bool readsOnlyTag(const llvm::Instruction &I);
bool isUsedOnlyForTag(const llvm::Value &Word);

enum class Strategy { Shadow, Statepoint, Arena };

/// The name for \c Function::setGC.
llvm::StringRef getStrategyName(Strategy S);
std::optional<Strategy> parseStrategy(llvm::StringRef Name);
/// The strategy that \p F asks for, if it is one of Holdfast's.
std::optional<Strategy> getStrategy(const llvm::Function &F);

/// String attributes. Each goes on a function or a call, unless noted.
namespace attr {
/// The callee never collects, and leaves the arena's index alone.
inline constexpr llvm::StringLiteral Leaf = "gc-leaf-function";
/// On a definition: it may collect, though no call in it says so.
inline constexpr llvm::StringLiteral Collects = "holdfast-collects";
/// On a parameter: the state that holds the arena.
inline constexpr llvm::StringLiteral State = "holdfast-state";
/// Arena, on a parameter: the function keeps it alive by some other means.
inline constexpr llvm::StringLiteral Rooted = "holdfast-rooted";
/// Arena: the callee roots its own arguments.
inline constexpr llvm::StringLiteral CalleeRoots = "holdfast-callee-roots";
/// Arena: the callee leaves the index as it found it.
inline constexpr llvm::StringLiteral ArenaNeutral = "holdfast-arena-neutral";
/// On a definition: a helper that is inlined only after roots are placed and
/// verified, so that its body may hold references as integers.
inline constexpr llvm::StringLiteral InlineLate = "holdfast-inline-late";
/// On a definition: polls are to be put in it. This is removed once they are.
inline constexpr llvm::StringLiteral Polls = "holdfast-polls";
/// The call always gives the thread a chance to stop, as a poll does.
inline constexpr llvm::StringLiteral Polling = "holdfast-polling";
/// The result is a new object, of the kind that barriers take for fresh.
inline constexpr llvm::StringLiteral Allocator = "holdfast-allocator";
/// On a function, `void (object, field, value)` or `value (object, field)`,
/// that makes an access. The value lists when the access alone will do.
inline constexpr llvm::StringLiteral WriteBarrier = "holdfast-write-barrier";
inline constexpr llvm::StringLiteral ReadBarrier = "holdfast-read-barrier";
} // namespace attr

/// Whether \p V is a parameter with the attribute \c attr::Rooted.
bool isRootedElsewhere(const llvm::Value &V);

/// What the attribute of a barrier says.
struct Barrier {
  bool Writes = false;
  /// It is needless if the object was allocated since the last safepoint.
  bool SkipsFresh = false;
  /// It is needless if the value to be written is null or an immediate.
  bool SkipsImmediate = false;
  /// A word in the list that is neither "fresh" nor "immediate".
  llvm::StringRef Unknown;
};
std::optional<Barrier> getBarrier(const llvm::Function &F);

/// The facts of a language, which a module carries as module flags.
struct Facts {
  /// The word in a shadow-stack slot that roots nothing.
  uint64_t EmptySlot = 0;
  /// Gives each reference a shadow-stack slot of its own, and keeps it there.
  bool FixedHomes = false;
  /// A promise that no test decides whether a word is a reference: memory that
  /// is loaded as one always holds a whole one, a derived pointer is never
  /// handed over as one, and an undefined one is never used.
  bool NoUnions = false;
  /// A promise that an integer made from a reference is not used as an address
  /// after a safepoint.
  bool NoAddressBits = false;
  /// The variables that hold the root area's top and end. An empty name stands
  /// for the runtime's thread-local. Any other is an ordinary global, unless
  /// the module declares it otherwise.
  std::string RootTop;
  std::string RootEnd;
  /// `void ()`, called when a frame does not fit. It must not return.
  std::string RootOverflow = "holdfast_root_overflow";

  /// A poll reads the byte \c PollFlag, and unless it is zero calls \c Poll, a
  /// `void ()` that may collect.
  std::string PollFlag = "holdfast_stop_requested";
  std::string Poll = "holdfast_poll";

  /// A word with any of these bits set is an immediate.
  uint64_t ImmediateMask = 7;
  /// Byte offsets in the state: the arena's address, i32 index and capacity.
  uint64_t ArenaBaseOffset = 216;
  uint64_t ArenaIndexOffset = 228;
  uint64_t ArenaCapacityOffset = 224;
  /// `void (ptr state, i32 capacity)` makes the arena at least that large. It
  /// must not collect.
  std::string ArenaGrow = "holdfast_arena_grow";

  static llvm::Expected<Facts> read(const llvm::Module &M);
  void write(llvm::Module &M) const;
};

/// Makes a known immediate from \p Word, an i64 that is already tagged.
llvm::Value *createBox(llvm::IRBuilderBase &B, llvm::Value *Word);
/// Compares two references, in a way that cannot sink below a safepoint.
llvm::Value *createSame(llvm::IRBuilderBase &B, llvm::Value *Left,
                        llvm::Value *Right);
/// Makes a whole reference from \p Address, a plain pointer, whatever that was
/// derived from.
llvm::Value *createNewObject(llvm::IRBuilderBase &B, llvm::Value *Address);
/// Keeps \p Reference alive up to this point.
void createKeepAlive(llvm::IRBuilderBase &B, llvm::Value *Reference);
/// The top of the shadow stack, as an argument for a call that may collect.
llvm::Value *createRootTop(llvm::IRBuilderBase &B);
/// Moves the shadow stack to \p Top, in a function that has no roots itself.
void createSetRootTop(llvm::IRBuilderBase &B, llvm::Value *Top);

} // namespace holdfast

#endif // HOLDFAST_IR_CONTRACT_H
