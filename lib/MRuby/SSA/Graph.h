//===- Graph.h - The Ruby-level SSA ---------------------------------------===//
//
// One native function, with the methods and blocks inlined in it. Registers are
// values here. Wherever the function may have to hand over to the VM, a frame
// state says which value each of the VM's registers would hold.
//
// A graph says nothing of how values are boxed or objects are laid out.
//
//===----------------------------------------------------------------------===//

#ifndef HOLDFAST_MRUBY_SSA_GRAPH_H
#define HOLDFAST_MRUBY_SSA_GRAPH_H

#include "MRuby/Analysis/Predictions.h"
#include "MRuby/SSA/Specification.h"
#include "llvm/Support/Allocator.h"

namespace holdfast::mruby {

struct Node;

/// What a Virtual node stands for at some point.
struct VirtualObject {
  Node *Identity;
  hf_virtual_kind Kind;
  /// An object's class, as a value.
  Node *Class = nullptr;
  /// A block's code and the frame that made it; or the code with a literal.
  const Code *Body = nullptr;
  const Frame *Home = nullptr;
  /// A String's index among the literals.
  unsigned Literal = 0;
  /// For a Range.
  bool ExcludesEnd = false;
  /// Ivars or keywords in order of assignment; or elements, without names.
  llvm::SmallVector<llvm::StringRef, 0> Names = {};
  llvm::SmallVector<Node *, 4> Fields = {};

  bool isClosure() const {
    return Kind == HF_VIRTUAL_BLOCK || Kind == HF_VIRTUAL_LAMBDA;
  }
  llvm::StringRef text() const { return Body->Source.Literals[Literal].Text; }
  Node *field(llvm::StringRef Name) const {
    const auto *Found = llvm::find(Names, Name);
    return Found == Names.end() ? nullptr : Fields[Found - Names.begin()];
  }
};

struct FrameState {
  /// In the innermost frame.
  Point At;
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
  /// None for an address, and where there is no result.
  Type Ty;
  unsigned Id;
  llvm::SmallVector<Node *, 2> Inputs;
  payload::Any Payload;
  const FrameState *State = nullptr;
  /// What it is likely to be, if more is known than its type.
  const Prediction *Hint = nullptr;
  /// The instruction that it comes from.
  const Frame *In = nullptr;
  const Instruction *At = nullptr;
  /// It seldom runs, so its size matters more than its speed.
  bool IsCold = false;
  /// It is a Float that must also be boxed, once, where it is made.
  bool NeedsBox = false;
  /// It is a Parameter that its register on the VM's stack holds throughout.
  bool IsSettled = false;

  const Specification &specification() const {
    return Specification::of(Operation);
  }
  /// Aborts unless \p T is the payload that Nodes.def gives the operation.
  template <typename T> const T &get() const { return std::get<T>(Payload); }
  llvm::StringRef name() const { return get<payload::Name>(); }
  unsigned slot() const { return get<payload::Slot>().Index; }
  /// Its value, if it is an IntConstant.
  std::optional<int64_t> integer() const {
    return Operation == Op::IntConstant ? std::optional(get<int64_t>())
                                        : std::nullopt;
  }

  bool is(Type T) const { return type::isSubset(Ty, T); }
  bool isConstant() const {
    return Operation == Op::AtomConstant || Operation == Op::IntConstant ||
           Operation == Op::FloatConstant || Operation == Op::Undefined;
  }
  bool isVirtual() const { return Operation == Op::Virtual; }
  /// Whether it belongs in no block, and can be used in any.
  bool floats() const {
    return isConstant() || isVirtual() || Operation == Op::Symbol;
  }
  /// The one class that it is predicted to have, or null.
  const ClassInfo *predictedClass() const {
    return Hint && !Hint->IsUnknown && Hint->Objects.size() == 1
               ? Hint->Objects[0]->Class
               : nullptr;
  }
  /// The value that this one refines, or itself.
  Node *origin() {
    return Operation == Op::Refine ? Inputs[0]->origin() : this;
  }
};

struct Block {
  unsigned Id;
  std::vector<Node *> Phis = {}, Nodes = {};
  llvm::SmallVector<Block *, 2> Predecessors = {}, Successors = {};

  auto all() const { return llvm::concat<Node *const>(Phis, Nodes); }
  void addSuccessor(Block &Next) {
    Successors.push_back(&Next);
    Next.Predecessors.push_back(this);
  }
};

enum class Slowness : uint8_t {
#define SLOWNESS(Id, Cost, Advice) Id,
#include "MRuby/SSA/Slowness.def"
};

/// Why something is done the slow way.
struct Remark {
  const Code *In;
  uint32_t PC;
  Slowness Why;
  /// How often it was in the profile, if there is one.
  uint64_t Count;
  std::string Text;
};

struct Graph {
  Graph(const Code &Body, bool Resumes) : Body(Body), Resumes(Resumes) {}

  const Code &Body;
  /// It is entered at loops and after suspended calls, and not at the start.
  const bool Resumes;
  /// The callinfos and slots that the function needs beyond its first.
  unsigned FramesNeeded = 0, SlotsNeeded = 0;
  /// How many of the function's own registers are stored when assigned: all its
  /// variables if it may have an environment, and else none.
  unsigned StoredRegisters = 0;
  /// The parameters, or variables of a function that resumes, that keep the
  /// value that they had on entry.
  llvm::BitVector Unassigned;
  /// It is left to the VM if its self is an immediate.
  bool NeedsObject = false;
  /// It makes a call on a path that is not cold.
  bool MakesCalls = false;
  /// Its loops and calls ask whether the VM is wanted.
  bool Polls = false;
  /// Its size matters more than its speed.
  bool SavesSpace = false;
  std::vector<Remark> Remarks;

  /// The entry is first, and each comes after those that dominate it.
  std::deque<Block> Blocks;
  /// By Id. Some are in no block, and unused.
  std::deque<Node> Nodes;

  // What the nodes point to.
  std::deque<Frame> Frames;
  std::deque<FrameState> States;
  std::deque<Prediction> Hints;
  std::deque<CallSite> Calls;
  std::deque<DirectCallee> Callees;
  std::deque<MethodGuard> Guards;
  std::deque<ConstantSite> Constants;
  std::deque<AllocationSite> Allocations;
  llvm::BumpPtrAllocator Lists;

  /// The node is in no block yet.
  Node *createNode(Op Operation, Type Ty, llvm::ArrayRef<Node *> Inputs = {},
                   payload::Any Payload = {}) {
    return &Nodes.emplace_back(Node{Operation, Ty, unsigned(Nodes.size()),
                                    llvm::SmallVector<Node *, 2>(Inputs),
                                    Payload});
  }
  Block &createBlock() {
    return Blocks.emplace_back(Block{unsigned(Blocks.size())});
  }
  void needSlots(unsigned Count) { SlotsNeeded = std::max(SlotsNeeded, Count); }
  void needFrames(unsigned Count) {
    FramesNeeded = std::max(FramesNeeded, Count);
  }
  /// Such as "function area shapes.rb:12".
  std::string title() const {
    return ((Resumes ? "resumption of " : "function ") +
            (Body.Name.empty() ? "block" : Body.Name) + " " +
            Body.describePlace(0))
        .str();
  }
};

} // namespace holdfast::mruby

#endif // HOLDFAST_MRUBY_SSA_GRAPH_H
