//===- Lowered.h - The vocabulary of lowered IR ---------------------------===//
//
// What the lowerings write and the verifier reads. It says how a root looks,
// and nothing about where one belongs.
//
//===----------------------------------------------------------------------===//

#ifndef HOLDFAST_IR_LOWERED_H
#define HOLDFAST_IR_LOWERED_H

#include "IR/Contract.h"
#include "llvm/IR/DataLayout.h"

namespace holdfast {

inline constexpr unsigned SlotSize = 8;

/// A function attribute, whose value is the strategy that has been applied.
inline constexpr llvm::StringLiteral LoweredAttr = "holdfast-lowered";
std::optional<Strategy> getLoweredStrategy(const llvm::Function &F);

/// Metadata on a root's stores and reloads: one number for each value.
inline constexpr llvm::StringLiteral RootMetadata = "holdfast.root";
/// Metadata on the inttoptr that holdfast.box becomes.
inline constexpr llvm::StringLiteral ImmediateMetadata = "holdfast.immediate";
/// Metadata on the stores that empty an alloca, outside its lifetime.
inline constexpr llvm::StringLiteral ReleasedMetadata = "holdfast.released";

/// Metadata on an arena function whose state has become a constant.
inline constexpr llvm::StringLiteral StateMetadata = "holdfast.state";

/// The variables that hold the shadow stack's top and end.
llvm::StringRef getRootTopName(const Facts &Language);
llvm::StringRef getRootEndName(const Facts &Language);
/// Whether \p F finds the top in the target's register, not in a variable.
bool keepsTopInRegister(const llvm::Function &F);
/// A function attribute that says so, once graalcc has had to be replaced.
inline constexpr llvm::StringLiteral InRegisterAttr =
    "holdfast-top-in-register";

/// The ways in which code touches that register. All are inline assembly,
/// because LLVM moves its own reads of a reserved register across writes to it.
/// An offset is a constant number of bytes from the top, and is the first
/// operand.
enum class RegisterOp {
  Address, ///< (offset) -> ptr
  Adjust,  ///< (offset)
  Write,   ///< (ptr)
  Load,    ///< (offset) -> reference
  Store,   ///< (offset, word)
};

llvm::CallInst *createRegisterOp(llvm::IRBuilderBase &B, RegisterOp Op,
                                 llvm::ArrayRef<llvm::Value *> Operands);
std::optional<RegisterOp> getRegisterOp(const llvm::Instruction &I);

/// The prefix of the functions that put the top into the register for a call.
inline constexpr llvm::StringLiteral TrampolineName = "holdfast.enter";

/// The functions that the arena lowering adds to a module. None collects.
namespace helper {
/// `void (state, i32 capacity)` grows the arena.
inline constexpr llvm::StringLiteral Grow = "holdfast.arena.grow";
/// `void (state, i32 count)` pushes empty slots.
inline constexpr llvm::StringLiteral Reserve = "holdfast.arena.reserve";
/// The prefix of `i32 (state, reference...)`, which pushes its arguments and
/// one empty slot, and returns the old index.
inline constexpr llvm::StringLiteral Push = "holdfast.arena.push.";
} // namespace helper

/// Evenly spaced references in an object in memory. Distances are in bytes.
struct FieldRun {
  uint64_t Offset;
  uint64_t Count;
  uint64_t Stride;

  bool hasFieldAt(uint64_t Place) const {
    return (Place - Offset) % Stride == 0 && (Place - Offset) / Stride < Count;
  }
};

llvm::SmallVector<FieldRun, 1> getFieldRuns(llvm::Type *Ty,
                                            const llvm::DataLayout &DL);
/// Where the references are in \p Alloca, whose size must be a constant.
llvm::SmallVector<FieldRun, 1> getFieldRuns(const llvm::AllocaInst &Alloca);

/// The prefix of the type of an alloca that holds an llvm.gcroot slot and its
/// metadata. The collector is shown all of it.
inline constexpr llvm::StringLiteral DescribedRootName = "holdfast.described";

/// On the shadow stack, a run is three slots: the first's own address, which no
/// reference can equal; the run's address; and `Stride << 32 | Count`.
inline constexpr unsigned SlotsPerRun = 3;
/// In a statepoint's "deopt" bundle, a run is its alloca and its three numbers.
inline constexpr unsigned OperandsPerRun = 4;

} // namespace holdfast

#endif // HOLDFAST_IR_LOWERED_H
