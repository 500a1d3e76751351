//===- Questions.cpp - What compiled code asks of a value -----------------===//

#include "IR/Contract.h"
#include "MRuby/CodeGen/Objects.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace holdfast::mruby {

/// What a helper does to a cache cannot be seen, so it is said only to read.
Value *ObjectBuilder::ask(const Twine &Name, llvm::Type *Result,
                          ArrayRef<Value *> Arguments,
                          std::optional<Region> Reads,
                          function_ref<Value *(ArrayRef<Value *>)> Define) {
  CallInst *Call = callHelper("mruby." + Name, Result, Arguments, Define);
  Function *Helper = Call->getCalledFunction();
  if (!Helper->isSpeculatable()) {
    for (Attribute::AttrKind Kind :
         {Attribute::AlwaysInline, Attribute::Speculatable,
          Attribute::WillReturn})
      Helper->addFnAttr(Kind);
    Helper->addFnAttr(attr::Leaf);
    Helper->setMemoryEffects(Reads ? MemoryEffects::readOnly()
                                   : MemoryEffects::none());
  }
  if (Reads)
    Call->setMetadata(LLVMContext::MD_tbaa, tag(*Reads));
  return Call;
}

Value *ObjectBuilder::isHeap(Value *V) {
  return ask("is_heap", getInt1Ty(), V, std::nullopt,
             [&](ArrayRef<Value *> In) {
               return usually(
                   [&](BasicBlock *No) {
                     expect(CreateIsNull(CreateAnd(wordOf(In[0]), 7)), No);
                     expect(CreateIsNotNull(In[0]), No);
                     return getTrue();
                   },
                   [&] { return getFalse(); });
             });
}

Value *ObjectBuilder::ifHeap(Value *V, function_ref<Value *()> Then,
                             Value *Otherwise) {
  return usually(
      [&](BasicBlock *No) {
        expect(CreateIsNull(CreateAnd(wordOf(V), 7)), No);
        expect(CreateIsNotNull(V), No);
        return Then();
      },
      [&] { return Otherwise; });
}

Value *ObjectBuilder::header(Value *Object, MDNode *Tag) {
  return load(getInt32Ty(), Object, Memory.ObjectHeader, Tag);
}

Value *ObjectBuilder::hasFlags(Value *Header, uint32_t Flags) {
  return CreateIsNotNull(CreateAnd(Header, Flags));
}

Value *ObjectBuilder::field(Value *Header, uint32_t Mask) {
  return CreateZExt(CreateLShr(CreateAnd(Header, Mask), countr_zero(Mask)),
                    getInt64Ty());
}

/// An object keeps its layout for as long as it lives.
Value *ObjectBuilder::hasLayout(Value *V, uint32_t LayoutSet) {
  return ask(
      "has_layout." + Twine::utohexstr(LayoutSet), getInt1Ty(), V, std::nullopt,
      [&](ArrayRef<Value *> In) {
        return ifHeap(
            In[0],
            [&] {
              Value *Own = load(getInt8Ty(), In[0], Memory.ObjectHeader,
                                tag(Region::Definitions));
              if (has_single_bit(LayoutSet))
                return CreateICmpEQ(Own, getInt8(countr_zero(LayoutSet)));
              return CreateTrunc(CreateLShr(getInt32(LayoutSet),
                                            CreateZExt(Own, getInt32Ty())),
                                 getInt1Ty());
            },
            getFalse());
      });
}

Value *ObjectBuilder::isFrozen(Value *V) {
  return ask("is_frozen", getInt1Ty(), V, Region::Definitions,
             [&](ArrayRef<Value *> In) {
               return ifHeap(
                   In[0],
                   [&] {
                     return hasFlags(header(In[0], tag(Region::Definitions)),
                                     Memory.FlagFrozen);
                   },
                   getTrue());
             });
}

