//===- GraphBuilder.cpp - Adding nodes at one point of one frame ----------===//

#include "MRuby/Build/GraphBuilder.h"

using namespace llvm;

namespace holdfast::mruby {

GraphBuilder::GraphBuilder(Graph &G, const BuildContext &Context,
                           Decisions &Decided, Activation &Root)
    : G(G), Context(Context), VM(Context.VM), Predicted(Context.Predicted),
      Model(Predicted.classes()), Decided(Decided), Top(&Root) {
  S.At = &G.createBlock();
}

/// Where nothing can reach, any value will do.
Node *&GraphBuilder::slot(unsigned Index) {
  if (Index >= S.Slots.size())
    S.Slots.resize(Index + 1, S ? nullptr : nil());
  return S.Slots[Index];
}

void GraphBuilder::jump(State &From, Block &To) {
  From.At->Nodes.push_back(G.createNode(Op::Jump, type::None));
  std::exchange(From.At, nullptr)->addSuccessor(To);
}

State GraphBuilder::branch(Node *Condition, Likelihood Chance) {
  if (!S || Condition->Ty == type::True)
    return {};
  if (Condition->Ty == type::False)
    return leave();
  append(Op::Branch, type::None, Condition, Chance);
  Block *From = S.At;
  State Otherwise = S;
  for (State *Side : {&S, &Otherwise})
    From->addSuccessor(*(Side->At = &G.createBlock()));
  S.IsCold |= Chance == Likelihood::Unlikely;
  Otherwise.IsCold |= Chance == Likelihood::Likely;
  return Otherwise;
}

Activation *GraphBuilder::findActivation(
    function_ref<bool(const Activation &)> Holds) const {
  Activation *A = Top;
  while (A && !Holds(*A))
    A = A->Caller;
  return A;
}

const Activation &GraphBuilder::userActivation() const {
  return *findActivation([](const Activation &A) {
    return !A.Caller || (A.F.Body && !A.F.Body->isCore());
  });
}

unsigned GraphBuilder::loopDepth() const {
  unsigned Depth = 0;
  for (const Activation *A = Top; A; A = A->Caller)
    if (const Code *Body = A->F.Body)
      Depth += Body->blocks().loopDepth(*A->At);
  return Depth;
}

std::optional<uint64_t> GraphBuilder::count() const {
  const Activation &A = userActivation();
  return Predicted.profile().count(*A.F.Body, *A.At);
}

Heat GraphBuilder::heat() const {
  const uint64_t HotShare = 2000, CoolShare = 200000;
  std::optional<uint64_t> Count = count();
  uint64_t Total = Predicted.profile().total();
  return !Count                       ? Heat::Usual
         : *Count > Total / HotShare  ? Heat::Hot
         : *Count < Total / CoolShare ? Heat::Cool
                                      : Heat::Usual;
}

bool GraphBuilder::gaveObject() const {
  const Observation *Seen =
      frame().Body ? Predicted.profile().result(body(), instruction())
                   : nullptr;
  return Seen && (Seen->Kinds & type::Object);
}

Point GraphBuilder::point() const {
  return {&frame(), frame().Body ? body().addressOf(Top->At->Next) : 0};
}

hf_lookup GraphBuilder::lookupOf(StringRef Name) const {
  const Instruction *I = Top->At;
  if (!frame().Body || (I->Op != Opcode::Send && I->Op != Opcode::SendBlock) ||
      Name != body().Source.Symbols[I->B])
    return HF_LOOKUP_ANY;
  return I->Form == Form::Yield ? HF_LOOKUP_YIELD
         : VM.HasVisibility     ? HF_LOOKUP_PUBLIC
                                : HF_LOOKUP_ANY;
}

bool GraphBuilder::isProtected() const {
  // A block that has been allocated may return to here from under any call.
  return (VM.ReturnCrossesC && G.StoredRegisters && G.Body.HasBlockReturn &&
          !G.Resumes) ||
         findActivation([](const Activation &A) { return A.findHandler(); });
}

void GraphBuilder::remark(Slowness Why, const Twine &Text) {
  const Activation &A = userActivation();
  if (S && !S.IsCold && !Context.IsFallback)
    G.Remarks.push_back(
        {A.F.Body, A.At->PC, Why, count().value_or(0), Text.str()});
}

Node *GraphBuilder::append(Op Operation, Type Ty, ArrayRef<Node *> Inputs,
                           payload::Any Payload) {
  FreeNodes += Operation == Op::StoreRegister || Operation == Op::Spare;
  Node *N = G.createNode(Operation, Ty, Inputs, Payload);
  N->In = &frame();
  N->At = Top->At;
  N->IsCold = S.IsCold || (!loopDepth() &&
                           (Context.IsFallback || Context.Options.SavesSpace ||
                            heat() == Heat::Cool));
  if (S)
    S.At->Nodes.push_back(N);
  return N;
}

Node *GraphBuilder::constant(Op Operation, Type Ty, int64_t Key,
                             payload::Any Payload) {
  Node *&Known = Constants[{Ty, Key}];
  return Known ? Known : Known = G.createNode(Operation, Ty, {}, Payload);
}

Node *GraphBuilder::floating(double Value) {
  Value = VM.roundFloat(Value);
  return constant(Op::FloatConstant, type::Float, bit_cast<int64_t>(Value),
                  Value);
}

} // namespace holdfast::mruby
