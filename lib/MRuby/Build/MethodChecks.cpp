//===- MethodChecks.cpp - Predicting methods, and checking them -----------===//

#include "MRuby/Build/MethodChecks.h"

using namespace llvm;

namespace holdfast::mruby {

Dispatch MethodChecks::dispatch(const Call &C) {
  if (!C.IsSuper) {
    Prediction Receiver = hint(B.slot(C.Base));
    Dispatch Reached = B.Predicted.dispatch(Receiver, C.Name);
    // A host has classes of its own, and may load more.
    Reached.IsOpen |=
        B.Predicted.isHosted() && Receiver.IsUnknown &&
        (B.userCode().IsOpen ||
         (Receiver.known().empty() &&
          B.slot(C.Base)->origin() != B.slot(B.frame().Base)->origin()));
    return Reached;
  }
  // In a module, what lies above depends on where it is included.
  const Code &Body = B.body();
  const ClassInfo *Owner = B.Model.ownerOf(Body);
  const MethodInfo *Above = Owner && !Owner->IsModule && Body.IsDefinedOnce &&
                                    Body.Kind == Code::Method
                                ? Owner->lookup(C.Name, Owner)
                                : nullptr;
  if (!Above || Above->Kind != MethodInfo::Ruby)
    return {{}, true};
  return {{Above},
          Above->IsRedefinition || B.Model.isDefinedDynamically(C.Name)};
}

MethodGuard &MethodChecks::expect(StringRef Name, hf_expectation Expect,
                                  unsigned Detail) {
  return B.G.Guards.emplace_back(
      MethodGuard{B.point(), Name, B.lookupOf(Name), Expect, Detail});
}

MethodGuard &MethodChecks::expect(const Call &C, const MethodInfo &Method) {
  if (Method.Kind == MethodInfo::Ruby)
    return expect(C.Name, C.IsSuper ? HF_EXPECT_SUPER : HF_EXPECT_CODE,
                  Method.Body->Index);
  if (Method.isMember())
    return expect(C.Name,
                  Method.writes() ? HF_EXPECT_MEMBER_WRITER
                                  : HF_EXPECT_MEMBER_READER,
                  Method.Member);
  MethodGuard &Guard =
      expect(C.Name, Method.writes() ? HF_EXPECT_WRITER : HF_EXPECT_READER);
  Guard.Ivar = Method.Variable;
  return Guard;
}

/// Whether the model has the very method that is expected, in the very class.
bool MethodChecks::isSure(const Node &Class, const MethodGuard &Guard) const {
  bool IsFixed = Class.Operation == Op::CoreClass;
  const ClassInfo *Known =
      IsFixed ? B.Model.core(type::className(Class.get<payload::Kinds>().Ty))
      : Class.Operation == Op::ClassOf ? Class.Inputs[0]->predictedClass()
                                       : nullptr;
  const MethodInfo *Method = Known ? Known->lookup(Guard.Name) : nullptr;
  if (!Method || Method->IsRedefinition || Method->IsCore != IsFixed ||
      B.Model.isDefinedDynamically(Guard.Name))
    return false;
  switch (Guard.Expect) {
  case HF_EXPECT_CODE:
    return Method->Body && Method->Body->Index == Guard.Detail;
  case HF_EXPECT_BUILTIN:
  case HF_EXPECT_CASE_EQUALITY:
    return Method->Kind == MethodInfo::Function;
  case HF_EXPECT_READER:
  case HF_EXPECT_WRITER:
    return Method->Variable == Guard.Ivar;
  case HF_EXPECT_MEMBER_READER:
  case HF_EXPECT_MEMBER_WRITER:
    return Method->isMember() && Method->Member == Guard.Detail;
  default:
    return false;
  }
}

Node *MethodChecks::check(Node *Class, MethodGuard &Guard) {
  Guard.IsSure = isSure(*Class, Guard);
  return Ops.add(Op::CheckMethod, type::Bool, Class, &std::as_const(Guard));
}

bool MethodChecks::requireBuiltin(Attempts &Ways, Node *Value, const Call &C,
                                  hf_builtin Which) {
  MethodGuard &Guard = expect(C.Name, HF_EXPECT_BUILTIN, Which);
  // The same function may take another count of arguments under another name.
  Guard.Argc = C.Count;
  return require(Ways, Value, Guard);
}

/// The one class or module that a value is predicted to be, or null.
static const ClassInfo *classNamedBy(const Node *Module) {
  Prediction Hint = hint(Module);
  return !Hint.IsUnknown && Hint.Objects.size() == 1 && Hint.Objects[0]->Class
             ? Hint.Objects[0]->Class->Attached
             : nullptr;
}

void MethodChecks::noteTest(const Node *Answer, Node *Value,
                            const Node *Module) {
  const ClassInfo *Class = classNamedBy(Module);
  if (!Class || Answer->isConstant() || Value->floats())
    return;
  const Prediction &All = B.Predicted.instancesOf(*Class);
  if (All.IsUnknown || All.empty())
    return;
  // What is known of a container's elements stays.
  Prediction Narrowed = hint(Value).known();
  Narrowed.Kinds = All.Kinds;
  erase_if(Narrowed.Objects, [&](const AbstractObject *Object) {
    return !(Object->Kind & All.Kinds);
  });
  Narrowed.add(All);
  B.Implications[Answer] = {Value,
                            &B.G.Hints.emplace_back(std::move(Narrowed))};
}

Node *MethodChecks::isA(Attempts &Ways, Node *Value, Node *Module) {
  Module = Ways.requireType(Ops.materialise(Module), type::Heap);
  Node *Wanted = Ops.asClass(Module);
  const ClassInfo *Class = classNamedBy(Module);
  auto Search = [&] {
    return Ops.add(Op::IsA, type::Bool, {Ops.classOf(Value), Wanted});
  };
  for (Type Kind : {type::Int, type::Float, type::Symbol, type::String,
                    type::Array, type::Hash}) {
    if (Class != B.Model.core(type::className(Kind)))
      continue;
    Ways.require(Ops.sameClass(Wanted, Ops.coreClass(Kind)), HF_EXIT_CONSTANT);
    if (Value->isVirtual() && !Value->is(type::Object))
      return Ops.hasType(Value, Kind);
    // A copy of the class has its layout, and a host may give a subclass its
    // own.
    auto OfKind = [&] {
      return Ops.choose(
          Kind & type::Immediate ? Ops.boolean(true)
                                 : Ops.sameClass(Ops.classOf(Value), Wanted),
          Likelihood::Likely, [&] { return Ops.boolean(true); }, Search);
    };
    auto OfOtherKind = [&] {
      return Ops.choose(Ops.hasType(Value, type::Object), Likelihood::Even,
                        Search, [&] { return Ops.boolean(false); });
    };
    return Ops.choose(Ops.hasType(Value, Kind), Likelihood::Even, OfKind,
                      OfOtherKind);
  }
  Ways.require(Ops.add(Op::IsObjectOf, type::Bool, Module,
                       ObjectShape::Class | ObjectShape::Module));
  return Search();
}

} // namespace holdfast::mruby
