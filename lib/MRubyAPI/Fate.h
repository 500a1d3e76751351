//===- Fate.h - Follow one value along every path ---------------*- C++ -*-===//
//
// A value is safe while the arena or a container holds it. The walk starts
// where the value enters the function and carries, on each path, the variables
// that hold it and what still keeps it alive.
//
//===----------------------------------------------------------------------===//

#ifndef HOLDFAST_MRUBYAPI_FATE_H
#define HOLDFAST_MRUBYAPI_FATE_H

#include "MRubyAPI/Flow.h"

namespace holdfast::mrubyapi {

/// The steps of one path on which a value is lost. Each may be null.
struct Story {
  llvm::Instruction *Unlink = nullptr;  ///< Takes it from its container.
  llvm::Instruction *Restore = nullptr; ///< Drops it from the arena.
  llvm::CallBase *Collect = nullptr;    ///< May free it.
  llvm::Instruction *Use = nullptr;     ///< Needs it afterwards.
  llvm::Value *Holder = nullptr;        ///< The variable that is used.
};

struct Fate {
  /// A path on which it is used after it may have been freed.
  std::optional<Story> Lost;
  /// A path on which it is returned with nothing to keep it.
  std::optional<Story> ReturnedLoose;
  /// Whether some path puts it where the collector finds it.
  bool IsStored = false;
  /// The pointer parameters through which it is returned in that state.
  llvm::SmallPtrSet<llvm::Argument *, 2> LooseOutputs;
};

/// Follows the value that \p Origin defines as if it came from \p From. If
/// \p Variable is given, \p Origin is a call that sets that local instead.
Fate follow(const Flow &Values, llvm::Value *Origin, Source From,
            llvm::Value *Variable = nullptr);

} // namespace holdfast::mrubyapi

#endif // HOLDFAST_MRUBYAPI_FATE_H
