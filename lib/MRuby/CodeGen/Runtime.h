//===- Runtime.h - Calling the runtime, and inlining it -------------------===//
//
// Each module starts as the bitcode of runtime/mruby/inline/inline.c. So every
// declaration is Clang's, and a call that does not fit one is a fatal error.
//
// A question about an object, such as its class or where an ivar is, is a call
// of a small function that answers for any value at all. LLVM can then merge
// such calls and move them out of loops, past the guards that they follow, as
// it could not the loads and branches inside. They are inlined once it has.
//
//===----------------------------------------------------------------------===//

#ifndef HOLDFAST_MRUBY_CODEGEN_RUNTIME_H
#define HOLDFAST_MRUBY_CODEGEN_RUNTIME_H

#include "MRuby/CodeGen/CodeBuilder.h"

namespace holdfast::mruby {

/// How values are passed to C.
class Convention {
public:
  virtual ~Convention() = default;
  /// Appends what stands for \p Argument, where the next parameter has the type
  /// \p Declared. That is null among variadic arguments.
  virtual void pass(llvm::Value *Argument, llvm::Type *Declared,
                    llvm::SmallVectorImpl<llvm::Value *> &Passed) = 0;
};

class Runtime {
public:
  using Value = llvm::Value;
  using Arguments = llvm::ArrayRef<Value *>;

  static llvm::Expected<std::unique_ptr<llvm::Module>>
  createModule(llvm::StringRef Bitcode, llvm::LLVMContext &Context);
  /// Erases what the module has not used of the bitcode.
  static void dropUnused(llvm::Module &M);
  static llvm::Function &find(const llvm::Module &M, llvm::StringRef Name);

  explicit Runtime(CodeBuilder &B) : B(B) {}
  /// Until this is called, arguments are passed as they are.
  void setConvention(Convention &How) { Passing = &How; }
  /// The arguments as \p F takes them.
  llvm::SmallVector<Value *> fit(const llvm::Function &F, Arguments Given);

  /// The callee may collect.
  llvm::CallInst *call(llvm::StringRef Name, Arguments Passed);
  /// It cannot. With no \p Touches, it may read or write anything.
  llvm::CallInst *callLeaf(llvm::StringRef Name, Arguments Passed,
                           llvm::MDNode *Touches);

  /// With no \p Reads, the answer depends on the arguments alone.
  llvm::CallInst *ask(llvm::StringRef Name, Arguments Passed,
                      std::optional<Region> Reads);
  /// The same for a question that \p Define makes, the first time.
  llvm::CallInst *ask(const llvm::Twine &Name, llvm::Type *Result,
                      Arguments Passed, std::optional<Region> Reads,
                      llvm::function_ref<Value *(Arguments)> Define);
  /// Whether a value is an object with one of a set of mruby's types, which it
  /// keeps for as long as it lives.
  Value *hasTypeIn(Value *Boxed, uint32_t Types);

  /// Calls a function that is inlined along with the questions.
  llvm::CallInst *inlineLater(llvm::StringRef Name, Arguments Passed,
                              Region Touches);
  /// Calls one that \c finishFunction inlines, before any optimisation.
  void inlineFirst(llvm::StringRef Name, Arguments Passed, Region Touches);
  /// Calls one that the plugin inlines, once it has placed the roots. Until
  /// then it counts as having \p Effects, whatever its body does.
  llvm::CallInst *inlineLast(llvm::StringRef Name, Arguments Passed,
                             llvm::MemoryEffects Effects, Region Touches);
  void finishFunction();

private:
  llvm::CallInst *callInline(llvm::StringRef Name, Arguments Passed, Region Own,
                             Region OfCallees);
  llvm::CallInst *makeQuestion(llvm::CallInst *Call,
                               std::optional<Region> Reads);

  CodeBuilder &B;
  Convention *Passing = nullptr;
  std::vector<llvm::CallInst *> ToInline;
};

} // namespace holdfast::mruby

#endif // HOLDFAST_MRUBY_CODEGEN_RUNTIME_H
