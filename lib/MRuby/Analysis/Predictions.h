//===- Predictions.h - What values a program is likely to have where ------===//
//
// Adds to a profile, or stands in for one. Values are followed through calls,
// variables and containers over the whole program, merging all callers and all
// times. The result need not be sound: compiled code guards whatever it
// assumes.
//
//===----------------------------------------------------------------------===//

#ifndef HOLDFAST_MRUBY_ANALYSIS_PREDICTIONS_H
#define HOLDFAST_MRUBY_ANALYSIS_PREDICTIONS_H

#include "MRuby/Analysis/Profile.h"
#include "MRuby/Core/Type.h"
#include "llvm/ADT/DenseSet.h"
#include <map>

namespace holdfast::mruby {

struct AbstractObject;

struct Prediction {
  /// type::Object stands for objects of the library's other classes.
  Type Kinds = type::None;
  /// The value may also come from somewhere that is not followed.
  bool IsUnknown = false;
  /// In order of creation.
  llvm::SmallVector<AbstractObject *, 2> Objects = {};
  /// It comes from a profile.
  bool IsObserved = false;

  static Prediction unknown() { return {type::None, true}; }
  static Prediction of(AbstractObject &T);
  bool empty() const { return !Kinds && !IsUnknown && Objects.empty(); }
  /// The part that has been followed.
  Prediction known() const { return {Kinds, false, Objects, IsObserved}; }
  /// Returns whether this grew.
  bool add(const Prediction &Other);
};

/// A place that holds values, and the ireps that have read it.
struct Cell {
  Prediction Value;
  llvm::SmallVector<const Code *, 2> Readers;
};

/// The objects of one class, or those made at one place.
struct AbstractObject {
  unsigned Id;
  /// An Array, Hash, Range or Proc; or None, for instances of Class. A class is
  /// the instance of its singleton.
  Type Kind;
  const ClassInfo *Class = nullptr;
  const Code *Closure = nullptr;
  Cell Elements = {}, Keys = {};
  /// An Array literal's elements one by one, and what is stored in it later.
  std::vector<Cell> Positions = {};
  Cell Stored = {};
};

/// The methods that a send may reach.
struct Dispatch {
  llvm::SmallVector<const MethodInfo *, 2> Methods;
  /// There may be others.
  bool IsOpen = false;

  bool isAllCore() const {
    return llvm::all_of(Methods, [](const MethodInfo *M) { return M->IsCore; });
  }
};

class Predictions {
public:
  /// \p IsHosted says that unseen code may call the program's methods.
  Predictions(const Program &Prog, const Classes &Model, const Profile &Seen,
              bool IsHosted);

  const Classes &classes() const { return Model; }
  const Profile &profile() const { return Seen; }
  /// The value that an instruction leaves in its first operand.
  const Prediction &result(const Code &C, const Instruction &I) const;
  /// A register at the start of a loop's header, or of the first block, where
  /// Enter has already done its work.
  const Prediction &atBlock(const Code &C, unsigned Block,
                            unsigned Register) const;
  /// Whatever a register that a block captures ever holds.
  const Prediction &captured(const Code &C, unsigned Register) const;
  /// One of the library's classes, as a value.
  const Prediction &classObject(const ClassInfo &Class) const;
  /// Whatever has the methods of a class or module.
  const Prediction &instancesOf(const ClassInfo &Class) const;

  Dispatch dispatch(const Prediction &Receiver, llvm::StringRef Name) const;
  /// Whether an object may well lack the ivar when \p Storer assigns it.
  bool mayAddIvar(const Code &Storer, llvm::StringRef Ivar) const;
  bool mayAddIvar(const ClassInfo &Owner, llvm::StringRef Ivar) const;
  /// Whether they are all plain objects, with few enough ivars for a shape.
  bool areSmallAndPlain(const Prediction &Objects) const;

  bool usesFloats() const { return UsesFloats; }
  /// Whether the class that \p C is written in does.
  bool usesFloats(const Code &C) const {
    return ScopesWithFloats.contains(&Model.scopeOf(C));
  }
  bool isHosted() const { return IsHosted; }
  /// Whether a number's operator in \p C may well meet an object of the
  /// library's or a host's. Only an open frame can go on after calling a host.
  bool usesOtherNumbers(const Code &C) const {
    return UsesOtherNumbers || (IsHosted && C.IsOpen);
  }

private:
  friend class Inference;

  struct CodeFacts {
    std::vector<Prediction> Results, Captured;
    std::vector<std::vector<Prediction>> BlockEntries;
  };

  void findInitializers(const Program &Prog);
  void findAssignedIvars(const Program &Prog);

  const Classes &Model;
  const Profile &Seen;
  bool IsHosted;
  bool UsesFloats = false, UsesOtherNumbers = false, SkipsInitialize;
  std::deque<AbstractObject> Objects;
  llvm::DenseMap<const Code *, CodeFacts> Facts;
  std::map<const ClassInfo *, Prediction> ClassObjects, Instances;
  llvm::DenseSet<const ClassInfo *> ScopesWithFloats;
  /// The methods that run as part of an initialize, and the ivars they assign.
  llvm::DenseSet<const Code *> Initializers;
  llvm::DenseSet<std::pair<const ClassInfo *, llvm::StringRef>>
      InitializedIvars;
  /// The ivars that each class's own methods assign.
  llvm::DenseMap<const ClassInfo *, llvm::StringSet<>> AssignedIvars;
};

} // namespace holdfast::mruby

#endif // HOLDFAST_MRUBY_ANALYSIS_PREDICTIONS_H
