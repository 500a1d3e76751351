//===- Classes.cpp - The classes and methods that a program defines -------===//

#include "MRuby/Analysis/Classes.h"

using namespace llvm;

namespace holdfast::mruby {

/// Visits the ancestors in the order of lookup, until \p Visit returns true.
static bool walkAncestors(const ClassInfo &Class,
                          function_ref<bool(const ClassInfo &)> Visit) {
  auto Walk = [&](const ClassInfo *Module) {
    return walkAncestors(*Module, Visit);
  };
  for (const ClassInfo *C = &Class; C; C = C->Super)
    if (any_of(C->Prepended, Walk) || Visit(*C) || any_of(C->Included, Walk))
      return true;
  return false;
}

const MethodInfo *ClassInfo::lookup(StringRef Name,
                                    const ClassInfo *Above) const {
  const MethodInfo *Found = nullptr;
  walkAncestors(*this, [&](const ClassInfo &C) {
    if (!Above)
      Found = C.Methods.lookup(Name);
    if (&C == Above)
      Above = nullptr;
    return Found;
  });
  return Found;
}

const ClassInfo &ClassInfo::coreAncestor() const {
  return IsCore || !Super ? *this : Super->coreAncestor();
}

/// Follows a class body in a straight line, knowing which registers hold a
/// class, a symbol or an irep.
class BodyScanner {
public:
  BodyScanner(Classes &Model, const Code &Body, ClassInfo &Target,
              bool IsConditional = false)
      : Model(Model), Body(Body), Target(Target),
        Registers(Body.registerCount() + 1), IsConditional(IsConditional) {}
  void scan();

private:
  void followInstructions();

  struct Known {
    ClassInfo *Class = nullptr;
    StringRef Symbol = {};
    const Code *Child = nullptr;
    /// An Array's, as a call with many arguments has them.
    std::vector<Known> Elements = {};
  };

  Known evaluate(const Instruction &I);
  ClassInfo *openClass(const Instruction &I);
  ClassInfo *newClass(ClassInfo &Receiver, ArrayRef<Known> Arguments,
                      const Code *Block);
  ClassInfo *send(const Instruction &I);
  void mixIn(ClassInfo &Into, StringRef How, ArrayRef<Known> Modules);
  void followHook(ClassInfo &Module, StringRef How, ClassInfo &Base);
  void alias(ClassInfo &Owner, StringRef New, const ClassInfo &From,
             StringRef Old);
  ClassInfo *self() const {
    return Body.Kind == Code::TopLevel ? nullptr : &Target;
  }

