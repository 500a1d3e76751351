//===- Remarks.cpp - Point at the source ----------------------------------===//

#include "MRubyAPI/Remarks.h"
#include "MRubyAPI/Shapes.h"
#include "llvm/IR/DebugInfo.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

using namespace llvm;

namespace holdfast::mrubyapi {

Remark remarkAt(const Function &F, const DebugLoc &Place, const Twine &Text) {
  const DILocation *Location = outermost(Place);
  bool IsKnown = Location && Location->getLine();
  const DIFile *File =
      IsKnown ? Location->getFile() : F.getSubprogram()->getFile();

  // A file under the working directory is named from there.
  SmallString<128> Path = File->getFilename(), Here;
  sys::path::make_absolute(File->getDirectory(), Path);
  sys::path::remove_dots(Path);
  if (!sys::fs::current_path(Here))
    sys::path::replace_path_prefix(Path, (Here + "/").str(), "");
  return {Path.str().str(),
          IsKnown ? Location->getLine() : F.getSubprogram()->getLine(),
          IsKnown ? Location->getColumn() : 0, Text.str()};
}

Remark remarkAt(const Value *V, const Twine &Text) {
  if (const auto *I = dyn_cast<Instruction>(V))
    return remarkAt(*I->getFunction(), I->getDebugLoc(), Text);
  return remarkAt(*cast<Argument>(V)->getParent(), DebugLoc(), Text);
}

Finding findingIn(const Function &F, Check Kind, Remark Warning) {
  return {Kind, sourceName(F), std::move(Warning), {}, {}};
}

std::string quoted(const Function &F) { return "'" + sourceName(F) + "'"; }

std::string calleeOf(const Instruction &I) {
  const DILocation *Place = I.getDebugLoc().get();
  while (Place && Place->getInlinedAt() &&
         Place->getInlinedAt()->getInlinedAt())
    Place = Place->getInlinedAt();
  if (Place && Place->getInlinedAt())
    return ("'" + Place->getScope()->getSubprogram()->getName() + "'").str();
  const Function *Callee = cast<CallBase>(I).getCalledFunction();
  return Callee ? quoted(*Callee) : "an indirect call";
}

std::string variableName(Function &F, function_ref<bool(Value *)> Matches,
                         StringRef Otherwise, const Instruction *At) {
  for (Instruction &I : instructions(F))
    for (DbgVariableRecord &Record : filterDbgVars(I.getDbgRecordRange()))
      if (Record.getNumVariableLocationOps() == 1 &&
          !Record.getDebugLoc().getInlinedAt() &&
          Matches(Record.getVariableLocationOp(0)) &&
          (!At || isInScope(*Record.getVariable(), *At)))
        return ("'" + Record.getVariable()->getName() + "'").str();
  return Otherwise.str();
}

} // namespace holdfast::mrubyapi
