//===- ObjectCache.h - Object files that were compiled before -------------===//
//
// An entry is found by the hash of all that goes into it: the module, the
// options and the compiler. So none is ever stale. The cache only saves time,
// and whatever goes wrong with it counts as a miss.
//
//===----------------------------------------------------------------------===//

#ifndef HOLDFAST_MRUBYDRIVER_OBJECTCACHE_H
#define HOLDFAST_MRUBYDRIVER_OBJECTCACHE_H

#include "Driver/Compile.h"
#include "llvm/Support/CachePruning.h"
#include <atomic>

namespace holdfast::mruby {

struct CacheOptions {
  /// If this is empty, nothing is cached.
  std::string Folder;
  llvm::CachePruningPolicy Policy;
};

class ObjectCache {
public:
  explicit ObjectCache(const CacheOptions &Where);

  /// The object file that \c compileModule makes. Threads may call this at
  /// once.
  llvm::Expected<std::string> compile(llvm::Module &M,
                                      const CompileOptions &Options);
  /// How many modules were not found.
  size_t misses() const { return Misses; }
  /// Removes the entries that the policy has no room for.
  void prune() const;

private:
  std::string keyOf(const llvm::Module &M, const CompileOptions &Options) const;
  std::optional<std::string> find(llvm::StringRef Key) const;
  void store(llvm::StringRef Key, llvm::StringRef Object) const;

  const CacheOptions &Where;
  /// Empty if nothing is cached.
  std::string Compiler;
  std::atomic<size_t> Misses = 0;
};

} // namespace holdfast::mruby

#endif // HOLDFAST_MRUBYDRIVER_OBJECTCACHE_H
