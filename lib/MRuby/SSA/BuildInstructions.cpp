//===- BuildInstructions.cpp - Translating each instruction ---------------===//

#include "MRuby/SSA/Builder.h"
#include "llvm/ADT/SmallVectorExtras.h"

using namespace llvm;

namespace holdfast::mruby {

Node *Builder::loadLiteral(const Instruction &I) {
  const Literal &L = Top->F.Body->Source.Literals[I.B];
  if (L.Kind == Literal::Float) {
    Node *Value = floating(bit_cast<double>(L.Bits));
    // One that is on the heap is a new object each time.
    return Facts.HasExactFloats && L.Bits && !word::isPlainFloat(L.Bits)
               ? floatOperator(Opcode::Multiply, Value, floating(1))
               : Value;
  }
  if (L.Kind != Literal::Integer) {
    exit(HF_EXIT_ERROR);
    return nullptr;
  }
  if (isInt<63>(L.Bits))
    return integer(L.Bits);
  return operate(HF_OP_INTEGER, type::Object,
                 {integer(Hi_32(L.Bits)), integer(Lo_32(L.Bits))});
}

Node *Builder::makeString(const Instruction &I) {
  const Code &Body = *Top->F.Body;
  guard(boolean(Body.Source.Literals[I.B].Text.size() <= Facts.LongestString),
        HF_EXIT_ERROR);
  return makeVirtual(
      type::String, {nullptr, HF_VIRTUAL_STRING, nullptr, &Body, nullptr, I.B});
}

Node *Builder::rescue(const Instruction &I) {
  Attempts Certainly{true};
  return isA(Certainly, read(I.A), read(I.B));
}

/// HasKeyword, TakeKeyword or KeywordsEnd.
Node *Builder::keyword(const Instruction &I) {
  const Irep &Source = Top->F.Body->Source;
  Node *Hash = read(Source.signature().keywordRegister());
  VirtualObject *Known = virtualOf(Hash, HF_VIRTUAL_HASH);
  if (I.Op == Opcode::KeywordsEnd) {
    guard(Known ? boolean(Known->Names.empty())
                : runtime(RuntimeFunction::NoKeywords, type::Bool, Hash),
          HF_EXIT_ERROR);
    return nullptr;
  }

  StringRef Name = Source.Symbols[I.B];
  Node *Value = Known ? Known->field(Name)
                      : runtime(RuntimeFunction::FindKeyword, type::Any,
                                {Hash, symbol(Name)});
  Node *IsGiven =
      Known ? boolean(Value) : negate(add(Op::IsUndefined, type::Bool, Value));
  if (I.Op == Opcode::HasKeyword)
    return IsGiven;
  guard(IsGiven, HF_EXIT_ERROR);
  if (!S)
    return nullptr;
  if (!Known) {
    guard(
        runtime(RuntimeFunction::DropKeyword, type::Bool, {Hash, symbol(Name)}),
        HF_EXIT_STORE);
    return Value;
  }
  size_t Index = find(Known->Names, Name) - Known->Names.begin();
  Known->Names.erase(Known->Names.begin() + Index);
  Known->Fields.erase(Known->Fields.begin() + Index);
  return Value;
}

Node *Builder::methodRegister(MethodParameters Method, unsigned Register) {
  return Method.Level ? readUpvar(Method.Level - 1, Register) : read(Register);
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

/// The arguments that a bare `super` passes on.
void Builder::argumentArray(const Instruction &I) {
  MethodParameters Method(I.B);
  if (!seesMethod(*Top->F.Body, Method))
    return exit(HF_EXIT_UNSUPPORTED);
  auto Range = [&](unsigned First, unsigned Count) {
    SmallVector<Node *> Values;
    for (unsigned Register : seq(First, First + Count))
      Values.push_back(methodRegister(Method, Register));
    return makeArray(Values);
  };
  unsigned AfterRest = 1 + Method.Before + Method.Rest;
  if (Method.Rest) {
    Attempts Certainly{true};
    Node *Rest =
        require(Certainly, methodRegister(Method, AfterRest - 1), type::Array);
    Node *Front = concatArrays(Range(1, Method.Before), Rest);
    write(I.A, concatArrays(Front, Range(AfterRest, Method.Post)));
  } else {
    write(I.A, Range(1, Method.Before + Method.Post));
  }
  for (unsigned Index = 0; Index <= Method.Keywords; ++Index)
    write(I.A + 1 + Index,
          methodRegister(Method, AfterRest + Method.Post + Index));
}

/// The value that the instruction leaves in its first operand, if it is one of
/// those that do nothing else.
Node *Builder::evaluate(const Instruction &I) {
  const Code &Body = *Top->F.Body;
  auto Name = [&] { return Body.Source.Symbols[I.B]; };
  auto Registers = [&](unsigned First, unsigned Count) {
    return map_to_vector(seq(First, First + Count),
                         [&](unsigned R) { return read(R); });
  };
  switch (I.Op) {
  case Opcode::Move:
    return read(I.B);
  case Opcode::LoadLiteral:
    return loadLiteral(I);
  case Opcode::LoadSymbol:
    return symbol(Name());
  case Opcode::LoadNil:
    return nil();
  case Opcode::LoadSelf:
    return read(0);
  case Opcode::LoadTrue:
  case Opcode::LoadFalse:
    return boolean(I.Op == Opcode::LoadTrue);
  case Opcode::GetGlobal:
    return add(Op::LoadVariable, type::Any,
               addNamed(Op::GlobalAddress, {}, Name()));
  case Opcode::GetSpecial:
    return integer(0);
  case Opcode::GetIvar:
    return readIvar(read(0), Name());
  case Opcode::GetClassVariable:
    return operate(HF_OP_CLASS_VARIABLE_GET, type::Any, symbol(Name()));
  case Opcode::GetConstant:
    return readConstant(Name(), nullptr);
  case Opcode::GetScopedConstant:
    return readConstant(Name(), read(I.A));
  case Opcode::GetUpvar:
    return readUpvar(I.C, I.B);
  case Opcode::ObjectClass:
    return add(Op::StateField, type::Object, {}, Facts.StateObjectClass);
  case Opcode::Except:
    return add(Op::TakeException, type::Nil | type::Object);
  case Opcode::HasKeyword:
  case Opcode::TakeKeyword:
  case Opcode::KeywordsEnd:
    return keyword(I);
  case Opcode::PushBlock: {
    MethodParameters Method(I.B);
    if (!seesMethod(Body, Method))
      break;
    Node *Block = methodRegister(Method, Method.blockRegister());
    guard(hasType(Block, type::Any & ~type::Nil), HF_EXIT_ERROR);
    return refine(Block, type::Any & ~type::Nil);
  }
  case Opcode::Array:
    return makeArray(Registers(I.A, I.B));
  case Opcode::ArrayFrom:
    return makeArray(Registers(I.B, I.C));
  case Opcode::ArrayConcat:
    return concatArrays(read(I.A), read(I.A + 1));
  case Opcode::ArrayPush:
    return concatArrays(read(I.A), makeArray(Registers(I.A + 1, I.B)));
  case Opcode::ArrayCopy:
    return operate(HF_OP_ARRAY_COPY, type::Array, read(I.A));
  case Opcode::ArraySplat:
    return concatArrays(nil(), read(I.A));
  case Opcode::MatchError:
    guard(hasType(read(I.A), type::Any & ~type::Falsy), HF_EXIT_ERROR);
    return nullptr;
  case Opcode::ArrayGet:
    return destructure(read(I.B), I.C);
  case Opcode::String:
    return makeString(I);
  case Opcode::StringAppend:
    return appendString(read(I.A), read(I.A + 1));
  case Opcode::InternLiteral:
    return operate(HF_OP_INTERN, type::Symbol, makeString(I));
  case Opcode::Intern:
    return operate(HF_OP_INTERN, type::Symbol, read(I.A));
  case Opcode::Hash:
    return makeHash(Top->F.Base + I.A, I.B);
  case Opcode::HashAdd:
    return makeHash(Top->F.Base + I.A + 1, I.B, read(I.A));
  case Opcode::HashMerge:
    return operate(HF_OP_HASH_MERGE, type::Hash, Registers(I.A, 2));
  case Opcode::Block:
  case Opcode::Lambda:
    return makeClosure(I);
  case Opcode::InclusiveRange:
  case Opcode::ExclusiveRange:
    return makeRange(I);
  case Opcode::Error:
    exit(HF_EXIT_ERROR);
    return nullptr;
  default:
    if (I.Op >= Opcode::LoadInt && I.Op <= Opcode::LoadInt32)
      return integer(I.loadedInteger());
  }
  bool Defines = (I.Op >= Opcode::Method && I.Op <= Opcode::TargetClass) ||
                 I.Op == Opcode::SetConstant ||
                 I.Op == Opcode::SetScopedConstant;
  exit(Defines ? HF_EXIT_DEFINITION : HF_EXIT_UNSUPPORTED);
  return nullptr;
}

void Builder::translate(const Instruction &I) {
  const Code &Body = *Top->F.Body;
  auto Name = [&] { return Body.Source.Symbols[I.B]; };
  switch (I.Op) {
  case Opcode::Nop:
  case Opcode::SetSpecial:
    return;
  case Opcode::SetGlobal:
    return writeGlobal(Name(), read(I.A));
  case Opcode::SetIvar:
    return writeIvar(read(0), Name(), read(I.A),
                     Body.isCore() || Predicted.mayAddIvar(Body, Name()));
  case Opcode::SetClassVariable:
    operate(HF_OP_CLASS_VARIABLE_SET, type::Any, {symbol(Name()), read(I.A)});
    return;
  case Opcode::SetUpvar:
    return writeUpvar(I.C, I.B, read(I.A));
  case Opcode::JumpUnwinding:
    if (const Handler *H = Body.Source.findHandler(I, /*EnsureOnly=*/true);
        H && (I.Target < H->Begin || I.Target >= H->End))
      return exit(HF_EXIT_ENSURE);
    [[fallthrough]];
  case Opcode::Jump:
    return goToPC(I.Target);
  case Opcode::JumpIf:
  case Opcode::JumpUnless:
  case Opcode::JumpIfNil:
    return conditionalJump(I);
  case Opcode::Rescue:
    return write(I.B, rescue(I));
  case Opcode::RaiseIf:
    return raiseIf(I);
  case Opcode::Return:
    return returnFrom(*Top, read(I.A));
  case Opcode::ReturnFromBlock:
  case Opcode::Break:
    return leaveBlock(I);
  case Opcode::ArgumentArray:
    return argumentArray(I);
  case Opcode::ArrayPost:
    return splitArray(I);
  case Opcode::GetIndex:
    index(I);
    break;
  default:
    if (I.isSend() || I.Op == Opcode::Super || I.Op == Opcode::SetIndex)
      sendInstruction(I);
    else if (I.Op >= Opcode::Add && I.Op <= Opcode::GreaterEqual)
      binaryOperator(I);
    else if (Node *Value = evaluate(I))
      slot(Top->F.Base + I.A) = Value;
    else
      return;
  }
  if (S)
    write(I.A, predict(slot(Top->F.Base + I.A), Predicted.result(Body, I)));
}

/// Ends a rescue or ensure clause by raising what it did not handle.
void Builder::raiseIf(const Instruction &I) {
  Node *Pending = read(I.A);
  State Clear =
      branch(hasType(Pending, type::Any & ~type::Nil), Likelihood::Unlikely);
  if (S) {
    // A break or a return that is on its way through is the VM's to finish.
    guard(hasType(Pending, type::Heap), HF_EXIT_ENSURE);
    guard(add(Op::HasLayout, type::Bool, Pending, 1U << Facts.TypeException),
          HF_EXIT_ENSURE);
    operate(HF_OP_RAISE, type::Any, Pending);
    exit(HF_EXIT_ERROR);
  }
  S = std::move(Clear);
}

} // namespace holdfast::mruby
