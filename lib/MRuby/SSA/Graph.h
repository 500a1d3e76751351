//===- Graph.h - The Ruby-level SSA ---------------------------------------===//
//
// One native function, with the methods and blocks inlined in it. Registers are
// values here. Wherever the function may have to hand over to the VM, a frame
// state says which value each of the VM's registers would hold.
//
//===----------------------------------------------------------------------===//

#ifndef HOLDFAST_MRUBY_SSA_GRAPH_H
#define HOLDFAST_MRUBY_SSA_GRAPH_H

#include "MRuby/Analysis/Predictions.h"
#include "abi/abi.h"

namespace holdfast::mruby {

struct Block;
struct Node;
struct Site;

enum class Op : uint8_t {
#define NODE(Name) Name,
#include "MRuby/SSA/Nodes.def"
};

enum class RuntimeFunction : uint8_t {
#define RUNTIME(Name, Symbol, Signature, Effect) Name,
#include "MRuby/SSA/RuntimeFunctions.def"
};

enum class Likelihood : uint8_t { Even, Likely, Unlikely };

/// What tells apart the frames that may see different constants at one place.
enum class ScopeKind : uint8_t { Fixed, Proc, ProcClass, FrameClass };

/// Word boxing.
namespace word {
enum : uint64_t {
  Nil = 0,
  False = 4,
  True = 12,
  Undefined = 20,
  ImmediateMask = 7,
  IntTag = 1,
  FloatTag = 2,
  FloatMask = 3,
  SymbolTag = 0x1c,
  SymbolMask = 0x1f,
  // The exponents of the exact Floats that are plainly immediate, shifted past
  // the sign.
  FirstPlainFloat = 769ULL << 53,
  PlainFloatRange = 511ULL << 53,
};

inline bool isPlainFloat(uint64_t Bits) {
  return (Bits << 1) - FirstPlainFloat < PlainFloatRange;
}
} // namespace word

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
  const Site *Guard = nullptr;
  /// The frame that made a block.
  const Frame *Home = nullptr;

  unsigned end() const { return Base + (Body ? Body->registerCount() + 2 : 5); }
  /// The frame that is not an inlined block in which this one's code is
  /// written.
  const Frame &outermostHome() const {
    return Home ? Home->outermostHome() : *this;
  }
};

/// Becomes an hf_site.
struct Site {
  const Frame *In;
  uint32_t PC;
  llvm::StringRef Name = {};
  unsigned Base = 0, Argc = 0, Flags = 0, Expect = 0, Operand = 0;
  hf_lookup Lookup = HF_LOOKUP_ANY;
  /// Replaces Operand.
  llvm::StringRef OperandName = {};
  /// A direct call's callee and the guard that admitted it, or a block's code.
  const Code *Callee = nullptr;
  const Site *Guard = nullptr;
  /// The guards that a ChooseMethod tries.
  llvm::SmallVector<const Site *, 0> Candidates = {};
  /// An object's ivars.
  llvm::SmallVector<llvm::StringRef, 0> Names = {};
  /// Addresses at which the VM enters.
  llvm::SmallVector<uint32_t, 0> Entries = {};
};

/// What a Virtual node stands for at some point.
struct VirtualObject {
  Node *Identity;
  hf_virtual_kind Kind;
  /// An object's class.
  Node *Class = nullptr;
  /// A block's code and the frame that made it; or the code with a literal.
  const Code *Body = nullptr;
  const Frame *Home = nullptr;
  /// A literal's index, or whether a range excludes its end.
  unsigned Detail = 0;
  /// Ivars or keywords in order of assignment; or elements, without names.
  llvm::SmallVector<llvm::StringRef, 0> Names = {};
  llvm::SmallVector<Node *, 4> Fields = {};

  bool isClosure() const { return Kind >= HF_VIRTUAL_BLOCK; }
  Node *field(llvm::StringRef Name) const;
};

struct FrameState {
  /// The innermost frame, and the address of its pc.
  const Frame *In;
  uint32_t PC;
  /// hf_exit_reason bits.
  uint32_t Reasons = 0;
  unsigned ResultRegister = 0;
  std::vector<std::pair<unsigned, Node *>> Slots = {};
  /// The objects that the slots reach, and the blocks that are running, each
  /// with the depth at which it is.
  std::vector<std::pair<VirtualObject, unsigned>> Objects = {};
};

struct Node {
  Op Operation;
  /// None for an address, and where there is no result. The type decides how
  /// the value is held: an Int, a Float and a Bool are not boxed.
  Type Ty;
  unsigned Id;
  llvm::SmallVector<Node *, 2> Inputs;
  int64_t Number = 0;
  llvm::StringRef Name = {};
  const Site *Where = nullptr;
  const FrameState *State = nullptr;
  /// What it is likely to be, if more is known than its type.
  const Prediction *Hint = nullptr;
  /// The instruction that it comes from.
  const Frame *In = nullptr;
  const Instruction *At = nullptr;
  /// It seldom runs, so its size matters more than its speed.
  bool IsCold = false;

  bool is(Type T) const { return type::isSubset(Ty, T); }
  bool isConstant() const { return Operation == Op::Constant; }
  bool isVirtual() const { return Operation == Op::Virtual; }
  /// The value that this one refines, or itself.
  Node *origin() {
    return Operation == Op::Refine ? Inputs[0]->origin() : this;
  }
};

struct Block {
  unsigned Id;
  std::vector<Node *> Phis = {}, Nodes = {};
  llvm::SmallVector<Block *, 2> Predecessors = {}, Successors = {};
};

/// Why something is done the slow way.
struct Remark {
  const Code *In;
  uint32_t PC;
  std::string Text;
};

/// Blocks come after those that dominate them. Constants are in no block.
struct Graph {
  const Code *Body;
  /// It is entered at loops and after suspended calls, and not at the start.
  bool Resumes;
  std::vector<Block *> Order = {};
  /// The callinfos and slots that the function needs beyond its first.
  unsigned FramesNeeded = 0, SlotsNeeded = 0;
  std::vector<Remark> Remarks = {};

  std::deque<Block> Blocks = {};
  std::deque<Node> Nodes = {};
  std::deque<Frame> Frames = {};
  std::deque<Site> Sites = {};
  std::deque<FrameState> States = {};
  std::deque<Prediction> Hints = {};

  void print(llvm::raw_ostream &OS) const;
};

struct BuildContext {
  const Layout &Facts;
  /// Of the program that is being compiled.
  const Predictions &Predicted;
  bool Inlines = true;
  bool ChecksLiveness = false;
  /// The function runs only after an exit, so it is kept small.
  bool IsFallback = false;
  /// Objects that are optimised away count towards the next collection.
  bool CountsSpared = false;
};

/// Whether \p Body has a function to enter at its start, or one that resumes.
bool hasFunction(const Code &Body, bool Resumes);

/// Every function of the program.
std::vector<std::unique_ptr<Graph>> buildGraphs(const Program &Prog,
                                                BuildContext Context);

} // namespace holdfast::mruby

#endif // HOLDFAST_MRUBY_SSA_GRAPH_H
