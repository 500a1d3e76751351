//===- EmitObjects.cpp - Reading, writing and making objects --------------===//

#include "IR/Contract.h"
#include "MRuby/CodeGen/Emitter.h"

using namespace llvm;

namespace holdfast::mruby {

Value *Emitter::variableAddress(const Node &N, Value *Holder, Value *Table) {
  auto *Address = cast<CallInst>(B.findVariable(Unit, Holder, Table,
                                                Tables.slotCache(N.Name),
                                                Tables.symbolIndex(N.Name)));
  Address->addDereferenceableRetAttr(sizeof(uint64_t));
  Address->addRetAttr(Attribute::getWithAlignment(B.getContext(), Align(8)));
  return Address;
}

void Emitter::storeInto(Value *Address, const Node *Stored, Value *Holder,
                        MDNode *Tag) {
  Value *Boxed = boxed(Stored);
  B.store(Boxed, Address, 0, Tag);
  if (Holder && (Stored->Ty & (Facts.HasExactFloats ? type::Heap | type::Float
                                                    : type::Heap)))
    B.writeBarrier(Unit, Holder, Boxed);
}

Value *Emitter::arrayGet(const Node &N) {
  Value *Array = boxed(N.Inputs[0]), *Index = halve(N.Inputs[1]);
  Value *Length = B.arrayLength(Array), *Elements = B.arrayElements(Array);
  bool IsConstant = N.Inputs[1]->isConstant();
  if (IsConstant && N.Inputs[1]->Number < 0)
    Index = B.CreateAdd(Index, Length);
  return B.usually(
      [&](BasicBlock *Outside) {
        B.expect(B.CreateICmpULT(Index, Length), Outside);
        return B.load(B.Reference, B.elementAt(Elements, Index), 0,
                      B.tag(Region::Elements));
      },
      [&]() -> Value * {
        if (IsConstant)
          return Constant::getNullValue(B.Reference);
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
  Value *Array = boxed(N.Inputs[0]);
  Value *Length = B.arrayLength(Array), *Elements = B.arrayElements(Array);
  Value *Index = Pushes ? Length : halve(N.Inputs[1]);
  B.usually(
      [&](BasicBlock *Slow) {
        uint32_t Obstacles = Facts.FlagFrozen | Facts.FlagArrayShared |
                             (Pushes ? Facts.FlagArrayEmbedded : 0);
        B.expect(B.CreateNot(B.hasFlags(B.header(Array, Bounds), Obstacles)),
                 Slow);
        B.expect(
            B.CreateICmpULT(Index, Pushes ? B.load(B.getInt64Ty(), Array,
                                                   Facts.ArrayCapacity, Bounds)
                                          : Length),
            Slow);
        if (Pushes)
          B.store(B.CreateAdd(Length, B.getInt64(1)), Array, Facts.ArrayLength,
                  Bounds);
        storeInto(B.elementAt(Elements, Index), N.Inputs.back(), Array,
                  B.tag(Region::Elements));
        return nullptr;
      },
      [&] {
        guard(B.callRare("holdfast_store_element", B.getInt1Ty(),
                         {Unit, Array, Index, boxed(N.Inputs.back())},
                         B.tag(Region::Arrays)),
              N);
        return nullptr;
      });
}

/// A String's bytes and their count.
std::pair<Value *, Value *> Emitter::stringBounds(Value *String) {
  MDNode *Tag = B.tag(Region::Strings);
  Value *Header = B.header(String, Tag);
  Value *IsEmbedded = B.hasFlags(Header, Facts.FlagStringEmbedded);
  Value *Bytes =
      B.CreateSelect(IsEmbedded,
                     B.CreateAddrSpaceCast(
                         B.offset(String, Facts.StringEmbedded), B.getPtrTy()),
                     B.load(B.getPtrTy(), String, Facts.StringBytes, Tag));
  return {Bytes, B.CreateSelect(
                     IsEmbedded, B.field(Header, Facts.FlagStringLength),
                     B.load(B.getInt64Ty(), String, Facts.StringLength, Tag))};
}

Value *Emitter::newArray(const Node &N) {
  size_t Length = N.Inputs.size();
  Value *Array = allocate(N, "holdfast_new_array", B.Reference,
                          {Unit, B.getInt64(Length)}, B.tag(Region::Allocator));
  Value *Elements = Length <= Facts.ArrayEmbeddedMost
                        ? B.offset(Array, Facts.ArrayEmbedded)
                        : B.load(B.getPtrTy(), Array, Facts.ArrayElements,
                                 B.tag(Region::ArrayBounds));
  for (auto [Index, Element] : enumerate(N.Inputs))
    B.store(boxed(Element), Elements, sizeof(uint64_t) * Index,
            B.tag(Region::Elements));
  return Array;
}

Value *Emitter::newHash(const Node &N) {
  MDNode *Tag = B.tag(Region::Allocator);
  Value *Hash = allocate(N, "holdfast_new_hash", B.Reference,
                         {Unit, descriptor(Tables.addAllocation(N))}, Tag);
  Value *Entries = B.load(B.getPtrTy(), Hash, Facts.HashEntries, Tag);
  for (auto [Index, Element] : enumerate(N.Inputs))
    B.store(boxed(Element), Entries, sizeof(uint64_t) * (2 * Index + 1), Tag);
  return Hash;
}

Value *Emitter::newObject(const Node &N) {
  uint32_t Index = Tables.addAllocation(N);
  hf_site Shape = Tables.siteAt(Index);
  MDNode *Tag = B.tag(Region::Allocator);
  Value *Object = allocate(N, "holdfast_new_object", B.Reference,
                           {Unit, descriptor(Index), get(N.Inputs[0])}, Tag);
  if (!Shape.argc)
    return Object;
  Value *Ivars = B.load(B.getPtrTy(), Object, Facts.ObjectIvars, Tag);
  Value *Slots = Facts.HasShapes
                     ? B.offset(Ivars, sizeof(void *))
                     : B.load(B.getPtrTy(), Ivars, Facts.TableValues, Tag);
  for (auto [Field, Name] : enumerate(N.Where->Names)) {
    Value *Slot = Facts.HasShapes
                      ? cast<Value>(B.getInt32(Field))
                      : B.load(B.getInt32Ty(), Unit,
                               Shape.cache + sizeof(uint32_t) *
                                                 (1 + Shape.operand + Field),
                               Tag);
    B.store(boxed(N.Inputs[1 + Field]),
            B.elementAt(Slots, B.CreateZExt(Slot, B.getInt64Ty())), 0,
            B.tag(Region::Variables, Name));
  }
  return Object;
}

Value *Emitter::emitAccess(const Node &N) {
  ArrayRef<Node *> In = N.Inputs;
  MDNode *Definitions = B.tag(Region::Definitions),
         *Frames = B.tag(Region::Frames);
  auto Register = [&] { return B.tag(Region::Heap, "r" + Twine(N.Number)); };
  auto Upvar = [&] {
    return B.tag(Region::Heap,
                 "up" + Twine(In[0]->Number) + ".r" + Twine(N.Number));
  };
  auto UpvarAddress = [&] {
    return B.offset(B.load(B.getPtrTy(), get(In[0]), Facts.EnvStack, Frames),
                    sizeof(uint64_t) * N.Number);
  };
  switch (N.Operation) {
  case Op::ClassOf:
    return B.classOf(Unit, boxed(In[0]));
  case Op::StateField:
    return B.load(B.Reference, State, N.Number, Definitions);
  case Op::CheckMethod: {
    uint32_t Index = Tables.addCheck(*N.Where, *In[0]);
    return B.checkMethod(Unit, descriptor(Index), Tables.siteAt(Index).cache,
                         get(In[0]), In[0]->Operation == Op::StateField);
  }
  case Op::ChooseMethod: {
    SmallVector<std::pair<Value *, uint32_t>> Guards;
    for (const Site *Candidate : N.Where->Candidates) {
      uint32_t Index = Tables.addCheck(*Candidate, *In[0]);
      Guards.emplace_back(descriptor(Index), Tables.siteAt(Index).cache);
    }
    return B.chooseMethod(Unit, Guards, get(In[0]));
  }
  case Op::Scope:
    return atEntry([&] { return scope(ScopeKind(N.Number)); });
  case Op::LookupConstant:
  case Op::LookupScopedConstant: {
    uint32_t Index = Tables.addConstant(N);
    return B.lookUpConstant(Unit, descriptor(Index), Tables.siteAt(Index).cache,
                            get(In[0]));
  }
  case Op::IsLambda:
    return B.hasFlags(
        B.header(B.load(B.getPtrTy(), callInfo(), Facts.CallInfoProc, Frames),
                 Definitions),
        Facts.FlagProcStrict);
  case Op::TakeException: {
    Value *Exception = B.load(B.Reference, State, Facts.StateException, Frames);
    B.store(Constant::getNullValue(B.Reference), State, Facts.StateException,
            Frames);
    return Exception;
  }
  case Op::LoadRegister:
    return B.load(B.Reference, registerAddress(N.Number), 0, Register());
  case Op::StoreRegister:
    storeInto(registerAddress(N.Number), In[0], nullptr, Register());
    return nullptr;
  case Op::Environment:
    return atEntry([&] { return environment(N.Number); });
  case Op::LoadUpvar:
    return B.load(B.Reference, UpvarAddress(), 0, Upvar());
  case Op::StoreUpvar:
    storeInto(UpvarAddress(), In[1], get(In[0]), Upvar());
    return nullptr;
  case Op::IvarAddress:
    return variableAddress(N, boxed(In[0]), B.ivarTable(Unit, boxed(In[0])));
  case Op::GlobalAddress:
    return variableAddress(
        N, createBox(B, B.getInt64(word::Undefined)),
        B.load(B.getPtrTy(), State, Facts.StateGlobals, B.tag(Region::Tables)));
  case Op::IsMissing:
    return B.CreateICmpEQ(get(In[0]),
                          B.offset(Unit, offsetof(hf_unit, missing)));
  case Op::IsFrozen:
    return B.isFrozen(boxed(In[0]));
  case Op::LoadVariable:
    return B.load(B.Reference, get(In[0]), 0,
                  B.tag(Region::Variables, In[0]->Name));
  case Op::StoreVariable:
    storeInto(get(In[0]), In[1], In.size() > 2 ? boxed(In[2]) : nullptr,
              B.tag(Region::Variables, In[0]->Name));
    return nullptr;
  case Op::ArrayLength:
    return B.CreateShl(B.arrayLength(boxed(In[0])), 1, "", /*HasNUW=*/true,
                       /*HasNSW=*/true);
  case Op::ArrayGet:
    return arrayGet(N);
  case Op::ArraySet:
  case Op::ArrayPush:
    arrayStore(N);
    return nullptr;
  case Op::StringLength:
    return B.CreateShl(stringBounds(boxed(In[0])).second, 1, "",
                       /*HasNUW=*/true, /*HasNSW=*/true);
  case Op::StringByte: {
    Value *Address =
        B.CreatePtrAdd(stringBounds(boxed(In[0])).first, halve(In[1]));
    return B.CreateShl(
        B.CreateZExt(B.load(B.getInt8Ty(), Address, 0, B.tag(Region::Strings)),
                     B.getInt64Ty()),
        1);
  }
  case Op::LiteralBytes:
    return bytecode(N.Number);
  case Op::RangeField:
    return N.Ty == type::Bool
               ? B.CreateIsNotNull(
                     B.load(B.getInt8Ty(), boxed(In[0]), N.Number, Definitions))
               : B.load(B.Reference, boxed(In[0]), N.Number, Definitions);
  case Op::Spare: {
    MDNode *Tag = B.tag(Region::Spared);
    size_t Offset = offsetof(hf_shared, spared);
    Value *Shared = shared();
    B.store(B.CreateAdd(B.load(B.getInt64Ty(), Shared, Offset, Tag),
                        B.getInt64(N.Number)),
            Shared, Offset, Tag);
    return nullptr;
  }
  case Op::NewArray:
    return newArray(N);
  case Op::NewHash:
    return newHash(N);
  case Op::NewObject:
    return newObject(N);
  default:
    llvm_unreachable("not an access");
  }
}

} // namespace holdfast::mruby
