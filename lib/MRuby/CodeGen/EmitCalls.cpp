//===- EmitCalls.cpp - The VM's frames, and calls -------------------------===//

#include "IR/Contract.h"
#include "MRuby/CodeGen/Emitter.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace holdfast::mruby {

namespace {
/// What a function of the runtime may do. Only the first three can collect.
enum class Effect {
  Calls,
  Allocates,
  Closes,
  Writes,
  WritesVariables,
  WritesArrays,
  WritesStrings,
  Reads
};

struct RuntimeInfo {
  StringLiteral Symbol, Signature;
  Effect Does;
};
} // namespace

static constexpr RuntimeInfo RuntimeFunctions[] = {
#define RUNTIME(Name, Symbol, Signature, Does)                                 \
  {Symbol, Signature, Effect::Does},
#include "MRuby/SSA/RuntimeFunctions.def"
};

/// The state's hf_shared.
Value *Emitter::shared() {
  return B.load(B.getPtrTy(), Unit, offsetof(hf_unit, state),
                B.tag(Region::Definitions));
}

Value *Emitter::callInfo() {
  MDNode *Tag = B.tag(Region::Frames);
  return B.load(B.getPtrTy(),
                B.load(B.getPtrTy(), State, Facts.StateContext, Tag),
                Facts.ContextCallInfo, Tag);
}

Value *Emitter::registerAddress(unsigned Slot) {
  return B.offset(B.load(B.getPtrTy(), callInfo(), Facts.CallInfoStack,
                         B.tag(Region::Frames)),
                  sizeof(uint64_t) * Slot);
}

/// Turns a call of one of the runtime's rare functions into a safepoint.
static void mayCollect(CallInst *Call) {
  Function *Callee = Call->getCalledFunction();
  Callee->removeFnAttr(attr::Leaf);
  Callee->removeFnAttr(Attribute::WillReturn);
}

BasicBlock *Emitter::leaveToVM(Value *Where) {
  IRBuilderBase::InsertPointGuard Restore(B);
  BasicBlock *Leaving = B.newBlock("too_deep");
  B.SetInsertPoint(Leaving);
  SmallVector<Value *> Arguments{Unit, Where};
  unsigned Passed =
      G.Resumes ? 0 : G.Body->Source.signature().blockRegister() + 1;
  for (unsigned Register : seq<unsigned>(1 + HF_REGISTER_ARGUMENTS))
    Arguments.push_back(Register < Passed
                            ? cast<Value>(F->getArg(2 + Register))
                            : Constant::getNullValue(B.Reference));
  B.callRare("holdfast_leave_to_vm", B.getVoidTy(), Arguments, nullptr);
  B.CreateRet(createBox(B, B.getInt64(word::Undefined)));
  return Leaving;
}

