//===- WordBoxing.cpp - Values of one word: MRB_WORD_BOXING ---------------===//
//
// A boxed value is a reference, which holds an address or a tagged immediate.
//
//===----------------------------------------------------------------------===//

#include "MRuby/CodeGen/Boxing.h"
#include "llvm/IR/MDBuilder.h"

using namespace llvm;

namespace holdfast::mruby {

namespace {
namespace word {
enum : uint64_t {
  Nil = 0,
  False = 4,
  True = 12,
  Undefined = 20,
  ImmediateMask = 7,
  IntTag = 1,
  IntShift = 1,
  FloatTag = 2,
  FloatMask = 3,
  SymbolTag = 0x1c,
  SymbolMask = 0x1f,
};
} // namespace word

/// An exact Float's word is its bits, with the exponent offset, rotated so that
/// the tag is in the exponent's high bits. A few small words stand for zeros,
/// infinities and NaN.
enum ExactFloat : uint64_t {
  ExponentOffset = 256ULL << 52,
  Rotation = 3,
  PositiveZero = 0x02,
  LastSpecial = 0x12,
};

class WordBoxing final : public Boxing {
public:
  explicit WordBoxing(const Surroundings &Around)
      : Boxing(Around, Around.B.Reference) {}

  void pass(Value *Argument, llvm::Type *,
            SmallVectorImpl<Value *> &Passed) override {
    Passed.push_back(Argument);
  }

  Value *hasType(const Node *N, Type Ty) override;
  Value *isUndefined(const Node *N) override;
  Value *same(const Node *Left, const Node *Right) override;
  Value *classOf(const Node *N) override {
    return Calls.ask("holdfast_class_of", {Unit, boxed(N)},
                     Region::Definitions);
  }

  Value *nil() override { return Constant::getNullValue(B.Reference); }
  Value *undefined() override {
    return createBox(B, B.getInt64(word::Undefined));
  }
  Value *isDefined(Value *Boxed) override;
  SmallVector<Value *> parameters(Function &F) override {
    return SmallVector<Value *>(make_pointer_range(drop_begin(F.args(), 2)));
  }

  Value *load(Value *Address, MDNode *Tag) override {
    return B.load(B.Reference, Address, 0, Tag);
  }
  void store(Value *Boxed, Value *Address, MDNode *Tag) override {
    B.store(Boxed, Address, 0, Tag);
  }

  Value *number(const Node *N) override;
  Value *fromNumber(Value *Number) override;
  Value *fromSize(Value *Size) override;
  Value *fromAnyNumber(Value *Number) override;
  Value *shiftRight(Value *Int, Value *Count) override;

