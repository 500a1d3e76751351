//===- IRGen.cpp - From a mini program to LLVM IR -------------------------===//
//
// Each Lambda becomes a function, which copies its captures to locals on entry,
// so that its closure can die. Locals are allocas only until the function is
// complete; then they become SSA values.
//
//===----------------------------------------------------------------------===//

#include "Mini/IRGen.h"

#include "Mini/Layout.h"
#include "Mini/ValueBuilder.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"
#include "llvm/Transforms/Utils/PromoteMemToReg.h"

using namespace llvm;

namespace holdfast::mini {
namespace {

/// LLVM's optimiser takes more than linear time, so it skips a longer function.
constexpr unsigned MaxOptimizedInstructions = 20000;
/// A record with more fields is allocated before they are evaluated.
constexpr size_t MaxPendingFields = 32;

/// The module's functions and data.
class ModuleGen {
public:
  ModuleGen(const Program &Prog, const CodeOptions &Options, Module &M)
      : B(M, Options.GC, Options.Fast), Plan(Prog), M(M), Polls(Options.Polls) {
    // A poll may come between the arguments and their call, so they are roots.
    size_t Count = Plan.getGlobalCount(), Arguments = Plan.getMaxArguments();
    Globals =
        createWords("mini.globals", Count + (Polls ? Arguments : 0), Undefined);
    ArgumentBuffer = Polls
                         ? B.CreateConstGEP1_64(B.getInt64Ty(), Globals, Count)
                         : createWords("mini.arguments", Arguments, 0);
  }

  void emit(const Program &Prog);

  FunctionType *getFunctionType(const Signature &Sig) {
    SmallVector<Type *> Parameters(Sig.TakesClosure, B.ReferenceTy);
    for (TypeSet Types : Sig.Arguments)
      Parameters.push_back(B.getRepresentation(Types));
    return FunctionType::get(B.getRepresentation(Sig.Result), Parameters,
                             false);
  }

  Function *getFunction(const Procedure &Proc) {
    Function *&F = Functions[&Proc];
    if (!F) {
      F = B.createFunction(getSymbol(Proc),
                           getFunctionType(Plan.getSignature(&Proc)));
      if (Polls)
        F->addFnAttr(attr::Polls);
      Pending.push_back(&Proc);
    }
    return F;
  }

  Constant *getStaticClosure(const Procedure &Proc) {
    GlobalVariable *&Closure = StaticClosures[&Proc];
    if (!Closure) {
      Word Header = makeHeader(FirstCaptureField, Proc.Parameters.size());
      Closure = createData(
          getSymbol(Proc) + ".closure", /*IsConstant=*/true,
          ConstantStruct::getAnon({B.getInt64(Header), getFunction(Proc)}),
          ReferenceAddressSpace);
    }
    return ConstantExpr::getGetElementPtr(B.getInt8Ty(), Closure,
                                          B.getInt64(ClosureTag));
  }

  Value *getGlobalAddress(const Variable &Var) {
    return B.CreateConstGEP1_64(B.getInt64Ty(), Globals,
                                Plan.getGlobalIndex(Var));
  }

  Value *getArgumentAddress(size_t Index) {
    return B.CreateConstGEP1_64(B.getInt64Ty(), ArgumentBuffer, Index);
  }

  ValueBuilder B;
  const Layout Plan;

private:
  /// A name that any assembler takes, and that no C function has.
  static std::string getSymbol(const Procedure &Proc) {
    std::string Symbol = "fn.";
    for (char C : Proc.Name.take_front(64))
      Symbol += isAlnum(C) ? C : '_';
    return Symbol;
  }

  GlobalVariable *createData(const Twine &Name, bool IsConstant,
                             Constant *Contents, unsigned AddressSpace = 0) {
    auto *Data = new GlobalVariable(
        M, Contents->getType(), IsConstant, GlobalValue::InternalLinkage,
        Contents, Name, nullptr, GlobalValue::NotThreadLocal, AddressSpace);
    Data->setAlignment(Align(sizeof(Word)));
    return Data;
  }

