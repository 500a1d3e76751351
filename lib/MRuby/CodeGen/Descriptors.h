//===- Descriptors.h - The read-only table of a part ----------------------===//
//
// Gathers what the runtime needs to know of sites, frames and exits into one
// table of words, and lays out the caches in the unit. abi.h gives the formats.
//
//===----------------------------------------------------------------------===//

#ifndef HOLDFAST_MRUBY_CODEGEN_DESCRIPTORS_H
#define HOLDFAST_MRUBY_CODEGEN_DESCRIPTORS_H

#include "MRuby/CodeGen/Boxing.h"
#include "MRuby/CodeGen/Parts.h"
#include "MRuby/CodeGen/Tables.h"
#include "llvm/ADT/MapVector.h"
#include <map>

namespace holdfast::mruby {

/// The offset of a packed hf_exit, and the values that must be stored for it.
struct ExitDescriptor {
  uint32_t Offset;
  llvm::SmallVector<Node *> Values;
};

/// The index of a site in the table, and the offset in the unit of its cache.
struct CachedSite {
  uint32_t Index = 0, Cache = 0;
};

class Descriptors {
public:
  /// Caches follow the symbols, so every graph's names must be known first.
  Descriptors(const Program &Prog, Part Graphs, const Structures &Memory);

  const Program &Prog;
  const Part Graphs;
  bool hasFunctionsOf(const Code &C) const {
    return C.Index >= Graphs.front()->Body.Index &&
           C.Index <= Graphs.back()->Body.Index;
  }

  /// Forgets which caches the sites of the last function shared.
  void startFunction();

  uint32_t symbolIndex(llvm::StringRef Name) const {
    return Symbols.find(Name)->second;
  }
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
  /// The offset, which is negative, of the function's hf_slot_cache for a
  /// variable.
  int32_t slotCache(const Node &Address);
  /// The offset in the unit of the hf_link for one of the program's codes.
  uint32_t link(const Code &C);
  ExitDescriptor addExit(const FrameState &State, const Boxing &Values);

  /// Adds the symbols and links, and returns the part's numbers.
  hf_part finish(NameTable &Names);
  llvm::ArrayRef<uint32_t> table() const { return Table; }

private:
  /// A core class's kind, a node or nothing; and the class that is predicted.
  using Receiver = std::pair<int64_t, const ClassInfo *>;
  /// Checks with the same key share a site, which lets LLVM merge them.
  using CheckKey = std::tuple<llvm::StringRef, unsigned, unsigned,
                              llvm::StringRef, hf_lookup, bool, Receiver, Type>;
  /// Those that are all but sure to pass are asked as one group for each class,
  /// so LLVM merges them too.
  struct Check {
    CachedSite Own, Asked;
  };

  CachedSite appendGuard(const MethodGuard &Guard);
  CachedSite joinGroup(CachedSite &First, CachedSite Member);
  template <typename T> uint32_t append(const T &Descriptor) {
    return Table.append(Descriptor);
  }
  uint32_t allocateCache(size_t Size);
  uint32_t addObjects(const FrameState &State,
                      llvm::function_ref<uint32_t(Node *)> Operand);
  hf_point point(Point At) { return {At.PC, frameIndex(*At.In), At.In->Depth}; }

  uint32_t ValueSize;
  WordTable Table;
  std::string PackedExits;
  std::map<WordTable, uint32_t> ObjectLists, PackedContents;
  llvm::MapVector<llvm::StringRef, uint32_t> Symbols;
  llvm::MapVector<const Code *, uint32_t> Links;
  uint32_t CacheSize, SlotCount = 0;

  llvm::DenseMap<const Frame *, uint32_t> Frames;
  llvm::DenseMap<const MethodGuard *, uint32_t> Guards;
  std::map<CheckKey, Check> Checks;
  std::map<Receiver, CachedSite> Groups;
  std::map<std::tuple<const void *, bool, llvm::StringRef>, CachedSite>
      Constants;
  std::map<std::tuple<Op, llvm::StringRef, const ClassInfo *>, int32_t> Slots;
};

} // namespace holdfast::mruby

#endif // HOLDFAST_MRUBY_CODEGEN_DESCRIPTORS_H
