//===- Instructions.cpp - Decoding and encoding instructions --------------===//

#include "MRuby/Bytecode/Irep.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Sequence.h"

using namespace llvm;

namespace holdfast::mruby {

bool Instruction::fallsThrough() const {
  return !is_contained({Opcode::Jump, Opcode::JumpUnwinding, Opcode::Return,
                        Opcode::ReturnFromBlock, Opcode::Break, Opcode::Error,
                        Opcode::Call, Opcode::Stop},
                       Op);
}

int64_t Instruction::loadedInteger() const {
  switch (Op) {
  case Opcode::LoadInt:
    return B;
  case Opcode::LoadNegative:
    return -int64_t(B);
  case Opcode::LoadInt16:
    return int16_t(B);
  case Opcode::LoadInt32:
    return int32_t(B << 16 | C);
  default:
    return int(Op) - int(Opcode::Load0);
  }
}

StringRef operatorName(Opcode Op) {
  static constexpr StringLiteral Names[] = {"+", "+",  "-", "-",  "+", "-", "*",
                                            "/", "==", "<", "<=", ">", ">="};
  return Names[unsigned(Op) - unsigned(Opcode::Add)];
}

CallLayout::CallLayout(const Instruction &I) {
  uint32_t Counts = I.Op == Opcode::Super ? I.B : I.C;
  Arguments = Counts & 15;
  Keywords = Counts >> 4 & 15;
  HasBlock = I.Op != Opcode::Send && I.Op != Opcode::SelfSend;
}

unsigned Irep::indexAt(uint32_t PC) const {
  return partition_point(Instructions,
                         [&](const Instruction &I) { return I.PC < PC; }) -
         Instructions.begin();
}

const Handler *Irep::findHandler(const Instruction &I, bool EnsureOnly) const {
  for (const Handler &H : reverse(Handlers))
    if (H.covers(I) && (H.IsEnsure || !EnsureOnly))
      return &H;
  return nullptr;
}

const LineEntry *Irep::findLine(uint32_t PC) const {
  auto After =
      partition_point(Lines, [&](const LineEntry &L) { return L.PC <= PC; });
  return After == Lines.begin() ? nullptr : &After[-1];
}

RegisterEffects getRegisterEffects(const Irep &Code, const Instruction &I) {
  RegisterEffects E;
  auto Read = [&](unsigned First, unsigned Count = 1) {
    append_range(E.Reads, seq(First, First + Count));
  };
  auto Write = [&](unsigned Count = 1) {
    append_range(E.Writes, seq(I.A, I.A + Count));
  };
  auto Combine = [&](unsigned Count) {
    Read(I.A, Count);
    Write();
  };
  switch (I.Op) {
  case Opcode::Nop:
  case Opcode::Jump:
  case Opcode::JumpUnwinding:
  case Opcode::Alias:
  case Opcode::Undefine:
  case Opcode::Debug:
  case Opcode::Error:
  case Opcode::Stop:
  case Opcode::Wide1:
  case Opcode::Wide2:
  case Opcode::Wide3:
  case Opcode::Call:
    break;
  case Opcode::Enter:
    append_range(
        E.Writes,
        seq(1U, std::max(Code.NumLocals, Signature(I.A).blockRegister() + 1)));
    break;
  case Opcode::SetIvar:
    Read(0);
    [[fallthrough]];
  case Opcode::SetGlobal:
  case Opcode::SetSpecial:
  case Opcode::SetClassVariable:
  case Opcode::SetConstant:
  case Opcode::SetUpvar:
  case Opcode::JumpIf:
  case Opcode::JumpUnless:
  case Opcode::JumpIfNil:
  case Opcode::RaiseIf:
  case Opcode::MatchError:
  case Opcode::Return:
  case Opcode::ReturnFromBlock:
  case Opcode::Break:
    Read(I.A);
    break;
  case Opcode::SetScopedConstant:
    Read(I.A, 2);
    break;
  case Opcode::Move:
  case Opcode::GetFirst:
  case Opcode::ArrayGet:
    Read(I.B);
    Write();
    break;
  case Opcode::LoadSelf:
  case Opcode::GetIvar:
  case Opcode::Block:
  case Opcode::Lambda:
    Read(0);
    Write();
    break;
  case Opcode::ArraySet:
    E.Reads = {I.A, I.B};
    break;
  case Opcode::Rescue:
    E.Reads = {I.A, I.B};
    E.Writes = {I.B};
    break;
  case Opcode::SelfSend:
  case Opcode::SelfSendBlock:
  case Opcode::Super:
  case Opcode::Send:
  case Opcode::SendBlock: {
    CallLayout Layout(I);
    Read(I.Op == Opcode::Send || I.Op == Opcode::SendBlock ? I.A : 0);
    Read(I.A + 1, Layout.block() + Layout.HasBlock - 1);
    Write();
    break;
  }
  case Opcode::PushBlock:
  case Opcode::ArgumentArray: {
    MethodParameters Method(I.B);
    if (!Method.Level && I.Op == Opcode::PushBlock)
      Read(Method.blockRegister());
    else if (!Method.Level)
      Read(1, Method.blockRegister());
    Write(I.Op == Opcode::PushBlock ? 1 : 2 + Method.Keywords);
    break;
  }
  case Opcode::HasKeyword:
  case Opcode::TakeKeyword:
    Write();
    [[fallthrough]];
  case Opcode::KeywordsEnd:
    Read(Code.signature().keywordRegister());
    break;
  case Opcode::GetScopedConstant:
  case Opcode::AddInt:
  case Opcode::SubtractInt:
  case Opcode::ArrayCopy:
  case Opcode::ArraySplat:
  case Opcode::Intern:
  case Opcode::Module:
  case Opcode::Execute:
  case Opcode::SingletonClass:
    Combine(1);
    break;
  case Opcode::GetIndex:
    if (I.Form == Form::FirstElement)
      Read(I.B);
    [[fallthrough]];
  case Opcode::Add:
  case Opcode::Subtract:
  case Opcode::Multiply:
  case Opcode::Divide:
  case Opcode::Equal:
  case Opcode::Less:
  case Opcode::LessEqual:
  case Opcode::Greater:
  case Opcode::GreaterEqual:
  case Opcode::ArrayConcat:
  case Opcode::StringAppend:
  case Opcode::HashMerge:
  case Opcode::InclusiveRange:
  case Opcode::ExclusiveRange:
  case Opcode::Class:
  case Opcode::Define:
    Combine(2);
    break;
  case Opcode::SetIndex:
    Combine(3);
    break;
  case Opcode::Array:
    Combine(I.B);
    break;
  case Opcode::ArrayPush:
    Combine(I.B + 1);
    break;
  case Opcode::Hash:
    Combine(2 * I.B);
    break;
  case Opcode::HashAdd:
    Combine(2 * I.B + 1);
    break;
  case Opcode::ArrayFrom:
    Read(I.B, I.C);
    Write();
    break;
  case Opcode::ArrayPost:
    Read(I.A);
    Write(I.C + 1);
    break;
  default:
    Write();
  }
  return E;
}

static Error badInstruction(uint32_t PC, const Twine &Fault) {
  return createStringError("the instruction at " + Twine(PC) + " " + Fault);
}

/// A prefix's bits say which of the first two operands have 16 bits.
static unsigned prefixBits(std::optional<Opcode> Op) {
  return Op >= Opcode::Wide1 && Op <= Opcode::Wide3
             ? unsigned(*Op) - unsigned(Opcode::Wide1) + 1
             : 0;
}

static Expected<Instruction> decode(const Irep &Code, uint32_t PC) {
  ArrayRef<uint8_t> Bytes = Code.Bytes;
  Instruction I{Opcode::Nop};
  I.PC = I.Next = PC;
  bool Truncated = false;
  auto Read = [&](unsigned Width) {
    uint32_t Value = 0;
    Truncated |= I.Next + Width > Bytes.size();
    while (Width-- && !Truncated)
      Value = Value << 8 | Bytes[I.Next++];
    return Value;
  };

  unsigned Number = Read(1), Wide = prefixBits(Code.Dialect->opcode(Number));
  if (Wide)
    Number = Read(1);
  std::optional<Opcode> Op = Code.Dialect->opcode(Number);
  if (!Op)
    return badInstruction(PC, "has the unknown opcode " + Twine(Number));
  if (prefixBits(Op))
    return badInstruction(PC, "has two prefixes");
  I.Op = *Op;
  uint32_t *Operands[] = {&I.A, &I.B, &I.C};
  StringRef Format = getOpcodeInfo(I.Op).Format;
  // The VM widens a lone operand for the first prefix only.
  if (Format.size() == 1 && Wide == 3)
    Wide = 0;
  for (auto [Index, Width] : enumerate(Format))
    *Operands[Index] = Read(Width == 'W'                          ? 3
                            : Width == 'S' || (Wide >> Index & 1) ? 2
                                                                  : 1);
  if (Truncated)
    return badInstruction(PC, "is cut short");
  if (I.isJump())
    I.Target = I.Next + int16_t(*Operands[Format.size() - 1]);
  if (I.Op == Opcode::CallBlock && I.B >= PackedCount)
    return badInstruction(PC, "yields " + Twine(I.B) + " values unpacked");
  return I;
}

static bool isInstruction(const Irep &Code, uint32_t PC) {
  unsigned Index = Code.indexAt(PC);
  return Index < Code.Instructions.size() && Code.Instructions[Index].PC == PC;
}

static Error checkOperands(const Irep &Code, const Instruction &I) {
  const uint32_t Values[] = {I.A, I.B, I.C};
  for (auto [Kind, Value] : zip(getOpcodeInfo(I.Op).Operands, Values)) {
    if (Kind == Operand::Symbol &&
        (Value >= Code.Symbols.size() || !Code.Symbols[Value].data()))
      return badInstruction(I.PC, "names a missing symbol");
    if (Kind == Operand::Child && Value >= Code.Children.size())
      return badInstruction(I.PC, "names a missing irep");
    if (Kind == Operand::Target && !isInstruction(Code, I.Target))
      return badInstruction(I.PC, "jumps to no instruction");
    if (Kind == Operand::Literal &&
        (Value >= Code.Literals.size() ||
         (I.Op != Opcode::LoadLiteral &&
          Code.Literals[Value].Kind != Literal::String)))
      return badInstruction(I.PC, "names a missing literal");
  }
  if (I.Op == Opcode::Enter && I.PC)
    return badInstruction(I.PC, "sets up arguments, but is not the first");

  // mrbc counts on the VM's margin for the block after the last argument.
  const unsigned Margin = 2;
  RegisterEffects Effects = getRegisterEffects(Code, I);
  for (unsigned Register : concat<unsigned>(Effects.Reads, Effects.Writes))
    if (Register >= Code.NumRegisters + Margin)
      return badInstruction(I.PC, "uses register " + Twine(Register) + " of " +
                                      Twine(Code.NumRegisters));
  return Error::success();
}

/// Enter is followed by a jump for each count of optional arguments.
static Error checkOptionalJumps(const Irep &Code) {
  unsigned Optional = Code.signature().Optional;
  for (unsigned Index = 1; Optional && Index <= Optional + 1; ++Index)
    if (Index >= Code.Instructions.size() ||
        Code.Instructions[Index].Op != Opcode::Jump ||
        Code.Instructions[Index].Next - Code.Instructions[Index].PC != 3)
      return badInstruction(0, "lacks a jump for each optional argument");
  return Error::success();
}

Error decodeInstructions(Irep &Code) {
  for (uint32_t PC = 0; PC < Code.Bytes.size();) {
    Expected<Instruction> I = decode(Code, PC);
    if (!I)
      return I.takeError();
    Code.Instructions.push_back(*I);
    PC = I->Next;
  }
  expandShorthands(Code);
  if (Code.Symbols.size() > UINT16_MAX)
    return createStringError("there are too many symbols");
  if (Code.Instructions.empty() || Code.Instructions.back().fallsThrough())
    return createStringError("the instructions run past their end");
  for (const Instruction &I : Code.Instructions)
    if (Error E = checkOperands(Code, I))
      return E;
  for (const Handler &H : Code.Handlers)
    if (H.Begin > H.End || H.End > Code.Bytes.size() ||
        !isInstruction(Code, H.Target) ||
        (Code.hasEnter() && (!H.Begin || !H.Target)))
      return createStringError("a handler lies outside the instructions");
  return checkOptionalJumps(Code);
}

void encodeInstruction(Irep &Code, Opcode Op, uint32_t A, uint32_t B,
                       uint32_t C) {
  std::vector<uint8_t> &Bytes = Code.Bytes;
  StringRef Format = getOpcodeInfo(Op).Format;
  const uint32_t Values[] = {A, B, C};
  unsigned Wide = 0;
  for (auto [Index, Width] : enumerate(Format))
    Wide |= (Width == 'B' && Values[Index] > 0xff) << Index;
  if (Wide)
    Bytes.push_back(
        Code.Dialect->numberOf(Opcode(unsigned(Opcode::Wide1) + Wide - 1)));
  Bytes.push_back(Code.Dialect->numberOf(Op));
  for (auto [Index, Width] : enumerate(Format)) {
    if (Width == 'S' || (Wide >> Index & 1))
      Bytes.push_back(Values[Index] >> 8);
    Bytes.push_back(Values[Index]);
  }
}

} // namespace holdfast::mruby
