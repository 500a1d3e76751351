//===- Entries.cpp - Where a function starts ------------------------------===//

#include "MRuby/Build/Entries.h"

using namespace llvm;

namespace holdfast::mruby {

void Entries::enter() {
  chooseStoredRegisters();
  if (B.G.Resumes)
    resume();
  else
    start();
  B.G.Unassigned.resize(B.G.Resumes
                            ? Body.Source.NumLocals
                            : Body.Source.signature().blockRegister() + 1,
                        true);
}

/// Whoever has a block can have its binding, and so all the variables around
/// it. A frame that the VM has been running may have made any of its blocks.
void Entries::chooseStoredRegisters() {
  auto Escapes = [&](const Instruction &I) {
    return B.Decided.EscapingBlocks.contains({0, &I});
  };
  if (B.G.Resumes ? Body.sharesLocals()
                  : Body.IsOpen || any_of(Body.Source.Instructions, Escapes)) {
    B.G.StoredRegisters = Body.Source.NumLocals;
    B.G.needSlots(B.frame().end());
  }
}

/// Calls \p Enter with the index of each address, on a path of its own.
void Entries::switchOnPC(ArrayRef<uint32_t> Addresses,
                         function_ref<void(size_t)> Enter) {
  Ops.add(Op::Switch, type::None, {},
          payload::Entries(Addresses.copy(B.G.Lists)));
  const State Start = B.leave();
  for (size_t Index : seq(Addresses.size())) {
    B.follow(Start);
    Start.At->addSuccessor(*(B.state().At = &B.G.createBlock()));
    Enter(Index);
  }
}

void Entries::start() {
  Signature Sig = Body.Source.signature();
  // One check then serves for every use of self.
  const ClassInfo *Owner = B.Model.ownerOf(Body);
  B.G.NeedsObject =
      B.VM.BoxesValues && Body.Kind == Code::Method && Owner &&
      !Owner->IsCore && !Owner->IsModule &&
      Body.contains({Opcode::GetIvar, Opcode::SetIvar, Opcode::SelfSend});
  SmallVector<Node *> Values;
  for (unsigned Register = 0; Register <= Sig.blockRegister(); ++Register) {
    Type Ty = type::Any;
    if (!Register && B.G.NeedsObject)
      Ty = type::Heap;
    else if (Register == Sig.blockRegister())
      Ty = type::Nil | type::Proc;
    else if (Sig.Rest && Register == Sig.Required + Sig.Optional + 1)
      Ty = type::Array;
    Op Source =
        Register <= HF_REGISTER_ARGUMENTS ? Op::Parameter : Op::LoadRegister;
    Values.push_back(predict(Ops.add(Source, Ty, {}, payload::Slot{Register}),
                             B.Predicted.atBlock(Body, 0, Register)));
  }
  Values.resize(std::max<size_t>(Values.size(), Body.Source.NumLocals),
                Ops.nil());
  for (auto [Register, Value] : enumerate(Values))
    Vars.write(Register, Value);
  if (!Sig.Optional)
    return Flow.goTo(B.top(), 1);

  SmallVector<uint32_t> Addresses;
  for (unsigned Count = 0; Count <= Sig.Optional; ++Count)
    Addresses.push_back(Body.entryAddress(Count));
  switchOnPC(Addresses, [&](size_t Count) { Flow.goTo(B.top(), 1 + Count); });
}

/// Every loop header gets an entry, even one with no stub, so that each is
/// reached before its back edges are.
void Entries::resume() {
  const BasicBlocks &Blocks = Body.blocks();
  // The first stands for any other pc.
  SmallVector<uint32_t> Addresses{Body.address(0)};
  SmallVector<unsigned> Targets{0};
  for (unsigned Index = 0; Index != Blocks.size(); ++Index) {
    const Instruction &First = Blocks.instructions(Index).front();
    uint32_t Stub = Body.Stubs.LoopEntries.lookup(First.PC);
    if (Stub)
      Addresses.push_back(Body.address(Stub));
    if (First.PC && (Body.Suspensions.contains(&First - 1) ||
                     (!Stub && Blocks.block(Index).IsLoopHeader)))
      Addresses.push_back(Body.addressOf(First.PC));
    Targets.resize(Addresses.size(), Index);
  }
  switchOnPC(Addresses, [&](size_t Entry) {
    if (Entry)
      return resumeAt(Targets[Entry]);
    // It returns as if it had exited there.
    Ops.add(Op::Return, type::None, B.undefined());
  });
}

/// Enters a basic block with the registers that the VM's stack holds.
void Entries::resumeAt(unsigned Index) {
  const BasicBlocks &Blocks = Body.blocks();
  B.top().At = &Blocks.instructions(Index).front();
  BitVector Live = Blocks.liveBefore(B.instruction());
  if (B.G.StoredRegisters)
    Live.reset(1, B.G.StoredRegisters);
  for (unsigned Register : Live.set_bits())
    B.slot(Register) = predict(
        Ops.add(Op::LoadRegister, type::Any, {}, payload::Slot{Register}),
        B.Predicted.atBlock(Body, Index, Register));
  for (unsigned Register : Live.set_bits())
    if (Type Likely = guess(B.slot(Register));
        Likely == type::Int || Likely == type::Float)
      Ops.guardType(B.slot(Register), Likely);
  // A stub that nothing reaches is in no order to be interpreted in.
  if (is_contained(Blocks.order(), Index))
    Flow.goTo(B.top(), Index);
  else
    Ops.exit(HF_EXIT_UNSUPPORTED);
}

} // namespace holdfast::mruby
