//===- Variables.h - Registers, upvars, ivars, globals and constants ------===//

#ifndef HOLDFAST_MRUBY_BUILD_VARIABLES_H
#define HOLDFAST_MRUBY_BUILD_VARIABLES_H

#include "MRuby/Build/Operations.h"

namespace holdfast::mruby {

class Variables {
public:
  Variables(GraphBuilder &B, Operations &Ops) : B(B), Ops(Ops) {}

  Node *read(const Frame &F, unsigned Register);
  void write(const Frame &F, unsigned Register, Node *Value);
  Node *read(unsigned Register) { return read(B.frame(), Register); }
  void write(unsigned Register, Node *Value) {
    write(B.frame(), Register, Value);
  }
  llvm::SmallVector<Node *> readRange(unsigned First, unsigned Count);
  /// Puts a value on the VM's stack, and returns it as it is stored.
  Node *store(unsigned Slot, Node *Value);

  Node *readUpvar(unsigned Level, unsigned Register);
  void writeUpvar(unsigned Level, unsigned Register, Node *Value);
  Node *readIvar(Node *Object, llvm::StringRef Name);
  /// Unless \p MayAdd, it exits if the object lacks the ivar.
  void writeIvar(Node *Object, llvm::StringRef Name, Node *Value, bool MayAdd);
  Node *readGlobal(llvm::StringRef Name);
  void writeGlobal(llvm::StringRef Name, Node *Value);
  /// The class or module that has a class variable, among its ivars.
  Node *findHolder(llvm::StringRef Name);
  /// A bare constant if \p Module is null.
  Node *readConstant(llvm::StringRef Name, Node *Module);

  /// Null where the VM's answer is not simply whether the method has a block.
  Node *blockGiven();

private:
  Node *ivarAddress(Node *Object, llvm::StringRef Name);

  GraphBuilder &B;
  Operations &Ops;
};

} // namespace holdfast::mruby

#endif // HOLDFAST_MRUBY_BUILD_VARIABLES_H
