//===- Layout.cpp - Where variables live and how arguments travel ---------===//

#include "Mini/Layout.h"

#include "llvm/ADT/STLExtras.h"

using namespace llvm;

namespace holdfast::mini {

Layout::Layout(const Program &Prog) {
  TailCallers.insert(nullptr);
  visitFunction(*Prog.Main);
  dropStaticCaptures();
  liftCaptures();
  chooseSignatures();
}

void Layout::visitFunction(const Procedure &Proc) {
  FunctionOrder.push_back(&Proc);
  Functions.try_emplace(&Proc);
  TailCallers.unionSets(&Proc, Proc.Escapes ? nullptr : &Proc);
  MaxArguments = std::max(MaxArguments, Proc.Parameters.size());
  visitBody(Proc, Proc, /*IsTail=*/true);
}

void Layout::visitBody(const Procedure &Proc, const Procedure &In,
                       bool IsTail) {
  for (const Variable *Parameter : Proc.Parameters)
    Owners[Parameter] = &In;
  visit(*Proc.Body, In, IsTail);
}

void Layout::visit(const Expr &E, const Procedure &In, bool IsTail) {
  for (const Expr *Step : E.Operands) {
    if (Step->Kind != Expr::Define)
      continue;
    const Variable *Var = Step->Var;
    Owners[Var] = &In;
    if (Var->isProcedureName())
      Functions[Var->Known].Self = Var;
    else if (Var->IsTopLevel)
      Globals.try_emplace(Var, Globals.size());
  }
  for (auto [I, Operand] : enumerate(E.Operands))
    visit(*Operand, In, IsTail && E.isTailOperand(I));

  switch (E.Kind) {
  case Expr::Reference:
  case Expr::Assign:
    return noteUse(*E.Var, In);
  case Expr::Loop:
    return visitBody(*E.Proc, In, IsTail);
  case Expr::Lambda:
    visitFunction(*E.Proc);
    for (const Variable *Var : getCaptures(*E.Proc))
      noteUse(*Var, In);
    return;
  case Expr::Call:
    MaxArguments = std::max(MaxArguments, E.Operands.size() - 1);
    if (IsTail)
      TailCallers.unionSets(&In, E.getKnownCallee());
    return;
  default:
    return;
  }
}

void Layout::noteUse(const Variable &Var, const Procedure &In) {
  FunctionInfo &Info = Functions.at(&In);
  if (Var.IsTopLevel || Owners.at(&Var) == &In || Info.Self == &Var)
    return;
  Info.Captures.insert(&Var);
  Captured.insert(&Var);
}

/// Procedures that capture nothing but one another all have static closures.
void Layout::dropStaticCaptures() {
  DenseMap<const Procedure *, SmallVector<const Procedure *, 2>> Capturers;
  SetVector<const Procedure *> Dynamic;
  for (const Procedure *Proc : FunctionOrder) {
    for (const Variable *Var : getCaptures(*Proc)) {
      if (Var->isProcedureName())
        Capturers[Var->Known].push_back(Proc);
      else
        Dynamic.insert(Proc);
    }
  }
  for (size_t I = 0; I != Dynamic.size(); ++I)
    Dynamic.insert_range(Capturers[Dynamic[I]]);

  for (const Procedure *Proc : FunctionOrder)
    Functions.at(Proc).Captures.remove_if([&](const Variable *Var) {
      return Var->isProcedureName() && !Dynamic.contains(Var->Known);
    });
}

/// A procedure needs no closure if every caller has its captures at hand, and
/// can pass them in registers.
void Layout::liftCaptures() {
  for (const Procedure *Proc : FunctionOrder) {
    const Variable *Self = getSelf(*Proc);
    size_t Count = Proc->Parameters.size() + getCaptures(*Proc).size();
    if (!Self || Proc->Escapes || Captured.contains(Self) ||
        Count >= Signature::MaxRegisters)
      continue;
    Lifted.insert(Proc);
    MaxArguments = std::max(MaxArguments, Count);
  }
}

void Layout::chooseSignatures() {
  Signature &Unknown = Signatures[TailCallers.getLeaderValue(nullptr)];
  Unknown.TakesClosure = true;
  Unknown.Arguments.assign(MaxArguments, TypeSet::Any);
  Unknown.Result = TypeSet::Any;

  for (const Procedure *Proc : FunctionOrder) {
    Signature &Shared = Signatures[TailCallers.getLeaderValue(Proc)];
    Shared.TakesClosure |= needsClosure(*Proc);
    Shared.Result = Shared.Result | Proc->ResultTypes;
    SmallVector<TypeSet> Own;
    for (const Variable *Parameter : Proc->Parameters)
      Own.push_back(Parameter->Types);
    for (const Variable *Var : getLifted(*Proc))
      Own.push_back(getHeldTypes(*Var));
    if (Shared.Arguments.size() < Own.size())
      Shared.Arguments.resize(Own.size(), TypeSet::None);
    for (auto [Types, More] : zip(Shared.Arguments, Own))
      Types = Types | More;
  }
  for (Signature &Shared : make_second_range(Signatures))
    Shared.Arguments.truncate(
        std::min(Shared.Arguments.size(),
                 Signature::MaxRegisters - Shared.TakesClosure));
}

} // namespace holdfast::mini
