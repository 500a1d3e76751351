//===- Remarks.h - Point at the source --------------------------*- C++ -*-===//

#ifndef HOLDFAST_MRUBYAPI_REMARKS_H
#define HOLDFAST_MRUBYAPI_REMARKS_H

#include "MRubyAPI/Finding.h"
#include "llvm/IR/Instructions.h"

namespace holdfast::mrubyapi {

/// A remark on \p Place, or on the start of \p F if that is unknown.
Remark remarkAt(const llvm::Function &F, const llvm::DebugLoc &Place,
                const llvm::Twine &Text);
/// A remark on an instruction, or on the function of a parameter.
Remark remarkAt(const llvm::Value *V, const llvm::Twine &Text);

/// A finding in \p F, with no notes yet.
Finding findingIn(const llvm::Function &F, Check Kind, Remark Warning);

/// The quoted name of \p F.
std::string quoted(const llvm::Function &F);
/// The quoted name of the function that the source calls where \p I is. It may
/// have been inlined.
std::string calleeOf(const llvm::Instruction &I);

/// The quoted name of the first variable of \p F with a value that \p Matches,
/// or else \p Otherwise. Given \p At, the variable must be in scope there.
std::string variableName(llvm::Function &F,
                         llvm::function_ref<bool(llvm::Value *)> Matches,
                         llvm::StringRef Otherwise,
                         const llvm::Instruction *At = nullptr);

} // namespace holdfast::mrubyapi

#endif // HOLDFAST_MRUBYAPI_REMARKS_H
