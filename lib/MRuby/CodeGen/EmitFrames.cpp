//===- EmitFrames.cpp - The VM's frames, and direct calls -----------------===//

#include "MRuby/CodeGen/Emitter.h"

using namespace llvm;

namespace holdfast::mruby {

/// The state's hf_shared.
Value *Emitter::shared() {
  return B.load(B.getPtrTy(), Unit, offsetof(hf_unit, state),
                B.tag(Region::Definitions));
}

Value *Emitter::callInfo() {
  MDNode *Tag = B.tag(Region::Frames);
  return B.load(B.getPtrTy(),
                B.load(B.getPtrTy(), State, Memory.StateContext, Tag),
                Memory.ContextCallInfo, Tag);
}

Value *Emitter::registerAddress(unsigned Slot) {
  return Values.valueAt(B.load(B.getPtrTy(), callInfo(), Memory.CallInfoStack,
                               B.tag(Region::Frames)),
                        Slot);
}

MDNode *Emitter::registerTag(const Node &N) {
  return B.tag(Region::Heap, "r" + Twine(N.slot()));
}

Value *Emitter::upvarAddress(const Node &N) {
  return Values.valueAt(B.load(B.getPtrTy(), Values.get(N.Inputs[0]),
                               Memory.EnvStack, B.tag(Region::Frames)),
                        N.slot());
}

MDNode *Emitter::upvarTag(const Node &N) {
  return B.tag(Region::Heap,
               "up" + Twine(N.Inputs[0]->get<payload::Level>().Blocks) + ".r" +
                   Twine(N.slot()));
}

BasicBlock *Emitter::startSlowly() {
  IRBuilderBase::InsertPointGuard Restore(B);
  BasicBlock *Slow = B.newBlock("lacking");
  B.SetInsertPoint(Slow);
  SmallVector<Value *> Arguments{Unit, descriptor(Tables.addRoom(G))};
  append_range(Arguments, Parameters);
  CallInst *Call = Calls.call("holdfast_start_slowly", Arguments);
  Call->getCalledFunction()->addFnAttr(attr::CalleeRoots);
  leave(Values.receive(Call));
  return Slow;
}

/// A signal handler or another thread sets the flags. Unlike an atomic load, a
/// volatile one lets LLVM move other loads past it.
Value *Emitter::isPreempted() {
  auto IsSet = [&](llvm::Type *Ty, Value *Base, int64_t Offset) {
    LoadInst *Flag = B.load(Ty, Base, Offset, B.tag(Region::Polls));
    Flag->setVolatile(true);
    return B.CreateIsNotNull(Flag);
  };
  Value *IsWanted = VM.HasHook ? IsSet(B.getInt64Ty(), State, Memory.StateHook)
                               : IsSet(B.getInt32Ty(), shared(),
                                       offsetof(hf_shared, is_interrupted));
  return VM.IsPreemptive ? B.CreateOr(IsWanted, IsSet(B.getInt8Ty(), State,
                                                      Memory.StatePreemption))
                         : IsWanted;
}

/// Makes room, once, for every callinfo and register that the function uses. If
/// calls are nested too deeply, or the VM is wanted, the VM runs the frame
/// instead.
void Emitter::emitEntry() {
  setWrittenFrame(0);
  bool NeedsRoom = G.FramesNeeded || G.SlotsNeeded;
  if (!NeedsRoom && !G.NeedsObject)
    return;
  BasicBlock *Lacking = startSlowly();
  if (G.NeedsObject)
    B.expect(Calls.ask("holdfast_is_object", Parameters[0], std::nullopt),
             Lacking);
  if (!NeedsRoom)
    return;
  MDNode *Tag = B.tag(Region::Frames);
  // LLVM would not keep what it has loaded past this.
  if (G.FramesNeeded && !G.Resumes)
    B.expect(B.CreateICmpUGE(B.CreateStackSave(),
                             B.load(B.getPtrTy(), shared(),
                                    offsetof(hf_shared, stack_limit), Tag)),
             Lacking);
  Value *Context = B.load(B.getPtrTy(), State, Memory.StateContext, Tag);
  B.expect(B.CreateICmpULT(
               B.offset(callInfo(), Memory.CallInfoSize * G.FramesNeeded),
               B.load(B.getPtrTy(), Context, Memory.ContextCallInfoEnd, Tag)),
           Lacking);
  B.expect(B.CreateICmpULT(
               registerAddress(G.SlotsNeeded),
               B.load(B.getPtrTy(), Context, Memory.ContextStackEnd, Tag)),
           Lacking);
  if (G.FramesNeeded && G.Polls)
    B.expect(B.CreateNot(isPreempted()), Lacking);
}

/// The frame's proc keeps alive whatever is found through it, and never
/// changes.
Value *Emitter::atEntry(function_ref<Value *()> Compute) {
  IRBuilderBase::InsertPointGuard Restore(B);
  B.SetInsertPoint(Prologue->getTerminator());
  return Compute();
}

Value *Emitter::environment(unsigned Level) {
  MDNode *Tag = B.tag(Region::Frames);
  Value *Proc = B.load(B.getPtrTy(), callInfo(), Memory.CallInfoProc, Tag);
  while (Level--)
    Proc = B.load(B.getPtrTy(), Proc, Memory.ProcUpper, Tag);
  return B.load(B.getPtrTy(), Proc, Memory.ProcEnv, Tag);
}

/// Never null, which a cache that is not armed holds.
Value *Emitter::scope(ScopeKind Kind) {
  if (Kind == ScopeKind::Fixed)
    return Unit;
  MDNode *Tag = B.tag(Region::Frames);
  if (Kind == ScopeKind::Proc)
    return B.load(B.getPtrTy(), callInfo(), Memory.CallInfoProc, Tag);
  // Either place holds a class, or an environment whose class field is one.
  Value *Holder =
      Kind == ScopeKind::ProcClass
          ? environment(0)
          : B.load(B.getPtrTy(), callInfo(), Memory.CallInfoClass, Tag);
  Holder = B.CreateSelect(B.CreateIsNull(Holder), Unit, Holder);
  Value *IsEnvironment =
      B.CreateICmpEQ(B.load(B.getInt8Ty(), Holder, Memory.ObjectHeader, Tag),
                     B.getInt8(Memory.TypeEnv));
  return B.offset(B.CreateSelect(IsEnvironment,
                                 B.load(B.getPtrTy(), Holder, 0, Tag), Holder),
                  1);
}

Value *Emitter::isLambda() {
  return B.hasFlags(B.header(B.load(B.getPtrTy(), callInfo(),
                                    Memory.CallInfoProc, B.tag(Region::Frames)),
                             B.tag(Region::Definitions)),
                    Memory.FlagProcStrict);
}

Value *Emitter::takeException() {
  MDNode *Tag = B.tag(Region::Frames);
  Value *Exception = B.load(B.Reference, State, Memory.StateException, Tag);
  B.store(Constant::getNullValue(B.Reference), State, Memory.StateException,
          Tag);
  return Exception;
}

/// Only a function that makes calls from inlined frames has a use for it.
void Emitter::setWrittenFrame(uint32_t Index) {
  const unsigned FramesOfOwnCall = 2;
  if (G.FramesNeeded > FramesOfOwnCall)
    B.store(B.getInt32(Index), Unit, offsetof(hf_unit, written_frame),
            B.tag(Region::Frames));
}

Value *Emitter::callDirectly(const Node &N) {
  const auto &[Site, Callee, Guard, Optionals] = *N.get<payload::Callee>();
  const Frame &Caller = *Site.At.In;
  Value *None = Constant::getNullValue(B.getPtrTy()),
        *Depth = B.getInt32(Caller.Depth);
  // A cache is not said to be dereferenceable, so its loads stay behind the
  // guard.
  Calls.inlineFirst(
      "holdfast_push_call",
      {State, Unit, Caller.Caller ? descriptor(Tables.addPoint(Site.At)) : None,
       B.getInt32(Tables.frameIndex(Caller)), Depth, bytecode(Site.At.PC),
       B.offset(Unit, Tables.guardCache(&Guard)), B.getInt32(Site.Argc),
       B.getInt32(Site.Base),
       Callee.Source.signature().Optional
           ? bytecode(Callee.entryAddress(Optionals))
           : None},
      Region::Frames);

  SmallVector<Value *> Arguments{State, unitOf(Callee)};
  for (const Node *Input : N.Inputs)
    Arguments.push_back(Values.boxed(Input));
  Arguments.append(Parameters.size() - N.Inputs.size(),
                   PoisonValue::get(Values.heldAs(type::Any)));
  Function *Native = Symbols.function(B.M, Callee, false);
  Value *Result =
      Values.receive(B.CreateCall(Native, Calls.fit(*Native, Arguments)));
  B.usually(
      [&](BasicBlock *Exited) {
        B.expect(Values.isDefined(Result), Exited);
        Calls.inlineFirst("holdfast_pop_call", {State, Depth}, Region::Frames);
        setWrittenFrame(Tables.frameIndex(Caller));
        return nullptr;
      },
      [] { return nullptr; });
  return Result;
}

} // namespace holdfast::mruby
