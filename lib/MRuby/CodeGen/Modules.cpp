//===- Modules.cpp - A whole program as LLVM modules ----------------------===//

#include "MRuby/CodeGen/Modules.h"
#include "IR/Contract.h"
#include "MRuby/CodeGen/Emitter.h"

using namespace llvm;

namespace holdfast::mruby {

/// The builder has done the inlining, so this is much less than -O2. The first
/// part works on questions about objects, and the second on their answers.
StringRef getPipeline() {
  return "function(early-cse,holdfast-fold,instcombine<no-verify-fixpoint>,"
         "simplifycfg,"
         "jump-threading,loop-mssa(licm<allowspeculation>),gvn,holdfast-fold,"
         "instcombine<no-verify-fixpoint>,dse,adce),"
         "always-inline,"
         "function(early-cse<memssa>,jump-threading,instcombine<no-verify-"
         "fixpoint>,simplifycfg)";
}

namespace {
class ProgramEmitter {
public:
  ProgramEmitter(const Program &Prog, const Library &Lib, const Classes &Model,
                 ArrayRef<std::unique_ptr<Graph>> Graphs,
                 const ModuleOptions &Options)
      : Prog(Prog), Lib(Lib), Model(Model), Graphs(Graphs), Options(Options),
        Tables(Graphs, Lib.Memory),
        Symbols(Prog.isCore()           ? StringRef(Linkage::CorePrefix)
                : Options.Entry.empty() ? "ruby"
                                        : StringRef(Options.Entry),
                Model) {}

  void emitFunctions(Module &M, ArrayRef<std::unique_ptr<Graph>> Some);
  void emitData(Module &M);

private:
  Constant *define(Module &M, StringRef Name, Constant *Contents);
  Constant *functionTable(Module &M);
  void emitEntryPoint(Module &M, Constant *Descriptor);