  Classes &Model;
  const Code &Body;
  ClassInfo &Target;
  std::vector<Known> Registers;
  /// What is being scanned runs only under some condition.
  bool IsConditional;
};

ClassInfo *BodyScanner::openClass(const Instruction &I) {
  ClassInfo &Outer = Registers[I.A].Class ? *Registers[I.A].Class : Target;
  StringRef Name = Body.Source.Symbols[I.B];
  if (ClassInfo *Reopened = Outer.Constants.lookup(Name))
    return Reopened;
  ClassInfo *Super = nullptr;
  if (I.Op == Opcode::Class)
    Super = Registers[I.A + 1].Class ? Registers[I.A + 1].Class : Model.Object;
  ClassInfo &Class = Model.addClass(Name, Super);
  Class.Outer = &Target;
  return Outer.Constants[Name] = &Class;
}

/// Struct.new or Class.new.
ClassInfo *BodyScanner::newClass(ClassInfo &Receiver, ArrayRef<Known> Arguments,
                                 const Code *Block) {
  // A subclass of Struct makes classes too, unless it has members itself.
  bool IsStruct = &Receiver.coreAncestor() == Model.core("Struct") &&
                  !walkAncestors(Receiver, [](const ClassInfo &Above) {
                    return !Above.Members.empty();
                  });
  if (!IsStruct && &Receiver != Model.core("Class"))
    return nullptr;
  ClassInfo *Super = IsStruct ? &Receiver : Model.Object;
  if (!IsStruct && !Arguments.empty() && Arguments.front().Class)
    Super = Arguments.front().Class;
  ClassInfo &Class = Model.addClass("", Super);
  Class.Outer = &Target;
  for (const Known &Argument : Arguments)
    if (IsStruct && !Argument.Symbol.empty()) {
      StringRef Name = Argument.Symbol;
      unsigned Index = Class.Members.size();
      Class.Members.push_back(Name);
      Model.define(Class, Name,
                   {MethodInfo::MemberReader, &Class, nullptr, Name, Index});
      Model.define(Class, (Name + "=").str(),
                   {MethodInfo::MemberWriter, &Class, nullptr, Name, Index});
    }
  if (Block)
    BodyScanner(Model, *Block, Class).scan();
  return &Class;
}

void BodyScanner::mixIn(ClassInfo &Into, StringRef How,
                        ArrayRef<Known> Modules) {
  auto &List = How == "prepend" ? Into.Prepended : Into.Included;
  for (const Known &K : reverse(Modules)) {
    if (!K.Class || !K.Class->IsModule || is_contained(List, K.Class) ||
        walkAncestors(*K.Class,
                      [&](const ClassInfo &C) { return &C == &Into; }))
      continue;
    List.insert(List.begin(), K.Class);
    K.Class->Heirs.push_back(&Into);
    followHook(*K.Class, How, How == "extend" ? *Into.Attached : Into);
  }
}

/// As in `def self.included(base) = base.extend(ClassMethods)`.
void BodyScanner::followHook(ClassInfo &Module, StringRef How,
                             ClassInfo &Base) {
  const MethodInfo *Hook =
      Module.Singleton ? Module.Singleton->Methods.lookup(
                             (How + (How == "include" ? "d" : "ed")).str())
                       : nullptr;
  if (!Hook || !Hook->Body || Hook->IsCore ||
      !Model.RunningHooks.insert(Hook).second)
    return;
  BodyScanner Scanner(Model, *Hook->Body, Module, IsConditional);
  Scanner.Registers[1].Class = &Base;
  Scanner.followInstructions();
  Model.RunningHooks.erase(Hook);
}

void BodyScanner::alias(ClassInfo &Owner, StringRef New, const ClassInfo &From,
                        StringRef Old) {
  const MethodInfo *Method = From.lookup(Old);
  if (Method && Method->Kind != MethodInfo::Function) {
    MethodInfo Copy = *Method;
    Copy.IsRedefinition = Copy.IsCore = false;
    Model.define(Owner, New, Copy);
  } else {
    Model.DefinedDynamically.insert(New);
  }
}

ClassInfo *BodyScanner::send(const Instruction &I) {
  CallLayout Layout(I);
  StringRef Name = Body.Source.Symbols[I.B];
  bool ToSelf = I.Op == Opcode::SelfSend || I.Op == Opcode::SelfSendBlock;
  ClassInfo *Receiver = ToSelf ? &Target : Registers[I.A].Class;
  if (!Receiver)
    return nullptr;
  ArrayRef<Known> Arguments =
      Layout.Arguments == PackedCount
          ? ArrayRef(Registers[I.A + 1].Elements)
          : ArrayRef(Registers).slice(I.A + 1, Layout.Arguments);

  // This gets past `private`.
  if ((Name == "send" || Name == "__send__") && !Arguments.empty())
    Name = Arguments.consume_front().Symbol;
  if (Name == "const_set" && Arguments.size() == 2 && Arguments[1].Class)
    Receiver->Constants[Arguments[0].Symbol] = Arguments[1].Class;
  if (Name == "new")
    return newClass(*Receiver, Arguments,
                    Layout.HasBlock ? Registers[I.A + Layout.block()].Child
                                    : nullptr);
  if (Name == "include" || Name == "prepend")
    mixIn(*Receiver, Name, Arguments);
  if (Name == "extend" && Receiver->Singleton)
    mixIn(*Receiver->Singleton, Name, Arguments);
  if (Name == "alias_method" && Arguments.size() == 2)
    alias(*Receiver, Arguments[0].Symbol, *Receiver, Arguments[1].Symbol);
  if (Arguments.empty() &&
      is_contained({"public", "protected", "private"}, Name))
    Receiver->DefinesProtected = Name == "protected";
  for (const Known &Argument : Arguments) {
    StringRef Symbol = Argument.Symbol;
    if (MethodInfo *Method = Receiver->Methods.lookup(Symbol);
        Method && Name == "protected")
      Method->IsProtected = true;
    StringRef Ivar =
        Model.IvarNames.insert(("@" + Symbol).str()).first->getKey();
    if (Name == "attr" || Name == "attr_reader" || Name == "attr_accessor")
      Model.define(*Receiver, Symbol,
                   {MethodInfo::Reader, Receiver, nullptr, Ivar});
    if (Name == "attr_writer" || Name == "attr_accessor")
      Model.define(*Receiver, (Symbol + "=").str(),
                   {MethodInfo::Writer, Receiver, nullptr, Ivar});
    if (Name == "module_function" && Receiver->Singleton)
      alias(*Receiver->Singleton, Symbol, *Receiver, Symbol);
  }
  return nullptr;
}

BodyScanner::Known BodyScanner::evaluate(const Instruction &I) {
  ArrayRef<StringRef> Symbols = Body.Source.Symbols;
  auto First = [&] { return Registers[I.A].Class; };
  switch (I.Op) {
  case Opcode::Move:
    return Registers[I.B];
  case Opcode::LoadSymbol:
    return {nullptr, Symbols[I.B]};
  case Opcode::Method:
  case Opcode::Block:
    return {nullptr, {}, Body.Children[I.B]};
  case Opcode::Array:
    return {nullptr, {}, nullptr, ArrayRef(Registers).slice(I.A, I.B)};
  case Opcode::ArrayPush: {
    Known Longer = Registers[I.A];
    append_range(Longer.Elements, ArrayRef(Registers).slice(I.A + 1, I.B));
    return Longer;
  }
  case Opcode::LoadSelf:
    return {self()};
  case Opcode::TargetClass:
    return {&Target};
  case Opcode::ObjectClass:
    return {Model.Object};
  case Opcode::SingletonClass:
    return {First() ? First()->Singleton : nullptr};
  case Opcode::GetConstant:
    return {const_cast<ClassInfo *>(Model.findClass(Target, Symbols[I.B]))};
  case Opcode::GetScopedConstant:
    return {First() ? First()->Constants.lookup(Symbols[I.B]) : nullptr};
  case Opcode::SetConstant:
    if (First())
      Target.Constants[Symbols[I.B]] = First();
    return {};
  case Opcode::SetScopedConstant:
    if (ClassInfo *Scope = Registers[I.A + 1].Class; Scope && First())
      Scope->Constants[Symbols[I.B]] = First();
    return {};
  case Opcode::Class:
  case Opcode::Module:
    return {openClass(I)};
  case Opcode::Execute:
    if (ClassInfo *Class = First()) {
      if (Class->Attached)
        Class->Outer = &Target;
      BodyScanner(Model, *Body.Children[I.B], *Class, IsConditional).scan();
    }
    return {};
  case Opcode::Define:
    if (const Code *Method = Registers[I.A + 1].Child; Method && First()) {
      // It is probably there for a library that lacks the method.
      const MethodInfo *Had = First()->lookup(Symbols[I.B]);
      if (IsConditional && First()->IsCore && Had && Had->IsCore)
        Model.DefinedDynamically.insert(Symbols[I.B]);
      else
        Model.define(*First(), Symbols[I.B],
                     {MethodInfo::Ruby, First(), Method});
      Model.Owners[Method] = First();
    }
    return {nullptr, Symbols[I.B]};
  case Opcode::Alias:
    alias(Target, Symbols[I.A], Target, Symbols[I.B]);
    return {};
  default:
    return {I.isSend() ? send(I) : nullptr};
  }
}

void BodyScanner::scan() {
  Model.Owners[&Body] = &Target;
  followInstructions();
  Target.DefinesProtected = false;
}

void BodyScanner::followInstructions() {
  bool IsAllConditional = IsConditional;
  uint32_t SkippedUpTo = 0;
  for (const Instruction &I : Body.Source.Instructions) {
    if (I.Op == Opcode::Enter)
      continue;
    if (I.isJump())
      SkippedUpTo = std::max(SkippedUpTo, I.Target);
    IsConditional = IsAllConditional || I.PC < SkippedUpTo;
    Known Result = evaluate(I);
    for (unsigned Register : getRegisterEffects(Body.Source, I).Writes)
      Registers[Register] = Result;
  }
}

ClassInfo &Classes::addClass(StringRef Name, ClassInfo *Super) {
  ClassInfo &Class = AllClasses.emplace_back();
  ClassInfo &Singleton = AllClasses.emplace_back();
  Class.Name = Name;
  Class.IsModule = !Super;
  Class.Super = Super;
  Class.Singleton = &Singleton;
  Singleton.Name = ("#<Class:" + Name + ">").str();
  Singleton.Attached = &Class;
  Singleton.Super = Super ? Super->Singleton : Core.lookup("Module");
  if (Super) {
    Super->Heirs.push_back(&Class);
    if (Super->Singleton)
      Super->Singleton->Heirs.push_back(&Singleton);
  }
  return Class;
}

void Classes::define(ClassInfo &Owner, StringRef Name, MethodInfo Method) {
  MethodInfo *&Entry = Owner.Methods[Name];
  Method.IsProtected |= Owner.DefinesProtected;
  Method.IsRedefinition = Entry && !Entry->IsCore;
  Method.Owner = &Owner;
  Entry = &AllMethods.emplace_back(Method);
  if (Method.IsCore)
    CoreNames.insert(Name);
  else
    ByName[Name].push_back(Entry);
}

void Classes::addLibrary(const Library &Lib, const Program &Methods) {
  for (const LibraryClass &From : Lib.Classes) {
    ClassInfo &Class = *(Core[From.Name] = &addClass(From.Name, nullptr));
    Class.IsCore = true;
    Class.IsModule = From.IsModule;
    for (const LibraryClass::Method &M : From.Methods) {
      ClassInfo &Owner = M.IsSingleton ? *Class.Singleton : Class;
      const Code *Body =
          M.Body ? Methods.roots().front()->Children[*M.Body] : nullptr;
      MethodInfo Method{Body ? MethodInfo::Ruby : MethodInfo::Function, &Owner,
                        Body};
      Method.IsCore = true;
      define(Owner, M.Name, Method);
      // Twin methods share their code, which then has no one owner.
      if (Body)
        if (auto [Known, IsNew] = Owners.try_emplace(Body, &Owner);
            Known->second != &Owner)
          Known->second = nullptr;
    }
  }
  for (const LibraryClass &From : Lib.Classes) {
    ClassInfo &Class = *Core[From.Name];
    for (StringRef Name : From.Ancestors)
      if (ClassInfo *Ancestor = Core.lookup(Name); Ancestor && !Class.Super) {
        if (Ancestor->IsModule)
          Class.Included.push_back(Ancestor);
        else
          Class.Super = Ancestor;
        Ancestor->Heirs.push_back(&Class);
      }
    Class.Singleton->Super = Class.Super
                                 ? Class.Super->Singleton
                                 : Core[Class.IsModule ? "Module" : "Class"];
  }
  Object = Core["Object"];
  for (const auto &Entry : Core)
    Object->Constants[Entry.getKey()] = Entry.getValue();
}

Classes::Classes(const Library &Lib, const Program &Methods,
                 const Program &Prog) {
  addLibrary(Lib, Methods);
  Main = &addClass("main", Object);
  if (Prog.isCore())
    return;
  for (const Code *Root : Prog.roots())
    BodyScanner(*this, *Root, *Object).scan();

  for (const Code &C : Prog.codes()) {
    if (C.Kind == Code::Method && !ownerOf(C))
      DefinedDynamically.insert(C.Name);
    StringRef LastSymbol;
    for (const Instruction &I : C.Source.Instructions) {
      if (I.Op == Opcode::Undefine || (I.Op == Opcode::Alias && !ownerOf(C)))
        DefinedDynamically.insert(C.Source.Symbols[I.A]);
      if (I.Op == Opcode::LoadSymbol)
        LastSymbol = C.Source.Symbols[I.B];
      if (I.isSend() && C.Source.Symbols[I.B].ends_with("_method") &&
          (C.Source.Symbols[I.B] != "alias_method" || !ownerOf(C)))
        DefinedDynamically.insert(LastSymbol);
    }
  }
}

const ClassInfo &Classes::scopeOf(const Code &C) const {
  for (const Code *Outer = &C; Outer; Outer = Outer->Parent)
    if (const ClassInfo *Owner = ownerOf(*Outer);
        Owner && Outer->Kind != Code::Method)
      return *Owner;
  return *Object;
}

const ClassInfo *Classes::findClass(const ClassInfo &Scope,
                                    StringRef Name) const {
  const unsigned Deepest = 100;
  const ClassInfo *Outer = &Scope, *Found = nullptr;
  for (unsigned I = 0; I != Deepest && Outer && !Found;
       ++I, Outer = Outer->Outer)
    Found = Outer->Constants.lookup(Name);
  if (!Found)
    walkAncestors(
        Scope.Attached ? *Scope.Attached : Scope,
        [&](const ClassInfo &C) { return Found = C.Constants.lookup(Name); });
  return Found ? Found : Object->Constants.lookup(Name);
}

ArrayRef<const MethodInfo *> Classes::named(StringRef Name) const {
  auto Found = ByName.find(Name);
  return Found == ByName.end() ? ArrayRef<const MethodInfo *>() : Found->second;
}

} // namespace holdfast::mruby