Value *ObjectBuilder::classOf(Value *Unit, Value *V) {
  return ask("class_of", Reference, {Unit, V}, Region::Definitions,
             [&](ArrayRef<Value *> In) {
               Value *Word = wordOf(In[1]);
               return usually(
                   [&](BasicBlock *Immediate) {
                     expect(CreateIsNull(CreateAnd(Word, 7)), Immediate);
                     expect(CreateIsNotNull(In[1]), Immediate);
                     return load(Reference, In[1], 0, tag(Region::Definitions));
                   },
                   [&] {
                     return load(
                         Reference,
                         elementAt(In[0], CreateAnd(Word, HF_TAG_COUNT - 1)),
                         offsetof(hf_unit, immediate_classes),
                         tag(Region::Definitions));
                   });
             });
}

/// Every cell is as large as an Array's, so these may read any object.
Value *ObjectBuilder::arrayLength(Value *V) {
  return ask("array_length", getInt64Ty(), V, Region::ArrayBounds,
             [&](ArrayRef<Value *> In) {
               return ifHeap(
                   In[0],
                   [&] {
                     MDNode *Tag = tag(Region::ArrayBounds);
                     Value *Header = header(In[0], Tag);
                     return CreateSelect(
                         hasFlags(Header, Memory.FlagArrayEmbedded),
                         CreateSub(field(Header, Memory.FlagArrayEmbedded),
                                   getInt64(1)),
                         load(getInt64Ty(), In[0], Memory.ArrayLength, Tag));
                   },
                   getInt64(0));
             });
}

Value *ObjectBuilder::arrayElements(Value *V) {
  return ask("array_elements", getPtrTy(), V, Region::ArrayBounds,
             [&](ArrayRef<Value *> In) {
               return ifHeap(
                   In[0],
                   [&] {
                     MDNode *Tag = tag(Region::ArrayBounds);
                     return CreateSelect(
                         hasFlags(header(In[0], Tag), Memory.FlagArrayEmbedded),
                         CreateAddrSpaceCast(
                             offset(In[0], Memory.ArrayEmbedded), getPtrTy()),
                         load(getPtrTy(), In[0], Memory.ArrayElements, Tag));
                   },
                   Constant::getNullValue(getPtrTy()));
             });
}

Value *ObjectBuilder::ivarTable(Value *Unit, Value *V) {
  Value *Table = ask(
      "ivar_table", getPtrTy(), {Unit, V, hasLayout(V, Memory.TypesWithIvars)},
      Region::Tables, [&](ArrayRef<Value *> In) {
        return usually(
            [&](BasicBlock *None) {
              expect(In[2], None);
              Value *Own = load(getPtrTy(), In[1], Memory.ObjectIvars,
                                tag(Region::Tables));
              expect(CreateIsNotNull(Own), None);
              return Own;
            },
            [&] { return offset(In[0], offsetof(hf_unit, empty_table)); });
      });
  cast<CallInst>(Table)->addDereferenceableRetAttr(
      sizeof(hf_unit::empty_table));
  cast<CallInst>(Table)->addRetAttr(
      Attribute::getWithAlignment(Context, Align(8)));
  return Table;
}

