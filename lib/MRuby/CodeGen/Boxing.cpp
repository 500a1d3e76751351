//===- Boxing.cpp - How values are represented ----------------------------===//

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
} // namespace

void Boxing::describe(holdfast::Facts &Language) {
  Language.ImmediateMask = word::ImmediateMask;
}

uint64_t Boxing::wordOf(const Node &Constant) {
  if (std::optional<int64_t> Number = Constant.integer())
    return uint64_t(*Number) << word::IntShift | word::IntTag;
  return Constant.Ty == type::Nil     ? word::Nil
         : Constant.Ty == type::False ? word::False
         : Constant.Ty == type::True  ? word::True
                                      : word::Undefined;
}

static bool isBoolean(Type Ty) { return Ty && type::isSubset(Ty, type::Bool); }

llvm::Type *Boxing::heldAs(Type Ty) const {
  if (Ty == type::Int)
    return B.getInt64Ty();
  if (Ty == type::Float)
    return B.getDoubleTy();
  if (isBoolean(Ty))
    return B.getInt1Ty();
  return B.Reference;
}

Value *Boxing::undefined() { return createBox(B, B.getInt64(word::Undefined)); }

Value *Boxing::word(const Node *N) {
  if (N->Ty == type::Float)
    return VM.HasExactFloats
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

Value *Boxing::unbox(Value *Word, Type Ty) {
  if (Ty == type::Int)
    return B.CreateAnd(Word, ~word::IntTag);
  if (Ty == type::Float)
    return B.CreateBitCast(B.CreateAnd(Word, ~word::FloatMask),
                           B.getDoubleTy());
  return B.CreateICmpEQ(Word, B.getInt64(word::True));
}

Value *Boxing::get(const Node *N, Type As) {
  Value *Held = N->Operation == Op::FloatConstant
                    ? ConstantFP::get(B.getDoubleTy(), N->get<double>())
                    : Values.lookup(N);
  llvm::Type *Wanted = heldAs(As);
  if (Held && (!N->Ty || Held->getType() == Wanted))
    return Held;
  if (VM.HasExactFloats && As == type::Float)
    return unboxFloat(boxed(N));
  if (VM.HasExactFloats && N->Ty == type::Float)
    return N->isConstant() ? boxPlainFloat(Held) : Boxes.at(N);
  if (Wanted != B.Reference)
    return unbox(word(N), As);
  return N->Ty == type::Nil ? nil() : createBox(B, word(N));
}

Value *Boxing::asWord(const Node *N) {
  if (isUnboxed(N))
    return B.CreateBitCast(get(N), B.getInt64Ty());
  return heldAs(N->Ty) == B.Reference || N->NeedsBox ? boxed(N) : word(N);
}

/// Whether a word has one of the kinds, which must all be immediate.
Value *Boxing::isImmediate(Value *Word, Type Kinds) {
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

Value *Boxing::hasType(const Node *N, Type Ty) {
  Type Wanted = N->Ty & Ty, Others = N->Ty & ~Ty;
  if (type::isSubset(Wanted, type::Immediate))
    return isImmediate(word(N), Wanted);
  if (!(Others & type::Heap) && (Wanted & type::Immediate))
    return B.CreateNot(isImmediate(word(N), Others));

  const Structures &Memory = B.Memory;
  const std::pair<Type, uint32_t> Numbers[] = {
      {type::String, Memory.TypeString},
      {type::Array, Memory.TypeArray},
      {type::Hash, Memory.TypeHash},
      {type::Range, Memory.TypeRange},
      {type::Proc, Memory.TypeProc}};
  uint32_t Set = Wanted & type::Object ? ~0U : 0;
  for (auto [Kind, Number] : Numbers)
    Set = Wanted & Kind ? Set | 1U << Number : Set & ~(1U << Number);
  Value *IsWanted = Others & type::Heap
                        ? Calls.hasTypeIn(get(N), Set)
                        : Calls.ask("holdfast_is_object", get(N), std::nullopt);
  return Wanted & type::Immediate
             ? B.CreateOr(isImmediate(word(N), Wanted & type::Immediate),
                          IsWanted)
             : IsWanted;
}

Value *Boxing::isUndefined(const Node *N) {
  return B.CreateICmpEQ(word(N), B.getInt64(word::Undefined));
}

Value *Boxing::isDefined(Value *Boxed) {
  return B.CreateICmpNE(B.wordOf(Boxed), B.getInt64(word::Undefined));
}

Value *Boxing::same(const Node *Left, const Node *Right) {
  if (Left->is(type::Immediate) || Right->is(type::Immediate))
    return B.CreateICmpEQ(word(Left), word(Right));
  return B.CreateICmpEQ(get(Left), get(Right));
}

Value *Boxing::number(const Node *N) {
  return B.CreateAShr(get(N, type::Int), word::IntShift, "", /*isExact=*/true);
}

Value *Boxing::fromNumber(Value *Number) {
  return B.CreateShl(Number, word::IntShift);
}

Value *Boxing::fromSize(Value *Size) {
  return B.CreateShl(Size, word::IntShift, "", /*HasNUW=*/true,
                     /*HasNSW=*/true);
}

Value *Boxing::fromAnyNumber(Value *Number) {
  return B.CreateBinaryIntrinsic(Intrinsic::sadd_with_overflow, Number, Number);
}

Value *Boxing::shiftRight(Value *Int, Value *Count) {
  return unbox(B.CreateAShr(Int, Count), type::Int);
}

Value *Boxing::roundFloat(Value *Double) {
  return VM.HasExactFloats
             ? Double
             : unbox(B.CreateBitCast(Double, B.getInt64Ty()), type::Float);
}

void Boxing::boxFloat(const Node &N, BasicBlock *Failed) {
  defineBox(N, N.Operation == Op::Refine ? boxed(N.Inputs[0])
               : Failed                  ? boxAnyFloat(get(&N), Failed)
                                         : boxPlainFloat(get(&N)));
}

/// Branches to \p Failed if the Float needs the heap, and cannot have it now.
Value *Boxing::boxAnyFloat(Value *Float, BasicBlock *Failed) {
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
Value *Boxing::boxPlainFloat(Value *Float) {
  Value *Bits = B.CreateBitCast(Float, B.getInt64Ty());
  Value *Offset = B.CreateAdd(Bits, B.getInt64(ExponentOffset));
  Value *Word = B.CreateIntrinsic(B.getInt64Ty(), Intrinsic::fshl,
                                  {Offset, Offset, B.getInt64(Rotation)});
  return createBox(
      B, B.CreateSelect(B.CreateIsNull(Bits), B.getInt64(PositiveZero), Word));
}

Value *Boxing::unboxFloat(Value *Boxed) {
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
