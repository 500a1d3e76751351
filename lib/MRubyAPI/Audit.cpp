//===- Audit.cpp - Hold the table against mruby's source ------------------===//

#include "MRubyAPI/Audit.h"
#include "MRubyAPI/Summarise.h"
#include "llvm/IR/InstIterator.h"
#include <set>

using namespace llvm;

namespace holdfast::mrubyapi {

static constexpr struct {
  StringLiteral Omission, Names;
} Exceptions[] = {
#define API(...)
#define API_BEFORE_3(...)
#define EXCEPT(OMISSION, NAMES) {OMISSION, NAMES},
#include "MRubyAPI/Effects.def"
};

static bool isDeliberate(StringRef Name, StringRef Omission) {
  Name.consume_front("mrb_");
  return any_of(Exceptions, [&](const auto &Allowed) {
    return Omission.split(',').first == Allowed.Omission &&
           is_contained(split(Allowed.Names, ' '), Name);
  });
}

/// Whether a result from this source may be an object that needs a root.
static bool needsRoot(Source From) {
  return From >= Source::Fresh && From <= Source::Removed;
}

/// The functions through which \p Values's own reaches the hazard \p Worst.
static std::string causesOf(const FunctionValues &Values, Hazard Worst) {
  std::set<std::string> Names;
  for (Instruction &I : instructions(Values.function()))
    if (auto *Call = dyn_cast<CallBase>(&I))
      if (Values.effects(*Call).Worst == Worst && !Call->doesNotReturn())
        Names.insert(Call->isIndirectCall()
                         ? "(pointer)"
                         : Call->getCalledOperand()->getName().str());
  return join(Names, " ");
}

static SmallVector<std::string> omissionsOf(Function &F,
                                            const Summaries &Callees) {
  FunctionValues Values(F, Callees);
  Effects Body = summarise(Values);
  Effects Row = effectsOfAPI(Callees.apiName(&F), F.getFunctionType()->params(),
                             Values.locator());

  if (Body.find(Called))
    Body.Worst = Hazard::RunsRuby;

  SmallVector<std::string> Omitted;
  if (Body.Worst > Row.Worst)
    Omitted.push_back(
        (nameOf(Body.Worst) + ", through " + causesOf(Values, Body.Worst))
            .str());
  if (needsRoot(Body.Result) && !Body.Interior && !needsRoot(Row.Result) &&
      Row.Result != Source::Stable)
    Omitted.push_back("returns-object");
  if (Body.Grows == Growth::Always && Row.Grows == Growth::None)
    Omitted.push_back("grows-arena");
  // A barrier is the one effect that it is unsafe to overstate.
  if (Row.find(Barrier) && Body.find(Barrier) != Row.find(Barrier))
    Omitted.push_back("has-no-barrier");
  // Ruby code may do any of the rest.
  if (Row.Worst == Hazard::RunsRuby)
    return Omitted;
  if ((Body.MovesStack && !Row.MovesStack) ||
      (Body.MovesFrames && !Row.MovesFrames))
    Omitted.push_back("moves-stack");
  for (unsigned Index = 0; Index != F.arg_size(); ++Index)
    if ((Body.roles(Index) & (Resized | Refitted)) &&
        !(Row.roles(Index) & (Resized | Refitted)))
      Omitted.push_back("resizes-" + utostr(Index + 1));
  return Omitted;
}

unsigned auditTable(const Summaries &Callees, raw_ostream &OS) {
  // A header's inline function is in many modules.
  std::set<std::string> Omissions, Unlisted;
  for (Function *F : Callees.program().bodiesOfAPI())
    for (const std::string &Omitted : omissionsOf(*F, Callees))
      if (!isDeliberate(sourceName(*F), Omitted))
        Omissions.insert(sourceName(*F) + ": " + Omitted);
  for (const CallGroup &Group : Callees.program().calleesFirst())
    for (Function *F : Group.Functions)
      if (F->hasExternalLinkage() && F->getName().starts_with("mrb_")) {
        std::string Line = sourceName(*F) + ": unlisted, ";
        raw_string_ostream Text(Line);
        summarise(FunctionValues(*F, Callees)).print(Text);
        Unlisted.insert(Line);
      }
  for (const std::string &Line : concat<const std::string>(Omissions, Unlisted))
    OS << Line << '\n';
  return Omissions.size();
}

} // namespace holdfast::mrubyapi