/// A table's key is checked where it last was. A shape vouches for every slot.
Value *ObjectBuilder::findVariable(Value *Unit, Value *Holder, Value *Table,
                                   int32_t Cache, uint32_t Name) {
  return ask(
      "find_variable", getPtrTy(),
      {Unit, getInt32(Name), offset(Unit, Cache), Holder, Table},
      Region::Tables, [&](ArrayRef<Value *> In) {
        MDNode *Tag = tag(Region::Tables);
        auto Cached = [&](llvm::Type *Ty, size_t Offset) {
          return load(Ty, In[2], Offset, Tag);
        };
        Value *Slot = CreateZExt(
            Cached(getInt32Ty(), offsetof(hf_slot_cache, slot)), getInt64Ty());
        Value *Key = Cached(getInt32Ty(), offsetof(hf_slot_cache, symbol));
        auto InTable = [&](BasicBlock *Miss) {
          Value *Values = load(getPtrTy(), In[4], Memory.TableValues, Tag);
          Value *Capacity =
              CreateZExt(load(getInt32Ty(), In[4], Memory.TableCapacity, Tag),
                         getInt64Ty());
          if (!Memory.HasShapes)
            expect(CreateICmpULT(Slot, Capacity), Miss);
          expect(CreateICmpEQ(load(getInt32Ty(),
                                   CreateGEP(getInt32Ty(),
                                             elementAt(Values, Capacity), Slot),
                                   0, Tag),
                              Key),
                 Miss);
          return elementAt(Values, Slot);
        };
        return usually(
            [&](BasicBlock *Miss) {
              if (!Memory.HasShapes)
                return InTable(Miss);
              expect(CreateICmpEQ(
                         load(getInt64Ty(), In[4], 0, Tag),
                         Cached(getInt64Ty(), offsetof(hf_slot_cache, layout))),
                     Miss);
              return usually(
                  [&](BasicBlock *Unshaped) {
                    expect(CreateIsNull(Key), Unshaped);
                    return offset(elementAt(In[4], Slot), sizeof(void *));
                  },
                  [&] { return InTable(Miss); });
            },
            [&] {
              return callRare("holdfast_find_variable", getPtrTy(),
                              In.drop_back(), tag(Region::Allocator));
            });
      });
}

/// A cache that only ever sees one class needs only to be armed.
Value *ObjectBuilder::checkMethod(Value *Unit, Value *Where, uint32_t Cache,
                                  Value *Class, bool IsFixedClass) {
  return ask(IsFixedClass ? "check_core_method" : "check_method", getInt1Ty(),
             {Unit, Where, Class, offset(Unit, Cache)}, Region::Definitions,
             [&](ArrayRef<Value *> In) {
               return usually(
                   [&](BasicBlock *Miss) {
                     Value *Cached =
                         load(Reference, In[3], 0, tag(Region::Definitions));
                     if (IsFixedClass) {
                       expect(CreateIsNotNull(Cached), Miss);
                       return getTrue();
                     }
                     BasicBlock *Hit = newBlock(), *SecondWay = newBlock();
                     CreateCondBr(CreateICmpEQ(Cached, In[2]), Hit, SecondWay,
                                  MDBuilder(Context).createBranchWeights(8, 1));
                     SetInsertPoint(SecondWay);
                     expect(CreateICmpEQ(load(Reference, In[3], sizeof(void *),
                                              tag(Region::Definitions)),
                                         In[2]),
                            Miss);
                     CreateBr(Hit);
                     SetInsertPoint(Hit);
                     return getTrue();
                   },
                   [&] {
                     return callRare("holdfast_check_method", getInt1Ty(),
                                     In.drop_back(), tag(Region::Allocator));
                   });
             });
}

Value *ObjectBuilder::chooseMethod(
    Value *Unit, ArrayRef<std::pair<Value *, uint32_t>> Guards, Value *Class) {
  SmallVector<Value *> Arguments{Unit, Class};
  for (auto [Where, Cache] : Guards)
    Arguments.append({Where, offset(Unit, Cache)});
  return ask("choose_method." + Twine(Guards.size()), getInt64Ty(), Arguments,
             Region::Definitions, [&](ArrayRef<Value *> In) {
               BasicBlock *Chosen = newBlock();
               PHINode *Which = PHINode::Create(getInt64Ty(), 0, "", Chosen);
               auto Word = [&](size_t Index) { return getInt64(2 * Index); };
               auto Try = [&](size_t Index, Value *Admits, MDNode *Weights) {
                 BasicBlock *Next = newBlock();
                 Which->addIncoming(Word(Index), GetInsertBlock());
                 CreateCondBr(Admits, Chosen, Next, Weights);
                 SetInsertPoint(Next);
               };
               // Every cache is tried before any lookup.
               for (size_t Way : seq<size_t>(HF_WAYS))
                 for (size_t Index : seq(Guards.size()))
                   Try(Index,
                       CreateICmpEQ(load(Reference, In[3 + 2 * Index],
                                         sizeof(void *) * Way,
                                         tag(Region::Definitions)),
                                    In[1]),
                       Way + 1 == HF_WAYS && Index + 1 == Guards.size()
                           ? MDBuilder(Context).createLikelyBranchWeights()
                           : nullptr);
               for (size_t Index : seq(Guards.size()))
                 Try(Index,
                     callRare("holdfast_check_method", getInt1Ty(),
                              {In[0], In[2 + 2 * Index], In[1]},
                              tag(Region::Allocator)),
                     nullptr);
               Which->addIncoming(Word(Guards.size()), GetInsertBlock());
               CreateBr(Chosen);
               SetInsertPoint(Chosen);
               return Which;
             });
}