  const Program &Prog;
  const Library &Lib;
  const Classes &Model;
  ArrayRef<std::unique_ptr<Graph>> Graphs;
  const ModuleOptions &Options;
  Descriptors Tables;
  Linkage Symbols;
};
} // namespace

void ProgramEmitter::emitFunctions(Module &M,
                                   ArrayRef<std::unique_ptr<Graph>> Some) {
  holdfast::Facts Language;
  Boxing::describe(Lib.VM, Language);
  Language.ArenaBaseOffset = Lib.Memory.StateArena;
  Language.ArenaIndexOffset = Lib.Memory.StateArenaIndex;
  Language.ArenaCapacityOffset = Lib.Memory.StateArenaCapacity;
  Language.NoUnions = Language.NoAddressBits = true;
  Language.write(M);

  CodeBuilder B(M, Lib.Memory);
  Lines Debug(M, Model);
  for (const std::unique_ptr<Graph> &G : Some)
    Emitter(*G, Lib.VM, B, Tables, Symbols, Debug,
            Options.Stress & HF_STRESS_EXITS)
        .emit();
}

Constant *ProgramEmitter::define(Module &M, StringRef Name,
                                 Constant *Contents) {
  GlobalVariable *Data = Symbols.data(M, Name);
  Data->replaceInitializer(Contents);
  Data->setAlignment(Align(8));
  return Data;
}

Constant *ProgramEmitter::functionTable(Module &M) {
  PointerType *Pointer = PointerType::getUnqual(M.getContext());
  std::vector<Constant *> Functions(2 * Prog.codes().size(),
                                    Constant::getNullValue(Pointer));
  for (const std::unique_ptr<Graph> &G : Graphs)
    Functions[2 * (G->Body.Index & ~HF_CORE) + G->Resumes] =
        Symbols.function(M, G->Body, G->Resumes);
  return ConstantArray::get(ArrayType::get(Pointer, Functions.size()),
                            Functions);
}

/// `int main(int, char **)`, or `mrb_value NAME(mrb_state *)`.
void ProgramEmitter::emitEntryPoint(Module &M, Constant *Descriptor) {
  CodeBuilder B(M, Lib.Memory);
  bool IsMain = Options.Entry.empty();
  StringRef Callee = IsMain ? "holdfast_main" : "holdfast_load";
  FunctionType *Full = Runtime::find(M, Callee).getFunctionType();
  auto *Signature = FunctionType::get(Full->getReturnType(),
                                      Full->params().drop_back(), false);
  Function *Entry = Function::Create(Signature, GlobalValue::ExternalLinkage,
                                     IsMain ? "main" : Options.Entry, M);
  Entry->setUWTableKind(UWTableKind::Default);
  B.SetInsertPoint(BasicBlock::Create(M.getContext(), "", Entry));
  SmallVector<Value *> Arguments(make_pointer_range(Entry->args()));
  Arguments.push_back(Descriptor);
  B.CreateRet(Runtime(B).call(Callee, Arguments));
}

void ProgramEmitter::emitData(Module &M) {
  LLVMContext &Context = M.getContext();
  hf_program Numbers =
      Tables.finish(Prog, Lib.MethodHashes, Options.ParsedNames);
  Numbers.configuration = Lib.VM.Configuration;
  Numbers.stress = Options.Stress;
  // An hf_program is its pointers, and then its numbers.
  const size_t First = offsetof(hf_program, configuration);
  ArrayRef<uint8_t> Bytes(reinterpret_cast<const uint8_t *>(&Numbers),
                          sizeof(Numbers));
  Constant *Descriptor = define(
      M, "program",
      ConstantStruct::getAnon(
          {define(M, "bytecode",
                  ConstantDataArray::getString(Context, Prog.bytecode())),
           define(M, "table", ConstantDataArray::get(Context, Tables.table())),
           define(M, "names",
                  ConstantDataArray::getString(Context, Tables.names())),
           define(M, "functions", functionTable(M)),
           Symbols.data(M, "program", /*OfCore=*/true),
           define(M, "script",
                  ConstantDataArray::getString(Context, Options.Script)),
           ConstantDataArray::get(Context, Bytes.drop_front(First))}));
  if (!Prog.isCore())
    emitEntryPoint(M, Descriptor);
}

/// An error passes through any call that may collect. Native frames have
/// nothing to undo, and need only their tables.
static void allowUnwinding(Module &M) {
  for (Function &F : M)
    if (!F.isIntrinsic() && !F.hasFnAttribute(attr::Leaf) &&
        !F.doesNotAccessMemory())
      F.removeFnAttr(Attribute::NoUnwind);
}

Expected<std::vector<OwnedModule>>
emitProgram(const Program &Prog, const Library &Lib, const Classes &Model,
            ArrayRef<std::unique_ptr<Graph>> Graphs,
            const ModuleOptions &Options,
            function_ref<Error(Module &)> Configure) {
  // Enough to pay for a module. The split depends on nothing but the program.
  const size_t NodesPerModule = 2000;
  ProgramEmitter Emit(Prog, Lib, Model, Graphs, Options);
  std::vector<OwnedModule> Modules;
  do {
    size_t Nodes = 0;
    ArrayRef<std::unique_ptr<Graph>> Some =
        Graphs.take_while([&](const std::unique_ptr<Graph> &G) {
          return !Options.Splits ||
                 std::exchange(Nodes, Nodes + G->Nodes.size()) < NodesPerModule;
        });
    Graphs = Graphs.drop_front(Some.size());
    OwnedModule &Next = Modules.emplace_back();
    Next.Context = std::make_unique<LLVMContext>();
    if (Error E = Runtime::createModule(Options.Runtime, *Next.Context)
                      .moveInto(Next.IR))
      return E;
    Next.IR->setModuleIdentifier(Options.Script);
    Next.IR->setSourceFileName(Options.Script);
    if (Error E = Configure(*Next.IR))
      return E;
    Emit.emitFunctions(*Next.IR, Some);
  } while (!Graphs.empty());
  Emit.emitData(*Modules.back().IR);
  for (OwnedModule &Each : Modules) {
    Runtime::dropUnused(*Each.IR);
    if (Lib.VM.RaisesByUnwinding)
      allowUnwinding(*Each.IR);
  }
  return Modules;
}

} // namespace holdfast::mruby
