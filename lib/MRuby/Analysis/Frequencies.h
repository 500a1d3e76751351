//===- Frequencies.h - The code that is not worth compiling ---------------===//
//
// Counts from the source how often each method can be called. Calls are matched
// by name. One that is missed costs only speed, since its method is still there
// as bytecode.
//
//===----------------------------------------------------------------------===//

#ifndef HOLDFAST_MRUBY_ANALYSIS_FREQUENCIES_H
#define HOLDFAST_MRUBY_ANALYSIS_FREQUENCIES_H

#include "MRuby/Analysis/Program.h"

namespace holdfast::mruby {

/// Sets \c Code::StaysBytecode in a program that no host calls.
void findRareCodes(std::deque<Code> &Codes, const Library &Lib);

} // namespace holdfast::mruby

#endif // HOLDFAST_MRUBY_ANALYSIS_FREQUENCIES_H
