//===- Reports.cpp - Which value is rooted where, and why -----------------===//

#include "Transforms/Reports.h"
#include "IR/Operations.h"
#include "Transforms/Canonical.h"
#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/IR/ModuleSlotTracker.h"

using namespace llvm;

namespace holdfast {
namespace {

constexpr const char *RemarkSource = "holdfast-roots";

/// Puts the facts about one function into words.
class Describer {
public:
  Describer(Function &F, const RootPlan *Plan)
      : Names(F.getParent(), /*ShouldInitializeAllMetadata=*/false),
        Plan(Plan) {
    Names.incorporateFunction(F);
  }

  std::string getName(const Value *V) {
    std::string Text;
    raw_string_ostream OS(Text);
    V->printAsOperand(OS, /*PrintType=*/false, Names);
    return Text;
  }

  std::string getCallee(const Safepoint &S) {
    return getName(S.Call->getCalledOperand());
  }

  std::string getPlace(size_t SafepointIndex, const Value *V) const {
    if (!Plan)
      return "in the stack map";
    for (const Root &Held : Plan->Safepoints[SafepointIndex].Held)
      if (Held.V == V)
        return "in slot " + std::to_string(Held.Slot);
    return "in a spill slot";
  }

  std::string getReason(const LiveValue &Root) {
    const Instruction *Use = Root.Reason;
    if (isHold(*Use))
      return "the callee may use it";
    std::string Place = " in " + getName(Use->getParent());
    if (getOperationCalled(Use) == Operation::KeepAlive)
      return "it is kept alive" + Place;
    if (const auto *Call = dyn_cast<CallBase>(Use))
      return "it is passed to " + getName(Call->getCalledOperand()) + Place;
    if (Use->getType()->isVoidTy())
      return "it is used by the " + std::string(Use->getOpcodeName()) + Place;
    return "it is used by " + getName(Use) + Place;
  }

private:
  ModuleSlotTracker Names;
  const RootPlan *Plan;
};

} // namespace

void printRoots(Function &F, const Liveness &Live, const RootPlan *Plan,
                raw_ostream &OS) {
  Describer Words(F, Plan);
  OS << "Roots of " << Words.getName(&F) << " (" << F.getGC();
  if (Plan)
    OS << ", " << Plan->NumSlots << (Plan->NumSlots == 1 ? " slot" : " slots");
  OS << ")\n";
  for (auto [Index, S] : enumerate(Live.safepoints())) {
    OS << "  across " << Words.getCallee(S) << " in "
       << Words.getName(S.Call->getParent())
       << (S.Live.empty() ? ": none\n" : ":\n");
    for (const LiveValue &Root : S.Live)
      OS << "    " << Words.getName(Root.V) << ' '
         << Words.getPlace(Index, Root.V) << ", because "
         << Words.getReason(Root) << '\n';
  }
}

void remarkOnRoots(Function &F, const Liveness &Live, const RootPlan *Plan) {
  LLVMContext &Context = F.getContext();
  if (!Context.getLLVMRemarkStreamer() &&
      !Context.getDiagHandlerPtr()->isPassedOptRemarkEnabled(RemarkSource))
    return;
  using Field = DiagnosticInfoOptimizationBase::Argument;
  Describer Words(F, Plan);
  for (auto [Index, S] : enumerate(Live.safepoints()))
    for (const LiveValue &Root : S.Live)
      Context.diagnose(OptimizationRemark(RemarkSource, "Rooted", S.Call)
                       << Field("Value", Words.getName(Root.V)) << " is rooted "
                       << Field("Place", Words.getPlace(Index, Root.V))
                       << " across " << Field("Callee", Words.getCallee(S))
                       << ", because "
                       << Field("Reason", Words.getReason(Root)));
}

} // namespace holdfast
