//===- Boxing.cpp - What every representation of values shares ------------===//

#include "MRuby/CodeGen/Boxing.h"

using namespace llvm;

namespace holdfast::mruby {

std::unique_ptr<Boxing> Boxing::create(const Surroundings &Around) {
  return Around.VM.BoxesValues ? createWordBoxing(Around)
                               : createNoBoxing(Around);
}

void Boxing::describe(const Traits &VM, holdfast::Facts &Language) {
  Language.ImmediateMask = VM.BoxesValues ? immediateMaskOfWords() : 0;
}

llvm::Type *Boxing::heldAs(Type Ty) const {
  if (Ty == type::Int)
    return B.getInt64Ty();
  if (Ty == type::Float)
    return B.getDoubleTy();
  if (isBoolean(Ty))
    return B.getInt1Ty();
  return BoxedType;
}

void Boxing::define(const Node &N, Value *Held) {
  if (Held && N.Ty && Held->getType() != BoxedType && heldAs(N.Ty) == BoxedType)
    Held = isReference(Held->getType()) ? fromReference(Held) : receive(Held);
  Values[&N] = Held;
}

Value *Boxing::get(const Node *N, Type As) {
  Value *Held = N->Operation == Op::FloatConstant
                    ? ConstantFP::get(B.getDoubleTy(), N->get<double>())
                    : Values.lookup(N);
  return Held && (!N->Ty || Held->getType() == heldAs(As))
             ? Held
             : convert(N, Held, As);
}

Value *Boxing::valueAt(Value *First, Value *Index) {
  llvm::Type *Word = B.getInt64Ty();
  uint64_t Words = B.Memory.ValueSize / sizeof(uint64_t);
  return B.CreateGEP(Words == 1 ? Word : ArrayType::get(Word, Words), First,
                     Index);
}

std::array<std::pair<Type, uint32_t>, 5> Boxing::typesOfObjects() const {
  return {{{type::String, B.Memory.TypeString},
           {type::Array, B.Memory.TypeArray},
           {type::Hash, B.Memory.TypeHash},
           {type::Range, B.Memory.TypeRange},
           {type::Proc, B.Memory.TypeProc}}};
}

} // namespace holdfast::mruby
