//===- Source.cpp - A mini source file and its errors ---------------------===//

#include "Mini/Source.h"

#include "llvm/ADT/ScopeExit.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace holdfast::mini {

char SourceError::ID;

Source::Source(StringRef Name, StringRef Text) : Name(Name) {
  Text.consume_front("\xef\xbb\xbf");
  this->Text = Text;
}

/// Reads no more than it will accept, as the file may be endless.
static Error readBounded(StringRef Path, std::string &Text) {
  Expected<sys::fs::file_t> File = sys::fs::openNativeFileForRead(Path);
  if (!File)
    return File.takeError();
  scope_exit Close([&] { (void)sys::fs::closeFile(*File); });

  char Chunk[16384];
  while (Text.size() <= MaxSourceBytes) {
    Expected<size_t> Count = sys::fs::readNativeFile(*File, Chunk);
    if (!Count || *Count == 0)
      return Count.takeError();
    Text.append(Chunk, *Count);
  }
  return createStringError("the file is larger than %zu MiB",
                           MaxSourceBytes >> 20);
}

Expected<Source> Source::read(StringRef Path) {
  std::string Text;
  if (Error Failure = readBounded(Path, Text))
    return make_error<SourceError>(
        Path + ": error: " + toString(std::move(Failure)),
        inconvertibleErrorCode());
  return Source(Path, Text);
}

Error Source::error(Position Where, const Twine &Message) const {
  StringRef Rest = Text;
  for (uint32_t Line = 1; Line < Where.Line; ++Line)
    Rest = Rest.split('\n').second;

  // Of a very long line, show only the part around the caret.
  constexpr int64_t Reach = 120;
  std::string Excerpt, Indent;
  int64_t Distance = -int64_t(Where.Column);
  for (char Byte : Rest.split('\n').first.rtrim('\r')) {
    Distance += startsCharacter(Byte);
    if (std::abs(Distance) > Reach)
      continue;
    Excerpt += isASCII(Byte) && !isPrint(Byte) && Byte != '\t' ? '?' : Byte;
    if (Distance < 0 && startsCharacter(Byte))
      Indent += Byte == '\t' ? '\t' : ' ';
  }
  return make_error<SourceError>(formatv("{0}:{1}:{2}: error: {3}\n{4}\n{5}^",
                                         Name, Where.Line, Where.Column,
                                         Message.str(), Excerpt, Indent),
                                 inconvertibleErrorCode());
}

} // namespace holdfast::mini
