//===- CodeBuilder.h - Loads, stores and branches on mruby's memory -------===//

#ifndef HOLDFAST_MRUBY_CODEGEN_CODEBUILDER_H
#define HOLDFAST_MRUBY_CODEGEN_CODEBUILDER_H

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
  /// Nothing changes it but a collection.
  Lifetimes,
  /// The count of objects that were optimised away.
  Spared,
  /// What another thread sets to stop the code.
  Polls,
  /// No memory at all, for calls that only keep an object alive.
  Uses,
};

/// An IRBuilder that knows one installation's layouts.
class CodeBuilder : public llvm::IRBuilder<> {
public:
  using Value = llvm::Value;

  CodeBuilder(llvm::Module &M, const Structures &Memory);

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

  llvm::BasicBlock *newBlock(const llvm::Twine &Name = "");
  /// Goes on in a new block where \p Condition holds, which is nearly always.
  void expect(Value *Condition, llvm::BasicBlock *Otherwise);
  /// Runs \p Usual, or \p Rare once \p Usual branches to the block it is given,
  /// and merges their values if they have any.
  Value *usually(llvm::function_ref<Value *(llvm::BasicBlock *)> Usual,
                 llvm::function_ref<Value *()> Rare);

  /// Calls a function that has a body, and keeps the caller's registers.
  llvm::CallInst *callHelper(llvm::Function &Helper,
                             llvm::ArrayRef<Value *> Arguments);
  /// Calls a function of the module, which \p Define fills the first time.
  llvm::CallInst *
  callHelper(const llvm::Twine &Name, llvm::Type *Result,
             llvm::ArrayRef<Value *> Arguments,
             llvm::function_ref<Value *(llvm::ArrayRef<Value *>)> Define);

  Value *wordOf(Value *V) { return CreatePtrToInt(V, getInt64Ty()); }
  Value *header(Value *Object, llvm::MDNode *Tag);
  Value *hasFlags(Value *Header, uint32_t Flags);
  /// The number that some of a header's bits hold.
  Value *field(Value *Header, uint32_t Mask);

private:
  llvm::MDNode *typeOf(Region Where);
};

} // namespace holdfast::mruby

#endif // HOLDFAST_MRUBY_CODEGEN_CODEBUILDER_H
