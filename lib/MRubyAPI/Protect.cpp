//===- Protect.cpp - Add the arena roots that C code lacks ----------------===//

#include "MRubyAPI/Protect.h"
#include "MRubyAPI/Protector.h"
#include "llvm/ADT/SCCIterator.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/CallGraph.h"
#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"

using namespace llvm;

static cl::opt<bool> ExpectHelpers(
    "holdfast-expect-mruby-helpers", cl::Hidden,
    cl::desc("Warn of code that reaches mruby.h without passing through ours"));

namespace holdfast::mrubyapi {

/// The VM and the collector manage the arena by rules of their own.
static bool isExempt(const Module &M) {
  return any_of(M, [](const Function &F) {
    return !F.isDeclaration() &&
           is_contained({"mrb_vm_exec", "mrb_full_gc"}, sourceName(F));
  });
}

/// Gives each invoke a block of its own for the code that follows it.
static void splitInvokeEdges(Function &F) {
  for (BasicBlock &BB : F)
    if (auto *Invoke = dyn_cast<InvokeInst>(BB.getTerminator()))
      SplitCriticalEdge(Invoke, 0);
}

static SmallVector<Function *> callersFirst(Module &M) {
  SetVector<Function *> Order;
  CallGraph Graph(M);
  for (auto Group = scc_begin(&Graph); !Group.isAtEnd(); ++Group)
    for (CallGraphNode *Node : *Group)
      if (Node->getFunction())
        Order.insert(Node->getFunction());
  Order.insert_range(make_pointer_range(M));
  return to_vector(reverse(Order));
}

static void eraseUnusedHelpers(Module &M, const ValueLocator &L) {
  removeFromUsedLists(M, [&](Constant *C) {
    return isa<Function>(C) && L.isHelper(*cast<Function>(C));
  });
  SetVector<Function *> Work;
  for (Function &F : M)
    if (L.isHelper(F))
      Work.insert(&F);
  while (!Work.empty()) {
    Function *F = Work.pop_back_val();
    F->removeDeadConstantUsers();
    if (!F->use_empty() || !(F->hasLocalLinkage() || F->isDeclaration()))
      continue;
    for (Instruction &I : instructions(F))
      if (auto *Call = dyn_cast<CallBase>(&I))
        if (Function *Callee = Call->getCalledFunction())
          Work.insert(Callee);
    F->eraseFromParent();
  }
}

PreservedAnalyses ProtectPass::run(Module &M, ModuleAnalysisManager &AM) {
  ValueLocator L(M);
  if (!L.helper("hold")) {
    if (ExpectHelpers &&
        StructType::getTypeByName(M.getContext(), "struct.mrb_value"))
      M.getContext().diagnose(DiagnosticInfoGeneric(
          "mruby-roots cannot protect '" + M.getSourceFileName() +
              "': include mruby's header as <mruby.h>, and give its folder "
              "with -I",
          DS_Warning));
    return PreservedAnalyses::all();
  }
  if (Error Unsupported = L.verify()) {
    M.getContext().emitError(toString(std::move(Unsupported)));
    return PreservedAnalyses::all();
  }

  auto &FAM = AM.getResult<FunctionAnalysisManagerModuleProxy>(M).getManager();
  if (!isExempt(M)) {
    for (Function &F : M)
      splitInvokeEdges(F);
    L.prepare(FAM);
    ModuleSet Whole(&L);
    Summaries Callees(Whole);
    ModuleFacts Facts(M, Callees);
    for (Function *F : callersFirst(M))
      if (!F->isDeclaration() && !L.isHelper(*F))
        protect(*F, Facts);
  }
  FAM.clear();
  eraseUnusedHelpers(M, L);
  return PreservedAnalyses::none();
}

void registerPasses(PassBuilder &PB) {
  PB.registerPipelineStartEPCallback(
      [](ModulePassManager &Passes, OptimizationLevel) {
        Passes.addPass(ProtectPass());
      });
  PB.registerPipelineParsingCallback(
      [](StringRef Name, ModulePassManager &Passes,
         ArrayRef<PassBuilder::PipelineElement>) {
        if (Name == "mruby-roots")
          Passes.addPass(ProtectPass());
        else if (Name == "print<mruby-effects>")
          Passes.addPass(EffectsPrinterPass(errs()));
        else
          return false;
        return true;
      });
}

} // namespace holdfast::mrubyapi
