//===- Files.cpp - JSON files and temporary files -------------------------===//

#include "Files.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Signals.h"

using namespace llvm;

namespace holdfast::mrubyapi {

Expected<json::Value> readJSON(StringRef Path) {
  auto File = MemoryBuffer::getFile(Path);
  if (!File)
    return createFileError(Path, File.getError());
  StringRef Text = (*File)->getBuffer();
  Text.consume_front(ByteOrderMark);
  Expected<json::Value> Document = json::parse(Text);
  if (!Document)
    return createFileError(Path, Document.takeError());
  return Document;
}

Error TemporaryFile::create(StringRef Suffix) {
  if (std::error_code Failure =
          sys::fs::createTemporaryFile("mruby-roots", Suffix, Path))
    return createStringError(Failure, "cannot make a temporary file: " +
                                          Failure.message());
  Remover.setFile(Path);
  sys::RemoveFileOnSignal(Path);
  return Error::success();
}

} // namespace holdfast::mrubyapi
