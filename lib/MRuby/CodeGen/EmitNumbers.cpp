//===- EmitNumbers.cpp - Integers and floats, as the VM computes them -----===//

#include "MRuby/CodeGen/Emitter.h"

using namespace llvm;

namespace holdfast::mruby {

Value *Emitter::halve(const Node *N) {
  return B.CreateAShr(get(N, type::Int), 1, "", /*isExact=*/true);
}

Value *Emitter::checked(Intrinsic::ID Operation, Value *Left, Value *Right,
                        const Node &N) {
  Value *Both = B.CreateBinaryIntrinsic(Operation, Left, Right);
  guard(B.CreateNot(B.CreateExtractValue(Both, 1)), N);
  return B.CreateExtractValue(Both, 0);
}

/// A quotient rounds down, and a remainder has the divisor's sign.
Value *Emitter::divide(const Node &N) {
  bool WantsQuotient = N.Operation == Op::DivideInt;
  Value *Left = halve(N.Inputs[0]), *Right = halve(N.Inputs[1]);
  auto *Known = dyn_cast<ConstantInt>(Right);
  if (Known && Known->getValue().isStrictlyPositive() &&
      Known->getValue().isPowerOf2())
    return B.CreateShl(WantsQuotient
                           ? B.CreateAShr(Left, Known->getValue().logBase2())
                           : B.CreateAnd(Left, Known->getZExtValue() - 1),
                       1);
  guard(B.CreateIsNotNull(Right), N);
  Value *Quotient = B.CreateSDiv(Left, Right);
  Value *Remainder = B.CreateSub(Left, B.CreateMul(Quotient, Right));
  Value *RoundedUp =
      Known && !Known->isNegative()
          ? B.CreateIsNeg(Remainder)
          : B.CreateAnd(B.CreateIsNotNull(Remainder),
                        B.CreateIsNeg(B.CreateXor(Remainder, Right)));
  if (!WantsQuotient)
    return B.CreateShl(
        B.CreateSelect(RoundedUp, B.CreateAdd(Remainder, Right), Remainder), 1);
  Quotient = B.CreateAdd(Quotient, B.CreateSExt(RoundedUp, B.getInt64Ty()));
  return Known && !Known->isNegative()
             ? B.CreateShl(Quotient, 1)
             : checked(Intrinsic::sadd_with_overflow, Quotient, Quotient, N);
}

Value *Emitter::shift(const Node &N) {
  const uint64_t Widest = 63;
  Value *Left = get(N.Inputs[0], type::Int), *Count = halve(N.Inputs[1]);
  guard(B.CreateICmpULE(Count, B.getInt64(Widest)), N);
  if (N.Operation == Op::ShiftRight)
    return B.CreateAnd(B.CreateAShr(Left, Count), ~word::IntTag);
  Value *Result = B.CreateShl(Left, Count);
  guard(B.CreateICmpEQ(B.CreateAShr(Result, Count), Left), N);
  return Result;
}

Value *Emitter::floatToInt(const Node &N) {
  Value *Float = get(N.Inputs[0], type::Float);
  guard(B.CreateFCmpOLT(B.CreateUnaryIntrinsic(Intrinsic::fabs, Float),
                        ConstantFP::get(B.getDoubleTy(), 0x1p62)),
        N);
  Value *Result = B.CreateFPToSI(Float, B.getInt64Ty());
  Value *Truncated = B.CreateSIToFP(Result, B.getDoubleTy());
  if (RoundingMode(N.Number) == RoundingMode::TowardNegative)
    Result = B.CreateSub(Result, B.CreateZExt(B.CreateFCmpOGT(Truncated, Float),
                                              B.getInt64Ty()));
  else if (RoundingMode(N.Number) == RoundingMode::TowardPositive)
    Result = B.CreateAdd(Result, B.CreateZExt(B.CreateFCmpOLT(Truncated, Float),
                                              B.getInt64Ty()));
  return B.CreateShl(Result, 1);
}

/// The VM boxes every result, which may cost it the bits of the tag.
Value *Emitter::dropLowBits(Value *Float) {
  return Facts.HasExactFloats
             ? Float
             : unbox(B.CreateBitCast(Float, B.getInt64Ty()), type::Float);
}

/// Whether an operation takes its Floats as numbers, and never as values.
static bool takesNumbers(const Node &N) {
  return is_contained({Op::FloatBinary, Op::FloatFunction, Op::CompareFloat,
                       Op::FloatToInt, Op::HasType, Op::IsUndefined},
                      N.Operation);
}

/// Whether a Float is one of its inputs, and so the same object.
static bool passesOn(const Node &N) {
  return N.Ty == type::Float &&
         (N.Operation == Op::Phi || N.Operation == Op::Refine);
}

void Emitter::findBoxedFloats() {
  SmallVector<const Node *> Work;
  for (const Block *Each : G.Order)
    for (const Node *N : concat<Node *const>(Each->Phis, Each->Nodes))
      if (!takesNumbers(*N) && !passesOn(*N))
        append_range(Work, N->Inputs);
  while (!Work.empty())
    if (const Node *N = Work.pop_back_val();
        N->Ty == type::Float && !N->isConstant() &&
        Boxes.try_emplace(N).second && passesOn(*N))
      append_range(Work, N->Inputs);
}

Value *Emitter::makeBox(const Node &N) {
  if (N.Operation == Op::Refine)
    return boxed(N.Inputs[0]);
  return N.State ? B.boxFloat(Unit, get(&N), exitTo(*N.State))
                 : B.boxPlainFloat(get(&N));
}

Value *Emitter::floatBinary(const Node &N) {
  // A NaN keeps its sign in some releases, which LLVM's folding of constants
  // and of negations would not give it.
  auto Operand = [&](size_t Index) {
    Value *Float = get(N.Inputs[Index], type::Float);
    auto *Known = dyn_cast<ConstantFP>(Float);
    return Facts.HasExactFloats ||
                   (Index && Known && !Known->isExactlyValue(-1))
               ? Float
               : B.CreateArithmeticFence(Float, B.getDoubleTy());
  };
  Value *Left = Operand(0), *Right = Operand(1);
  auto Operator = llvm::Instruction::BinaryOps(N.Number);
  if (Operator != llvm::Instruction::FDiv || Facts.HasExactFloats)
    return dropLowBits(B.CreateBinOp(Operator, Left, Right));
  // The VM's own NaN for 0/0 has the other sign than the processor's.
  Value *Zero = ConstantFP::getZero(B.getDoubleTy());
  Value *Quotient = B.CreateFDiv(Left, Right);
  return dropLowBits(B.usually(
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
    Arguments.push_back(get(Input, type::Float));
  if (N.Name == "fabs" || N.Name == "sqrt")
    return dropLowBits(B.CreateUnaryIntrinsic(
        N.Name == "fabs" ? Intrinsic::fabs : Intrinsic::sqrt, Arguments[0]));
  // LLVM's rewritings of these may round otherwise than the library does.
  CallInst *Call = B.callLeaf(N.Name, B.getDoubleTy(), Arguments, nullptr);
  Call->addFnAttr(Attribute::NoBuiltin);
  Call->setDoesNotAccessMemory();
  return dropLowBits(Call);
}

Value *Emitter::emitNumeric(const Node &N) {
  auto Int = [&](size_t Index) { return get(N.Inputs[Index], type::Int); };
  switch (N.Operation) {
  case Op::AddInt:
    return N.State ? checked(Intrinsic::sadd_with_overflow, Int(0), Int(1), N)
                   : B.CreateNSWAdd(Int(0), Int(1));
  case Op::SubtractInt:
    return checked(Intrinsic::ssub_with_overflow, Int(0), Int(1), N);
  case Op::MultiplyInt: {
    size_t Halved = !N.Inputs[0]->isConstant();
    return checked(Intrinsic::smul_with_overflow, Int(1 - Halved),
                   halve(N.Inputs[Halved]), N);
  }
  case Op::DivideInt:
  case Op::ModuloInt:
    return divide(N);
  case Op::ShiftLeft:
  case Op::ShiftRight:
    return shift(N);
  case Op::BitwiseInt:
    return B.CreateBinOp(llvm::Instruction::BinaryOps(N.Number), Int(0),
                         Int(1));
  case Op::CompareInt:
    return B.CreateICmp(CmpInst::Predicate(N.Number), Int(0), Int(1));
  case Op::IntToFloat:
    return B.CreateSIToFP(halve(N.Inputs[0]), B.getDoubleTy());
  case Op::FloatToInt:
    return floatToInt(N);
  case Op::FloatBinary:
    return floatBinary(N);
  case Op::FloatFunction:
    return floatFunction(N);
  default:
    return B.CreateFCmp(CmpInst::Predicate(N.Number),
                        get(N.Inputs[0], type::Float),
                        get(N.Inputs[1], type::Float));
  }
}

} // namespace holdfast::mruby
