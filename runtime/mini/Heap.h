//===- Heap.h - mini's copying collector ------------------------*- C++ -*-===//
//
// Objects are born in a nursery. A minor collection copies its survivors to the
// end of the old space; a major one copies everything that is live to the other
// semispace. Both are Cheney's algorithm, and rewrite each root in place.
//
//===----------------------------------------------------------------------===//

#ifndef HOLDFAST_RUNTIME_MINI_HEAP_H
#define HOLDFAST_RUNTIME_MINI_HEAP_H

#include "Mapping.h"

#include <chrono>
#include <vector>

namespace holdfast::mini {

/// What compiled code reads to allocate and to filter its stores.
struct Nursery {
  Word *Free = nullptr;
  /// An allocation that would end past this must call Heap::allocate.
  Word *Limit = nullptr;
  Word *Start = nullptr;
  size_t Bytes = 0;

  bool contains(Word Value) const {
    return !isInteger(Value) && Value - reinterpret_cast<Word>(Start) < Bytes;
  }
};

/// Copies the objects in two ranges of addresses that the roots reach.
class Evacuator {
public:
  struct Range {
    Word Start = 0;
    size_t Bytes = 0;
    bool contains(Word Address) const { return Address - Start < Bytes; }
  };

  Evacuator(Range Young, Range Old, Word *To)
      : Young(Young), Old(Old), Scanned(To), Free(To) {}

  /// Points \p Slot at the new copy of its object. Immediates, and pointers to
  /// anywhere else, such as code and static closures, stay as they are.
  void forward(Word &Slot) {
    Word Value = Slot;
    if (isInteger(Value) || !(Young.contains(Value) || Old.contains(Value)))
      return;
    Word *From = &getHeader(Value);
    if (Word Header = *From; isInteger(Header)) {
      size_t Fields = getFieldCount(Header);
      *From = reinterpret_cast<Word>(Free) | (Value & TagMask);
      *Free++ = Header;
      // Most objects are too small for memcpy or vectors to pay.
#pragma clang loop vectorize(disable) unroll(disable)
      for (size_t I = 1; I <= Fields; ++I)
        *Free++ = From[I];
    }
    Slot = *From;
  }

  void forward(Word *Begin, Word *End);

  /// Copies all that the forwarded objects reach. Returns the end of the copy.
  Word *finish();

private:
  Range Young, Old;
  Word *Scanned, *Free;
};

class Heap {
public:
  /// Forwards every root, and returns about how many bytes it had to read.
  using RootTracer = size_t (*)(Evacuator &, void *Context);

  struct Options {
    /// The most memory for all the spaces together.
    size_t MaxBytes = getDefaultMaxBytes();
    /// Move every object at every allocation, and poison what is left behind.
    bool Stress = false;
  };

  struct Statistics {
    size_t Collections = 0;
    size_t BytesAllocated = 0;
    size_t BytesCopied = 0;
    size_t PeakBytes = 0;
    std::chrono::steady_clock::duration Time{};
  };

  Heap(Nursery &Young, Options Settings, RootTracer TraceRoots, void *Context);

  /// Returns uninitialised memory, and may collect. The caller fills it in
  /// before the next allocation, and needs no barrier to do so.
  Word *allocate(size_t Bytes) {
    size_t Words = Bytes / sizeof(Word);
    if (static_cast<ptrdiff_t>(Words) > Young.Limit - Young.Free)
      return collectAndAllocate(Words);
    return std::exchange(Young.Free, Young.Free + Words);
  }

  /// Stores into a field of an existing object: the write barrier.
  void store(Word &Field, Word Value) {
    Field = Value;
    if (Young.contains(Value) &&
        !Young.contains(reinterpret_cast<Word>(&Field)))
      remember(Field);
  }

  /// Notes that a field of an old object now points into the nursery.
  void remember(Word &Field) {
    Remembered.push_back(&Field);
    if (Remembered.size() >= RememberedLimit)
      compactRemembered();
  }

  /// Collects the whole heap.
  void collect() { collect(/*Major=*/true, /*LargeBytes=*/0); }

  Statistics getStatistics() const;

private:
  static size_t getDefaultMaxBytes();

  Word *collectAndAllocate(size_t Words);
  void collect(bool Major, size_t LargeBytes);
  size_t collectMinor();
  size_t collectMajor(size_t LargeBytes);
  void emptyNursery();
  void resizeNursery(size_t Bytes);
  void compactRemembered();

  size_t getYoungBytes() const { return (Young.Free - Unswept) * sizeof(Word); }
  size_t getOldBytes() const { return (OldFree - Old.begin()) * sizeof(Word); }
  size_t getMaxNurseryBytes() const;
  size_t getMaxOldBytes() const;

  Nursery &Young;
  Options Settings;
  RootTracer TraceRoots;
  void *Context;

  Mapping YoungSpace;
  /// The first object allocated since the last collection.
  Word *Unswept = nullptr;

  Mapping Old, Spare;
  Word *OldFree = nullptr;
  /// The size to which the old space may grow before a major collection.
  size_t OldLimit = 0;

  std::vector<Word *> Remembered;
  size_t RememberedLimit;

  Statistics Totals;
};

} // namespace holdfast::mini

#endif
