//===- Supported.h - Which builds of mruby can be compiled for ------------===//

#ifndef HOLDFAST_MRUBYDRIVER_SUPPORTED_H
#define HOLDFAST_MRUBYDRIVER_SUPPORTED_H

#include "MRubyDriver/Configuration.h"

namespace holdfast::mruby {

/// Fails if the headers alone show that \p Build cannot be compiled for. If
/// not, returns its instructions, as the words of a Dialect.
llvm::Expected<std::string> checkSupported(const Configuration &Build);

} // namespace holdfast::mruby

#endif // HOLDFAST_MRUBYDRIVER_SUPPORTED_H
