//===- Clang.h - Have Clang turn a unit into IR -----------------*- C++ -*-===//

#ifndef HOLDFAST_TOOLS_MRUBY_ROOTS_CLANG_H
#define HOLDFAST_TOOLS_MRUBY_ROOTS_CLANG_H

#include "Units.h"
#include "llvm/IR/Module.h"

namespace holdfast::mrubyapi {

/// Has \p Clang compile \p U as `check` needs. \p Headers is the folder of our
/// own headers.
llvm::Expected<std::unique_ptr<llvm::Module>>
compileToIR(const Unit &U, llvm::StringRef Clang, llvm::StringRef Headers,
            llvm::LLVMContext &Context);

} // namespace holdfast::mrubyapi

#endif // HOLDFAST_TOOLS_MRUBY_ROOTS_CLANG_H
