//===- Interpreter.h - Runs a mini program directly -------------*- C++ -*-===//

#ifndef HOLDFAST_MINI_INTERPRETER_H
#define HOLDFAST_MINI_INTERPRETER_H

#include "Mini/AST.h"

namespace holdfast::mini {

/// Runs a program that has not been optimised, and prints its result. A
/// run-time error ends the process, as it does in compiled code.
void interpret(const Program &Prog, const Arguments &Args);

} // namespace holdfast::mini

#endif
