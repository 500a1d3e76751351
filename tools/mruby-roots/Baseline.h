//===- Baseline.h - The findings that a project has accepted ----*- C++ -*-===//
//
// A finding is known by its file, function, kind and message, and not by its
// line's number, so that edits elsewhere do not make it new. Files are named
// from the baseline's own folder.
//
//===----------------------------------------------------------------------===//

#ifndef HOLDFAST_TOOLS_MRUBY_ROOTS_BASELINE_H
#define HOLDFAST_TOOLS_MRUBY_ROOTS_BASELINE_H

#include "MRubyAPI/Finding.h"
#include "llvm/Support/Error.h"

namespace holdfast::mrubyapi {

class Baseline {
public:
  static llvm::Expected<Baseline> read(llvm::StringRef Path);
  /// Replaces the file at \p Path with a baseline of all of \p Found.
  static llvm::Error write(llvm::StringRef Path, Report &Found);

  /// Drops from \p Found one finding for each entry that matches.
  void subtractFrom(Report &Found) const;

  struct Entry {
    std::string File, Function, Check, Message;
    /// The text of the line, which tells apart findings that are otherwise
    /// alike.
    std::string Source;
  };

private:
  std::string Path;
  std::vector<Entry> Entries;
};

} // namespace holdfast::mrubyapi

#endif // HOLDFAST_TOOLS_MRUBY_ROOTS_BASELINE_H
