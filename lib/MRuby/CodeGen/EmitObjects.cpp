//===- EmitObjects.cpp - Reading, writing and making objects --------------===//

#include "MRuby/CodeGen/Emitter.h"
#include "llvm/IR/MDBuilder.h"

using namespace llvm;

namespace holdfast::mruby {

Value *Emitter::classInState(uint32_t Offset) {
  return B.load(B.Reference, State, Offset, B.tag(Region::Definitions));
}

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
  return classInState(Offsets.at(Kind));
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
  return Calls.hasTypeIn(Object, Set);
}

Value *Emitter::checkMethod(const Node &N) {
  const Node *Class = N.Inputs[0];
  CachedSite Guard = Tables.addGuard(*N.get<payload::Guard>(), *Class);
  return Calls.ask(
      Class->Operation == Op::CoreClass    ? "holdfast_core_has_method"
      : Class->Inputs[0]->predictedClass() ? "holdfast_one_has_method"
                                           : "holdfast_has_method",
      {Unit, descriptor(Guard.Index), Values.get(Class),
       B.offset(Unit, Guard.Cache)},
      Region::Definitions);
}

Value *Emitter::chooseMethod(const Node &N) {
  size_t Count = N.get<payload::Guards>().size();
  SmallVector<Value *> Arguments{Unit, Values.get(N.Inputs[0])};
  for (const MethodGuard *Each : N.get<payload::Guards>()) {
    CachedSite Guard = Tables.addGuard(*Each, *N.Inputs[0]);
    Arguments.append({descriptor(Guard.Index), B.offset(Unit, Guard.Cache)});
  }
  auto Define = [&](ArrayRef<Value *> In) {
    BasicBlock *Chosen = B.newBlock();
    PHINode *Which = PHINode::Create(B.getInt64Ty(), 0, "", Chosen);
    auto Give = [&](size_t Index) {
      Which->addIncoming(Values.fromNumber(B.getInt64(Index)),
                         B.GetInsertBlock());
    };
    auto Try = [&](size_t Index, Value *Admits, bool IsLikely) {
      BasicBlock *Next = B.newBlock();
      Give(Index);
      B.CreateCondBr(Admits, Chosen, Next,
                     IsLikely
                         ? MDBuilder(B.getContext()).createLikelyBranchWeights()
                         : nullptr);
      B.SetInsertPoint(Next);
    };
    // Every cache is tried before any lookup.
    for (size_t Way : seq<size_t>(HF_WAYS))
      for (size_t Index : seq(Count)) {
        Value *Seen = B.load(B.Reference, In[3 + 2 * Index],
                             sizeof(void *) * Way, B.tag(Region::Definitions));
        Try(Index, B.CreateICmpEQ(Seen, In[1]),
            Way + 1 == HF_WAYS && Index + 1 == Count);
      }
    for (size_t Index : seq(Count))
      Try(Index,
          Calls.callLeaf(
              "holdfast_check_method",
              {In[0], In[2 + 2 * Index], Values.fromReference(In[1])},
              B.tag(Region::Allocator)),
          false);
    Give(Count);
    B.CreateBr(Chosen);
    B.SetInsertPoint(Chosen);
    return Which;
  };
  return Calls.ask("holdfast.choose_method." + Twine(Count), B.getInt64Ty(),
                   Arguments, Region::Definitions, Define);
}

/// Ends that lie apart are missing from a Range that was only allocated, and
/// then read as nil.
Value *Emitter::rangeEnd(const Node &N, uint32_t Offset) {
  MDNode *Tag = B.tag(Values.settledRegion());
  Value *Range = Values.object(N.Inputs[0]);
  if (!Memory.RangeEdges)
    return Values.load(B.offset(Range, Offset), Tag);
  Value *Edges = B.load(B.getPtrTy(), Range, Memory.RangeEdges, Tag);
  Value *Nil = B.offset(Unit, offsetof(hf_unit, missing));
  Value *End = B.offset(Edges, Offset);
  return Values.load(B.CreateSelect(B.CreateIsNull(Edges), Nil, End), Tag);
}

Value *Emitter::lookUpConstant(const Node &N) {
  CachedSite Site = Tables.addConstant(N);
  return Calls.ask(N.Operation == Op::LookupConstant ? "holdfast_constant"
                   : N.Operation == Op::LookupHolder
                       ? "holdfast_class_variable_holder"
                       : "holdfast_scoped_constant",
                   {Unit, descriptor(Site.Index), Values.get(N.Inputs[0]),
                    B.offset(Unit, Site.Cache)},
                   Values.settledRegion());
}

/// This lets loads through the address leave loops.
static Value *promiseBytes(CallInst *Address, uint64_t Size) {
  Address->addDereferenceableRetAttr(Size);
  Address->addRetAttr(
      Attribute::getWithAlignment(Address->getContext(), Align(8)));
  return Address;
}

/// An object that has none of the types is given an empty one.
Value *Emitter::ivarTable(Value *Object, uint32_t Types) {
  return promiseBytes(Calls.ask("holdfast_ivar_table",
                                {Unit, Object, Calls.hasTypeIn(Object, Types)},
                                Region::Tables),
                      sizeof(hf_unit::empty_table));
}

