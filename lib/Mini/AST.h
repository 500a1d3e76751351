//===- AST.h - A mini program with its names resolved -----------*- C++ -*-===//
//
// Every name has become a Variable, so scopes have done their job, and a few
// kinds of expression stand for all of the syntax.
//
//===----------------------------------------------------------------------===//

#ifndef HOLDFAST_MINI_AST_H
#define HOLDFAST_MINI_AST_H

#include "Mini/Primitives.h"
#include "llvm/ADT/SmallVector.h"

#include <deque>
#include <string>

namespace holdfast::mini {

struct Expr;
struct Procedure;

struct Variable {
  llvm::StringRef Name;
  /// The procedure in whose text it is bound, and its number there.
  Procedure *Binder = nullptr;
  unsigned Index = 0;
  bool IsTopLevel = false;
  /// Whether a `set!` names it.
  bool IsAssigned = false;
  /// Whether it may be used before its definition has run. If so, it comes
  /// into being at the start of its Block.
  bool MayBeUndefined = false;

  /// Found by the optimiser: the only procedure that it ever holds, if any.
  Procedure *Known = nullptr;
  TypeSet Types = TypeSet::Any;

  bool isMutable() const { return IsAssigned || MayBeUndefined; }
  /// Whether it stands for one closure of Known wherever it is used.
  bool isProcedureName() const { return Known && !isMutable(); }
};

struct Procedure {
  llvm::StringRef Name;
  /// The number of procedures around it.
  unsigned Depth = 0;
  /// How many variables it binds. Its parameters are the first.
  unsigned VariableCount = 0;
  llvm::SmallVector<Variable *, 4> Parameters;
  Expr *Body = nullptr;
  /// Whether it is the top level or a part of it, and so runs once.
  bool IsTopLevel = false;

  /// Found by the optimiser: whether it may have callers that do not know it,
  /// and what it returns.
  bool Escapes = true;
  TypeSet ResultTypes = TypeSet::Any;
};

struct Expr {
  enum ExprKind : uint8_t {
    /// The immediate Value.
    Constant,
    /// Reads Var.
    Reference,
    /// Gives Var its first value, the operand. Stands directly in a Block.
    Define,
    /// Sets Var to the operand.
    Assign,
    /// Evaluates the operands in turn, and gives the last.
    Block,
    /// The operands are pairs of a test and a result, and then the default.
    Cond,
    /// Gives the first operand that is not #f, or else the last.
    Or,
    /// Makes a closure of Proc.
    Lambda,
    /// Calls the first operand with the rest.
    Call,
    /// Applies Op to the operands.
    Operation,

    // Only the optimiser makes these two.

    /// Runs Proc in place, with the operands as its arguments.
    Loop,
    /// Starts Proc again with new arguments, from a tail position inside it.
    Jump,
  };

  ExprKind Kind;
  Position Where;
  llvm::SmallVector<Expr *, 2> Operands;
  union {
    Word Value;
    Variable *Var;
    Procedure *Proc;
    Primitive Op;
  };

  /// Whether the value of operand \p I is this expression's own, with nothing
  /// left to do afterwards.
  bool isTailOperand(size_t I) const {
    bool IsLast = I + 1 == Operands.size();
    return Kind == Cond ? IsLast || I % 2 == 1
                        : IsLast && (Kind == Block || Kind == Or);
  }

  void becomeConstant(Word Immediate) {
    Kind = Constant;
    Value = Immediate;
    Operands.clear();
  }

  /// Whether the text of Proc stands here.
  bool hasBody() const { return Kind == Lambda || Kind == Loop; }

  /// The procedure that a Call is known to enter, with the right arguments.
  Procedure *getKnownCallee() const {
    Procedure *Callee =
        Operands[0]->Kind == Reference ? Operands[0]->Var->Known : nullptr;
    bool Fits = Callee && Callee->Parameters.size() == Operands.size() - 1;
    return Fits ? Callee : nullptr;
  }
};

/// Owns the tree. Names point into the Source, which must outlive it.
struct Program {
  std::string SourceName;
  /// The top level, as a procedure.
  Procedure *Main = nullptr;

  std::deque<Variable> Variables;
  std::deque<Procedure> Procedures;
  std::deque<Expr> Exprs;

  Expr *make(Expr::ExprKind Kind, Position Where,
             llvm::ArrayRef<Expr *> Operands = {}) {
    return &Exprs.emplace_back(
        Expr{Kind, Where, llvm::SmallVector<Expr *, 2>(Operands), {}});
  }
};

} // namespace holdfast::mini

#endif
