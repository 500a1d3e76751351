//===- Remarks.h - What the compiler has to say about lines of Ruby -------===//

#ifndef HOLDFAST_MRUBYDRIVER_REMARKS_H
#define HOLDFAST_MRUBYDRIVER_REMARKS_H

#include "MRuby/CodeGen/Parts.h"
#include <set>

namespace holdfast::mruby {

struct LineRemark {
  std::string File;
  uint32_t Line;
  std::string Text;
  /// What LLVM's viewers group by: the kind of remark, and the method.
  llvm::StringRef Kind;
  std::string Function;
  /// How often it ran in the profile, or 0.
  uint64_t Count = 0;

  bool operator<(const LineRemark &Other) const {
    return std::tie(File, Line, Text) <
           std::tie(Other.File, Other.Line, Other.Text);
  }
};
using LineRemarks = std::set<LineRemark>;

/// Why the lines that have a place in a source stay slow.
LineRemarks collectRemarks(Part Graphs, const Classes &Model);
void printRemarks(const LineRemarks &All);
/// Writes LLVM's YAML.
llvm::Error saveRemarks(const LineRemarks &All, llvm::StringRef Path);

} // namespace holdfast::mruby

#endif // HOLDFAST_MRUBYDRIVER_REMARKS_H
