//===- Literals.h - The numbers and objects that instructions make --------===//

#ifndef HOLDFAST_MRUBY_BUILD_LITERALS_H
#define HOLDFAST_MRUBY_BUILD_LITERALS_H

#include "MRuby/Build/Calls.h"

namespace holdfast::mruby {

class Literals {
public:
  Literals(GraphBuilder &B, Operations &Ops, VirtualObjects &Objects,
           Calls &Runtime)
      : B(B), Ops(Ops), Objects(Objects), Runtime(Runtime) {}

  /// Null if the VM has to make it.
  Node *makeNumber(const Literal &L);
  /// From a literal of the innermost frame.
  Node *makeString(unsigned Index);
  Node *appendString(Node *String, Node *Part);
  Node *makeClosure(const Instruction &I);
  Node *makeArray(llvm::ArrayRef<Node *> Elements);
  /// Appends what splatting \p Right gives to \p Left, which is nil or an Array
  /// that nothing else refers to.
  Node *concatArrays(Node *Left, Node *Right);
  /// Adds keys and values, which alternate, to \p Into or a new Hash.
  Node *makeHash(llvm::ArrayRef<Node *> Entries, Node *Into = nullptr);
  /// \p End gives the beginning for 0, and the end for 1.
  Node *makeRange(llvm::function_ref<Node *(unsigned)> End, bool ExcludesEnd);

private:
  Node *copyTuple(Node *Array, unsigned Length);

  GraphBuilder &B;
  Operations &Ops;
  VirtualObjects &Objects;
  Calls &Runtime;
};

} // namespace holdfast::mruby

#endif // HOLDFAST_MRUBY_BUILD_LITERALS_H
