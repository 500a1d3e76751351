//===- Loops.cpp - Turning calls into control flow ------------------------===//
//
// A Loop needs no closure, and the variables that it shares with the code
// around it need no cells. Inner procedures are settled before outer ones, so a
// tail call from an inner loop to an outer one is a Jump too.
//
//===----------------------------------------------------------------------===//

#include "Mini/Optimizer.h"

#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/STLExtras.h"

using namespace llvm;

namespace holdfast::mini {
namespace {

class LoopFinder {
public:
  /// Where an expression stands.
  struct Place {
    Procedure *In;
    bool IsTail;
  };

  void visit(Expr &E, Place Here) {
    ArrayRef<Expr *> Operands = E.Operands;
    if (E.Kind == Expr::Call && E.getKnownCallee()) {
      Calls[E.getKnownCallee()].push_back({&E, Here});
      for (Expr *Argument : Operands.drop_front())
        visit(*Argument, {Here.In, false});
      return;
    }

    if (E.Kind == Expr::Reference && E.Var->Known)
      UsedAsValue.insert(E.Var->Known);
    if (E.hasBody())
      visit(*E.Proc->Body, {E.Proc, true});
    for (auto [I, Operand] : enumerate(Operands))
      visit(*Operand, {Here.In, Here.IsTail && E.isTailOperand(I)});

    for (Expr *Step : Operands)
      if (Step->Kind == Expr::Define && Step->Var->Known)
        settle(*Step, Here.In);
    if (E.Kind == Expr::Call && Operands[0]->Kind == Expr::Lambda &&
        Operands[0]->Proc->Parameters.size() == Operands.size() - 1)
      makeLoop({&E, Here}, *Operands[0]->Proc);
  }

private:
  struct CallSite {
    Expr *Call;
    Place Where;
  };

  /// Rewrites the calls of the procedure that \p Definition names, all of which
  /// have been seen.
  void settle(Expr &Definition, Procedure *DefinedIn) {
    const Variable &Var = *Definition.Var;
    Procedure &Proc = *Var.Known;
    SmallVector<CallSite> Entries;
    for (CallSite Site : Calls.lookup(&Proc)) {
      if (isInTailOf(Proc, Site.Where))
        rewrite(*Site.Call, Expr::Jump, Proc);
      else
        Entries.push_back(Site);
    }

    // Top-level procedures stay apart, or Main could grow without bound.
    if (Entries.size() == 1 && Entries[0].Where.In == DefinedIn &&
        Var.isProcedureName() && !Var.IsTopLevel &&
        !UsedAsValue.contains(&Proc)) {
      makeLoop(Entries[0], Proc);
      Definition.becomeConstant(Nil);
    }
  }

  bool isInTailOf(const Procedure &Proc, Place Where) const {
    while (Where.IsTail && Where.In != &Proc)
      Where = LoopPlaces.lookup_or(Where.In, Place{nullptr, false});
    return Where.IsTail;
  }

  void makeLoop(CallSite Entry, Procedure &Proc) {
    rewrite(*Entry.Call, Expr::Loop, Proc);
    LoopPlaces[&Proc] = Entry.Where;
  }

  static void rewrite(Expr &Call, Expr::ExprKind Kind, Procedure &Target) {
    Call.Kind = Kind;
    Call.Proc = &Target;
    Call.Operands.erase(Call.Operands.begin());
  }

  DenseMap<Procedure *, SmallVector<CallSite, 2>> Calls;
  DenseSet<Procedure *> UsedAsValue;
  DenseMap<Procedure *, Place> LoopPlaces;
};

} // namespace

void findLoops(Program &Prog) {
  LoopFinder().visit(*Prog.Main->Body, {Prog.Main, false});
}

} // namespace holdfast::mini
