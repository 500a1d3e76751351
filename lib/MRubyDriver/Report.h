//===- Report.h - The lines that lose the most time in a profile ----------===//

#ifndef HOLDFAST_MRUBYDRIVER_REPORT_H
#define HOLDFAST_MRUBYDRIVER_REPORT_H

#include "MRuby/CodeGen/Parts.h"

namespace holdfast::mruby {

/// Prints the worst of them, each with its source, its reasons and advice.
void printReport(Part Graphs);

} // namespace holdfast::mruby

#endif // HOLDFAST_MRUBYDRIVER_REPORT_H
