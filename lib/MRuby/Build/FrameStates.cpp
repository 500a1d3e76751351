//===- FrameStates.cpp - Liveness, frame states and exits -----------------===//

#include "MRuby/Build/FrameStates.h"

using namespace llvm;

namespace holdfast::mruby {

static BitVector withRegisters(const Activation &A,
                               const BitVector &Registers) {
  BitVector Live = A.CallerLive;
  Live.resize(std::max(Live.size(), A.F.Base + Registers.size()));
  for (unsigned Register : Registers.set_bits())
    Live.set(A.F.Base + Register);
  return Live;
}

BitVector FrameStates::liveBefore(const Activation &A, const Instruction &I) {
  return withRegisters(A, A.F.Body->blocks().liveBefore(I));
}

BitVector FrameStates::liveDuringCall(unsigned Base) const {
  // Class#new keeps only the object.
  BitVector Live = withRegisters(
      B.top(), B.frame().Body ? B.body().blocks().liveAfter(B.instruction())
                              : BitVector(1, true));
  Live.resize(Base);
  return Live;
}

/// The virtual objects that live slots and running blocks reach.
SmallVector<const Node *> FrameStates::reachObjects(const Activation &A,
                                                    const BitVector &Live) {
  State &S = B.state();
  SmallVector<const Node *> Reached;
  auto Reach = [&](const Node *Value) {
    if (Value && S.find(Value) && !is_contained(Reached, Value))
      Reached.push_back(Value);
  };
  if (S.Objects.empty())
    return Reached;
  for (const Activation *Running = &A; Running; Running = Running->Caller)
    Reach(Running->Closure);
  for (unsigned Index : Live.set_bits())
    Reach(B.slot(Index));
  for (size_t Next = 0; Next != Reached.size(); ++Next)
    for_each(S.find(Reached[Next])->Fields, Reach);
  return Reached;
}

void FrameStates::prune(const Activation &A, const BitVector &Live) {
  State &S = B.state();
  SmallVector<const Node *> Reached = reachObjects(A, Live);
  erase_if(S.Objects, [&](const VirtualObject &Object) {
    return !is_contained(Reached, Object.Identity);
  });
  S.Slots.resize(Live.size());
  for (auto [Index, Value] : enumerate(S.Slots))
    if (!Live[Index] || B.isShared(Index))
      Value = nullptr;
    else if (!Value)
      Value = B.nil();
  forgetBefore();
}

FrameState &FrameStates::capture(const BitVector &Live, Point At,
                                 uint32_t Reasons) {
  State &S = B.state();
  FrameState &Result = B.G.States.emplace_back(FrameState{At, Reasons});
  for (const Node *Identity : reachObjects(B.top(), Live)) {
    unsigned RunningAt = 0;
    for (const Activation *A = &B.top(); A; A = A->Caller)
      if (A->Closure == Identity)
        RunningAt = A->F.Depth;
    Result.Objects.push_back({*S.find(Identity), RunningAt});
  }
  // A block is made from the frame that it was made in, which must be real
  // first.
  sort(Result.Objects, [](const auto &Left, const auto &Right) {
    auto Rank = [](const VirtualObject &O) {
      return std::pair(O.Home ? O.Home->Depth : 0, O.Identity->Id);
    };
    return Rank(Left.first) < Rank(Right.first);
  });
  // An object that is being allocated is not there if that fails.
  auto OrNil = [&](Node *Value) {
    return !Value || (Value->isVirtual() && !S.find(Value)) ? B.nil() : Value;
  };
  for (VirtualObject &Object : make_first_range(Result.Objects))
    transform(Object.Fields, Object.Fields.begin(), OrNil);
  for (unsigned Index : Live.set_bits())
    if (Index >= B.G.StoredRegisters)
      Result.Slots.push_back({Index, OrNil(B.slot(Index))});
  return Result;
}

FrameState &FrameStates::before(uint32_t Reasons) {
  FrameState *&Before = B.state().Before;
  if (!Before)
    Before = &capture(liveBefore(B.top(), B.instruction()),
                      {&B.frame(), B.body().addressOf(B.instruction().PC)}, 0);
  Before->Reasons |= Reasons;
  return *Before;
}

void FrameStates::guard(Node *Condition, hf_exit_reason Reason) {
  if (Condition->Ty == type::False)
    return exit(Reason);
  if (Condition->Ty == type::True)
    return;
  Node *Guard = B.append(Op::Guard, type::None, Condition);
  if (B.isReachable())
    Guard->State = &before(Reason);
}

void FrameStates::exit(hf_exit_reason Reason) {
  if (B.isReachable())
    exitWith(before(Reason));
}

void FrameStates::exitWith(const FrameState &With) {
  B.append(Op::Exit, type::None)->State = &With;
  B.leave();
}

void FrameStates::exitAt(Activation &A, const Instruction &I,
                         hf_exit_reason Reason) {
  auto Innermost = B.enter(A);
  SaveAndRestore At(A.At, &I);
  forgetBefore();
  exit(Reason);
}

} // namespace holdfast::mruby
