//===- Mapping.h - Memory from the operating system -------------*- C++ -*-===//

#ifndef HOLDFAST_RUNTIME_MINI_MAPPING_H
#define HOLDFAST_RUNTIME_MINI_MAPPING_H

#include "Process.h"

#include <sys/mman.h>
#include <utility>

namespace holdfast::mini {

constexpr size_t KiB = 1024, MiB = 1024 * KiB, GiB = 1024 * MiB;

/// A range of addresses, whose pages cost nothing until they are touched.
class Mapping {
public:
  Mapping() = default;

  /// Fails with `out of memory` if the system refuses.
  explicit Mapping(size_t Bytes) : Bytes(Bytes) {
    if (!Bytes)
      return;
    void *Address = mmap(nullptr, Bytes, PROT_READ | PROT_WRITE,
                         MAP_PRIVATE | MAP_ANON | MAP_NORESERVE, -1, 0);
    if (Address == MAP_FAILED)
      fail(Fault::OutOfMemory);
    Start = static_cast<Word *>(Address);
#ifdef MADV_HUGEPAGE
    // Small pages at both ends keep a small heap or stack small.
    constexpr size_t Margin = 1 * MiB;
    if (Bytes > 2 * Margin)
      madvise(Start + Margin / sizeof(Word), Bytes - 2 * Margin, MADV_HUGEPAGE);
#endif
  }

  Mapping &operator=(Mapping &&Other) noexcept {
    std::swap(Start, Other.Start);
    std::swap(Bytes, Other.Bytes);
    return *this;
  }
  Mapping(Mapping &&Other) noexcept { *this = std::move(Other); }

  ~Mapping() {
    if (Start)
      munmap(Start, Bytes);
  }

  Word *begin() const { return Start; }
  Word *end() const { return Start + Bytes / sizeof(Word); }
  size_t bytes() const { return Bytes; }

private:
  Word *Start = nullptr;
  size_t Bytes = 0;
};

} // namespace holdfast::mini

#endif
