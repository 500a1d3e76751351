//===- Builder.h - Building the SSA from bytecode -------------------------===//
//
// The builder interprets bytecode over nodes. It folds what is known, inlines
// as it goes, and puts off allocating an object until something could see it.
//
// It is optimistic: a loop changes nothing, a block never escapes, a call is
// worth inlining. When that proves wrong it records a decision and, at the end,
// starts again. Decisions only ever retreat, so a pass comes that makes none.
//
//===----------------------------------------------------------------------===//

#ifndef HOLDFAST_MRUBY_SSA_BUILDER_H
#define HOLDFAST_MRUBY_SSA_BUILDER_H

#include "MRuby/SSA/Graph.h"
#include "llvm/ADT/DenseSet.h"
#include <map>

namespace holdfast::mruby {

/// Names an instruction of one inlined frame, the same way in every pass.
using Place = std::pair<unsigned, const Instruction *>;

/// What earlier passes have learned.
struct Decisions {
  struct LoopSlot {
    /// What a phi for the slot may hold, or None if the loop leaves it alone.
    Type Ty = type::None;
    /// The value on entry is guarded to be of that type.
    bool IsGuarded = false;
    /// What the back edges are predicted to bring.
    Prediction Hint;
  };

  /// Numbers the inlined frames by the call that makes each and its code.
  llvm::DenseMap<std::pair<Place, const Code *>, unsigned> Paths;
  std::map<Place, std::vector<LoopSlot>> Loops;
  /// Blocks that are allocated on some path, and those that are never inlined.
  llvm::DenseSet<Place> RealBlocks, CalledBlocks;
  /// Calls that inline nothing, and callees that are not worth it at a call.
  llvm::DenseSet<Place> RealCalls;
  llvm::DenseSet<std::pair<Place, const Code *>> RealCallees;
};

/// What is known at a point of the function.
struct State {
  /// Null where nothing can reach.
  Block *At = nullptr;
  /// Null for a slot that is dead, or that lives on the VM's stack.
  std::vector<Node *> Slots;
  llvm::SmallVector<VirtualObject, 0> Objects;
  /// The objects allocated during the current instruction, which may still name
  /// them as virtual.
  llvm::SmallVector<std::pair<const Node *, Node *>, 0> Allocated;
  /// The state before the current instruction, once a guard has needed it.
  FrameState *Before = nullptr;
  bool IsCold = false;

  explicit operator bool() const { return At; }
  VirtualObject *find(const Node *Identity);
};

class Builder {
public:
  Builder(Graph &G, const BuildContext &Context, Decisions &Decided)
      : G(G), Context(Context), Facts(Context.Facts),
        Predicted(Context.Predicted), Model(Predicted.classes()),
        Decided(Decided) {}

  /// Returns false if the graph is to be thrown away.
  bool build();

private:
  /// A frame while its code is being interpreted.
  struct Activation {
    const Frame &F;
    Activation *Caller = nullptr;
    unsigned Path = 0;
    /// The call that made it.
    Place Call = {};
    /// A block's closure.
    const Node *Closure = nullptr;
    /// The slots below its own that are live while it runs.
    llvm::BitVector CallerLive = {};
    const Instruction *At = nullptr;
    /// For each basic block, the states waiting to enter it, and a loop
    /// header's state once it has been entered.
    std::vector<std::vector<State>> Waiting = {};
    std::vector<State> Headers = {};
    llvm::BitVector Done = {};
    std::vector<State> Returns = {};
    bool MakesCalls = false;
  };

  /// A send, whose receiver, arguments, keywords and block are in the slots
  /// from Base on, as the VM would pass them.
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
    unsigned argc() const {
      return Count | (HasKeywords ? PackedCount << 4 : 0);
    }
  };

  /// The fast ways of doing one instruction. Each starts from the states in
  /// which those before it did not apply, and leaves its result in one slot.
  struct Attempts {
    /// Nothing else is expected, so the last way exits when it does not apply.
    bool IsCertain;
    bool IsLast = true;
    std::vector<State> Failed = {}, Finished = {};

    bool exits() const { return IsCertain && IsLast; }
  };

