//===- Remarks.cpp - What the compiler has to say about lines of Ruby -----===//

#include "MRubyDriver/Remarks.h"
#include "Driver/Compile.h"
#include "MRuby/CodeGen/Lines.h"
#include "llvm/Remarks/Remark.h"
#include "llvm/Remarks/YAMLRemarkSerializer.h"
#include "llvm/Support/WithColor.h"

using namespace llvm;

namespace holdfast::mruby {

LineRemarks collectRemarks(Part Graphs, const Classes &Model) {
  LineRemarks All;
  for (const std::unique_ptr<Graph> &G : Graphs)
    for (const Remark &R : G->Remarks)
      if (const LineEntry *Line = R.In->Source.findLine(R.PC))
        All.insert({R.In->File.FileNames[Line->File].str(), Line->Line, R.Text,
                    "StaysSlow", describeCode(*R.In, Model), R.Count});
  return All;
}

void printRemarks(const LineRemarks &All) {
  for (const LineRemark &R : All)
    WithColor::remark(errs(), R.File + ":" + utostr(R.Line)) << R.Text << '\n';
}

Error saveRemarks(const LineRemarks &All, StringRef Path) {
  return writeOutput(Path, [&](raw_pwrite_stream &OS) {
    remarks::YAMLRemarkSerializer Serializer(OS);
    for (const LineRemark &R : All) {
      remarks::Remark Record;
      Record.RemarkType = remarks::Type::Missed;
      Record.PassName = "mruby-aot";
      Record.RemarkName = R.Kind;
      Record.FunctionName = R.Function;
      // Bytecode has no columns.
      Record.Loc = {R.File, R.Line, 0};
      if (R.Count)
        Record.Hotness = R.Count;
      Record.Args.emplace_back("String", R.Text);
      Serializer.emit(Record);
    }
    return Error::success();
  });
}

} // namespace holdfast::mruby
