//===- DebugTypes.cpp - The source's types, from debug info ---------------===//

#include "MRubyAPI/DebugTypes.h"
#include "MRubyAPI/Shapes.h"
#include "llvm/BinaryFormat/Dwarf.h"
#include "llvm/IR/DebugInfo.h"
#include "llvm/IR/Operator.h"

using namespace llvm;

namespace holdfast::mrubyapi {

/// \p Type without its typedefs and qualifiers.
static const DIType *plain(const DIType *Type) {
  while (Type && is_contained({dwarf::DW_TAG_typedef, dwarf::DW_TAG_const_type,
                               dwarf::DW_TAG_volatile_type,
                               dwarf::DW_TAG_restrict_type},
                              Type->getTag()))
    Type = cast<DIDerivedType>(Type)->getBaseType();
  return Type;
}

static const DICompositeType *asRecord(const DIType *Type) {
  const auto *Record = dyn_cast_or_null<DICompositeType>(plain(Type));
  return Record && !Record->isForwardDecl() &&
                 is_contained({dwarf::DW_TAG_structure_type,
                               dwarf::DW_TAG_union_type,
                               dwarf::DW_TAG_class_type},
                              Record->getTag())
             ? Record
             : nullptr;
}

bool isPointerTo(StringRef Tag, const DIType *Type) {
  Type = plain(Type);
  if (!Type || Type->getTag() != dwarf::DW_TAG_pointer_type)
    return false;
  Type = plain(cast<DIDerivedType>(Type)->getBaseType());
  return Type && Type->getName() == Tag;
}

DebugTypes::DebugTypes(const Module &M) {
  DebugInfoFinder Finder;
  Finder.processModule(M);
  for (const DIType *Type : Finder.types()) {
    // Clang names a struct that has no tag after its typedef.
    if (const DICompositeType *Record = asRecord(Type);
        Record && (Record == Type || Record->getName().empty()))
      Structs.try_emplace(Type->getName(), Record);
    if (Type->getTag() == dwarf::DW_TAG_enumeration_type)
      for (const DINode *Element : cast<DICompositeType>(Type)->getElements())
        if (const auto *Symbol = dyn_cast<DIEnumerator>(Element))
          if (Symbol->getName().starts_with("MRB_SYM__"))
            PlainSymbols.insert(Symbol->getValue().getZExtValue());
  }
}

/// The innermost member of \p Record that starts at \p Bit and is no array.
static const DIDerivedType *memberAt(const DICompositeType &Record,
                                     uint64_t Bit) {
  for (const DINode *Element : Record.getElements()) {
    const auto *Member = dyn_cast<DIDerivedType>(Element);
    if (!Member || Member->getTag() != dwarf::DW_TAG_member ||
        Member->isStaticMember() || Bit < Member->getOffsetInBits())
      continue;
    uint64_t Inside = Bit - Member->getOffsetInBits();
    const DIType *Type = plain(Member->getBaseType());
    const DICompositeType *Inner = asRecord(Type);
    if (Inner && Inner->getName().empty()) {
      if (const DIDerivedType *Found = memberAt(*Inner, Inside))
        return Found;
    } else if (Inside == 0 && Type &&
               Type->getTag() != dwarf::DW_TAG_array_type) {
      return Member;
    }
  }
  return nullptr;
}

Field DebugTypes::fieldAt(const Value *Address) const {
  StringRef Tag = structOfField(Address);
  const DICompositeType *Record = Tag.empty() ? nullptr : Structs.lookup(Tag);
  const auto *Access = dyn_cast<GetElementPtrInst>(Address);
  if (!Record || !Access)
    return {};
  APInt Offset(64, 0);
  for (; Access && !Access->getSourceElementType()->isArrayTy() &&
         Access->accumulateConstantOffset(Access->getDataLayout(), Offset);
       Access = dyn_cast<GetElementPtrInst>(Access->getPointerOperand())) {
    if (tagOf(Access->getSourceElementType()) != Tag)
      continue;
    const DIDerivedType *Member = memberAt(*Record, Offset.getZExtValue() * 8);
    if (!Member)
      break;
    return {Tag, Member->getName(), Access->getOperand(0),
            Member->getBaseType()};
  }
  return {};
}

bool DebugTypes::isObject(StringRef Tag) const {
  const DICompositeType *Record = Structs.lookup(Tag);
  return Record && any_of(Record->getElements(), [](const DINode *Element) {
           const auto *Member = dyn_cast<DIDerivedType>(Element);
           return Member && Member->isBitField() &&
                  plain(Member->getBaseType())->getName() == "mrb_vtype";
         });
}

} // namespace holdfast::mrubyapi
