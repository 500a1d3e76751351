//===- Library.cpp - What an installation of mruby provides ---------------===//

#include "MRuby/Target/Library.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"

using namespace llvm;

namespace holdfast::mruby {

double Traits::roundFloat(double Value) const {
  return bit_cast<double>(bit_cast<uint64_t>(Value) &
                          maskTrailingZeros<uint64_t>(DroppedFloatBits));
}

bool Traits::mayNeedHeap(double Value) const {
  auto Bits = bit_cast<uint64_t>(Value);
  uint64_t Exponent = Bits << 1 >> std::numeric_limits<double>::digits;
  return HasHeapFloats && Bits &&
         Exponent - FirstPlainExponent >= PlainExponents;
}

static bool readFact(Library &Lib, StringRef Name, StringRef Value) {
  uint32_t *Field = StringSwitch<uint32_t *>(Name)
#define TRAIT(Name, Value) .Case(#Name, &Lib.VM.Name)
#include "abi/traits.def"
#define STRUCTURE(Name, Value) .Case(#Name, &Lib.Memory.Name)
#include "abi/structures.def"
                        .Default(nullptr);
  return Field && to_integer(Value, *Field);
}

static bool readLine(Library &Lib, ArrayRef<StringRef> Words) {
  if (Words.size() < 2)
    return false;
  if (Words[0] == "fact")
    return readFact(Lib, Words[1], Words.back());
  if (Words[0] == "hash")
    return to_integer(Words[1], Lib.MethodHashes.emplace_back());
  if (Words[0] == "class" || Words[0] == "module") {
    Lib.Classes.push_back(
        {Words[1], Words[0] == "module", to_vector(Words.drop_front(2)), {}});
    return true;
  }
  bool IsForeign = Words.back() == "foreign";
  int Index = -1;
  if (Lib.Classes.empty() || (!IsForeign && !to_integer(Words.back(), Index)) ||
      Index >= int(Lib.MethodHashes.size()))
    return false;
  Lib.Classes.back().Methods.push_back(
      {Words[1], Words[0] == "singleton",
       Index < 0 ? std::nullopt : std::optional<unsigned>(Index), IsForeign});
  return true;
}

Expected<Library> Library::read(StringRef Facts) {
  Library Lib;
  for (StringRef Line : split(Facts.rtrim(), '\n'))
    if (!readLine(Lib, to_vector(split(Line, ' '))))
      return createStringError("cannot understand '" + Line + "'");
  return Lib;
}

} // namespace holdfast::mruby
