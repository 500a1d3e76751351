//===- Baseline.cpp - The findings that a project has accepted ------------===//

#include "Baseline.h"
#include "Files.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/JSON.h"
#include "llvm/Support/Path.h"
#include <filesystem>

using namespace llvm;

namespace holdfast::mrubyapi {

static constexpr int64_t FormatVersion = 1;

static bool fromJSON(const json::Value &Value, Baseline::Entry &E,
                     json::Path Path) {
  json::ObjectMapper Fields(Value, Path);
  return Fields && Fields.map("file", E.File) &&
         Fields.map("function", E.Function) && Fields.map("check", E.Check) &&
         Fields.map("message", E.Message) && Fields.map("source", E.Source);
}

static std::string asUTF8(StringRef Text) {
  return json::isUTF8(Text) ? Text.str() : json::fixUTF8(Text);
}

static Baseline::Entry entryOf(const Finding &F, Report &Found,
                               StringRef BaselinePath) {
  namespace fs = std::filesystem;
  std::error_code Ignored;
  fs::path Folder = fs::absolute(BaselinePath.str(), Ignored).parent_path();
  fs::path File =
      fs::proximate(fs::absolute(F.Warning.File, Ignored), Folder, Ignored);

  StringRef Line = Found.sourceLine(F.Warning.File, F.Warning.Line);
  Line.consume_front(ByteOrderMark);
  SmallVector<StringRef> Words;
  SplitString(Line, Words);
  return {asUTF8(File.string()), asUTF8(F.Function), nameOf(F.Kind).str(),
          asUTF8(F.Warning.Text), asUTF8(join(Words, " "))};
}

Expected<Baseline> Baseline::read(StringRef Path) {
  Expected<json::Value> Document = readJSON(Path);
  if (!Document)
    return Document.takeError();
  json::Path::Root Root;
  json::ObjectMapper Fields(*Document, Root);
  int64_t Version = 0;
  if (!Fields || !Fields.map("version", Version))
    return createFileError(Path, Root.getError());
  if (Version != FormatVersion)
    return createFileError(
        Path, createStringError("this baseline has format " + Twine(Version) +
                                ", and this mruby-roots reads format " +
                                Twine(FormatVersion)));
  Baseline Known;
  Known.Path = Path;
  if (!Fields.map("findings", Known.Entries))
    return createFileError(Path, Root.getError());
  return Known;
}

Error Baseline::write(StringRef Path, Report &Found) {
  return writeToOutput(Path, [&](raw_ostream &OS) {
    json::OStream Out(OS, 2);
    Out.object([&] {
      Out.attribute("version", FormatVersion);
      Out.attributeArray("findings", [&] {
        for (const Finding &F : Found.findings()) {
          Entry E = entryOf(F, Found, Path);
          Out.object([&] {
            Out.attribute("file", E.File);
            Out.attribute("function", E.Function);
            Out.attribute("check", E.Check);
            Out.attribute("message", E.Message);
            Out.attribute("source", E.Source);
          });
        }
      });
    });
    OS << '\n';
    return Error::success();
  });
}

void Baseline::subtractFrom(Report &Found) const {
  std::vector<Entry> Now;
  for (const Finding &F : Found.findings())
    Now.push_back(entryOf(F, Found, Path));

  // Unchanged lines are matched first, so that it is the new line that is left.
  BitVector Accepted(Now.size()), Spent(Entries.size());
  for (bool NeedsSameSource : {true, false})
    for (auto [Index, New] : enumerate(Now))
      for (auto [Place, Old] : enumerate(Entries))
        if (!Accepted[Index] && !Spent[Place] &&
            std::tie(New.File, New.Function, New.Check, New.Message) ==
                std::tie(Old.File, Old.Function, Old.Check, Old.Message) &&
            (!NeedsSameSource || New.Source == Old.Source)) {
          Accepted.set(Index);
          Spent.set(Place);
        }
  Found.drop(Accepted);
}

} // namespace holdfast::mrubyapi
