//===- Supported.h - Which builds of mruby can be compiled for ------------===//

#ifndef HOLDFAST_MRUBYDRIVER_SUPPORTED_H
#define HOLDFAST_MRUBYDRIVER_SUPPORTED_H

#include "MRubyDriver/Configuration.h"

namespace holdfast::mruby {

/// Fails, naming the cause, unless native code would behave exactly as the VM
/// of \p Build does. Only its headers are needed.
llvm::Error checkSupported(const Configuration &Build);

} // namespace holdfast::mruby

#endif // HOLDFAST_MRUBYDRIVER_SUPPORTED_H
