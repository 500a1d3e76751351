//===- Effects.cpp - What a call does to mruby's values -------------------===//

#include "MRubyAPI/Effects.h"
#include "MRubyAPI/ValueLocator.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/IR/Type.h"
#include "llvm/Support/raw_ostream.h"

using namespace llvm;

namespace holdfast::mrubyapi {
namespace {

struct Row {
  bool Before3;
  StringRef Parameters;
  Hazard Worst;
  Source Result;
  bool Interior;
  Growth Grows;
  StringRef Names;
};

} // namespace

static constexpr Row Rows[] = {
#define Part(SOURCE) SOURCE
#define ROW(BEFORE_3, PARAMETERS, HAZARD, RESULT, SPELLING, GROWTH, NAMES)     \
  {BEFORE_3,       PARAMETERS,           Hazard::HAZARD,                       \
   Source::RESULT, (SPELLING)[0] == 'P', Growth::GROWTH,                       \
   NAMES},
#define API(P, H, R, G, NAMES) ROW(false, P, H, R, #R, G, NAMES)
#define API_BEFORE_3(P, H, R, G, NAMES) ROW(true, P, H, R, #R, G, NAMES)
#define EXCEPT(OMISSION, NAMES)
#include "MRubyAPI/Effects.def"
};

static const Row *findRow(StringRef Name, bool Before3) {
  auto Index = [](bool WithOldRows) {
    StringMap<const Row *> Map;
    for (const Row &R : Rows)
      if (WithOldRows || !R.Before3)
        for (StringRef Each : split(R.Names, ' '))
          Map[Each] = &R;
    return Map;
  };
  static const StringMap<const Row *> ByName[] = {Index(false), Index(true)};
  return Name.consume_front("mrb_") ? ByName[Before3].lookup(Name) : nullptr;
}

/// The roles of a parameter, such as "container+resized".
static unsigned rolesOf(StringRef Parameter) {
  unsigned Roles = 0;
  for (StringRef Word : split(Parameter, '+'))
    Roles |= StringSwitch<unsigned>(Word)
                 .Cases({"-", "value"}, UsedLate)
                 .Case("early", 0)
                 .Case("mrb", State)
                 .Case("globals", State | Subject)
                 .Case("receiver", Kept | Published)
                 .Case("argument", Published)
                 .Case("container", Subject | UsedLate)
                 .Case("key", Key)
                 .Case("hash-key", Key | Kept)
                 .Case("stored", Stored | Published)
                 .Case("protected", Protected)
                 .Case("unregistered", Unregistered)
                 .Case("arena-index", RestoredTo)
                 .Case("output", SetRooted)
                 .Case("unlinked", Unlinked)
                 .Case("resized", Resized)
                 .Case("refitted", Refitted)
                 .Case("sliced", Sliced)
                 .Case("barrier", Barrier);
  return Roles;
}

bool isAPI(StringRef Name, const ValueLocator &L) {
  return findRow(Name, L.isBefore3());
}

Effects effectsOfAPI(StringRef Name, ArrayRef<Type *> Types,
                     const ValueLocator &L) {
  const Row &R = *findRow(Name, L.isBefore3());
  Effects E;
  E.Worst = R.Worst;
  E.Grows = R.Grows;
  E.Result = R.Result;
  E.Interior = R.Interior;
  E.Closes = Name == "mrb_close";
  E.MovesStack = Name == "mrb_stack_extend";

  StringRef Rest = R.Parameters;
  for (size_t I = 0; I < Types.size(); ++I) {
    auto [Parameter, After] = Rest.split(' ');
    if (!Parameter.consume_back("..."))
      Rest = After;
    if (Parameter.empty())
      Parameter = "-";
    E.Arguments.push_back(rolesOf(Parameter));
    // An unboxed value is a word and then its type tag.
    if (L.valueWords().size() == 2 &&
        !is_contained({"-", "key", "arena-index"}, Parameter) &&
        Types.drop_front(I).take_front(2) == L.valueWords()) {
      E.Arguments.push_back(0);
      ++I;
    }
  }
  return E;
}

std::optional<unsigned> Effects::find(Role R) const {
  for (auto [Index, Roles] : enumerate(Arguments))
    if (Roles & R)
      return Index;
  return std::nullopt;
}

bool Effects::operator==(const Effects &Other) const {
  auto Fields = [](const Effects &E) {
    return std::tie(E.Worst, E.Grows, E.Result, E.Interior, E.RestoresOuter,
                    E.SavesOuter, E.Closes, E.MovesStack, E.MovesFrames,
                    E.Arguments);
  };
  return Fields(*this) == Fields(Other);
}

StringRef nameOf(Hazard H) {
  static const char *const Names[] = {"safe", "raises", "mallocs", "allocates",
                                      "runs-ruby"};
  return Names[static_cast<int>(H)];
}

void Effects::print(raw_ostream &OS) const {
  static const char *const Sources[] = {
      "none",    "immediate", "stable",  "slot",     "fresh",       "rooted",
      "unknown", "element",   "removed", "argument", "arena-index", "local"};
  static const char *const Growths[] = {"no", "sometimes", "if-true", "yes"};
  OS << nameOf(Worst) << " result=" << Sources[static_cast<int>(Result)]
     << " grows=" << Growths[static_cast<int>(Grows)];
  if (find(Unlinked))
    OS << " unlinks";
  if (find(Resized) || find(Refitted))
    OS << " resizes";
  if (find(Called))
    OS << " calls-back";
  if (MovesStack || MovesFrames)
    OS << " moves-stack";
}

} // namespace holdfast::mrubyapi
