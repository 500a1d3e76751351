//===- Sites.h - Frames, and the places in them that nodes describe -------===//

#ifndef HOLDFAST_MRUBY_SSA_SITES_H
#define HOLDFAST_MRUBY_SSA_SITES_H

#include "MRuby/Analysis/Program.h"
#include "abi/abi.h"

namespace holdfast::mruby {

struct MethodGuard;

/// The function's own frame, or one inlined in it.
struct Frame {
  /// Null for Class#new.
  const Code *Body;
  hf_frame_kind Kind = HF_FRAME_METHOD;
  /// Null for the function's own frame.
  const Frame *Caller = nullptr;
  /// The caller's pc, as an address.
  uint32_t CallerPC = 0;
  /// The instruction that the caller is at, unless the caller is Class#new.
  const Instruction *CalledAt = nullptr;
  unsigned Depth = 0;
  /// The slot of its first register. Slots are the VM's stack, counted from the
  /// function's own frame.
  unsigned Base = 0;
  unsigned Argc = 0;
  /// What admitted a method.
  const MethodGuard *Guard = nullptr;
  /// The frame that made a block.
  const Frame *Home = nullptr;

  unsigned end() const { return Base + (Body ? Body->registerCount() + 2 : 5); }
  /// The frame that is not an inlined block in which this one's code is
  /// written.
  const Frame &outermostHome() const {
    return Home ? Home->outermostHome() : *this;
  }
  /// The callinfos beyond the function's own that a call from it needs: the
  /// callee's, and one above that tells whether the callee called back.
  unsigned framesForCall() const { return Depth + 2; }
};

/// A frame, and the address of its pc.
struct Point {
  const Frame *In;
  uint32_t PC;
};

struct CallSite {
  /// After the instruction.
  Point At;
  /// Empty if no method is looked for.
  llvm::StringRef Name;
  hf_lookup Lookup;
  /// The receiver's slot, and the count as a callinfo has it.
  unsigned Base, Argc;
  /// A handler covers it, or a block may break to it through C.
  bool IsProtected;
  bool HasBlock = false;
  /// What the VM does without a send, as in an hf_call_site.
  hf_operation Operation = HF_OP_NONE;
};

/// What a name is expected to mean for a class.
struct MethodGuard {
  Point At;
  llvm::StringRef Name;
  hf_lookup Lookup;
  hf_expectation Expect;
  /// The code, builtin or member that is expected; or else an accessor's ivar.
  unsigned Detail = 0;
  llvm::StringRef Ivar = {};
  /// The count of arguments that a builtin must accept.
  unsigned Argc = 0;
  /// The class is known well enough that it all but cannot fail.
  bool IsSure = false;
};

struct DirectCallee {
  const CallSite &Site;
  const Code &Body;
  const MethodGuard &Guard;
  /// How many optional parameters get an argument.
  unsigned Optionals;
};

struct ConstantSite {
  Point At;
  llvm::StringRef Name;
};

struct AllocationSite {
  /// The inlined frames get their callinfos if there has to be a collection.
  Point At;
  bool IsProtected;
  /// An object's ivars, or a Hash's keys.
  llvm::SmallVector<llvm::StringRef, 0> Names = {};
  /// A block's code.
  const Code *Closure = nullptr;
};

} // namespace holdfast::mruby

#endif // HOLDFAST_MRUBY_SSA_SITES_H
