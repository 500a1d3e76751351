//===- PrimitiveGen.cpp - IR for mini's primitives ------------------------===//
//
// Integers stay tagged, as 8n + 1. With the tag taken off one operand, a 64-bit
// sum or product overflows exactly when the 61-bit one does.
//
//===----------------------------------------------------------------------===//

#include "Mini/ValueBuilder.h"

#include "llvm/IR/Intrinsics.h"

using namespace llvm;

namespace holdfast::mini {
namespace {

class PrimitiveGen {
public:
  PrimitiveGen(ValueBuilder &B, Position Where) : B(B), Where(Where) {}

  /// Returns an i1 for a test.
  Value *emit(Primitive Op, ArrayRef<Operand> Operands) {
    switch (Op) {
    case Primitive::Add:
    case Primitive::Subtract:
      return foldLeft(Op, 0, Operands);
    case Primitive::Multiply:
      return foldLeft(Op, 1, Operands);
    case Primitive::Quotient:
    case Primitive::Remainder:
    case Primitive::Modulo:
      return divide(Op, Operands);
    case Primitive::Equal:
      return compare(CmpInst::ICMP_EQ, Operands);
    case Primitive::Less:
      return compare(CmpInst::ICMP_SLT, Operands);
    case Primitive::LessOrEqual:
      return compare(CmpInst::ICMP_SLE, Operands);
    case Primitive::Greater:
      return compare(CmpInst::ICMP_SGT, Operands);
    case Primitive::GreaterOrEqual:
      return compare(CmpInst::ICMP_SGE, Operands);
    case Primitive::Identical:
      return B.createIdentical(Operands[0].V, Operands[1].V);
    case Primitive::Not:
      return B.createIsFalse(Operands[0]);
    case Primitive::IsInteger:
      return B.createTypeTest(Operands[0], TypeSet::Integer);
    case Primitive::IsBoolean:
      return B.createTypeTest(Operands[0], TypeSet::Boolean);
    case Primitive::IsNil:
      return B.createTypeTest(Operands[0], TypeSet::Nil);
    case Primitive::IsRecord:
      return B.createTypeTest(Operands[0], TypeSet::Record);
    case Primitive::IsProcedure:
      return B.createTypeTest(Operands[0], TypeSet::Closure);
    case Primitive::Record:
      return makeRecord(Operands);
    case Primitive::MakeRecord:
      return makeFilledRecord(Operands[0], Operands[1]);
    case Primitive::RecordRef:
      return B.load(Region::Field, B.ReferenceTy,
                    findField(Operands[0], Operands[1]), "field");
    case Primitive::RecordSet:
      setField(findField(Operands[0], Operands[1]), Operands[2]);
      return B.getInt64(Nil);
    case Primitive::RecordLength:
      return B.loadHeader(B.expectRecord(Operands[0], Where));
    case Primitive::Print:
      B.callRuntime("mini_print", B.getVoidTy(), B.toReference(Operands[0].V));
      return B.getInt64(Nil);
    case Primitive::Argument:
      return B.callRuntime("mini_argument", B.getInt64Ty(),
                           B.expectInteger(Operands[0], Where));
    case Primitive::Collect:
      B.collect();
      return B.getInt64(Nil);
    }
    llvm_unreachable("unknown primitive");
  }

private:
  // Integers.

  Value *dropTag(Value *Tagged) {
    return B.CreateNSWSub(Tagged, B.getInt64(IntegerTag));
  }
  Value *addTag(Value *Scaled) {
    return B.CreateNSWAdd(Scaled, B.getInt64(IntegerTag));
  }
  Value *decode(Value *Tagged) { return B.CreateAShr(Tagged, TagBits); }
  Value *encode(Value *Plain) { return addTag(B.CreateShl(Plain, TagBits)); }

  Value *checkOverflow(Intrinsic::ID Operation, Value *Left, Value *Right) {
    Value *Pair = B.CreateIntrinsic(Operation, B.getInt64Ty(), {Left, Right});
    B.check(B.CreateNot(B.CreateExtractValue(Pair, 1)),
            {Fault::IntegerOverflow, Where});
    return B.CreateExtractValue(Pair, 0);
  }

