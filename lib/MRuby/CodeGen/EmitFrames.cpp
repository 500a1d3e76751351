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

BasicBlock *Emitter::leaveToVM(Value *Where) {
  IRBuilderBase::InsertPointGuard Restore(B);
  BasicBlock *Leaving = B.newBlock("too_deep");
  B.SetInsertPoint(Leaving);
  SmallVector<Value *> Arguments{Unit, Where};
  unsigned Passed =
      G.Resumes ? 0 : G.Body.Source.signature().blockRegister() + 1;
  for (unsigned Register : seq<unsigned>(1 + HF_REGISTER_ARGUMENTS))
    Arguments.push_back(Register < Passed ? cast<Value>(F->getArg(2 + Register))
                                          : Values.nil());
  B.callRare("holdfast_leave_to_vm", B.getVoidTy(), Arguments, nullptr);
  B.CreateRet(Values.undefined());
  return Leaving;
}

/// Makes room, once, for every callinfo and register that the function uses. If
/// calls are nested too deeply, the VM runs the frame instead.
void Emitter::emitEntry() {
  setWrittenFrame(0);
  if (!G.FramesNeeded && !G.SlotsNeeded)
    return;
  MDNode *Tag = B.tag(Region::Frames);
  Value *Context = B.load(B.getPtrTy(), State, Memory.StateContext, Tag);
  B.usually(
      [&](BasicBlock *Full) {
        B.expect(
            B.CreateICmpULT(
                B.offset(callInfo(), Memory.CallInfoSize * G.FramesNeeded),
                B.load(B.getPtrTy(), Context, Memory.ContextCallInfoEnd, Tag)),
            Full);
        B.expect(B.CreateICmpULT(registerAddress(G.SlotsNeeded),
                                 B.load(B.getPtrTy(), Context,
                                        Memory.ContextStackEnd, Tag)),
                 Full);
        if (G.FramesNeeded && !G.Resumes)
          B.expect(
              B.CreateICmpUGE(B.CreateStackSave(),
                              B.load(B.getPtrTy(), shared(),
                                     offsetof(hf_shared, stack_limit), Tag)),
              Full);
        return nullptr;
      },
      [&] {
        Value *Where = descriptor(Tables.addRoomCheck(G));
        CallInst *HasRoom = B.callRare("holdfast_make_room", B.getInt1Ty(),
                                       {Unit, Where}, nullptr);
        B.mayCollect(HasRoom);
        B.expect(HasRoom, leaveToVM(Where));
        return nullptr;
      });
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
  B.store(Values.nil(), State, Memory.StateException, Tag);
  return Exception;
}

/// Fills a callinfo for the method that \p Guard has admitted.
void Emitter::writeCallInfo(Value *CallInfo, unsigned Argc,
                            const MethodGuard &Guard, Value *Stack) {
  MDNode *Tag = B.tag(Region::Frames),
         *Definitions = B.tag(Region::Definitions);
  Value *Cache = B.offset(Unit, Tables.guardCache(&Guard));
  // A cache is not said to be dereferenceable, so these stay behind the guard.
  auto Load = [&](llvm::Type *Ty, size_t Offset) {
    return B.load(Ty, Cache, Offset, Definitions);
  };
  B.store(B.getInt32(Argc), CallInfo, 0, Tag);
  B.store(Load(B.getInt32Ty(), offsetof(hf_cache, as.method.mid)), CallInfo,
          Memory.CallInfoMid, Tag);
  B.store(Load(B.getPtrTy(), offsetof(hf_cache, as.method.proc)), CallInfo,
          Memory.CallInfoProc, Tag);
  B.store(Load(B.getPtrTy(), offsetof(hf_cache, as.method.owner)), CallInfo,
          Memory.CallInfoClass, Tag);
  B.store(Stack, CallInfo, Memory.CallInfoStack, Tag);
  if (Memory.CallInfoBlock)
    B.store(Constant::getNullValue(B.getPtrTy()), CallInfo,
            Memory.CallInfoBlock, Tag);
}

/// Only a function that makes calls from inlined frames has a use for it.
void Emitter::setWrittenFrame(uint32_t Index) {
  const unsigned FramesOfOwnCall = 2;
  if (G.FramesNeeded > FramesOfOwnCall)
    B.store(B.getInt32(Index), Unit, offsetof(hf_unit, written_frame),
            B.tag(Region::Frames));
}

/// Does the work of hf_prepare_frames.
void Emitter::writeFrames(Value *Root, const CallSite &Where) {
  MDNode *Tag = B.tag(Region::Frames);
  B.store(bytecode(Where.At.PC), Root,
          Memory.CallInfoSize * Where.At.In->Depth + Memory.CallInfoPC, Tag);
  if (!Where.At.In->Caller)
    return;
  B.usually(
      [&](BasicBlock *Stale) {
        Value *Written =
            B.load(B.getInt32Ty(), Unit, offsetof(hf_unit, written_frame), Tag);
        B.expect(B.CreateICmpEQ(Written,
                                B.getInt32(Tables.frameIndex(*Where.At.In))),
                 Stale);
        return nullptr;
      },
      [&] {
        B.callLeaf("holdfast_write_frames", B.getVoidTy(),
                   {Unit, descriptor(Tables.addCall(Where, false))}, Tag);
        return nullptr;
      });
}

Value *Emitter::callDirectly(const Node &N) {
  const auto &[Where, Callee, Guard, Optionals] = *N.get<payload::Callee>();
  const Frame &Caller = *Where.At.In;
  MDNode *Tag = B.tag(Region::Frames);
  int64_t Pushed = int64_t{Memory.CallInfoSize} * (Where.At.In->Depth + 1);
  auto SetCallInfo = [&](Value *CallInfo) {
    B.store(CallInfo, B.load(B.getPtrTy(), State, Memory.StateContext, Tag),
            Memory.ContextCallInfo, Tag);
  };

  Value *Root = callInfo(), *Stack = registerAddress(0),
        *Top = B.offset(Root, Pushed);
  writeFrames(Root, Where);
  writeCallInfo(Top, Where.Argc, Guard, Values.valueAt(Stack, Where.Base));
  if (Callee.Source.signature().Optional)
    B.store(bytecode(Callee.entryAddress(Optionals)), Top, Memory.CallInfoPC,
            Tag);
  SetCallInfo(Top);

  SmallVector<Value *> Arguments{State, Unit};
  for (const Node *Input : N.Inputs)
    Arguments.push_back(Values.boxed(Input));
  Arguments.resize(F->arg_size(), PoisonValue::get(B.Reference));
  Value *Result = B.CreateCall(Symbols.function(B.M, Callee, false), Arguments);
  B.usually(
      [&](BasicBlock *Exited) {
        B.expect(Values.isDefined(Result), Exited);
        SetCallInfo(B.offset(callInfo(), -Pushed));
        setWrittenFrame(Tables.frameIndex(Caller));
        return nullptr;
      },
      [] { return nullptr; });
  return Result;
}

} // namespace holdfast::mruby
