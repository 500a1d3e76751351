//===- Shorthands.cpp - Instructions that stand for others ----------------===//
//
// The VM can start a shorthand but not go on from inside one. So the parts
// before the last change nothing that the shorthand reads. Definitions are the
// exception, and native code leaves those to the VM at their first part.
//
//===----------------------------------------------------------------------===//

#include "MRuby/Bytecode/Irep.h"
#include "llvm/ADT/STLExtras.h"

using namespace llvm;

namespace holdfast::mruby {

static uint32_t findOrAddSymbol(Irep &Code, StringRef Name) {
  size_t Index = find(Code.Symbols, Name) - Code.Symbols.begin();
  if (Index == Code.Symbols.size())
    Code.Symbols.push_back(Name);
  return Index;
}

static void expand(Irep &Code, const Instruction &I) {
  auto Add = [&](Opcode Op, uint32_t A, uint32_t B = 0, uint32_t C = 0,
                 Form How = Form::Usual) {
    Code.Instructions.push_back({Op, A, B, C, I.PC, I.Next, 0, How});
  };
  // Every frame gets this register, for its stubs.
  auto Return = [&](Opcode Load) {
    Add(Load, Code.NumRegisters);
    Add(Opcode::Return, Code.NumRegisters);
  };
  auto Define = [&](Opcode FindClass) {
    Add(FindClass, I.A);
    Add(Opcode::Method, I.A + 1, I.C);
    Add(Opcode::Define, I.A, I.B);
  };

  switch (I.Op) {
  case Opcode::Send0:
    return Add(Opcode::Send, I.A, I.B);
  case Opcode::SelfSend0:
    return Add(Opcode::SelfSend, I.A, I.B);
  case Opcode::CallBlock:
    return Add(Opcode::Send, I.A, findOrAddSymbol(Code, "call"), I.B,
               Form::Yield);
  case Opcode::ReturnSelf:
    return Add(Opcode::Return, 0);
  case Opcode::ReturnNil:
    return Return(Opcode::LoadNil);
  case Opcode::ReturnTrue:
    return Return(Opcode::LoadTrue);
  case Opcode::ReturnFalse:
    return Return(Opcode::LoadFalse);
  case Opcode::AddToLocal:
    return Add(Opcode::AddInt, I.A, I.C, 0, Form::InPlace);
  case Opcode::SubtractFromLocal:
    return Add(Opcode::SubtractInt, I.A, I.C, 0, Form::InPlace);
  case Opcode::DefineInTarget:
    return Define(Opcode::TargetClass);
  case Opcode::DefineSingleton:
    return Define(Opcode::SingletonClass);
  case Opcode::GetFirst:
    // The index or the block would overwrite a receiver that lies above.
    if (I.B > I.A)
      break;
    Add(Opcode::Move, I.A, I.B);
    Add(Opcode::Load0, I.A + 1);
    return Add(Opcode::GetIndex, I.A, I.B, 0, Form::FirstElement);
  default:
    break;
  }
  Code.Instructions.push_back(I);
}

void expandShorthands(Irep &Code) {
  for (const Instruction &I : std::exchange(Code.Instructions, {}))
    expand(Code, I);
}

} // namespace holdfast::mruby
