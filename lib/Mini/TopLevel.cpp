//===- TopLevel.cpp - Splitting a long top level --------------------------===//
//
// LLVM's time on a function grows faster than its length. The steps of the top
// level share only global variables, so they can be in different functions.
//
//===----------------------------------------------------------------------===//

#include "Mini/Optimizer.h"

using namespace llvm;

namespace holdfast::mini {

constexpr size_t StepsPerPart = 16;

/// Makes `((lambda () Steps... nil))`.
static Expr *makePart(Program &Prog, ArrayRef<Expr *> Steps) {
  auto Make = [&](Expr::ExprKind Kind, ArrayRef<Expr *> Operands = {}) {
    return Prog.make(Kind, Steps.front()->Where, Operands);
  };
  Procedure &Part = Prog.Procedures.emplace_back();
  Part.Name = "top-level";
  Part.IsTopLevel = true;
  Part.Body = Make(Expr::Block, Steps);
  Part.Body->Operands.push_back(Make(Expr::Constant));
  Part.Body->Operands.back()->Value = Nil;

  Expr *Lambda = Make(Expr::Lambda);
  Lambda->Proc = &Part;
  return Make(Expr::Call, Lambda);
}

void splitTopLevel(Program &Prog) {
  Expr &Body = *Prog.Main->Body;
  while (Body.Operands.size() > StepsPerPart) {
    SmallVector<Expr *, 2> Parts;
    ArrayRef<Expr *> Rest = ArrayRef(Body.Operands).drop_back();
    while (!Rest.empty()) {
      ArrayRef<Expr *> Steps = Rest.take_front(StepsPerPart);
      Parts.push_back(makePart(Prog, Steps));
      Rest = Rest.drop_front(Steps.size());
    }
    Parts.push_back(Body.Operands.back());
    Body.Operands = std::move(Parts);
  }
}

} // namespace holdfast::mini
