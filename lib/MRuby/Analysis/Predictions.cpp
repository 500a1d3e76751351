//===- Predictions.cpp - Questions about predicted values -----------------===//

#include "MRuby/Analysis/Predictions.h"
#include "MRuby/Analysis/Inference.h"
#include "llvm/ADT/SetVector.h"

using namespace llvm;

namespace holdfast::mruby {

static const Prediction Unknown = Prediction::unknown();

Prediction Prediction::of(AbstractObject &T) { return {T.Kind, false, {&T}}; }

bool Prediction::add(const Prediction &Other) {
  // Beyond this a set says little, and would make the analysis quadratic.
  const size_t MostObjects = 48;
  bool Grew =
      !type::isSubset(Other.Kinds, Kinds) || (Other.IsUnknown && !IsUnknown);
  Kinds |= Other.Kinds;
  IsUnknown |= Other.IsUnknown;
  for (AbstractObject *T : Other.Objects) {
    auto *Place = partition_point(
        Objects, [&](AbstractObject *U) { return U->Id < T->Id; });
    if (Place != Objects.end() && *Place == T)
      continue;
    if (Objects.size() == MostObjects)
      return !std::exchange(IsUnknown, true) || Grew;
    Objects.insert(Place, T);
    Grew = true;
  }
  return Grew;
}

static bool namesFloats(const Code &C) {
  return is_contained(C.Source.Symbols, "to_f") ||
         is_contained(C.Source.Symbols, "Math") ||
         any_of(C.Source.Literals,
                [](const Literal &L) { return L.Kind == Literal::Float; });
}

Predictions::Predictions(const Program &Prog, const Classes &Model,
                         const Profile &Seen, bool IsHosted)
    : Model(Model), Seen(Seen), IsHosted(IsHosted),
      SkipsInitialize(Prog.mentions("allocate")) {
  UsesOtherNumbers =
      Prog.isCore() ||
      any_of(ArrayRef<StringRef>{"Time", "Rational", "Complex", "to_r", "to_c",
                                 "quo"},
             [&](StringRef Name) { return Prog.mentions(Name); });
  for (const Code &C : Prog.codes())
    if (!Prog.isCore() && namesFloats(C))
      ScopesWithFloats.insert(&Model.scopeOf(C));
  UsesFloats = IsHosted || !ScopesWithFloats.empty();
  Inference(*this, Prog).run();
  findInitializers(Prog);
  findAssignedIvars(Prog);
}

const Prediction &Predictions::result(const Code &C,
                                      const Instruction &I) const {
  auto Found = Facts.find(&C);
  if (Found == Facts.end())
    return Unknown;
  const Prediction &Result =
      Found->second.Results[&I - C.Source.Instructions.data()];
  return Result.empty() ? Unknown : Result;
}

const Prediction &Predictions::atBlock(const Code &C, unsigned Block,
                                       unsigned Register) const {
  auto Found = Facts.find(&C);
  if (Found == Facts.end())
    return Unknown;
  ArrayRef<Prediction> Registers = Found->second.BlockEntries[Block];
  return Register >= Registers.size() || Registers[Register].empty()
             ? Unknown
             : Registers[Register];
}

const Prediction &Predictions::captured(const Code &C,
                                        unsigned Register) const {
  const Prediction &Result = Facts.find(&C)->second.Captured[Register];
  return Result.empty() ? Unknown : Result;
}

const Prediction &Predictions::classObject(const ClassInfo &Class) const {
  return ClassObjects.at(&Class);
}

const Prediction &Predictions::instancesOf(const ClassInfo &Class) const {
  auto Found = Instances.find(&Class);
  return Found == Instances.end() ? Unknown : Found->second;
}

/// A class that lacks the method is taken never to be sent it.
Dispatch Predictions::dispatch(const Prediction &Receiver,
                               StringRef Name) const {
  Dispatch Result;
  auto Add = [&](const MethodInfo *Method) {
    if (!Method || is_contained(Result.Methods, Method))
      return;
    Result.Methods.push_back(Method);
    Result.IsOpen |= Method->IsRedefinition;
  };
  for (Type Left = Receiver.Kinds & ~type::Object; Left; Left &= Left - 1)
    Add(Model.core(type::className(Left))->lookup(Name));
  for (const AbstractObject *T : Receiver.Objects)
    if (T->Class) {
      const MethodInfo *Method = T->Class->lookup(Name),
                       *Missing = T->Class->lookup("method_missing");
      Add(Method);
      Result.IsOpen |= !Method && Missing && !Missing->IsCore;
    }
  if (Receiver.IsUnknown)
    for (const MethodInfo *Method : Model.named(Name))
      Add(Method);
  bool MayBeLibrary = Receiver.IsUnknown || (Receiver.Kinds & type::Object);
  Result.IsOpen |= Model.isDefinedDynamically(Name) ||
                   (MayBeLibrary && Model.libraryDefines(Name));
  return Result;
}

void Predictions::findInitializers(const Program &Prog) {
  for (const Code &Start : Prog.codes()) {
    const ClassInfo *Class = Model.ownerOf(Start);
    if (Start.Name != "initialize" || !Class)
      continue;
    SetVector<const Code *> Reached;
    Reached.insert(&Start);
    for (size_t Index = 0; Index != Reached.size(); ++Index) {
      const Code &C = *Reached[Index];
      Initializers.insert(&C);
      for (const Instruction &I : C.Source.Instructions) {
        if (I.Op == Opcode::SetIvar)
          InitializedIvars.insert({Class, C.Source.Symbols[I.B]});
        if (I.makesClosure())
          Reached.insert(C.Children[I.B]);
        if (I.Op == Opcode::SelfSend || I.Op == Opcode::SelfSendBlock)
          if (const MethodInfo *Callee = Class->lookup(C.Source.Symbols[I.B]);
              Callee && Callee->Body && !Callee->IsCore)
            Reached.insert(Callee->Body);
      }
    }
  }
}

void Predictions::findAssignedIvars(const Program &Prog) {
  for (const Code &C : Prog.codes())
    for (const Instruction &I : C.Source.Instructions)
      if (I.Op == Opcode::SetIvar)
        AssignedIvars[&Model.scopeOf(C)].insert(C.Source.Symbols[I.B]);
}

bool Predictions::areSmallAndPlain(const Prediction &Objects) const {
  auto IsSmallAndPlain = [&](const AbstractObject *Each) {
    size_t Ivars = 0;
    for (const ClassInfo *Class = Each->Class; Class; Class = Class->Super)
      if (auto Found = AssignedIvars.find(Class);
          Found != AssignedIvars.end() && !Class->IsCore)
        Ivars += Found->second.size();
    return Each->Class && !Each->Class->Attached &&
           Each->Class != &Model.main() &&
           &Each->Class->coreAncestor() == Model.core("Object") &&
           Ivars <= HF_MOST_SHAPED;
  };
  return !Objects.Objects.empty() && all_of(Objects.Objects, IsSmallAndPlain);
}

bool Predictions::mayAddIvar(const Code &Storer, StringRef Ivar) const {
  const Code *Method = &Storer;
  while (Method->isClosure())
    Method = Method->Parent;
  const ClassInfo *Class = Model.ownerOf(*Method);
  if (!Class || Initializers.contains(&Storer) || SkipsInitialize)
    return true;
  // A body runs once, but a block in it may run with any self.
  if (Method->Kind != Code::Method)
    return Storer.isClosure();
  return mayAddIvar(*Class, Ivar);
}

bool Predictions::mayAddIvar(const ClassInfo &Owner, StringRef Ivar) const {
  for (const ClassInfo *Class = &Owner; Class && !SkipsInitialize;
       Class = Class->Super)
    if (InitializedIvars.contains({Class, Ivar}))
      return false;
  // A class gains an ivar only once.
  return !Owner.Attached;
}

} // namespace holdfast::mruby
