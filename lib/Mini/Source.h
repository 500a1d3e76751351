//===- Source.h - A mini source file and its errors -------------*- C++ -*-===//

#ifndef HOLDFAST_MINI_SOURCE_H
#define HOLDFAST_MINI_SOURCE_H

#include "mini/Process.h"
#include "llvm/ADT/Twine.h"
#include "llvm/Support/Error.h"

#include <string>

namespace holdfast::mini {

constexpr size_t MaxSourceBytes = 16 << 20;

/// Whether \p Byte begins a character in UTF-8, and so takes a column.
constexpr bool startsCharacter(char Byte) { return (Byte & 0xc0) != 0x80; }

class Source {
public:
  Source(llvm::StringRef Name, llvm::StringRef Text);
  static llvm::Expected<Source> read(llvm::StringRef Path);

  const std::string &getName() const { return Name; }
  llvm::StringRef getText() const { return Text; }

  /// Makes `file:line:col: error: ...`, followed by the line and a caret.
  llvm::Error error(Position Where, const llvm::Twine &Message) const;

private:
  std::string Name;
  std::string Text;
};

/// An error whose message is a whole diagnostic, its place included.
class SourceError : public llvm::ErrorInfo<SourceError, llvm::StringError> {
public:
  static char ID;
  using ErrorInfo::ErrorInfo;
};

} // namespace holdfast::mini

#endif
