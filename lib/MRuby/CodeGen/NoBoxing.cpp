//===- NoBoxing.cpp - Values of two words: MRB_NO_BOXING ------------------===//
//
// An mrb_value is a pair of 64 bits and a type, and only the type says whether
// the bits are an address. The plugin cannot root that, so a boxed value has a
// third part: a reference to its object, or null. LLVM drops the parts that are
// not used. Objects never move, so the bits stay right for as long as the
// reference is rooted. Two calls see to that, and are inlined only once the
// roots have been placed and verified:
//
// - holdfast_reference_in follows each load or receipt of a pair. It reads what
//   a collection writes, so it cannot be put off until after one. Nor can a
//   pair be loaded before one and used after it, since no value is loaded from
//   Region::Definitions.
// - holdfast_use precedes each use of bits that may be an address, and keeps
//   the reference live until then. Unlike holdfast.keep_alive it leaves nothing
//   behind, so a value that is only copied never has its reference computed.
//
//===----------------------------------------------------------------------===//

#include "MRuby/CodeGen/Boxing.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/InstIterator.h"

using namespace llvm;

namespace holdfast::mruby {

namespace {
class NoBoxing final : public Boxing {
public:
  explicit NoBoxing(const Surroundings &Around)
      : Boxing(Around,
               StructType::get(Around.B.Reference, Around.B.getInt64Ty(),
                               Around.B.getInt32Ty())),
        Memory(B.Memory) {}

  void pass(Value *Argument, llvm::Type *Declared,
            SmallVectorImpl<Value *> &Passed) override;

  Value *refine(const Node *N, Type As) override;
  Value *hasType(const Node *N, Type Ty) override;
  Value *isUndefined(const Node *N) override {
    return is(boxed(N), Memory.TypeUndefined);
  }
  Value *same(const Node *Left, const Node *Right) override;
  Value *classOf(const Node *N) override;

  Value *nil() override { return immediate(Memory.TypeFalse, B.getInt64(0)); }
  Value *undefined() override {
    return immediate(Memory.TypeUndefined, B.getInt64(0));
  }
  Value *isDefined(Value *Boxed) override {
    return B.CreateNot(is(Boxed, Memory.TypeUndefined));
  }
  Value *fromReference(Value *Object) override;
  Value *receive(Value *Result) override;
  Value *result(Value *Boxed) override;
  SmallVector<Value *> parameters(Function &F) override;
  void finishFunction(Function &F) override;

  Value *load(Value *Address, MDNode *Tag) override;
  void store(Value *Boxed, Value *Address, MDNode *Tag) override;
  Region settledRegion() const override { return Region::Lifetimes; }

  Value *number(const Node *N) override { return get(N, type::Int); }
  Value *fromNumber(Value *Number) override { return Number; }
  Value *fromSize(Value *Size) override { return Size; }
  Value *fromAnyNumber(Value *Number) override {
    return aggregate({Number, B.getFalse()});
  }
  Value *shiftRight(Value *Int, Value *Count) override {
    return B.CreateAShr(Int, Count);
  }

  void boxFloat(const Node &, BasicBlock *) override {
    llvm_unreachable("no Float needs a box");
  }

private:
  enum Part : uint8_t { Reference, Bits, TypeNumber };

  Value *convert(const Node *N, Value *Held, Type As) override;
  Value *referenceIn(Value *Boxed) override { return part(Boxed, Reference); }

  Value *aggregate(ArrayRef<Value *> Parts);
  Value *part(Value *Boxed, unsigned Which);
  Value *immediate(Value *Ty, Value *Word) {
    return aggregate({Constant::getNullValue(B.Reference), Word, Ty});
  }
  Value *immediate(uint32_t Ty, Value *Word) {
    return immediate(B.getInt32(Ty), Word);
  }
  Value *fromPair(Value *Word, Value *Ty);
  Value *useBits(Value *Boxed);
  Value *box(const Node *N, Value *Held);
  Value *is(Value *Boxed, uint32_t Ty) {
    return B.CreateICmpEQ(part(Boxed, TypeNumber), B.getInt32(Ty));
  }
  Value *isAmong(Value *Boxed, Type Kinds);
  void split(llvm::Instruction &Choice);