/// A scope that is a reference is the module in `module::NAME`.
Value *ObjectBuilder::lookUpConstant(Value *Unit, Value *Where, uint32_t Cache,
                                     Value *Scope) {
  bool IsScoped = Scope->getType() == Reference;
  return ask(
      IsScoped ? "scoped_constant" : "constant", Reference,
      {Unit, Where, Scope, offset(Unit, Cache)}, Region::Definitions,
      [&](ArrayRef<Value *> In) {
        MDNode *Tag = tag(Region::Definitions);
        return usually(
            [&](BasicBlock *Miss) {
              expect(CreateICmpEQ(load(Scope->getType(), In[3],
                                       offsetof(hf_constant_cache, scope), Tag),
                                  In[2]),
                     Miss);
              return load(Reference, In[3], offsetof(hf_constant_cache, value),
                          Tag);
            },
            [&] {
              return callRare(IsScoped ? "holdfast_find_scoped_constant"
                                       : "holdfast_find_constant",
                              Reference, In.drop_back(),
                              tag(Region::Allocator));
            });
      });
}

void ObjectBuilder::writeBarrier(Value *Unit, Value *Holder, Value *Stored) {
  MDNode *Tag = tag(Region::Colours);
  auto Colour = [&](Value *Object, uint32_t Mask) {
    return CreateAnd(load(getInt8Ty(), Object, Memory.ObjectHeader + 1, Tag),
                     Mask);
  };
  CallInst *Call = callHelper(
      Holder->getType() == Reference ? "mruby.write_barrier"
                                     : "mruby.env_barrier",
      getVoidTy(), {Unit, Holder, Stored}, [&](ArrayRef<Value *> In) {
        BasicBlock *Done = newBlock();
        auto Unless = [&](Value *Condition, MDNode *Weights = nullptr) {
          BasicBlock *Next = newBlock();
          CreateCondBr(Condition, Next, Done, Weights);
          SetInsertPoint(Next);
        };
        Unless(CreateIsNull(CreateAnd(wordOf(In[2]), 7)));
        Unless(CreateIsNotNull(In[2]));
        Unless(
            CreateICmpEQ(Colour(In[1], Memory.ColourBlack | Memory.ColourWhite),
                         getInt8(Memory.ColourBlack)));
        Unless(CreateIsNotNull(Colour(In[2], Memory.ColourWhite)),
               MDBuilder(Context).createBranchWeights(1, 8));
        callRare("holdfast_write_barrier", getVoidTy(), In, Tag);
        CreateBr(Done);
        SetInsertPoint(Done);
        return nullptr;
      });
  Call->getCalledFunction()->addFnAttr(Attribute::AlwaysInline);
  Call->getCalledFunction()->addFnAttr(attr::Leaf);
  Call->getCalledFunction()->setWillReturn();
  Call->setMetadata(LLVMContext::MD_tbaa, Tag);
}

} // namespace holdfast::mruby
