//===- String.cpp - The methods of String ---------------------------------===//

#include "MRuby/Build/Intrinsics/IntrinsicCall.h"

namespace holdfast::mruby {

Node *intrinsic::stringBytesize(IntrinsicCall &Call) {
  return Call.Ops.add(Op::StringLength, type::Int, Call.receiver());
}

Node *intrinsic::stringGetByte(IntrinsicCall &Call) {
  Node *String = Call.Ops.materialise(Call.receiver()),
       *Index = Call.argument();
  Call.require(
      Call.Math.compareInts(Comparison::Below, Index, stringBytesize(Call)));
  return Call.Ops.add(Op::StringByte, type::Int, {String, Index});
}

Node *intrinsic::stringAppend(IntrinsicCall &Call) {
  Operations &Ops = Call.Ops;
  Node *String = Ops.materialise(Call.receiver());
  auto Literal = Ops.literalBytes(Call.argument());
  Call.require(Literal ? Ops.add(Op::AppendLiteral, type::Bool,
                                 {String, Literal->first, Literal->second})
                       : Ops.add(Op::AppendString, type::Bool,
                                 {String, Call.argument()}));
  return String;
}

} // namespace holdfast::mruby