  // Builder.cpp: nodes, and paths that split and join.
  Node *create(Op Operation, Type Ty, llvm::ArrayRef<Node *> Inputs = {},
               int64_t Number = 0);
  Node *add(Op Operation, Type Ty, llvm::ArrayRef<Node *> Inputs = {},
            int64_t Number = 0);
  Node *add(Op Operation, Type Ty, llvm::ArrayRef<Node *> Inputs,
            const Site &Where);
  Node *addNamed(Op Operation, llvm::ArrayRef<Node *> Inputs,
                 llvm::StringRef Name);
  Node *addChecked(Op Operation, Type Ty, llvm::ArrayRef<Node *> Inputs,
                   hf_exit_reason Reason);
  Node *runtime(RuntimeFunction Function, Type Ty,
                llvm::ArrayRef<Node *> Inputs, const Site *Where = nullptr);
  Node *constant(Type Ty, uint64_t Word);
  Node *nil() { return constant(type::Nil, word::Nil); }
  Node *boolean(bool Value);
  Node *integer(int64_t Value);
  Node *floating(double Value);
  Node *symbol(llvm::StringRef Name);
  Node *negate(Node *Condition);
  Node *hasType(Node *Value, Type Ty);
  Node *refine(Node *Value, Type Ty);
  Node *&slot(unsigned Index);
  void replace(State &In, const Node *Old, Node *New);
  Site &site(llvm::StringRef Name = {});
  Place here() const { return {Top->Path, Top->At}; }
  void remark(const llvm::Twine &Text);

  Prediction hint(const Node *Value) const;
  Node *predict(Node *Value, const Prediction &Hint);
  Type guess(const Node *Value) const;

  Block *newBlock();
  void jump(State &From, Block *To);
  /// Goes on where \p Condition holds, and returns the state where it does not.
  State branch(Node *Condition, Likelihood Chance = Likelihood::Even);
  void merge(std::vector<State> Incoming);
  Node *mergeValues(llvm::ArrayRef<Node *> Values, Block *At);
  void agreeOnObjects(std::vector<State> &Incoming);
  /// Splits on \p Condition, and merges the values of the two sides.
  Node *choose(Node *Condition, Likelihood Chance,
               llvm::function_ref<Node *()> Then,
               llvm::function_ref<Node *()> Else);

  bool require(Attempts &Ways, Node *Condition,
               hf_exit_reason Reason = HF_EXIT_TYPE);
  Node *require(Attempts &Ways, Node *Value, Type Ty);
  void succeed(Attempts &Ways, unsigned Slot, Node *Result);
  bool nextWay(Attempts &Ways);
  void finish(Attempts &Ways, llvm::function_ref<void()> Otherwise);

  // BuildStates.cpp: liveness, frame states and exits.
  llvm::BitVector liveSlots(const Activation &A,
                            const llvm::BitVector &Registers) const;
  llvm::BitVector liveDuringCall(unsigned Base) const;
  llvm::SmallVector<const Node *> reachObjects(const Activation &A,
                                               const llvm::BitVector &Live);
  void prune(const Activation &A, const llvm::BitVector &Live);
  FrameState &frameState(const llvm::BitVector &Live, uint32_t PC);
  FrameState &stateBefore(hf_exit_reason Reason);
  void guard(Node *Condition, hf_exit_reason Reason);
  void exit(hf_exit_reason Reason);
  void exitWith(const FrameState &With);
  void exitAt(Activation &A, const Instruction &I, hf_exit_reason Reason);

  // BuildFlow.cpp: frames, basic blocks and loops.
  void chooseStoredRegisters();
  void settleRegisters();
  void enterFunction();
  void resumeFunction();
  void resumeAt(unsigned Index);
  bool isLeftToVM(const Activation &A, unsigned Index) const;
  void interpret(Activation &A);
  void goTo(Activation &A, unsigned Index);
  void goToPC(uint32_t PC) { goTo(*Top, Top->F.Body->flow().blockAt(PC)); }
  void openLoop(Activation &A, unsigned Index);
  void closeLoop(Activation &A, unsigned Index);
  bool isUnchanged(State &Header, Node *Before, Node *After,
                   unsigned Depth = 0);
  void conditionalJump(const Instruction &I);
  void returnFrom(Activation &A, Node *Value);
  bool leavesEnsure(const Activation &Outermost) const;
  Activation &activationOf(const Frame &F) const;
  void leaveBlock(const Instruction &I);