Value *Emitter::slotCache(const Node &N) {
  return B.offset(Unit, Tables.slotCache(N));
}

Value *Emitter::variableAddress(const Node &N, Value *Holder, Value *Table) {
  return promiseBytes(Calls.ask(N.Operation == Op::FieldAddress
                                    ? "holdfast_field"
                                    : "holdfast_variable",
                                {Unit, B.getInt32(Tables.symbolIndex(N.name())),
                                 slotCache(N), Holder, Table},
                                Region::Tables),
                      Memory.ValueSize);
}

Value *Emitter::arrayLength(Value *Array) {
  return Calls.ask("holdfast_array_length", Array, Region::ArrayBounds);
}

Value *Emitter::arrayElements(Value *Array) {
  return Calls.ask("holdfast_array_elements", Array, Region::ArrayBounds);
}

void Emitter::storeInto(Value *Address, const Node *Stored, Value *Holder,
                        MDNode *Tag) {
  Value *Boxed = Values.boxed(Stored);
  Values.store(Boxed, Address, Tag);
  if (Holder && (Stored->Ty & Values.objects()))
    Calls.inlineLater(isReference(Holder->getType()) ? "holdfast_write_barrier"
                                                     : "holdfast_env_barrier",
                      {Unit, Holder, Boxed}, Region::Colours);
}

Value *Emitter::arrayGet(const Node &N) {
  Value *Array = Values.boxed(N.Inputs[0]), *Index = Values.number(N.Inputs[1]);
  Value *Length = arrayLength(Array), *Elements = arrayElements(Array);
  std::optional<int64_t> Known = N.Inputs[1]->integer();
  if (Known && *Known < 0)
    Index = B.CreateAdd(Index, Length);
  return B.usually(
      [&](BasicBlock *Outside) {
        B.expect(B.CreateICmpULT(Index, Length), Outside);
        return Values.load(Values.valueAt(Elements, Index),
                           B.tag(Region::Elements));
      },
      [&]() -> Value * {
        if (Known)
          return Values.nil();
        CallInst *Element = Calls.callLeaf(
            "holdfast_load_element", {Array, Index}, B.tag(Region::Arrays));
        Element->setOnlyReadsMemory();
        return Values.receive(Element);
      });
}

/// ArraySet or ArrayPush.
void Emitter::arrayStore(const Node &N) {
  bool Pushes = N.Operation == Op::ArrayPush;
  MDNode *Bounds = B.tag(Region::ArrayBounds);
  Value *Array = Values.object(N.Inputs[0]);
  Value *Length = arrayLength(Array), *Elements = arrayElements(Array);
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
        guard(
            Calls.callLeaf("holdfast_store_element",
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
  Value *Address =
      B.CreatePtrAdd(stringBounds(Values.object(N.Inputs[0])).first,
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
  Value *Array = allocate(N, "holdfast_new_array", {Unit, B.getInt64(Length)},
                          B.tag(Region::Allocator));
  Value *Elements = Length <= Memory.ArrayEmbeddedMost
                        ? B.offset(Array, Memory.ArrayEmbedded)
                        : B.load(B.getPtrTy(), Array, Memory.ArrayElements,
                                 B.tag(Region::ArrayBounds));
  for (auto [Index, Element] : enumerate(N.Inputs))
    Values.store(Values.boxed(Element), Values.valueAt(Elements, Index),
                 B.tag(Region::Elements));
  return Array;
}

Value *Emitter::newHash(const Node &N) {
  MDNode *Tag = B.tag(Region::Allocator);
  Value *Hash = allocate(N, "holdfast_new_hash",
                         {Unit, descriptor(Tables.addFields(N).first)}, Tag);
  Value *Entries = B.load(B.getPtrTy(), Hash, Memory.HashEntries, Tag);
  for (auto [Index, Element] : enumerate(N.Inputs))
    Values.store(Values.boxed(Element), Values.valueAt(Entries, 2 * Index + 1),
                 Tag);
  return Hash;
}

Value *Emitter::newObject(const Node &N) {
  auto [Index, Fields] = Tables.addFields(N);
  MDNode *Tag = B.tag(Region::Allocator);
  Value *Object =
      allocate(N, "holdfast_new_object",
               {Unit, descriptor(Index), Values.get(N.Inputs[0])}, Tag);
  if (!Fields.count)
    return Object;
  Value *Ivars = B.load(B.getPtrTy(), Object, Memory.ObjectIvars, Tag);
  Value *Slots = VM.HasShapes
                     ? B.offset(Ivars, sizeof(void *))
                     : B.load(B.getPtrTy(), Ivars, Memory.TableValues, Tag);
  for (auto [Field, Name] : enumerate(N.get<payload::Allocation>()->Names)) {
    Value *Slot = VM.HasShapes
                      ? cast<Value>(B.getInt32(Field))
                      : B.load(B.getInt32Ty(), Unit,
                               Fields.cache + sizeof(uint32_t) *
                                                  (1 + Fields.capacity + Field),
                               Tag);
    Values.store(Values.boxed(N.Inputs[1 + Field]),
                 Values.valueAt(Slots, B.CreateZExt(Slot, B.getInt64Ty())),
                 B.tag(Region::Variables, Name));
  }
  return Object;
}

} // namespace holdfast::mruby
