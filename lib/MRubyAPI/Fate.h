//===- Fate.h - Follow one value along every path ---------------*- C++ -*-===//
//
// A value is safe while the arena or a container holds it. The walk starts
// where the value enters the function and carries, on each path, the variables
// that hold it and what still keeps it alive.
//
//===----------------------------------------------------------------------===//

#ifndef HOLDFAST_MRUBYAPI_FATE_H
#define HOLDFAST_MRUBYAPI_FATE_H

#include "MRubyAPI/FunctionValues.h"

namespace holdfast::mrubyapi {

/// The last restore that took a root from a value, and what then held it.
struct Drop {
  llvm::Instruction *By = nullptr;
  llvm::SmallVector<llvm::Value *, 2> Holders;
};

/// The steps of one path on which a value is lost. Each may be null.
struct Story {
  llvm::Instruction *Unlink = nullptr;  ///< Takes it from its container.
  llvm::Instruction *Restore = nullptr; ///< Drops it from the arena.
  llvm::CallBase *Collect = nullptr;    ///< May free it.
  llvm::Instruction *Use = nullptr;     ///< Needs it afterwards.
  llvm::Value *Holder = nullptr;        ///< The variable that is used.
  /// Unlike Restore, also set if a container still had the value then.
  Drop Dropped;
};

/// Changes to the source, for one value's sake, that a walk can take as made.
struct Edits {
  /// A call of mrb_gc_protect on a variable, just after a restore.
  struct Protect {
    llvm::Instruction *After;
    llvm::Value *Holder;
    llvm::StringRef Variable;
    bool operator==(const Protect &Other) const {
      return After == Other.After && Holder == Other.Holder;
    }
  };

  /// The value is protected where it enters the function.
  bool ProtectsOrigin = false;
  llvm::SmallVector<Protect, 2> Protects;
  llvm::SmallVector<llvm::Instruction *, 2> RemovedRestores;
  /// A call that may collect is added just before this.
  llvm::Instruction *CollectsBefore = nullptr;

  bool hasSameFixes(const Edits &Other) const {
    return ProtectsOrigin == Other.ProtectsOrigin &&
           Protects == Other.Protects &&
           RemovedRestores == Other.RemovedRestores;
  }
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
Fate follow(const FunctionValues &Values, llvm::Value *Origin, Source From,
            llvm::Value *Variable = nullptr, const Edits *Made = nullptr);

} // namespace holdfast::mrubyapi

#endif // HOLDFAST_MRUBYAPI_FATE_H
