//===- Configure.h - Asking a libmruby what it is like --------------------===//
//
// The questions are in runtime/mruby/configure. Their answers become config.h,
// with which the runtime is compiled, and a report for the user.
//
//===----------------------------------------------------------------------===//

#ifndef HOLDFAST_MRUBYDRIVER_CONFIGURE_H
#define HOLDFAST_MRUBYDRIVER_CONFIGURE_H

#include "MRubyDriver/Workbench.h"

namespace holdfast::mruby {

/// Writes the files `config.h` and `report`. If \p IsPortable, no fast path is
/// tried.
llvm::Error configure(const Workbench &Bench, bool IsPortable);

/// The words of the build's Dialect, given all that its headers say of it.
llvm::Expected<std::string> completeDialect(const Workbench &Bench,
                                            std::string Words);

/// Runs the bytecode of \p Ruby in the VM, and \p Compiled, an archive that was
/// made of it. Fails if their values differ.
llvm::Error compareWithVM(const Workbench &Bench, const std::string &Ruby,
                          const std::string &Compiled);
/// The function that loads that archive.
inline constexpr llvm::StringLiteral ComparedEntry = "load_compared";

} // namespace holdfast::mruby

#endif // HOLDFAST_MRUBYDRIVER_CONFIGURE_H
