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

ProgramEmitter::ProgramEmitter(const Program &Prog, const Library &Lib,
                               const Classes &Model, Part Graphs,
                               const ModuleOptions &Options)
    : Prog(Prog), Lib(Lib), Model(Model), Options(Options),
      Symbols(Prog.isCore()           ? StringRef(Linkage::CorePrefix)
              : Options.Entry.empty() ? "ruby"
                                      : StringRef(Options.Entry),
              Prog, Model),
      Parts(Options.Splits ? splitIntoParts(Graphs, Symbols)
                           : std::vector{Graphs}) {
  for (Part Each : Parts)
    Tables.emplace_back(Prog, Each, Lib.Memory);
}

void ProgramEmitter::addFunctions(Module &M, Descriptors &Table,
                                  LineStandIns *StandIns) const {
  holdfast::Facts Language;
  Boxing::describe(Lib.VM, Language);
  Language.ArenaBaseOffset = Lib.Memory.StateArena;
  Language.ArenaIndexOffset = Lib.Memory.StateArenaIndex;
  Language.ArenaCapacityOffset = Lib.Memory.StateArenaCapacity;
  Language.NoUnions = Language.NoAddressBits = true;
  Language.write(M);

  CodeBuilder B(M, Lib.Memory);
  Lines Debug(M, Model, StandIns);
  for (const std::unique_ptr<Graph> &G : Table.Graphs)
    Emitter(*G, Lib.VM, B, Table, Symbols, Debug,
            Options.Stress & HF_STRESS_EXITS)
        .emit();
}

/// An error passes through any call that may collect. Native frames have
/// nothing to undo, and need only their tables.
static void allowUnwinding(Module &M) {
  for (Function &F : M)
    if (!F.isIntrinsic() && !F.hasFnAttribute(attr::Leaf) &&
        !F.doesNotAccessMemory())
      F.removeFnAttr(Attribute::NoUnwind);
}

Expected<OwnedModule>
ProgramEmitter::createModule(StringRef Name,
                             function_ref<void(Module &)> Fill) const {
  OwnedModule Result{std::make_unique<LLVMContext>(), nullptr};
  // Only text shows them.
  Result.Context->setDiscardValueNames(Options.Splits);
  if (Error E = Runtime::createModule(Options.Runtime, *Result.Context)
                    .moveInto(Result.IR))
    return E;
  Module &M = *Result.IR;
  M.setModuleIdentifier(Name);
  M.setSourceFileName(Name);
  if (Error E = Options.Configure(M))
    return E;
  Fill(M);
  Runtime::dropUnused(M);
  if (Lib.VM.RaisesByUnwinding)
    allowUnwinding(M);
  return Result;
}

Expected<OwnedModule> ProgramEmitter::emitPart(size_t Index,
                                               LineStandIns &StandIns) {
  ArrayRef<StringRef> Files;
  if (!Parts[Index].empty())
    Files = Parts[Index].front()->Body.File.FileNames;
  return createModule(
      Files.empty() ? "(mruby)" : Files.front(),
      [&](Module &M) { addFunctions(M, Tables[Index], &StandIns); });
}

Expected<OwnedModule> ProgramEmitter::emitData() {
  return createModule(Options.Script, [&](Module &M) { addData(M); });
}

Expected<OwnedModule> ProgramEmitter::emitWhole() {
  return createModule(Options.Script, [&](Module &M) {
    for (Descriptors &Table : Tables)
      addFunctions(M, Table, nullptr);
    addData(M);
  });
}

} // namespace holdfast::mruby
