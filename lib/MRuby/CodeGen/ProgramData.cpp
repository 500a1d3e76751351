//===- ProgramData.cpp - A program's tables and its entry point -----------===//

#include "MRuby/Analysis/Profile.h"
#include "MRuby/CodeGen/Modules.h"
#include "llvm/Support/Endian.h"

using namespace llvm;

namespace holdfast::mruby {

static Constant *define(GlobalVariable *Data, Constant *Contents) {
  Data->replaceInitializer(Contents);
  Data->setAlignment(Align(8));
  return Data;
}

/// A record of abi.h that has \p Pointers first, and then numbers.
template <typename T>
static Constant *record(SmallVector<Constant *> Pointers, const T &Numbers) {
  ArrayRef Bytes(reinterpret_cast<const uint8_t *>(&Numbers), sizeof(T));
  Pointers.push_back(ConstantDataArray::get(
      Pointers.front()->getContext(),
      Bytes.drop_front(sizeof(void *) * Pointers.size())));
  return ConstantStruct::getAnon(Pointers);
}

Constant *ProgramEmitter::functionTable(Module &M) const {
  PointerType *Pointer = PointerType::getUnqual(M.getContext());
  std::vector<Constant *> Functions(2 * Prog.codes().size(),
                                    Constant::getNullValue(Pointer));
  for (Part Each : Parts)
    for (const std::unique_ptr<Graph> &G : Each)
      Functions[2 * (G->Body.Index & ~HF_CORE) + G->Resumes] =
          Symbols.function(M, G->Body, G->Resumes);
  return ConstantArray::get(ArrayType::get(Pointer, Functions.size()),
                            Functions);
}

Constant *ProgramEmitter::partTable(Module &M, NameTable &Names) {
  std::vector<Constant *> Records;
  for (Descriptors &Each : Tables) {
    hf_part Numbers = Each.finish(Names);
    const Code &First =
        Each.Graphs.empty() ? Prog.codes().front() : Each.Graphs.front()->Body;
    Records.push_back(
        record({define(Symbols.table(M, First),
                       ConstantDataArray::get(M.getContext(), Each.table()))},
               Numbers));
  }
  return ConstantArray::get(
      ArrayType::get(Records.front()->getType(), Records.size()), Records);
}

void ProgramEmitter::describeCodes(WordTable &Table,
                                   hf_program &Numbers) const {
  DenseMap<const Code *, uint32_t> PartOf;
  for (auto [Index, Each] : enumerate(Parts))
    for (const std::unique_ptr<Graph> &G : Each)
      PartOf[&G->Body] = Index;
  std::vector<uint32_t> Detours;
  for (const Code &C : Prog.codes()) {
    Detours.push_back(Table.size());
    for (const hf_detour &Each : C.Stubs.Detours)
      Table.append(Each);
  }
  Numbers.codes = Table.size();
  Numbers.code_count = Prog.codes().size();
  ArrayRef<uint32_t> Hashes = Lib.MethodHashes;
  for (const auto &[C, FirstDetour] : zip_equal(Prog.codes(), Detours)) {
    bool IsCoreMethod = Prog.isCore() && C.Parent == Prog.roots().front();
    Table.append(hf_code{C.Offsets.Code, C.Source.signature().Word,
                         C.Stubs.EntryPC, C.Stubs.EntryStride, C.Stubs.ReturnPC,
                         IsCoreMethod ? Hashes.consume_front() : 0,
                         (C.sharesLocals() ? HF_CODE_SHARES_LOCALS : 0U) |
                             (C.IsOpen ? HF_CODE_OPEN : 0U),
                         PartOf.lookup(&C), C.Stubs.PlainEntry, FirstDetour,
                         uint32_t(C.Stubs.Detours.size())});
  }
}

static uint32_t countNames(StringRef Names) {
  uint32_t Count = 0;
  for (; Names.size() >= 2; ++Count)
    Names = Names.substr(2 + support::endian::read16le(Names.data()));
  return Count;
}

void ProgramEmitter::describeFiles(WordTable &Table, NameTable &Names,
                                   hf_program &Numbers) const {
  const LoadPlan &Plan = Options.Plan;
  Numbers.files = Table.size();
  Numbers.file_count = Plan.Files.size();
  for (auto [Offset, Root, File] :
       zip_equal(Prog.fileOffsets(), Prog.roots(), Plan.Files)) {
    uint32_t Identity = Names.offsetOf(File.Identity);
    Table.append(hf_file{Offset, Root->Index & ~HF_CORE,
                         uint32_t(Names.Bytes.size()),
                         countNames(File.ParsedNames), Identity});
    Names.Bytes += File.ParsedNames;
  }
  Numbers.inputs = Table.size();
  Numbers.input_count = Plan.Inputs.size();
  append_range(Table, Plan.Inputs);
  Numbers.features = Table.size();
  Numbers.feature_count = Plan.Features.size();
  for (const Feature &Each : Plan.Features)
    Table.append(hf_feature{Names.offsetOf(Each.Name),
                            Names.offsetOf(Each.Caller), Each.IsRelative,
                            Each.File});
  Numbers.has_require = Plan.HasRequire;
}

static std::string namesInProfile(const Program &Prog, const Classes &Model,
                                  StringRef File) {
  std::string Names = File.str();
  for (const Code &C : Prog.codes())
    Names += '\0' + nameInProfile(C, Model);
  return Names;
}

/// `int main(int, char **)`, or `mrb_value NAME(mrb_state *)`.
void ProgramEmitter::addEntryPoint(Module &M, Constant *Descriptor) const {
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

void ProgramEmitter::addData(Module &M) {
  WordTable Table;
  NameTable Names;
  hf_program Numbers{};
  Numbers.configuration = Lib.VM.Configuration;
  Numbers.stress = Options.Stress;
  Numbers.counts_spared = Prog.meetsForeignCode();
  Numbers.part_count = Parts.size();
  Numbers.bytecode_size = Prog.bytecode().size();
  Numbers.entry = Names.offsetOf(Options.Entry);
  describeCodes(Table, Numbers);
  describeFiles(Table, Names, Numbers);

  auto Define = [&](StringRef Name, Constant *Contents) {
    return define(Symbols.data(M, Name), Contents);
  };
  auto Text = [&](StringRef Name, StringRef Bytes) {
    return Define(Name, ConstantDataArray::getString(M.getContext(), Bytes));
  };
  Constant *AllParts = Define("parts", partTable(M, Names));
  Constant *Descriptor = Define(
      "program",
      record(
          {Text("bytecode", Prog.bytecode()),
           Define("table", ConstantDataArray::get(M.getContext(),
                                                  ArrayRef<uint32_t>(Table))),
           AllParts, Text("names", Names.Bytes),
           Define("functions", functionTable(M)),
           Symbols.data(M, "program", /*OfCore=*/true),
           Text("script", Options.Script), Text("runtime", Options.RuntimeName),
           Options.ProfileFile.empty()
               ? Constant::getNullValue(PointerType::getUnqual(M.getContext()))
               : Text("profile",
                      namesInProfile(Prog, Model, Options.ProfileFile))},
          Numbers));
  if (!Prog.isCore())
    addEntryPoint(M, Descriptor);
}

} // namespace holdfast::mruby