  Value *roundFloat(Value *Double) override;
  void boxFloat(const Node &N, BasicBlock *Failed) override;
  Value *asVariadic(const Node *N) override;

private:
  Value *convert(const Node *N, Value *Held, Type As) override;
  Value *word(const Node *N);
  Value *unbox(Value *Word, Type Ty);
  Value *isImmediate(Value *Word, Type Kinds);
  Value *boxPlainFloat(Value *Float);
  Value *boxAnyFloat(Value *Float, BasicBlock *Failed);
  Value *unboxFloat(Value *Boxed);
};
} // namespace

uint64_t Boxing::immediateMaskOfWords() { return word::ImmediateMask; }

std::unique_ptr<Boxing> Boxing::createWordBoxing(const Surroundings &Around) {
  return std::make_unique<WordBoxing>(Around);
}

/// The word of a constant that is not a Float.
static uint64_t wordOf(const Node &Constant) {
  if (std::optional<int64_t> Number = Constant.integer())
    return uint64_t(*Number) << word::IntShift | word::IntTag;
  return Constant.Ty == type::Nil     ? word::Nil
         : Constant.Ty == type::False ? word::False
         : Constant.Ty == type::True  ? word::True
                                      : word::Undefined;
}

Value *WordBoxing::word(const Node *N) {
  if (N->Ty == type::Float)
    return VM.HasHeapFloats
               ? B.wordOf(boxed(N))
               : B.CreateOr(B.CreateBitCast(get(N), B.getInt64Ty()),
                            word::FloatTag);
  if (N->isConstant())
    return B.getInt64(wordOf(*N));
  if (N->Operation == Op::Symbol)
    return B.load(B.getInt64Ty(), Unit, SymbolOffset(N->name()),
                  B.tag(Region::Definitions));
  Value *Held = Values.at(N);
  if (N->Ty == type::Int)
    return B.CreateOr(Held, word::IntTag);
  if (isBoolean(N->Ty))
    return B.CreateSelect(Held, B.getInt64(word::True),
                          B.getInt64(word::False));
  return B.wordOf(Held);
}

Value *WordBoxing::unbox(Value *Word, Type Ty) {
  if (Ty == type::Int)
    return B.CreateAnd(Word, ~word::IntTag);
  if (Ty == type::Float)
    return B.CreateBitCast(B.CreateAnd(Word, ~word::FloatMask),
                           B.getDoubleTy());
  return B.CreateICmpEQ(Word, B.getInt64(word::True));
}

Value *WordBoxing::convert(const Node *N, Value *Held, Type As) {
  if (VM.HasHeapFloats && As == type::Float)
    return unboxFloat(boxed(N));
  if (VM.HasHeapFloats && N->Ty == type::Float)
    return N->isConstant() ? boxPlainFloat(Held) : Boxes.at(N);
  if (heldAs(As) != B.Reference)
    return unbox(word(N), As);
  return N->Ty == type::Nil ? nil() : createBox(B, word(N));
}

Value *WordBoxing::asVariadic(const Node *N) {
  if (isUnboxed(N))
    return B.CreateBitCast(get(N), B.getInt64Ty());
  return heldAs(N->Ty) == B.Reference || N->NeedsBox ? boxed(N) : word(N);
}

/// Whether a word has one of the kinds, which must all be immediate.
Value *WordBoxing::isImmediate(Value *Word, Type Kinds) {
  struct Pattern {
    Type Kinds;
    uint64_t Mask, Bits;
  };
  static constexpr Pattern Patterns[] = {
      {type::Int, word::IntTag, word::IntTag},
      {type::Float, word::FloatMask, word::FloatTag},
      {type::Symbol, word::SymbolMask, word::SymbolTag},
      {type::Falsy, ~word::False, word::Nil},
      {type::Bool, ~(word::True ^ word::False), word::False},
      {type::Nil, ~0ULL, word::Nil},
      {type::False, ~0ULL, word::False},
      {type::True, ~0ULL, word::True}};
  Value *Result = nullptr;
  for (const Pattern &P : Patterns)
    if (type::isSubset(P.Kinds, Kinds)) {
      Kinds &= ~P.Kinds;
      Value *Fits = B.CreateICmpEQ(~P.Mask ? B.CreateAnd(Word, P.Mask) : Word,
                                   B.getInt64(P.Bits));
      Result = Result ? B.CreateOr(Result, Fits) : Fits;
    }
  return Result ? Result : B.getFalse();
}

Value *WordBoxing::hasType(const Node *N, Type Ty) {
  Type Wanted = N->Ty & Ty, Others = N->Ty & ~Ty;
  if (type::isSubset(Wanted, type::Immediate))
    return isImmediate(word(N), Wanted);
  if (!(Others & type::Heap) && (Wanted & type::Immediate))
    return B.CreateNot(isImmediate(word(N), Others));

  uint32_t Set = Wanted & type::Object ? ~0U : 0;
  for (auto [Kind, Number] : typesOfObjects())
    Set = Wanted & Kind ? Set | 1U << Number : Set & ~(1U << Number);
  Value *IsWanted = Others & type::Heap
                        ? Calls.hasTypeIn(get(N), Set)
                        : Calls.ask("holdfast_is_object", get(N), std::nullopt);
  return Wanted & type::Immediate
             ? B.CreateOr(isImmediate(word(N), Wanted & type::Immediate),
                          IsWanted)
             : IsWanted;
}

Value *WordBoxing::isUndefined(const Node *N) {
  return B.CreateICmpEQ(word(N), B.getInt64(word::Undefined));
}

Value *WordBoxing::isDefined(Value *Boxed) {
  return B.CreateICmpNE(B.wordOf(Boxed), B.getInt64(word::Undefined));
}

Value *WordBoxing::same(const Node *Left, const Node *Right) {
  if (Left->is(type::Immediate) || Right->is(type::Immediate))
    return B.CreateICmpEQ(word(Left), word(Right));
  return B.CreateICmpEQ(get(Left), get(Right));
}

Value *WordBoxing::number(const Node *N) {
  return B.CreateAShr(get(N, type::Int), word::IntShift, "", /*isExact=*/true);
}

Value *WordBoxing::fromNumber(Value *Number) {
  return B.CreateShl(Number, word::IntShift);
}

Value *WordBoxing::fromSize(Value *Size) {
  return B.CreateShl(Size, word::IntShift, "", /*HasNUW=*/true,
                     /*HasNSW=*/true);
}

Value *WordBoxing::fromAnyNumber(Value *Number) {
  return B.CreateBinaryIntrinsic(Intrinsic::sadd_with_overflow, Number, Number);
}

Value *WordBoxing::shiftRight(Value *Int, Value *Count) {
  return unbox(B.CreateAShr(Int, Count), type::Int);
}

Value *WordBoxing::roundFloat(Value *Double) {
  return VM.HasHeapFloats
             ? Double
             : unbox(B.CreateBitCast(Double, B.getInt64Ty()), type::Float);
}

void WordBoxing::boxFloat(const Node &N, BasicBlock *Failed) {
  defineBox(N, N.Operation == Op::Refine ? boxed(N.Inputs[0])
               : Failed                  ? boxAnyFloat(get(&N), Failed)
                                         : boxPlainFloat(get(&N)));
}

/// Branches to \p Failed if the Float needs the heap, and cannot have it now.
Value *WordBoxing::boxAnyFloat(Value *Float, BasicBlock *Failed) {
  // Where the exponent lies once the sign has been shifted out.
  const int Place = std::numeric_limits<double>::digits;
  Value *Bits = B.CreateBitCast(Float, B.getInt64Ty());
  return B.usually(
      [&](BasicBlock *Special) {
        BasicBlock *Plain = B.newBlock(), *Other = B.newBlock();
        Value *Exponent =
            B.CreateSub(B.CreateShl(Bits, 1),
                        B.getInt64(uint64_t{VM.FirstPlainExponent} << Place));
        B.CreateCondBr(
            B.CreateICmpULT(Exponent,
                            B.getInt64(uint64_t{VM.PlainExponents} << Place)),
            Plain, Other,
            MDBuilder(B.getContext()).createLikelyBranchWeights());
        B.SetInsertPoint(Other);
        B.CreateCondBr(B.CreateIsNull(Bits), Plain, Special);
        B.SetInsertPoint(Plain);
        return boxPlainFloat(Float);
      },
      [&] {
        Value *Boxed = Calls.callLeaf("holdfast_box_float", {Unit, Bits},
                                      B.tag(Region::Allocator));
        B.expect(B.CreateIsNotNull(Boxed), Failed);
        return Boxed;
      });
}

/// For one that is zero, or whose exponent is not extreme.
Value *WordBoxing::boxPlainFloat(Value *Float) {
  Value *Bits = B.CreateBitCast(Float, B.getInt64Ty());
  Value *Offset = B.CreateAdd(Bits, B.getInt64(ExponentOffset));
  Value *Word = B.CreateIntrinsic(B.getInt64Ty(), Intrinsic::fshl,
                                  {Offset, Offset, B.getInt64(Rotation)});
  return createBox(
      B, B.CreateSelect(B.CreateIsNull(Bits), B.getInt64(PositiveZero), Word));
}

Value *WordBoxing::unboxFloat(Value *Boxed) {
  auto Define = [&](ArrayRef<Value *> In) {
    Value *Word = B.wordOf(In[0]);
    auto Plain = [&](BasicBlock *Special) {
      B.expect(isImmediate(Word, type::Float), Special);
      B.expect(B.CreateICmpUGT(Word, B.getInt64(LastSpecial)), Special);
      return B.CreateSub(B.CreateIntrinsic(B.getInt64Ty(), Intrinsic::fshr,
                                           {Word, Word, B.getInt64(Rotation)}),
                         B.getInt64(ExponentOffset));
    };
    auto Zero = [&](BasicBlock *Other) {
      B.expect(B.CreateICmpEQ(Word, B.getInt64(PositiveZero)), Other);
      return B.getInt64(0);
    };
    auto Other = [&] {
      return Calls.callLeaf("holdfast_unbox_float", In,
                            B.tag(Region::Allocator));
    };
    return B.CreateBitCast(
        B.usually(Plain, [&] { return B.usually(Zero, Other); }),
        B.getDoubleTy());
  };
  return Calls.ask("holdfast.unbox_float", B.getDoubleTy(), Boxed, std::nullopt,
                   Define);
}

} // namespace holdfast::mruby
