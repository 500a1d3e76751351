//===- Calls.cpp - Real calls, of Ruby or of the runtime ------------------===//

#include "MRuby/Build/Calls.h"

using namespace llvm;

namespace holdfast::mruby {

/// The runtime's send deals with blocks, handlers and returns from blocks.
bool Calls::canCallDirectly(const Call &C, const Code &Callee) {
  Signature Sig = Callee.Source.signature();
  return Callee.isCore() == B.G.Body.isCore() && Callee.hasFunction() &&
         !Callee.StaysBytecode && !Callee.HasBlockReturn && !Sig.Rest &&
         !Sig.Post && !Sig.Keywords && !C.HasKeywords &&
         C.Count >= Sig.Required && C.Count <= Sig.positional() &&
         B.slot(C.block())->is(type::Nil) && !B.isProtected() && !B.isCold() &&
         (!B.Context.Options.SavesSpace || B.loopDepth());
}

/// Stores the registers that are not passed in machine registers, and returns
/// those that are.
SmallVector<Node *, 4> Calls::passRegisters(unsigned Base, unsigned Count) {
  // An allocation after a store could clear the slot.
  for (unsigned Index = 0; Index != Count; ++Index)
    Ops.materialise(B.slot(Base + Index));
  if (B.isReachable())
    makeRoomForSymbols(States.liveDuringCall(Base));
  SmallVector<Node *, 4> Passed;
  for (unsigned Index = 0; Index != Count; ++Index)
    if (Index <= HF_REGISTER_ARGUMENTS)
      Passed.push_back(B.slot(Base + Index));
    else
      Vars.store(Base + Index, B.slot(Base + Index));
  B.G.needSlots(Base + Count + HF_STACK_MARGIN);
  return Passed;
}

CallSite &Calls::site(const Call &C) {
  B.G.needFrames(B.frame().framesForCall());
  B.G.needSlots(std::max(B.frame().end(), C.Base + HF_STACK_MARGIN));
  return B.G.Calls.emplace_back(CallSite{B.point(), C.Name, B.lookupOf(C.Name),
                                         C.Base, C.argc(), B.isProtected()});
}

void Calls::callDirectly(const Call &C, const Code &Callee,
                         const MethodGuard &Guard) {
  Signature Sig = Callee.Source.signature();
  for (unsigned Register = C.Count + 1; Register <= Sig.blockRegister();
       ++Register)
    B.slot(C.Base + Register) = Ops.nil();
  SmallVector<Node *, 4> Passed =
      passRegisters(C.Base, Sig.blockRegister() + 1);
  CallSite &Site = site(C);
  Site.Argc = Sig.positional();
  B.slot(C.Base) = add(Op::DirectCall, type::Any, Passed,
                       &B.G.Callees.emplace_back(DirectCallee{
                           Site, Callee, Guard, C.Count - Sig.Required}),
                       Site);
}

bool Calls::yieldsFiber(const Call &C) {
  const ClassInfo *Fiber = B.Model.core("Fiber");
  return C.Name == "yield" && Fiber &&
         hint(B.slot(C.Base)).Objects ==
             B.Predicted.classObject(*Fiber).Objects;
}

void Calls::send(const Call &C) {
  CallSite &Site = site(C);
  Node *Block = B.slot(C.block());
  Site.HasBlock = !Block->is(type::Nil);
  // A break that crosses a C function is thrown.
  Site.IsProtected |=
      Block->origin()->Operation == Op::NewBlock &&
      Block->origin()->get<payload::Allocation>()->Closure->contains(
          {Opcode::Break});
  bool NeverReturns = !C.IsSuper && (C.Name == "raise" || yieldsFiber(C));
  B.state().IsCold |= NeverReturns;

  SmallVector<Node *, 4> Passed = passRegisters(C.Base, C.block() + 1 - C.Base);
  Passed.resize(1 + HF_REGISTER_ARGUMENTS, Ops.nil());
  B.slot(C.Base) =
      add(C.IsSuper ? Op::Super : Op::Send, type::Any, Passed, &Site, Site);
  if (NeverReturns)
    States.exitAt(B.top(), (&B.instruction())[1], HF_EXIT_METHOD);
}

void Calls::call(Op Operation, const Call &C, const CallSite &Site) {
  B.slot(C.Base) =
      add(Operation, type::Any,
          ArrayRef(B.state().Slots).slice(C.Base, 1 + C.Count), &Site, Site);
}

Node *Calls::operate(hf_operation Operation, Type Ty,
                     ArrayRef<Node *> Operands) {
  // The registers from the instruction's first on are its own to overwrite.
  CallSite &Site = site({{},
                         B.frame().Base + std::max(B.instruction().A,
                                                   B.body().Source.NumLocals)});
  Site.Operation = Operation;
  SmallVector<Node *, 3> Inputs(Operands);
  Inputs.resize(3, Ops.nil());
  // The instruction may go on to other guards, and can still be done again.
  SaveAndRestore Before(B.state().Before);
  return add(Op::Operate, Ty, Inputs, &Site, Site, Site.IsProtected);
}

Node *Calls::add(Op Operation, Type Ty, ArrayRef<Node *> Inputs,
                 payload::Any Payload, const CallSite &Site, bool MayExit) {
  // An allocation after the stores could clear them.
  SmallVector<Node *, 4> Passed = Ops.materialise(Inputs);
  BitVector Live;
  if (B.isReachable() && B.VM.CollectsSymbols) {
    Live = States.liveDuringCall(Site.Base);
    // Only a callee keeps its operands for itself.
    if (!is_contained({Op::Send, Op::Super, Op::DirectCall}, Operation))
      Live |= FrameStates::liveBefore(B.top(), B.instruction());
    makeRoomForSymbols(Live);
  }
  if (B.isReachable())
    storeSearchedRegisters();
  storeSymbols(Live);
  Node *Result = Ops.add(Operation, Ty, Passed, Payload);
  for (Activation *A = &B.top(); A && !B.isCold(); A = A->Caller)
    A->MakesCalls = true;
  States.forgetBefore();
  if (!B.isReachable())
    return Result;
  if (MayExit) {
    State Returned = B.branch(Ops.add(Op::IsUndefined, type::Bool, Result),
                              Likelihood::Unlikely);
    handleExit(Site);
    B.follow(std::move(Returned));
  }
  if (B.Context.Options.ChecksLiveness)
    checkAlive(Site);
  return Result;
}

void Calls::storeSearchedRegisters() {
  for (const Activation *A = &B.top(); A; A = A->Caller)
    for (unsigned Register :
         seq(A->F.Body
                 ? std::min(SearchedRegisters, A->F.Body->Source.NumLocals)
                 : 1)) {
      if (A->F.Base + Register < B.G.StoredRegisters)
        continue;
      // Nothing can be looking for an object that was never allocated.
      Node *Value = Vars.read(A->F, Register);
      Vars.store(A->F.Base + Register,
                 Value->isVirtual() ? B.undefined() : Value);
    }
}

/// The values in a slot that may be symbols that the VM could free.
SmallSetVector<Node *, 4> Calls::symbolsIn(unsigned Slot) {
  SmallSetVector<Node *, 4> Reached;
  if (Slot >= B.G.StoredRegisters && B.slot(Slot))
    Reached.insert(B.slot(Slot));
  for (size_t Next = 0; Next != Reached.size(); ++Next)
    if (const VirtualObject *Object = B.state().find(Reached[Next]))
      Reached.insert_range(Object->Fields);
  // A literal is no more at risk than it is in the VM.
  Reached.remove_if([](const Node *Value) {
    return !(Value->Ty & type::Symbol) || Value->floats();
  });
  return Reached;
}

/// A VM that frees symbols looks for them in objects and on its stack, but not
/// in the arena. So each goes in its register for the length of a call. A
/// virtual object's register has room for one.
void Calls::makeRoomForSymbols(const BitVector &Live) {
  for (unsigned Slot : Live.set_bits())
    if (B.VM.CollectsSymbols && symbolsIn(Slot).size() > 1)
      Ops.materialise(B.slot(Slot));
}

void Calls::storeSymbols(const BitVector &Live) {
  for (unsigned Slot : Live.set_bits())
    for (Node *Held : symbolsIn(Slot))
      Vars.store(Slot,
                 Held == B.slot(Slot)
                     ? Held
                     : Ops.select(type::Any, Ops.hasType(Held, type::Symbol),
                                  Held, B.undefined()));
}

/// Adds what happens if the callee has left native code: the nearest handler
/// runs if it can, and otherwise this function's frames go to the VM too.
void Calls::handleExit(const CallSite &Site) {
  FrameState &During =
      States.capture(States.liveDuringCall(Site.Base), Site.At, HF_EXIT_CALL);
  Activation *Catcher =
      B.findActivation([](const Activation &A) { return A.findHandler(); });
  std::optional<unsigned> Block =
      Catcher ? Flow.handlerBlock(*Catcher, *Catcher->findHandler())
              : std::nullopt;
  if (!Block)
    return States.exitWith(During);
  Ops.add(Op::Guard, type::None, Ops.add(Op::Catch, type::Bool, {}, &Site))
      ->State = &During;
  Flow.goTo(*Catcher, *Block);
}

void Calls::checkAlive(const CallSite &Site) {
  SmallVector<Node *> Held;
  for (auto [Slot, Value] :
       States.capture(States.liveDuringCall(Site.Base), Site.At, 0).Slots)
    if (!Value->isVirtual() && (Value->Ty & type::Heap))
      Held.push_back(Value);
  const Activation &A = B.userActivation();
  Ops.add(Op::CheckAlive, type::None, Held,
          payload::Line{A.F.Body, A.F.Body->addressOf(A.At->Next)});
}

} // namespace holdfast::mruby
