//===- Program.cpp - The ireps that are compiled together -----------------===//

#include "MRuby/Analysis/Program.h"
#include "MRuby/Analysis/Suspensions.h"
#include "abi.h"

using namespace llvm;

namespace holdfast::mruby {

bool Code::isCore() const { return Index & HF_CORE; }

bool Code::contains(std::initializer_list<Opcode> Ops) const {
  return any_of(Source.Instructions,
                [&](const Instruction &I) { return is_contained(Ops, I.Op); });
}

unsigned Code::searchedRegisters() const {
  if (is_contained({"==", "eql?"}, methodName()))
    return std::min(2U, Source.NumLocals);
  // `inspect` is often an alias of `to_s`.
  return is_contained({"inspect", "to_s", "hash", "join"}, methodName());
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

const Flow &Code::flow() const {
  if (!CachedFlow)
    CachedFlow = std::make_unique<Flow>(*this);
  return *CachedFlow;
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
        !(Repeats && C.flow().loopDepth(I))) {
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

static void noteBlockUse(Code &C) {
  // A block that is made a method has a block of its own.
  C.UsesBlock = true;
  Code *Inner = nullptr, *Outer = &C;
  while (Outer->isClosure())
    Outer = (Inner = Outer)->Parent;
  Outer->UsesBlock = true;
  if (Inner && Outer->Source.hasEnter())
    for (unsigned Register : {Outer->Source.signature().keywordRegister(),
                              Outer->Source.signature().blockRegister()})
      capture(*Inner, 0, Register, false);
}

static void findCaptures(Code &C) {
  C.UsesBlock |= C.Source.signature().NamesBlock;
  capture(C, 0, 0, false);
  for (const Instruction &I : C.Source.Instructions) {
    if (I.Op == Opcode::GetUpvar && I.C && C.overshootsMethod(I.C)) {
      capture(C, I.C - 1, I.B, false);
      noteBlockUse(C);
    }
    if (I.Op == Opcode::GetUpvar || I.Op == Opcode::SetUpvar)
      capture(C, I.C, I.B, I.Op == Opcode::SetUpvar);
    if (I.Op == Opcode::PushBlock || I.Op == Opcode::ArgumentArray) {
      MethodParameters Method(I.B);
      unsigned Last = Method.blockRegister();
      if (Method.Level)
        for (unsigned Register :
             seq(I.Op == Opcode::PushBlock ? Last : 1, Last + 1))
          capture(C, Method.Level - 1, Register, false);
      noteBlockUse(C);
    }
    if (I.isSend() &&
        is_contained({"block_given?", "iterator?"}, C.Source.Symbols[I.B]))
      noteBlockUse(C);
    if (I.Op == Opcode::ReturnFromBlock)
      for (Code *Inner = &C; Inner->Kind == Code::Block; Inner = Inner->Parent)
        Inner->Parent->HasBlockReturn = true;
  }
}

static void open(Code &C) {
  for (Code *Inner = &C;; Inner = Inner->Parent) {
    Inner->IsOpen = Inner->UsesBlock = true;
    if (!Inner->isClosure())
      return;
    Inner->Captured.set(0, Inner->Parent->Source.NumLocals);
    Inner->Assigned.set(1, Inner->Parent->Source.NumLocals);
  }
}

/// A frame is open if it sends a name that may mean eval or binding. A name
/// that the program only builds at run time is not seen.
void Program::findOpenFrames() {
  // Counting objects is a way of looking at local variables too.
  StringSet<> Always{"eval", "binding", "count_objects", "each_object"};
  StringSet<> WithArguments{"instance_eval", "class_eval", "module_eval"};
  auto IsEval = [&](StringRef Name) {
    return Always.count(Name) || WithArguments.count(Name);
  };
  bool NamedAsData = false;
  for (const Code &C : Codes) {
    for (const Literal &L : C.Source.Literals)
      NamedAsData |= IsEval(L.Text);
    for (const Instruction &I : C.Source.Instructions)
      if (I.Op == Opcode::Alias && IsEval(C.Source.Symbols[I.B]))
        Always.insert(C.Source.Symbols[I.A]);
      else if (I.Op == Opcode::LoadSymbol)
        NamedAsData |= IsEval(C.Source.Symbols[I.B]);
  }
  // It may then be sent, or given any other name that stands as a symbol.
  if (NamedAsData) {
    WithArguments.insert_range(
        ArrayRef<StringRef>{"send", "__send__", "public_send", "call"});
    if (mentions("alias_method") || mentions("define_method"))
      for (const Code &C : Codes)
        for (const Instruction &I : C.Source.Instructions)
          if (I.Op == Opcode::LoadSymbol)
            Always.insert(C.Source.Symbols[I.B]);
  }
  for (Code &C : Codes)
    for (const Instruction &I : C.Source.Instructions)
      if (I.isSend() && (Always.count(C.Source.Symbols[I.B]) ||
                         (I.C && WithArguments.count(C.Source.Symbols[I.B]))))
        open(C);
}

Code &Program::add(const Irep &Source, const RiteFile &File, Code *Parent) {
  Code &C =
      Codes.emplace_back(Source, File, Codes.size() | (IsCore ? HF_CORE : 0));
  C.Parent = Parent;
  C.Captured.resize(Parent ? Parent->registerCount() : 0);
  C.Assigned = C.Captured;
  Symbols.insert_range(Source.Symbols);
  for (const std::unique_ptr<Irep> &Child : Source.Children)
    C.Children.push_back(&add(*Child, File, &C));
  assignRoles(C);
  return C;
}

Program::Program(std::vector<RiteFile> AllFiles, bool IsCore)
    : IsCore(IsCore), Files(std::move(AllFiles)) {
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
  findOpenFrames();
  findSuspensions(*this, Codes);
  for (Code *Root : MutableRoots) {
    Root->IsDefinedOnce = true;
    findSingleDefinitions(*Root);
    Roots.push_back(Root);
  }
}

} // namespace holdfast::mruby
