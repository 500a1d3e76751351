//===- Translator.cpp - Translating each instruction ----------------------===//

#include "MRuby/Build/Translator.h"

using namespace llvm;

namespace holdfast::mruby {

Translator::Translator(GraphBuilder &B, Operations &Ops, FrameStates &States,
                       VirtualObjects &Objects, Paths &Joins, Variables &Vars,
                       ControlFlow &Flow)
    : B(B), Ops(Ops), Joins(Joins), Vars(Vars), Flow(Flow),
      Real(B, Ops, States, Vars, Flow), Make(B, Ops, Objects, Real),
      Inline(B, Ops, States, Objects, Joins, Vars, Flow, Make,
             [this](Activation &A) { interpret(A); }),
      Methods(B, Ops, Vars, Real, Inline), Operate(B, Ops, Vars, Real, Methods),
      Args(B, Ops, Vars, Real, Make, Methods) {}

void Translator::interpret(Activation &A) {
  const BasicBlocks &Blocks = A.F.Body->blocks();
  for (unsigned Index : Blocks.order()) {
    A.Targets[Index].IsDone = true;
    ArrayRef<Instruction> Instructions = Blocks.instructions(Index);
    A.At = &Instructions.front();
    Joins.merge(std::move(A.Targets[Index].Waiting));
    if (B.isReachable() && Blocks.block(Index).IsLoopHeader)
      Flow.openLoop(A, Index);
    for (const Instruction &I : Instructions) {
      if (!B.isReachable())
        break;
      A.At = &I;
      B.state().Before = nullptr;
      B.state().Materialised.clear();
      translate(I);
    }
    Flow.goTo(A, Index + 1);
  }
}

/// The value that the instruction leaves in its first operand, if it is one of
/// those that do nothing else.
Node *Translator::evaluate(const Instruction &I) {
  const Irep &Source = B.body().Source;
  auto Name = [&] { return Source.Symbols[I.B]; };
  switch (I.Op) {
  case Opcode::Move:
    return Vars.read(I.B);
  case Opcode::LoadLiteral:
    return Make.makeNumber(Source.Literals[I.B]);
  case Opcode::LoadSymbol:
    return Ops.symbol(Name());
  case Opcode::LoadNil:
    return Ops.nil();
  case Opcode::LoadSelf:
    return Vars.read(0);
  case Opcode::LoadTrue:
  case Opcode::LoadFalse:
    return Ops.boolean(I.Op == Opcode::LoadTrue);
  case Opcode::GetGlobal:
    return Vars.readGlobal(Name());
  case Opcode::GetSpecial:
    return Ops.integer(0);
  case Opcode::GetIvar:
    return Vars.readIvar(Vars.read(0), Name());
  case Opcode::GetClassVariable:
    return Vars.readIvar(Vars.findHolder(Name()), Name());
  case Opcode::GetConstant:
    return Vars.readConstant(Name(), nullptr);
  case Opcode::GetScopedConstant:
    return Vars.readConstant(Name(), Vars.read(I.A));
  case Opcode::GetUpvar:
    return Vars.readUpvar(I.C, I.B);
  case Opcode::ObjectClass:
    return Ops.add(Op::ObjectClass, type::Object);
  case Opcode::Except:
    return Ops.add(Op::TakeException, type::Nil | type::Object);
  case Opcode::HasKeyword:
  case Opcode::TakeKeyword:
  case Opcode::KeywordsEnd:
    return Args.takeKeyword(I);
  case Opcode::PushBlock:
    return Args.findBlock(I);
  case Opcode::Array:
    return Make.makeArray(Vars.readRange(I.A, I.B));
  case Opcode::ArrayFrom:
    return Make.makeArray(Vars.readRange(I.B, I.C));
  case Opcode::ArrayConcat:
    return Make.concatArrays(Vars.read(I.A), Vars.read(I.A + 1));
  case Opcode::ArrayPush:
    return Make.concatArrays(Vars.read(I.A),
                             Make.makeArray(Vars.readRange(I.A + 1, I.B)));
  case Opcode::ArrayCopy:
    return Real.operate(HF_OP_ARRAY_COPY, type::Array, Vars.read(I.A));
  case Opcode::ArraySplat:
    return Make.concatArrays(Ops.nil(), Vars.read(I.A));
  case Opcode::MatchError:
    Ops.guard(Ops.hasType(Vars.read(I.A), type::Truthy), HF_EXIT_ERROR);
    return nullptr;
  case Opcode::ArrayGet:
    return Ops.destructure(Vars.read(I.B), I.C);
  case Opcode::String:
    return Make.makeString(I.B);
  case Opcode::StringAppend:
    return Make.appendString(Vars.read(I.A), Vars.read(I.A + 1));
  case Opcode::InternLiteral:
    return Real.operate(HF_OP_INTERN, type::Symbol, Make.makeString(I.B));
  case Opcode::Intern:
    return Real.operate(HF_OP_INTERN, type::Symbol, Vars.read(I.A));
  case Opcode::Hash:
    return Make.makeHash(Vars.readRange(I.A, 2 * I.B));
  case Opcode::HashAdd: {
    Node *Into = Vars.read(I.A);
    return Make.makeHash(Vars.readRange(I.A + 1, 2 * I.B), Into);
  }
  case Opcode::HashMerge:
    return Real.operate(HF_OP_HASH_MERGE, type::Hash, Vars.readRange(I.A, 2));
  case Opcode::Block:
  case Opcode::Lambda:
    return Make.makeClosure(I);
  case Opcode::InclusiveRange:
  case Opcode::ExclusiveRange:
    return Make.makeRange([&](unsigned End) { return Vars.read(I.A + End); },
                          I.Op == Opcode::ExclusiveRange);
  case Opcode::Error:
    Ops.exit(HF_EXIT_ERROR);
    return nullptr;
  default:
    if (I.loadsInteger())
      return Ops.integer(I.loadedInteger());
    if (B.count())
      B.remark(Slowness::Interpreted,
               Twine("the rest of the method is interpreted, since this ") +
                   (I.defines() ? "defines something" : "has no native form"));
    Ops.exit(I.defines() ? HF_EXIT_DEFINITION : HF_EXIT_UNSUPPORTED);
    return nullptr;
  }
}

void Translator::translate(const Instruction &I) {
  const Code &Body = B.body();
  unsigned Result = B.frame().Base + I.A;
  auto Name = [&] { return Body.Source.Symbols[I.B]; };
  switch (I.Op) {
  case Opcode::Nop:
  case Opcode::SetSpecial:
    return;
  case Opcode::SetGlobal:
    return Vars.writeGlobal(Name(), Vars.read(I.A));
  case Opcode::SetIvar:
    return Vars.writeIvar(Vars.read(0), Name(), Vars.read(I.A),
                          Body.isCore() ||
                              B.Predicted.mayAddIvar(Body, Name()));
  case Opcode::SetClassVariable: {
    Node *Holder = Vars.findHolder(Name());
    return Vars.writeIvar(Holder, Name(), Vars.read(I.A), /*MayAdd=*/false);
  }
  case Opcode::SetUpvar:
    return Vars.writeUpvar(I.C, I.B, Vars.read(I.A));
  case Opcode::JumpUnwinding:
    if (const Handler *H = B.top().findHandler(/*EnsureOnly=*/true);
        H && (I.Target < H->Begin || I.Target >= H->End))
      return Ops.exit(HF_EXIT_ENSURE);
    [[fallthrough]];
  case Opcode::Jump:
    return Flow.goToPC(I.Target);
  case Opcode::JumpIf:
  case Opcode::JumpUnless:
  case Opcode::JumpIfNil:
    return Flow.jumpIf(I, Vars.read(I.A));
  case Opcode::Rescue: {
    Attempts Certainly(Ops, /*IsCertain=*/true);
    Node *Exception = Vars.read(I.A);
    return Vars.write(
        I.B, MethodChecks(B, Ops).isA(Certainly, Exception, Vars.read(I.B)));
  }
  case Opcode::RaiseIf:
    return raiseIf(Vars.read(I.A));
  case Opcode::Return:
    return Flow.returnFrom(B.top(), Vars.read(I.A));
  case Opcode::ReturnFromBlock:
  case Opcode::Break:
    return Flow.leaveBlock(I, Vars.read(I.A));
  case Opcode::ArgumentArray:
    return Args.forward(I);
  case Opcode::ArrayPost:
    return splitArray(I);
  case Opcode::GetIndex:
    Operate.index(I);
    break;
  case Opcode::SetIndex:
    Operate.setIndex(I);
    break;
  default:
    if (I.isSend() || I.Op == Opcode::Super)
      Args.send(I);
    else if (I.isOperator())
      Operate.binary(I);
    else if (Node *Value = evaluate(I))
      B.slot(Result) = Value;
    else
      return;
  }
  if (B.isReachable())
    Vars.write(I.A, Ops.expect(B.slot(Result), B.Predicted.result(Body, I)));
}

/// The rest, and the targets after it, of a multiple assignment.
void Translator::splitArray(const Instruction &I) {
  Node *Array = Real.operate(HF_OP_ARRAY_COPY, type::Array, Vars.read(I.A));
  Node *Rest = Real.operate(HF_OP_ARRAY_REST, type::Array,
                            {Array, Ops.integer(I.B), Ops.integer(I.C)});
  Node *Length = Ops.arrayLength(Rest);
  SmallVector<Node *> Values{Rest};
  for (unsigned Index = 0; Index != I.C; ++Index)
    Values.push_back(
        Ops.arrayGet(Array, Ops.add(Op::AddInt, type::Int,
                                    {Length, Ops.integer(I.B + Index)})));
  for (auto [Index, Value] : enumerate(Values))
    Vars.write(I.A + Index, Value);
}

/// Ends a rescue or ensure clause by raising what it did not handle.
void Translator::raiseIf(Node *Pending) {
  State Clear =
      B.branch(Ops.hasType(Pending, type::NotNil), Likelihood::Unlikely);
  Flow.finishReturn(Pending);
  if (B.isReachable()) {
    // Any other break that is on its way through is the interpreter's to
    // finish.
    Ops.guard(Ops.hasType(Pending, type::Heap), HF_EXIT_ENSURE);
    Ops.guard(
        Ops.add(Op::IsObjectOf, type::Bool, Pending, ObjectShape::Exception),
        HF_EXIT_ENSURE);
    Real.operate(HF_OP_RAISE, type::Any, Pending);
    Ops.exit(HF_EXIT_ERROR);
  }
  B.follow(std::move(Clear));
}

} // namespace holdfast::mruby
