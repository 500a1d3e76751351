//===- Build.h - From bytecode to the SSA ---------------------------------===//
//
// The builder interprets bytecode over nodes. It folds what is known, inlines
// as it goes, and puts off allocating an object until something could see it.
//
// Each of its parts uses only those before it here:
//
//   GraphBuilder     nodes, blocks and slots, at one point of one frame
//   FrameStates      liveness, guards and exits
//   VirtualObjects   objects that are not allocated until they must be
//   Paths            joining the paths that have split
//   Operations       nodes that fold; then Attempts, Arithmetic, MethodChecks
//   Variables        registers, upvars, ivars, globals and constants
//   ControlFlow      jumps, loops and returns
//   Calls            real calls
//   Literals         what instructions make
//   InliningPolicy   what is worth inlining, for the Inliner
//   Intrinsics       the C methods that are done inline
//   Sends            the method that a call reaches
//   Operators        arithmetic, comparison and indexing
//   Translator       each instruction of each frame, the inlined ones too
//   Entries          where a function starts
//
//===----------------------------------------------------------------------===//

#ifndef HOLDFAST_MRUBY_BUILD_BUILD_H
#define HOLDFAST_MRUBY_BUILD_BUILD_H

#include "MRuby/SSA/Graph.h"
#include "MRuby/Target/Library.h"

namespace holdfast::mruby {

struct BuildOptions {
  bool Inlines = true;
  /// After each call, checks that no live value has been freed.
  bool ChecksLiveness = false;
  /// Inlines only blocks and the smallest methods, and makes no fallbacks.
  bool SavesSpace = false;
};

/// Every function of the program.
std::vector<std::unique_ptr<Graph>> buildGraphs(const Program &Prog,
                                                const Predictions &Predicted,
                                                const Traits &VM,
                                                BuildOptions Options);

} // namespace holdfast::mruby

#endif // HOLDFAST_MRUBY_BUILD_BUILD_H
