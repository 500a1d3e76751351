//===- Variables.cpp - Registers, upvars, ivars, globals, constants -------===//

#include "MRuby/Build/Variables.h"
#include "llvm/ADT/SmallVectorExtras.h"

using namespace llvm;

namespace holdfast::mruby {

Node *Variables::read(const Frame &F, unsigned Register) {
  if (!F.Caller && B.isShared(Register))
    return predict(
        Ops.add(Op::LoadRegister, type::Any, {}, payload::Slot{Register}),
        B.Predicted.captured(*F.Body, Register));
  Node *Value = B.slot(F.Base + Register);
  return Value ? Value : Ops.nil();
}

void Variables::write(const Frame &F, unsigned Register, Node *Value) {
  if (!F.Caller && Register < B.G.Unassigned.size())
    B.G.Unassigned.reset(Register);
  if (!F.Caller && Register < B.G.StoredRegisters)
    Value = store(Register, Value);
  B.slot(F.Base + Register) =
      !F.Caller && B.isShared(Register) ? nullptr : Value;
}

SmallVector<Node *> Variables::readRange(unsigned First, unsigned Count) {
  return map_to_vector(seq(First, First + Count),
                       [&](unsigned Register) { return read(Register); });
}

Node *Variables::store(unsigned Slot, Node *Value) {
  return Ops.add(Op::StoreRegister, type::None, Value, payload::Slot{Slot})
      ->Inputs[0];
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

Node *Variables::readUpvar(unsigned Level, unsigned Register) {
  if (Level && B.body().overshootsMethod(Level)) {
    // Only an inlined block knows that its own method is the latest.
    if (unsigned Inner = Level - 1; findOwner(B.frame(), Inner))
      return readUpvar(Level - 1, Register);
    Ops.exit(HF_EXIT_UNSUPPORTED);
    return Ops.nil();
  }
  if (!isInEnvironment(B.body(), Level, Register))
    return Ops.nil();
  if (const Frame *Owner = findOwner(B.frame(), Level))
    return read(*Owner, Register);
  return Ops.add(
      Op::LoadUpvar, type::Any,
      Ops.add(Op::Environment, type::None, {}, payload::Level{Level}),
      payload::Slot{Register});
}

void Variables::writeUpvar(unsigned Level, unsigned Register, Node *Value) {
  if (!isInEnvironment(B.body(), Level, Register))
    return;
  if (const Frame *Owner = findOwner(B.frame(), Level))
    return write(*Owner, Register, Value);
  Value = Ops.materialise(Value);
  Ops.add(
      Op::StoreUpvar, type::None,
      {Ops.add(Op::Environment, type::None, {}, payload::Level{Level}), Value},
      payload::Slot{Register});
}

Node *Variables::ivarAddress(Node *Object, StringRef Name) {
  bool HasShape = B.VM.HasShapes && B.Predicted.areSmallAndPlain(hint(Object));
  return Ops.add(HasShape ? Op::FieldAddress : Op::IvarAddress, type::None,
                 Object, Name);
}

Node *Variables::readIvar(Node *Object, StringRef Name) {
  if (VirtualObject *Known = Ops.findVirtual(Object, HF_VIRTUAL_OBJECT))
    return Known->field(Name) ? Known->field(Name) : Ops.nil();
  if (!B.VM.FindsVariables)
    return Ops.add(Op::GetIvar, type::Any, Object, Name);
  return Ops.add(Op::LoadVariable, type::Any, ivarAddress(Object, Name));
}

void Variables::writeIvar(Node *Object, StringRef Name, Node *Value,
                          bool MayAdd) {
  if (VirtualObject *Known = Ops.findVirtual(Object, HF_VIRTUAL_OBJECT)) {
    size_t Index = find(Known->Names, Name) - Known->Names.begin();
    if (Index == B.VM.MostVirtualIvars)
      return writeIvar(Ops.materialise(Object), Name, Value, true);
    if (Index == Known->Names.size()) {
      Known->Names.push_back(Name);
      Known->Fields.emplace_back();
    }
    Known->Fields[Index] = Value;
    return;
  }

  // An allocation between finding the address and using it could free the
  // object.
  Object = Ops.materialise(Object);
  Value = Ops.materialise(Value);
  auto Add = [&] {
    Ops.guard(Ops.add(Op::SetIvar, type::Bool, {Object, Value}, Name),
              HF_EXIT_STORE);
    return Ops.nil();
  };
  if (!B.VM.FindsVariables || (MayAdd && B.body().Name == "initialize" &&
                               !B.body().blocks().loopDepth(B.instruction()))) {
    Add();
    return;
  }
  Node *Address = ivarAddress(Object, Name);
  Node *IsPresent = Ops.negate(Ops.add(Op::IsMissing, type::Bool, Address));
  auto Store = [&] {
    Ops.guardNotFrozen(Object);
    Ops.add(Op::StoreIvar, type::None, {Address, Value, Object});
    return Ops.nil();
  };
  if (!MayAdd) {
    Ops.guard(IsPresent, HF_EXIT_STORE);
    Store();
    return;
  }
  Ops.prepareExit(HF_EXIT_STORE);
  Ops.choose(IsPresent, Likelihood::Even, Store, Add);
}

Node *Variables::readGlobal(StringRef Name) {
  if (!B.VM.FindsVariables)
    return Ops.add(Op::GetGlobal, type::Any, {}, Name);
  return Ops.add(Op::LoadVariable, type::Any,
                 Ops.add(Op::GlobalAddress, type::None, {}, Name));
}

void Variables::writeGlobal(StringRef Name, Node *Value) {
  Value = Ops.materialise(Value);
  auto Add = [&] {
    Ops.guard(Ops.add(Op::AddGlobal, type::Bool, Value, Name), HF_EXIT_STORE);
    return Ops.nil();
  };
  if (!B.VM.FindsVariables) {
    Add();
    return;
  }
  Node *Address = Ops.add(Op::GlobalAddress, type::None, {}, Name);
  Ops.choose(Ops.add(Op::IsMissing, type::Bool, Address), Likelihood::Unlikely,
             Add, [&] {
               Ops.add(Op::StoreGlobal, type::None, {Address, Value});
               return Ops.nil();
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

Node *Variables::readConstant(StringRef Name, Node *Module) {
  const ConstantSite *Site =
      &B.G.Constants.emplace_back(ConstantSite{B.point(), Name});
  Node *Value =
      Module ? Ops.add(Op::LookupScopedConstant, type::Any,
                       Ops.asClass(Ops.guardType(Module, type::Heap)), Site)
             : Ops.add(Op::LookupConstant, type::Any,
                       Ops.add(Op::Scope, type::None, {},
                               scopeOf(B.frame(), B.Model)),
                       Site);
  Ops.guard(Ops.isDefined(Value), HF_EXIT_CONSTANT);
  if (B.body().isCore())
    if (const ClassInfo *Class = B.Model.core(Name))
      predict(Value, B.Predicted.classObject(*Class));
  return Value;
}

Node *Variables::findHolder(StringRef Name) {
  Node *Holder =
      Ops.add(Op::LookupHolder, type::Any,
              Ops.add(Op::Scope, type::None, {}, scopeOf(B.frame(), B.Model)),
              &B.G.Constants.emplace_back(ConstantSite{B.point(), Name}));
  Ops.guard(Ops.isDefined(Holder), HF_EXIT_CONSTANT);
  return Ops.refine(Holder, type::Object);
}

Node *Variables::blockGiven() {
  const Frame &Outer = B.frame().outermostHome();
  Signature Sig = Outer.Body->Source.signature();
  if (Outer.Body->isClosure()) {
    // A block that has been made a method has a block of its own.
    if (Sig.blockRegister() >= B.G.StoredRegisters)
      store(Sig.blockRegister(), read(Outer, Sig.blockRegister()));
    B.G.needSlots(Outer.end());
    return Ops.add(Op::BlockGiven, type::Bool);
  }
  if (Outer.Body->Kind != Code::Method ||
      Sig.blockRegister() >= Outer.Body->Source.NumLocals)
    return nullptr;
  // Without keywords in the call, the VM takes their empty Hash for the block.
  if (Sig.Keywords && !B.VM.AlwaysCountsKeywords &&
      (!Outer.Caller || Outer.Argc == Sig.positional()))
    return Outer.Caller ? Ops.boolean(true) : nullptr;
  return Ops.hasType(read(Outer, Sig.blockRegister()), type::NotNil);
}

} // namespace holdfast::mruby
