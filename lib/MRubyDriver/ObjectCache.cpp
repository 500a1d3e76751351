//===- ObjectCache.cpp - Object files that were compiled before -----------===//

#include "MRubyDriver/ObjectCache.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Bitcode/BitcodeWriter.h"
#include "llvm/Support/BLAKE3.h"
#include "llvm/Support/Caching.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"
#include <dlfcn.h>

using namespace llvm;

namespace holdfast::mruby {

/// LLVM prunes the files whose names start so, and starts an entry's with it.
static constexpr StringLiteral FilePrefix = "llvmcache-";

static std::string hashOf(ArrayRef<StringRef> Pieces) {
  BLAKE3 Hash;
  for (StringRef Piece : Pieces)
    Hash.update(Piece);
  return toHex(Hash.final<20>(), /*LowerCase=*/true);
}

/// Changes with this program and with LLVM's library, which is too large to
/// hash. Empty if either cannot be found.
static std::string identifyCompiler() {
  ErrorOr<std::unique_ptr<MemoryBuffer>> Own =
      MemoryBuffer::getFile(sys::fs::getMainExecutable(
          "mruby-aot", reinterpret_cast<void *>(&identifyCompiler)));
  Dl_info Library;
  sys::fs::file_status Status;
  if (!Own || !dladdr(reinterpret_cast<void *>(&pruneCache), &Library) ||
      sys::fs::status(Library.dli_fname, Status))
    return "";
  return hashOf({(*Own)->getBuffer(),
                 formatv("{0} {1}", Status.getSize(),
                         sys::toTimeT(Status.getLastModificationTime()))
                     .str()});
}

ObjectCache::ObjectCache(const CacheOptions &Where)
    : Where(Where), Compiler(Where.Folder.empty() ? "" : identifyCompiler()) {}

std::string ObjectCache::keyOf(const Module &M,
                               const CompileOptions &Options) const {
  // A field that is added to the options must be added here to compile.
  const auto &[OptLevel, Pipeline, CodeGenLevel, Triple, Roots, NoLower,
               UnsafeNoRoots, UseLLVMShadowStack, Family] = Options;
  SmallString<0> Input;
  raw_svector_ostream OS(Input);
  OS << formatv("{0} {1} {2} {3} {4} {5} {6} {7} {8}\n", OptLevel, Pipeline,
                CodeGenLevel ? int(*CodeGenLevel) : -1, Triple, int(Roots),
                NoLower, UnsafeNoRoots, UseLLVMShadowStack, Family);
  SmallString<0> Bitcode;
  BitcodeWriter Writer(Bitcode);
  Writer.writeModule(M);
  Writer.writeStrtab();
  return hashOf({Compiler, Input, Bitcode});
}

/// An entry starts with the hash of its key and its object, which shows damage.
std::optional<std::string> ObjectCache::find(StringRef Key) const {
  std::unique_ptr<MemoryBuffer> Entry;
  std::optional<FileCache> Cache = expectedToOptional(
      localCache("objects", FilePrefix, Where.Folder,
                 [&](size_t, const Twine &, std::unique_ptr<MemoryBuffer> Hit) {
                   Entry = std::move(Hit);
                 }));
  if (!Cache || !expectedToOptional((*Cache)(0, Key, "")) || !Entry)
    return std::nullopt;
  auto [Check, Object] = Entry->getBuffer().split('\n');
  if (Check == hashOf({Key, Object}))
    return Object.str();
  std::ignore = sys::fs::remove(Where.Folder + "/" + FilePrefix + Key);
  return std::nullopt;
}

void ObjectCache::store(StringRef Key, StringRef Object) const {
  std::optional<FileCache> Cache =
      expectedToOptional(localCache("objects", FilePrefix, Where.Folder));
  AddStreamFn Add =
      Cache ? expectedToOptional((*Cache)(0, Key, "")).value_or(nullptr)
            : nullptr;
  std::unique_ptr<CachedFileStream> Draft =
      Add ? expectedToOptional(Add(0, "")).value_or(nullptr) : nullptr;
  if (!Draft)
    return;
  auto &OS = static_cast<raw_fd_ostream &>(*Draft->OS);
  OS << hashOf({Key, Object}) << '\n' << Object;
  // What a full disk has cut short fails its check.
  OS.flush();
  OS.clear_error();
  consumeError(Draft->commit());
}

Expected<std::string> ObjectCache::compile(Module &M,
                                           const CompileOptions &Options) {
  std::string Key = Compiler.empty() ? "" : keyOf(M, Options);
  if (std::optional<std::string> Known = Key.empty() ? std::nullopt : find(Key))
    return *Known;
  ++Misses;
  SmallString<0> Object;
  raw_svector_ostream OS(Object);
  if (Error E = compileModule(M, Options, OutputKind::Object, OS))
    return E;
  if (!Key.empty())
    store(Key, Object);
  return Object.str().str();
}

void ObjectCache::prune() const {
  if (Misses && !Compiler.empty())
    pruneCache(Where.Folder, Where.Policy);
}

} // namespace holdfast::mruby
