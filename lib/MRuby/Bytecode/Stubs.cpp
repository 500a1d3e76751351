//===- Stubs.cpp - Bytecode that enters native code -----------------------===//

#include "MRuby/Bytecode/Stubs.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/Endian.h"

using namespace llvm;

namespace holdfast::mruby {

namespace {
class Stubber {
public:
  Stubber(const Irep &Old, bool HasHook)
      : Old(Old), HasHook(HasHook), New(Result.Code) {}
  StubbedIrep run();

private:
  void appendStub(bool AtLoop);
  bool canReach(const Instruction &Jump) const;
  void retarget(uint32_t JumpEnd, uint32_t Target);
  void divert(const Instruction &Jump, uint32_t Stub, bool AtLoop);
  void appendPlainEntry();
  uint32_t appendDetour(const Instruction &Jump, bool AtLoop);
  void addOptionalEntries();
  void addLoopEntries();

  const Irep &Old;
  bool HasHook;
  StubbedIrep Result;
  Irep &New;
  uint32_t LastDetour = 0;
};
} // namespace

/// Entering costs as much as interpreting a dozen simple instructions.
static bool isWorthEntering(const Irep &Code) {
  const size_t Break = 12;
  return Code.Instructions.size() > Break ||
         any_of(Code.Instructions, [](const Instruction &I) {
           return I.isSend() || I.Op == Opcode::Super ||
                  (I.isJump() && I.Target <= I.PC);
         });
}

/// From 3.3, `redo` in a block sets up the arguments again.
static bool repeatsEnter(const Irep &Code) {
  return Code.hasEnter() && any_of(Code.Instructions, [](const Instruction &I) {
           return I.isJump() && I.Target == 0;
         });
}

/// Such a jump would run the clause, if it went to a stub.
static bool staysInEnsure(const Irep &Code, const Instruction &Jump) {
  return Jump.Op == Opcode::JumpUnwinding &&
         any_of(Code.Handlers, [&](const Handler &H) {
           return H.IsEnsure && H.Begin <= Jump.Target && Jump.Target <= H.End;
         });
}

void Stubber::appendStub(bool AtLoop) {
  unsigned Register = Old.NumRegisters, Symbol = Old.Symbols.size();
  encodeInstruction(New, Opcode::GetGlobal, Register, Symbol);
  encodeInstruction(New, Opcode::JumpIfNil, Register);
  uint32_t JumpEnd = New.Bytes.size();
  encodeInstruction(New, Opcode::Send, Register, Symbol + AtLoop);
  retarget(JumpEnd, New.Bytes.size());
}

bool Stubber::canReach(const Instruction &Jump) const {
  const unsigned LongestDetour = 32;
  uint32_t Earliest = std::min(Jump.Target, Jump.PC) + Result.Shift;
  return isInt<16>(New.Bytes.size() - Earliest +
                   LongestDetour * (Old.signature().Optional + 1));
}

void Stubber::retarget(uint32_t JumpEnd, uint32_t Target) {
  support::endian::write16be(&New.Bytes[JumpEnd - 2], Target - JumpEnd);
}

void Stubber::divert(const Instruction &Jump, uint32_t Stub, bool AtLoop) {
  uint32_t End = Jump.Next + Result.Shift;
  retarget(End, Stub);
  if (HasHook)
    Result.Detours.push_back(
        {End - 2, uint16_t((Stub - End) ^ (Jump.Target - Jump.Next)), AtLoop});
}

void Stubber::appendPlainEntry() {
  encodeInstruction(New, Opcode::Jump);
  Result.PlainEntry = New.Bytes.size();
  append_range(New.Bytes,
               ArrayRef(Old.Bytes).take_front(Old.Instructions.front().Next));
  retarget(Result.PlainEntry, New.Bytes.size());
}

/// Sends \p Jump through a new stub, and returns the VM's pc inside that stub.
uint32_t Stubber::appendDetour(const Instruction &Jump, bool AtLoop) {
  uint32_t Start = LastDetour = New.Bytes.size();
  divert(Jump, Start, AtLoop);
  appendStub(AtLoop);
  uint32_t Inside = New.Bytes.size();
  encodeInstruction(New, Opcode::Jump);
  retarget(New.Bytes.size(), Jump.Target + Result.Shift);

  // The stub's send can overflow the stack, which must look as if it did so at
  // the target.
  const Instruction &Target = Old.Instructions[Old.indexAt(Jump.Target)];
  if (const Handler *H = Old.findHandler(Target); H && AtLoop)
    New.Handlers.push_back(
        {H->IsEnsure, Start, Inside, H->Target + Result.Shift});
  if (const LineEntry *Line = Old.findLine(Target.PC))
    New.Lines.push_back({Start, Line->Line, Line->File});
  return Inside;
}

void Stubber::addOptionalEntries() {
  unsigned Optional = Old.signature().Optional;
  if (!canReach(Old.Instructions[1]))
    return;
  Result.EntryPC = appendDetour(Old.Instructions[1], false);
  Result.EntryStride = New.Bytes.size() - LastDetour;
  for (unsigned Count = 1; Count <= Optional; ++Count)
    appendDetour(Old.Instructions[1 + Count], false);
  Result.CanEnter = true;
}

void Stubber::addLoopEntries() {
  DenseMap<uint32_t, uint32_t> Detours;
  for (const Instruction &I : Old.Instructions) {
    if (!I.isJump() || I.Target > I.PC || staysInEnsure(Old, I) || !canReach(I))
      continue;
    if (auto Known = Detours.find(I.Target); Known != Detours.end()) {
      divert(I, Known->second, true);
      continue;
    }
    Result.LoopEntries[I.Target] = appendDetour(I, true);
    Detours[I.Target] = LastDetour;
  }
}

StubbedIrep Stubber::run() {
  New.Dialect = Old.Dialect;
  New.NumLocals = Old.NumLocals;
  New.NumRegisters = Old.NumRegisters;
  New.Literals = Old.Literals;
  New.Symbols = Old.Symbols;
  New.Handlers = Old.Handlers;
  New.Lines = Old.Lines;
  New.Bytes = Old.Bytes;
  const unsigned Limit = MostRegisters;
  if (Old.NumRegisters > Limit || Old.Symbols.size() > Limit ||
      Old.Handlers.size() > Limit / 2 || repeatsEnter(Old))
    return std::move(Result);
  New.NumRegisters += 2;
  New.Symbols.insert(New.Symbols.end(), {HF_FUNCTION_STUB, HF_LOOP_STUB});

  bool HasOptionals = Old.signature().Optional;
  if (Old.hasEnter() && !HasOptionals) {
    uint32_t Body = Old.Instructions.front().Next;
    New.Bytes.resize(Body);
    if (isWorthEntering(Old)) {
      appendStub(false);
      // The VM keeps offsets while it unwinds, so their origin must not move.
      if (HasHook && Old.Handlers.empty())
        appendPlainEntry();
    }
    Result.EntryPC = New.Bytes.size();
    Result.Shift = Result.EntryPC - Body;
    Result.CanEnter = true;
    append_range(New.Bytes, drop_begin(Old.Bytes, Body));
    for (Handler &H : New.Handlers)
      for (uint32_t *PC : {&H.Begin, &H.End, &H.Target})
        *PC += Result.Shift;
    for (LineEntry &Line : New.Lines)
      Line.PC += Line.PC >= Body ? Result.Shift : 0;
  }
  Result.ReturnPC = New.Bytes.size();
  encodeInstruction(New, Opcode::Return, Old.NumRegisters);
  if (HasOptionals)
    addOptionalEntries();
  addLoopEntries();
  return std::move(Result);
}

StubbedIrep addStubs(const Irep &Code, bool HasHook) {
  return Stubber(Code, HasHook).run();
}

std::string writeWithStubs(const RiteFile &File) {
  StubbedIrep Current;
  std::string Binary;
  writeRite(
      File,
      [&](const Irep &Old) -> const Irep & {
        return (Current = addStubs(Old)).Code;
      },
      Binary);
  return Binary;
}

} // namespace holdfast::mruby
