//===- BasicBlocks.h - Control flow and liveness of bytecode --------------===//

#ifndef HOLDFAST_MRUBY_ANALYSIS_BASICBLOCKS_H
#define HOLDFAST_MRUBY_ANALYSIS_BASICBLOCKS_H

#include "MRuby/Bytecode/Irep.h"
#include "llvm/ADT/BitVector.h"

namespace holdfast::mruby {

struct Code;

/// A C function may search every frame's receiver and first argument, to see
/// whether the same method is already running on the same objects.
constexpr unsigned SearchedRegisters = 2;

/// The basic blocks of an irep, and the registers that are live in them.
class BasicBlocks {
public:
  struct Block {
    /// Indices of instructions.
    unsigned Begin, End;
    /// Includes the handler that covers the block.
    llvm::SmallVector<unsigned, 2> Successors;
    bool IsLoopHeader = false;
    /// How many targets of backward jumps it lies after, and before the jump.
    unsigned LoopDepth = 0;
  };

  explicit BasicBlocks(const Code &C);

  const Block &block(unsigned Index) const { return Blocks[Index]; }
  unsigned size() const { return Blocks.size(); }
  /// The reachable blocks, in reverse post-order.
  llvm::ArrayRef<unsigned> order() const { return Order; }
  unsigned blockAt(uint32_t PC) const { return BlockOf[Source.indexAt(PC)]; }
  unsigned loopDepth(const Instruction &I) const {
    return Blocks[BlockOf[&I - Source.Instructions.data()]].LoopDepth;
  }
  llvm::ArrayRef<Instruction> instructions(unsigned Index) const {
    return llvm::ArrayRef(Source.Instructions)
        .slice(Blocks[Index].Begin, Blocks[Index].End - Blocks[Index].Begin);
  }

  /// Making a block reads what it captures; running it does not count here.
  const llvm::BitVector &liveBefore(const Instruction &I) const {
    return Live[&I - Source.Instructions.data()];
  }
  /// What is read after \p I, which must fall through, or by its handler.
  llvm::BitVector liveAfter(const Instruction &I) const;

private:
  void findBlocks(const Code &C);
  void findLoopDepths();
  void findOrder();
  void findLiveness(const Code &C);

  const Irep &Source;
  std::vector<Block> Blocks;
  std::vector<unsigned> BlockOf, Order;
  std::vector<llvm::BitVector> Live;
};

} // namespace holdfast::mruby

#endif // HOLDFAST_MRUBY_ANALYSIS_BASICBLOCKS_H
