//===- Stubs.h - Bytecode that enters native code -------------------------===//
//
// A stub sends a hidden method to a hidden global variable, unless that is nil,
// as it is in a state that a dump of the irep has been read into. One stub
// follows Enter; the others lie after the last instruction, where backward
// jumps and the jumps for optional arguments are sent, and jump on to the old
// target. So the old instructions move by one constant, or not at all.
//
// Where the VM has a hook, the runtime can bypass the stubs. For that, a copy
// of Enter follows the first.
//
//===----------------------------------------------------------------------===//

#ifndef HOLDFAST_MRUBY_BYTECODE_STUBS_H
#define HOLDFAST_MRUBY_BYTECODE_STUBS_H

#include "MRuby/Bytecode/Irep.h"
#include "abi/abi.h"
#include "llvm/ADT/MapVector.h"

namespace holdfast::mruby {

/// With this many, a call's slots can still be numbered in 16 bits.
constexpr unsigned MostRegisters = 0xff00;

struct StubbedIrep {
  /// What the VM runs. It has no decoded instructions and no children.
  Irep Code;
  /// How far the instructions after Enter have moved.
  uint32_t Shift = 0;
  /// The VM's pc on entry with no optional argument, and the step for each.
  uint32_t EntryPC = 0, EntryStride = 0;
  /// A Return of the register in which stubs leave their result.
  uint32_t ReturnPC = 0;
  /// For a loop's old offset, the VM's pc on entering there.
  llvm::MapVector<uint32_t, uint32_t> LoopEntries;
  /// False if the irep is too large to be stubbed, or jumps to its Enter.
  bool CanEnter = false;
  /// The offset of the copy of Enter, or 0.
  uint32_t PlainEntry = 0;
  std::vector<hf_detour> Detours;
};

StubbedIrep addStubs(const Irep &Code, bool HasHook = false);

/// The binary of \p File with stubs added to every irep.
std::string writeWithStubs(const RiteFile &File);

} // namespace holdfast::mruby

#endif // HOLDFAST_MRUBY_BYTECODE_STUBS_H
