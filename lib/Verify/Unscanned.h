//===- Unscanned.h - References in memory that no collector sees ----------===//

#ifndef HOLDFAST_VERIFY_UNSCANNED_H
#define HOLDFAST_VERIFY_UNSCANNED_H

#include "Verify/Perishable.h"

namespace holdfast {

/// An instruction that puts a reference into a part of \p F's frame that will
/// not be scanned, where it may be read after a safepoint. Null if none does.
const llvm::Instruction *findUnscannedWrite(const llvm::Function &F,
                                            const Collections &Collects);

} // namespace holdfast

#endif // HOLDFAST_VERIFY_UNSCANNED_H
