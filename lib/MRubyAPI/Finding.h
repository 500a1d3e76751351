//===- Finding.h - What the checker reports ---------------------*- C++ -*-===//

#ifndef HOLDFAST_MRUBYAPI_FINDING_H
#define HOLDFAST_MRUBYAPI_FINDING_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/BitVector.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/Support/MemoryBuffer.h"
#include <string>
#include <vector>

namespace holdfast::mrubyapi {

enum class Check {
  UnrootedUse,
  DroppedByRestore,
  ArenaGrowth,
  Unregistered,
  StaleBuffer,
  StaleLength,
  StaleStack,
  MissingBarrier
};

/// Such as "unrooted-use".
llvm::StringRef nameOf(Check Kind);

struct Remark {
  std::string File;
  unsigned Line = 0, Column = 0;
  std::string Text;

  bool operator==(const Remark &Other) const {
    return std::tie(File, Line, Column, Text) ==
           std::tie(Other.File, Other.Line, Other.Column, Other.Text);
  }
};

struct Finding {
  Check Kind;
  std::string Function;
  Remark Warning;
  std::vector<Remark> Notes;
  /// The edits that mend it. All of them are needed.
  std::vector<Remark> Fixes;
};

/// The findings of a run, in order of place, less repeats and those that a
/// comment in the source suppresses.
class Report {
public:
  explicit Report(std::vector<Finding> All);

  size_t size() const { return Findings.size(); }
  llvm::ArrayRef<Finding> findings() const { return Findings; }
  /// Drops each finding whose place in findings() is set in \p Unwanted.
  void drop(const llvm::BitVector &Unwanted);
  llvm::StringRef sourceLine(llvm::StringRef File, unsigned Line);

  /// Writes them in the manner of Clang's diagnostics.
  void print(llvm::raw_ostream &OS);
  void writeSARIF(llvm::raw_ostream &OS) const;

private:
  bool isSuppressed(const Finding &F);
  void print(llvm::raw_ostream &OS, const Remark &R, bool IsWarning,
             const llvm::Twine &Text);

  std::vector<Finding> Findings;
  llvm::StringMap<std::unique_ptr<llvm::MemoryBuffer>> Sources;
};

} // namespace holdfast::mrubyapi

#endif // HOLDFAST_MRUBYAPI_FINDING_H
