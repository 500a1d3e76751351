//===- Growth.h - Follow one arena entry along every path -------*- C++ -*-===//

#ifndef HOLDFAST_MRUBYAPI_GROWTH_H
#define HOLDFAST_MRUBYAPI_GROWTH_H

#include "MRubyAPI/FunctionValues.h"

namespace llvm {
class Loop;
} // namespace llvm

namespace holdfast::mrubyapi {

/// Whether \p Call may leave an entry in the arena.
bool growsArena(const FunctionValues &Values, const llvm::CallBase &Call);

/// Whether a call of the function leaves entries in the arena.
Growth growthOf(const FunctionValues &Values);

/// Whether the entry that \p Call leaves can still be there when the next turn
/// of \p L runs \p Call again.
bool outlivesTurn(const FunctionValues &Values, llvm::CallBase &Call,
                  const llvm::Loop &L);

} // namespace holdfast::mrubyapi

#endif // HOLDFAST_MRUBYAPI_GROWTH_H
