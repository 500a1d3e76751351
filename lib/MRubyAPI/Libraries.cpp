//===- Libraries.cpp - Outside code that cannot reach mruby ---------------===//

#include "MRubyAPI/Libraries.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace holdfast::mrubyapi {

Outline::Outline(const Module &M) {
  for (const Function &F : M)
    if (!F.hasLocalLinkage())
      (F.isDeclaration() ? Imports : Exports).push_back(F.getName().str());
}

/// Such as "uv" for uv_run, and "glfw" for glfwPollEvents.
static StringRef prefixOf(StringRef Name) {
  Name = Name.ltrim('_');
  size_t End = 1;
  while (End < Name.size() && Name[End] != '_' &&
         !(isUpper(Name[End]) && isLower(Name[End - 1])))
    ++End;
  return Name.take_front(End);
}

/// Whether \p Name says that a function is done with its callback on return.
static bool isIterator(StringRef Name) {
  return any_of(
      ArrayRef<StringRef>{"each", "iterate", "sort", "walk"},
      [&](StringRef Word) { return Name.contains_insensitive(Word); });
}

bool Libraries::usesMRuby(const Function &F,
                          SmallPtrSetImpl<const Value *> &Seen) const {
  if (F.getName().starts_with("mrb_") && F.isDeclaration())
    return F.getName() != "mrb_free";
  const Function *Body = Whole.bodyOf(&F);
  return Body && any_of(instructions(Body), [&](const Instruction &I) {
           const auto *Call = dyn_cast<CallBase>(&I);
           return Call && (Call->isIndirectCall() ||
                           leadsToMRuby(Call->getCalledFunction(), Seen));
         });
}

/// Whether \p V is a state or a function that uses mruby, or is memory that is
/// seen to hold one.
bool Libraries::leadsToMRuby(const Value *V,
                             SmallPtrSetImpl<const Value *> &Seen) const {
  if (!V || isa<ConstantData>(V) || !Seen.insert(V).second)
    return false;
  auto Leads = [&](const Value *Next) { return leadsToMRuby(Next, Seen); };
  if (const auto *F = dyn_cast<Function>(V))
    return usesMRuby(*F, Seen);
  if (isa<Constant, PHINode, SelectInst>(V) &&
      any_of(cast<User>(V)->operand_values(), Leads))
    return true;
  if (!V->getType()->isPointerTy())
    return false;
  if (const auto *A = dyn_cast<Argument>(V)) {
    const Function &F = *A->getParent();
    if (Whole.locator(*F.getParent()).isDeclaredState(*A) ||
        any_of(F.users(), [&](const User *U) {
          const auto *Call = dyn_cast<CallBase>(U);
          return Call && Call->getCalledFunction() == &F &&
                 Leads(Call->getArgOperand(A->getArgNo()));
        }))
      return true;
  }
  if (const auto *Load = dyn_cast<LoadInst>(V))
    if (isPointerTo("mrb_state", Whole.locator(*Load->getModule())
                                     .types()
                                     .fieldAt(Load->getPointerOperand())
                                     .Type) ||
        (isa<GlobalVariable>(Load->getPointerOperand()) &&
         Leads(Load->getPointerOperand())))
      return true;
  if (const auto *Call = dyn_cast<CallBase>(V))
    if (Call->getCalledOperand()->getName().starts_with("mrb_open"))
      return true;
  return any_of(V->users(), [&](const User *U) {
    if (const auto *Store = dyn_cast<StoreInst>(U))
      return Store->getPointerOperand() == V && Leads(Store->getValueOperand());
    if (const auto *Copy = dyn_cast<MemCpyInst>(U))
      return Copy->getRawDest() == V && Leads(Copy->getRawSource());
    return isa<GEPOperator>(U) && Leads(U);
  });
}

bool Libraries::givesMeans(const CallBase &Call) const {
  const ValueLocator &L = Whole.locator(*Call.getModule());
  SmallPtrSet<const Value *, 16> Seen;
  return L.carriesValue(&Call) || any_of(Call.args(), [&](const Use &U) {
           return L.carriesValue(U) || leadsToMRuby(U, Seen);
         });
}

Libraries::Libraries(const ModuleSet &Whole, ArrayRef<Outline> Others)
    : Whole(Whole) {
  for (const ValueLocator *L : Whole.modules())
    for (const Function &F : L->module()) {
      if (!F.isDeclaration() && !F.hasLocalLinkage())
        OpenNames.insert(F.getName());
      if (F.isDeclaration() && !F.isIntrinsic() && !Whole.bodyOf(&F) &&
          !isOpen(F.getName()) && any_of(F.users(), [&](const User *U) {
            return isa<CallBase>(U) && givesMeans(*cast<CallBase>(U));
          }))
        open(F.getName());
    }

  // Whatever one function of a file can reach, its others may.
  auto IsOpen = [&](StringRef Name) { return isOpen(Name); };
  for (bool Changed = true; std::exchange(Changed, false);)
    for (const Outline &File : Others)
      if (any_of(File.Imports, IsOpen) || any_of(File.Exports, IsOpen))
        for (const std::string &Name : File.Exports)
          Changed |= OpenNames.insert(Name).second;
}

void Libraries::open(StringRef Name) {
  if (isIterator(Name))
    OpenNames.insert(Name);
  else
    OpenPrefixes.insert(prefixOf(Name));
}

bool Libraries::isOpen(StringRef Name) const {
  return OpenNames.contains(Name) || OpenPrefixes.contains(prefixOf(Name));
}

bool Libraries::isSealed(const Function &Callee) const {
  // C++ hides its callbacks in objects.
  return Callee.isDeclaration() && !Callee.getName().starts_with("_Z") &&
         !isOpen(Callee.getName());
}

} // namespace holdfast::mrubyapi
