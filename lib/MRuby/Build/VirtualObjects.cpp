//===- VirtualObjects.cpp - Objects that are not yet allocated ------------===//

#include "MRuby/Build/VirtualObjects.h"
#include "llvm/ADT/SetVector.h"

using namespace llvm;

namespace holdfast::mruby {

Node *VirtualObjects::make(Type Ty, VirtualObject Object) {
  // A block may need an environment too.
  if (B.isReachable() && B.Context.CountsSpared)
    B.append(Op::Spare, type::None, {},
             payload::Count{Object.Kind == HF_VIRTUAL_OBJECT
                                ? 1U + HF_SPARED_BY_NEW
                            : Object.isClosure() ? 2U
                                                 : 1U});
  Object.Identity = B.G.createNode(Op::Virtual, Ty);
  return B.state().Objects.emplace_back(std::move(Object)).Identity;
}

Node *VirtualObjects::makeClosure(hf_virtual_kind Kind, const Code &Body) {
  Node *Closure = make(type::Proc, {nullptr, Kind, nullptr, &Body, &B.frame()});
  Closures[Closure] = B.here();
  return Closure;
}

VirtualObject *VirtualObjects::find(const Node *Value, hf_virtual_kind Kind) {
  VirtualObject *Object = B.state().find(Value);
  return Object && Object->Kind == Kind ? Object : nullptr;
}

std::pair<Node *, Node *> VirtualObjects::bytesOf(const VirtualObject &String) {
  return {
      B.append(Op::LiteralBytes, type::None, {},
               payload::Address{String.Body->literalAddress(String.Literal)}),
      B.integer(String.text().size())};
}

AllocationSite &VirtualObjects::allocationSite() {
  if (B.top().Caller)
    B.G.needFrames(B.frame().framesForCall());
  return B.G.Allocations.emplace_back(
      AllocationSite{B.point(), B.isProtected()});
}

/// A handler gets the error if memory runs out.
Node *VirtualObjects::allocate(Op Operation, Type Ty, ArrayRef<Node *> Inputs,
                               const AllocationSite &Site) {
  Node *Made = B.append(Operation, Ty, materialise(Inputs), &Site);
  if (B.isReachable() && Site.IsProtected)
    Made->State = &States.capture(
        B.frame().Body ? FrameStates::liveBefore(B.top(), B.instruction())
                       : B.top().CallerLive,
        Site.At, HF_EXIT_CALL);
  return Made;
}

Node *VirtualObjects::allocate(const VirtualObject &Object) {
  AllocationSite &Site = allocationSite();
  Site.Names = Object.Names;
  switch (Object.Kind) {
  case HF_VIRTUAL_OBJECT: {
    SmallVector<Node *> Inputs{B.append(Op::AsClass, type::None, Object.Class)};
    append_range(Inputs, Object.Fields);
    return allocate(Op::NewObject, type::Object, Inputs, Site);
  }
  case HF_VIRTUAL_ARRAY:
    return allocate(Op::NewArray, type::Array, Object.Fields, Site);
  case HF_VIRTUAL_HASH:
    return allocate(Op::NewHash, type::Hash, Object.Fields, Site);
  case HF_VIRTUAL_RANGE:
    return allocate(
        Op::NewRange, type::Range,
        {Object.Fields[0], Object.Fields[1], B.integer(Object.ExcludesEnd)},
        Site);
  case HF_VIRTUAL_STRING: {
    auto [Bytes, Length] = bytesOf(Object);
    return allocate(Op::NewString, type::String, {Bytes, Length}, Site);
  }
  case HF_VIRTUAL_BLOCK:
  case HF_VIRTUAL_LAMBDA:
    return allocateClosure(Object, Site);
  }
  llvm_unreachable("unknown kind of object");
}

/// A block can be allocated once it is known in advance that it may be, so that
/// its variables are on the stack all along.
Node *VirtualObjects::allocateClosure(const VirtualObject &Closure,
                                      AllocationSite &Site) {
  Decisions &Decided = B.Decided;
  Place Made = Closures.lookup(Closure.Identity);
  Decided.record(Decided.EscapingBlocks, Made);
  // Only a real call marks, when it returns, that its block can no longer
  // break.
  if (Closure.Body->contains({Opcode::Break}) ||
      B.findActivation(
          [&](const Activation &A) { return A.Closure == Closure.Identity; }))
    Decided.record(Decided.CalledBlocks, Made);
  // Only the function's own frame can have an environment.
  if (Closure.Home->Caller) {
    Decided.MustRestart = true;
    auto [Call, Block] = Makers.lookup(Closure.Home);
    if (!Block) {
      Decided.RealCalls.insert(Call);
    } else {
      Decided.EscapingBlocks.insert(Closures.lookup(Block));
      Decided.CalledBlocks.insert(Closures.lookup(Block));
    }
  }
  B.remark(Slowness::Block,
           "the block is allocated, since it is passed to a call that is not "
           "inlined");
  Site.Closure = Closure.Body;
  allocate(Op::NewEnvironment, type::None, {}, Site);
  return allocate(Op::NewBlock, type::Proc,
                  B.integer(Closure.Kind == HF_VIRTUAL_LAMBDA), Site);
}

SmallVector<Node *, 4> VirtualObjects::materialise(ArrayRef<Node *> Values) {
  SmallVector<Node *, 4> Result(Values);
  for (Node *&Value : Result)
    Value = materialise(Value);
  return Result;
}

Node *VirtualObjects::materialise(Node *Value) {
  if (!Value->isVirtual())
    return Value;
  State &S = B.state();
  for (auto [Identity, Made] : S.Materialised)
    if (Identity == Value)
      return Made;
  VirtualObject *Found = S.find(Value);
  if (!Found)
    return B.nil(); // Nothing reaches here.

  // Only an ivar can close a cycle, so an object that is in one is made empty.
  VirtualObject Object = *Found;
  S.Objects.erase(Found);
  bool IsInCycle = reaches(Object.Fields, Value);
  if (IsInCycle && Object.Kind != HF_VIRTUAL_OBJECT)
    return breakCycle(std::move(Object));
  VirtualObject Initial = Object;
  if (IsInCycle)
    fill(Initial.Fields, B.nil());

  Node *Made = allocate(Initial);
  Made->Hint = Value->Hint;
  S.replace(Value, Made);
  S.Materialised.push_back({Value, Made});
  if (IsInCycle)
    for (auto [Name, Field] : zip(Object.Names, Object.Fields)) {
      Node *Stored = materialise(Field);
      B.append(
          Op::StoreIvar, type::None,
          {B.append(Op::IvarAddress, type::None, Made, Name), Stored, Made});
    }
  return Made;
}

/// Whether \p Target is among the values, or inside the virtual ones.
bool VirtualObjects::reaches(ArrayRef<Node *> Values, const Node *Target) {
  SmallSetVector<const Node *, 8> Seen(Values.begin(), Values.end());
  for (size_t Index = 0; Index != Seen.size(); ++Index)
    if (const VirtualObject *Object = B.state().find(Seen[Index]))
      Seen.insert_range(Object->Fields);
  return Seen.contains(Target);
}

/// Allocates a container that is in a cycle by starting from an object in it.
Node *VirtualObjects::breakCycle(VirtualObject Container) {
  Node *Identity = Container.Identity;
  B.state().Objects.push_back(std::move(Container));
  for (const VirtualObject &Object : B.state().Objects)
    if (Object.Kind == HF_VIRTUAL_OBJECT && reaches(Object.Fields, Identity)) {
      materialise(Object.Identity);
      break;
    }
  return materialise(Identity);
}

} // namespace holdfast::mruby