  GlobalVariable *createWords(const Twine &Name, size_t Count, Word Fill) {
    std::vector<Word> Words(Count, Fill);
    return createData(Name, /*IsConstant=*/false,
                      ConstantDataArray::get(M.getContext(), Words));
  }

  void emitPoll();
  Function *emitStart(Function *TopLevel);
  void emitMain(StringRef SourceName, Function *Start);

  Module &M;
  const bool Polls;
  GlobalVariable *Globals;
  Value *ArgumentBuffer;
  DenseMap<const Procedure *, Function *> Functions;
  DenseMap<const Procedure *, GlobalVariable *> StaticClosures;
  std::deque<const Procedure *> Pending;
};

/// One function's body.
class FunctionGen {
public:
  FunctionGen(ModuleGen &Unit, const Procedure &Proc)
      : Unit(Unit), B(Unit.B), Plan(Unit.Plan), Proc(Proc),
        F(Unit.getFunction(Proc)) {}

  void emit() {
    B.SetInsertPoint(&F->getEntryBlock());
    const Signature &Sig = Plan.getSignature(&Proc);
    if (Plan.needsClosure(Proc))
      unpackClosure(F->getArg(0));
    size_t Register = Sig.TakesClosure + Proc.Parameters.size();
    for (const Variable *Var : Plan.getLifted(Proc))
      hold(*Var, B.convert(F->getArg(Register++), getHeldType(*Var)));

    SmallVector<Value *> Arguments;
    for (auto [I, Parameter] : enumerate(Proc.Parameters)) {
      Arguments.push_back(I < Sig.Arguments.size()
                              ? F->getArg(Sig.TakesClosure + I)
                              : B.load(Region::Argument, B.ReferenceTy,
                                       Unit.getArgumentAddress(I)));
      Arguments.back()->setName(Parameter->Name);
    }
    Destination Caller;
    emitLoop(Proc, Arguments, Caller);

    DominatorTree Dominators(*F);
    PromoteMemToReg(Allocas, Dominators);

    bool IsHuge = F->getInstructionCount() > MaxOptimizedInstructions;
    if (IsHuge)
      F->addFnAttr(Attribute::OptimizeNone);
    if (IsHuge || Proc.IsTopLevel)
      F->addFnAttr(Attribute::NoInline);
  }

private:
  /// Where the value of an expression goes: to Join, or if that is null, back
  /// to the caller.
  struct Destination {
    BasicBlock *Join = nullptr;
    SmallVector<std::pair<Operand, BasicBlock *>> Incoming = {};
  };

  struct LoopHead {
    BasicBlock *Block;
    SmallVector<PHINode *> Parameters;
  };

  /// A capture that waits for its procedure's closure to be made.
  struct Patch {
    Value *Closure;
    size_t Field;
  };

  //===--------------------------------------------------------------------===//
  // Variables
  //===--------------------------------------------------------------------===//

  Type *getValueType(const Variable &Var) {
    return B.getRepresentation(Var.Types);
  }

  Type *getHeldType(const Variable &Var) {
    return B.getRepresentation(Plan.getHeldTypes(Var));
  }

  void hold(const Variable &Var, Value *Held) {
    AllocaInst *&Local = Locals[&Var];
    if (!Local) {
      Local = new AllocaInst(getHeldType(Var), 0, Var.Name,
                             F->getEntryBlock().begin());
      Allocas.push_back(Local);
    }
    B.CreateStore(Held, Local);
  }

  Value *getHeld(const Variable &Var) {
    return B.CreateLoad(getHeldType(Var), Locals.at(&Var));
  }

  Value *getCellAddress(Value *Cell) {
    return B.getFieldAddress(Cell, RecordTag, size_t(0));
  }

