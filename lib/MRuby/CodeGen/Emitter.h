//===- Emitter.h - From the Ruby-level SSA to LLVM IR ---------------------===//
//
// A Ruby value is a reference, and the plugin roots it. A value that is known
// to be a Float is a double, a boolean is an i1, and an Integer is twice its
// value, which overflows exactly when the word would.
//
//===----------------------------------------------------------------------===//

#ifndef HOLDFAST_MRUBY_CODEGEN_EMITTER_H
#define HOLDFAST_MRUBY_CODEGEN_EMITTER_H

#include "MRuby/CodeGen/Descriptors.h"
#include "MRuby/CodeGen/Lines.h"
#include "MRuby/CodeGen/Objects.h"

namespace holdfast::mruby {

/// The symbols by which the modules of one program refer to one another.
class Linkage {
public:
  Linkage(llvm::StringRef Prefix, const Classes &Model)
      : Prefix(Prefix), Model(Model) {}

  llvm::Function *function(llvm::Module &M, const Code &Body,
                           bool Resumes) const;
  llvm::GlobalVariable *data(llvm::Module &M, llvm::StringRef Name,
                             bool OfCore = false) const;

  static constexpr llvm::StringLiteral CorePrefix = "holdfast_core";

private:
  llvm::StringRef Prefix;
  const Classes &Model;
};

/// Emits one function.
class Emitter {
public:
  Emitter(const Graph &G, ObjectBuilder &B, Descriptors &Tables,
          const Linkage &Symbols, Lines &Debug, bool StressesExits)
      : G(G), B(B), Facts(B.Facts), Tables(Tables), Symbols(Symbols),
        Debug(Debug), StressesExits(StressesExits) {}

  void emit();

private:
  using Value = llvm::Value;
  using BasicBlock = llvm::BasicBlock;

  // Emitter.cpp: values, blocks and exits.
  llvm::Type *representation(Type Ty) const;
  /// The node's value, held as one of type \p As is.
  Value *get(const Node *N, Type As);
  Value *get(const Node *N) { return get(N, N->Ty); }
  Value *boxed(const Node *N) { return get(N, type::Any); }
  Value *word(const Node *N);
  Value *unbox(Value *Word, Type Ty);
  Value *hasType(const Node *N, Type Ty);
  Value *same(const Node *Left, const Node *Right);
  Value *descriptor(uint32_t Index);
  Value *bytecode(uint32_t Address);
  BasicBlock *exitTo(const FrameState &State);
  void guard(Value *Condition, const Node &N) {
    B.expect(Condition, exitTo(*N.State));
  }
  void maybeExit(const Node &N);
  void emitBlock(const Block &From);
  void emitTerminator(const Node &N, const Block &From);
  Value *emitNode(const Node &N);

  // EmitNumbers.cpp.
  Value *emitNumeric(const Node &N);
  Value *checked(llvm::Intrinsic::ID Operation, Value *Left, Value *Right,
                 const Node &N);
  Value *divide(const Node &N);
  Value *shift(const Node &N);
  Value *floatToInt(const Node &N);
  Value *floatBinary(const Node &N);
  Value *floatFunction(const Node &N);
  Value *dropLowBits(Value *Float);
  void findBoxedFloats();
  /// Whether it is an exact Float that has been given no box.
  bool isUnboxed(const Node *N) const {
    return Facts.HasExactFloats && N->Ty == type::Float && !Boxes.contains(N);
  }
  Value *makeBox(const Node &N);
  /// An Int's true value.
  Value *halve(const Node *N);

  // EmitObjects.cpp.
  Value *emitAccess(const Node &N);
  Value *variableAddress(const Node &N, Value *Holder, Value *Table);
  void storeInto(Value *Address, const Node *Stored, Value *Holder,
                 llvm::MDNode *Tag);
  Value *arrayGet(const Node &N);
  void arrayStore(const Node &N);
  std::pair<Value *, Value *> stringBounds(Value *String);
  Value *newArray(const Node &N);
  Value *newHash(const Node &N);
  Value *newObject(const Node &N);

  // EmitCalls.cpp: the VM's frames, and calls.
  Value *shared();
  Value *callInfo();
  Value *registerAddress(unsigned Slot);
  BasicBlock *leaveToVM(Value *Where);
  void emitEntry();
  Value *environment(unsigned Level);
  Value *scope(ScopeKind Kind);
  Value *atEntry(llvm::function_ref<Value *()> Compute);
  Value *allocate(const Node &N, llvm::StringRef Name, llvm::Type *Result,
                  llvm::ArrayRef<Value *> Arguments, llvm::MDNode *Touches);
  Value *callRuntime(const Node &N);
  void writeCallInfo(Value *CallInfo, unsigned Argc, const Site *Guard,
                     Value *Stack);
  void writeFrames(Value *Root, const Site &Where);
  void setWrittenFrame(uint32_t Index);
  Value *callDirectly(const Node &N);
  Value *callVariadic(llvm::StringRef Name, uint32_t Descriptor,
                      llvm::ArrayRef<Node *> Inputs);

  const Graph &G;
  ObjectBuilder &B;
  const Layout &Facts;
  Descriptors &Tables;
  const Linkage &Symbols;
  Lines &Debug;
  bool StressesExits;

  llvm::Function *F = nullptr;
  Value *State = nullptr, *Unit = nullptr;
  /// Where what holds throughout the function is computed.
  BasicBlock *Prologue = nullptr;
  std::vector<Value *> Values;
  /// Where Floats are exact, some are objects. So each that is needed boxed is
  /// boxed once, where it is made.
  llvm::DenseMap<const Node *, Value *> Boxes;
  /// By the number of a block.
  std::vector<BasicBlock *> Starts, Ends;
  llvm::DenseMap<const FrameState *, BasicBlock *> Exits;
  llvm::DenseSet<const FrameState *> Stressed;
};

} // namespace holdfast::mruby

#endif // HOLDFAST_MRUBY_CODEGEN_EMITTER_H
