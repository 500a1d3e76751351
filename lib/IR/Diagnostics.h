//===- Diagnostics.h - Errors that name their place -----------------------===//

#ifndef HOLDFAST_IR_DIAGNOSTICS_H
#define HOLDFAST_IR_DIAGNOSTICS_H

#include "llvm/IR/Instruction.h"
#include "llvm/Support/Error.h"

namespace holdfast {

/// An error that gives the source position, the function, and the text of \p I.
llvm::Error createErrorAt(const llvm::Instruction &I,
                          const llvm::Twine &Message);

} // namespace holdfast

#endif // HOLDFAST_IR_DIAGNOSTICS_H