  /// Brings \p Var into being.
  void bind(const Variable &Var, Value *V) {
    if (!Plan.needsCell(Var))
      return write(Var, V);
    V = B.convert(V, getValueType(Var));
    Value *Cell = B.allocate(RecordTag, 1);
    B.store(Region::Cell, V, getCellAddress(Cell));
    hold(Var, Cell);
  }

  void write(const Variable &Var, Value *V) {
    V = B.convert(V, getValueType(Var));
    if (Var.IsTopLevel)
      return B.store(Region::Global, V, Unit.getGlobalAddress(Var));
    if (!Plan.needsCell(Var))
      return hold(Var, V);
    Value *Address = getCellAddress(getHeld(Var));
    B.store(Region::Cell, V, Address);
    B.noteStore(V, Address);
  }

  Value *read(const Variable &Var, Position Where) {
    if (Plan.isStatic(Var))
      return Unit.getStaticClosure(*Var.Known);
    Value *V = Var.IsTopLevel ? B.load(Region::Global, getValueType(Var),
                                       Unit.getGlobalAddress(Var), Var.Name)
                              : getHeld(Var);
    if (Plan.needsCell(Var))
      V = B.load(Region::Cell, getValueType(Var), getCellAddress(V), Var.Name);
    if (Var.MayBeUndefined)
      B.check(B.CreateNot(B.createIdentical(V, B.getInt64(Undefined))),
              {Fault::UsedBeforeDefinition, Where});
    return V;
  }

  void emitDefine(const Variable &Var, const Expr &Initial) {
    if (Plan.isStatic(Var))
      return;
    Value *V = emitValue(Initial).V;
    if (Var.MayBeUndefined)
      return write(Var, V);
    bind(Var, V);
    for (auto [Closure, Field] : Patches.lookup(&Var)) {
      Value *Address = B.getFieldAddress(Closure, ClosureTag, Field);
      B.store(Region::Capture, V, Address);
      B.noteStore(V, Address);
    }
  }

  void emitAssign(const Expr &E) {
    Value *V = emitValue(*E.Operands[0]).V;
    if (E.Var->MayBeUndefined)
      read(*E.Var, E.Where);
    write(*E.Var, V);
  }

  //===--------------------------------------------------------------------===//
  // Closures and calls
  //===--------------------------------------------------------------------===//

  Value *emitClosure(const Procedure &Inner) {
    if (!Plan.needsClosure(Inner))
      return Unit.getStaticClosure(Inner);

    ArrayRef<const Variable *> Captures = Plan.getCaptures(Inner);
    Value *Closure = B.allocate(ClosureTag, FirstCaptureField + Captures.size(),
                                Inner.Parameters.size());
    B.store(Region::Capture, Unit.getFunction(Inner),
            B.getFieldAddress(Closure, ClosureTag, CodeField));
    for (auto [I, Var] : enumerate(Captures)) {
      // Of two procedures that call each other, one must be made first.
      bool IsMade = Locals.contains(Var);
      if (!IsMade)
        Patches[Var].push_back({Closure, FirstCaptureField + I});
      Value *Held = IsMade ? getHeld(*Var) : B.toReference(B.getInt64(Nil));
      B.store(Region::Capture, Held,
              B.getFieldAddress(Closure, ClosureTag, FirstCaptureField + I));
    }
    return Closure;
  }

  void unpackClosure(Value *Closure) {
    Closure->setName("closure");
    if (const Variable *Self = Plan.getSelf(Proc))
      hold(*Self, Closure);
    for (auto [I, Var] : enumerate(Plan.getCaptures(Proc))) {
      Value *Address =
          B.getFieldAddress(Closure, ClosureTag, FirstCaptureField + I);
      hold(*Var,
           B.load(Region::Capture, getHeldType(*Var), Address, Var->Name));
    }
  }

