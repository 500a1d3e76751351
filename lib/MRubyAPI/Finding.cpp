//===- Finding.cpp - Findings as diagnostics and as SARIF -----------------===//

#include "MRubyAPI/Finding.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/JSON.h"
#include "llvm/Support/LineIterator.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/SourceMgr.h"

using namespace llvm;

namespace holdfast::mrubyapi {

static constexpr struct {
  StringLiteral Name, Description;
} Checks[] = {
    {"unrooted-use", "A value is used unrooted after a possible collection"},
    {"dropped-by-restore", "An arena restore drops a value that is still live"},
    {"arena-growth", "A loop fills the arena"},
    {"unregistered", "A C global or struct keeps an unregistered value"},
    {"stale-buffer", "A pointer is used after its buffer may have moved"},
    {"stale-length", "A length guards an access after it may have changed"},
    {"stale-stack", "A pointer is used after the VM's stack may have moved"},
    {"missing-barrier", "A reference is stored with no write barrier"},
};

StringRef nameOf(Check Kind) { return Checks[static_cast<int>(Kind)].Name; }

/// A macro that repeats its argument would also repeat the remarks on it.
static void addNew(std::vector<Remark> &Remarks, ArrayRef<Remark> More) {
  for (const Remark &R : More)
    if (!is_contained(Remarks, R))
      Remarks.push_back(R);
}

Report::Report(std::vector<Finding> All) {
  auto Key = [](const Finding &F) {
    return std::tie(F.Warning.File, F.Warning.Line, F.Warning.Column, F.Kind,
                    F.Warning.Text);
  };
  // Of those in one place, the first that was found gives the notes.
  auto Order = to_vector(make_pointer_range(All));
  sort(Order, [&](Finding *A, Finding *B) {
    return std::pair(Key(*A), A) < std::pair(Key(*B), B);
  });
  for (const Finding &F : make_pointee_range(Order)) {
    if (isSuppressed(F))
      continue;
    if (Findings.empty() || Key(Findings.back()) != Key(F)) {
      Findings.push_back({F.Kind, F.Function, F.Warning, {}, {}});
      addNew(Findings.back().Notes, F.Notes);
    }
    // Several values may be lost in one place, and each needs its own fixes.
    addNew(Findings.back().Fixes, F.Fixes);
  }
}

void Report::drop(const BitVector &Unwanted) {
  std::vector<Finding> All = std::exchange(Findings, {});
  for (auto [Index, F] : enumerate(All))
    if (!Unwanted[Index])
      Findings.push_back(std::move(F));
}

StringRef Report::sourceLine(StringRef File, unsigned Line) {
  auto [Entry, IsNew] = Sources.try_emplace(File);
  if (IsNew)
    if (auto Buffer = MemoryBuffer::getFile(File))
      Entry->second = std::move(*Buffer);
  if (Entry->second)
    for (line_iterator I(*Entry->second); !I.is_at_end(); ++I)
      if (I.line_number() == Line)
        return *I;
  return "";
}

bool Report::isSuppressed(const Finding &F) {
  auto Says = [&](unsigned Line, StringRef Directive) {
    StringRef Rest =
        sourceLine(F.Warning.File, Line).split("mruby-roots:").second.ltrim();
    if (!Rest.consume_front(Directive) || Rest.starts_with("-"))
      return false;
    return !Rest.consume_front("(") ||
           any_of(split(Rest.split(')').first, ','), [&](StringRef Name) {
             return Name.trim() == nameOf(F.Kind);
           });
  };
  return Says(F.Warning.Line, "ignore") ||
         Says(F.Warning.Line - 1, "ignore-next-line");
}

void Report::print(raw_ostream &OS, const Remark &R, bool IsWarning,
                   const Twine &Text) {
  SourceMgr None;
  SMDiagnostic(None, SMLoc(), R.File, R.Line, std::max(R.Column, 1U) - 1,
               IsWarning ? SourceMgr::DK_Warning : SourceMgr::DK_Note,
               Text.str(), sourceLine(R.File, R.Line), {})
      .print(nullptr, OS);
}

void Report::print(raw_ostream &OS) {
  for (const Finding &F : Findings) {
    print(OS, F.Warning, true, F.Warning.Text + " [" + nameOf(F.Kind) + "]");
    for (const Remark &Note : F.Notes)
      print(OS, Note, false, Note.Text);
    for (const Remark &Fix : F.Fixes)
      print(OS, Fix, false, "fix: " + Fix.Text);
  }
}

static std::string uriOf(StringRef File) {
  std::string URI = sys::path::is_absolute(File) ? "file://" : "";
  for (char C : File)
    if (isAlnum(C) || StringRef("/-._~").contains(C))
      URI += C;
    else
      URI += "%" + toHex(StringRef(&C, 1));
  return URI;
}

static json::Object messageOf(const Twine &Text) {
  return json::Object{{"text", Text.str()}};
}

static json::Object locationOf(const Remark &R) {
  json::Object Region{{"startLine", std::max(R.Line, 1U)},
                      {"startColumn", std::max(R.Column, 1U)}};
  return json::Object{
      {"physicalLocation",
       json::Object{{"artifactLocation", json::Object{{"uri", uriOf(R.File)}}},
                    {"region", std::move(Region)}}}};
}

static json::Object resultOf(const Finding &F) {
  json::Array Related;
  auto Relate = [&](const Remark &R, const Twine &Text) {
    json::Object Location = locationOf(R);
    Location["id"] = Related.size();
    Location["message"] = messageOf(Text);
    Related.push_back(std::move(Location));
  };
  for (const Remark &Note : F.Notes)
    Relate(Note, Note.Text);
  for (const Remark &Fix : F.Fixes)
    Relate(Fix, "fix: " + Fix.Text);

  json::Object Location = locationOf(F.Warning);
  Location["logicalLocations"] =
      json::Array{json::Object{{"name", F.Function}, {"kind", "function"}}};
  return json::Object{{"ruleId", nameOf(F.Kind)},
                      {"level", "warning"},
                      {"message", messageOf(F.Warning.Text)},
                      {"locations", json::Array{std::move(Location)}},
                      {"relatedLocations", std::move(Related)}};
}

void Report::writeSARIF(raw_ostream &OS) const {
  json::Array Rules, Results;
  for (const auto &Each : Checks)
    Rules.push_back(json::Object{
        {"id", Each.Name}, {"shortDescription", messageOf(Each.Description)}});
  for (const Finding &F : Findings)
    Results.push_back(resultOf(F));
  json::Object Driver{{"name", "mruby-roots"}, {"rules", std::move(Rules)}};
  json::Object Run{{"tool", json::Object{{"driver", std::move(Driver)}}},
                   {"results", std::move(Results)}};
  json::OStream(OS, 2).value(
      json::Object{{"$schema", "https://json.schemastore.org/sarif-2.1.0.json"},
                   {"version", "2.1.0"},
                   {"runs", json::Array{std::move(Run)}}});
  OS << '\n';
}

} // namespace holdfast::mrubyapi
