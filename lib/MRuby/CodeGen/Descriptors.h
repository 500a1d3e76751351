//===- Descriptors.h - The read-only tables of a compiled program ---------===//
//
// Gathers what the runtime needs to know of sites, frames and exits into one
// table of words, and lays out the caches in the unit. abi.h gives the formats.
//
//===----------------------------------------------------------------------===//

#ifndef HOLDFAST_MRUBY_CODEGEN_DESCRIPTORS_H
#define HOLDFAST_MRUBY_CODEGEN_DESCRIPTORS_H

#include "MRuby/CodeGen/Boxing.h"
#include <map>

namespace holdfast::mruby {

/// An hf_exit in the table, and the values that must be passed with it.
struct ExitDescriptor {
  uint32_t Index;
  llvm::SmallVector<Node *> Values;
};

/// The index of a site in the table, and the offset in the unit of its cache.
struct CachedSite {
  uint32_t Index = 0, Cache = 0;
};

class Descriptors {
public:
  /// Caches follow the symbols, so every graph's names must be known first.
  Descriptors(llvm::ArrayRef<std::unique_ptr<Graph>> Graphs,
              const Structures &Memory);

  /// Forgets which caches the sites of the last function shared.
  void startFunction();

  uint32_t symbolIndex(llvm::StringRef Name) const { return Symbols.at(Name); }
  /// The offset in the unit of a symbol, as a value.
  uint32_t symbolOffset(llvm::StringRef Name) const;
  uint32_t symbolsEnd() const {
    return sizeof(hf_unit) + ValueSize * Symbols.size();
  }

  // Each of these returns the index in the table of its record.
  uint32_t addPoint(Point At);
  uint32_t addCall(const CallSite &Site);
  CachedSite addGuard(const MethodGuard &Guard, const Node &Class);
  CachedSite addConstant(const Node &Lookup);
  uint32_t addAllocation(const AllocationSite &Site);
  std::pair<uint32_t, hf_fields> addFields(const Node &Allocation);
  uint32_t addRoom(const Graph &G);
  /// The index of an hf_frame, or 0 for the function's own.
  uint32_t frameIndex(const Frame &F);

  /// The offset in the unit of the hf_cache that a CheckMethod was given.
  uint32_t guardCache(const MethodGuard *Guard) const {
    return Guards.lookup(Guard);
  }
  /// The offset, which is negative, of the function's hf_slot_cache for a name.
  int32_t slotCache(llvm::StringRef Name);
  ExitDescriptor addExit(const FrameState &State, const Boxing &Values);

  /// Adds the codes and files, and returns the program's numbers. \p Hashes is
  /// for the core's methods; \p ParsedNames has `probe names` of each file.
  hf_program finish(const Program &Prog, llvm::ArrayRef<uint32_t> Hashes,
                    llvm::ArrayRef<std::string> ParsedNames);
  llvm::ArrayRef<uint32_t> table() const { return Table; }
  llvm::StringRef names() const { return Names; }

private:
  /// Checks with the same key share a site, which lets LLVM merge them.
  using CheckKey = std::tuple<llvm::StringRef, unsigned, unsigned,
                              llvm::StringRef, hf_lookup, int64_t>;

  template <typename T> uint32_t append(const T &Descriptor);
  void addSymbol(llvm::StringRef Name);
  uint32_t allocateCache(size_t Size);
  hf_point point(Point At) { return {At.PC, frameIndex(*At.In), At.In->Depth}; }

  uint32_t ValueSize;
  std::vector<uint32_t> Table;
  std::string Names;
  llvm::StringMap<uint32_t> Symbols;
  std::vector<uint32_t> NameOffsets;
  uint32_t CacheSize, SlotCount = 0;

  llvm::DenseMap<const Frame *, uint32_t> Frames;
  llvm::DenseMap<const MethodGuard *, uint32_t> Guards;
  std::map<CheckKey, CachedSite> ProgramChecks, FunctionChecks;
  std::map<std::tuple<const void *, bool, llvm::StringRef>, CachedSite>
      Constants;
  llvm::StringMap<int32_t> Slots;
};

} // namespace holdfast::mruby

#endif // HOLDFAST_MRUBY_CODEGEN_DESCRIPTORS_H
