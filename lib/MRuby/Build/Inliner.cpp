//===- Inliner.cpp - Inlining methods, blocks and Class#new ---------------===//

#include "MRuby/Build/Inliner.h"

using namespace llvm;

namespace holdfast::mruby {

/// Does Enter's work on the slots, and returns how many optional parameters got
/// an argument.
unsigned Inliner::bind(const Call &C, const Code &Callee) {
  Signature Sig = Callee.Source.signature();
  unsigned Count = C.Count + (C.HasKeywords && !Sig.Keywords);
  if (Callee.Kind != Code::Block || Count != 1 || Sig.positional() < 2)
    return place(C, Callee, C.Base + 1, Count);
  // The elements wait above the call's own slots, where merges keep them right.
  unsigned Spare = C.block() + 1;
  const VirtualObject *Known =
      Ops.findVirtual(B.slot(C.Base + 1), HF_VIRTUAL_ARRAY);
  Count = Known                                  ? Known->Fields.size()
          : B.slot(C.Base + 1)->Ty & type::Array ? Sig.Required
                                                 : 1;
  for (unsigned Index = 0; Index != Count && B.isReachable(); ++Index)
    B.slot(Spare + Index) = Ops.destructure(B.slot(C.Base + 1), Index);
  return place(C, Callee, Spare, Count);
}

/// Moves \p Count arguments from the slots at \p First to their parameters.
unsigned Inliner::place(const Call &C, const Code &Callee, unsigned First,
                        unsigned Count) {
  Signature Sig = Callee.Source.signature();
  SmallVector<Node *> Arguments;
  for (unsigned Index = 0; Index != Count; ++Index)
    Arguments.push_back(B.slot(First + Index));
  unsigned Post = std::min(Sig.Post, Count - std::min(Count, Sig.Required));
  unsigned Front = std::min(Count - Post, Sig.Required + Sig.Optional);
  unsigned Rest = Sig.Rest ? Count - Front - Post : 0;

  SmallVector<Node *> Registers(
      std::max(Callee.Source.NumLocals, Sig.blockRegister() + 1), Ops.nil());
  Registers[0] = B.slot(C.Base);
  copy(ArrayRef(Arguments).take_front(Front), &Registers[1]);
  copy(ArrayRef(Arguments).slice(Front + Rest, Post),
       &Registers[1 + Sig.positional() - Sig.Post]);
  Registers[Sig.blockRegister()] = B.slot(C.block());
  if (Sig.Rest)
    Registers[1 + Sig.Required + Sig.Optional] =
        Make.makeArray(ArrayRef(Arguments).slice(Front, Rest));
  if (Sig.Keywords && C.HasKeywords && B.VM.SharesKeywords) {
    Registers[Sig.keywordRegister()] = B.slot(C.keywords());
  } else if (Sig.Keywords) {
    // The callee takes keywords out of a copy.
    VirtualObject Keywords{nullptr, HF_VIRTUAL_HASH};
    if (C.HasKeywords)
      Keywords = *B.state().find(B.slot(C.keywords()));
    Registers[Sig.keywordRegister()] =
        Objects.make(type::Hash, std::move(Keywords));
  }
  B.state().Slots.resize(C.Base);
  for (auto [Register, Value] : enumerate(Registers))
    B.state().Slots.push_back(
        Ops.expect(Value, B.Predicted.atBlock(Callee, 0, Register)));
  return Front - std::min(Front, Sig.Required);
}

/// Makes \p Callee a frame above the innermost, at the current instruction.
Activation Inliner::pushFrame(Frame Callee, unsigned Base) {
  Callee.Caller = &B.frame();
  Callee.CallerPC = B.point().PC;
  Callee.CalledAt = B.top().At;
  Callee.Depth = B.frame().Depth + 1;
  Callee.Base = Base;
  Activation A(B.G.Frames.emplace_back(Callee), &B.top());
  // Class#new and its initialize are one call, as far as decisions go.
  A.Call = B.frame().Body ? B.here() : B.top().Call;
  A.Path = B.Decided.Paths
               .try_emplace({A.Call, Callee.Body}, B.Decided.Paths.size() + 1)
               .first->second;
  A.CallerLive = States.liveDuringCall(Base);
  return A;
}

void Inliner::inlineFrame(const Call &C, Frame Callee, const Node *Closure) {
  const Code &Body = *Callee.Body;
  Signature Sig = Body.Source.signature();
  InliningPolicy::Budget Allowed = Policy.budgetFor(C, Body, Closure);
  Callee.Argc =
      Call{{},
           0,
           Sig.positional(),
           Sig.Keywords && (C.HasKeywords || B.VM.AlwaysCountsKeywords)}
          .argc();
  unsigned Optionals = bind(C, Body);
  if (!B.isReachable())
    return;
  if (Closure)
    B.slot(C.Base) = Vars.read(*Callee.Home, 0);

  Activation A = pushFrame(Callee, C.Base);
  A.Closure = Closure;
  Objects.addFrame(A);
  {
    auto Innermost = B.enter(A);
    Flow.goTo(A, 1 + Optionals);
    Interpret(A);
  }
  Policy.review(A, Allowed);
  Joins.merge(std::move(A.Returns));
}

void Inliner::inlineMethod(const Call &C, const Code &Callee,
                           const MethodGuard &Guard) {
  Frame Inlined{&Callee};
  Inlined.Guard = &Guard;
  inlineFrame(C, Inlined);
}

bool Inliner::callClosure(const Call &C) {
  Node *Closure = B.slot(C.Base);
  const VirtualObject *Known = B.state().find(Closure);
  if (!Known || !Known->isClosure() || (C.Name != "call" && C.Name != "[]") ||
      !Policy.admitsClosure(C, *Known))
    return false;
  Frame Inlined{Known->Body, HF_FRAME_BLOCK};
  Inlined.Home = Known->Home;
  if (B.instruction().Form != Form::Yield)
    Ops.guard(Checks.check(Ops.classOf(Closure),
                           Checks.expect(C.Name, HF_EXPECT_CALL)),
              HF_EXIT_METHOD);
  inlineFrame(C, Inlined, Closure);
  return true;
}

/// The one initialize that a call of the library's own `new` is predicted to
/// run on a plain object, or null.
const MethodInfo *Inliner::predictInitialize(const Call &C) {
  const Classes &Model = B.Model;
  Prediction Receiver = hint(B.slot(C.Base));
  if (C.Name != "new" || Receiver.IsUnknown)
    return nullptr;
  const MethodInfo *Initialize = nullptr;
  for (const AbstractObject *Each : Receiver.Objects) {
    const ClassInfo *Class = Each->Class ? Each->Class->Attached : nullptr;
    if (!Class || &Class->coreAncestor() != Model.core("Object") ||
        Each->Class->lookup("new") != Model.core("Class")->lookup("new") ||
        (Initialize && Initialize != Class->lookup("initialize")))
      return nullptr;
    Initialize = Class->lookup("initialize");
  }
  return !Initialize || Initialize->IsRedefinition ||
                 Model.isDefinedDynamically("initialize") ||
                 Model.isDefinedDynamically("new") ||
                 !Model.named("allocate").empty()
             ? nullptr
             : Initialize;
}

bool Inliner::instantiate(const Call &C) {
  const MethodInfo *Initialize = predictInitialize(C);
  if (!Initialize)
    return false;
  bool IsEmpty =
      Initialize->IsCore && !C.argc() && B.slot(C.block())->is(type::Nil);
  if (!IsEmpty && (Initialize->Kind != MethodInfo::Ruby || Initialize->IsCore))
    return false;

  Node *Class = B.slot(C.Base);
  Node *Object =
      Objects.make(type::Object, {nullptr, HF_VIRTUAL_OBJECT, Class});
  B.slot(C.Base) = Object;
  bool Inlines = IsEmpty || shouldInline(C, *Initialize->Body);
  B.slot(C.Base) = Class;
  if (!Inlines)
    return false;

  MethodGuard &OfNew = Checks.expect(C.Name, HF_EXPECT_NEW);
  MethodGuard &OfInitialize =
      IsEmpty ? Checks.expect("initialize", HF_EXPECT_BUILTIN,
                              HF_BUILTIN_INITIALIZE)
              : Checks.expect("initialize", HF_EXPECT_CODE,
                              Initialize->Body->Index);
  Class = Ops.guardType(Class, type::Heap);
  Ops.guard(Checks.check(Ops.classOf(Class), OfNew), HF_EXIT_METHOD);
  Ops.guard(Checks.check(Ops.asClass(Class), OfInitialize), HF_EXIT_METHOD);
  B.slot(C.Base) =
      predict(Object, B.Predicted.result(B.body(), B.instruction()));
  if (IsEmpty || !B.isReachable())
    return true;

  // Class#new keeps the object in its first register, and calls from its
  // second.
  Frame New{nullptr, HF_FRAME_NEW};
  New.Guard = &OfNew;
  New.Argc = 1;
  Activation A = pushFrame(New, C.Base);
  std::vector<Node *> &Slots = B.state().Slots;
  Slots.insert(Slots.begin() + C.Base, Object);
  Call Inner = C;
  ++Inner.Base;
  {
    auto Innermost = B.enter(A);
    inlineMethod(Inner, *Initialize->Body, OfInitialize);
  }
  if (B.isReachable())
    Flow.returnFrom(A, B.slot(C.Base));
  Joins.merge(std::move(A.Returns));
  return true;
}

} // namespace holdfast::mruby