  CallInst *emitCall(const Expr &E) {
    const Procedure *Known = E.getKnownCallee();
    SmallVector<Operand> Operands = emitOperands(E);
    if (Known)
      for (const Variable *Var : Plan.getLifted(*Known))
        Operands.push_back({getHeld(*Var), Plan.getHeldTypes(*Var)});
    ArrayRef<Operand> Arguments = ArrayRef(Operands).drop_front();
    Value *Code =
        Known ? Unit.getFunction(*Known)
              : B.expectProcedure(Operands[0], Arguments.size(), E.Where);

    const Signature &Sig = Plan.getSignature(Known);
    FunctionType *Type = Unit.getFunctionType(Sig);
    SmallVector<Value *> Registers;
    for (llvm::Type *Register : Type->params())
      Registers.push_back(PoisonValue::get(Register));
    if (!Known || Plan.needsClosure(*Known))
      Registers[0] = B.toReference(Operands[0].V);
    for (auto [I, Argument] : enumerate(Arguments)) {
      if (I < Sig.Arguments.size()) {
        Value *&Register = Registers[Sig.TakesClosure + I];
        Register = B.convert(Argument.V, Register->getType());
      } else {
        B.store(Region::Argument, B.toReference(Argument.V),
                Unit.getArgumentAddress(I));
      }
    }
    CallInst *Call = B.CreateCall(Type, Code, Registers);
    Call->setCallingConv(CallingConv::GRAAL);
    Call->setDoesNotThrow();
    return Call;
  }

  //===--------------------------------------------------------------------===//
  // Expressions
  //===--------------------------------------------------------------------===//

  SmallVector<Operand> emitOperands(const Expr &E) {
    SmallVector<Operand> Operands;
    for (const Expr *Each : E.Operands)
      Operands.push_back(emitValue(*Each));
    return Operands;
  }

  SmallVector<Value *> emitArguments(const Expr &E) {
    return to_vector(map_range(emitOperands(E), [](Operand O) { return O.V; }));
  }

  Operand emitValue(const Expr &E) {
    switch (E.Kind) {
    case Expr::Constant:
      return B.getConstant(E.Value);
    case Expr::Reference:
      return {read(*E.Var, E.Where), E.Var->Types};
    case Expr::Define:
      emitDefine(*E.Var, *E.Operands[0]);
      return B.getConstant(Nil);
    case Expr::Assign:
      emitAssign(E);
      return B.getConstant(Nil);
    case Expr::Block:
      return emitValue(emitSteps(E));
    case Expr::Lambda:
      return {emitClosure(*E.Proc), TypeSet::Closure};
    case Expr::Call: {
      const Procedure *Known = E.getKnownCallee();
      TypeSet Types = Known ? Known->ResultTypes : TypeSet::Any;
      return {B.convert(emitCall(E), B.getRepresentation(Types)), Types};
    }
    case Expr::Operation:
      if (E.Op == Primitive::Record && E.Operands.size() > MaxPendingFields)
        return emitWideRecord(E);
      return emitPrimitive(B, E.Op, emitOperands(E), E.Where);
    case Expr::Cond:
    case Expr::Or:
    case Expr::Loop: {
      Destination To{B.createBlock("join")};
      emitInto(E, To);
      return join(To);
    }
    case Expr::Jump:
      break;
    }
    llvm_unreachable("a jump stands in a tail position");
  }

  /// Stores each field as it comes, so that few values are live at a time.
  Operand emitWideRecord(const Expr &E) {
    Operand Length = B.getConstant(makeInteger(E.Operands.size()));
    Operand Record = emitPrimitive(B, Primitive::MakeRecord,
                                   {Length, B.getConstant(Nil)}, E.Where);
    for (auto [I, Field] : enumerate(E.Operands)) {
      Value *V = emitValue(*Field).V;
      Value *Address = B.getFieldAddress(Record.V, RecordTag, I);
      B.store(Region::Field, B.toReference(V), Address);
      B.noteStore(V, Address);
    }
    return Record;
  }

