//===- BuildCalls.cpp - A call's operands, and real calls -----------------===//

#include "MRuby/SSA/Builder.h"

using namespace llvm;

namespace holdfast::mruby {

/// Puts a call's operands into the form that every way of making it expects.
void Builder::sendInstruction(const Instruction &I) {
  Call C{"[]=", Top->F.Base + I.A, 2};
  if (I.Op == Opcode::SetIndex) {
    slot(C.block()) = nil();
    return Facts.IndexesExactClasses ? setIndex(C) : send(C);
  }

  CallLayout Layout(I);
  C.Count = Layout.Arguments;
  C.HasKeywords = Layout.Keywords;
  C.IsSuper = I.Op == Opcode::Super;
  C.Name = C.IsSuper ? Top->F.Body->Name : Top->F.Body->Source.Symbols[I.B];
  Node *Block = Layout.HasBlock ? read(I.A + Layout.block()) : nil();
  if (!Block->is(type::Nil | type::Proc)) {
    // If the VM does the instruction again, it finds the conversion done.
    const Prediction *Hint = Block->Hint;
    Block = choose(
        hasType(Block, type::Nil | type::Proc), Likelihood::Even,
        [&] { return refine(Block, type::Nil | type::Proc); },
        [&] { return operate(HF_OP_TO_PROC, type::Proc, Block); });
    if (!S)
      return;
    Block->Hint = Hint;
    slot(C.Base + Layout.block()) = Block;
    S.Before = nullptr;
  }

  // The VM has to find the registers as they are now.
  if (C.HasKeywords || C.Count == PackedCount)
    stateBefore(hf_exit_reason(0));
  for (unsigned Register = 1; Register < Layout.block(); ++Register)
    slot(C.Base + Register) = read(I.A + Register);
  slot(C.Base) =
      read(I.Op == Opcode::Send || I.Op == Opcode::SendBlock ? I.A : 0);
  slot(C.Base + Layout.block()) = Block;
  if (C.HasKeywords && Layout.Keywords != PackedCount) {
    Node *Keywords = makeHash(C.keywords(), Layout.Keywords);
    if (!S)
      return;
    slot(C.block()) = slot(C.Base + Layout.block());
    slot(C.keywords()) = Keywords;
    // Ruby may have run, so it is too late for a guard.
    if (!Keywords->isVirtual())
      return sendGenerically(C);
  }
  spreadArguments(C);
  send(C);
}

/// Unpacks a splat whose elements are known, and drops empty keywords.
void Builder::spreadArguments(Call &C) {
  Node *Block = slot(C.block()), *Keywords = slot(C.keywords());
  if (const VirtualObject *Hash =
          C.HasKeywords ? virtualOf(Keywords, HF_VIRTUAL_HASH) : nullptr)
    C.HasKeywords = !Hash->Names.empty() ||
                    (Facts.CountsEmptyKeywords && C.Count != PackedCount);
  const VirtualObject *Array =
      C.Count == PackedCount ? virtualOf(slot(C.Base + 1), HF_VIRTUAL_ARRAY)
                             : nullptr;
  // Keywords that turn out to be empty would then count as an argument.
  bool MayCountEmpty =
      Facts.CountsEmptyKeywords && C.HasKeywords && !Keywords->isVirtual();
  if (Array && Array->Fields.size() < PackedCount - 1 && !MayCountEmpty) {
    C.Count = Array->Fields.size();
    for (auto [Index, Element] : enumerate(Array->Fields))
      slot(C.Base + 1 + Index) = Element;
  }
  slot(C.keywords()) = Keywords;
  slot(C.block()) = Block;
}

/// The runtime's send deals with blocks, handlers and returns from blocks.
bool Builder::canCallDirectly(const Call &C, const Code &Callee) {
  Signature Sig = Callee.Source.signature();
  return Callee.isCore() == G.Body->isCore() && hasFunction(Callee, false) &&
         !Callee.HasBlockReturn && !Sig.Rest && !Sig.Post && !Sig.Keywords &&
         !C.HasKeywords && C.Count >= Sig.Required &&
         C.Count <= Sig.positional() && slot(C.block())->is(type::Nil) &&
         !isProtected() && !S.IsCold;
}

/// Stores the registers that are not passed in machine registers, and returns
/// those that are.
SmallVector<Node *, 4> Builder::passRegisters(unsigned Base, unsigned Count) {
  // An allocation after a store could clear the slot.
  for (unsigned Index = 0; Index != Count; ++Index)
    real(slot(Base + Index));
  SmallVector<Node *, 4> Passed;
  for (unsigned Index = 0; Index != Count; ++Index)
    if (Index <= HF_REGISTER_ARGUMENTS)
      Passed.push_back(slot(Base + Index));
    else
      add(Op::StoreRegister, type::None, slot(Base + Index), Base + Index);
  G.SlotsNeeded = std::max(G.SlotsNeeded, Base + Count + HF_STACK_MARGIN);
  return Passed;
}

void Builder::callDirectly(const Call &C, const Code &Callee,
                           const Site &Guard) {
  Signature Sig = Callee.Source.signature();
  for (unsigned Register = C.Count + 1; Register <= Sig.blockRegister();
       ++Register)
    slot(C.Base + Register) = nil();
  SmallVector<Node *, 4> Passed =
      passRegisters(C.Base, Sig.blockRegister() + 1);
  Site &Where = callSite(C);
  Where.Argc = Sig.positional();
  Where.Callee = &Callee;
  Where.Guard = &Guard;
  Node *Result = add(Op::DirectCall, type::Any, Passed, Where);
  Result->Number = C.Count - Sig.Required;
  slot(C.Base) = afterCall(Result, C.Base);
}

bool Builder::yieldsFiber(const Call &C) const {
  const ClassInfo *Fiber = Model.core("Fiber");
  return C.Name == "yield" && Fiber &&
         hint(S.Slots[C.Base]).Things == Predicted.classObject(*Fiber).Things;
}

void Builder::sendGenerically(const Call &C) {
  Site &Where = callSite(C);
  Node *Block = slot(C.block());
  if (!Block->is(type::Nil))
    Where.Flags |= HF_SITE_HAS_BLOCK;
  // A break that crosses a C function is thrown.
  if (Node *Made = Block->origin();
      Made->Where && Made->Where->Callee && Made->is(type::Proc) &&
      Made->Where->Callee->contains({Opcode::Break}))
    Where.Flags |= HF_SITE_PROTECTED;
  bool NeverReturns = !C.IsSuper && (C.Name == "raise" || yieldsFiber(C));
  S.IsCold |= NeverReturns;

  SmallVector<Node *, 4> Passed = passRegisters(C.Base, C.block() + 1 - C.Base);
  Passed.resize(1 + HF_REGISTER_ARGUMENTS, nil());
  Node *Result =
      runtime(C.IsSuper ? RuntimeFunction::Super : RuntimeFunction::Send,
              type::Any, Passed, &Where);
  slot(C.Base) = afterCall(Result, C.Base);
  if (NeverReturns && S)
    exitAt(*Top, Top->At[1], HF_EXIT_METHOD);
}

bool Builder::isProtected() const {
  // A block that has been allocated may return to here from under any call.
  if (Facts.ReturnCrossesC && Stored && G.Body->HasBlockReturn && !G.Resumes)
    return true;
  for (const Activation *A = Top; A; A = A->Caller)
    if (A->F.Body && A->F.Body->Source.findHandler(*A->At))
      return true;
  return false;
}

Site &Builder::callSite(const Call &C) {
  Site &Where = site(C.Name);
  Where.Base = C.Base;
  Where.Argc = C.argc();
  Where.Flags = isProtected() ? HF_SITE_PROTECTED : 0;
  // The callee's callinfo, and one above it that tells whether it called back.
  G.FramesNeeded = std::max(G.FramesNeeded, Top->F.Depth + 2);
  G.SlotsNeeded =
      std::max({G.SlotsNeeded, Top->F.end(), C.Base + HF_STACK_MARGIN});
  return Where;
}

static unsigned handlerBlock(const Code &Body, const Instruction &I) {
  return Body.flow().blockAt(Body.Source.findHandler(I)->Target);
}

/// No exit may come before the handler has taken the exception, or the VM would
/// raise it again from there.
bool Builder::canCatch(const Activation &A) const {
  unsigned Index = handlerBlock(*A.F.Body, *A.At);
  const Flow::Block &Start = A.F.Body->flow().block(Index);
  return !A.F.Body->isCore() && !A.Done[Index] && !Start.IsLoopHeader &&
         !isLeftToVM(A, Index);
}

/// Puts the stores ahead of the call that has just been added, and so after any
/// allocation, which could clear them.
void Builder::storeSearchedRegisters() {
  Node *Call = S.At->Nodes.back();
  S.At->Nodes.pop_back();
  for (const Activation *A = Top; A; A = A->Caller)
    for (unsigned Register :
         seq(A->F.Body
                 ? std::min(SearchedRegisters, A->F.Body->Source.NumLocals)
                 : 1)) {
      if (A->F.Base + Register < Stored)
        continue;
      // Nothing can be looking for an object that was never allocated.
      Node *Value = read(A->F, Register);
      add(Op::StoreRegister, type::None,
          Value->isVirtual() ? constant(type::Any, word::Undefined) : Value,
          A->F.Base + Register);
    }
  S.At->Nodes.push_back(Call);
}

/// Adds what happens if the callee has left native code: the nearest handler
/// runs if it can, and otherwise this function's frames go to the VM too.
Node *Builder::afterCall(Node *Result, unsigned Base, bool MayExit) {
  for (Activation *A = Top; A && !S.IsCold; A = A->Caller)
    A->MakesCalls = true;
  S.Before = nullptr;
  if (!S)
    return Result;
  storeSearchedRegisters();
  if (MayExit) {
    State Returned =
        branch(add(Op::IsUndefined, type::Bool, Result), Likelihood::Unlikely);
    FrameState &During = frameState(liveDuringCall(Base), Result->Where->PC);
    During.Reasons = HF_EXIT_CALL;
    Activation *Catcher = Top;
    while (Catcher && !(Catcher->F.Body &&
                        Catcher->F.Body->Source.findHandler(*Catcher->At)))
      Catcher = Catcher->Caller;
    if (Catcher && canCatch(*Catcher)) {
      add(Op::Guard, type::None,
          runtime(RuntimeFunction::Catch, type::Bool, {}, Result->Where))
          ->State = &During;
      goTo(*Catcher, handlerBlock(*Catcher->F.Body, *Catcher->At));
    } else {
      exitWith(During);
    }
    S = std::move(Returned);
  }
  if (Context.ChecksLiveness)
    checkAlive(Base);
  return Result;
}

void Builder::checkAlive(unsigned Base) {
  SmallVector<Node *> Held;
  for (auto [Slot, Value] : frameState(liveDuringCall(Base), 0).Slots)
    if (!Value->isVirtual() && (Value->Ty & type::Heap))
      Held.push_back(Value);
  const Activation *A = Top;
  while (A->Caller && (!A->F.Body || A->F.Body->isCore()))
    A = A->Caller;
  Site &Where = site();
  Where.Callee = A->F.Body;
  Where.PC = A->F.Body->addressOf(A->At->Next);
  add(Op::CheckAlive, type::None, Held, Where);
}

Node *Builder::operate(hf_operation Operation, Type Ty,
                       ArrayRef<Node *> Operands) {
  // The registers from the instruction's first on are its own to overwrite.
  unsigned Base =
      Top->F.Base + std::max(Top->At->A, Top->F.Body->Source.NumLocals);
  Site &Where = callSite({{}, Base});
  Where.Expect = Operation;
  SmallVector<Node *, 3> Inputs(Operands);
  Inputs.resize(3, nil());
  Node *Result = runtime(RuntimeFunction::Operate, Ty, Inputs, &Where);
  FrameState *Before = S.Before;
  afterCall(Result, Base, Where.Flags & HF_SITE_PROTECTED);
  S.Before = Before;
  return Result;
}

} // namespace holdfast::mruby
