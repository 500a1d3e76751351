//===- EmitNumbers.cpp - Integers and floats, as the VM computes them -----===//

#include "MRuby/CodeGen/Emitter.h"
#include <cmath>

using namespace llvm;

namespace holdfast::mruby {

/// The result in a pair, unless the pair says that it has overflowed.
Value *Emitter::checked(Value *Pair, const Node &N) {
  guard(B.CreateNot(B.CreateExtractValue(Pair, 1)), N);
  return B.CreateExtractValue(Pair, 0);
}

Value *Emitter::checked(Intrinsic::ID Operation, const Node &N) {
  return checked(B.CreateBinaryIntrinsic(Operation, Values.get(N.Inputs[0]),
                                         Values.get(N.Inputs[1])),
                 N);
}

/// An Int times a number is an Int.
Value *Emitter::multiply(const Node &N) {
  size_t Factor = !N.Inputs[0]->isConstant();
  return checked(B.CreateBinaryIntrinsic(Intrinsic::smul_with_overflow,
                                         Values.get(N.Inputs[1 - Factor]),
                                         Values.number(N.Inputs[Factor])),
                 N);
}

/// A quotient rounds down, and a remainder has the divisor's sign.
Value *Emitter::divide(const Node &N) {
  bool WantsQuotient = N.Operation == Op::DivideInt;
  Value *Left = Values.number(N.Inputs[0]), *Right = Values.number(N.Inputs[1]);
  auto *Known = dyn_cast<ConstantInt>(Right);
  if (Known && Known->getValue().isStrictlyPositive() &&
      Known->getValue().isPowerOf2())
    return Values.fromNumber(
        WantsQuotient ? B.CreateAShr(Left, Known->getValue().logBase2())
                      : B.CreateAnd(Left, Known->getZExtValue() - 1));
  guard(B.CreateIsNotNull(Right), N);
  // Where an Int has every bit, one quotient is too large for the processor.
  if (VM.IntBits == Left->getType()->getIntegerBitWidth() &&
      (!Known || Known->isMinusOne()))
    guard(B.CreateOr(B.CreateICmpNE(Left, B.getInt64(INT64_MIN)),
                     B.CreateICmpNE(Right, B.getInt64(-1))),
          N);
  Value *Quotient = B.CreateSDiv(Left, Right);
  Value *Remainder = B.CreateSub(Left, B.CreateMul(Quotient, Right));
  Value *RoundedUp =
      Known && !Known->isNegative()
          ? B.CreateIsNeg(Remainder)
          : B.CreateAnd(B.CreateIsNotNull(Remainder),
                        B.CreateIsNeg(B.CreateXor(Remainder, Right)));
  if (!WantsQuotient)
    return Values.fromNumber(
        B.CreateSelect(RoundedUp, B.CreateAdd(Remainder, Right), Remainder));
  Quotient = B.CreateAdd(Quotient, B.CreateSExt(RoundedUp, B.getInt64Ty()));
  return Known && !Known->isNegative()
             ? Values.fromNumber(Quotient)
             : checked(Values.fromAnyNumber(Quotient), N);
}

Value *Emitter::shift(const Node &N) {
  const uint64_t Widest = 63;
  Value *Left = Values.get(N.Inputs[0]), *Count = Values.number(N.Inputs[1]);
  guard(B.CreateICmpULE(Count, B.getInt64(Widest)), N);
  if (N.Operation == Op::ShiftRight)
    return Values.shiftRight(Left, Count);
  Value *Result = B.CreateShl(Left, Count);
  guard(B.CreateICmpEQ(B.CreateAShr(Result, Count), Left), N);
  return Result;
}

Value *Emitter::floatToInt(const Node &N) {
  Value *Float = Values.get(N.Inputs[0]);
  guard(B.CreateFCmpOLT(
            B.CreateUnaryIntrinsic(Intrinsic::fabs, Float),
            ConstantFP::get(B.getDoubleTy(), std::ldexp(1.0, VM.IntBits - 1))),
        N);
  Value *Result = B.CreateFPToSI(Float, B.getInt64Ty());
  Value *Truncated = B.CreateSIToFP(Result, B.getDoubleTy());
  if (N.get<Rounding>() == Rounding::Floor)
    Result = B.CreateSub(Result, B.CreateZExt(B.CreateFCmpOGT(Truncated, Float),
                                              B.getInt64Ty()));
  else if (N.get<Rounding>() == Rounding::Ceiling)
    Result = B.CreateAdd(Result, B.CreateZExt(B.CreateFCmpOLT(Truncated, Float),
                                              B.getInt64Ty()));
  return Values.fromNumber(Result);
}

Value *Emitter::floatBinary(llvm::Instruction::BinaryOps Operator,
                            const Node &N) {
  // A NaN keeps its sign in some releases, which LLVM's folding of constants
  // and of negations would not give it.
  auto Operand = [&](size_t Index) {
    Value *Float = Values.get(N.Inputs[Index]);
    auto *Known = dyn_cast<ConstantFP>(Float);
    return VM.HasHeapFloats || (Index && Known && !Known->isExactlyValue(-1))
               ? Float
               : B.CreateArithmeticFence(Float, B.getDoubleTy());
  };
  Value *Left = Operand(0), *Right = Operand(1);
  if (Operator != llvm::Instruction::FDiv || VM.HasHeapFloats)
    return Values.roundFloat(B.CreateBinOp(Operator, Left, Right));
  // The VM's own NaN for 0/0 has the other sign than the processor's.
  Value *Zero = ConstantFP::getZero(B.getDoubleTy());
  Value *Quotient = B.CreateFDiv(Left, Right);
  return Values.roundFloat(B.usually(
      [&](BasicBlock *ByZero) {
        B.expect(B.CreateFCmpUNE(Right, Zero), ByZero);
        return Quotient;
      },
      [&] {
        return B.CreateSelect(B.CreateFCmpOEQ(Left, Zero),
                              ConstantFP::getQNaN(B.getDoubleTy()), Quotient);
      }));
}

Value *Emitter::floatFunction(const Node &N) {
  SmallVector<Value *, 2> Arguments;
  for (const Node *Input : N.Inputs)
    Arguments.push_back(Values.get(Input));
  auto Exactly = [&](Intrinsic::ID Function) {
    return Values.roundFloat(B.CreateUnaryIntrinsic(Function, Arguments[0]));
  };
  // LLVM's rewritings of these may round otherwise than the library does.
  auto FromLibrary = [&](StringRef Name) {
    SmallVector<llvm::Type *, 2> Doubles(Arguments.size(), B.getDoubleTy());
    B.M.getOrInsertFunction(Name,
                            FunctionType::get(B.getDoubleTy(), Doubles, false));
    CallInst *Call = Calls.callLeaf(Name, Arguments, nullptr);
    Call->setDoesNotThrow();
    Call->addFnAttr(Attribute::NoBuiltin);
    Call->setDoesNotAccessMemory();
    return Values.roundFloat(Call);
  };
  switch (N.get<MathFunction>()) {
  case MathFunction::Abs:
    return Exactly(Intrinsic::fabs);
  case MathFunction::Sqrt:
    return Exactly(Intrinsic::sqrt);
  case MathFunction::Pow:
    return FromLibrary("pow");
  case MathFunction::Sin:
    return FromLibrary("sin");
  case MathFunction::Cos:
    return FromLibrary("cos");
  case MathFunction::Exp:
    return FromLibrary("exp");
  }
  llvm_unreachable("unknown function");
}

/// For Ints, and for Floats.
static std::pair<CmpInst::Predicate, CmpInst::Predicate>
predicatesOf(Comparison How) {
  switch (How) {
  case Comparison::Equal:
    return {CmpInst::ICMP_EQ, CmpInst::FCMP_OEQ};
  case Comparison::Less:
    return {CmpInst::ICMP_SLT, CmpInst::FCMP_OLT};
  case Comparison::LessEqual:
    return {CmpInst::ICMP_SLE, CmpInst::FCMP_OLE};
  case Comparison::Greater:
    return {CmpInst::ICMP_SGT, CmpInst::FCMP_OGT};
  case Comparison::GreaterEqual:
    return {CmpInst::ICMP_SGE, CmpInst::FCMP_OGE};
  case Comparison::Below:
    return {CmpInst::ICMP_ULT, CmpInst::BAD_FCMP_PREDICATE};
  case Comparison::Unordered:
    return {CmpInst::BAD_ICMP_PREDICATE, CmpInst::FCMP_UNO};
  }
  llvm_unreachable("unknown comparison");
}

Value *Emitter::compare(const Node &N) {
  auto [OnInts, OnFloats] = predicatesOf(N.get<Comparison>());
  return B.CreateCmp(N.Operation == Op::CompareInt ? OnInts : OnFloats,
                     Values.get(N.Inputs[0]), Values.get(N.Inputs[1]));
}

} // namespace holdfast::mruby