  /// Emits all but the last operand of a Block, and returns that.
  const Expr &emitSteps(const Expr &Block) {
    for (const Expr *Step : Block.Operands)
      if (Step->Kind == Expr::Define && Step->Var->MayBeUndefined &&
          !Step->Var->IsTopLevel)
        bind(*Step->Var, B.getInt64(Undefined));
    for (const Expr *Step : drop_end(Block.Operands))
      emitValue(*Step);
    return *Block.Operands.back();
  }

  //===--------------------------------------------------------------------===//
  // Control flow. These end the current block.
  //===--------------------------------------------------------------------===//

  void emitInto(const Expr &E, Destination &To) {
    switch (E.Kind) {
    case Expr::Block:
      return emitInto(emitSteps(E), To);
    case Expr::Cond:
    case Expr::Or:
      return emitChoice(E, To);
    case Expr::Loop:
      return emitLoop(*E.Proc, emitArguments(E), To);
    case Expr::Jump:
      return jump(*E.Proc, emitArguments(E));
    default:
      break;
    }
    if (E.Kind != Expr::Call || To.Join)
      return deliver(emitValue(E), To);
    CallInst *Call = emitCall(E);
    Call->setTailCallKind(CallInst::TCK_MustTail);
    B.CreateRet(Call);
  }

  void emitChoice(const Expr &E, Destination &To) {
    ArrayRef<Expr *> Rest = E.Operands;
    while (Rest.size() > 1) {
      Operand Test = emitValue(*Rest.consume_front());
      BasicBlock *Then = B.createBlock("then"), *Else = B.createBlock("else");
      B.CreateCondBr(B.createIsFalse(Test), Else, Then);
      B.startBlock(Then);
      if (E.Kind == Expr::Or)
        deliver(Test, To);
      else
        emitInto(*Rest.consume_front(), To);
      B.startBlock(Else);
    }
    emitInto(*Rest.front(), To);
  }

  void emitLoop(const Procedure &Loop, ArrayRef<Value *> Arguments,
                Destination &To) {
    LoopHead Head{B.createBlock(Loop.Name), {}};
    for (const Variable *Parameter : Loop.Parameters)
      Head.Parameters.push_back(PHINode::Create(getValueType(*Parameter), 2,
                                                Parameter->Name, Head.Block));
    Heads[&Loop] = Head;
    jump(Loop, Arguments);
    B.startBlock(Head.Block);
    for (auto [Parameter, Phi] : zip_equal(Loop.Parameters, Head.Parameters))
      bind(*Parameter, Phi);
    emitInto(*Loop.Body, To);

    // Without a Jump, this is no loop, and the phis would only take up homes.
    if (Head.Block->getSinglePredecessor())
      FoldSingleEntryPHINodes(Head.Block);
  }

  void jump(const Procedure &Loop, ArrayRef<Value *> Arguments) {
    const LoopHead &Head = Heads.at(&Loop);
    for (auto [Phi, Argument] : zip_equal(Head.Parameters, Arguments))
      Phi->addIncoming(B.convert(Argument, Phi->getType()), B.GetInsertBlock());
    B.CreateBr(Head.Block);
  }

  void deliver(Operand Result, Destination &To) {
    if (!To.Join) {
      B.CreateRet(B.convert(Result.V, F->getReturnType()));
      return;
    }
    To.Incoming.push_back({Result, B.GetInsertBlock()});
    B.CreateBr(To.Join);
  }

  Operand join(const Destination &To) {
    TypeSet Types = TypeSet::None;
    for (Operand Result : make_first_range(To.Incoming))
      Types = Types | Result.Types;
    Type *Representation = B.getRepresentation(Types);
    Value *Joined = Constant::getNullValue(Representation);
    if (!To.Incoming.empty()) {
      PHINode *Phi = PHINode::Create(Representation, 2, "", To.Join);
      for (auto [Result, From] : To.Incoming) {
        B.SetInsertPoint(From->getTerminator());
        Phi->addIncoming(B.convert(Result.V, Representation), From);
      }
      Joined = Phi;
    }
    B.startBlock(To.Join);
    return {Joined, Types};
  }

