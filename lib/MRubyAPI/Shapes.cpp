//===- Shapes.cpp - Recognise names and addresses in IR -------------------===//

#include "MRubyAPI/Shapes.h"
#include "llvm/Demangle/Demangle.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/Operator.h"

using namespace llvm;

namespace holdfast::mrubyapi {

std::string sourceName(const Function &F) {
  std::string Name = F.getName().str();
  ItaniumPartialDemangler Demangler;
  if (Demangler.partialDemangle(Name.c_str()) || !Demangler.isFunction())
    return Name;
  std::unique_ptr<char, decltype(&free)> Base(
      Demangler.getFunctionBaseName(nullptr, nullptr), free);
  return Base.get();
}

bool isOfStandardLibrary(const Value &Callee) {
  StringRef Name = Callee.getName();
  return Name.starts_with("_ZSt") || Name.starts_with("_ZNS") ||
         Name.starts_with("_ZNKS");
}

const DILocation *outermost(const DILocation *At) {
  while (At && At->getInlinedAt())
    At = At->getInlinedAt();
  return At;
}

bool isInScope(const DILocalVariable &Variable, const Instruction &At) {
  const DILocation *Place = outermost(At.getDebugLoc());
  for (const DIScope *Scope = Place ? Place->getScope() : nullptr; Scope;
       Scope = Scope->getScope())
    if (Scope == Variable.getScope())
      return true;
  return false;
}

std::pair<unsigned, unsigned> positionOf(const DILocation *At) {
  At = outermost(At);
  return At ? std::pair(At->getLine(), At->getColumn()) : std::pair(0U, 0U);
}

StringRef tagOf(const Type *T) {
  const auto *Struct = dyn_cast<StructType>(T);
  return Struct && Struct->hasName()
             ? Struct->getName().split('.').second.split('.').first
             : "";
}

StringRef structOfField(const Value *Address) {
  // An anonymous struct or union belongs to the struct around it.
  while (const auto *GEP = dyn_cast<GEPOperator>(Address)) {
    StringRef Tag = tagOf(GEP->getSourceElementType());
    if (GEP->getNumIndices() > 1 && !Tag.empty() && Tag != "anon" &&
        !Tag.starts_with("mrb_value"))
      return Tag;
    Address = GEP->getPointerOperand();
  }
  return "";
}

bool isInBufferOf(StringRef Tag, const Value *Address, bool ThroughCallers) {
  SmallVector<const Value *> Work = {Address};
  SmallPtrSet<const Value *, 8> Seen;
  while (!Work.empty()) {
    const Value *V = Work.pop_back_val();
    if (!Seen.insert(V).second)
      continue;
    const auto *Load = dyn_cast<LoadInst>(V);
    if (structOfField(Load ? Load->getPointerOperand() : V) == Tag)
      return true;
    if (const auto *GEP = dyn_cast<GEPOperator>(V)) {
      Work.push_back(GEP->getPointerOperand());
    } else if (isa<PHINode, SelectInst>(V)) {
      append_range(Work, cast<User>(V)->operand_values());
    } else if (const auto *A = dyn_cast<Argument>(V); A && ThroughCallers) {
      for (const User *U : A->getParent()->users())
        if (const auto *Call = dyn_cast<CallBase>(U))
          if (Call->getCalledFunction() == A->getParent())
            Work.push_back(Call->getArgOperand(A->getArgNo()));
    }
  }
  return false;
}

const Argument *referenceReadBy(const Value *V) {
  const auto *Load = dyn_cast<LoadInst>(V);
  const auto *Parameter =
      Load ? dyn_cast<Argument>(Load->getPointerOperand()->stripPointerCasts())
           : nullptr;
  return Parameter && Parameter->getDereferenceableBytes() ? Parameter
                                                           : nullptr;
}

static bool isEquivalent(const Value *A, const Value *B, unsigned Depth) {
  A = A->stripPointerCasts();
  B = B->stripPointerCasts();
  if (A == B)
    return true;
  const auto *X = dyn_cast<Instruction>(A), *Y = dyn_cast<Instruction>(B);
  if (!X || !Y || Depth == 0 || isa<AllocaInst>(X))
    return false;
  // An unboxed value is read now as a word and now as a pointer.
  if (!(isa<LoadInst>(X) && isa<LoadInst>(Y)) && !X->isSameOperationAs(Y))
    return false;
  if (const auto *Call = dyn_cast<CallBase>(X)) {
    // Macros repeat these calls, and each gives the same result every time.
    const Function *Callee = Call->getCalledFunction();
    if (!Callee || !(Callee->getName().contains("mrb_val_union") ||
                     Callee->getName().contains("mrb_intern") ||
                     Callee->getName().contains("mrb_symbol_value") ||
                     Callee->getName().contains("mrb_fixnum_value")))
      return false;
  }
  return all_of(zip(X->operand_values(), Y->operand_values()), [&](auto Pair) {
    return isEquivalent(std::get<0>(Pair), std::get<1>(Pair), Depth - 1);
  });
}

bool isEquivalent(const Value *A, const Value *B) {
  constexpr unsigned DeepestMacro = 12;
  return isEquivalent(A, B, DeepestMacro);
}

} // namespace holdfast::mrubyapi
