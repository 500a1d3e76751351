//===- StackMaps.cpp - The table of a module's statepoints ----------------===//
//
// LLVM's own stack map section holds absolute addresses, which a position-
// independent program cannot have in read-only data, and nothing refers to it,
// so the linker may drop it. This table is relative, and a constructor hands it
// to the runtime. runtime/roots/stack_maps.c reads it. It is all 32-bit words:
//
//   table := count site*
//   site  := (return address - table) count run*
//   run   := offset count (stride << 1 | is from the frame pointer)
//
//===----------------------------------------------------------------------===//

#include "Transforms/StackMaps.h"
#include "IR/Lowered.h"
#include "Target/Targets.h"
#include "Transforms/Lowerings.h"
#include "Transforms/Transforms.h"
#include "llvm/CodeGen/AsmPrinter.h"
#include "llvm/CodeGen/AsmPrinterHandler.h"
#include "llvm/CodeGen/GCMetadataPrinter.h"
#include "llvm/CodeGen/MachineFrameInfo.h"
#include "llvm/CodeGen/StackMaps.h"
#include "llvm/CodeGen/TargetRegisterInfo.h"
#include "llvm/CodeGen/TargetSubtargetInfo.h"
#include "llvm/MC/MCContext.h"
#include "llvm/MC/MCStreamer.h"
#include "llvm/Target/TargetLoweringObjectFile.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"

using namespace llvm;

namespace holdfast {
namespace {

constexpr StringLiteral TableName = "holdfast.stack_map";
/// Runs before any constructor of the program's, which may collect.
constexpr int RegistrationPriority = 100;

struct StackRun {
  uint16_t Register;
  int64_t Offset;
  uint64_t Count;
  uint64_t Stride;
};

using Location = StackMaps::Location;

SmallVector<StackRun> findRuns(ArrayRef<Location> Locations) {
  // A record opens with its calling convention, flags and count of deopt
  // values.
  size_t NumDeopt = Locations[2].Offset;
  Locations = Locations.drop_front(3);

  SmallVector<std::pair<uint16_t, int64_t>> Slots;
  for (const Location &Root : Locations.drop_front(NumDeopt))
    if (Root.Type != Location::Constant && Root.Type != Location::ConstantIndex)
      Slots.push_back({Root.Reg, Root.Offset});
  sort(Slots);
  Slots.erase(unique(Slots), Slots.end());

  SmallVector<StackRun> Runs;
  int64_t NextOffset = 0;
  for (auto [Register, Offset] : Slots) {
    if (Runs.empty() || Runs.back().Register != Register ||
        Offset != NextOffset)
      Runs.push_back({Register, Offset, 0, SlotSize});
    ++Runs.back().Count;
    NextOffset = Offset + SlotSize;
  }
  for (size_t Index = 0; Index != NumDeopt; Index += OperandsPerRun) {
    const Location *Run = &Locations[Index];
    Runs.push_back({Run[0].Reg, int64_t{Run[0].Offset} + Run[1].Offset,
                    static_cast<uint64_t>(Run[2].Offset),
                    static_cast<uint64_t>(Run[3].Offset)});
  }
  return Runs;
}

/// For each function's symbol, the bytes from its stack pointer up to its frame
/// pointer, if that is a constant.
using FrameDepths = DenseMap<const MCSymbol *, int64_t>;

/// Notes each depth while the function's machine code still exists.
class FrameMeasurer final : public AsmPrinterHandler {
public:
  FrameMeasurer(AsmPrinter &AP, FrameDepths &Depths) : AP(AP), Depths(Depths) {}

  void beginFunction(const MachineFunction *) override {}
  void endModule() override {}
  void endFunction(const MachineFunction *MF) override {
    const MachineFrameInfo &Frame = MF->getFrameInfo();
    const TargetRegisterInfo &Registers = *MF->getSubtarget().getRegisterInfo();
    auto IsScalable = [&](int Object) {
      return Frame.getStackID(Object) != TargetStackID::Default;
    };
    if (Registers.hasStackRealignment(*MF) ||
        any_of(seq(Frame.getObjectIndexEnd()), IsScalable))
      return;
    // The frame pointer points to where its caller's value is saved.
    for (const CalleeSavedInfo &Saved : Frame.getCalleeSavedInfo())
      if (Saved.getReg() == Registers.getFrameRegister(*MF).asMCReg())
        Depths[AP.CurrentFnSymForSize] =
            Frame.getStackSize() + Frame.getObjectOffset(Saved.getFrameIdx());
  }

private:
  AsmPrinter &AP;
  FrameDepths &Depths;
};

class StackMapPrinter final : public GCMetadataPrinter {
  void beginAssembly(Module &M, GCModuleInfo &, AsmPrinter &AP) override {
    Layout = getProcessor(M).Frame;
    if (!Layout.LinkIsAtTop)
      AP.addAsmPrinterHandler(std::make_unique<FrameMeasurer>(AP, Depths));
  }

