//===- Hash.cpp - The methods of Hash -------------------------------------===//

#include "MRuby/Build/Intrinsics/IntrinsicCall.h"

namespace holdfast::mruby {

Node *intrinsic::hashHasKey(IntrinsicCall &Call) {
  Node *Answer = Call.Ops.add(Op::HashContains, type::Any,
                              {Call.receiver(), Call.argument()});
  Call.require(Call.Ops.isDefined(Answer));
  return Call.Ops.hasType(Answer, type::True);
}

} // namespace holdfast::mruby