  Value *combine(Primitive Op, Value *Left, Value *Right) {
    // Untagging a constant is free.
    if (isa<Constant>(Left) && Op != Primitive::Subtract)
      std::swap(Left, Right);
    if (Op == Primitive::Multiply) {
      Value *Scaled = dropTag(Left);
      return addTag(
          checkOverflow(Intrinsic::smul_with_overflow, Scaled, decode(Right)));
    }
    return checkOverflow(Op == Primitive::Add ? Intrinsic::sadd_with_overflow
                                              : Intrinsic::ssub_with_overflow,
                         Left, dropTag(Right));
  }

  /// Folds from the left. With fewer than two operands, \p Identity comes
  /// first.
  Value *foldLeft(Primitive Op, int64_t Identity, ArrayRef<Operand> Operands) {
    Value *Total = Operands.size() < 2
                       ? B.getInt64(makeInteger(Identity))
                       : B.expectInteger(Operands.consume_front(), Where);
    for (Operand Next : Operands)
      Total = combine(Op, Total, B.expectInteger(Next, Where));
    return Total;
  }

  Value *divide(Primitive Op, ArrayRef<Operand> Operands) {
    Value *Dividend = decode(B.expectInteger(Operands[0], Where));
    Value *Divisor = decode(B.expectInteger(Operands[1], Where));
    B.check(B.CreateIsNotNull(Divisor), {Fault::DivisionByZero, Where});
    if (Op == Primitive::Quotient) {
      Value *Quotient = B.CreateSDiv(Dividend, Divisor);
      B.check(B.CreateICmpSLE(Quotient, B.getInt64(MaxInteger)),
              {Fault::IntegerOverflow, Where});
      return encode(Quotient);
    }

    Value *Rest = B.CreateSRem(Dividend, Divisor);
    if (Op == Primitive::Remainder)
      return encode(Rest);
    auto *Fixed = dyn_cast<ConstantInt>(Divisor);
    if (Fixed && Fixed->getValue().isPowerOf2())
      return encode(B.CreateAnd(Dividend, Fixed->getValue() - 1));
    Value *Opposed =
        B.CreateSelect(B.CreateIsNeg(Divisor), B.CreateNeg(Rest), Rest);
    Value *Moved = B.CreateAdd(Rest, Divisor);
    return encode(B.CreateSelect(B.CreateIsNeg(Opposed), Moved, Rest));
  }

  Value *compare(CmpInst::Predicate Order, ArrayRef<Operand> Operands) {
    Value *Left = B.expectInteger(Operands[0], Where);
    return B.CreateICmp(Order, Left, B.expectInteger(Operands[1], Where));
  }

  // Records.

  Value *makeRecord(ArrayRef<Operand> Fields) {
    Value *Record = B.allocate(RecordTag, Fields.size());
    for (auto [I, Field] : enumerate(Fields)) {
      Value *Address = B.getFieldAddress(Record, RecordTag, I);
      B.store(Region::Field, B.toReference(Field.V), Address);
    }
    return Record;
  }

  Value *makeFilledRecord(Operand Count, Operand Fill) {
    // A record's header is its length, as it stands.
    Value *Length = B.expectInteger(Count, Where);
    B.check(B.CreateIsNotNeg(Length), {Fault::IndexOutOfRange, Where});
    B.check(B.CreateICmpULE(Length, B.getInt64(makeInteger(MaxFields))),
            Fault::OutOfMemory);
    Value *Bytes = B.CreateAdd(Length, B.getInt64(sizeof(Word) - IntegerTag));
    Value *Record = B.allocate(RecordTag, Bytes, Length);
    B.callRuntime("mini_fill", B.getVoidTy(), {Record, B.toReference(Fill.V)});
    return Record;
  }

  Value *findField(Operand Object, Operand Index) {
    Value *Record = B.expectRecord(Object, Where);
    Value *I = B.expectInteger(Index, Where);
    B.check(B.CreateICmpULT(I, B.loadHeader(Record)),
            {Fault::IndexOutOfRange, Where});
    return B.getFieldAddress(Record, RecordTag, I);
  }

  void setField(Value *Address, Operand New) {
    B.store(Region::Field, B.toReference(New.V), Address);
    B.noteStore(New.V, Address);
  }

  ValueBuilder &B;
  Position Where;
};

} // namespace

Operand emitPrimitive(ValueBuilder &B, Primitive Op, ArrayRef<Operand> Operands,
                      Position Where) {
  Value *Result = PrimitiveGen(B, Where).emit(Op, Operands);
  if (Result->getType()->isIntegerTy(1))
    Result = B.CreateSelect(Result, B.getInt64(True), B.getInt64(False));
  return {Result, getInfo(Op).Result};
}

} // namespace holdfast::mini
