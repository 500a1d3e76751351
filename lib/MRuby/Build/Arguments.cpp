//===- Arguments.cpp - Passing arguments, and taking them -----------------===//

#include "MRuby/Build/Arguments.h"

using namespace llvm;

namespace holdfast::mruby {

/// If the VM does the instruction again, it finds the conversion done.
Node *Arguments::convertBlock(Node *Block, unsigned Slot) {
  const Type Passable = type::Nil | type::Proc;
  if (Block->is(Passable))
    return Block;
  Node *Converted = Ops.choose(
      Ops.hasType(Block, Passable), Likelihood::Even,
      [&] { return Ops.refine(Block, Passable); },
      [&] { return Real.operate(HF_OP_TO_PROC, type::Proc, Block); });
  if (B.isReachable()) {
    Converted->Hint = Block->Hint;
    B.slot(Slot) = Converted;
    B.state().Before = nullptr;
  }
  return Converted;
}

void Arguments::send(const Instruction &I) {
  CallLayout Layout(I);
  bool IsSuper = I.Op == Opcode::Super;
  Call C{IsSuper ? B.body().Name : B.body().Source.Symbols[I.B],
         B.frame().Base + I.A, Layout.Arguments, Layout.Keywords != 0, IsSuper};
  Node *Block = convertBlock(Layout.HasBlock ? Vars.read(I.A + Layout.block())
                                             : Ops.nil(),
                             C.Base + Layout.block());
  if (!B.isReachable())
    return;

  // The VM has to find the registers as they are now.
  if (C.HasKeywords || C.Count == PackedCount)
    Ops.prepareExit(0);
  for (unsigned Register = 1; Register < Layout.block(); ++Register)
    B.slot(C.Base + Register) = Vars.read(I.A + Register);
  B.slot(C.Base) =
      Vars.read(I.Op == Opcode::Send || I.Op == Opcode::SendBlock ? I.A : 0);
  B.slot(C.Base + Layout.block()) = Block;
  if (C.HasKeywords && Layout.Keywords != PackedCount) {
    Node *Keywords = Make.makeHash(
        Vars.readRange(I.A + Layout.firstKeyword(), 2 * Layout.Keywords));
    if (!B.isReachable())
      return;
    B.slot(C.block()) = B.slot(C.Base + Layout.block());
    B.slot(C.keywords()) = Keywords;
    // Ruby may have run, so it is too late for a guard.
    if (!Keywords->isVirtual())
      return Real.send(C);
  }
  spread(C);
  Methods.send(C);
}

/// Unpacks a splat whose elements are known, and drops empty keywords.
void Arguments::spread(Call &C) {
  Node *Block = B.slot(C.block()), *Keywords = B.slot(C.keywords());
  // What the VM makes of keywords may depend on whether the rest are packed.
  bool KeepsEmpty = B.VM.CountsEmptyKeywords || B.VM.IgnoresPlainKeywords;
  if (const VirtualObject *Hash =
          C.HasKeywords ? Ops.findVirtual(Keywords, HF_VIRTUAL_HASH) : nullptr)
    C.HasKeywords =
        !Hash->Names.empty() || (KeepsEmpty && C.Count != PackedCount);
  const VirtualObject *Array =
      C.Count == PackedCount
          ? Ops.findVirtual(B.slot(C.Base + 1), HF_VIRTUAL_ARRAY)
          : nullptr;
  bool MustStayPacked =
      C.HasKeywords && (B.VM.IgnoresPlainKeywords ||
                        (B.VM.CountsEmptyKeywords && !Keywords->isVirtual()));
  if (Array && Array->Fields.size() < PackedCount - 1 && !MustStayPacked) {
    C.Count = Array->Fields.size();
    for (auto [Index, Element] : enumerate(Array->Fields))
      B.slot(C.Base + 1 + Index) = Element;
  }
  B.slot(C.keywords()) = Keywords;
  B.slot(C.block()) = Block;
}

Node *Arguments::takeKeyword(const Instruction &I) {
  const Irep &Source = B.body().Source;
  Node *Hash = Vars.read(Source.signature().keywordRegister());
  VirtualObject *Known = Ops.findVirtual(Hash, HF_VIRTUAL_HASH);
  if (I.Op == Opcode::KeywordsEnd) {
    Ops.guard(Known ? Ops.boolean(Known->Names.empty())
                    : Ops.add(Op::NoKeywords, type::Bool, Hash),
              HF_EXIT_ERROR);
    return nullptr;
  }

  StringRef Name = Source.Symbols[I.B];
  Node *Value =
      Known ? Known->field(Name)
            : Ops.add(Op::FindKeyword, type::Any, {Hash, Ops.symbol(Name)});
  Node *IsGiven = Known ? Ops.boolean(Value) : Ops.isDefined(Value);
  if (I.Op == Opcode::HasKeyword)
    return IsGiven;
  Ops.guard(IsGiven, HF_EXIT_ERROR);
  if (!B.isReachable())
    return nullptr;
  if (!Known) {
    Ops.guard(Ops.add(Op::DropKeyword, type::Bool, {Hash, Ops.symbol(Name)}),
              HF_EXIT_STORE);
    return Value;
  }
  size_t Index = find(Known->Names, Name) - Known->Names.begin();
  Known->Names.erase(Known->Names.begin() + Index);
  Known->Fields.erase(Known->Fields.begin() + Index);
  return Value;
}

Node *Arguments::readParameter(MethodParameters Method, unsigned Register) {
  return Method.Level ? Vars.readUpvar(Method.Level - 1, Register)
                      : Vars.read(Register);
}

/// Whether the instruction lies in a method whose environment holds its block.
static bool seesMethod(const Code &Body, MethodParameters Method) {
  const Code *Outer = &Body;
  for (unsigned Level = Method.Level; Level && Outer->isClosure(); --Level)
    Outer = Outer->Parent;
  const unsigned LongestEnvironment = 0xff;
  return Outer->Kind == Code::Method &&
         Method.blockRegister() < Outer->Source.NumLocals &&
         (!Method.Level || Outer->Source.NumLocals <= LongestEnvironment);
}

Node *Arguments::findBlock(const Instruction &I) {
  MethodParameters Method(I.B);
  if (!seesMethod(B.body(), Method)) {
    Ops.exit(HF_EXIT_UNSUPPORTED);
    return nullptr;
  }
  Node *Block = readParameter(Method, Method.blockRegister());
  Ops.guard(Ops.hasType(Block, type::NotNil), HF_EXIT_ERROR);
  return Ops.refine(Block, type::NotNil);
}

void Arguments::forward(const Instruction &I) {
  MethodParameters Method(I.B);
  if (!seesMethod(B.body(), Method))
    return Ops.exit(HF_EXIT_UNSUPPORTED);
  auto Gather = [&](unsigned First, unsigned Count) {
    SmallVector<Node *> Values;
    for (unsigned Register : seq(First, First + Count))
      Values.push_back(readParameter(Method, Register));
    return Make.makeArray(Values);
  };
  unsigned AfterRest = 1 + Method.Before + Method.Rest;
  if (Method.Rest) {
    Node *Rest =
        Ops.guardType(readParameter(Method, AfterRest - 1), type::Array);
    Node *Front = Make.concatArrays(Gather(1, Method.Before), Rest);
    Vars.write(I.A, Make.concatArrays(Front, Gather(AfterRest, Method.Post)));
  } else {
    Vars.write(I.A, Gather(1, Method.Before + Method.Post));
  }
  for (unsigned Index = 0; Index <= Method.Keywords; ++Index)
    Vars.write(I.A + 1 + Index,
               readParameter(Method, AfterRest + Method.Post + Index));
}

} // namespace holdfast::mruby
