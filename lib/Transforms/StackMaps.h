//===- StackMaps.h - The table of a module's statepoints ------------------===//

#ifndef HOLDFAST_TRANSFORMS_STACKMAPS_H
#define HOLDFAST_TRANSFORMS_STACKMAPS_H

#include "llvm/IR/Module.h"

namespace holdfast {

/// The ID of the statepoints whose records go into the table.
inline constexpr uint64_t StatepointID = 0x686f6c64;

/// Makes \p M register its table with the runtime while it is loaded.
void addStackMapConstructors(llvm::Module &M);

} // namespace holdfast

#endif // HOLDFAST_TRANSFORMS_STACKMAPS_H
