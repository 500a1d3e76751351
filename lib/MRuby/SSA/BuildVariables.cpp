//===- BuildVariables.cpp - Registers, upvars, ivars, globals and constants
//-===//

#include "MRuby/SSA/Builder.h"

using namespace llvm;

namespace holdfast::mruby {

Node *Builder::read(const Frame &F, unsigned Register) {
  if (!F.Caller && isShared(Register))
    return predict(add(Op::LoadRegister, type::Any, {}, Register),
                   Predicted.captured(*F.Body, Register));
  Node *Value = slot(F.Base + Register);
  return Value ? Value : nil();
}

void Builder::write(const Frame &F, unsigned Register, Node *Value) {
  if (!F.Caller && Register < Unchanged.size())
    Unchanged.reset(Register);
  if (!F.Caller && Register < Stored)
    Value = add(Op::StoreRegister, type::None, Value, Register)->Inputs[0];
  slot(F.Base + Register) = !F.Caller && isShared(Register) ? nullptr : Value;
}

/// Follows inlined blocks outward. Returns the frame that has the variable, or
/// else null, with \p Level left counting from the function's own block.
static const Frame *findOwner(const Frame &From, unsigned &Level) {
  const Frame *F = &From;
  for (; F->Home; --Level) {
    F = F->Home;
    if (!Level)
      return F;
  }
  return nullptr;
}

/// Whether the environment so many blocks out is long enough for the register.
static bool isInEnvironment(const Code &Body, unsigned Level,
                            unsigned Register) {
  if (!Body.isClosure())
    return false;
  const unsigned LengthMask = 0xff;
  return Level ? isInEnvironment(*Body.Parent, Level - 1, Register)
               : Register < (Body.Parent->Source.NumLocals & LengthMask);
}

Node *Builder::readUpvar(unsigned Level, unsigned Register) {
  if (Level && Top->F.Body->overshootsMethod(Level)) {
    // Only an inlined block knows that its own method is the latest.
    if (unsigned Inner = Level - 1; findOwner(Top->F, Inner))
      return readUpvar(Level - 1, Register);
    exit(HF_EXIT_UNSUPPORTED);
    return nil();
  }
  if (!isInEnvironment(*Top->F.Body, Level, Register))
    return nil();
  if (const Frame *Owner = findOwner(Top->F, Level))
    return read(*Owner, Register);
  return add(Op::LoadUpvar, type::Any,
             add(Op::Environment, type::None, {}, Level), Register);
}

void Builder::writeUpvar(unsigned Level, unsigned Register, Node *Value) {
  if (!isInEnvironment(*Top->F.Body, Level, Register))
    return;
  if (const Frame *Owner = findOwner(Top->F, Level))
    return write(*Owner, Register, Value);
  Value = real(Value);
  add(Op::StoreUpvar, type::None,
      {add(Op::Environment, type::None, {}, Level), Value}, Register);
}

Node *Builder::readIvar(Node *Object, StringRef Name) {
  if (VirtualObject *Known = virtualOf(Object, HF_VIRTUAL_OBJECT))
    return Known->field(Name) ? Known->field(Name) : nil();
  return add(Op::LoadVariable, type::Any,
             addNamed(Op::IvarAddress, Object, Name));
}

void Builder::writeIvar(Node *Object, StringRef Name, Node *Value,
                        bool MayAdd) {
  if (VirtualObject *Known = virtualOf(Object, HF_VIRTUAL_OBJECT)) {
    size_t Index = find(Known->Names, Name) - Known->Names.begin();
    if (Index == Facts.MostVirtualIvars)
      return writeIvar(real(Object), Name, Value, true);
    if (Index == Known->Names.size()) {
      Known->Names.push_back(Name);
      Known->Fields.emplace_back();
    }
    Known->Fields[Index] = Value;
    return;
  }

  // An allocation between finding the address and using it could free the
  // object.
  Object = real(Object);
  Value = real(Value);
  Node *Address = addNamed(Op::IvarAddress, Object, Name);
  Node *IsPresent = negate(add(Op::IsMissing, type::Bool, Address));
  auto Store = [&] {
    guard(negate(add(Op::IsFrozen, type::Bool, Object)), HF_EXIT_STORE);
    add(Op::StoreVariable, type::None, {Address, Value, Object});
    return nil();
  };
  if (!MayAdd) {
    guard(IsPresent, HF_EXIT_STORE);
    Store();
    return;
  }
  stateBefore(HF_EXIT_STORE);
  choose(IsPresent, Likelihood::Even, Store, [&] {
    Node *Added =
        runtime(RuntimeFunction::AddIvar, type::Bool, {Object, Value});
    Added->Name = Name;
    guard(Added, HF_EXIT_STORE);
    return nil();
  });
}

void Builder::writeGlobal(StringRef Name, Node *Value) {
  Value = real(Value);
  Node *Address = addNamed(Op::GlobalAddress, {}, Name);
  choose(
      add(Op::IsMissing, type::Bool, Address), Likelihood::Unlikely,
      [&] {
        Node *Added = runtime(RuntimeFunction::AddGlobal, type::Bool, Value);
        Added->Name = Name;
        guard(Added, HF_EXIT_STORE);
        return nil();
      },
      [&] {
        add(Op::StoreVariable, type::None, {Address, Value});
        return nil();
      });
}

/// The classes in which a constant is looked for come from the frame's proc or,
/// in a block, from the frame that made it.
static ScopeKind scopeOf(const Frame &F, const Classes &Model) {
  const Frame &Outer = F.outermostHome();
  if (Outer.Caller)
    return ScopeKind::Fixed;
  const Code &Body = *Outer.Body;
  if (!F.Home)
    return Body.isClosure()     ? ScopeKind::ProcClass
           : Body.IsDefinedOnce ? ScopeKind::Fixed
                                : ScopeKind::Proc;
  const ClassInfo *Owner = Model.ownerOf(Body);
  return Body.IsDefinedOnce && Owner && !Owner->IsModule
             ? ScopeKind::Fixed
             : ScopeKind::FrameClass;
}

/// A bare constant if \p Module is null.
Node *Builder::readConstant(StringRef Name, Node *Module) {
  Node *Value;
  if (Module) {
    Attempts Certainly{true};
    Node *Address =
        add(Op::AddressOf, type::None, require(Certainly, Module, type::Heap));
    Value = add(Op::LookupScopedConstant, type::Any, Address, site(Name));
  } else {
    Node *Scope =
        add(Op::Scope, type::None, {}, int64_t(scopeOf(Top->F, Model)));
    Value = add(Op::LookupConstant, type::Any, Scope, site(Name));
  }
  guard(negate(add(Op::IsUndefined, type::Bool, Value)), HF_EXIT_CONSTANT);
  if (Top->F.Body->isCore())
    if (const ClassInfo *Class = Model.core(Name))
      predict(Value, Predicted.classObject(*Class));
  return Value;
}

} // namespace holdfast::mruby
