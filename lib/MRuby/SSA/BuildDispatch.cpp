//===- BuildDispatch.cpp - Finding the method that a call reaches ---------===//

#include "MRuby/SSA/Builder.h"

using namespace llvm;

namespace holdfast::mruby {

Dispatch Builder::dispatch(const Call &C) {
  Prediction Receiver = hint(slot(C.Base));
  if (!C.IsSuper)
    return Predicted.dispatch(Receiver, C.Name);
  // In a module, what lies above depends on where it is included.
  const Code &Body = *Top->F.Body;
  const ClassInfo *Owner = Model.ownerOf(Body);
  const MethodInfo *Above = Owner && !Owner->IsModule && Body.IsDefinedOnce &&
                                    Body.Kind == Code::Method
                                ? Owner->lookup(C.Name, Owner)
                                : nullptr;
  if (!Above || Above->Kind != MethodInfo::Ruby)
    return {{}, true};
  return {{Above}, Above->IsRedefinition || Model.isElusive(C.Name)};
}

void Builder::send(const Call &C) {
  if (!C.IsSuper && Context.Inlines &&
      (callClosure(C) || instantiate(C) || callBuiltin(C)))
    return;
  Dispatch Reached = dispatch(C);
  // Methods with one body or one ivar are as good as one.
  bool IsUnique = !Reached.Methods.empty() &&
                  all_of(Reached.Methods, [&](const MethodInfo *M) {
                    const MethodInfo &First = *Reached.Methods.front();
                    return M->Kind == First.Kind &&
                           M->Variable == First.Variable &&
                           M->Member == First.Member &&
                           (M->Kind != MethodInfo::Ruby || M == &First);
                  });
  // These are the same for nearly every class, so they are worth a try.
  if (Reached.Methods.empty() && C.Name == "!=") {
    Reached.Methods.push_back(Model.core("BasicObject")->lookup(C.Name));
    IsUnique = Reached.Methods.front();
    Reached.IsOpen = Predicted.usesOtherNumbers();
  }
  // An iterator's receiver is most often an Array or an Integer.
  if (Reached.Methods.empty() && slot(C.block())->isVirtual() && !C.IsSuper &&
      !Context.IsFallback)
    for (Type Kind : {type::Array, type::Int})
      if (const MethodInfo *Usual =
              Model.core(type::className(Kind))->lookup(C.Name);
          Usual && Usual->Body && (guess(slot(C.Base)) & Kind) &&
          Usual->Owner != Model.core("Kernel"))
        return tryIterator(C, Kind, *Usual);
  bool IsPolymorphic = Reached.Methods.size() > 1 && !IsUnique;
  if (IsPolymorphic && !Reached.IsOpen && Context.Inlines &&
      callOneOf(C, Reached.Methods))
    return;
  if (!IsUnique || !Context.Inlines ||
      Reached.Methods.front()->Kind == MethodInfo::Function) {
    if (IsPolymorphic)
      remark("'" + C.Name + "' is not inlined, since it may be any of " +
             Twine(Reached.Methods.size()) + " methods");
    else if (Reached.Methods.empty())
      remark("'" + C.Name +
             "' is not inlined, since its receiver's class is not known");
    return sendGenerically(C);
  }

  const MethodInfo &Method = *Reached.Methods.front();
  // A guard admits a module's method as one class has it.
  bool HasOneOwner =
      Method.Kind != MethodInfo::Ruby || !Method.Owner->IsModule ||
      Method.Owner == Model.core("Kernel") || Method.Owner->Heirs.size() < 2 ||
      hasOneClass(slot(C.Base));
  if (!HasOneOwner)
    return sendGenerically(C);
  Attempts Ways{!Reached.IsOpen};
  callMethod(Ways, C, Method);
  finish(Ways, [&] { sendGenerically(C); });
}

void Builder::tryIterator(const Call &C, Type Kind, const MethodInfo &Method) {
  Attempts Ways{false};
  Ways.IsLast = false;
  if (shouldInline(C, *Method.Body)) {
    require(Ways, slot(C.Base), Kind);
    if (S)
      callMethod(Ways, C, Method);
  }
  finish(Ways, [&] { sendGenerically(C); });
}

bool Builder::hasOneClass(const Node *Value) const {
  Prediction Hint = hint(Value);
  return !Hint.IsUnknown &&
         popcount(Type(Hint.Kinds & ~type::Nil)) +
                 count_if(Hint.Things,
                          [](const Thing *T) { return T->Class; }) ==
             1;
}

/// The state's class for one kind of value, or null if it keeps none.
Node *Builder::coreClass(Type Ty) {
  const std::pair<Type, uint32_t> Known[] = {
      {type::Int, Facts.StateIntegerClass},
      {type::Float, Facts.StateFloatClass},
      {type::Symbol, Facts.StateSymbolClass},
      {type::Nil, Facts.StateNilClass},
      {type::String, Facts.StateStringClass},
      {type::Array, Facts.StateArrayClass},
      {type::Hash, Facts.StateHashClass},
      {type::Range, Facts.StateRangeClass},
      {type::Proc, Facts.StateProcClass}};
  for (auto [Kind, Offset] : Known)
    if (Ty == Kind)
      return add(Op::StateField, type::None, {}, Offset);
  return nullptr;
}

Node *Builder::classOf(Node *Value) {
  if (const VirtualObject *Object = virtualOf(Value, HF_VIRTUAL_OBJECT))
    return add(Op::AddressOf, type::None, Object->Class);
  if ((Value->Ty & type::Immediate) || (Value->isVirtual() && S.find(Value)))
    if (Node *Class = coreClass(Value->Ty))
      return Class;
  return add(Op::ClassOf, type::None, Value);
}

Site &Builder::expectation(StringRef Name, hf_expectation Expect,
                           unsigned Operand, StringRef OperandName) {
  Site &Where = site(Name);
  Where.Expect = Expect;
  Where.Operand = Operand;
  Where.OperandName = OperandName;
  return Where;
}

Site &Builder::expectation(const Call &C, const MethodInfo &Method) {
  if (Method.Kind == MethodInfo::Ruby)
    return expectation(C.Name, C.IsSuper ? HF_EXPECT_SUPER : HF_EXPECT_CODE,
                       Method.Body->Index);
  if (Method.Kind >= MethodInfo::MemberReader)
    return expectation(C.Name,
                       Method.writes() ? HF_EXPECT_MEMBER_WRITER
                                       : HF_EXPECT_MEMBER_READER,
                       Method.Member);
  return expectation(C.Name,
                     Method.writes() ? HF_EXPECT_WRITER : HF_EXPECT_READER, 0,
                     Method.Variable);
}

Node *Builder::checkMethod(Node *Class, StringRef Name, hf_expectation Expect,
                           unsigned Operand) {
  return add(Op::CheckMethod, type::Bool, Class,
             expectation(Name, Expect, Operand));
}

/// The receiver's class, having required the kind that it is likely to be. That
/// makes the class cheaper to find, and tells the callee what self is.
Node *Builder::receiverClass(Attempts &Ways, const Call &C) {
  Type Likely = guess(slot(C.Base));
  if (!hint(slot(C.Base)).IsUnknown && C.Name != "!=" && Likely != type::Nil) {
    Likely &= ~type::Nil;
    if (type::isSubset(Likely, type::Heap) &&
        (Likely == type::Object || !has_single_bit(Likely)))
      require(Ways, slot(C.Base), type::Heap);
    else if (has_single_bit(Likely))
      require(Ways, slot(C.Base), Likely);
  }
  return classOf(S ? slot(C.Base) : nil());
}

/// Whether the method can be inlined or called directly.
bool Builder::canCall(const Call &C, const MethodInfo &Method) {
  if (Method.Kind != MethodInfo::Ruby)
    return Method.Kind != MethodInfo::Function && C.argc() == Method.writes();
  return shouldInline(C, *Method.Body) || canCallDirectly(C, *Method.Body);
}

/// Adds the way that guards for \p Method, or else leaves the call to another.
void Builder::callMethod(Attempts &Ways, const Call &C,
                         const MethodInfo &Method) {
  bool IsRuby = Method.Kind == MethodInfo::Ruby;
  // With a slow way beside it, the block would be compiled twice.
  bool CopiesBlock = IsRuby && !Ways.IsCertain &&
                     slot(C.block())->isVirtual() && Context.IsFallback;
  if (CopiesBlock || !canCall(C, Method)) {
    Ways.IsCertain = false;
    return;
  }
  bool Inlines = IsRuby && shouldInline(C, *Method.Body);
  Node *Class = IsRuby ? receiverClass(Ways, C)
                       : classOf(require(Ways, slot(C.Base), type::Heap));
  const Site &Guard = expectation(C, Method);
  if (!require(Ways, add(Op::CheckMethod, type::Bool, Class, Guard),
               HF_EXIT_METHOD))
    return;
  callAdmitted(C, Method, Guard, Inlines);
  succeed(Ways, C.Base, nullptr);
}

/// How many classes, from \p Class down, have \p Method by that name.
static unsigned countInheritors(const ClassInfo &Class, StringRef Name,
                                const MethodInfo &Method) {
  if (Class.lookup(Name) != &Method)
    return 0;
  unsigned Count = 1;
  for (const ClassInfo *Heir : Class.Heirs)
    Count += countInheritors(*Heir, Name, Method);
  return Count;
}

/// Branches on which of a few methods the receiver has. Returns false, having
/// done nothing, if a send is likely to be faster.
bool Builder::callOneOf(const Call &C, ArrayRef<const MethodInfo *> Methods) {
  const size_t MostMethods = 8;
  Prediction Receiver = hint(slot(C.Base));
  auto FitsCache = [&](const MethodInfo *Method) {
    // A class that others inherit from is usually abstract.
    return Receiver.IsUnknown
               ? countInheritors(*Method->Owner, C.Name, *Method) <= HF_WAYS + 1
               : count_if(Receiver.Things, [&](const Thing *T) {
                   return T->Class && T->Class->lookup(C.Name) == Method;
                 }) <= HF_WAYS;
  };
  if (Methods.size() > MostMethods || S.IsCold || Context.IsFallback ||
      !slot(C.block())->is(type::Nil) || slot(C.Base)->isVirtual() ||
      !all_of(Methods, [&](const MethodInfo *Method) {
        return !Method->Owner->IsModule && canCall(C, *Method) &&
               FitsCache(Method);
      }))
    return false;

  Attempts Ways{true};
  Node *Class = receiverClass(Ways, C);
  Site &Choice = site(C.Name);
  for (const MethodInfo *Method : Methods)
    Choice.Candidates.push_back(&expectation(C, *Method));
  Node *Which = add(Op::ChooseMethod, type::Int, Class, Choice);
  guard(compareInts(CmpInst::ICMP_SLT, Which, integer(Methods.size())),
        HF_EXIT_METHOD);
  for (auto [Index, Method] : enumerate(Methods)) {
    State Others =
        branch(Method == Methods.back()
                   ? boolean(true)
                   : compareInts(CmpInst::ICMP_EQ, Which, integer(Index)),
               Likelihood::Even);
    // The methods before it may have used up the room for inlining.
    if (S && !canCall(C, *Method)) {
      sendGenerically(C);
    } else if (S) {
      // Without the hint, the callee's own prediction of self applies.
      Node *Self = slot(C.Base);
      slot(C.Base) = add(Op::Refine,
                         Method->Body ? Self->Ty : Self->Ty & type::Heap, Self);
      callAdmitted(C, *Method, *Choice.Candidates[Index],
                   Method->Body && shouldInline(C, *Method->Body));
    }
    succeed(Ways, C.Base, nullptr);
    S = std::move(Others);
  }
  merge(std::move(Ways.Finished));
  return true;
}

void Builder::callAdmitted(const Call &C, const MethodInfo &Method,
                           const Site &Guard, bool Inlines) {
  if (Method.Kind != MethodInfo::Ruby) {
    Node *Result = access(C, Method);
    slot(C.Base) = Result;
  } else if (Inlines) {
    Frame Inlined{Method.Body};
    Inlined.Guard = &Guard;
    inlineFrame(C, Inlined);
  } else {
    callDirectly(C, *Method.Body, Guard);
  }
}

Node *Builder::access(const Call &C, const MethodInfo &Accessor) {
  Node *Object = slot(C.Base);
  bool IsMember = Accessor.Kind >= MethodInfo::MemberReader;
  if (!Accessor.writes())
    return IsMember ? add(Op::ArrayGet, type::Any,
                          {Object, integer(Accessor.Member)})
                    : readIvar(Object, Accessor.Variable);
  if (IsMember)
    addChecked(Op::ArraySet, type::None,
               {Object, integer(Accessor.Member), slot(C.Base + 1)},
               HF_EXIT_STORE);
  else
    writeIvar(Object, Accessor.Variable, slot(C.Base + 1),
              Predicted.mayAddIvar(*Accessor.Owner, Accessor.Variable));
  return slot(C.Base + 1);
}

} // namespace holdfast::mruby
