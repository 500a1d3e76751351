//===- Frequencies.cpp - The code that is not worth compiling -------------===//

#include "MRuby/Analysis/Frequencies.h"

using namespace llvm;

namespace holdfast::mruby {

namespace {
/// Counts stop here.
constexpr unsigned Often = 8;

class CallCounter {
public:
  CallCounter(const std::deque<Code> &Codes, const Library &Lib);

  unsigned runsOf(const Code &C) const { return Runs.lookup(&C); }
  /// It runs code, or finds names, that its source does not show.
  bool MayCallAnything = false;

private:
  void run(const Code &C, unsigned Times);
  void call(StringRef Name, unsigned Times);
  void noteText(StringRef Text);
  void follow(const Code &C, unsigned Times);

  StringMap<SmallVector<const Code *, 1>> Methods;
  DenseMap<const Code *, unsigned> Runs;
  StringSet<> Texts, Revealing{"eval", "load", "instance_methods",
                               "public_methods", "singleton_methods"};
  /// Codes with the runs that have not been followed yet.
  std::vector<std::pair<const Code *, unsigned>> Pending;
};
} // namespace

void CallCounter::run(const Code &C, unsigned Times) {
  unsigned &Known = Runs[&C];
  Times = std::min(Times, Often - Known);
  Known += Times;
  if (Times)
    Pending.push_back({&C, Times});
}

void CallCounter::call(StringRef Name, unsigned Times) {
  if (auto Found = Methods.find(Name); Found != Methods.end())
    for (const Code *Method : Found->second)
      run(*Method, Times);
}

/// A String may become a name, or one end of it, as in `send("visit_#{kind}")`.
void CallCounter::noteText(StringRef Text) {
  if (!Texts.insert(Text).second)
    return;
  call(Text, Often);
  if (Text.size() > 1 || Text == "=" || Text == "?")
    for (StringRef Name : Methods.keys())
      if (Name.starts_with(Text) || Name.ends_with(Text))
        call(Name, Often);
}

void CallCounter::follow(const Code &C, unsigned Times) {
  for (const Instruction &I : C.Source.Instructions) {
    bool Repeats = Runs[&C] == Often || C.blocks().loopDepth(I);
    unsigned Here = Repeats ? Often : Times;
    MayCallAnything |= I.isSend() &&
                       Revealing.contains(C.Source.Symbols[I.B]) &&
                       !Methods.contains(C.Source.Symbols[I.B]);
    if (I.isSend())
      call(C.Source.Symbols[I.B], Here);
    else if (I.Op == Opcode::Super)
      call(C.methodName(), Often);
    else if (I.Op == Opcode::LoadSymbol || I.Op == Opcode::Alias)
      call(C.Source.Symbols[I.B], Often);
    else if (I.Op == Opcode::Execute)
      run(*C.Children[I.B], Here);
    else if (I.makesClosure())
      run(*C.Children[I.B], Often);
  }
  for (const Literal &Each : C.Source.Literals)
    if (Each.Kind == Literal::String)
      noteText(Each.Text);
}

CallCounter::CallCounter(const std::deque<Code> &Codes, const Library &Lib) {
  for (const Code &C : Codes)
    if (C.Kind == Code::Method && !C.Name.empty())
      Methods[C.Name].push_back(&C);
    else if (!C.Parent || C.Kind == Code::Method)
      run(C, C.Parent ? Often : 1);
  // The library calls the names that it has itself, and conversions.
  for (const LibraryClass &Class : Lib.Classes)
    for (const LibraryClass::Method &Method : Class.Methods)
      call(Method.Name, Often);
  call("coerce", Often);
  noteText("to_");
  while (!Pending.empty()) {
    auto [C, Times] = Pending.back();
    Pending.pop_back();
    follow(*C, Times);
  }
}

void findRareCodes(std::deque<Code> &Codes, const Library &Lib) {
  // Less than this takes a few seconds, which is not worth a wrong guess.
  const size_t LargeProgram = 10000;
  size_t Instructions = 0;
  for (const Code &C : Codes)
    Instructions += C.Source.Instructions.size();
  if (Instructions < LargeProgram)
    return;
  CallCounter Counts(Codes, Lib);
  if (Counts.MayCallAnything)
    return;
  for (Code &C : Codes) {
    bool MayLoop = !C.Stubs.LoopEntries.empty() || !C.Children.empty();
    C.StaysBytecode = Counts.runsOf(C) < (MayLoop ? 1 : Often);
  }
}

} // namespace holdfast::mruby
