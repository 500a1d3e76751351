//===- Heap.cpp - mini's copying collector --------------------------------===//

#include "Heap.h"

#include <algorithm>
#include <unistd.h>

namespace holdfast::mini {

constexpr size_t InitialNurseryBytes = 1 * MiB;
/// Survivors alone do not grow the nursery past this; a deep stack does.
constexpr size_t AmpleNurseryBytes = 16 * MiB;
/// The nursery grows when a collection reads more than this fraction of it.
constexpr size_t NurseryPerByteTraced = 8;
/// The old space may reach this multiple of what survived in it.
constexpr size_t OldGrowthFactor = 2;
/// An old space under this fraction of the nursery is collected every time.
constexpr size_t NurseryPerTrivialOldByte = 32;
/// An emptied semispace up to this size is kept, to save faulting it in again.
constexpr size_t MaxSpareBytes = 32 * MiB;
constexpr size_t InitialRememberedLimit = 32 * KiB;
/// No valid value, and no mapped address.
constexpr Word Poison = 0xdeadbeefdeadbee0;

// A copy in local variables stays in registers, though the stores may alias it.
void Evacuator::forward(Word *Begin, Word *End) {
  Evacuator Local = *this;
  for (Word *Slot = Begin; Slot != End; ++Slot)
    Local.forward(*Slot);
  Free = Local.Free;
}

Word *Evacuator::finish() {
  // Headers look like integers, so the scan need not find where objects start.
  Evacuator Local = *this;
  while (Local.Scanned != Local.Free)
    Local.forward(*Local.Scanned++);
  return Local.Free;
}

static Evacuator::Range getRange(Word *Begin, Word *End) {
  return {reinterpret_cast<Word>(Begin), (End - Begin) * sizeof(Word)};
}

Heap::Heap(Nursery &Young, Options Settings, RootTracer TraceRoots,
           void *Context)
    : Young(Young), Settings(Settings), TraceRoots(TraceRoots),
      Context(Context), RememberedLimit(InitialRememberedLimit) {
  resizeNursery(std::min(InitialNurseryBytes, getMaxNurseryBytes()));
}

size_t Heap::getDefaultMaxBytes() {
  return sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE) / 2;
}

size_t Heap::getMaxNurseryBytes() const {
  return Settings.MaxBytes / 8 & ~(sizeof(Word) - 1);
}

size_t Heap::getMaxOldBytes() const {
  return (Settings.MaxBytes - getMaxNurseryBytes()) / 2;
}

Word *Heap::collectAndAllocate(size_t Words) {
  size_t Bytes = Words * sizeof(Word);
  if (Bytes <= Young.Bytes) {
    collect(/*Major=*/false, /*LargeBytes=*/0);
    if (static_cast<ptrdiff_t>(Words) > YoungSpace.end() - Young.Free)
      Young.Free = Unswept = Young.Start;
    return std::exchange(Young.Free, Young.Free + Words);
  }

  // A large object is born old. The nursery has just been emptied, so nothing
  // that it is initialised with can be young.
  if (Bytes > getMaxOldBytes())
    fail(Fault::OutOfMemory);
  collect(/*Major=*/false, Bytes);
  Totals.BytesAllocated += Bytes;
  return std::exchange(OldFree, OldFree + Words);
}

/// Empties the nursery and leaves room for \p LargeBytes in the old space.
void Heap::collect(bool Major, size_t LargeBytes) {
  auto Began = std::chrono::steady_clock::now();
  size_t CopiedBefore = Totals.BytesCopied;

  // A dead old object keeps the young ones that it points at, which for a
  // queue or a stream is all of them. A major collection does not.
  bool IsTrivial = getOldBytes() < Young.Bytes / NurseryPerTrivialOldByte;
  bool MinorFits = getOldBytes() + getYoungBytes() + LargeBytes <= OldLimit;

  size_t RootBytes = 0;
  if (Settings.Stress) {
    // The minor collection exposes a missing barrier, the major a missing root.
    if (MinorFits)
      collectMinor();
    collectMajor(LargeBytes);
  } else if (Major || IsTrivial || !MinorFits) {
    RootBytes = collectMajor(LargeBytes);
  } else {
    RootBytes = collectMinor();
  }

  // Every collection reads all the roots, so a deep stack must be paid for
  // with allocation in proportion. Time also lets more of the nursery die.
  size_t Copied = Totals.BytesCopied - CopiedBefore;
  size_t Wanted =
      std::max(RootBytes, std::min((RootBytes + Copied) * NurseryPerByteTraced,
                                   AmpleNurseryBytes));
  size_t Doubled = std::min(2 * Young.Bytes, getMaxNurseryBytes());
  if (Wanted > Young.Bytes && Doubled > Young.Bytes)
    resizeNursery(Doubled);

  ++Totals.Collections;
  Totals.Time += std::chrono::steady_clock::now() - Began;
}

