//===- StaleAddresses.h - Addresses that outlive a safepoint --------------===//

#ifndef HOLDFAST_VERIFY_STALEADDRESSES_H
#define HOLDFAST_VERIFY_STALEADDRESSES_H

#include "Verify/Perishable.h"
#include "llvm/Support/Error.h"

namespace holdfast {

/// Reports an integer in lowered code that is made from a reference, and is
/// used as an address after the object may have moved.
llvm::Error checkAddresses(const llvm::Module &M, const Collections &Collects);

} // namespace holdfast

#endif // HOLDFAST_VERIFY_STALEADDRESSES_H
