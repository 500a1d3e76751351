//===- ControlFlow.cpp - Jumps, loops and returns -------------------------===//

#include "MRuby/Build/ControlFlow.h"

using namespace llvm;

namespace holdfast::mruby {

bool ControlFlow::isLeftToVM(const Activation &A, unsigned Index) const {
  return B.G.Resumes && !A.Caller && B.G.Body.Suspensions.empty() &&
         !B.G.Body.blocks().block(Index).LoopDepth;
}

/// No exit may come before the handler has taken the exception, or the VM would
/// raise it again from there.
std::optional<unsigned> ControlFlow::handlerBlock(const Activation &A,
                                                  const Handler &H) const {
  unsigned Index = A.F.Body->blocks().blockAt(H.Target);
  if (A.F.Body->isCore() || A.Targets[Index].IsDone ||
      A.F.Body->blocks().block(Index).IsLoopHeader || isLeftToVM(A, Index))
    return std::nullopt;
  return Index;
}

void ControlFlow::goTo(Activation &A, unsigned Index) {
  if (!B.isReachable())
    return;
  const Instruction &First = A.F.Body->blocks().instructions(Index).front();
  Activation::Target &To = A.Targets[Index];
  if (isLeftToVM(A, Index))
    return States.exitAt(A, First, HF_EXIT_LOOP_END);
  if (To.IsDone && !To.Header)
    return States.exitAt(A, First, HF_EXIT_UNSUPPORTED);
  States.prune(A, FrameStates::liveBefore(A, First));
  if (To.IsDone)
    closeLoop(A, Index);
  else
    To.Waiting.push_back(B.leave());
}

void ControlFlow::openLoop(Activation &A, unsigned Index) {
  State &S = B.state();
  std::vector<Decisions::LoopSlot> &Plan = B.Decided.Loops[B.here()];
  Plan.resize(std::max(Plan.size(), S.Slots.size()));
  for (size_t Slot : seq(S.Slots.size())) {
    if (!S || !S.Slots[Slot] || !Plan[Slot].Ty)
      continue;
    Node *Value = Ops.materialise(S.Slots[Slot]);
    if (Plan[Slot].IsGuarded && (Value->Ty & Plan[Slot].Ty))
      Ops.guardType(Value, Plan[Slot].Ty);
  }
  if (!S)
    return;

  ++Loops;
  Block &Header = B.G.createBlock();
  for (auto [Slot, Value] : enumerate(S.Slots)) {
    if (!Value || !Plan[Slot].Ty)
      continue;
    Plan[Slot].Ty |= Value->Ty;
    Prediction &Hint = B.G.Hints.emplace_back(hint(Value));
    // Only the analysis of the frame that owns the slot knows the later values.
    if (Slot >= A.F.Base && !A.F.Body->isCore())
      Hint.add(B.Predicted.atBlock(*A.F.Body, Index, Slot - A.F.Base));
    else
      Hint.add(Plan[Slot].Hint);
    Value = B.G.createNode(Op::Phi, Plan[Slot].Ty, Value);
    Value->Hint = &Hint;
    Header.Phis.push_back(Value);
    A.Targets[Index].PhiSlots.push_back(Slot);
  }
  B.jump(S, Header);
  S.At = &Header;
  S.Before = nullptr;
  S.IsCold = false;
  A.Targets[Index].Header = S;
  if (B.G.Polls)
    Ops.guard(Ops.negate(Ops.add(Op::IsPreempted, type::Bool)), HF_EXIT_TASK);
}

/// Whether a value at a back edge is still what it was at the header.
bool ControlFlow::isUnchanged(State &Header, Node *Before, Node *After,
                              unsigned Depth) {
  if (!After || Before->origin() != After->origin())
    return false;
  if (!Before->isVirtual() || Depth > Header.Objects.size())
    return true;
  const VirtualObject &Old = *Header.find(Before),
                      &New = *B.state().find(After);
  return Old.Names == New.Names &&
         all_of(zip(Old.Fields, New.Fields), [&](auto Pair) {
           return isUnchanged(Header, std::get<0>(Pair), std::get<1>(Pair),
                              Depth + 1);
         });
}

void ControlFlow::closeLoop(Activation &A, unsigned Index) {
  Activation::Target &Loop = A.Targets[Index];
  bool &MustRestart = B.Decided.MustRestart;
  std::vector<Decisions::LoopSlot> &Plan =
      B.Decided
          .Loops[{A.Path, &A.F.Body->blocks().instructions(Index).front()}];
  for (auto [Slot, Phi] : zip_equal(Loop.PhiSlots, Loop.Header.At->Phis)) {
    Node *Value = B.slot(Slot) ? Ops.materialise(B.slot(Slot)) : Ops.nil();
    Phi->Inputs.push_back(Value);
    Decisions::LoopSlot &Known = Plan[Slot];
    MustRestart |= Known.Hint.add(hint(Value)) && !has_single_bit(Phi->Ty) &&
                   (Slot < A.F.Base || A.F.Body->isCore());
    if (!Value->is(Phi->Ty)) {
      Known.Ty |= Value->Ty;
      Known.IsGuarded = false;
      MustRestart = true;
    }
  }
  for (auto [Slot, Before] : enumerate(Loop.Header.Slots)) {
    Node *After = B.slot(Slot);
    if (!Before || !After || is_contained(Loop.PhiSlots, Slot) ||
        isUnchanged(Loop.Header, Before, After))
      continue;
    // A number that is expected to be one already stays unboxed all round.
    bool IsNumber = After->Ty == type::Int || After->Ty == type::Float;
    if (!Plan[Slot].Ty)
      Plan[Slot].IsGuarded = IsNumber && guessUnlessNil(Before) == After->Ty;
    Plan[Slot].Ty |= After->Ty;
    Plan[Slot].Hint.add(hint(After));
    MustRestart = true;
  }
  State End = B.leave();
  B.jump(End, *Loop.Header.At);
}

/// A side that a profile never saw is left to the interpreter.
State ControlFlow::branchAsProfiled(const Instruction &I, Node *Jumps) {
  const uint64_t Enough = 50, Seldom = 200;
  const Code &Body = B.body();
  auto Count = [&](const Instruction &At) {
    return B.Predicted.profile().count(Body, At).value_or(0);
  };
  // Either may also be reached in other ways, so these are upper bounds.
  uint64_t Taken =
               Count(Body.Source.Instructions[Body.Source.indexAt(I.Target)]),
           Stayed = Count((&I)[1]);
  if (Count(I) < Enough || Jumps->Ty != type::Bool)
    return B.branch(Jumps);
  bool LeavesLoop =
      Body.blocks().loopDepth(I) >
      std::min(Body.blocks().loopDepth((&I)[1]),
               Body.blocks().block(Body.blocks().blockAt(I.Target)).LoopDepth);
  if (LeavesLoop)
    return B.branch(Jumps);
  if (!Taken != !Stayed) {
    Ops.guard(Taken ? Jumps : Ops.negate(Jumps), HF_EXIT_UNSEEN);
    return B.branch(Ops.boolean(Taken));
  }
  return B.branch(Jumps, Taken < Count(I) / Seldom    ? Likelihood::Unlikely
                         : Stayed < Count(I) / Seldom ? Likelihood::Likely
                                                      : Likelihood::Even);
}

void ControlFlow::jumpIf(const Instruction &I, Node *Value) {
  Type Jumping = I.Op == Opcode::JumpIfNil    ? type::Nil
                 : I.Op == Opcode::JumpUnless ? type::Falsy
                                              : type::Truthy;
  // Narrowing pays only if it leaves one kind.
  auto Narrow = [&](Type Ty) {
    if (B.isReachable() && has_single_bit(Type(Value->Ty & Ty)) &&
        !(Ty & Value->Ty & type::Bool))
      Ops.refine(Value, Ty);
    if (auto Implied = B.Implications.find(Value->origin());
        Implied != B.Implications.end() && !(Ty & type::False))
      Ops.suggest(Implied->second.Subject, *Implied->second.Hint);
  };
  State Staying = branchAsProfiled(I, Ops.hasType(Value, Jumping));
  Narrow(Jumping);
  goToPC(I.Target);
  B.follow(std::move(Staying));
  Narrow(type::Any & ~Jumping);
}

/// The clause is given the same object as in the VM, so it may exit anywhere.
void ControlFlow::returnThroughEnsure(Activation &A, Node *Value) {
  std::optional<unsigned> Block =
      B.VM.BreaksByDepth && &A == &B.top() && A.F.Body->isCallable()
          ? handlerBlock(A, *A.findHandler(/*EnsureOnly=*/true))
          : std::nullopt;
  if (!Block)
    return Ops.exit(HF_EXIT_ENSURE);
  A.ReturnsThroughEnsure = true;
  Ops.add(Op::SetException, type::None,
          Objects.allocate(Op::NewBreak, type::Object,
                           {Value, Ops.integer(A.F.Depth)},
                           Objects.allocationSite()));
  goTo(A, *Block);
}

void ControlFlow::finishReturn(Node *Pending) {
  if (!B.isReachable() || !B.top().ReturnsThroughEnsure)
    return;
  Node *Result = Ops.add(Op::BreakResult, type::Any,
                         {Pending, Ops.integer(B.frame().Depth)});
  State Other = B.branch(Ops.isDefined(Result));
  returnFrom(B.top(), Result);
  B.follow(std::move(Other));
}

void ControlFlow::returnFrom(Activation &A, Node *Value) {
  if (B.findActivation([&](const Activation &Left) {
        return Left.F.Depth >= A.F.Depth &&
               Left.findHandler(/*EnsureOnly=*/true);
      }))
    return returnThroughEnsure(A, Value);
  if (!A.Caller) {
    if (!A.F.Body->isCallable())
      return Ops.exit(HF_EXIT_LOOP_END);
    Value = Ops.materialise(Value);
    if (B.G.StoredRegisters && !B.G.Resumes)
      Objects.allocate(Op::CloseEnvironment, type::Bool, {},
                       Objects.allocationSite());
    Ops.add(Op::Return, type::None, Value);
    B.leave();
    return;
  }

  B.slot(A.F.Base) = Value;
  BitVector Live = A.CallerLive;
  Live.resize(A.F.Base + 1);
  Live.set(A.F.Base);
  States.prune(*A.Caller, Live);
  // A block must not outlive the frame that it was made in, nor one that breaks
  // the call that it was made for.
  for (const VirtualObject &Object : to_vector(B.state().Objects))
    if (Object.isClosure() && B.state().find(Object.Identity) &&
        Object.Home->Depth + (Object.Kind == HF_VIRTUAL_BLOCK &&
                              Object.Body->contains({Opcode::Break})) >=
            A.F.Depth)
      Ops.materialise(Object.Identity);
  A.Returns.emplace_back(B.leave()).Slots.resize(A.F.Base + 1);
}

void ControlFlow::returnFrom(const Frame &F, Node *Value) {
  returnFrom(*B.findActivation([&](const Activation &A) { return &A.F == &F; }),
             Value);
}

void ControlFlow::leaveBlock(const Instruction &I, Node *Value) {
  bool IsBreak = I.Op == Opcode::Break;
  const Frame *Target = &B.frame();
  if (IsBreak && Target->Home && Target->Body->Kind == Code::Block) {
    for (const Frame *Home = Target->Home; Target->Caller != Home;)
      Target = Target->Caller;
    return returnFrom(*Target, Value);
  }
  while (Target->Home && Target->Body->Kind == Code::Block)
    Target = Target->Home;
  // Whether a block may return from a lambda depends on the lambda's maker.
  bool LeavesLambda =
      !Target->Caller && Target->Body->isClosure() && Target != &B.frame();
  if (Target->Body->Kind != Code::Block && !LeavesLambda)
    return returnFrom(*Target, Value);

  // The function is itself a block, unless it has been made a lambda.
  State NotLambda = B.branch(LeavesLambda ? Ops.boolean(false)
                                          : Ops.add(Op::IsLambda, type::Bool));
  if (B.isReachable())
    returnFrom(*Target, Value);
  B.follow(std::move(NotLambda));
  FrameState &Leaving = States.before(IsBreak ? HF_EXIT_BREAK : HF_EXIT_RETURN);
  Leaving.ResultRegister = I.A;
  States.exitWith(Leaving);
}

} // namespace holdfast::mruby