  ModuleGen &Unit;
  ValueBuilder &B;
  const Layout &Plan;
  const Procedure &Proc;
  Function *F;
  DenseMap<const Variable *, AllocaInst *> Locals;
  SmallVector<AllocaInst *> Allocas;
  DenseMap<const Variable *, SmallVector<Patch, 1>> Patches;
  DenseMap<const Procedure *, LoopHead> Heads;
};

void ModuleGen::emit(const Program &Prog) {
  Function *TopLevel = getFunction(*Prog.Main);
  TopLevel->setName("mini.top_level");
  for (; !Pending.empty(); Pending.pop_front())
    FunctionGen(*this, *Pending.front()).emit();
  if (Polls)
    emitPoll();
  emitMain(Prog.SourceName, emitStart(TopLevel));
}

void ModuleGen::emitPoll() {
  Function *Poll =
      B.createFunction("mini.poll", FunctionType::get(B.getVoidTy(), false));
  B.SetInsertPoint(&Poll->getEntryBlock());
  B.collect();
  B.CreateRetVoid();
}

/// Sets the two reserved registers. It never returns, so it need not save them.
Function *ModuleGen::emitStart(Function *TopLevel) {
  Function *Start =
      B.createFunction("mini.start", FunctionType::get(B.getVoidTy(), false));
  B.SetInsertPoint(&Start->getEntryBlock());
  createSetRootTop(B, B.callRuntime("mini_gc_init", B.getPtrTy(), {}));
  B.loadAllocationPointer();

  SmallVector<Value *> Unused;
  for (Argument &Parameter : TopLevel->args())
    Unused.push_back(PoisonValue::get(Parameter.getType()));
  CallInst *Result = B.CreateCall(TopLevel, Unused);
  Result->setCallingConv(CallingConv::GRAAL);

  B.saveAllocationPointer();
  B.callRuntime("mini_exit", B.getVoidTy(), B.toReference(Result));
  B.CreateRetVoid();
  return Start;
}

void ModuleGen::emitMain(StringRef SourceName, Function *Start) {
  Function *Main = Function::Create(
      FunctionType::get(B.getInt32Ty(), {B.getInt32Ty(), B.getPtrTy()}, false),
      Function::ExternalLinkage, "main", M);
  B.SetInsertPoint(BasicBlock::Create(M.getContext(), "entry", Main));
  Constant *Image = ConstantStruct::getAnon(
      {B.CreateGlobalString(SourceName, "mini.source"), Start, Globals,
       B.getInt64(Globals->getValueType()->getArrayNumElements())});
  B.CreateRet(
      B.callRuntime("mini_main", B.getInt32Ty(),
                    {Main->getArg(0), Main->getArg(1),
                     createData("mini.image", /*IsConstant=*/true, Image)}));
}

} // namespace

void generateIR(const Program &Prog, const CodeOptions &Options, Module &M) {
  Facts Language;
  Language.EmptySlot = makeInteger(0);
  Language.ImmediateMask = IntegerTag;
  Language.FixedHomes = !Options.Fast;
  Language.NoUnions = Language.NoAddressBits = true;
  Language.RootEnd = "mini_gc_root_end";
  Language.RootOverflow = "mini_gc_abort";
  if (Options.Polls) {
    Language.PollFlag = "mini_poll_requested";
    Language.Poll = "mini.poll";
    M.getOrInsertGlobal(Language.PollFlag, Type::getInt8Ty(M.getContext()))
        ->setDSOLocal(true);
  }
  Language.write(M);
  // Only lowering will use this, and should not go through the GOT to do so.
  GlobalVariable *RootEnd = M.getOrInsertGlobal(
      Language.RootEnd, PointerType::get(M.getContext(), 0));
  RootEnd->setDSOLocal(true);
  appendToCompilerUsed(M, RootEnd);

  ModuleGen(Prog, Options, M).emit(Prog);
}

} // namespace holdfast::mini
