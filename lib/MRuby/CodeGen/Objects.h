//===- Objects.h - mruby's values and objects, in LLVM IR -----------------===//
//
// A question about an object, such as its class or where an ivar is, is a call
// of a small function that answers for any value at all. LLVM can then merge
// such calls and move them out of loops, past the guards that they follow, as
// it could not the loads and branches inside. They are inlined once it has.
//
//===----------------------------------------------------------------------===//

#ifndef HOLDFAST_MRUBY_CODEGEN_OBJECTS_H
#define HOLDFAST_MRUBY_CODEGEN_OBJECTS_H

#include "MRuby/SSA/Graph.h"
#include "MRuby/Target/Library.h"
#include "llvm/IR/IRBuilder.h"

namespace holdfast::mruby {

/// A part of memory, for alias analysis. A call of Ruby may change any.
enum class Region : uint8_t {
  /// Classes, methods, constants, symbols, and what is frozen.
  Definitions,
  /// All that follows. A collection counts as changing it, so that no address
  /// of a buffer outlasts one.
  Heap,
  Allocator,
  Colours,
  Frames,
  Strings,
  Arrays,
  ArrayBounds,
  Elements,
  Variables,
  Tables,
  /// The count of objects that were optimised away.
  Spared,
};

/// An IRBuilder that knows one installation's layouts.
class ObjectBuilder : public llvm::IRBuilder<> {
public:
  using Value = llvm::Value;

  ObjectBuilder(llvm::Module &M, const Structures &Memory);

  llvm::Module &M;
  const Structures &Memory;
  llvm::PointerType *const Reference;
  /// Leaves the helpers that are called from now on out of line.
  bool SavesSpace = false;

  llvm::MDNode *tag(Region Where);
  /// One variable or register, which no other name can be an alias of.
  llvm::MDNode *tag(Region Parent, const llvm::Twine &Name);
  Value *offset(Value *Base, int64_t Bytes);
  llvm::LoadInst *load(llvm::Type *Ty, Value *Base, int64_t Offset,
                       llvm::MDNode *Tag);
  void store(Value *Stored, Value *Base, int64_t Offset, llvm::MDNode *Tag);
  Value *elementAt(Value *Elements, Value *Index);

  llvm::BasicBlock *newBlock(const llvm::Twine &Name = "");
  /// Goes on in a new block where \p Condition holds, which is nearly always.
  void expect(Value *Condition, llvm::BasicBlock *Otherwise);
  /// Runs \p Usual, or \p Rare once \p Usual branches to the block it is given,
  /// and merges their values if they have any.
  Value *usually(llvm::function_ref<Value *(llvm::BasicBlock *)> Usual,
                 llvm::function_ref<Value *()> Rare);

  /// Calls a function of the runtime that cannot collect.
  llvm::CallInst *callLeaf(llvm::StringRef Name, llvm::Type *Result,
                           llvm::ArrayRef<Value *> Arguments,
                           llvm::MDNode *Touches);
  /// The same for one that is marked HF_RARE.
  llvm::CallInst *callRare(llvm::StringRef Name, llvm::Type *Result,
                           llvm::ArrayRef<Value *> Arguments,
                           llvm::MDNode *Touches);
  llvm::CallInst *call(llvm::StringRef Name, llvm::Type *Result,
                       llvm::ArrayRef<Value *> Arguments);
  /// Calls a function of the module, which \p Define fills the first time.
  llvm::CallInst *
  callHelper(const llvm::Twine &Name, llvm::Type *Result,
             llvm::ArrayRef<Value *> Arguments,
             llvm::function_ref<Value *(llvm::ArrayRef<Value *>)> Define);

  static void mayCollect(llvm::CallInst *Call);
  Value *wordOf(Value *V) { return CreatePtrToInt(V, getInt64Ty()); }
  Value *isHeap(Value *V);
  Value *header(Value *Object, llvm::MDNode *Tag);
  Value *hasFlags(Value *Header, uint32_t Flags);
  /// The number that some of a header's bits hold.
  Value *field(Value *Header, uint32_t Mask);

  // The questions that any value can be asked.
  Value *hasLayout(Value *V, uint32_t LayoutSet);
  Value *isFrozen(Value *V);
  Value *classOf(Value *Unit, Value *V);
  Value *arrayLength(Value *V);
  Value *arrayElements(Value *V);
  Value *ivarTable(Value *Unit, Value *V);
  /// \p Holder is undef for the table of globals.
  Value *findVariable(Value *Unit, Value *Holder, Value *Table, int32_t Cache,
                      uint32_t Name);
  Value *checkMethod(Value *Unit, Value *Where, uint32_t Cache, Value *Class,
                     bool IsFixedClass);
  /// Each guard is a site and its cache. Like any Int, the result is doubled.
  Value *chooseMethod(Value *Unit,
                      llvm::ArrayRef<std::pair<Value *, uint32_t>> Guards,
                      Value *Class);
  Value *lookUpConstant(Value *Unit, Value *Where, uint32_t Cache,
                        Value *Scope);

  void writeBarrier(Value *Unit, Value *Holder, Value *Stored);

  Value *ask(const llvm::Twine &Name, llvm::Type *Result,
             llvm::ArrayRef<Value *> Arguments, std::optional<Region> Reads,
             llvm::function_ref<Value *(llvm::ArrayRef<Value *>)> Define);

private:
  Value *ifHeap(Value *V, llvm::function_ref<Value *()> Then, Value *Otherwise);
  llvm::MDNode *typeOf(Region Where);
};

} // namespace holdfast::mruby

#endif // HOLDFAST_MRUBY_CODEGEN_OBJECTS_H