/// Makes room, once, for every callinfo and register that the function uses. If
/// calls are nested too deeply, the VM runs the frame instead.
void Emitter::emitEntry() {
  setWrittenFrame(0);
  if (!G.FramesNeeded && !G.SlotsNeeded)
    return;
  MDNode *Tag = B.tag(Region::Frames);
  Value *Context = B.load(B.getPtrTy(), State, Facts.StateContext, Tag);
  B.usually(
      [&](BasicBlock *Full) {
        B.expect(
            B.CreateICmpULT(
                B.offset(callInfo(), Facts.CallInfoSize * G.FramesNeeded),
                B.load(B.getPtrTy(), Context, Facts.ContextCallInfoEnd, Tag)),
            Full);
        B.expect(B.CreateICmpULT(
                     registerAddress(G.SlotsNeeded),
                     B.load(B.getPtrTy(), Context, Facts.ContextStackEnd, Tag)),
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
        mayCollect(HasRoom);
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
  Value *Proc = B.load(B.getPtrTy(), callInfo(), Facts.CallInfoProc, Tag);
  while (Level--)
    Proc = B.load(B.getPtrTy(), Proc, Facts.ProcUpper, Tag);
  return B.load(B.getPtrTy(), Proc, Facts.ProcEnv, Tag);
}

/// Never null, which a cache that is not armed holds.
Value *Emitter::scope(ScopeKind Kind) {
  if (Kind == ScopeKind::Fixed)
    return Unit;
  MDNode *Tag = B.tag(Region::Frames);
  if (Kind == ScopeKind::Proc)
    return B.load(B.getPtrTy(), callInfo(), Facts.CallInfoProc, Tag);
  // Either place holds a class, or an environment whose class field is one.
  Value *Holder =
      Kind == ScopeKind::ProcClass
          ? environment(0)
          : B.load(B.getPtrTy(), callInfo(), Facts.CallInfoClass, Tag);
  Holder = B.CreateSelect(B.CreateIsNull(Holder), Unit, Holder);
  Value *IsEnvironment =
      B.CreateICmpEQ(B.load(B.getInt8Ty(), Holder, Facts.ObjectHeader, Tag),
                     B.getInt8(Facts.TypeEnv));
  return B.offset(B.CreateSelect(IsEnvironment,
                                 B.load(B.getPtrTy(), Holder, 0, Tag), Holder),
                  1);
}

/// Calls a function that gives up rather than collect, until it succeeds. So
/// the usual path is no safepoint. Under a handler, an error is an exit.
Value *Emitter::allocate(const Node &N, StringRef Name, llvm::Type *Result,
                         ArrayRef<Value *> Arguments, MDNode *Touches) {
  Value *Made = B.callLeaf(Name, Result, Arguments, Touches);
  return B.usually(
      [&](BasicBlock *Failed) {
        B.expect(B.CreateIsNotNull(Made), Failed);
        return Made;
      },
      [&] {
        SmallVector<Value *> WithState{
            State, descriptor(Tables.addCall(*N.Where, false))};
        append_range(WithState, Arguments);
        CallInst *Retry = B.callHelper(
            Name + ".retry", Result, WithState, [&](ArrayRef<Value *> In) {
              Function *Helper = B.GetInsertBlock()->getParent();
              Helper->setGC(F->getGC());
              Helper->setUWTableKind(UWTableKind::Default);
              Helper->addParamAttr(0,
                                   Attribute::get(B.getContext(), attr::State));
              Helper->addFnAttr(Attribute::NoInline);
              Helper->addFnAttr(attr::CalleeRoots);
              Helper->addFnAttr(attr::ArenaNeutral);
              BasicBlock *Start = B.GetInsertBlock(), *Again = B.newBlock(),
                         *Raised = B.newBlock();
              B.CreateBr(Again);
              B.SetInsertPoint(Raised);
              B.CreateRet(Constant::getNullValue(Result));
              B.SetInsertPoint(Again);
              PHINode *Tries = B.CreatePHI(B.getInt32Ty(), 2);
              Tries->addIncoming(B.getInt32(0), Start);
              CallInst *Collected =
                  B.callRare("holdfast_collect", B.getInt1Ty(),
                             {In[2], In[1], Tries}, nullptr);
              mayCollect(Collected);
              B.expect(Collected, Raised);
              Value *Second =
                  B.callLeaf(Name, Result, In.drop_front(2), nullptr);
              Tries->addIncoming(B.CreateAdd(Tries, B.getInt32(1)),
                                 B.GetInsertBlock());
              B.expect(B.CreateIsNotNull(Second), Again);
              return Second;
            });
        Retry->setMetadata(LLVMContext::MD_tbaa, B.tag(Region::Heap));
        if (N.State)
          guard(B.CreateIsNotNull(Retry), N);
        return Retry;
      });
}

Value *Emitter::callRuntime(const Node &N) {
  const RuntimeInfo &Info = RuntimeFunctions[N.Number];
  auto [Returns, Parameters] = Info.Signature.split(':');
  ArrayRef<Node *> Inputs = N.Inputs;
  SmallVector<Value *> Arguments;
  for (char Parameter : Parameters)
    switch (Parameter) {
    case 'u':
      Arguments.push_back(Unit);
      break;
    case 's':
      Arguments.push_back(
          descriptor(Tables.addCall(*N.Where, !N.Where->Name.empty())));
      break;
    case 'y':
      Arguments.push_back(B.getInt32(Tables.symbolIndex(N.Name)));
      break;
    case 'k':
      Arguments.push_back(B.getInt32(N.Where->Callee->Index));
      break;
    case 'i':
      Arguments.push_back(halve(Inputs.consume_front()));
      break;
    default:
      Arguments.push_back(boxed(Inputs.consume_front()));
    }

  llvm::Type *Result = Returns == "b"   ? cast<llvm::Type>(B.getInt1Ty())
                       : Returns == "a" ? B.getPtrTy()
                                        : B.Reference;
  auto Leaf = [&](MDNode *Touches) {
    return B.callLeaf(Info.Symbol, Result, Arguments, Touches);
  };
  switch (Info.Does) {
  case Effect::Calls: {
    CallInst *Call = B.call(Info.Symbol, Result, Arguments);
    Call->getCalledFunction()->addFnAttr(attr::CalleeRoots);
    return Call;
  }
  case Effect::Allocates:
    return allocate(N, Info.Symbol, Result, Arguments,
                    B.tag(Region::Allocator));
  case Effect::Closes:
    return allocate(N, Info.Symbol, Result, Arguments, B.tag(Region::Heap));
  case Effect::Writes:
    return Leaf(nullptr);
  case Effect::WritesVariables:
    return Leaf(B.tag(Region::Variables));
  case Effect::WritesArrays:
    return Leaf(B.tag(Region::Arrays));
  case Effect::WritesStrings:
    return Leaf(B.tag(Region::Strings));
  case Effect::Reads:
    CallInst *Call = Leaf(nullptr);
    Call->setOnlyReadsMemory();
    return Call;
  }
  llvm_unreachable("unknown effect");
}

/// Fills a callinfo for the method that \p Guard has admitted.
void Emitter::writeCallInfo(Value *CallInfo, unsigned Argc, const Site *Guard,
                            Value *Stack) {
  MDNode *Tag = B.tag(Region::Frames),
         *Definitions = B.tag(Region::Definitions);
  Value *Cache = B.offset(Unit, Tables.guardCache(Guard));
  // A cache is not said to be dereferenceable, so these stay behind the guard.
  auto Load = [&](llvm::Type *Ty, size_t Offset) {
    return B.load(Ty, Cache, Offset, Definitions);
  };
  B.store(B.getInt32(Argc), CallInfo, 0, Tag);
  B.store(Load(B.getInt32Ty(), offsetof(hf_cache, as.method.mid)), CallInfo,
          Facts.CallInfoMid, Tag);
  B.store(Load(B.getPtrTy(), offsetof(hf_cache, as.method.proc)), CallInfo,
          Facts.CallInfoProc, Tag);
  B.store(Load(B.getPtrTy(), offsetof(hf_cache, as.method.owner)), CallInfo,
          Facts.CallInfoClass, Tag);
  B.store(Stack, CallInfo, Facts.CallInfoStack, Tag);
  if (Facts.CallInfoBlock)
    B.store(Constant::getNullValue(B.getPtrTy()), CallInfo, Facts.CallInfoBlock,
            Tag);
}

/// Only a function that makes calls from inlined frames has a use for it.
void Emitter::setWrittenFrame(uint32_t Index) {
  const unsigned FramesOfOwnCall = 2;
  if (G.FramesNeeded > FramesOfOwnCall)
    B.store(B.getInt32(Index), Unit, offsetof(hf_unit, written_frame),
            B.tag(Region::Frames));
}

/// Does the work of hf_prepare_frames.
void Emitter::writeFrames(Value *Root, const Site &Where) {
  MDNode *Tag = B.tag(Region::Frames);
  B.store(bytecode(Where.PC), Root,
          Facts.CallInfoSize * Where.In->Depth + Facts.CallInfoPC, Tag);
  if (!Where.In->Caller)
    return;
  B.usually(
      [&](BasicBlock *Stale) {
        Value *Written =
            B.load(B.getInt32Ty(), Unit, offsetof(hf_unit, written_frame), Tag);
        B.expect(
            B.CreateICmpEQ(Written, B.getInt32(Tables.frameIndex(*Where.In))),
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
  const Site &Where = *N.Where;
  const Code &Callee = *Where.Callee;
  MDNode *Tag = B.tag(Region::Frames);
  int64_t Pushed = int64_t{Facts.CallInfoSize} * (Where.In->Depth + 1);
  auto SetCallInfo = [&](Value *CallInfo) {
    B.store(CallInfo, B.load(B.getPtrTy(), State, Facts.StateContext, Tag),
            Facts.ContextCallInfo, Tag);
  };

  Value *Root = callInfo(), *Stack = registerAddress(0),
        *Top = B.offset(Root, Pushed);
  writeFrames(Root, Where);
  writeCallInfo(Top, Where.Argc, Where.Guard,
                B.offset(Stack, sizeof(uint64_t) * Where.Base));
  if (Callee.Source.signature().Optional)
    B.store(bytecode(Callee.address(Callee.Stubs.EntryPC +
                                    N.Number * Callee.Stubs.EntryStride)),
            Top, Facts.CallInfoPC, Tag);
  SetCallInfo(Top);

  SmallVector<Value *> Arguments{State, Unit};
  for (const Node *Input : N.Inputs)
    Arguments.push_back(boxed(Input));
  Arguments.resize(F->arg_size(), PoisonValue::get(B.Reference));
  Value *Result = B.CreateCall(Symbols.function(B.M, Callee, false), Arguments);
  B.usually(
      [&](BasicBlock *Exited) {
        B.expect(B.CreateICmpNE(B.wordOf(Result), B.getInt64(word::Undefined)),
                 Exited);
        SetCallInfo(B.offset(callInfo(), -Pushed));
        setWrittenFrame(Tables.frameIndex(*Where.In));
        return nullptr;
      },
      [] { return nullptr; });
  return Result;
}

/// Passes the unit, a descriptor, and the words of any number of values.
Value *Emitter::callVariadic(StringRef Name, uint32_t Descriptor,
                             ArrayRef<Node *> Inputs) {
  FunctionCallee Callee = B.M.getOrInsertFunction(
      Name, FunctionType::get(B.getVoidTy(), {B.getPtrTy(), B.getPtrTy()},
                              /*isVarArg=*/true));
  auto *Declared = cast<Function>(Callee.getCallee());
  Declared->setVisibility(GlobalValue::HiddenVisibility);
  Declared->setDoesNotThrow();
  Declared->addFnAttr(attr::Leaf);
  SmallVector<Value *> Arguments{Unit, descriptor(Descriptor)};
  for (const Node *Input : Inputs)
    Arguments.push_back(
        isUnboxed(Input) ? B.CreateBitCast(get(Input), B.getInt64Ty())
        : representation(Input->Ty) == B.Reference || Boxes.contains(Input)
            ? boxed(Input)
            : word(Input));
  return B.CreateCall(Callee, Arguments);
}

} // namespace holdfast::mruby