  // BuildInstructions.cpp.
  void translate(const Instruction &I);
  Node *evaluate(const Instruction &I);
  Node *loadLiteral(const Instruction &I);
  Node *makeString(const Instruction &I);
  Node *rescue(const Instruction &I);
  Node *keyword(const Instruction &I);
  Node *methodRegister(MethodParameters Method, unsigned Register);
  void argumentArray(const Instruction &I);
  void raiseIf(const Instruction &I);

  // BuildVariables.cpp.
  /// Whether other code may assign a slot, which is then always loaded.
  bool isShared(unsigned Slot) const { return Slot && Slot < Stored; }
  Node *read(const Frame &F, unsigned Register);
  void write(const Frame &F, unsigned Register, Node *Value);
  Node *read(unsigned Register) { return read(Top->F, Register); }
  void write(unsigned Register, Node *Value) { write(Top->F, Register, Value); }
  Node *readUpvar(unsigned Level, unsigned Register);
  void writeUpvar(unsigned Level, unsigned Register, Node *Value);
  Node *readIvar(Node *Object, llvm::StringRef Name);
  void writeIvar(Node *Object, llvm::StringRef Name, Node *Value, bool MayAdd);
  void writeGlobal(llvm::StringRef Name, Node *Value);
  Node *readConstant(llvm::StringRef Name, Node *Module);

  // BuildObjects.cpp: literals, and objects that are not yet allocated.
  void spare(unsigned Objects);
  Site &allocationSite();
  Node *mayRunOut(Node *Allocation);
  Node *makeVirtual(Type Ty, VirtualObject Object);
  VirtualObject *virtualOf(const Node *Value, hf_virtual_kind Kind);
  Node *real(Node *Value);
  Node *allocate(const VirtualObject &Object);
  bool reaches(llvm::ArrayRef<Node *> Values, const Node *Target);
  Node *breakCycle(VirtualObject Container);
  Node *allocateClosure(const VirtualObject &Closure, Site &Where);
  Node *makeClosure(const Instruction &I);
  Node *makeArray(llvm::ArrayRef<Node *> Elements);
  Node *makeHash(unsigned FirstSlot, unsigned Pairs, Node *Into = nullptr);
  Node *makeRange(const Instruction &I);
  Node *concatArrays(Node *Left, Node *Right);
  Node *arrayLength(Node *Array);
  Node *arrayGet(Node *Array, Node *Index);
  Node *destructure(Node *Value, unsigned Index);
  void splitArray(const Instruction &I);
  Node *appendString(Node *String, Node *Part);
  std::pair<Node *, Node *> literalBytes(const VirtualObject &String);
  const Prediction *elementHint(const Node *Container);

  // BuildOperators.cpp.
  bool isPlainInstance(const Node *Value) const;
  void binaryOperator(const Instruction &I);
  bool mayBeOverloaded(llvm::StringRef Name, Node *Left, Node *Right);
  Node *integerOperator(Opcode Operator, Node *Left, Node *Right);
  Node *newFloat(Op Operation, llvm::ArrayRef<Node *> Inputs,
                 int64_t Number = 0);
  Node *floatOperator(Opcode Operator, Node *Left, Node *Right);
  Node *compareInts(unsigned Predicate, Node *Left, Node *Right);
  Node *toFloat(Attempts &Ways, Node *Value);
  void numericWays(Attempts &Ways, Opcode Operator, unsigned Base);
  void equalityWays(Attempts &Ways, const Call &C);
  Node *same(Node *Left, Node *Right);
  void index(const Instruction &I);
  void setIndex(const Call &C);
  Node *requireArray(Attempts &Ways, Node *Value);
  /// As Integer#<=> compares.
  Node *compareAsMethod(unsigned Predicate, Node *Left, Node *Right);

