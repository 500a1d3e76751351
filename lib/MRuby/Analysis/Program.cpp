//===- Program.cpp - The ireps that are compiled together -----------------===//

#include "MRuby/Analysis/Program.h"
#include "MRuby/Analysis/Frequencies.h"
#include "MRuby/Analysis/OpenFrames.h"
#include "MRuby/Analysis/Suspensions.h"
#include "abi/abi.h"

using namespace llvm;

namespace holdfast::mruby {

bool Code::isCore() const { return Index & HF_CORE; }

bool Code::hasFunction() const {
  // A long literal is made no faster natively.
  const size_t LongestLiteral = 500, InstructionsForEachStep = 20;
  auto IsStep = [](const Instruction &I) {
    return I.isSend() || I.isJump() || I.isOperator();
  };
  if (size_t Size = Source.Instructions.size();
      Size > LongestLiteral &&
      Size > InstructionsForEachStep * count_if(Source.Instructions, IsStep))
    return false;
  // A callinfo cannot count more parameters than this.
  return Stubs.CanEnter && isCallable() &&
         Source.signature().positional() < PackedCount;
}

bool Code::contains(std::initializer_list<Opcode> Ops) const {
  return any_of(Source.Instructions,
                [&](const Instruction &I) { return is_contained(Ops, I.Op); });
}

uint32_t Code::address(uint32_t StubbedPC) const {
  return (Offsets.Code + StubbedPC) | (Index & HF_CORE);
}

uint32_t Code::literalAddress(unsigned Literal) const {
  return Offsets.Literals[Literal] | (Index & HF_CORE);
}

std::string Code::describePlace(uint32_t PC) const {
  const LineEntry *Line = Source.findLine(PC);
  return Line ? (File.FileNames[Line->File] + ":" + Twine(Line->Line)).str()
              : "";
}

const BasicBlocks &Code::blocks() const {
  if (!CachedBlocks)
    CachedBlocks = std::make_unique<BasicBlocks>(*this);
  return *CachedBlocks;
}

static void assignRoles(Code &C) {
  for (const Instruction &I : C.Source.Instructions) {
    if (I.makesClosure()) {
      C.Children[I.B]->Kind =
          I.Op == Opcode::Block ? Code::Block : Code::Lambda;
    } else if (I.Op == Opcode::Method || I.Op == Opcode::Execute) {
      Code &Child = *C.Children[I.B];
      Child.Kind = I.Op == Opcode::Method ? Code::Method : Code::ClassBody;
      if (const Instruction &Next = (&I)[1]; Next.Op == Opcode::Define)
        Child.Name = C.Source.Symbols[Next.B];
    }
  }
}

static void findSingleDefinitions(Code &C) {
  bool Repeats = any_of(C.Source.Instructions, [](const Instruction &I) {
    return I.isJump() && I.Target <= I.PC;
  });
  for (auto [Index, I] : enumerate(C.Source.Instructions))
    if ((I.Op == Opcode::Method || I.Op == Opcode::Execute) &&
        !(Repeats && C.blocks().loopDepth(I))) {
      Code &Child = *C.Children[I.B];
      Child.IsDefinedOnce = true;
      if (Child.Kind == Code::ClassBody)
        findSingleDefinitions(Child);
    }
}

/// Notes that \p C uses a register of the frame \p Level + 1 scopes out.
static void capture(Code &C, unsigned Level, unsigned Register, bool Assigns) {
  Code *Inner = &C;
  for (; Level && Inner->isClosure(); --Level)
    Inner = Inner->Parent;
  if (!Inner->isClosure() || Register >= Inner->Captured.size())
    return;
  Inner->Captured.set(Register);
  if (Assigns)
    Inner->Assigned.set(Register);
}

static void findCaptures(Code &C) {
  capture(C, 0, 0, false);
  for (const Instruction &I : C.Source.Instructions) {
    if (I.Op == Opcode::GetUpvar && I.C && C.overshootsMethod(I.C))
      capture(C, I.C - 1, I.B, false);
    if (I.Op == Opcode::GetUpvar || I.Op == Opcode::SetUpvar)
      capture(C, I.C, I.B, I.Op == Opcode::SetUpvar);
    if (I.Op == Opcode::PushBlock || I.Op == Opcode::ArgumentArray) {
      MethodParameters Method(I.B);
      unsigned Last = Method.blockRegister();
      if (Method.Level)
        for (unsigned Register :
             seq(I.Op == Opcode::PushBlock ? Last : 1, Last + 1))
          capture(C, Method.Level - 1, Register, false);
    }
    if (I.Op == Opcode::ReturnFromBlock)
      for (Code *Inner = &C; Inner->Kind == Code::Block; Inner = Inner->Parent)
        Inner->Parent->HasBlockReturn = true;
  }
}

Code &Program::add(const Irep &Source, const RiteFile &File, Code *Parent) {
  Code &C = Codes.emplace_back(Source, File,
                               Codes.size() | (IsCore ? HF_CORE : 0), HasHook);
  C.Parent = Parent;
  C.Captured.resize(Parent ? Parent->registerCount() : 0);
  C.Assigned = C.Captured;
  Symbols.insert_range(Source.Symbols);
  for (const std::unique_ptr<Irep> &Child : Source.Children)
    C.Children.push_back(&add(*Child, File, &C));
  assignRoles(C);
  return C;
}

Program::Program(std::vector<RiteFile> Files, const Library &Lib, bool IsHosted)
    : IsCore(false), HasHook(Lib.VM.HasHook), Files(std::move(Files)) {
  analyze();
  StringSet<> Own = findOwnNames(*this, Lib);
  findOpenFrames(Codes, Lib, Own, IsHosted);
  MeetsForeignCode = IsHosted || namesForeignCode(*this, Lib, Own);
  if (!IsHosted)
    findRareCodes(Codes, Lib);
}

Program::Program(RiteFile Methods, const Library &Lib)
    : IsCore(true), HasHook(Lib.VM.HasHook) {
  Files.push_back(std::move(Methods));
  analyze();
  for (const LibraryClass &Class : Lib.Classes)
    for (const LibraryClass::Method &Method : Class.Methods)
      if (Method.Body)
        if (Code &Body = *Roots.front()->Children[*Method.Body];
            Body.Name.empty())
          Body.Name = Method.Name;
}

const Code &Program::codeAt(uint32_t Address) const {
  return partition_point(
      Codes, [&](const Code &C) { return C.address(0) <= Address; })[-1];
}

void Program::analyze() {
  std::vector<Code *> MutableRoots;
  for (const RiteFile &File : Files) {
    size_t First = Codes.size();
    MutableRoots.push_back(&add(*File.Root, File, nullptr));
    DenseMap<const Irep *, const Irep *> Stubbed;
    for (const Code &C : drop_begin(Codes, First))
      Stubbed[&C.Source] = &C.Stubs.Code;
    FileOffsets.push_back(Bytecode.size());
    std::vector<IrepOffsets> Offsets = writeRite(
        File, [&](const Irep &Old) -> const Irep & { return *Stubbed[&Old]; },
        Bytecode);
    for (auto [C, Where] : zip(drop_begin(Codes, First), Offsets))
      C.Offsets = std::move(Where);
  }
  // The library's methods come as the children of an irep that does nothing.
  if (IsCore)
    for (Code *Method : MutableRoots.front()->Children)
      Method->Kind = Code::Method;

  for (Code &C : Codes)
    findCaptures(C);
  findSuspensions(*this, Codes);
  for (Code *Root : MutableRoots) {
    Root->IsDefinedOnce = true;
    findSingleDefinitions(*Root);
    Roots.push_back(Root);
  }
}

} // namespace holdfast::mruby
