//===- Diagnostics.cpp - Errors that name their place ---------------------===//

#include "IR/Diagnostics.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/Function.h"

using namespace llvm;

namespace holdfast {

Error createErrorAt(const Instruction &I, const Twine &Message) {
  std::string Text;
  raw_string_ostream OS(Text);
  if (const DILocation *Place = I.getDebugLoc())
    OS << Place->getFilename() << ':' << Place->getLine() << ':'
       << Place->getColumn() << ": ";
  OS << "in function '" << I.getFunction()->getName() << "': " << Message
     << '\n'
     << I;
  return createStringError(Text);
}

} // namespace holdfast
