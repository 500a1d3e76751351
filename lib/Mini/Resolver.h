//===- Resolver.h - From nested lists to a program --------------*- C++ -*-===//

#ifndef HOLDFAST_MINI_RESOLVER_H
#define HOLDFAST_MINI_RESOLVER_H

#include "Mini/AST.h"
#include "Mini/Source.h"

#include <memory>

namespace holdfast::mini {

/// Parses \p File, checks its syntax and binds its names. Reports the first
/// compile error; a program that comes out has none.
llvm::Expected<std::unique_ptr<Program>> resolve(const Source &File);

} // namespace holdfast::mini

#endif
