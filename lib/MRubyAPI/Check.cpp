//===- Check.cpp - Run every check on a project ---------------------------===//

#include "MRubyAPI/Check.h"
#include "MRubyAPI/Accessors.h"
#include "MRubyAPI/Audit.h"
#include "MRubyAPI/Barriers.h"
#include "MRubyAPI/RootChecks.h"
#include "MRubyAPI/StaleChecks.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;

namespace holdfast::mrubyapi {

/// A function that always raises is seldom declared so.
static void markThoseThatNeverReturn(Module &M) {
  for (bool Changed = true; std::exchange(Changed, false);)
    for (Function &F : M) {
      if (F.isDeclaration() || F.isInterposable() || F.doesNotReturn())
        continue;
      removeUnreachableBlocks(F);
      if (none_of(F, [](BasicBlock &BB) {
            return isa<ReturnInst>(BB.getTerminator());
          })) {
        F.setDoesNotReturn();
        Changed = true;
      }
    }
}

Expected<std::unique_ptr<CheckedFile>>
CheckedFile::prepare(std::unique_ptr<LLVMContext> Context,
                     std::unique_ptr<Module> M) {
  auto File = std::make_unique<CheckedFile>();
  File->Context = std::move(Context);
  File->M = std::move(M);
  ValueLocator &L = File->Locator.emplace(*File->M);
  if (!L) {
    auto Plain = std::make_unique<CheckedFile>();
    Plain->Names.emplace(*File->M);
    return Plain;
  }
  if (Error Unsupported = L.verify())
    return Unsupported;
  PassBuilder().registerFunctionAnalyses(File->Analyses);
  markThoseThatNeverReturn(*File->M);
  L.inlineArenaGuards();
  L.prepare(File->Analyses);
  return File;
}

namespace {

/// What is known of the calls in some files, of which at least one uses mruby.
struct Project {
  Project(ArrayRef<const ValueLocator *> Modules, ArrayRef<Outline> Others,
          bool IsWhole)
      : Whole(Modules), Outside(Whole, Others),
        Callees(Whole, IsWhole ? &Outside : nullptr) {}

  static std::unique_ptr<Project> of(CheckedFiles Files, bool IsWhole) {
    SmallVector<const ValueLocator *> Modules;
    std::vector<Outline> Others;
    for (const auto &File : Files)
      if (File->Names)
        Others.push_back(*File->Names);
      else
        Modules.push_back(&*File->Locator);
    return Modules.empty()
               ? nullptr
               : std::make_unique<Project>(Modules, Others, IsWhole);
  }

  ModuleSet Whole;
  Libraries Outside;
  Summaries Callees;
};

} // namespace

std::vector<Finding> check(CheckedFiles Files, bool IsWholeProject) {
  std::vector<Finding> Findings;
  std::unique_ptr<Project> Known = Project::of(Files, IsWholeProject);
  if (!Known)
    return Findings;

  SmallPtrSet<const Module *, 16> Reported;
  for (const auto &File : Files)
    if (File->M && File->IsReported) {
      Reported.insert(File->M.get());
      checkRoots(*File->M, Known->Callees, File->Analyses, Findings);
    }

  exposeAccesses(Known->Callees);
  auto IsReported = [&](const Function &F) {
    return Reported.contains(F.getParent()) && F.getSubprogram() &&
           !isOfStandardLibrary(F);
  };
  ValueCache Cache(Known->Callees);
  checkLoans(Cache, IsReported, Findings);
  checkBarriers(Cache, IsReported, Findings);
  return Findings;
}

unsigned auditTable(CheckedFiles Files, raw_ostream &OS) {
  std::unique_ptr<Project> Known = Project::of(Files, /*IsWhole=*/true);
  return Known ? auditTable(Known->Callees, OS) : 0;
}

} // namespace holdfast::mrubyapi
