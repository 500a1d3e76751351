//===- Shapes.h - Recognise names and addresses in IR -----------*- C++ -*-===//

#ifndef HOLDFAST_MRUBYAPI_SHAPES_H
#define HOLDFAST_MRUBYAPI_SHAPES_H

#include "llvm/IR/Instructions.h"

namespace holdfast::mrubyapi {

/// The unqualified name that \p F has in its source.
std::string sourceName(const llvm::Function &F);

/// Whether \p Callee is a function in the namespace std.
bool isOfStandardLibrary(const llvm::Value &Callee);

/// The place in the function's own text, outside any inlined code, or null.
const llvm::DILocation *outermost(const llvm::DILocation *At);

bool isInScope(const llvm::DILocalVariable &Variable,
               const llvm::Instruction &At);

/// The line and column of the outermost place. Both are 0 for no place.
std::pair<unsigned, unsigned> positionOf(const llvm::DILocation *At);

/// The tag of \p T if it is a C struct, or "".
llvm::StringRef tagOf(const llvm::Type *T);

/// The tag of the C struct that \p Address is a field of, or "".
llvm::StringRef structOfField(const llvm::Value *Address);

/// Whether \p Address is in the buffer of a \p Tag, such as "RArray". With
/// \p ThroughCallers, a parameter is if any call in the module passes one.
bool isInBufferOf(llvm::StringRef Tag, const llvm::Value *Address,
                  bool ThroughCallers = false);

/// The C++ reference parameter whose value \p V reads, or null.
const llvm::Argument *referenceReadBy(const llvm::Value *V);

/// Whether \p A and \p B are computed alike from the same variables.
bool isEquivalent(const llvm::Value *A, const llvm::Value *B);

} // namespace holdfast::mrubyapi

#endif // HOLDFAST_MRUBYAPI_SHAPES_H
