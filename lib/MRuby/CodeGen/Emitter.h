//===- Emitter.h - From the Ruby-level SSA to LLVM IR ---------------------===//

#ifndef HOLDFAST_MRUBY_CODEGEN_EMITTER_H
#define HOLDFAST_MRUBY_CODEGEN_EMITTER_H

#include "MRuby/CodeGen/Boxing.h"
#include "MRuby/CodeGen/Descriptors.h"
#include "MRuby/CodeGen/Lines.h"
#include "MRuby/CodeGen/Linkage.h"

namespace holdfast::mruby {

/// Emits one function.
class Emitter {
public:
  Emitter(const Graph &G, const Traits &VM, CodeBuilder &B, Descriptors &Tables,
          const Linkage &Symbols, Lines &Debug, bool StressesExits);

  void emit();

private:
  using Value = llvm::Value;
  using BasicBlock = llvm::BasicBlock;

  // Emitter.cpp: blocks and exits.
  Value *descriptor(uint32_t Index);
  Value *linked(const Code &C, llvm::Type *Ty, size_t Member);
  Value *bytecode(uint32_t Address);
  Value *codeIndex(const Code &C);
  Value *unitOf(const Code &C);
  BasicBlock *exitTo(const FrameState &State);
  BasicBlock *afterExit();
  BasicBlock *storeAndExit(llvm::ArrayRef<Node *> Stored);
  void guard(Value *Condition, const Node &N) {
    B.expect(Condition, exitTo(*N.State));
  }
  Value *leave(Value *Boxed) { return B.CreateRet(Values.result(Boxed)); }
  void maybeExit(const Node &N);
  void emitBlock(const Block &From);
  void emitBranch(const Node &N, const Block &In);
  void emitSwitch(const Node &N, const Block &In);
  void completePhis(const Block &In);

  // EmitNodes.cpp: a line or two for each operation.
  Value *emitNode(const Node &N, const Block &In);

  // EmitNumbers.cpp.
  Value *checked(Value *Pair, const Node &N);
  Value *checked(llvm::Intrinsic::ID Operation, const Node &N);
  Value *multiply(const Node &N);
  Value *divide(const Node &N);
  Value *shift(const Node &N);
  Value *compare(const Node &N);
  Value *floatToInt(const Node &N);
  Value *floatBinary(llvm::Instruction::BinaryOps Operator, const Node &N);
  Value *floatFunction(const Node &N);

  // EmitObjects.cpp.
  Value *classInState(uint32_t Offset);
  Value *coreClass(Type Kind);
  Value *isObjectOf(Value *Object, ObjectShape Shapes);
  Value *checkMethod(const Node &N);
  Value *chooseMethod(const Node &N);
  Value *ivarTable(Value *Object, uint32_t Types);
  Value *arrayLength(Value *Array);
  Value *arrayElements(Value *Array);
  Value *rangeEnd(const Node &N, uint32_t Offset);
  Value *lookUpConstant(const Node &N);
  Value *slotCache(const Node &N);
  Value *variableAddress(const Node &N, Value *Holder, Value *Table);
  void storeInto(Value *Address, const Node *Stored, Value *Holder,
                 llvm::MDNode *Tag);
  Value *arrayGet(const Node &N);
  void arrayStore(const Node &N);
  std::pair<Value *, Value *> stringBounds(Value *String);
  Value *stringByte(const Node &N);
  void countSpared(unsigned Objects);
  Value *newArray(const Node &N);
  Value *newHash(const Node &N);
  Value *newObject(const Node &N);

  // EmitFrames.cpp: the VM's frames.
  Value *shared();
  Value *callInfo();
  Value *registerAddress(unsigned Slot);
  llvm::MDNode *registerTag(const Node &N);
  Value *upvarAddress(const Node &N);
  llvm::MDNode *upvarTag(const Node &N);
  BasicBlock *startSlowly();
  Value *isPreempted();
  void emitEntry();
  Value *atEntry(llvm::function_ref<Value *()> Compute);
  Value *environment(unsigned Level);
  Value *scope(ScopeKind Kind);
  Value *isLambda();
  Value *takeException();
  void setWrittenFrame(uint32_t Index);
  Value *callDirectly(const Node &N);

  // EmitCalls.cpp: calls of the runtime.
  Value *allocate(const Node &N, llvm::StringRef Name,
                  llvm::ArrayRef<Value *> Arguments, llvm::MDNode *Touches);
  Value *callRuntime(const Node &N, llvm::StringRef Name,
                     llvm::ArrayRef<Value *> Leading,
                     llvm::ArrayRef<Value *> Trailing = {});
  Value *callVariadic(llvm::StringRef Name, llvm::ArrayRef<Value *> Leading,
                      llvm::ArrayRef<Node *> Inputs);

  const Graph &G;
  const Traits &VM;
  CodeBuilder &B;
  const Structures &Memory;
  Descriptors &Tables;
  const Linkage &Symbols;
  Lines &Debug;
  bool StressesExits;

  llvm::Function *F;
  Value *State, *Unit;
  Runtime Calls;
  std::unique_ptr<Boxing> Representation;
  Boxing &Values;
  /// Self, and the registers that are passed after it.
  llvm::SmallVector<Value *> Parameters;
  /// Where what holds throughout the function is computed.
  BasicBlock *Prologue = nullptr;
  BasicBlock *AfterExit = nullptr;
  /// By the number of a block.
  std::vector<BasicBlock *> Starts, Ends;
  llvm::DenseMap<const FrameState *, BasicBlock *> Exits;
  /// The block that stores a value, by the block that it leads to.
  llvm::DenseMap<std::pair<BasicBlock *, const Node *>, BasicBlock *>
      ExitStores;
  llvm::DenseSet<const FrameState *> Stressed;
};

} // namespace holdfast::mruby

#endif // HOLDFAST_MRUBY_CODEGEN_EMITTER_H
