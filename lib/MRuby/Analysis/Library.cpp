//===- Library.cpp - What an installation of mruby provides ---------------===//

#include "MRuby/Analysis/Library.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"

using namespace llvm;

namespace holdfast::mruby {

static bool readFact(Layout &Facts, StringRef Name, StringRef Value) {
  uint32_t *Field = StringSwitch<uint32_t *>(Name)
#define FACT(Name, Value) .Case(#Name, &Facts.Name)
#include "abi/facts.def"
                        .Default(nullptr);
  return Field && to_integer(Value, *Field);
}

static bool readLine(Library &Lib, ArrayRef<StringRef> Words) {
  if (Words.size() < 2)
    return false;
  if (Words[0] == "fact")
    return readFact(Lib.Facts, Words[1], Words.back());
  if (Words[0] == "hash")
    return to_integer(Words[1], Lib.MethodHashes.emplace_back());
  if (Words[0] == "class" || Words[0] == "module") {
    Lib.Classes.push_back(
        {Words[1], Words[0] == "module", to_vector(Words.drop_front(2)), {}});
    return true;
  }
  ArrayRef<Code *> Bodies = Lib.Core->roots().front()->Children;
  bool IsForeign = Words.back() == "foreign";
  int Index = -1;
  if (Lib.Classes.empty() || (!IsForeign && !to_integer(Words.back(), Index)) ||
      Index >= int(Bodies.size()))
    return false;
  Code *Body = Index < 0 ? nullptr : Bodies[Index];
  if (Body && Body->Name.empty())
    Body->Name = Words[1];
  Lib.Classes.back().Methods.push_back(
      {Words[1], Words[0] == "singleton", Body, IsForeign});
  return true;
}

Expected<Library> Library::read(StringRef Facts, StringRef CoreBytecode) {
  // The first fact is the release, which says how to read the bytecode.
  Library Lib;
  readFact(Lib.Facts, "Release", Facts.split('\n').first.rsplit(' ').second);
  Expected<RiteFile> Methods = readRite(CoreBytecode, Lib.Facts.Release);
  if (!Methods)
    return Methods.takeError();
  Lib.Core = std::make_unique<Program>(std::move(*Methods));
  for (StringRef Line : split(Facts.rtrim(), '\n'))
    if (!readLine(Lib, to_vector(split(Line, ' '))))
      return createStringError("cannot understand '" + Line + "'");
  return Lib;
}

} // namespace holdfast::mruby
