//===- Parser.h - From text to nested lists ---------------------*- C++ -*-===//

#ifndef HOLDFAST_MINI_PARSER_H
#define HOLDFAST_MINI_PARSER_H

#include "Mini/Source.h"

#include <vector>

namespace holdfast::mini {

/// Bounds the recursion of every later stage.
constexpr unsigned MaxNesting = 10000;

/// A literal, a name or a list, as it was written.
struct Form {
  enum { Literal, Name, List } Kind;
  Position Where;
  Word Value = Nil;
  /// Points into the source.
  llvm::StringRef Text = {};
  std::vector<Form> Items = {};
};

llvm::Expected<std::vector<Form>> parse(const Source &File);

} // namespace holdfast::mini

#endif
