//===- Report.cpp - The lines that lose the most time in a profile --------===//

#include "MRubyDriver/Report.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/LineIterator.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/WithColor.h"
#include <map>
#include <set>

using namespace llvm;

namespace holdfast::mruby {
namespace {

const struct {
  double Cost;
  const char *Advice;
} Slownesses[] = {
#define SLOWNESS(Id, Cost, Advice) {Cost, Advice},
#include "MRuby/SSA/Slowness.def"
};

struct Reason {
  Slowness Why;
  double Count = 0;

  double loss() const { return Count * Slownesses[unsigned(Why)].Cost; }
};

struct SlowLine {
  double Loss = 0;
  std::map<StringRef, Reason> Reasons;
};

/// A file and a line.
using Place = std::pair<StringRef, uint32_t>;

} // namespace

static std::map<Place, SlowLine> findSlowLines(Part Graphs) {
  std::map<Place, SlowLine> Lines;
  // An instruction has one count, however many functions have inlined it.
  std::set<std::tuple<const Code *, uint32_t, StringRef>> Seen;
  for (const std::unique_ptr<Graph> &G : Graphs)
    for (const Remark &R : G->Remarks) {
      const LineEntry *At = R.In->Source.findLine(R.PC);
      if (!At || !R.Count || !Seen.insert({R.In, R.PC, R.Text}).second)
        continue;
      SlowLine &Line = Lines[{R.In->File.FileNames[At->File], At->Line}];
      const Reason Here{R.Why, double(R.Count)};
      Line.Loss += Here.loss();
      Line.Reasons.insert({R.Text, {R.Why}}).first->second.Count += Here.Count;
    }
  return Lines;
}

/// Bytecode may have come without its source.
static void printSource(Place At) {
  ErrorOr<std::unique_ptr<MemoryBuffer>> File = MemoryBuffer::getFile(At.first);
  if (!File)
    return;
  for (line_iterator Line(**File); !Line.is_at_end(); ++Line)
    if (Line.line_number() == At.second)
      errs() << formatv("{0,6} | {1}\n", At.second, Line->trim());
}

static void printLine(Place At, const SlowLine &Line, double Total) {
  WithColor::remark(errs(), formatv("{0}:{1}", At.first, At.second).str())
      << formatv("about {0:P0} of the time that is lost\n", Line.Loss / Total);
  printSource(At);
  SmallVector<std::pair<StringRef, Reason>> Reasons(Line.Reasons.begin(),
                                                    Line.Reasons.end());
  llvm::sort(Reasons, [](const auto &Left, const auto &Right) {
    return std::pair(-Left.second.loss(), Left.first) <
           std::pair(-Right.second.loss(), Right.first);
  });
  for (const auto &[Text, Each] : Reasons)
    errs() << formatv("       {0:F0} times: {1}\n", Each.Count, Text);
  errs() << "       to gain: "
         << Slownesses[unsigned(Reasons.front().second.Why)].Advice << '\n';
}

void printReport(Part Graphs) {
  const size_t MostLines = 20;
  const std::map<Place, SlowLine> Lines = findSlowLines(Graphs);
  auto Ranked = to_vector(make_pointer_range(Lines));
  llvm::sort(Ranked, [](const auto *Left, const auto *Right) {
    return std::pair(-Left->second.Loss, Left->first) <
           std::pair(-Right->second.Loss, Right->first);
  });
  double Total = 0;
  for (const SlowLine &Line : make_second_range(Lines))
    Total += Line.Loss;
  for (const auto *Each : ArrayRef(Ranked).take_front(MostLines))
    printLine(Each->first, Each->second, Total);
  if (Ranked.size() > MostLines)
    errs() << Ranked.size() - MostLines
           << " more lines lose less; --save-remarks writes them out\n";
}

} // namespace holdfast::mruby
