//===- Emitter.cpp - Values, blocks and exits -----------------------------===//

#include "MRuby/CodeGen/Emitter.h"
#include "IR/Contract.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace llvm;

namespace holdfast::mruby {

Function *Linkage::function(Module &M, const Code &Body, bool Resumes) const {
  const size_t LongestName = 80;
  std::string Name = describeCode(Body, Model).substr(0, LongestName);
  std::replace_if(
      Name.begin(), Name.end(), [](char C) { return !isAlnum(C); }, '_');
  Name = (Prefix + "." + Name + "." + Twine(Body.Index & ~HF_CORE) +
          (Resumes ? ".resume" : ""))
             .str();
  if (Function *Known = M.getFunction(Name))
    return Known;

  llvm::Type *Pointer = PointerType::getUnqual(M.getContext());
  llvm::Type *Reference = getReferenceType(M.getContext());
  SmallVector<llvm::Type *> Parameters{Pointer, Pointer};
  Parameters.append(1 + HF_REGISTER_ARGUMENTS, Reference);
  Function *F =
      Function::Create(FunctionType::get(Reference, Parameters, false),
                       GlobalValue::ExternalLinkage, Name, M);
  F->setVisibility(GlobalValue::HiddenVisibility);
  F->setDoesNotThrow();
  F->addFnAttr(attr::CalleeRoots);
  F->addFnAttr(attr::ArenaNeutral);
  return F;
}

GlobalVariable *Linkage::data(Module &M, StringRef Name, bool OfCore) const {
  GlobalVariable *Data = M.getOrInsertGlobal(
      ((OfCore ? StringRef(CorePrefix) : Prefix) + "." + Name).str(),
      llvm::Type::getInt8Ty(M.getContext()));
  Data->setVisibility(GlobalValue::HiddenVisibility);
  Data->setConstant(true);
  return Data;
}

static bool isBoolean(Type Ty) { return Ty && type::isSubset(Ty, type::Bool); }

llvm::Type *Emitter::representation(Type Ty) const {
  if (Ty == type::Int)
    return B.getInt64Ty();
  if (Ty == type::Float)
    return B.getDoubleTy();
  if (isBoolean(Ty))
    return B.getInt1Ty();
  return B.Reference;
}

Value *Emitter::word(const Node *N) {
  if (N->Ty == type::Float)
    return Facts.HasExactFloats
               ? B.wordOf(boxed(N))
               : B.CreateOr(B.CreateBitCast(get(N), B.getInt64Ty()),
                            word::FloatTag);
  if (N->isConstant())
    return B.getInt64(N->Number);
  if (N->Operation == Op::Symbol)
    return B.load(B.getInt64Ty(), Unit, Tables.symbolOffset(N->Name),
                  B.tag(Region::Definitions));
  Value *Held = Values[N->Id];
  if (N->Ty == type::Int)
    return B.CreateOr(Held, word::IntTag);
  if (isBoolean(N->Ty))
    return B.CreateSelect(Held, B.getInt64(word::True),
                          B.getInt64(word::False));
  return B.wordOf(Held);
}

Value *Emitter::unbox(Value *Word, Type Ty) {
  if (Ty == type::Int)
    return B.CreateAnd(Word, ~word::IntTag);
  if (Ty == type::Float)
    return B.CreateBitCast(B.CreateAnd(Word, ~word::FloatMask),
                           B.getDoubleTy());
  return B.CreateICmpEQ(Word, B.getInt64(word::True));
}

Value *Emitter::get(const Node *N, Type As) {
  Value *Held =
      N->isConstant() && N->Ty == type::Float
          ? ConstantFP::get(B.getDoubleTy(), bit_cast<double>(N->Number))
          : Values[N->Id];
  llvm::Type *Wanted = representation(As);
  if (Held && (!N->Ty || Held->getType() == Wanted))
    return Held;
  if (Facts.HasExactFloats && As == type::Float)
    return B.unboxFloat(boxed(N));
  if (Facts.HasExactFloats && N->Ty == type::Float)
    return N->isConstant() ? B.boxPlainFloat(Held) : Boxes.at(N);
  if (Wanted != B.Reference)
    return unbox(word(N), As);
  return N->Ty == type::Nil ? Constant::getNullValue(Wanted)
                            : createBox(B, word(N));
}

Value *Emitter::hasType(const Node *N, Type Ty) {
  Type Wanted = N->Ty & Ty, Others = N->Ty & ~Ty;
  if (type::isSubset(Wanted, type::Immediate))
    return B.isImmediate(word(N), Wanted);
  if (!(Others & type::Heap) && (Wanted & type::Immediate))
    return B.CreateNot(B.isImmediate(word(N), Others));

  const std::pair<Type, uint32_t> Layouts[] = {{type::String, Facts.TypeString},
                                               {type::Array, Facts.TypeArray},
                                               {type::Hash, Facts.TypeHash},
                                               {type::Range, Facts.TypeRange},
                                               {type::Proc, Facts.TypeProc}};
  uint32_t Set = Wanted & type::Object ? ~0U : 0;
  for (auto [Kind, Number] : Layouts)
    Set = Wanted & Kind ? Set | 1U << Number : Set & ~(1U << Number);
  Value *IsWanted =
      Others & type::Heap ? B.hasLayout(get(N), Set) : B.isHeap(get(N));
  return Wanted & type::Immediate
             ? B.CreateOr(B.isImmediate(word(N), Wanted & type::Immediate),
                          IsWanted)
             : IsWanted;
}

Value *Emitter::same(const Node *Left, const Node *Right) {
  if ((Left->Ty && Left->is(type::Immediate)) ||
      (Right->Ty && Right->is(type::Immediate)))
    return B.CreateICmpEQ(word(Left), word(Right));
  return B.CreateICmpEQ(get(Left), get(Right));
}

Value *Emitter::descriptor(uint32_t Index) {
  return B.offset(Symbols.data(B.M, "table"), sizeof(uint32_t) * Index);
}

Value *Emitter::bytecode(uint32_t Address) {
  return B.offset(Symbols.data(B.M, "bytecode", Address & HF_CORE),
                  Address & ~HF_CORE);
}

BasicBlock *Emitter::exitTo(const FrameState &Frames) {
  BasicBlock *&Exit = Exits[&Frames];
  if (Exit)
    return Exit;
  IRBuilderBase::InsertPointGuard Restore(B);
  Exit = B.newBlock("exit");
  B.SetInsertPoint(Exit);
  SaveAndRestore Cold(B.SavesSpace, true);
  ExitDescriptor Described =
      Tables.addExit(Frames, [&](const Node *N) { return isUnboxed(N); });
  callVariadic("holdfast_exit", Described.Index, Described.Values);
  B.CreateRet(createBox(B, B.getInt64(word::Undefined)));
  return Exit;
}

/// Under --stress=exits, takes an exit at random though nothing has failed. A
/// guard on the runtime's result comes too late, since the work is then done.
void Emitter::maybeExit(const Node &N) {
  if (!StressesExits || !N.State || N.Operation == Op::Exit ||
      N.State->Reasons == HF_EXIT_CALL || !Stressed.insert(N.State).second ||
      (N.Operation == Op::Guard && N.Inputs[0]->Operation == Op::Runtime))
    return;
  guard(B.CreateNot(B.callLeaf("holdfast_stress_exit", B.getInt1Ty(), Unit,
                               B.tag(Region::Allocator))),
        N);
}

Value *Emitter::emitNode(const Node &N) {
  ArrayRef<Node *> In = N.Inputs;
  switch (N.Operation) {
  case Op::Parameter:
    return F->getArg(2 + N.Number);
  case Op::Refine:
    return get(In[0], N.Ty);
  case Op::AddressOf:
    return boxed(In[0]);
  case Op::HasType:
    return hasType(In[0], N.Number);
  case Op::HasLayout:
    return B.hasLayout(boxed(In[0]), N.Number);
  case Op::IsUndefined:
    return B.CreateICmpEQ(word(In[0]), B.getInt64(word::Undefined));
  case Op::Same:
    return same(In[0], In[1]);
  case Op::Not:
    return B.CreateNot(get(In[0]));
  case Op::Select: {
    Value *Condition = get(In[0]), *Then = get(In[1], N.Ty);
    return B.CreateSelect(Condition, Then, get(In[2], N.Ty));
  }
  case Op::Guard:
    guard(get(In[0]), N);
    return nullptr;
  case Op::Runtime:
    return callRuntime(N);
  case Op::DirectCall:
    return callDirectly(N);
  case Op::CheckAlive:
    return callVariadic("holdfast_stress_check", Tables.addLivenessCheck(N),
                        In);
  default:
    return N.Operation <= Op::CompareFloat ? emitNumeric(N) : emitAccess(N);
  }
}

void Emitter::emitTerminator(const Node &N, const Block &From) {
  auto Successor = [&](size_t Index) {
    return Starts[From.Successors[Index]->Id];
  };
  MDBuilder Metadata(B.getContext());
  switch (N.Operation) {
  case Op::Jump:
    B.CreateBr(Successor(0));
    return;
  case Op::Branch: {
    MDNode *const Weights[] = {nullptr, Metadata.createLikelyBranchWeights(),
                               Metadata.createUnlikelyBranchWeights()};
    B.CreateCondBr(get(N.Inputs[0]), Successor(0), Successor(1),
                   Weights[N.Number]);
    return;
  }
  case Op::Switch: {
    ArrayRef<uint32_t> Entries = N.Where->Entries;
    Value *PC = B.load(B.getPtrTy(), callInfo(), Facts.CallInfoPC,
                       B.tag(Region::Frames));
    SwitchInst *Switch = B.CreateSwitch(
        B.CreatePtrDiff(B.getInt8Ty(), PC, bytecode(Entries[0])), Successor(0));
    for (size_t Index : seq<size_t>(1, Entries.size()))
      Switch->addCase(B.getInt64(int64_t(Entries[Index]) - Entries[0]),
                      Successor(Index));
    return;
  }
  case Op::Return:
    B.CreateRet(boxed(N.Inputs[0]));
    return;
  default:
    B.CreateBr(exitTo(*N.State));
  }
}

void Emitter::emitBlock(const Block &From) {
  B.SetInsertPoint(Starts[From.Id]);
  for (const Node *Phi : From.Phis) {
    Values[Phi->Id] = B.CreatePHI(representation(Phi->Ty), Phi->Inputs.size());
    if (Boxes.contains(Phi))
      Boxes[Phi] = B.CreatePHI(B.Reference, Phi->Inputs.size());
  }
  for (const Node *N : From.Nodes) {
    if (N->In)
      B.SetCurrentDebugLocation(Debug.locate(*N->In, N->At));
    B.SavesSpace = N->IsCold;
    maybeExit(*N);
    if (N == From.Nodes.back())
      emitTerminator(*N, From);
    else
      Values[N->Id] = emitNode(*N);
    if (Boxes.contains(N))
      Boxes[N] = makeBox(*N);
  }
  Ends[From.Id] = B.GetInsertBlock();
}

void Emitter::emit() {
  F = Symbols.function(B.M, *G.Body, G.Resumes);
  F->setGC(getStrategyName(Strategy::Arena).str());
  F->setUWTableKind(UWTableKind::Default);
  State = F->getArg(0);
  Unit = F->getArg(1);
  State->setName("mrb");
  Unit->setName("unit");
  F->addParamAttr(0, Attribute::get(B.getContext(), attr::State));
  // This lets loads of symbols and classes leave loops.
  for (unsigned Index : {0, 1}) {
    F->addDereferenceableParamAttr(Index, Index ? Tables.symbolsEnd()
                                                : Facts.StateSize);
    F->addParamAttr(Index,
                    Attribute::getWithAlignment(B.getContext(), Align(8)));
  }
  Tables.startFunction();
  Debug.startFunction(*F, *G.Body);
  Values.resize(G.Nodes.size());
  Starts.resize(G.Blocks.size());
  Ends.resize(G.Blocks.size());
  if (Facts.HasExactFloats)
    findBoxedFloats();

  B.SetInsertPoint(BasicBlock::Create(B.getContext(), "entry", F));
  B.SetCurrentDebugLocation(
      Debug.locate(G.Frames.front(), G.Body->Source.Instructions.data()));
  emitEntry();
  Prologue = B.GetInsertBlock();
  for (const Block *Each : G.Order)
    Starts[Each->Id] = B.newBlock();
  B.CreateBr(Starts[G.Order.front()->Id]);
  for (const Block *Each : G.Order)
    emitBlock(*Each);

  B.SavesSpace = false;
  for (const Block *Each : G.Order)
    for (const Node *Phi : Each->Phis)
      for (auto [Input, From] : zip_equal(Phi->Inputs, Each->Predecessors)) {
        B.SetInsertPoint(Ends[From->Id]->getTerminator());
        cast<PHINode>(Values[Phi->Id])
            ->addIncoming(get(Input, Phi->Ty), Ends[From->Id]);
        if (Value *Box = Boxes.lookup(Phi))
          cast<PHINode>(Box)->addIncoming(boxed(Input), Ends[From->Id]);
      }
}

} // namespace holdfast::mruby