size_t Heap::collectMinor() {
  Evacuator Copier(getRange(Unswept, Young.Free), {}, OldFree);
  size_t RootBytes = TraceRoots(Copier, Context);
  for (Word *Field : Remembered)
    Copier.forward(*Field);
  Word *End = Copier.finish();
  Totals.BytesCopied += (End - OldFree) * sizeof(Word);
  OldFree = End;
  emptyNursery();
  return RootBytes;
}

size_t Heap::collectMajor(size_t LargeBytes) {
  auto GetLimit = [&](size_t LiveBytes) {
    return (LiveBytes + Young.Bytes) * OldGrowthFactor + LargeBytes;
  };
  size_t FromBytes = getOldBytes();
  size_t Needed = GetLimit(FromBytes + getYoungBytes());
  if (Spare.bytes() < Needed) {
    Spare = Mapping();
    Spare = Mapping(Needed + std::min(Needed, MaxSpareBytes));
  }

  Evacuator Copier(getRange(Unswept, Young.Free),
                   getRange(Old.begin(), OldFree), Spare.begin());
  size_t RootBytes = TraceRoots(Copier, Context);
  Word *End = Copier.finish();
  if (Settings.Stress)
    std::fill(Old.begin(), OldFree, Poison);
  std::swap(Old, Spare);
  OldFree = End;
  if (FromBytes > MaxSpareBytes)
    Spare = Mapping();

  size_t Live = getOldBytes();
  if (Live + LargeBytes > getMaxOldBytes())
    fail(Fault::OutOfMemory);
  OldLimit = std::min(GetLimit(Live), getMaxOldBytes());
  Totals.BytesCopied += Live;
  Totals.PeakBytes = std::max(Totals.PeakBytes, Young.Bytes + FromBytes + Live);
  emptyNursery();
  return RootBytes;
}

void Heap::emptyNursery() {
  Totals.BytesAllocated += getYoungBytes();
  Remembered.clear();
  // Under stress, allocation carries on, so that stale pointers meet poison.
  if (Settings.Stress)
    std::fill(Unswept, Young.Free, Poison);
  else
    Young.Free = Young.Start;
  Unswept = Young.Free;
}

/// Replaces the nursery, which must be empty.
void Heap::resizeNursery(size_t Bytes) {
  YoungSpace = Mapping(Bytes);
  Young.Start = Young.Free = Unswept = YoungSpace.begin();
  Young.Bytes = Bytes;
  Young.Limit = Settings.Stress ? Young.Start : YoungSpace.end();
}

/// Drops repeated and outdated entries, so that a loop which stores but never
/// allocates runs in bounded space.
void Heap::compactRemembered() {
  // A field that has been seen is disguised as an integer for the moment.
  size_t Kept = 0;
  for (Word *Field : Remembered) {
    if (Young.contains(*Field)) {
      *Field ^= IntegerTag;
      Remembered[Kept++] = Field;
    }
  }
  Remembered.resize(Kept);
  for (Word *Field : Remembered)
    *Field ^= IntegerTag;
  RememberedLimit = std::max(RememberedLimit, 4 * Kept);
}

Heap::Statistics Heap::getStatistics() const {
  Statistics Now = Totals;
  Now.BytesAllocated += getYoungBytes();
  Now.PeakBytes = std::max(Now.PeakBytes, Young.Bytes + getOldBytes());
  return Now;
}

} // namespace holdfast::mini
