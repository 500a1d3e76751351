//===- BuildFlow.cpp - Frames, basic blocks and loops ---------------------===//

#include "MRuby/SSA/Builder.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace llvm;

namespace holdfast::mruby {

bool hasFunction(const Code &Body, bool Resumes) {
  if (Resumes)
    return !Body.Stubs.LoopEntries.empty() || !Body.Suspensions.empty();
  // A long literal is made no faster natively.
  const size_t LongestLiteral = 500;
  if (Body.Source.Instructions.size() > LongestLiteral &&
      none_of(Body.Source.Instructions, [](const Instruction &I) {
        return I.isSend() || I.isJump() ||
               (I.Op >= Opcode::Add && I.Op <= Opcode::GreaterEqual);
      }))
    return false;
  // A callinfo cannot count more parameters than this.
  return Body.Stubs.CanEnter && Body.Kind >= Code::Method &&
         Body.Source.signature().positional() < PackedCount;
}

static std::unique_ptr<Graph> buildGraph(const Code &Body, bool Resumes,
                                         const BuildContext &Context) {
  for (Decisions Decided;;) {
    auto G = std::make_unique<Graph>(Graph{&Body, Resumes});
    if (Builder(*G, Context, Decided).build())
      return G;
  }
}

std::vector<std::unique_ptr<Graph>> buildGraphs(const Program &Prog,
                                                BuildContext Context) {
  std::vector<std::unique_ptr<Graph>> Graphs;
  Context.CountsSpared = Prog.meetsForeignCode();
  // A fiber that needs the VM makes its resumer exit too.
  bool UsesFibers = Prog.mentions("Fiber");
  // Those that the VM or a function that is no fallback makes procs of.
  DenseSet<const Code *> Allocated;
  for (const Code &Body : Prog.codes()) {
    bool HasStart = hasFunction(Body, false);
    bool IsInlined = Body.isClosure() && hasFunction(*Body.Parent, false) &&
                     !Allocated.contains(&Body);
    for (bool Resumes : {false, true}) {
      if (!hasFunction(Body, Resumes))
        continue;
      // A yield makes real the blocks that are running.
      Context.IsFallback = Body.Suspensions.empty() &&
                           (IsInlined || (Resumes && HasStart && !UsesFibers));
      const Graph &G = *Graphs.emplace_back(buildGraph(Body, Resumes, Context));
      for (const Site &Where : G.Sites)
        if (!Context.IsFallback && Where.Callee)
          Allocated.insert(Where.Callee);
    }
  }
  return Graphs;
}

bool Builder::build() {
  Activation Root{G.Frames.emplace_back(Frame{G.Body})};
  Root.At = &G.Body->Source.Instructions.front();
  Root.Waiting.resize(G.Body->flow().size());
  Root.Done.resize(G.Body->flow().size());
  Top = &Root;
  S.At = newBlock();
  chooseStoredRegisters();
  if (G.Resumes)
    resumeFunction();
  else
    enterFunction();
  Unchanged.resize(G.Resumes ? G.Body->Source.NumLocals
                             : G.Body->Source.signature().blockRegister() + 1,
                   true);
  interpret(Root);
  if (!MustRestart && !Stored && (G.Resumes || Root.MakesCalls))
    settleRegisters();
  Top = nullptr;
  return !MustRestart;
}

/// Whoever has a block can have its binding, and so all the variables around
/// it. A frame that the VM has been running may have made any of its blocks.
void Builder::chooseStoredRegisters() {
  const Code &Body = *G.Body;
  if (G.Resumes
          ? Body.sharesLocals()
          : Body.IsOpen ||
                any_of(Body.Source.Instructions, [&](const Instruction &I) {
                  return Decided.RealBlocks.contains({0, &I});
                })) {
    Stored = Body.Source.NumLocals;
    G.SlotsNeeded = Top->F.end();
  }
}

/// Leaves the variables that are never assigned on the VM's stack. Then no call
/// has to store or root them, and no exit to restore them.
void Builder::settleRegisters() {
  auto IsSettled = [&](unsigned Slot) {
    return Slot < Unchanged.size() && Unchanged[Slot];
  };
  for (FrameState &Frames : G.States)
    erase_if(Frames.Slots, [&](auto Entry) { return IsSettled(Entry.first); });
  for (Block &Each : G.Blocks)
    erase_if(Each.Nodes, [&](const Node *N) {
      return N->Operation == Op::StoreRegister && IsSettled(N->Number);
    });
  std::vector<Node *> &Start = G.Order.front()->Nodes;
  for (auto [Register, Value] : enumerate(Parameters))
    if (IsSettled(Register) && Value->Operation == Op::Parameter)
      Start.insert(find(Start, Value) + 1,
                   create(Op::StoreRegister, type::None, Value, Register));
}

void Builder::enterFunction() {
  const Code &Body = *G.Body;
  Signature Sig = Body.Source.signature();
  for (unsigned Register = 0; Register <= Sig.blockRegister(); ++Register) {
    Type Ty = type::Any;
    if (Register == Sig.blockRegister())
      Ty = type::Nil | type::Proc;
    else if (Sig.Rest && Register == Sig.Required + Sig.Optional + 1)
      Ty = type::Array;
    Op Source =
        Register <= HF_REGISTER_ARGUMENTS ? Op::Parameter : Op::LoadRegister;
    Parameters.push_back(predict(add(Source, Ty, {}, Register),
                                 Predicted.atBlock(Body, 0, Register)));
  }
  Parameters.resize(std::max<size_t>(Parameters.size(), Body.Source.NumLocals),
                    nil());
  for (auto [Register, Value] : enumerate(Parameters))
    write(Register, Value);
  if (!Sig.Optional)
    return goTo(*Top, 1);

  Site &Entries = site();
  add(Op::Switch, type::None, {}, Entries);
  State Start = S;
  for (unsigned Count = 0; Count <= Sig.Optional; ++Count) {
    Entries.Entries.push_back(
        Body.address(Body.Stubs.EntryPC + Count * Body.Stubs.EntryStride));
    S = Start;
    S.At = Start.At->Successors.emplace_back(newBlock());
    S.At->Predecessors.push_back(Start.At);
    goTo(*Top, 1 + Count);
  }
}

/// Every loop header gets an entry, even one with no stub, so that each is
/// reached before its back edges are.
void Builder::resumeFunction() {
  const Code &Body = *G.Body;
  const Flow &Blocks = Body.flow();
  Site &Entries = site();
  add(Op::Switch, type::None, {}, Entries);
  Block *Start = S.At;
  auto AddEntry = [&](uint32_t Address) {
    Entries.Entries.push_back(Address);
    S = {};
    S.At = Start->Successors.emplace_back(newBlock());
    S.At->Predecessors.push_back(Start);
  };
  // At any other pc, it returns as if it had exited there.
  AddEntry(Body.address(0));
  add(Op::Return, type::None, constant(type::Any, word::Undefined));

  for (unsigned Index = 0; Index != Blocks.size(); ++Index) {
    const Instruction &First = Blocks.instructions(Index).front();
    uint32_t Stub = Body.Stubs.LoopEntries.lookup(First.PC);
    if (Stub) {
      AddEntry(Body.address(Stub));
      resumeAt(Index);
    }
    if (First.PC && (Body.Suspensions.contains(&First - 1) ||
                     (!Stub && Blocks.block(Index).IsLoopHeader))) {
      AddEntry(Body.addressOf(First.PC));
      resumeAt(Index);
    }
  }
}

/// Enters a basic block with the registers that the VM's stack holds.
void Builder::resumeAt(unsigned Index) {
  const Flow &Blocks = G.Body->flow();
  Top->At = &Blocks.instructions(Index).front();
  BitVector Live = Blocks.liveBefore(*Top->At);
  if (Stored)
    Live.reset(1, Stored);
  for (unsigned Register : Live.set_bits())
    slot(Register) = predict(add(Op::LoadRegister, type::Any, {}, Register),
                             Predicted.atBlock(*G.Body, Index, Register));
  Attempts Certainly{true};
  for (unsigned Register : Live.set_bits())
    if (Type Likely = guess(slot(Register));
        Likely == type::Int || Likely == type::Float)
      require(Certainly, slot(Register), Likely);
  // A stub that nothing reaches is in no order to be interpreted in.
  if (is_contained(Blocks.order(), Index))
    goTo(*Top, Index);
  else
    exit(HF_EXIT_UNSUPPORTED);
}

/// What follows a loop that the VM entered runs once, unless a fiber repeats
/// it.
bool Builder::isLeftToVM(const Activation &A, unsigned Index) const {
  return G.Resumes && !A.Caller && G.Body->Suspensions.empty() &&
         !G.Body->flow().block(Index).LoopDepth;
}

void Builder::interpret(Activation &A) {
  const Flow &Blocks = A.F.Body->flow();
  A.Headers.resize(Blocks.size());
  for (unsigned Index : Blocks.order()) {
    A.Done.set(Index);
    ArrayRef<Instruction> Instructions = Blocks.instructions(Index);
    A.At = &Instructions.front();
    merge(std::move(A.Waiting[Index]));
    if (S && Blocks.block(Index).IsLoopHeader)
      openLoop(A, Index);
    for (const Instruction &I : Instructions) {
      if (!S)
        break;
      A.At = &I;
      S.Before = nullptr;
      S.Allocated.clear();
      translate(I);
    }
    if (S)
      goTo(A, Index + 1);
  }
}

void Builder::goTo(Activation &A, unsigned Index) {
  if (!S)
    return;
  const Flow &Blocks = A.F.Body->flow();
  const Instruction &First = Blocks.instructions(Index).front();
  if (isLeftToVM(A, Index))
    return exitAt(A, First, HF_EXIT_LOOP_END);
  if (A.Done[Index] && !A.Headers[Index])
    return exitAt(A, First, HF_EXIT_UNSUPPORTED);
  prune(A, liveSlots(A, Blocks.liveBefore(First)));
  if (A.Done[Index])
    closeLoop(A, Index);
  else
    A.Waiting[Index].push_back(std::move(S));
  S = {};
}

void Builder::openLoop(Activation &A, unsigned Index) {
  std::vector<Decisions::LoopSlot> &Plan = Decided.Loops[here()];
  Plan.resize(std::max(Plan.size(), S.Slots.size()));
  Attempts Certainly{true};
  for (size_t Slot : seq(S.Slots.size())) {
    if (!S || !S.Slots[Slot] || !Plan[Slot].Ty)
      continue;
    Node *Value = real(S.Slots[Slot]);
    if (Plan[Slot].IsGuarded && (Value->Ty & Plan[Slot].Ty))
      require(Certainly, Value, Plan[Slot].Ty);
  }
  if (!S)
    return;

  ++Loops;
  Block *Header = newBlock();
  for (auto [Slot, Value] : enumerate(S.Slots)) {
    if (!Value || !Plan[Slot].Ty)
      continue;
    Plan[Slot].Ty |= Value->Ty;
    Prediction &Hint = G.Hints.emplace_back(hint(Value));
    // Only the analysis of the frame that owns the slot knows the later values.
    if (Slot >= A.F.Base && !A.F.Body->isCore())
      Hint.add(Predicted.atBlock(*A.F.Body, Index, Slot - A.F.Base));
    else
      Hint.add(Plan[Slot].Hint);
    Value = create(Op::Phi, Plan[Slot].Ty, Value, Slot);
    Value->Hint = &Hint;
    Header->Phis.push_back(Value);
  }
  jump(S, Header);
  S.At = Header;
  S.Before = nullptr;
  S.IsCold = false;
  A.Headers[Index] = S;
}

/// Whether a value at a back edge is still what it was at the header.
bool Builder::isUnchanged(State &Header, Node *Before, Node *After,
                          unsigned Depth) {
  if (!After || Before->origin() != After->origin())
    return false;
  if (!Before->isVirtual() || Depth > Header.Objects.size())
    return true;
  const VirtualObject &Old = *Header.find(Before), &New = *S.find(After);
  return Old.Names == New.Names &&
         all_of(zip(Old.Fields, New.Fields), [&](auto Pair) {
           return isUnchanged(Header, std::get<0>(Pair), std::get<1>(Pair),
                              Depth + 1);
         });
}

void Builder::closeLoop(Activation &A, unsigned Index) {
  State &Header = A.Headers[Index];
  std::vector<Decisions::LoopSlot> &Plan =
      Decided.Loops[{A.Path, &A.F.Body->flow().instructions(Index).front()}];
  for (Node *Phi : Header.At->Phis) {
    Node *Value = slot(Phi->Number) ? real(slot(Phi->Number)) : nil();
    Phi->Inputs.push_back(Value);
    Decisions::LoopSlot &Known = Plan[Phi->Number];
    MustRestart |= Known.Hint.add(hint(Value)) && (Phi->Ty & (Phi->Ty - 1)) &&
                   (Phi->Number < A.F.Base || A.F.Body->isCore());
    if (!Value->is(Phi->Ty)) {
      Known.Ty |= Value->Ty;
      Known.IsGuarded = false;
      MustRestart = true;
    }
  }
  for (auto [Slot, Before] : enumerate(Header.Slots)) {
    Node *After = slot(Slot);
    if (!Before || !After || is_contained(Header.At->Phis, Before) ||
        isUnchanged(Header, Before, After))
      continue;
    // A number that is expected to be one already stays unboxed all round.
    bool IsNumber = After->Ty == type::Int || After->Ty == type::Float;
    if (!Plan[Slot].Ty)
      Plan[Slot].IsGuarded =
          IsNumber && (guess(Before) & ~type::Nil) == After->Ty;
    Plan[Slot].Ty |= After->Ty;
    Plan[Slot].Hint.add(hint(After));
    MustRestart = true;
  }
  jump(S, Header.At);
}

void Builder::conditionalJump(const Instruction &I) {
  Node *Value = read(I.A);
  Type Jumping = I.Op == Opcode::JumpIfNil    ? Type(type::Nil)
                 : I.Op == Opcode::JumpUnless ? Type(type::Falsy)
                                              : Type(type::Any & ~type::Falsy);
  // Narrowing pays only if it leaves one kind.
  auto Narrow = [&](Type Ty) {
    if (S && has_single_bit(Type(Value->Ty & Ty)) &&
        !(Ty & Value->Ty & type::Bool))
      refine(Value, Ty);
  };
  State Staying = branch(hasType(Value, Jumping));
  Narrow(Jumping);
  goToPC(I.Target);
  S = std::move(Staying);
  Narrow(type::Any & ~Jumping);
}

/// Whether an ensure clause covers a frame from the innermost to this one.
bool Builder::leavesEnsure(const Activation &Outermost) const {
  for (const Activation *A = Top; A != Outermost.Caller; A = A->Caller)
    if (A->F.Body && A->F.Body->Source.findHandler(*A->At, /*EnsureOnly=*/true))
      return true;
  return false;
}

void Builder::returnFrom(Activation &A, Node *Value) {
  if (leavesEnsure(A))
    return exit(HF_EXIT_ENSURE);
  if (!A.Caller) {
    if (A.F.Body->Kind < Code::Method)
      return exit(HF_EXIT_LOOP_END);
    Value = real(Value);
    if (Stored && !G.Resumes)
      mayRunOut(runtime(RuntimeFunction::CloseEnvironment, type::Bool, {},
                        &allocationSite()));
    add(Op::Return, type::None, Value);
    S = {};
    return;
  }

  slot(A.F.Base) = Value;
  BitVector Live = A.CallerLive;
  Live.resize(A.F.Base + 1);
  Live.set(A.F.Base);
  prune(*A.Caller, Live);
  // A block must not outlive the frame that it was made in, nor one that breaks
  // the call that it was made for.
  for (const VirtualObject &Object : to_vector(S.Objects))
    if (Object.isClosure() && S.find(Object.Identity) &&
        Object.Home->Depth + (Object.Kind == HF_VIRTUAL_BLOCK &&
                              Object.Body->contains({Opcode::Break})) >=
            A.F.Depth)
      real(Object.Identity);
  S.Slots.resize(A.F.Base + 1);
  A.Returns.push_back(std::exchange(S, {}));
}

Builder::Activation &Builder::activationOf(const Frame &F) const {
  Activation *A = Top;
  while (&A->F != &F)
    A = A->Caller;
  return *A;
}

/// Break, or ReturnFromBlock.
void Builder::leaveBlock(const Instruction &I) {
  bool IsBreak = I.Op == Opcode::Break;
  Node *Value = read(I.A);
  const Frame *Target = &Top->F;
  if (IsBreak && Target->Home && Target->Body->Kind == Code::Block) {
    for (const Frame *Home = Target->Home; Target->Caller != Home;)
      Target = Target->Caller;
    return returnFrom(activationOf(*Target), Value);
  }
  while (Target->Home && Target->Body->Kind == Code::Block)
    Target = Target->Home;
  // Whether a block may return from a lambda depends on the lambda's maker.
  bool LeavesLambda =
      !Target->Caller && Target->Body->isClosure() && Target != &Top->F;
  if (Target->Body->Kind != Code::Block && !LeavesLambda)
    return returnFrom(activationOf(*Target), Value);

  // The function is itself a block, unless it has been made a lambda.
  State NotLambda =
      branch(LeavesLambda ? boolean(false) : add(Op::IsLambda, type::Bool));
  if (S)
    returnFrom(activationOf(*Target), Value);
  S = std::move(NotLambda);
  FrameState &Leaving = stateBefore(IsBreak ? HF_EXIT_BREAK : HF_EXIT_RETURN);
  Leaving.ResultRegister = I.A;
  exitWith(Leaving);
}

} // namespace holdfast::mruby
