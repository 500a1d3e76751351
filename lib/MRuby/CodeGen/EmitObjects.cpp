//===- EmitObjects.cpp - Reading, writing and making objects --------------===//

#include "MRuby/CodeGen/Emitter.h"

using namespace llvm;

namespace holdfast::mruby {

/// For type::Object, the class Object.
Value *Emitter::coreClass(Type Kind) {
  const DenseMap<Type, uint32_t> Offsets{
      {type::Int, Memory.StateIntegerClass},
      {type::Float, Memory.StateFloatClass},
      {type::Symbol, Memory.StateSymbolClass},
      {type::Nil, Memory.StateNilClass},
      {type::String, Memory.StateStringClass},
      {type::Array, Memory.StateArrayClass},
      {type::Hash, Memory.StateHashClass},
      {type::Range, Memory.StateRangeClass},
      {type::Proc, Memory.StateProcClass},
      {type::Object, Memory.StateObjectClass}};
  return B.load(B.Reference, State, Offsets.at(Kind),
                B.tag(Region::Definitions));
}

Value *Emitter::isObjectOf(Value *Object, ObjectShape Shapes) {
  const std::pair<ObjectShape, uint32_t> Numbers[] = {
      {ObjectShape::Plain, Memory.TypeObject},
      {ObjectShape::Struct, Memory.TypeStruct},
      {ObjectShape::Class, Memory.TypeClass},
      {ObjectShape::Module, Memory.TypeModule},
      {ObjectShape::Exception, Memory.TypeException}};
  uint32_t Set = 0;
  for (auto [Shape, Number] : Numbers)
    if ((Shapes & Shape) == Shape)
      Set |= 1U << Number;
  return B.hasLayout(Object, Set);
}

Value *Emitter::checkMethod(const Node &N) {
  const Node *Class = N.Inputs[0];
  CachedSite Guard = Tables.addGuard(*N.get<payload::Guard>(), *Class);
  return B.checkMethod(Unit, descriptor(Guard.Index), Guard.Cache,
                       Values.get(Class), Class->Operation == Op::CoreClass);
}

Value *Emitter::chooseMethod(const Node &N) {
  SmallVector<std::pair<Value *, uint32_t>> Guards;
  for (const MethodGuard *Each : N.get<payload::Guards>()) {
    CachedSite Guard = Tables.addGuard(*Each, *N.Inputs[0]);
    Guards.emplace_back(descriptor(Guard.Index), Guard.Cache);
  }
  return B.chooseMethod(Unit, Guards, Values.get(N.Inputs[0]));
}

Value *Emitter::lookUpConstant(const Node &N) {
  CachedSite Site = Tables.addConstant(N);
  return B.lookUpConstant(Unit, descriptor(Site.Index), Site.Cache,
                          Values.get(N.Inputs[0]));
}

Value *Emitter::variableAddress(const Node &N, Value *Holder, Value *Table) {
  auto *Address = cast<CallInst>(B.findVariable(Unit, Holder, Table,
                                                Tables.slotCache(N.name()),
                                                Tables.symbolIndex(N.name())));
  Address->addDereferenceableRetAttr(Boxing::ValueSize);
  Address->addRetAttr(Attribute::getWithAlignment(B.getContext(), Align(8)));
  return Address;
}

void Emitter::storeInto(Value *Address, const Node *Stored, Value *Holder,
                        MDNode *Tag) {
  Value *Boxed = Values.boxed(Stored);
  B.store(Boxed, Address, 0, Tag);
  if (Holder && (Stored->Ty & Values.objects()))
    B.writeBarrier(Unit, Holder, Boxed);
}

Value *Emitter::arrayGet(const Node &N) {
  Value *Array = Values.boxed(N.Inputs[0]), *Index = Values.number(N.Inputs[1]);
  Value *Length = B.arrayLength(Array), *Elements = B.arrayElements(Array);
  std::optional<int64_t> Known = N.Inputs[1]->integer();
  if (Known && *Known < 0)
    Index = B.CreateAdd(Index, Length);
  return B.usually(
      [&](BasicBlock *Outside) {
        B.expect(B.CreateICmpULT(Index, Length), Outside);
        return B.load(B.Reference, Values.valueAt(Elements, Index), 0,
                      B.tag(Region::Elements));
      },
      [&]() -> Value * {
        if (Known)
          return Values.nil();
        CallInst *Element = B.callRare("holdfast_load_element", B.Reference,
                                       {Array, Index}, B.tag(Region::Arrays));
        Element->setOnlyReadsMemory();
        return Element;
      });
}

/// ArraySet or ArrayPush.
void Emitter::arrayStore(const Node &N) {
  bool Pushes = N.Operation == Op::ArrayPush;
  MDNode *Bounds = B.tag(Region::ArrayBounds);
  Value *Array = Values.boxed(N.Inputs[0]);
  Value *Length = B.arrayLength(Array), *Elements = B.arrayElements(Array);
  Value *Index = Pushes ? Length : Values.number(N.Inputs[1]);
  B.usually(
      [&](BasicBlock *Slow) {
        uint32_t Obstacles = Memory.FlagFrozen | Memory.FlagArrayShared |
                             (Pushes ? Memory.FlagArrayEmbedded : 0);
        B.expect(B.CreateNot(B.hasFlags(B.header(Array, Bounds), Obstacles)),
                 Slow);
        B.expect(
            B.CreateICmpULT(Index, Pushes ? B.load(B.getInt64Ty(), Array,
                                                   Memory.ArrayCapacity, Bounds)
                                          : Length),
            Slow);
        if (Pushes)
          B.store(B.CreateAdd(Length, B.getInt64(1)), Array, Memory.ArrayLength,
                  Bounds);
        storeInto(Values.valueAt(Elements, Index), N.Inputs.back(), Array,
                  B.tag(Region::Elements));
        return nullptr;
      },
      [&] {
        guard(B.callRare("holdfast_store_element", B.getInt1Ty(),
                         {Unit, Array, Index, Values.boxed(N.Inputs.back())},
                         B.tag(Region::Arrays)),
              N);
        return nullptr;
      });
}

/// A String's bytes and their count.
std::pair<Value *, Value *> Emitter::stringBounds(Value *String) {
  MDNode *Tag = B.tag(Region::Strings);
  Value *Header = B.header(String, Tag);
  Value *IsEmbedded = B.hasFlags(Header, Memory.FlagStringEmbedded);
  Value *Bytes =
      B.CreateSelect(IsEmbedded,
                     B.CreateAddrSpaceCast(
                         B.offset(String, Memory.StringEmbedded), B.getPtrTy()),
                     B.load(B.getPtrTy(), String, Memory.StringBytes, Tag));
  return {Bytes, B.CreateSelect(
                     IsEmbedded, B.field(Header, Memory.FlagStringLength),
                     B.load(B.getInt64Ty(), String, Memory.StringLength, Tag))};
}

Value *Emitter::stringByte(const Node &N) {
  Value *Address = B.CreatePtrAdd(stringBounds(Values.boxed(N.Inputs[0])).first,
                                  Values.number(N.Inputs[1]));
  return Values.fromNumber(
      B.CreateZExt(B.load(B.getInt8Ty(), Address, 0, B.tag(Region::Strings)),
                   B.getInt64Ty()));
}

void Emitter::countSpared(unsigned Objects) {
  MDNode *Tag = B.tag(Region::Spared);
  size_t Offset = offsetof(hf_shared, spared);
  Value *Shared = shared();
  B.store(B.CreateAdd(B.load(B.getInt64Ty(), Shared, Offset, Tag),
                      B.getInt64(Objects)),
          Shared, Offset, Tag);
}

Value *Emitter::newArray(const Node &N) {
  size_t Length = N.Inputs.size();
  Value *Array = allocate(N, "holdfast_new_array", B.Reference,
                          {Unit, B.getInt64(Length)}, B.tag(Region::Allocator));
  Value *Elements = Length <= Memory.ArrayEmbeddedMost
                        ? B.offset(Array, Memory.ArrayEmbedded)
                        : B.load(B.getPtrTy(), Array, Memory.ArrayElements,
                                 B.tag(Region::ArrayBounds));
  for (auto [Index, Element] : enumerate(N.Inputs))
    B.store(Values.boxed(Element), Values.valueAt(Elements, Index), 0,
            B.tag(Region::Elements));
  return Array;
}

Value *Emitter::newHash(const Node &N) {
  MDNode *Tag = B.tag(Region::Allocator);
  Value *Hash = allocate(N, "holdfast_new_hash", B.Reference,
                         {Unit, descriptor(Tables.addAllocation(N))}, Tag);
  Value *Entries = B.load(B.getPtrTy(), Hash, Memory.HashEntries, Tag);
  for (auto [Index, Element] : enumerate(N.Inputs))
    B.store(Values.boxed(Element), Values.valueAt(Entries, 2 * Index + 1), 0,
            Tag);
  return Hash;
}

Value *Emitter::newObject(const Node &N) {
  uint32_t Index = Tables.addAllocation(N);
  hf_site Shape = Tables.siteAt(Index);
  MDNode *Tag = B.tag(Region::Allocator);
  Value *Object =
      allocate(N, "holdfast_new_object", B.Reference,
               {Unit, descriptor(Index), Values.get(N.Inputs[0])}, Tag);
  if (!Shape.argc)
    return Object;
  Value *Ivars = B.load(B.getPtrTy(), Object, Memory.ObjectIvars, Tag);
  Value *Slots = Memory.HasShapes
                     ? B.offset(Ivars, sizeof(void *))
                     : B.load(B.getPtrTy(), Ivars, Memory.TableValues, Tag);
  for (auto [Field, Name] : enumerate(N.get<payload::Allocation>()->Names)) {
    Value *Slot = Memory.HasShapes
                      ? cast<Value>(B.getInt32(Field))
                      : B.load(B.getInt32Ty(), Unit,
                               Shape.cache + sizeof(uint32_t) *
                                                 (1 + Shape.operand + Field),
                               Tag);
    B.store(Values.boxed(N.Inputs[1 + Field]),
            Values.valueAt(Slots, B.CreateZExt(Slot, B.getInt64Ty())), 0,
            B.tag(Region::Variables, Name));
  }
  return Object;
}

} // namespace holdfast::mruby
