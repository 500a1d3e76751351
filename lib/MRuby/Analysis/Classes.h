//===- Classes.h - The classes and methods that a program defines ---------===//
//
// Read from the program's class bodies, without running it. Ruby can change any
// of this at run time, so it only ever chooses what to guard for.
//
//===----------------------------------------------------------------------===//

#ifndef HOLDFAST_MRUBY_ANALYSIS_CLASSES_H
#define HOLDFAST_MRUBY_ANALYSIS_CLASSES_H

#include "MRuby/Analysis/Program.h"

namespace holdfast::mruby {

struct ClassInfo;

struct MethodInfo {
  enum Kind { Ruby, Function, Reader, Writer, MemberReader, MemberWriter } Kind;
  const ClassInfo *Owner;
  const Code *Body = nullptr;
  /// An accessor's ivar, or its member's name and index.
  llvm::StringRef Variable = {};
  unsigned Member = 0;
  /// It replaces another method of the program's, so either may be called.
  bool IsRedefinition = false;
  bool IsCore = false;
  bool IsProtected = false;

  bool isMember() const { return Kind == MemberReader || Kind == MemberWriter; }
  bool writes() const { return Kind == Writer || Kind == MemberWriter; }
};

struct ClassInfo {
  std::string Name;
  bool IsModule = false, IsCore = false;
  ClassInfo *Super = nullptr;
  /// A singleton class is attached to its class, and the other way round.
  ClassInfo *Singleton = nullptr, *Attached = nullptr;
  /// The class or module in whose body this one is defined.
  ClassInfo *Outer = nullptr;
  /// The modules searched before it and after it, in order.
  llvm::SmallVector<ClassInfo *, 1> Prepended, Included;
  /// Those that name it as their superclass or mix it in.
  llvm::SmallVector<ClassInfo *, 2> Heirs;
  llvm::StringMap<MethodInfo *> Methods;
  llvm::StringMap<ClassInfo *> Constants;
  /// Its body has called `protected` for the methods that follow.
  bool DefinesProtected = false;
  /// A Struct's.
  llvm::SmallVector<llvm::StringRef, 0> Members;

  /// The method that an instance has, or the one after that of \p Above.
  const MethodInfo *lookup(llvm::StringRef Name,
                           const ClassInfo *Above = nullptr) const;
  /// The nearest ancestor that is the library's.
  const ClassInfo &coreAncestor() const;
};

class Classes {
public:
  /// \p Methods is the program of the library's own methods.
  Classes(const Library &Lib, const Program &Methods, const Program &Prog);

  const std::deque<ClassInfo> &all() const { return AllClasses; }
  /// One of the library's classes, or null.
  const ClassInfo *core(llvm::StringRef Name) const {
    return Core.lookup(Name);
  }
  /// The class of the top level's self.
  const ClassInfo &main() const { return *Main; }
  /// The class that a method is defined in, or whose body this is, or null.
  const ClassInfo *ownerOf(const Code &C) const { return Owners.lookup(&C); }
  /// The class in whose body \p C is written.
  const ClassInfo &scopeOf(const Code &C) const;
  /// The class that a constant names in a scope, or null.
  const ClassInfo *findClass(const ClassInfo &Scope,
                             llvm::StringRef Name) const;
  /// The program's methods with this name.
  llvm::ArrayRef<const MethodInfo *> named(llvm::StringRef Name) const;
  bool libraryDefines(llvm::StringRef Name) const {
    return CoreNames.count(Name);
  }
  /// The program defines or removes the name somewhere that is not followed.
  bool isDefinedDynamically(llvm::StringRef Name) const {
    return DefinedDynamically.count(Name);
  }

private:
  friend class BodyScanner;

  ClassInfo &addClass(llvm::StringRef Name, ClassInfo *Super);
  void addLibrary(const Library &Lib, const Program &Methods);
  void define(ClassInfo &Owner, llvm::StringRef Name, MethodInfo Method);

  std::deque<ClassInfo> AllClasses;
  std::deque<MethodInfo> AllMethods;
  llvm::StringMap<ClassInfo *> Core;
  ClassInfo *Object = nullptr, *Main = nullptr;
  llvm::DenseMap<const Code *, ClassInfo *> Owners;
  llvm::StringMap<llvm::SmallVector<const MethodInfo *, 1>> ByName;
  llvm::SmallPtrSet<const MethodInfo *, 2> RunningHooks;
  llvm::StringSet<> CoreNames, DefinedDynamically, IvarNames;
};

} // namespace holdfast::mruby

#endif // HOLDFAST_MRUBY_ANALYSIS_CLASSES_H
