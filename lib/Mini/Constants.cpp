//===- Constants.cpp - Folding constants and aliases ----------------------===//
//
// LLVM cannot see through a top-level variable or a capture, since the
// collector may write to both.
//
//===----------------------------------------------------------------------===//

#include "Mini/Optimizer.h"

#include "llvm/ADT/DenseMap.h"

using namespace llvm;

namespace holdfast::mini {
namespace {

class ConstantFolder {
public:
  void visit(Expr &E) {
    if (E.hasBody())
      visit(*E.Proc->Body);
    for (Expr *Operand : E.Operands)
      visit(*Operand);

    if (E.Kind == Expr::Operation) {
      foldOperation(E);
    } else if (E.Kind == Expr::Reference) {
      if (const Expr *Replacement = Replacements.lookup(E.Var))
        E = *Replacement;
    } else if (E.Kind == Expr::Define && !E.Var->isMutable() &&
               isWorthCopying(*E.Operands[0])) {
      Replacements[E.Var] = E.Operands[0];
      E.becomeConstant(Nil);
    }
  }

private:
  static bool isWorthCopying(const Expr &E) {
    return E.Kind == Expr::Constant ||
           (E.Kind == Expr::Reference && E.Var->isProcedureName());
  }

  /// An operation that would fail is left to do so at run time.
  static void foldOperation(Expr &E) {
    SmallVector<Word> Operands;
    for (const Expr *Operand : E.Operands) {
      if (Operand->Kind != Expr::Constant)
        return;
      Operands.push_back(Operand->Value);
    }
    std::optional<Outcome> Result = applyPure(E.Op, Operands);
    if (Result && std::holds_alternative<Word>(*Result))
      E.becomeConstant(std::get<Word>(*Result));
  }

  DenseMap<Variable *, const Expr *> Replacements;
};

} // namespace

void foldConstants(Program &Prog) { ConstantFolder().visit(*Prog.Main->Body); }

} // namespace holdfast::mini