  const Structures &Memory;
};
} // namespace

std::unique_ptr<Boxing> Boxing::createNoBoxing(const Surroundings &Around) {
  return std::make_unique<NoBoxing>(Around);
}

Value *NoBoxing::aggregate(ArrayRef<Value *> Parts) {
  SmallVector<llvm::Type *, 3> Types;
  for (Value *Each : Parts)
    Types.push_back(Each->getType());
  Value *Whole = PoisonValue::get(StructType::get(B.getContext(), Types));
  for (auto [Index, Each] : enumerate(Parts))
    Whole = B.CreateInsertValue(Whole, Each, Index);
  return Whole;
}

Value *NoBoxing::part(Value *Boxed, unsigned Which) {
  Value *Known = FindInsertedValue(Boxed, Which);
  return Known ? Known : B.CreateExtractValue(Boxed, Which);
}

Value *NoBoxing::fromPair(Value *Word, Value *Ty) {
  CallInst *Object = Calls.inlineLast(
      "holdfast_reference_in", {Word, Ty},
      MemoryEffects::inaccessibleMemOnly(ModRefInfo::Ref), Region::Lifetimes);
  Object->getCalledFunction()->setSpeculatable();
  return aggregate({Object, Word, Ty});
}

Value *NoBoxing::useBits(Value *Boxed) {
  if (Value *Object = referenceIn(Boxed); !isa<Constant>(Object))
    Calls.inlineLast("holdfast_use", Object,
                     MemoryEffects::inaccessibleMemOnly(), Region::Uses);
  return part(Boxed, Bits);
}

Value *NoBoxing::fromReference(Value *Object) {
  return aggregate({Object, B.wordOf(Object),
                    Calls.ask("holdfast_type_of", Object, std::nullopt)});
}

Value *NoBoxing::receive(Value *Result) {
  Value *Word = B.CreateExtractValue(Result, 0);
  return fromPair(Word, B.CreateExtractValue(Result, 1));
}

Value *NoBoxing::result(Value *Boxed) {
  return aggregate({useBits(Boxed), part(Boxed, TypeNumber)});
}

/// A function that takes a reference is asking about an object.
void NoBoxing::pass(Value *Argument, llvm::Type *Declared,
                    SmallVectorImpl<Value *> &Passed) {
  if (Argument->getType() != BoxedType)
    Passed.push_back(Argument);
  else if (Declared == B.Reference)
    Passed.push_back(referenceIn(Argument));
  else
    Passed.append({useBits(Argument), part(Argument, TypeNumber)});
}

SmallVector<Value *> NoBoxing::parameters(Function &F) {
  SmallVector<Value *> Boxed;
  for (unsigned Index = 2; Index < F.arg_size(); Index += 2)
    Boxed.push_back(fromPair(F.getArg(Index), F.getArg(Index + 1)));
  return Boxed;
}

Value *NoBoxing::load(Value *Address, MDNode *Tag) {
  Value *Word = B.load(B.getInt64Ty(), Address, 0, Tag);
  return fromPair(Word, B.load(B.getInt32Ty(), Address, sizeof(uint64_t), Tag));
}

void NoBoxing::store(Value *Boxed, Value *Address, MDNode *Tag) {
  B.store(useBits(Boxed), Address, 0, Tag);
  B.store(part(Boxed, TypeNumber), Address, sizeof(uint64_t), Tag);
}

/// Nil and false have one type, and the bits of either boolean are 1.
Value *NoBoxing::box(const Node *N, Value *Held) {
  if (N->Operation == Op::Undefined)
    return undefined();
  if (N->Operation == Op::Symbol)
    return immediate(
        Memory.TypeSymbol,
        B.CreateZExt(B.load(B.getInt32Ty(), Unit, SymbolOffset(N->name()),
                            B.tag(Region::Definitions)),
                     B.getInt64Ty()));
  if (N->Ty == type::Nil)
    return nil();
  if (N->Ty == type::Int)
    return immediate(Memory.TypeInteger,
                     Held ? Held : B.getInt64(*N->integer()));
  if (N->Ty == type::Float)
    return immediate(Memory.TypeFloat, B.CreateBitCast(Held, B.getInt64Ty()));
  return immediate(B.CreateSelect(Held ? Held : B.getInt1(N->Ty == type::True),
                                  B.getInt32(Memory.TypeTrue),
                                  B.getInt32(Memory.TypeFalse)),
                   B.getInt64(1));
}

Value *NoBoxing::convert(const Node *N, Value *Held, Type As) {
  Value *Boxed = Held && Held->getType() == BoxedType ? Held : box(N, Held);
  if (As == type::Int || As == type::Float)
    return B.CreateBitCast(part(Boxed, Bits), heldAs(As));
  return isBoolean(As) ? is(Boxed, Memory.TypeTrue) : Boxed;
}

/// Does without the parts that follow from the type. A type::Object may be a C
/// pointer, which is no object.
Value *NoBoxing::refine(const Node *N, Type As) {
  Value *Held = get(N, As);
  if (Held->getType() != BoxedType)
    return Held;
  if (As == type::Nil)
    return nil();
  if (As == type::Symbol)
    return immediate(Memory.TypeSymbol, part(Held, Bits));
  if (type::isSubset(As, type::Immediate))
    return immediate(part(Held, TypeNumber), part(Held, Bits));
  for (auto [Kind, Number] : typesOfObjects())
    if (As == Kind)
      return aggregate(
          {referenceIn(Held), B.wordOf(referenceIn(Held)), B.getInt32(Number)});
  return Held;
}

/// The kinds must not include type::Object.
Value *NoBoxing::isAmong(Value *Boxed, Type Kinds) {
  SmallVector<std::pair<Type, uint32_t>> Numbers{
      {type::Falsy, Memory.TypeFalse},
      {type::True, Memory.TypeTrue},
      {type::Int, Memory.TypeInteger},
      {type::Float, Memory.TypeFloat},
      {type::Symbol, Memory.TypeSymbol}};
  append_range(Numbers, typesOfObjects());
  Value *Result = B.getFalse();
  for (auto [Kind, Number] : Numbers) {
    if (!(Kind & Kinds))
      continue;
    Value *Fits = is(Boxed, Number);
    if (!type::isSubset(Kind, Kinds))
      Fits =
          B.CreateAnd(Fits, B.CreateICmp(Kinds & type::Nil ? CmpInst::ICMP_EQ
                                                           : CmpInst::ICMP_NE,
                                         part(Boxed, Bits), B.getInt64(0)));
    Result = B.CreateOr(Fits, Result);
  }
  return Result;
}

Value *NoBoxing::hasType(const Node *N, Type Ty) {
  Value *Boxed = boxed(N);
  Type Wanted = N->Ty & Ty, Others = N->Ty & ~Ty;
  // Bits need no test to tell nil from a false that cannot be.
  auto Widen = [&](Type Kinds) -> Type {
    return Kinds & type::Falsy ? Kinds | (type::Falsy & ~N->Ty) : Kinds;
  };
  if (!(Wanted & type::Object))
    return isAmong(Boxed, Widen(Wanted));
  return B.CreateNot(isAmong(Boxed, Widen(Others)));
}

/// Floats are compared as numbers. A Symbol has only the low half of the bits,
/// and true has none.
Value *NoBoxing::same(const Node *Left, const Node *Right) {
  Value *X = boxed(Left), *Y = boxed(Right);
  Type Shared = Left->Ty & Right->Ty;
  auto BitsOf = [&](Value *Boxed) {
    return Shared & type::Heap ? useBits(Boxed) : part(Boxed, Bits);
  };
  Value *XBits = BitsOf(X), *YBits = BitsOf(Y), *Equal = nullptr;
  auto Where = [&](Type Kinds, uint32_t Ty, Value *Answer) {
    if (Shared & Kinds)
      Equal = Equal ? B.CreateSelect(is(X, Ty), Answer, Equal) : Answer;
  };
  auto Half = [&](Value *Word) { return B.CreateTrunc(Word, B.getInt32Ty()); };
  auto Float = [&](Value *Word) {
    return B.CreateBitCast(Word, B.getDoubleTy());
  };
  if (!Shared || (Shared & ~(type::True | type::Symbol | type::Float)))
    Equal = B.CreateICmpEQ(XBits, YBits);
  Where(type::True, Memory.TypeTrue, B.getTrue());
  Where(type::Symbol, Memory.TypeSymbol,
        B.CreateICmpEQ(Half(XBits), Half(YBits)));
  Where(type::Float, Memory.TypeFloat,
        B.CreateFCmpOEQ(Float(XBits), Float(YBits)));
  Value *XType = part(X, TypeNumber);
  return B.CreateAnd(B.CreateICmpEQ(XType, part(Y, TypeNumber)), Equal);
}

/// The bits serve only to tell nil from false.
Value *NoBoxing::classOf(const Node *N) {
  Value *Boxed = boxed(N);
  return Calls.ask("holdfast_class_of",
                   {Unit, referenceIn(Boxed),
                    N->Ty & type::Falsy ? part(Boxed, Bits) : B.getInt64(0),
                    part(Boxed, TypeNumber)},
                   Region::Definitions);
}

/// Replaces a phi or a select of boxed values by one for each part.
void NoBoxing::split(llvm::Instruction &Choice) {
  auto *Phi = dyn_cast<PHINode>(&Choice);
  SmallVector<Value *, 3> Parts;
  for (auto [Which, Ty] : enumerate(BoxedType->subtypes())) {
    llvm::Instruction *Copy = Choice.clone();
    Copy->mutateType(Ty);
    Copy->insertBefore(Choice.getIterator());
    for (Use &Input : Copy->operands())
      if (Input->getType() == BoxedType) {
        B.SetInsertPoint(
            Phi ? Phi->getIncomingBlock(Input.getOperandNo())->getTerminator()
                : Copy);
        Input.set(part(Input, Which));
      }
    Parts.push_back(Copy);
  }
  B.SetInsertPoint(*Choice.getInsertionPointAfterDef());
  Choice.replaceAllUsesWith(aggregate(Parts));
  Choice.eraseFromParent();
}

/// LLVM would keep a whole aggregate for the sake of one part.
void NoBoxing::finishFunction(Function &F) {
  SmallVector<llvm::Instruction *> Choices;
  for (llvm::Instruction &I : instructions(F))
    if (isa<PHINode, SelectInst>(I) && I.getType() == BoxedType)
      Choices.push_back(&I);
  for (llvm::Instruction *Choice : Choices)
    split(*Choice);
}

} // namespace holdfast::mruby
