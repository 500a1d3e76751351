//===- BuildStates.cpp - Liveness, frame states and exits -----------------===//

#include "MRuby/SSA/Builder.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace llvm;

namespace holdfast::mruby {

static void addRegisters(BitVector &Live, const Frame &F,
                         const BitVector &Registers) {
  Live.resize(std::max(Live.size(), F.Base + Registers.size()));
  for (unsigned Register : Registers.set_bits())
    Live.set(F.Base + Register);
}

BitVector Builder::liveSlots(const Activation &A,
                             const BitVector &Registers) const {
  BitVector Live = A.CallerLive;
  addRegisters(Live, A.F, Registers);
  return Live;
}

/// The slots that must survive a call whose frame starts at \p Base.
BitVector Builder::liveDuringCall(unsigned Base) const {
  BitVector Live = Top->CallerLive;
  // Class#new keeps only the object.
  addRegisters(Live, Top->F,
               Top->F.Body ? Top->F.Body->flow().liveAfter(*Top->At)
                           : BitVector(1, true));
  Live.resize(Base);
  return Live;
}

/// The virtual objects that live slots and running blocks reach.
SmallVector<const Node *> Builder::reachObjects(const Activation &A,
                                                const BitVector &Live) {
  SmallVector<const Node *> Reached;
  auto Reach = [&](const Node *Value) {
    if (Value && Value->isVirtual() && !is_contained(Reached, Value) &&
        S.find(Value))
      Reached.push_back(Value);
  };
  if (S.Objects.empty())
    return Reached;
  for (const Activation *Running = &A; Running; Running = Running->Caller)
    Reach(Running->Closure);
  for (unsigned Index : Live.set_bits())
    Reach(slot(Index));
  for (size_t Next = 0; Next != Reached.size(); ++Next) {
    const VirtualObject &Object = *S.find(Reached[Next]);
    for (const Node *Field : Object.Fields)
      Reach(Field);
  }
  return Reached;
}

/// Forgets what is dead, so that it gets no phi and is never allocated.
void Builder::prune(const Activation &A, const BitVector &Live) {
  SmallVector<const Node *> Reached = reachObjects(A, Live);
  erase_if(S.Objects, [&](const VirtualObject &Object) {
    return !is_contained(Reached, Object.Identity);
  });
  S.Slots.resize(Live.size());
  for (auto [Index, Value] : enumerate(S.Slots))
    if (!Live[Index] || isShared(Index))
      Value = nullptr;
    else if (!Value)
      Value = nil();
  S.Before = nullptr;
}

FrameState &Builder::frameState(const BitVector &Live, uint32_t PC) {
  FrameState &Result = G.States.emplace_back(FrameState{&Top->F, PC});
  for (const Node *Identity : reachObjects(*Top, Live)) {
    unsigned RunningAt = 0;
    for (const Activation *A = Top; A; A = A->Caller)
      if (A->Closure == Identity)
        RunningAt = A->F.Depth;
    Result.Objects.push_back({*S.find(Identity), RunningAt});
  }
  // A block is made from the frame that it was made in, which must be real
  // first.
  sort(Result.Objects, [](const auto &A, const auto &B) {
    auto Rank = [](const VirtualObject &O) {
      return std::pair(O.Home ? O.Home->Depth : 0, O.Identity->Id);
    };
    return Rank(A.first) < Rank(B.first);
  });
  // An object that is being allocated is not there if that fails.
  auto OrNil = [&](Node *Value) {
    return !Value || (Value->isVirtual() && !S.find(Value)) ? nil() : Value;
  };
  for (VirtualObject &Object : make_first_range(Result.Objects))
    transform(Object.Fields, Object.Fields.begin(), OrNil);
  for (unsigned Index : Live.set_bits())
    if (Index >= Stored)
      Result.Slots.push_back({Index, OrNil(slot(Index))});
  return Result;
}

/// From here the VM would run the current instruction again, so nothing may
/// have been done of it yet.
FrameState &Builder::stateBefore(hf_exit_reason Reason) {
  const Code &Body = *Top->F.Body;
  if (!S.Before)
    S.Before = &frameState(liveSlots(*Top, Body.flow().liveBefore(*Top->At)),
                           Body.addressOf(Top->At->PC));
  S.Before->Reasons |= Reason;
  return *S.Before;
}

void Builder::guard(Node *Condition, hf_exit_reason Reason) {
  if (Condition->Ty == type::False)
    exit(Reason);
  else if (Condition->Ty != type::True)
    addChecked(Op::Guard, type::None, Condition, Reason);
}

void Builder::exit(hf_exit_reason Reason) {
  if (S)
    exitWith(stateBefore(Reason));
}

void Builder::exitWith(const FrameState &With) {
  add(Op::Exit, type::None)->State = &With;
  S = {};
}

/// Has the VM go on at \p I, in a frame that need not be the innermost.
void Builder::exitAt(Activation &A, const Instruction &I,
                     hf_exit_reason Reason) {
  if (!S)
    return;
  SaveAndRestore Innermost(Top, &A);
  SaveAndRestore Instr(Top->At, &I);
  S.Before = nullptr;
  exit(Reason);
}

} // namespace holdfast::mruby
