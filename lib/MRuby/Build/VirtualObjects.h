//===- VirtualObjects.h - Objects that are not yet allocated --------------===//
//
// A new object starts out virtual: the builder keeps its fields, and frame
// states say how to make it. It is materialised on the paths where it is first
// passed to real code, stored, or merged with another value.
//
//===----------------------------------------------------------------------===//

#ifndef HOLDFAST_MRUBY_BUILD_VIRTUALOBJECTS_H
#define HOLDFAST_MRUBY_BUILD_VIRTUALOBJECTS_H

#include "MRuby/Build/FrameStates.h"

namespace holdfast::mruby {

class VirtualObjects {
public:
  VirtualObjects(GraphBuilder &B, FrameStates &States) : B(B), States(States) {}

  Node *make(Type Ty, VirtualObject Object);
  /// A block or a lambda of the innermost frame.
  Node *makeClosure(hf_virtual_kind Kind, const Code &Body);
  /// Null unless the value is a virtual object of that kind.
  VirtualObject *find(const Node *Value, hf_virtual_kind Kind);
  /// The value as something that real code can be given.
  Node *materialise(Node *Value);
  llvm::SmallVector<Node *, 4> materialise(llvm::ArrayRef<Node *> Values);

  /// For a node that may collect, which \c allocate then adds.
  AllocationSite &allocationSite();
  Node *allocate(Op Operation, Type Ty, llvm::ArrayRef<Node *> Inputs,
                 const AllocationSite &Site);
  /// The address and the length of a virtual String's bytes.
  std::pair<Node *, Node *> bytesOf(const VirtualObject &String);

  /// Notes an inlined frame, in which closures may be made.
  void addFrame(const Activation &A) { Makers[&A.F] = {A.Call, A.Closure}; }

private:
  Node *allocate(const VirtualObject &Object);
  Node *allocateClosure(const VirtualObject &Closure, AllocationSite &Site);
  bool reaches(llvm::ArrayRef<Node *> Values, const Node *Target);
  Node *breakCycle(VirtualObject Container);

  GraphBuilder &B;
  FrameStates &States;
  /// Where each closure was made.
  llvm::DenseMap<const Node *, Place> Closures;
  /// The call that made each inlined frame, and its closure if it is a block.
  llvm::DenseMap<const Frame *, std::pair<Place, const Node *>> Makers;
};

} // namespace holdfast::mruby

#endif // HOLDFAST_MRUBY_BUILD_VIRTUALOBJECTS_H