  // BuildDispatch.cpp: finding the method that a call reaches.
  void send(const Call &C);
  Dispatch dispatch(const Call &C);
  Node *coreClass(Type Ty);
  Node *classOf(Node *Value);
  Site &expectation(llvm::StringRef Name, hf_expectation Expect,
                    unsigned Operand, llvm::StringRef OperandName = {});
  Site &expectation(const Call &C, const MethodInfo &Method);
  Node *checkMethod(Node *Class, llvm::StringRef Name, hf_expectation Expect,
                    unsigned Operand = 0);
  void tryIterator(const Call &C, Type Kind, const MethodInfo &Method);
  bool hasOneClass(const Node *Value) const;
  Node *receiverClass(Attempts &Ways, const Call &C);
  bool canCall(const Call &C, const MethodInfo &Method);
  void callMethod(Attempts &Ways, const Call &C, const MethodInfo &Method);
  bool callOneOf(const Call &C, llvm::ArrayRef<const MethodInfo *> Methods);
  void callAdmitted(const Call &C, const MethodInfo &Method, const Site &Guard,
                    bool Inlines);
  Node *access(const Call &C, const MethodInfo &Accessor);

  // BuildCalls.cpp: a call's operands, and real calls.
  void sendInstruction(const Instruction &I);
  void spreadArguments(Call &C);
  bool canCallDirectly(const Call &C, const Code &Callee);
  void callDirectly(const Call &C, const Code &Callee, const Site &Guard);
  bool yieldsFiber(const Call &C) const;
  void sendGenerically(const Call &C);
  bool isProtected() const;
  bool canCatch(const Activation &A) const;
  Site &callSite(const Call &C);
  llvm::SmallVector<Node *, 4> passRegisters(unsigned Base, unsigned Count);
  Node *afterCall(Node *Result, unsigned Base, bool MayExit = true);
  void storeSearchedRegisters();
  void checkAlive(unsigned Base);
  Node *operate(hf_operation Operation, Type Ty,
                llvm::ArrayRef<Node *> Operands);

  // BuildInlining.cpp.
  bool canBind(const Call &C, const Code &Callee, bool IsStrict);
  bool shouldInline(const Call &C, const Code &Callee);
  unsigned bind(const Call &C, const Code &Callee, bool IsStrict);
  unsigned place(const Call &C, const Code &Callee, unsigned First,
                 unsigned Count);
  bool passesObjects(const Call &C);
  unsigned loopDepth() const;
  size_t size() const { return G.Nodes.size() - FreeNodes; }
  Activation pushFrame(Frame Callee, unsigned Base);
  void inlineFrame(const Call &C, Frame Callee, const Node *Closure = nullptr);
  bool callClosure(const Call &C);
  bool instantiate(const Call &C);

  // BuildBuiltins.cpp.
  bool callBuiltin(const Call &C);
  Node *builtin(Attempts &Ways, hf_builtin Which, const Call &C);
  Node *numericBuiltin(Attempts &Ways, hf_builtin Which, Node *Self,
                       Node *Argument);
  Node *containerBuiltin(Attempts &Ways, hf_builtin Which, const Call &C);
  Node *checkBuiltin(Node *Value, llvm::StringRef Name, hf_builtin Which,
                     unsigned Count);
  Node *isA(Attempts &Ways, Node *Value, Node *Module);
  Node *blockGiven();
  bool caseEqual(const Call &C);

  Graph &G;
  const BuildContext &Context;
  const Layout &Facts;
  const Predictions &Predicted;
  const Classes &Model;
  Decisions &Decided;
  bool MustRestart = false;

  State S;
  Activation *Top = nullptr;
  /// How many of the function's own registers are stored when assigned: all its
  /// variables if it may have an environment, and else none.
  unsigned Stored = 0;
  /// The values of its variables on entry, unless it resumes, and those
  /// variables that are never assigned.
  llvm::SmallVector<Node *> Parameters;
  llvm::BitVector Unchanged;
  unsigned Loops = 0;
  /// Nodes that cost too little to count against inlining.
  size_t FreeNodes = 0;
  std::map<std::pair<Type, uint64_t>, Node *> Constants;
  /// Where each virtual closure was made, and how often it has been inlined.
  llvm::DenseMap<const Node *, std::pair<Place, unsigned>> Closures;
  /// The call that made each inlined frame, and its closure if it is a block.
  llvm::DenseMap<const Frame *, std::pair<Place, const Node *>> Makers;
};

} // namespace holdfast::mruby

#endif // HOLDFAST_MRUBY_SSA_BUILDER_H
