//===- Suspensions.cpp - The calls under which a fiber may yield ----------===//

#include "MRuby/Analysis/Suspensions.h"

using namespace llvm;

namespace holdfast::mruby {

namespace {
class SuspensionFinder {
public:
  explicit SuspensionFinder(const Program &Prog);

  /// Returns whether it found another suspension in \p C.
  bool scan(Code &C);

private:
  bool suspends(const Code &C, const Instruction &I);

  /// The names of the methods that may yield the fiber, and of those that are
  /// given a block that may.
  StringSet<> Yielding, GivenYieldingBlock;
  /// A block that may yield has been kept, and any call of a proc may run it.
  bool ProcsYield;
  /// Enumerator#next may run a block that feeds an Enumerator::Yielder.
  bool FeedsEnumerators = false;
};
} // namespace

/// Whether it seems to call Enumerator's method of that name. A list's `next`
/// is far more common.
static bool stepsEnumerator(const Program &Prog, StringRef Name) {
  auto Defines = [&](const Code &C) {
    return C.Name == Name ||
           (C.Kind < Code::Method && any_of(
                                         C.Source.Instructions,
                                         [&](const Instruction &I) {
                                           return I.Op == Opcode::LoadSymbol &&
                                                  C.Source.Symbols[I.B] == Name;
                                         }));
  };
  return Prog.mentions(Name) &&
         (Prog.isCore() || none_of(Prog.codes(), Defines));
}

SuspensionFinder::SuspensionFinder(const Program &Prog)
    : ProcsYield(Prog.isCore()) {
  if (Prog.isCore() || Prog.mentions("Fiber"))
    Yielding = {"yield", "transfer"};
  if (!stepsEnumerator(Prog, "next") && !stepsEnumerator(Prog, "peek"))
    return;
  Yielding.insert("yield");
  FeedsEnumerators = Prog.mentions("Enumerator") && !Prog.isCore();
  // Any of the program's iterators may be the one that is enumerated.
  ProcsYield |=
      FeedsEnumerators || Prog.mentions("to_enum") || Prog.mentions("enum_for");
}

bool SuspensionFinder::suspends(const Code &C, const Instruction &I) {
  StringRef Own = C.methodName();
  StringRef Name = I.Op == Opcode::Super ? Own : C.Source.Symbols[I.B];
  bool HasYieldingBlock = ProcsYield || GivenYieldingBlock.contains(Own);
  if (CallLayout(I).HasBlock) {
    const Instruction &Before = (&I)[-1];
    if (Before.makesClosure() ? !C.Children[Before.B]->Suspensions.empty()
                              : HasYieldingBlock) {
      GivenYieldingBlock.insert(Name);
      // The block of Fiber.new runs later, and in another fiber.
      ProcsYield |= Name == "proc" || Name == "lambda";
      return Name != "new";
    }
  }
  return Yielding.contains(Name) || (Name == "call" && HasYieldingBlock) ||
         (Name == "<<" && FeedsEnumerators && C.isClosure());
}

bool SuspensionFinder::scan(Code &C) {
  size_t Known = C.Suspensions.size();
  for (const Instruction &I : drop_begin(C.Source.Instructions))
    if ((I.isSend() || I.Op == Opcode::Super) && suspends(C, I))
      C.Suspensions.insert(&I);
  if (C.Kind == Code::Method && !C.Suspensions.empty())
    Yielding.insert(C.Name);
  ProcsYield |=
      (C.Kind == Code::Lambda && !C.Suspensions.empty()) ||
      (C.Source.signature().NamesBlock && GivenYieldingBlock.contains(C.Name));
  return C.Suspensions.size() != Known;
}

void findSuspensions(const Program &Prog, std::deque<Code> &Codes) {
  // Each round follows at least one call, and this keeps the work linear.
  const unsigned MostRounds = 16;
  SuspensionFinder Finder(Prog);
  for (unsigned Round = 0, Idle = 0; Round != MostRounds && Idle != 2;
       ++Round) {
    bool Found = false;
    for (Code &C : reverse(Codes))
      Found |= Finder.scan(C);
    Idle = Found ? 0 : Idle + 1;
  }
  // Every entry is a merge, past which less is known. A body with this many
  // spends its time between them.
  const size_t MostEntries = 16;
  for (Code &C : Codes)
    if (C.Kind < Code::Method || !C.Stubs.CanEnter ||
        C.Suspensions.size() > MostEntries)
      C.Suspensions.clear();
}

} // namespace holdfast::mruby
