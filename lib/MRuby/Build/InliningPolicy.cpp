//===- InliningPolicy.cpp - What can be inlined, and is worth it ----------===//

#include "MRuby/Build/InliningPolicy.h"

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
  DeepestFrame = 200,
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
bool InliningPolicy::canBind(const Call &C, const Code &Callee, bool IsStrict) {
  Signature Sig = Callee.Source.signature();
  if (C.Count == PackedCount || !Callee.hasFunction() || Callee.IsOpen)
    return false;
  // Descriptors have no room for more.
  if (C.Base + Callee.registerCount() > MostRegisters ||
      B.frame().Depth >= DeepestFrame)
    return false;
  const VirtualObject *Keywords =
      Ops.findVirtual(B.slot(C.keywords()), HF_VIRTUAL_HASH);
  if ((C.HasKeywords && (!Keywords || Keywords->Names.empty())) ||
      (Sig.RefusesBlock && !B.slot(C.block())->is(type::Nil)))
    return false;
  if (B.VM.IgnoresPlainKeywords && IsStrict && C.HasKeywords && !Sig.Keywords &&
      Sig.positional() == Sig.Required)
    return false;
  unsigned Count = C.Count + (C.HasKeywords && !Sig.Keywords);
  if (IsStrict)
    return Count >= Sig.Required + Sig.Post &&
           (Sig.Rest || Count <= Sig.positional());
  // A block spreads a lone Array, whose length decides where the elements go.
  Node *First = B.slot(C.Base + 1);
  return Count != 1 || Sig.positional() < 2 ||
         Sig.positional() == Sig.Required || !(First->Ty & type::Array) ||
         Ops.findVirtual(First, HF_VIRTUAL_ARRAY);
}

/// Whether inlining may save allocating an operand.
bool InliningPolicy::passesObjects(const Call &C) {
  return any_of(seq(C.Base, C.block() + 1), [&](unsigned Index) {
    return B.slot(Index)->isVirtual() && !B.slot(Index)->is(type::String);
  });
}

bool InliningPolicy::admitsMethod(const Call &C, const Code &Callee) {
  if (B.Decided.RealCalls.contains(B.here()) ||
      B.Decided.RealCallees.contains({B.here(), &Callee}) ||
      !canBind(C, Callee, true) ||
      Callee.contains({Opcode::Method, Opcode::Execute, Opcode::SetConstant}))
    return false;
  bool HasBlock = B.slot(C.block())->isVirtual();
  if (!(HasBlock && Callee.isCore()) &&
      B.findActivation(
          [&](const Activation &A) { return A.F.Body == &Callee; }))
    return false;
  size_t Size = Callee.Source.Instructions.size();
  if (HasBlock)
    return Size <= MethodWithBlock && B.frame().Depth < DeepestBlock &&
           Flow.loopCount() < MostLoops && B.size() < GraphForBlocks;
  if (B.isCold() || B.frame().Depth >= DeepestMethod ||
      !B.slot(C.block())->is(type::Nil))
    return false;
  if (B.Context.Options.SavesSpace)
    return Size <= AlwaysSmall && B.loopDepth() && B.size() < GraphForBlocks;
  if (Size <= AlwaysSmall)
    return B.size() < GraphForBlocks;
  if (B.heat() == Heat::Cool)
    return false;
  bool HasLoop = !Callee.Stubs.LoopEntries.empty();
  return !HasLoop && !B.Context.IsFallback &&
         B.size() < graphForMethods(B.loopDepth() + (B.heat() == Heat::Hot)) &&
         Size <= (passesObjects(C) || B.heat() == Heat::Hot ? MethodWithVirtuals
                                                            : SmallMethod);
}

bool InliningPolicy::admitsClosure(const Call &C,
                                   const VirtualObject &Closure) {
  const Code &Body = *Closure.Body;
  bool IsRunning = B.findActivation(
      [&](const Activation &A) { return A.Closure == Closure.Identity; });
  // A block breaks to the call that it was written in, which must be under way.
  bool IsStray = Body.Kind == Code::Block && Closure.Home == &B.frame();
  return !IsRunning && !IsStray &&
         canBind(C, Body, Body.Kind == Code::Lambda) &&
         (++CopiesOfClosures[Closure.Identity] <= MostCopiesOfBlock ||
          Body.Source.Instructions.size() <= AlwaysSmall);
}

InliningPolicy::Budget
InliningPolicy::budgetFor(const Call &C, const Code &Callee, bool IsClosure) {
  if (IsClosure)
    return {SIZE_MAX, true};
  // What a method inlines in turn counts against it, unless it is the caller's.
  size_t Growth = B.slot(C.block())->isVirtual() ? GraphForBlocks
                  : B.loopDepth() || passesObjects(C) || B.heat() == Heat::Hot
                      ? GrownInLoop
                      : GrownMethod;
  return {B.size() + Growth,
          Callee.isCore() || passesObjects(C) ||
              Callee.Source.Instructions.size() <= AlwaysSmall};
}

void InliningPolicy::review(const Activation &A, Budget Allowed) {
  if ((A.MakesCalls && !Allowed.AllowsCalls) ||
      (B.size() > Allowed.GraphSize && !B.Decided.MustRestart))
    B.Decided.record(B.Decided.RealCallees, {A.Call, A.F.Body});
}

} // namespace holdfast::mruby
