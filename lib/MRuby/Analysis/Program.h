//===- Program.h - The ireps that are compiled together -------------------===//

#ifndef HOLDFAST_MRUBY_ANALYSIS_PROGRAM_H
#define HOLDFAST_MRUBY_ANALYSIS_PROGRAM_H

#include "MRuby/Analysis/BasicBlocks.h"
#include "MRuby/Bytecode/Stubs.h"
#include "MRuby/Target/Library.h"
#include "llvm/ADT/SmallPtrSet.h"
#include "llvm/ADT/StringSet.h"
#include <deque>

namespace holdfast::mruby {

/// An irep, with what follows from its place in the tree.
struct Code {
  enum Role { TopLevel, ClassBody, Method, Block, Lambda };

  Code(const Irep &Source, const RiteFile &File, uint32_t Index, bool HasHook)
      : Source(Source), File(File), Index(Index),
        Stubs(addStubs(Source, HasHook)) {}

  const Irep &Source;
  const RiteFile &File;
  /// The runtime's number for it, which has HF_CORE if it is the library's.
  uint32_t Index;
  StubbedIrep Stubs;
  IrepOffsets Offsets;

  Role Kind = TopLevel;
  /// The name that a method is defined with.
  llvm::StringRef Name;
  Code *Parent = nullptr;
  std::vector<Code *> Children;

  /// The parent's registers that this block or those inside it are predicted to
  /// use, and to assign.
  llvm::BitVector Captured, Assigned;
  /// It or a block in it is likely to call a C function that may look at its
  /// frame, so its variables are kept there. Elsewhere such a call exits.
  bool IsOpen = false;
  /// It runs too seldom to need a function, although it may be inlined.
  bool StaysBytecode = false;
  /// A block in it returns from it, or from something further out.
  bool HasBlockReturn = false;
  /// It is a method or a body whose definition runs at most once.
  bool IsDefinedOnce = false;
  /// The sends during which the fiber may yield, and after which native code
  /// can be entered again.
  llvm::SmallPtrSet<const Instruction *, 2> Suspensions;

  bool isCore() const;
  bool isClosure() const { return Kind == Block || Kind == Lambda; }
  bool isCallable() const { return Kind == Method || isClosure(); }
  /// Whether it can have a native function to enter at its start.
  bool hasFunction() const;
  /// Whether it gets one to enter at its loops and after suspended calls.
  bool hasResumption() const {
    return !Stubs.LoopEntries.empty() || !Suspensions.empty();
  }
  bool contains(std::initializer_list<Opcode> Ops) const;
  /// The name of the method that it is, or is written in.
  llvm::StringRef methodName() const {
    return isClosure() ? Parent->methodName() : Name;
  }
  /// Whether an upvar's level is one past the method around it, as mrbc has it
  /// for the block of `super(...)`. The VM then takes the method's latest
  /// frame.
  bool overshootsMethod(unsigned Level) const {
    return Level ? isClosure() && Parent->overshootsMethod(Level - 1)
                 : Kind == Method;
  }
  /// Whether a function that resumes it keeps its variables on the VM's stack.
  bool sharesLocals() const {
    return IsOpen || contains({Opcode::Block, Opcode::Lambda});
  }
  /// Registers, with the margin that mrbc counts on.
  unsigned registerCount() const { return Source.NumRegisters + 2; }
  /// Where the runtime finds an offset of the irep with its stubs.
  uint32_t address(uint32_t StubbedPC) const;
  /// The same for an offset of the original, after Enter.
  uint32_t addressOf(uint32_t PC) const { return address(PC + Stubs.Shift); }
  /// Where the VM stands when it enters with so many optional arguments.
  uint32_t entryAddress(unsigned Optionals) const {
    return address(Stubs.EntryPC + Optionals * Stubs.EntryStride);
  }
  uint32_t literalAddress(unsigned Literal) const;
  /// "file:line", or nothing without a line table.
  std::string describePlace(uint32_t PC) const;
  const BasicBlocks &blocks() const;

private:
  mutable std::unique_ptr<BasicBlocks> CachedBlocks;
};

/// The user's files, or the core library's methods.
class Program {
public:
  /// \p IsHosted says that its state may have C functions besides \p Lib's.
  Program(std::vector<RiteFile> Files, const Library &Lib, bool IsHosted);
  /// The library's own.
  Program(RiteFile Methods, const Library &Lib);

  bool isCore() const { return IsCore; }
  /// Whether it may hold objects of a host or a gem, whose size is not known.
  bool meetsForeignCode() const { return MeetsForeignCode; }
  /// In the runtime's order.
  const std::deque<Code> &codes() const { return Codes; }
  llvm::ArrayRef<const Code *> roots() const { return Roots; }
  /// The code that an address of the program's instructions or literals is in.
  const Code &codeAt(uint32_t Address) const;
  /// The files with their stubs, one after another, and where each starts.
  llvm::StringRef bytecode() const { return Bytecode; }
  llvm::ArrayRef<uint32_t> fileOffsets() const { return FileOffsets; }
  /// Overrules, for one of its codes, what the source suggests.
  void keepAsBytecode(const Code &C, bool Keeps) {
    Codes[C.Index].StaysBytecode = Keeps;
  }
  /// Whether any irep has the symbol.
  bool mentions(llvm::StringRef Symbol) const { return Symbols.count(Symbol); }

private:
  Code &add(const Irep &Source, const RiteFile &File, Code *Parent);
  void analyze();

  bool IsCore, HasHook, MeetsForeignCode = true;
  std::vector<RiteFile> Files;
  std::deque<Code> Codes;
  std::vector<const Code *> Roots;
  std::string Bytecode;
  std::vector<uint32_t> FileOffsets;
  llvm::StringSet<> Symbols;
};

} // namespace holdfast::mruby

#endif // HOLDFAST_MRUBY_ANALYSIS_PROGRAM_H
