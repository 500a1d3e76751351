//===- SafepointEffects.cpp - The memory that a collection touches --------===//
//
// A collector reads every field of every object, and rewrites those that hold
// references, whoever else has a pointer to them. An optimiser that believed
// otherwise would delete a field's initialisation, or reuse bytes that it had
// read before the collection.
//
//===----------------------------------------------------------------------===//

#include "Transforms/Shields.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/MDBuilder.h"

using namespace llvm;

namespace holdfast {
namespace {

/// The type-based alias tags with which a module stores references.
class StoredTypes {
public:
  explicit StoredTypes(Module &M) {
    for (Function &F : M)
      for (Instruction &I : instructions(F))
        if (MDNode *Tag = I.getMetadata(LLVMContext::MD_tbaa))
          if (I.mayWriteToMemory() &&
              (isa<AnyMemIntrinsic>(I) ||
               (isa<StoreInst>(I) && holdsReference(getLoadStoreType(&I)))))
            Tags.insert(Tag);
  }

  /// Whether an access with \p Tag is sure to alias all those stores.
  bool areCoveredBy(const MDNode &Tag) const {
    return Tag.getOperand(BaseType) == Tag.getOperand(AccessType) &&
           all_of(Tags, [&](const MDNode *Stored) {
             return descendsFrom(Stored->getOperand(AccessType),
                                 Tag.getOperand(AccessType));
           });
  }

private:
  enum TagOperand { BaseType, AccessType };
  static constexpr unsigned ParentOfType = 1;

  static bool descendsFrom(const Metadata *Type, const Metadata *Ancestor) {
    const auto *Node = dyn_cast_or_null<MDNode>(Type);
    return Type == Ancestor ||
           (Node && Node->getNumOperands() > ParentOfType &&
            descendsFrom(Node->getOperand(ParentOfType), Ancestor));
  }

  SmallPtrSet<const MDNode *, 8> Tags;
};

/// For a function or a call.
template <typename T> void allowAnyEffect(T &Callable) {
  Callable.removeFnAttr(Attribute::Memory);
  Callable.removeFnAttr(Attribute::Speculatable);
  for (unsigned Index : seq<unsigned>(Callable.arg_size()))
    Callable.removeParamAttr(Index, Attribute::NoAlias);
}

void exposeTo(CallBase &Safepoint, const StoredTypes &Stored) {
  allowAnyEffect(Safepoint);
  if (Function *Callee = Safepoint.getCalledFunction()) {
    allowAnyEffect(*Callee);
    // An allocator that is named malloc would be given malloc's attributes.
    if (Callee->isDeclaration() && isReference(Callee->getReturnType()))
      Callee->addFnAttr(Attribute::NoBuiltin);
  }
  allowAnyEffect(*Safepoint.getFunction());
  Safepoint.setMetadata(LLVMContext::MD_noalias, nullptr);
  Safepoint.setMetadata(LLVMContext::MD_alias_scope, nullptr);

  // A collector that moves nothing has only to see the stores of references.
  if (MDNode *Tag = Safepoint.getMetadata(LLVMContext::MD_tbaa))
    if (getStrategy(*Safepoint.getFunction()) != Strategy::Arena ||
        !Stored.areCoveredBy(*Tag))
      Safepoint.setMetadata(LLVMContext::MD_tbaa, nullptr);
}

/// A copy may become a load of an integer, which must not pass for a constant.
void allowChangeOfSource(AnyMemTransferInst &Copy) {
  Copy.setMetadata(LLVMContext::MD_tbaa_struct, nullptr);
  if (MDNode *Tag = Copy.getMetadata(LLVMContext::MD_tbaa))
    Copy.setMetadata(
        LLVMContext::MD_tbaa,
        MDBuilder(Copy.getContext()).createMutableTBAAAccessTag(Tag));
}

void eraseInvariantRegions(Module &M) {
  for (Intrinsic::ID Kind :
       {Intrinsic::invariant_end, Intrinsic::invariant_start})
    for (Function &F : M)
      if (F.getIntrinsicID() == Kind)
        for (User *Call : make_early_inc_range(F.users())) {
          if (!Call->use_empty())
            Call->replaceAllUsesWith(PoisonValue::get(Call->getType()));
          cast<Instruction>(Call)->eraseFromParent();
        }
}

} // namespace

void exposeMemoryToSafepoints(Module &M, const CallEffects &Effects) {
  eraseInvariantRegions(M);
  StoredTypes Stored(M);
  for (Function &F : M) {
    // Any pointer may be to a new object, which the collector knows already.
    F.removeRetAttr(Attribute::NoAlias);
    for (Instruction &I : instructions(F)) {
      auto *Call = dyn_cast<CallBase>(&I);
      if (!Call)
        continue;
      Call->removeRetAttr(Attribute::NoAlias);
      if (Effects.isSafepoint(I))
        exposeTo(*Call, Stored);
      else if (auto *Copy = dyn_cast<AnyMemTransferInst>(Call))
        allowChangeOfSource(*Copy);
    }
  }
}

} // namespace holdfast
