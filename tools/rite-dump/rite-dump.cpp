//===- rite-dump.cpp - Shows bytecode as mruby-aot understands it ---------===//
//
// It needs no installation of the mruby that it reads.
//
//===----------------------------------------------------------------------===//

#include "MRuby/Bytecode/Stubs.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/InitLLVM.h"
#include "llvm/Support/MemoryBuffer.h"

using namespace llvm;

namespace holdfast::mruby {

static void printOperands(const Irep &Code, const Instruction &I) {
  const uint32_t Values[] = {I.A, I.B, I.C};
  for (auto [Kind, Value] : zip(getOpcodeInfo(I.Op).Operands, Values))
    switch (Kind) {
    case Operand::None:
      break;
    case Operand::Register:
      outs() << " r" << Value;
      break;
    case Operand::Symbol:
      outs() << " :" << Code.Symbols[Value];
      break;
    case Operand::Literal:
      outs() << " l" << Value;
      break;
    case Operand::Child:
      outs() << " c" << Value;
      break;
    case Operand::Target:
      outs() << " @" << I.Target;
      break;
    case Operand::Number:
      outs() << ' ' << Value;
      break;
    }
  static constexpr StringLiteral Forms[] = {"", " (first element)", " (yield)",
                                            " (in place)"};
  outs() << Forms[unsigned(I.Form)];
}

static void printRegisters(StringRef Label, ArrayRef<unsigned> Registers) {
  if (!Registers.empty())
    outs() << Label;
  for (unsigned Register : Registers)
    outs() << " r" << Register;
}

static void print(const Irep &Code) {
  outs() << "irep with " << Code.NumRegisters << " registers"
         << (Code.signature().RefusesBlock ? ", refusing a block\n" : "\n");
  for (const Instruction &I : Code.Instructions) {
    outs() << "  " << I.PC << ' ' << getOpcodeInfo(I.Op).Name;
    printOperands(Code, I);
    RegisterEffects Effects = getRegisterEffects(Code, I);
    printRegisters("; reads", Effects.Reads);
    printRegisters("; writes", Effects.Writes);
    outs() << '\n';
  }
  for (const std::unique_ptr<Irep> &Child : Code.Children)
    print(*Child);
}

} // namespace holdfast::mruby

int main(int Argc, char **Argv) {
  using namespace holdfast::mruby;
  InitLLVM Init(Argc, Argv);
  cl::OptionCategory Category("rite-dump options");
  cl::opt<std::string> Input(cl::Positional, cl::init("-"), cl::desc("FILE"),
                             cl::cat(Category));
  cl::opt<std::string> Path(
      "dialect", cl::Required, cl::cat(Category),
      cl::desc("A prepared installation's file of that name"));
  cl::opt<bool> Stubs("add-stubs", cl::cat(Category),
                      cl::desc("Write the binary that the VM would be given"));
  cl::HideUnrelatedOptions(Category);
  cl::ParseCommandLineOptions(Argc, Argv);

  ExitOnError Check("rite-dump: error: " + Path + ": ");
  Dialect Spoken = Check(Dialect::read(
      Check(errorOrToExpected(MemoryBuffer::getFile(Path)))->getBuffer()));
  Check.setBanner("rite-dump: error: " + Input + ": ");
  std::unique_ptr<MemoryBuffer> Bytes =
      Check(errorOrToExpected(MemoryBuffer::getFileOrSTDIN(Input)));
  RiteFile File = Check(readRite(Bytes->getBuffer(), Spoken));
  if (Stubs)
    outs() << writeWithStubs(File);
  else
    print(*File.Root);
  return EXIT_SUCCESS;
}
