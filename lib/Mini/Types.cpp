//===- Types.cpp - Inferring the types of variables and results -----------===//
//
// Types flow along definitions, assignments, and the arguments and results of
// known calls. A record's field and an unknown call may give anything. A known
// type saves a check; a known immediate is not a reference, and needs no root.
//
//===----------------------------------------------------------------------===//

#include "Mini/Optimizer.h"

#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/STLExtras.h"

using namespace llvm;

namespace holdfast::mini {
namespace {

class TypeInference {
public:
  /// Makes the value of \p E flow into \p Sink.
  void visit(const Expr &E, TypeSet &Sink) {
    switch (E.Kind) {
    case Expr::Constant:
      return add(getType(E.Value), Sink);
    case Expr::Reference:
      if (E.Var->Known)
        escape(*E.Var->Known);
      return connect(E.Var->Types, Sink);
    case Expr::Define:
    case Expr::Assign:
      if (E.Var->Known)
        visitProcedure(*E.Var->Known, E.Var->Types);
      else
        visit(*E.Operands[0], E.Var->Types);
      return add(TypeSet::Nil, Sink);
    case Expr::Block:
    case Expr::Cond:
    case Expr::Or:
      for (auto [I, Operand] : enumerate(E.Operands))
        visit(*Operand,
              E.Kind == Expr::Or || E.isTailOperand(I) ? Sink : Unused);
      return;
    case Expr::Lambda:
      escape(*E.Proc);
      return visitProcedure(*E.Proc, Sink);
    case Expr::Call:
      if (Procedure *Callee = E.getKnownCallee()) {
        pass(ArrayRef(E.Operands).drop_front(), *Callee);
        return connect(Callee->ResultTypes, Sink);
      }
      return visitOpaque(E, TypeSet::Any, Sink);
    case Expr::Operation:
      return visitOpaque(E, getInfo(E.Op).Result, Sink);
    case Expr::Loop:
      pass(E.Operands, *E.Proc);
      return visit(*E.Proc->Body, Sink);
    case Expr::Jump:
      return pass(E.Operands, *E.Proc);
    }
  }

private:
  void visitProcedure(Procedure &Proc, TypeSet &Sink) {
    add(TypeSet::Closure, Sink);
    visit(*Proc.Body, Proc.ResultTypes);
  }

  void visitOpaque(const Expr &E, TypeSet Result, TypeSet &Sink) {
    for (const Expr *Operand : E.Operands)
      visit(*Operand, Unused);
    add(Result, Sink);
  }

  void pass(ArrayRef<Expr *> Arguments, Procedure &Callee) {
    for (auto [Argument, Parameter] : zip_equal(Arguments, Callee.Parameters))
      visit(*Argument, Parameter->Types);
  }

  void escape(Procedure &Proc) {
    if (!std::exchange(Proc.Escapes, true))
      for (Variable *Parameter : Proc.Parameters)
        add(TypeSet::Any, Parameter->Types);
  }

  void connect(TypeSet &From, TypeSet &To) {
    Successors[&From].push_back(&To);
    add(From, To);
  }

  /// A set grows at most five times, so all the calls take linear time.
  void add(TypeSet Types, TypeSet &Sink) {
    SmallVector<TypeSet *> Worklist = {&Sink};
    while (!Worklist.empty()) {
      TypeSet *Set = Worklist.pop_back_val();
      if (isSubset(Types, *Set))
        continue;
      *Set = *Set | Types;
      append_range(Worklist, Successors[Set]);
    }
  }

  DenseMap<TypeSet *, SmallVector<TypeSet *, 2>> Successors;
  TypeSet Unused = TypeSet::Any;
};

} // namespace

void inferTypes(Program &Prog) {
  for (Variable &Var : Prog.Variables)
    Var.Types = TypeSet::None;
  for (Procedure &Proc : Prog.Procedures) {
    Proc.ResultTypes = TypeSet::None;
    Proc.Escapes = false;
  }
  TypeInference().visit(*Prog.Main->Body, Prog.Main->ResultTypes);
}

} // namespace holdfast::mini
