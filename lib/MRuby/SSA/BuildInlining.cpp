//===- BuildInlining.cpp - Inlining methods, blocks and Class#new ---------===//

#include "MRuby/SSA/Builder.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace llvm;

namespace holdfast::mruby {

namespace {
/// In instructions of the callee, or nodes of the graph.
enum Limits : size_t {
  AlwaysSmall = 12,
  SmallMethod = 45,
  MethodWithVirtuals = 120,
  MethodWithBlock = 300,
  GrownMethod = 100,
  GrownInLoop = 300,
  GraphForBlocks = 24000,
  DeepestMethod = 10,
  DeepestBlock = 24,
  MostCopiesOfBlock = 3,
  // LLVM's time grows with the square of their number.
  MostLoops = 32,
};
} // namespace

/// The size of graph up to which methods are inlined. An outer loop, which
/// comes first, leaves room for the inner ones.
static size_t graphForMethods(unsigned LoopDepth) {
  static constexpr size_t Nodes[] = {800, 5000, 6000, 18000};
  return Nodes[std::min<size_t>(LoopDepth, std::size(Nodes) - 1)];
}

/// Whether what Enter would do with the arguments is known now.
bool Builder::canBind(const Call &C, const Code &Callee, bool IsStrict) {
  Signature Sig = Callee.Source.signature();
  if (C.Count == PackedCount || !hasFunction(Callee, false) || Callee.IsOpen)
    return false;
  const VirtualObject *Keywords =
      virtualOf(slot(C.keywords()), HF_VIRTUAL_HASH);
  if ((C.HasKeywords && (!Keywords || Keywords->Names.empty())) ||
      (Sig.RefusesBlock && !slot(C.block())->is(type::Nil)))
    return false;
  unsigned Count = C.Count + (C.HasKeywords && !Sig.Keywords);
  if (IsStrict)
    return Count >= Sig.Required + Sig.Post &&
           (Sig.Rest || Count <= Sig.positional());
  // A block spreads a lone Array, whose length decides where the elements go.
  Node *First = slot(C.Base + 1);
  return Count != 1 || Sig.positional() < 2 ||
         Sig.positional() == Sig.Required || !(First->Ty & type::Array) ||
         virtualOf(First, HF_VIRTUAL_ARRAY);
}

bool Builder::shouldInline(const Call &C, const Code &Callee) {
  if (Decided.RealCalls.contains(here()) ||
      Decided.RealCallees.contains({here(), &Callee}) ||
      !canBind(C, Callee, true) ||
      Callee.contains({Opcode::Method, Opcode::Execute, Opcode::SetConstant}))
    return false;
  bool HasBlock = slot(C.block())->isVirtual();
  for (const Activation *A = Top; A; A = A->Caller)
    if (A->F.Body == &Callee && !(HasBlock && Callee.isCore()))
      return false;
  size_t Size = Callee.Source.Instructions.size();
  if (HasBlock)
    return Size <= MethodWithBlock && Top->F.Depth < DeepestBlock &&
           Loops < MostLoops && size() < GraphForBlocks;
  if (S.IsCold || Top->F.Depth >= DeepestMethod ||
      !slot(C.block())->is(type::Nil))
    return false;
  if (Size <= AlwaysSmall)
    return size() < GraphForBlocks;
  bool HasLoop = !Callee.Stubs.LoopEntries.empty();
  return !HasLoop && !Context.IsFallback &&
         size() < graphForMethods(loopDepth()) &&
         Size <= (passesObjects(C) ? MethodWithVirtuals : SmallMethod);
}

unsigned Builder::loopDepth() const {
  unsigned Depth = 0;
  for (const Activation *A = Top; A; A = A->Caller)
    if (const Code *Body = A->F.Body)
      Depth += Body->flow().loopDepth(*A->At);
  return Depth;
}

/// Whether inlining may save allocating an operand.
bool Builder::passesObjects(const Call &C) {
  return any_of(seq(C.Base, C.block() + 1), [&](unsigned Index) {
    return slot(Index)->isVirtual() && !slot(Index)->is(type::String);
  });
}

/// Does Enter's work on the slots, and returns how many optional parameters got
/// an argument.
unsigned Builder::bind(const Call &C, const Code &Callee, bool IsStrict) {
  Signature Sig = Callee.Source.signature();
  unsigned Count = C.Count + (C.HasKeywords && !Sig.Keywords);
  if (!IsStrict && Count == 1 && Sig.positional() > 1) {
    // The elements wait above the call's own slots, where merges keep them
    // right.
    unsigned Spare = C.block() + 1;
    const VirtualObject *Known = virtualOf(slot(C.Base + 1), HF_VIRTUAL_ARRAY);
    Count = Known                                ? Known->Fields.size()
            : slot(C.Base + 1)->Ty & type::Array ? Sig.Required
                                                 : 1;
    for (unsigned Index = 0; Index != Count && S; ++Index) {
      Node *Element = destructure(slot(C.Base + 1), Index);
      slot(Spare + Index) = Element;
    }
    return place(C, Callee, Spare, Count);
  }
  return place(C, Callee, C.Base + 1, Count);
}

/// Moves \p Count arguments from the slots at \p First to their parameters.
unsigned Builder::place(const Call &C, const Code &Callee, unsigned First,
                        unsigned Count) {
  Signature Sig = Callee.Source.signature();
  SmallVector<Node *> Arguments;
  for (unsigned Index = 0; Index != Count; ++Index)
    Arguments.push_back(slot(First + Index));
  unsigned Post = std::min(Sig.Post, Count - std::min(Count, Sig.Required));
  unsigned Front = std::min(Count - Post, Sig.Required + Sig.Optional);
  unsigned Rest = Sig.Rest ? Count - Front - Post : 0;

  SmallVector<Node *> Registers(
      std::max(Callee.Source.NumLocals, Sig.blockRegister() + 1), nil());
  Registers[0] = slot(C.Base);
  copy(ArrayRef(Arguments).take_front(Front), &Registers[1]);
  copy(ArrayRef(Arguments).slice(Front + Rest, Post),
       &Registers[1 + Sig.positional() - Sig.Post]);
  Registers[Sig.blockRegister()] = slot(C.block());
  if (Sig.Rest)
    Registers[1 + Sig.Required + Sig.Optional] =
        makeArray(ArrayRef(Arguments).slice(Front, Rest));
  if (Sig.Keywords && C.HasKeywords && Facts.SharesKeywords) {
    Registers[Sig.keywordRegister()] = slot(C.keywords());
  } else if (Sig.Keywords) {
    // The callee takes keywords out of a copy.
    VirtualObject Keywords{nullptr, HF_VIRTUAL_HASH};
    if (C.HasKeywords)
      Keywords = *S.find(slot(C.keywords()));
    Registers[Sig.keywordRegister()] =
        makeVirtual(type::Hash, std::move(Keywords));
  }
  S.Slots.resize(C.Base);
  for (auto [Register, Value] : enumerate(Registers))
    S.Slots.push_back(predict(Value, Predicted.atBlock(Callee, 0, Register)));
  return Front - std::min(Front, Sig.Required);
}

/// Makes \p Callee a frame above the innermost, at the current instruction.
Builder::Activation Builder::pushFrame(Frame Callee, unsigned Base) {
  Callee.Caller = &Top->F;
  Callee.CallerPC = site().PC;
  Callee.CalledAt = Top->At;
  Callee.Depth = Top->F.Depth + 1;
  Callee.Base = Base;
  Activation A{G.Frames.emplace_back(Callee), Top};
  // Class#new and its initialize are one call, as far as decisions go.
  A.Call = Top->F.Body ? here() : Top->Call;
  A.Path =
      Decided.Paths.try_emplace({A.Call, Callee.Body}, Decided.Paths.size() + 1)
          .first->second;
  A.CallerLive = liveDuringCall(Base);
  return A;
}

void Builder::inlineFrame(const Call &C, Frame Callee, const Node *Closure) {
  const Code &Body = *Callee.Body;
  Signature Sig = Body.Source.signature();
  bool IsWorthCalls = Closure || Body.isCore() || passesObjects(C) ||
                      Body.Source.Instructions.size() <= AlwaysSmall;
  // What a method inlines in turn counts against it, unless it is the caller's.
  size_t Limit = Closure || slot(C.block())->isVirtual() ? GraphForBlocks
                 : loopDepth() || passesObjects(C)       ? GrownInLoop
                                                         : GrownMethod;
  Limit += size();
  Callee.Argc =
      Call{{},
           0,
           Sig.positional(),
           Sig.Keywords && (C.HasKeywords || Facts.CountsEmptyKeywords)}
          .argc();
  unsigned Optionals = bind(C, Body, Body.Kind != Code::Block);
  if (!S)
    return;
  if (Closure)
    slot(C.Base) = read(*Callee.Home, 0);

  Activation A = pushFrame(Callee, C.Base);
  A.Closure = Closure;
  Makers[&A.F] = {A.Call, Closure};
  A.At = &Body.Source.Instructions.front();
  A.Waiting.resize(Body.flow().size());
  A.Done.resize(Body.flow().size());
  {
    SaveAndRestore Innermost(Top, &A);
    goTo(A, 1 + Optionals);
    interpret(A);
  }
  // Each call in it would have to write its frame.
  if ((A.MakesCalls && !IsWorthCalls) ||
      (size() > Limit && !Closure && !MustRestart))
    MustRestart |= Decided.RealCallees.insert({A.Call, &Body}).second;
  merge(std::move(A.Returns));
}

/// Proc#call on a block that is still virtual.
bool Builder::callClosure(const Call &C) {
  Node *Closure = slot(C.Base);
  const VirtualObject *Known = Closure->isVirtual() ? S.find(Closure) : nullptr;
  if (!Known || !Known->isClosure() || (C.Name != "call" && C.Name != "[]"))
    return false;
  const Code &Body = *Known->Body;
  const Frame *Home = Known->Home;
  bool IsRunning = false;
  for (const Activation *A = Top; A; A = A->Caller)
    IsRunning |= A->Closure == Closure;
  // A block breaks to the call that it was written in, which must be under way.
  bool IsStray = Body.Kind == Code::Block && Home == &Top->F;
  if (IsRunning || IsStray || !canBind(C, Body, Body.Kind == Code::Lambda) ||
      (++Closures[Closure].second > MostCopiesOfBlock &&
       Body.Source.Instructions.size() > AlwaysSmall))
    return false;

  if (Top->At->Form != Form::Yield)
    guard(checkMethod(classOf(Closure), C.Name, HF_EXPECT_CALL),
          HF_EXIT_METHOD);
  Frame Inlined{&Body, HF_FRAME_BLOCK};
  Inlined.Home = Home;
  inlineFrame(C, Inlined, Closure);
  return true;
}

/// Class#new for one of the program's plain classes, with initialize inlined.
bool Builder::instantiate(const Call &C) {
  Prediction Receiver = hint(slot(C.Base));
  if (C.Name != "new" || Receiver.IsUnknown || Receiver.Things.empty())
    return false;
  const MethodInfo *Initialize = nullptr;
  for (const Thing *T : Receiver.Things) {
    const ClassInfo *Class = T->Class ? T->Class->Attached : nullptr;
    if (!Class || &Class->coreAncestor() != Model.core("Object") ||
        T->Class->lookup("new") != Model.core("Class")->lookup("new") ||
        (Initialize && Initialize != Class->lookup("initialize")))
      return false;
    Initialize = Class->lookup("initialize");
  }
  if (!Initialize || Initialize->IsRedefinition ||
      Model.isElusive("initialize") || Model.isElusive("new") ||
      !Model.named("allocate").empty())
    return false;
  bool IsEmpty =
      Initialize->IsCore && !C.argc() && slot(C.block())->is(type::Nil);
  if (!IsEmpty && (Initialize->Kind != MethodInfo::Ruby || Initialize->IsCore))
    return false;

  Node *Class = slot(C.Base);
  Node *Object = makeVirtual(type::Object, {nullptr, HF_VIRTUAL_OBJECT, Class});
  slot(C.Base) = Object;
  bool Inlines = IsEmpty || shouldInline(C, *Initialize->Body);
  slot(C.Base) = Class;
  if (!Inlines)
    return false;

  Attempts Certainly{true};
  Node *Refined = require(Certainly, Class, type::Heap);
  Node *NewCheck =
      checkMethod(classOf(Refined), C.Name, HF_EXPECT_NEW, Facts.TypeObject);
  guard(NewCheck, HF_EXIT_METHOD);
  Node *Address = add(Op::AddressOf, type::None, Refined);
  Node *Check = IsEmpty ? checkMethod(Address, "initialize", HF_EXPECT_BUILTIN,
                                      HF_BUILTIN_INITIALIZE)
                        : checkMethod(Address, "initialize", HF_EXPECT_CODE,
                                      Initialize->Body->Index);
  guard(Check, HF_EXIT_METHOD);
  predict(Object, Predicted.result(*Top->F.Body, *Top->At));
  slot(C.Base) = Object;
  if (IsEmpty || !S)
    return true;

  // Class#new keeps the object in its first register, and calls from its
  // second.
  Frame New{nullptr, HF_FRAME_NEW};
  New.Guard = NewCheck->Where;
  New.Argc = 1;
  Activation A = pushFrame(New, C.Base);
  S.Slots.insert(S.Slots.begin() + C.Base, Object);
  Call Inner = C;
  ++Inner.Base;
  Frame Inlined{Initialize->Body};
  Inlined.Guard = Check->Where;
  {
    SaveAndRestore Innermost(Top, &A);
    inlineFrame(Inner, Inlined);
  }
  if (S)
    returnFrom(A, slot(C.Base));
  merge(std::move(A.Returns));
  return true;
}

} // namespace holdfast::mruby