  bool emitStackMaps(StackMaps &Maps, AsmPrinter &AP) override {
    auto IsOurs = [](const StackMaps::CallsiteInfo &Site) {
      return Site.ID == StatepointID;
    };
    MCSymbol *Table = AP.GetExternalSymbolSymbol(TableName);
    AP.OutStreamer->switchSection(AP.getObjFileLowering().getReadOnlySection());
    AP.emitAlignment(Align(4));
    AP.OutStreamer->emitLabel(Table);
    AP.emitInt32(count_if(Maps.getCSInfos(), IsOurs));
    for (const auto &Site : make_filter_range(Maps.getCSInfos(), IsOurs))
      emitSite(AP, Site, *Table);
    // Other records still go into LLVM's section.
    return all_of(Maps.getCSInfos(), IsOurs);
  }

  void emitSite(AsmPrinter &AP, const StackMaps::CallsiteInfo &Site,
                const MCSymbol &Table) const {
    MCContext &Context = AP.OutContext;
    const auto *Place = cast<MCBinaryExpr>(Site.CSOffsetExpr);
    const MCSymbol &Owner = cast<MCSymbolRefExpr>(Place->getRHS())->getSymbol();
    AP.OutStreamer->emitValue(
        MCBinaryExpr::createSub(
            Place->getLHS(), MCSymbolRefExpr::create(&Table, Context), Context),
        4);
    SmallVector<StackRun> Runs = findRuns(Site.Locations);
    AP.emitInt32(Runs.size());
    for (StackRun &Run : Runs) {
      preferFramePointer(Run, Owner);
      bool FromFramePointer = Run.Register == Layout.FramePointer;
      if (!FromFramePointer && Run.Register != Layout.StackPointer)
        Context.reportError(
            {}, "in function '" + Owner.getName() +
                    "': a stack map cannot describe a frame that has both "
                    "over-aligned and variable-sized allocas");
      AP.emitInt32(Run.Offset);
      AP.emitInt32(Run.Count);
      AP.emitInt32(Run.Stride << 1 | (FromFramePointer ? 1 : 0));
    }
  }

  /// This spares the walker the unwinder, which alone knows the stack pointer.
  void preferFramePointer(StackRun &Run, const MCSymbol &Owner) const {
    auto Depth = Depths.find(&Owner);
    if (Depth == Depths.end() || (Run.Register != Layout.StackPointer &&
                                  Run.Register != Layout.BasePointer))
      return;
    Run.Register = Layout.FramePointer;
    Run.Offset -= Depth->second;
  }

  FrameLayout Layout = {};
  FrameDepths Depths;
};

} // namespace

void addStackMapConstructors(Module &M) {
  if (M.getNamedValue(TableName))
    return;
  IRBuilder<> B(M.getContext());
  // The printer defines this symbol, as one local to the object file.
  auto *Table =
      new GlobalVariable(M, B.getInt32Ty(), /*isConstant=*/true,
                         GlobalValue::ExternalLinkage, nullptr, TableName);
  Table->setDSOLocal(true);
  auto CreateCaller = [&](StringRef Verb) {
    Function *Caller = createHelper(M, "holdfast." + Verb,
                                    FunctionType::get(B.getVoidTy(), false));
    B.SetInsertPoint(&Caller->getEntryBlock());
    B.CreateCall(
        M.getOrInsertFunction(("holdfast_" + Verb + "_stack_map").str(),
                              B.getVoidTy(), B.getPtrTy()),
        Table);
    B.CreateRetVoid();
    return Caller;
  };
  appendToGlobalCtors(M, CreateCaller("register"), RegistrationPriority);
  appendToGlobalDtors(M, CreateCaller("unregister"), RegistrationPriority);
}

Error exportStackMap(Module &M, StringRef Name) {
  if (Name.empty() || M.getNamedValue(Name))
    return createStringError("the stack map cannot be named '" + Name +
                             "': the name must be new to the module");
  SmallVector<Function *, 2> Callers;
  auto Drop = [&](Constant *Entry) -> Constant * {
    auto *Caller = dyn_cast<Function>(Entry->getAggregateElement(1));
    if (!Caller || !Caller->getName().starts_with("holdfast."))
      return Entry;
    Callers.push_back(Caller);
    return nullptr;
  };
  transformGlobalCtors(M, Drop);
  transformGlobalDtors(M, Drop);
  // ORC would take even an empty list for work to do.
  for (StringRef Kind : {"llvm.global_ctors", "llvm.global_dtors"})
    if (GlobalVariable *List = M.getNamedGlobal(Kind);
        List && List->getValueType()->isEmptyTy())
      List->eraseFromParent();
  for (Function *Caller : Callers) {
    Caller->removeDeadConstantUsers();
    Caller->eraseFromParent();
  }

  Type *Pointer = PointerType::getUnqual(M.getContext());
  Constant *Table = M.getNamedValue(TableName);
  new GlobalVariable(M, Pointer, /*isConstant=*/true,
                     GlobalValue::ExternalLinkage,
                     Table ? Table : Constant::getNullValue(Pointer), Name);
  return Error::success();
}

void registerStackMapPrinter() {
  static GCMetadataPrinterRegistry::Add<StackMapPrinter> Entry(
      getStrategyName(Strategy::Statepoint), "a relative table of roots");
}

} // namespace holdfast
