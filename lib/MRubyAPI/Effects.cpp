//===- Effects.cpp - What a call does to mruby's values -------------------===//

#include "MRubyAPI/Effects.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/IR/Type.h"
#include "llvm/Support/raw_ostream.h"

using namespace llvm;

namespace holdfast::mrubyapi {
namespace {

struct Row {
  StringRef Parameters;
  Hazard Worst;
  Source Result;
  bool Interior;
  Growth Grows;
  StringRef Names;
};

} // namespace

static const Row *findRow(StringRef Name) {
  static const Row Rows[] = {
#define Part(SOURCE) SOURCE
#define API(PARAMETERS, HAZARD, RESULT, GROWTH, NAMES)                         \
  {PARAMETERS,     Hazard::HAZARD,                                             \
   Source::RESULT, StringRef(#RESULT).starts_with("Part"),                     \
   Growth::GROWTH, NAMES},
#include "MRubyAPI/Effects.def"
#undef Part
  };
  static const StringMap<const Row *> ByName = [] {
    StringMap<const Row *> Map;
    for (const Row &R : Rows)
      for (StringRef Each : split(R.Names, ' '))
        Map[Each] = &R;
    return Map;
  }();
  return Name.consume_front("mrb_") ? ByName.lookup(Name) : nullptr;
}

static unsigned rolesOfLetter(char Letter) {
  switch (Letter) {
  case 'm':
    return State;
  case 'g':
    return State | Subject;
  case 'G':
    return State | Subject | Unlinked;
  case 'n':
    return 0;
  case 'r':
    return Kept | Published;
  case 'a':
    return Published;
  case 'c':
    return Subject | UsedLate;
  case 'u':
    return Subject | UsedLate | Unlinked;
  case 'k':
    return Key;
  case 'K':
    return Key | Kept;
  case 's':
    return Stored | Published;
  case 'S':
    return Stored | Published | UsedLate;
  case 'p':
    return Protected;
  case 'i':
    return RestoredTo;
  case 'o':
    return SetRooted;
  default:
    return UsedLate;
  }
}

bool isAPI(StringRef Name) { return findRow(Name); }

Effects effectsOfAPI(StringRef Name, ArrayRef<Type *> Types,
                     unsigned ValueWords) {
  const Row &R = *findRow(Name);
  Effects E;
  E.Worst = R.Worst;
  E.Grows = R.Grows;
  E.Result = R.Result;
  E.Interior = R.Interior;
  E.Closes = Name == "mrb_close";

  StringRef Letters = R.Parameters;
  for (size_t I = 0; I < Types.size(); ++I) {
    char Letter = Letters.empty() ? '-' : Letters.front();
    if (Letters.substr(1) != "+")
      Letters = Letters.substr(1);
    E.Arguments.push_back(rolesOfLetter(Letter));
    // An unboxed value is a word and then its type tag.
    if (ValueWords == 2 && !StringRef("-ki").contains(Letter) &&
        Types[I]->isIntegerTy(64) && I + 1 < Types.size() &&
        Types[I + 1]->isIntegerTy(32)) {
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
                    E.SavesOuter, E.Closes, E.Arguments);
  };
  return Fields(*this) == Fields(Other);
}

void Effects::print(raw_ostream &OS) const {
  static const char *const Hazards[] = {"safe", "raises", "mallocs",
                                        "allocates", "runs-ruby"};
  static const char *const Sources[] = {
      "none",    "immediate", "stable",  "slot",     "fresh",       "rooted",
      "unknown", "element",   "removed", "argument", "arena-index", "local"};
  static const char *const Growths[] = {"no", "if-true", "yes"};
  OS << Hazards[static_cast<int>(Worst)]
     << " result=" << Sources[static_cast<int>(Result)]
     << " grows=" << Growths[static_cast<int>(Grows)];
  if (find(Unlinked))
    OS << " unlinks";
}

} // namespace holdfast::mrubyapi
