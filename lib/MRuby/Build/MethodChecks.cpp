//===- MethodChecks.cpp - Predicting methods, and checking them -----------===//

#include "MRuby/Build/MethodChecks.h"

using namespace llvm;

namespace holdfast::mruby {

Dispatch MethodChecks::dispatch(const Call &C) {
  if (!C.IsSuper)
    return B.Predicted.dispatch(hint(B.slot(C.Base)), C.Name);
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

bool MethodChecks::requireBuiltin(Attempts &Ways, Node *Value, const Call &C,
                                  hf_builtin Which) {
  MethodGuard &Guard = expect(C.Name, HF_EXPECT_BUILTIN, Which);
  // The same function may take another count of arguments under another name.
  Guard.Argc = C.Count;
  return require(Ways, Value, Guard);
}

Node *MethodChecks::isA(Attempts &Ways, Node *Value, Node *Module) {
  Module = Ways.requireType(Ops.materialise(Module), type::Heap);
  Node *Wanted = Ops.asClass(Module);
  Prediction Hint = hint(Module);
  const ClassInfo *Class =
      !Hint.IsUnknown && Hint.Objects.size() == 1 && Hint.Objects[0]->Class
          ? Hint.Objects[0]->Class->Attached
          : nullptr;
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
