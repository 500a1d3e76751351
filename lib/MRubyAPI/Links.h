//===- Links.h - What can take a value from its container -------*- C++ -*-===//

#ifndef HOLDFAST_MRUBYAPI_LINKS_H
#define HOLDFAST_MRUBYAPI_LINKS_H

#include "MRubyAPI/FunctionValues.h"

namespace holdfast::mrubyapi {

/// How a value stands, apart from the arena.
enum class Standing {
  Linked,  ///< Still in its container.
  Exposed, ///< May have been unlinked.
  Loose,   ///< In no container.
  Freed,   ///< May have been collected.
};

/// The place of a value in a container, known by the instruction that read it
/// from there or the call that put it there. The queries say how a value that
/// is still in that place stands after an instruction.
class Link {
public:
  Link(const FunctionValues &Values, llvm::Instruction &Site);

  Standing afterWriteTo(llvm::Value *Address) const;
  Standing afterCall(llvm::CallBase &Call) const;
  /// A container that was made after the save goes with the restore.
  Standing afterRestore(llvm::Instruction &Restore) const;

private:
  bool isContainer(const llvm::Value *V) const;
  Standing afterUnlinkBy(llvm::CallBase &Call) const;

  const FunctionValues &Values;
  llvm::Instruction &Site;
  llvm::Value *Container;
  /// The site reads an element, which Ruby code could also reach.
  bool IsElement;
};

/// The worst that \p Call may do, given what is known of its arguments.
Hazard hazardOf(const FunctionValues &Values, llvm::CallBase &Call);

} // namespace holdfast::mrubyapi

#endif // HOLDFAST_MRUBYAPI_LINKS_H
