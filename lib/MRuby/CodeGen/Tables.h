//===- Tables.h - The words and names that a program ships ----------------===//

#ifndef HOLDFAST_MRUBY_CODEGEN_TABLES_H
#define HOLDFAST_MRUBY_CODEGEN_TABLES_H

#include "llvm/ADT/StringMap.h"
#include <cstring>
#include <vector>

namespace holdfast::mruby {

/// Records of abi.h, one after another.
struct WordTable : std::vector<uint32_t> {
  /// Returns the record's index.
  template <typename T> uint32_t append(const T &Record) {
    size_t Index = size();
    resize(Index + sizeof(T) / sizeof(uint32_t));
    std::memcpy(&(*this)[Index], &Record, sizeof(T));
    return Index;
  }
};

/// The names of an hf_program.
struct NameTable {
  std::string Bytes;
  llvm::StringMap<uint32_t> Offsets;

  uint32_t offsetOf(llvm::StringRef Name) {
    auto [Entry, IsNew] = Offsets.try_emplace(Name, Bytes.size());
    if (IsNew) {
      Bytes += {char(Name.size()), char(Name.size() >> 8)};
      Bytes += Name;
    }
    return Entry->second;
  }
};

} // namespace holdfast::mruby

#endif // HOLDFAST_MRUBY_CODEGEN_TABLES_H
