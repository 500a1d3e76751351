//===- Emitter.cpp - Blocks and exits -------------------------------------===//

#include "MRuby/CodeGen/Emitter.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace llvm;

namespace holdfast::mruby {

Emitter::Emitter(const Graph &G, const Traits &VM, CodeBuilder &B,
                 Descriptors &Tables, const Linkage &Symbols, Lines &Debug,
                 bool StressesExits)
    : G(G), VM(VM), B(B), Memory(B.Memory), Tables(Tables), Symbols(Symbols),
      Debug(Debug), StressesExits(StressesExits),
      F(Symbols.function(B.M, G.Body, G.Resumes)), State(F->getArg(0)),
      Unit(F->getArg(1)), Calls(B),
      Representation(Boxing::create(
          {B, Calls, VM, Unit,
           [&Tables](StringRef Name) { return Tables.symbolOffset(Name); }})),
      Values(*Representation), Starts(G.Blocks.size()), Ends(G.Blocks.size()) {
  Calls.setConvention(Values);
}

Value *Emitter::descriptor(uint32_t Index) {
  return B.offset(Symbols.table(B.M, Tables.Graphs.front()->Body),
                  sizeof(uint32_t) * Index);
}

/// Loads a member of the hf_link for \p C.
Value *Emitter::linked(const Code &C, llvm::Type *Ty, size_t Member) {
  return B.load(Ty, Unit, Tables.link(C) + Member, B.tag(Region::Definitions));
}

/// The library's offsets and numbers do not change with the program.
Value *Emitter::bytecode(uint32_t Address) {
  if (Address & HF_CORE)
    return B.offset(B.load(B.getPtrTy(), Unit, offsetof(hf_unit, bytecode[1]),
                           B.tag(Region::Definitions)),
                    Address & ~HF_CORE);
  const Code &In = Tables.Prog.codeAt(Address);
  return B.offset(linked(In, B.getPtrTy(), offsetof(hf_link, iseq)),
                  Address - In.address(0));
}

Value *Emitter::codeIndex(const Code &C) {
  return C.isCore() ? B.getInt32(C.Index)
                    : linked(C, B.getInt32Ty(), offsetof(hf_link, code));
}

Value *Emitter::unitOf(const Code &C) {
  return Tables.hasFunctionsOf(C)
             ? Unit
             : linked(C, B.getPtrTy(), offsetof(hf_link, unit));
}

BasicBlock *Emitter::exitTo(const FrameState &Frames) {
  BasicBlock *&Exit = Exits[&Frames];
  if (Exit)
    return Exit;
  IRBuilderBase::InsertPointGuard Restore(B);
  Exit = B.newBlock("exit");
  B.SetInsertPoint(Exit);
  SaveAndRestore Cold(B.SavesSpace, true);
  ExitDescriptor Described = Tables.addExit(Frames, Values);
  B.store(B.getInt32(Described.Offset), Unit, offsetof(hf_unit, exit),
          B.tag(Region::Frames));
  B.CreateBr(storeAndExit(Described.Values));
  return Exit;
}

/// Exits are most of a function's code, and neighbours differ only in their
/// newest values. So each value is stored in a block of its own, which leads to
/// that of the one before, and lists that start alike share those blocks.
BasicBlock *Emitter::storeAndExit(ArrayRef<Node *> Stored) {
  IRBuilderBase::InsertPointGuard Restore(B);
  BasicBlock *Next = afterExit();
  for (auto [Index, Each] : enumerate(Stored)) {
    BasicBlock *&Shared = ExitStores[{Next, Each}];
    if (!Shared) {
      B.SetInsertPoint(Shared = B.newBlock("store"));
      Values.store(
          Values.asVariadic(Each),
          B.offset(Unit, Tables.symbolsEnd() + Memory.ValueSize * Index),
          B.tag(Region::Frames));
      B.CreateBr(Next);
    }
    Next = Shared;
  }
  return Next;
}

/// Makes the frames whole, once the values have been stored.
///
/// The interpreter finishes the frames, if it can. Whatever enters a function
/// that resumes sees to that, so that a loop cannot pile up C frames.
BasicBlock *Emitter::afterExit() {
  if (AfterExit)
    return AfterExit;
  IRBuilderBase::InsertPointGuard Restore(B);
  B.SetInsertPoint(AfterExit = B.newBlock("exited"));
  if (G.Resumes) {
    Calls.callLeaf("holdfast_exit", Unit, nullptr);
    leave(Values.undefined());
    return AfterExit;
  }
  CallInst *Rest = Calls.call("holdfast_exit_and_carry_on", Unit);
  Rest->addFnAttr(Attribute::Cold);
  leave(Values.receive(Rest));
  return AfterExit;
}

/// Whether the work is done by the time that a guard on the result is reached.
static bool hasActed(const Node &Condition) {
  Effect Does = Condition.specification().Does;
  return Does != Effect::Pure && Does != Effect::Reads;
}

/// Under --stress=exits, takes an exit at random though nothing has failed.
void Emitter::maybeExit(const Node &N) {
  if (!StressesExits || !N.State || N.Operation == Op::Exit ||
      N.State->Reasons == HF_EXIT_CALL || !Stressed.insert(N.State).second ||
      (N.Operation == Op::Guard && hasActed(*N.Inputs[0])))
    return;
  guard(B.CreateNot(Calls.callLeaf("holdfast_stress_exit", Unit,
                                   B.tag(Region::Allocator))),
        N);
}

void Emitter::emitBranch(const Node &N, const Block &In) {
  MDBuilder Metadata(B.getContext());
  Likelihood Chance = N.get<Likelihood>();
  B.CreateCondBr(Values.get(N.Inputs[0]), Starts[In.Successors[0]->Id],
                 Starts[In.Successors[1]->Id],
                 Chance == Likelihood::Even ? nullptr
                 : Chance == Likelihood::Likely
                     ? Metadata.createLikelyBranchWeights()
                     : Metadata.createUnlikelyBranchWeights());
}

void Emitter::emitSwitch(const Node &N, const Block &In) {
  ArrayRef<uint32_t> Entries = N.get<payload::Entries>();
  Value *PC = B.load(B.getPtrTy(), callInfo(), Memory.CallInfoPC,
                     B.tag(Region::Frames));
  SwitchInst *Switch =
      B.CreateSwitch(B.CreatePtrDiff(B.getInt8Ty(), PC, bytecode(Entries[0])),
                     Starts[In.Successors[0]->Id]);
  for (auto [Entry, To] : drop_begin(zip_equal(Entries, In.Successors)))
    Switch->addCase(B.getInt64(int64_t(Entry) - Entries[0]), Starts[To->Id]);
}

void Emitter::emitBlock(const Block &From) {
  B.SetInsertPoint(Starts[From.Id]);
  for (const Node *N : From.all()) {
    if (N->In)
      B.SetCurrentDebugLocation(Debug.locate(*N->In, N->At));
    B.SavesSpace = N->IsCold;
    maybeExit(*N);
    Values.define(*N, emitNode(*N, From));
    if (N->NeedsBox && N->Operation == Op::Phi)
      Values.defineBox(*N, B.CreatePHI(B.Reference, N->Inputs.size()));
    else if (N->NeedsBox)
      Values.boxFloat(*N, N->State ? exitTo(*N->State) : nullptr);
  }
  Ends[From.Id] = B.GetInsertBlock();
}

void Emitter::completePhis(const Block &In) {
  for (const Node *Phi : In.Phis)
    for (auto [Input, From] : zip_equal(Phi->Inputs, In.Predecessors)) {
      BasicBlock *End = Ends[From->Id];
      B.SetInsertPoint(End->getTerminator());
      cast<PHINode>(Values.get(Phi))
          ->addIncoming(Values.get(Input, Phi->Ty), End);
      if (Phi->NeedsBox)
        cast<PHINode>(Values.boxed(Phi))->addIncoming(Values.boxed(Input), End);
    }
}

void Emitter::emit() {
  F->setGC(getStrategyName(Strategy::Arena).str());
  F->setUWTableKind(UWTableKind::Default);
  if (G.SavesSpace)
    F->addFnAttr(Attribute::OptimizeForSize);
  State->setName("mrb");
  Unit->setName("unit");
  F->addParamAttr(0, Attribute::get(B.getContext(), attr::State));
  // This lets loads of symbols and classes leave loops.
  for (unsigned Index : {0, 1}) {
    F->addDereferenceableParamAttr(Index, Index ? Tables.symbolsEnd()
                                                : Memory.StateSize);
    F->addParamAttr(Index,
                    Attribute::getWithAlignment(B.getContext(), Align(8)));
  }
  Tables.startFunction();
  Debug.startFunction(*F, G.Body);

  B.SetInsertPoint(BasicBlock::Create(B.getContext(), "entry", F));
  B.SetCurrentDebugLocation(
      Debug.locate(G.Frames.front(), G.Body.Source.Instructions.data()));
  Parameters = Values.parameters(*F);
  emitEntry();
  Prologue = B.GetInsertBlock();
  for (BasicBlock *&Start : Starts)
    Start = B.newBlock();
  B.CreateBr(Starts.front());
  for (const Block &Each : G.Blocks)
    emitBlock(Each);
  B.SavesSpace = false;
  for (const Block &Each : G.Blocks)
    completePhis(Each);
  Values.finishFunction(*F);
  Calls.finishFunction();
}

} // namespace holdfast::mruby
