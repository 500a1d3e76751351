//===- Suspensions.h - The calls under which a fiber may yield ------------===//
//
// A fiber's native frames exit when it yields, so native code needs a way back
// in after each call that is then under way. The calls are found by name. One
// that is missed costs only speed, since the VM goes on from there.
//
//===----------------------------------------------------------------------===//

#ifndef HOLDFAST_MRUBY_ANALYSIS_SUSPENSIONS_H
#define HOLDFAST_MRUBY_ANALYSIS_SUSPENSIONS_H

#include "MRuby/Analysis/Program.h"

namespace holdfast::mruby {

/// Fills \c Code::Suspensions for the codes of \p Prog.
void findSuspensions(const Program &Prog, std::deque<Code> &Codes);

} // namespace holdfast::mruby

#endif // HOLDFAST_MRUBY_ANALYSIS_SUSPENSIONS_H
