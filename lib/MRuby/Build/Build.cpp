//===- Build.cpp - From bytecode to the SSA -------------------------------===//

#include "MRuby/Build/Build.h"
#include "MRuby/Build/Entries.h"
#include "MRuby/Build/Translator.h"

using namespace llvm;

namespace holdfast::mruby {

static void buildOnce(Graph &G, const BuildContext &Context,
                      Decisions &Decided) {
  Activation Root(G.Frames.emplace_back(Frame{&G.Body}));
  G.Polls = Context.Polls;
  GraphBuilder B(G, Context, Decided, Root);
  FrameStates States(B);
  VirtualObjects Objects(B, States);
  Paths Joins(B, Objects);
  Operations Ops(B, States, Objects, Joins);
  Variables Vars(B, Ops);
  ControlFlow Flow(B, Ops, States, Objects);
  Translator Instructions(B, Ops, States, Objects, Joins, Vars, Flow);

  Entries(B, Ops, Vars, Flow).enter();
  Instructions.interpret(Root);
  G.MakesCalls = Root.MakesCalls;
}

static std::unique_ptr<Graph> buildGraph(const Code &Body, bool Resumes,
                                         const BuildContext &Context) {
  for (Decisions Decided;;) {
    auto G = std::make_unique<Graph>(Body, Resumes);
    buildOnce(*G, Context, Decided);
    if (!std::exchange(Decided.MustRestart, false))
      return G;
  }
}

std::vector<std::unique_ptr<Graph>> buildGraphs(const Program &Prog,
                                                const Predictions &Predicted,
                                                const Traits &VM,
                                                BuildOptions Options) {
  std::vector<std::unique_ptr<Graph>> Graphs;
  BuildContext Context{VM, Predicted, Options, Prog.meetsForeignCode(),
                       VM.IsPreemptive || Prog.meetsForeignCode()};
  // A fiber that needs the VM makes its resumer exit too.
  bool UsesFibers = Prog.mentions("Fiber");
  // Those that the VM or a function that is no fallback makes procs of.
  DenseSet<const Code *> Allocated;
  for (const Code &Body : Prog.codes()) {
    if (Body.StaysBytecode)
      continue;
    bool IsInlined = Body.isClosure() && Body.Parent->hasFunction() &&
                     !Allocated.contains(&Body);
    for (bool Resumes : {false, true}) {
      if (Resumes ? !Body.hasResumption() : !Body.hasFunction())
        continue;
      // A yield materialises the blocks that are running.
      Context.IsFallback =
          Body.Suspensions.empty() &&
          (IsInlined || (Resumes && Body.hasFunction() && !UsesFibers));
      if (Context.IsFallback && Options.SavesSpace)
        continue;
      Graph &G = *Graphs.emplace_back(buildGraph(Body, Resumes, Context));
      G.SavesSpace = Context.IsFallback || Options.SavesSpace;
      if (!Context.IsFallback)
        for (const AllocationSite &Site : G.Allocations)
          Allocated.insert(Site.Closure);
    }
  }
  return Graphs;
}

} // namespace holdfast::mruby
