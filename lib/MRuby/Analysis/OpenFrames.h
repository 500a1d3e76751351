//===- OpenFrames.h - The frames that C functions are likely to see -------===//
//
// A C function of which nothing is known may read its caller's variables, or
// write them. Native code leaves to the VM before it calls one, unless the
// frame is open: not inlined, and with its variables on the VM's stack. So the
// choice of those frames decides only speed.
//
//===----------------------------------------------------------------------===//

#ifndef HOLDFAST_MRUBY_ANALYSIS_OPENFRAMES_H
#define HOLDFAST_MRUBY_ANALYSIS_OPENFRAMES_H

#include "MRuby/Analysis/Program.h"

namespace holdfast::mruby {

/// The methods and constants that the program or mruby itself may define.
llvm::StringSet<> findOwnNames(const Program &Prog, const Library &Lib);

/// Sets IsOpen in a program's codes.
void findOpenFrames(std::deque<Code> &Codes, const Library &Lib,
                    const llvm::StringSet<> &Own, bool IsHosted);

/// Whether the program names a method or a class that an unknown gem defines.
bool namesForeignCode(const Program &Prog, const Library &Lib,
                      const llvm::StringSet<> &Own);

} // namespace holdfast::mruby

#endif // HOLDFAST_MRUBY_ANALYSIS_OPENFRAMES_H
