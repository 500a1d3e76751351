//===- Optimizer.h - What mini learns before LLVM sees it -------*- C++ -*-===//
//
// These passes do only what LLVM cannot: they decide which variables need a
// check or a cell, which calls are direct, and which values are references.
//
//===----------------------------------------------------------------------===//

#ifndef HOLDFAST_MINI_OPTIMIZER_H
#define HOLDFAST_MINI_OPTIMIZER_H

#include "Mini/AST.h"

namespace holdfast::mini {

/// Moves each recursive procedure's definition to just before its first
/// possible use, and leaves MayBeUndefined set only where a use could still
/// come first. Sets Variable::Known.
void orderDefinitions(Program &Prog);

/// Computes pure operations on constants, and replaces a variable that only
/// names a constant or another procedure.
void foldConstants(Program &Prog);

/// Turns self tail calls into Jumps, and a local procedure that is entered from
/// one place into a Loop there.
void findLoops(Program &Prog);

/// Narrows the types of variables and results. Sets Procedure::Escapes.
void inferTypes(Program &Prog);

/// Each pass relies on those before it.
inline void optimize(Program &Prog) {
  orderDefinitions(Prog);
  foldConstants(Prog);
  findLoops(Prog);
  inferTypes(Prog);
}

/// Moves the steps of a long top level into procedures. This comes last, and
/// is needed without optimisation too.
void splitTopLevel(Program &Prog);

} // namespace holdfast::mini

#endif
