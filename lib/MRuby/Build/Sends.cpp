//===- Sends.cpp - Finding the method that a call reaches -----------------===//

#include "MRuby/Build/Sends.h"
#include "MRuby/Build/Arithmetic.h"

using namespace llvm;

namespace holdfast::mruby {

/// Methods with one body or one ivar are as good as one.
static bool areAlike(ArrayRef<const MethodInfo *> Methods) {
  return !Methods.empty() && all_of(Methods, [&](const MethodInfo *M) {
    const MethodInfo &First = *Methods.front();
    return M->Kind == First.Kind && M->Variable == First.Variable &&
           M->Member == First.Member &&
           (M->Kind != MethodInfo::Ruby || M == &First);
  });
}

static bool hasOneClass(const Prediction &Hint) {
  auto IsInstance = [](const AbstractObject *Object) { return Object->Class; };
  return popcount(Type(Hint.Kinds & type::NotNil)) +
             count_if(Hint.Objects, IsInstance) ==
         1;
}

static void explainSend(GraphBuilder &B, const Call &C, const Dispatch &Reached,
                        bool IsPolymorphic) {
  StringRef Name = C.Name;
  auto IsFast = [&](const CoreMethod *Row) {
    return Row->Builtin != HF_BUILTIN_COUNT &&
           (Row->receiver() & guess(B.slot(C.Base)));
  };
  const MethodInfo *Method =
      Reached.Methods.empty() ? nullptr : Reached.Methods.front();
  if (IsPolymorphic)
    B.remark(Slowness::ManyMethods,
             "'" + Name + "' is not inlined, since it may be any of " +
                 Twine(Reached.Methods.size()) + " methods");
  else if (!Method)
    B.remark(Slowness::UnknownReceiver,
             "'" + Name +
                 "' is not inlined, since its receiver's class is not known");
  // Without a profile, there would be too many of these.
  else if (Method->Kind == MethodInfo::Function && B.count() &&
           none_of(CoreMethod::named(Name), IsFast))
    B.remark(Slowness::Function,
             "'" + Name +
                 "' is a C function, which is no faster than in the VM");
}

void Sends::send(const Call &C) {
  bool Inlines = B.Context.Options.Inlines;
  if (!C.IsSuper && Inlines &&
      (Inline.callClosure(C) || Inline.instantiate(C) || Builtins.call(C)))
    return;
  Dispatch Reached = Checks.dispatch(C);
  bool IsUnique = areAlike(Reached.Methods);
  // These are the same for nearly every class, so they are worth a try.
  if (Reached.Methods.empty() && C.Name == "!=") {
    Reached.Methods.push_back(B.Model.core("BasicObject")->lookup(C.Name));
    IsUnique = Reached.Methods.front();
    Reached.IsOpen = B.Predicted.usesOtherNumbers(B.userCode());
  }
  if (const MethodInfo *Common =
          Reached.Methods.empty() ? findInKernel(C) : nullptr)
    return callOnly(C, *Common, B.Model.isDefinedDynamically(C.Name));
  if (Reached.Methods.empty() && tryLibrary(C))
    return;
  bool IsPolymorphic = Reached.Methods.size() > 1 && !IsUnique;
  if (IsPolymorphic && Inlines && (callOneOf(C, Reached) || tryFollowed(C)))
    return;
  if (!IsUnique || !Inlines ||
      Reached.Methods.front()->Kind == MethodInfo::Function) {
    explainSend(B, C, Reached, IsPolymorphic);
    return Real.send(C);
  }

  callOnly(C, *Reached.Methods.front(), Reached.IsOpen);
}

/// A method such as `loop` or `tap` is the same whatever the receiver. Returns
/// one that is given a block to inline, or null.
const MethodInfo *Sends::findInKernel(const Call &C) {
  const MethodInfo *Method = B.Model.core("Kernel")->lookup(C.Name);
  auto HasAnother = [&](const ClassInfo &Class) {
    const MethodInfo *Own = Class.Methods.lookup(C.Name);
    return Own && Own->Body != Method->Body && !Class.Attached;
  };
  return Method && Method->Body && !C.IsSuper &&
                 B.slot(C.block())->isVirtual() &&
                 none_of(B.Model.all(), HasAnother)
             ? Method
             : nullptr;
}

/// For a call that is likely to reach just one method.
void Sends::callOnly(const Call &C, const MethodInfo &Method, bool IsOpen) {
  // A guard admits a module's method as one class has it.
  const ClassInfo &Owner = *Method.Owner;
  if (Method.Kind == MethodInfo::Ruby && Owner.IsModule &&
      &Owner != B.Model.core("Kernel") && Owner.Heirs.size() > 1) {
    Prediction Receiver = hint(B.slot(C.Base));
    if (!hasOneClass(Receiver))
      return Real.send(C);
    IsOpen |= Receiver.IsUnknown;
  }
  // If no class is seen to include the module, any number may.
  IsOpen |= Owner.IsModule && !Method.IsCore && Owner.Heirs.empty();
  Attempts Ways(Ops, !IsOpen);
  callMethod(Ways, C, Method);
  Ways.finish([&] { Real.send(C); });
}

/// A receiver that may be anything is most often one of the things that have
/// been followed to it.
bool Sends::tryFollowed(const Call &C) {
  Prediction Receiver = hint(B.slot(C.Base));
  Dispatch Followed = B.Predicted.dispatch(Receiver.known(), C.Name);
  Followed.IsOpen = true;
  if (!Receiver.IsUnknown || Followed.Methods.empty() ||
      !B.slot(C.block())->is(type::Nil))
    return false;
  if (!areAlike(Followed.Methods))
    return callOneOf(C, Followed);
  callOnly(C, *Followed.Methods.front(), /*IsOpen=*/true);
  return true;
}

/// The unknown receiver of an iterator is most often an Array or an Integer,
/// and that of a method such as `abs` an Integer.
bool Sends::tryLibrary(const Call &C) {
  bool Iterates = B.slot(C.block())->isVirtual();
  if (C.IsSuper || B.Context.IsFallback)
    return false;
  for (Type Kind : {type::Array, type::Int}) {
    if (!Iterates && (Kind != type::Int || B.Context.Options.SavesSpace))
      continue;
    const MethodInfo *Usual =
        B.Model.core(type::className(Kind))->lookup(C.Name);
    if (!Usual || !Usual->Body || !(guess(B.slot(C.Base)) & Kind) ||
        Usual->Owner == B.Model.core("Kernel") ||
        (!Iterates && !Inline.shouldInline(C, *Usual->Body)))
      continue;
    Attempts Ways(Ops, /*IsCertain=*/false);
    Ways.expectMore(true);
    if (Inline.shouldInline(C, *Usual->Body)) {
      Ways.requireType(B.slot(C.Base), Kind);
      if (B.isReachable())
        callMethod(Ways, C, *Usual);
    }
    Ways.finish([&] { Real.send(C); });
    return true;
  }
  return false;
}

/// The receiver's class, having required the kind that it is likely to be. That
/// makes the class cheaper to find, and tells the callee what self is.
Node *Sends::receiverClass(Attempts &Ways, const Call &C) {
  Node *Receiver = B.slot(C.Base);
  if (!hint(Receiver).IsUnknown && C.Name != "!=" &&
      guess(Receiver) != type::Nil) {
    Type Likely = guessUnlessNil(Receiver);
    if (type::isSubset(Likely, type::Heap) &&
        (Likely == type::Object || !has_single_bit(Likely)))
      Ways.requireType(Receiver, type::Heap);
    else if (has_single_bit(Likely))
      Ways.requireType(Receiver, Likely);
  }
  return Ops.classOf(B.isReachable() ? B.slot(C.Base) : Ops.nil());
}

/// Whether the method can be inlined or called directly.
bool Sends::canCall(const Call &C, const MethodInfo &Method) {
  // No guard admits it, since it depends on who calls.
  if (Method.IsProtected && B.lookupOf(C.Name) == HF_LOOKUP_PUBLIC)
    return false;
  if (Method.Kind != MethodInfo::Ruby)
    return Method.Kind != MethodInfo::Function && C.argc() == Method.writes();
  return Inline.shouldInline(C, *Method.Body) ||
         Real.canCallDirectly(C, *Method.Body);
}

/// Adds the way that guards for \p Method, or else leaves the call to another.
void Sends::callMethod(Attempts &Ways, const Call &C,
                       const MethodInfo &Method) {
  bool IsRuby = Method.Kind == MethodInfo::Ruby;
  // With a slow way beside it, the block would be compiled twice.
  bool CopiesBlock = IsRuby && !Ways.isCertain() &&
                     B.slot(C.block())->isVirtual() && B.Context.IsFallback;
  if (CopiesBlock || !canCall(C, Method))
    return Ways.doubt();
  bool Inlines = IsRuby && Inline.shouldInline(C, *Method.Body);
  Node *Class = IsRuby
                    ? receiverClass(Ways, C)
                    : Ops.classOf(Ways.requireType(B.slot(C.Base), type::Heap));
  MethodGuard &Guard = Checks.expect(C, Method);
  if (!Ways.require(Checks.check(Class, Guard), HF_EXIT_METHOD))
    return;
  callAdmitted(C, Method, Guard, Inlines);
  Ways.succeed(C.Base);
}

/// Branches on which of a few methods the receiver has. Returns false, having
/// done nothing, if a send is likely to be faster.
bool Sends::callOneOf(const Call &C, const Dispatch &Reached) {
  // Each that a receiver does not have delays the send that follows.
  const size_t MostMethods = Reached.IsOpen ? 4 : 8;
  SmallVector<const MethodInfo *> Methods;
  for (const MethodInfo *Method : Reached.Methods)
    if (none_of(Methods,
                [&](auto *Other) { return areAlike({Other, Method}); }))
      Methods.push_back(Method);
  if (Methods.size() > MostMethods || B.isCold() || B.Context.IsFallback ||
      !B.slot(C.block())->is(type::Nil) || B.slot(C.Base)->isVirtual() ||
      !all_of(Methods, [&](const MethodInfo *Method) {
        return !Method->Owner->IsModule && canCall(C, *Method);
      }))
    return false;

  Arithmetic Math(Ops);
  Attempts Ways(Ops, !Reached.IsOpen);
  Node *Class = receiverClass(Ways, C);
  SmallVector<const MethodGuard *> Guards;
  for (const MethodInfo *Method : Methods)
    Guards.push_back(&Checks.expect(C, *Method));
  Node *Which = Ops.add(Op::ChooseMethod, type::Int, Class,
                        payload::Guards(ArrayRef(Guards).copy(B.G.Lists)));
  Ways.require(
      Math.compareInts(Comparison::Less, Which, Ops.integer(Methods.size())),
      HF_EXIT_METHOD);
  for (auto [Index, Method] : enumerate(Methods)) {
    State Others = B.branch(
        Method == Methods.back()
            ? Ops.boolean(true)
            : Math.compareInts(Comparison::Equal, Which, Ops.integer(Index)));
    // The methods before it may have used up the room for inlining.
    if (B.isReachable() && !canCall(C, *Method)) {
      Real.send(C);
    } else if (B.isReachable()) {
      // Without the hint, the callee's own prediction of self applies.
      Node *Self = B.slot(C.Base);
      B.slot(C.Base) = Ops.add(
          Op::Refine, Method->Body ? Self->Ty : Self->Ty & type::Heap, Self);
      callAdmitted(C, *Method, *Guards[Index],
                   Method->Body && Inline.shouldInline(C, *Method->Body));
    }
    Ways.succeed(C.Base);
    B.follow(std::move(Others));
  }
  Ways.finish([&] { Real.send(C); });
  return true;
}

void Sends::callAdmitted(const Call &C, const MethodInfo &Method,
                         const MethodGuard &Guard, bool Inlines) {
  if (Method.Kind != MethodInfo::Ruby)
    B.slot(C.Base) = access(C, Method);
  else if (Inlines)
    Inline.inlineMethod(C, *Method.Body, Guard);
  else
    Real.callDirectly(C, *Method.Body, Guard);
}

Node *Sends::access(const Call &C, const MethodInfo &Accessor) {
  Node *Object = B.slot(C.Base);
  if (!Accessor.writes())
    return Accessor.isMember() ? Ops.add(Op::ArrayGet, type::Any,
                                         {Object, Ops.integer(Accessor.Member)})
                               : Vars.readIvar(Object, Accessor.Variable);
  if (Accessor.isMember())
    return Ops.arraySet(Object, Ops.integer(Accessor.Member),
                        B.slot(C.Base + 1));
  Vars.writeIvar(Object, Accessor.Variable, B.slot(C.Base + 1),
                 B.Predicted.mayAddIvar(*Accessor.Owner, Accessor.Variable));
  return B.slot(C.Base + 1);
}

} // namespace holdfast::mruby
