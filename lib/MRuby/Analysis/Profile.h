//===- Profile.h - What a program did when it ran -------------------------===//
//
// A profile only ever chooses what to guard for and what to compile, so no
// profile can change what a program does. docs/profiles.md has its format.
//
//===----------------------------------------------------------------------===//

#ifndef HOLDFAST_MRUBY_ANALYSIS_PROFILE_H
#define HOLDFAST_MRUBY_ANALYSIS_PROFILE_H

#include "MRuby/Analysis/Classes.h"
#include "MRuby/Core/Type.h"
#include "llvm/Support/MemoryBufferRef.h"
#include <map>

namespace holdfast::mruby {

/// The values that were seen in one place.
struct Observation {
  /// type::Object stands for objects of the library's other classes.
  Type Kinds = type::None;
  llvm::SmallVector<const ClassInfo *, 1> Classes;
  /// Some were of classes that the source does not show.
  bool HasOthers = false;

  bool empty() const { return !Kinds && Classes.empty() && !HasOthers; }
};

/// Stays the same when anything but that code changes.
std::string nameInProfile(const Code &C, const Classes &Model);

class Profile {
public:
  Profile(const Program &Prog, const Classes &Model);

  /// How many of a file's codes that ran are in the program, and how many not.
  struct Fit {
    unsigned Found = 0, Changed = 0;
  };
  /// Adds the runs in a file to those that have been read.
  llvm::Expected<Fit> read(llvm::MemoryBufferRef File);

  bool knows(const Code &C) const { return find(C); }
  /// How often an instruction ran, if the profile knows its code.
  std::optional<uint64_t> count(const Code &C, const Instruction &I) const;
  /// Of all instructions.
  uint64_t total() const { return Total; }
  /// These two are null if nothing was seen.
  const Observation *result(const Code &C, const Instruction &I) const;
  const Observation *parameter(const Code &C, unsigned Register) const;
  /// The codes that together did next to none of the work.
  llvm::DenseSet<const Code *> findColdCodes() const;

private:
  struct Record {
    uint64_t Count = 0;
    Observation Results;
  };
  struct Recording {
    /// By offset, and by register.
    std::map<uint32_t, Record> Instructions;
    std::map<uint32_t, Observation> Parameters;
    uint64_t Work = 0;
  };

  const Recording *find(const Code &C) const;
  const ClassInfo *findClass(llvm::StringRef Path) const;
  void addKind(Observation &Seen, llvm::StringRef Name) const;
  bool readFact(llvm::ArrayRef<llvm::StringRef> Words, Recording &Into);

  const Program &Prog;
  const Classes &Model;
  llvm::StringMap<llvm::SmallVector<const Code *, 1>> ByName;
  /// Codes that have one name share one.
  llvm::StringMap<Recording> Recordings;
  llvm::DenseMap<const Code *, const Recording *> RecordingOf;
  uint64_t Total = 0;
};

} // namespace holdfast::mruby

#endif // HOLDFAST_MRUBY_ANALYSIS_PROFILE_H
