//===- Layout.h - Where variables live and how arguments travel -*- C++ -*-===//

#ifndef HOLDFAST_MINI_LAYOUT_H
#define HOLDFAST_MINI_LAYOUT_H

#include "Mini/AST.h"
#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/EquivalenceClasses.h"
#include "llvm/ADT/SetVector.h"

namespace holdfast::mini {

/// What a function takes in registers, and gives back. Further arguments go
/// through a buffer that the callee reads before it can allocate, so no call
/// uses the machine stack and any call can be a jump.
struct Signature {
  static constexpr size_t MaxRegisters = 6;

  /// Whether the callee's closure comes before the arguments.
  bool TakesClosure = false;
  llvm::SmallVector<TypeSet, MaxRegisters> Arguments;
  TypeSet Result = TypeSet::None;
};

class Layout {
public:
  explicit Layout(const Program &Prog);

  /// The variables that \p Proc takes from the functions around it.
  llvm::ArrayRef<const Variable *> getCaptures(const Procedure &Proc) const {
    return Functions.at(&Proc).Captures.getArrayRef();
  }
  /// The captures that \p Proc's callers pass after its arguments: all or none.
  llvm::ArrayRef<const Variable *> getLifted(const Procedure &Proc) const {
    return getCaptures(Proc).take_front(Lifted.contains(&Proc) ? SIZE_MAX : 0);
  }
  /// Whether \p Proc finds its captures in a closure on the heap. If not, its
  /// one closure is static data.
  bool needsClosure(const Procedure &Proc) const {
    return !getCaptures(Proc).empty() && !Lifted.contains(&Proc);
  }
  /// The variable by which \p Proc names its own closure, if any.
  const Variable *getSelf(const Procedure &Proc) const {
    return Functions.at(&Proc).Self;
  }

  /// Whether \p Var names a static closure, and so needs no storage.
  bool isStatic(const Variable &Var) const {
    return Var.isProcedureName() && !needsClosure(*Var.Known);
  }
  bool needsCell(const Variable &Var) const {
    return Var.isMutable() && Captured.contains(&Var);
  }
  /// What a local or a capture holds for \p Var: its cell, or else its value.
  TypeSet getHeldTypes(const Variable &Var) const {
    return needsCell(Var) ? TypeSet::Record : Var.Types;
  }

  /// The top-level variables that need storage are numbered from 0.
  unsigned getGlobalIndex(const Variable &Var) const {
    return Globals.at(&Var);
  }
  size_t getGlobalCount() const { return Globals.size(); }

  /// The signature of \p Proc, or for null, that of an unknown procedure.
  const Signature &getSignature(const Procedure *Proc) const {
    return Signatures.at(TailCallers.getLeaderValue(Proc));
  }
  /// The most arguments that any call passes or procedure takes.
  size_t getMaxArguments() const { return MaxArguments; }

private:
  struct FunctionInfo {
    llvm::SmallSetVector<const Variable *, 4> Captures;
    const Variable *Self = nullptr;
  };

  void visit(const Expr &E, const Procedure &In, bool IsTail);
  void visitBody(const Procedure &Proc, const Procedure &In, bool IsTail);
  void visitFunction(const Procedure &Proc);
  void noteUse(const Variable &Var, const Procedure &In);
  void dropStaticCaptures();
  void liftCaptures();
  void chooseSignatures();

  /// The procedures that become functions: Main, and every Lambda's.
  llvm::SmallVector<const Procedure *> FunctionOrder;
  llvm::DenseMap<const Procedure *, FunctionInfo> Functions;
  /// The function that binds each variable, in its own text or in a Loop's.
  llvm::DenseMap<const Variable *, const Procedure *> Owners;
  llvm::DenseSet<const Variable *> Captured;
  llvm::DenseSet<const Procedure *> Lifted;
  llvm::DenseMap<const Variable *, unsigned> Globals;

  /// LLVM guarantees a tail call only between equal signatures, so functions
  /// that make such calls to one another share theirs.
  llvm::EquivalenceClasses<const Procedure *> TailCallers;
  llvm::DenseMap<const Procedure *, Signature> Signatures;
  size_t MaxArguments = 0;
};

} // namespace holdfast::mini

#endif
