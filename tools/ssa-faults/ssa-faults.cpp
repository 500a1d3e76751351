//===- ssa-faults.cpp - Shows the verifier graphs that are malformed ------===//
//
// For each kind of fault, builds the last method of a Ruby file, breaks it in
// that way, and prints what the verifier says.
//
//===----------------------------------------------------------------------===//

#include "MRuby/Build/Build.h"
#include "MRuby/SSA/Verifier.h"
#include "MRubyDriver/Installation.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/InitLLVM.h"

using namespace llvm;
using namespace holdfast::mruby;

namespace {
/// Finds the first node of an operation, and its block.
struct Victim {
  Graph &G;

  Block &blockOf(Op Operation) const {
    for (Block &Each : G.Blocks)
      for (const Node *N : Each.all())
        if (N->Operation == Operation)
          return Each;
    reportFatalUsageError("the method has no " +
                          Specification::of(Operation).Name);
  }
  Node *operator[](Op Operation) const {
    return *find_if(blockOf(Operation).all(),
                    [&](const Node *N) { return N->Operation == Operation; });
  }
  /// Gives the node a frame state of its own, to be changed.
  FrameState &stateOf(Op Operation) const {
    Node *N = (*this)[Operation];
    FrameState &Own = G.States.emplace_back(*N->State);
    N->State = &Own;
    return Own;
  }
  void prepend(Node *N) const {
    std::vector<Node *> &Entry = G.Blocks.front().Nodes;
    Entry.insert(Entry.begin(), N);
  }
  Node *newVirtual() const { return G.createNode(Op::Virtual, type::Array); }
};

struct Fault {
  const char *Name;
  void (*Make)(Victim);
};
} // namespace

static const Fault Faults[] = {
    {"none", [](Victim) {}},

    {"empty block", [](Victim V) { V.blockOf(Op::Return).Nodes.clear(); }},
    {"half an edge",
     [](Victim V) { V.blockOf(Op::Phi).Predecessors.pop_back(); }},
    {"edge to the entry",
     [](Victim V) { V.blockOf(Op::Return).addSuccessor(V.G.Blocks.front()); }},
    {"unreachable block",
     [](Victim V) { V.G.createBlock().Nodes.push_back(V[Op::Return]); }},
    {"missing terminator",
     [](Victim V) { V.blockOf(Op::Branch).Nodes.pop_back(); }},
    {"early terminator",
     [](Victim V) { V.prepend(V.G.createNode(Op::Jump, type::None)); }},
    {"extra successor",
     [](Victim V) {
       V.blockOf(Op::Return).addSuccessor(V.blockOf(Op::Return));
     }},
    {"late phi",
     [](Victim V) { V.prepend(V.G.createNode(Op::Phi, type::Any)); }},
    {"short phi", [](Victim V) { V[Op::Phi]->Inputs.pop_back(); }},
    {"placed constant",
     [](Victim V) { V.prepend(V.G.createNode(Op::AtomConstant, type::Nil)); }},
    {"repeated node", [](Victim V) { V.prepend(V[Op::Parameter]); }},

    {"payload", [](Victim V) { V[Op::CompareInt]->Payload = Rounding::Floor; }},
    {"result", [](Victim V) { V[Op::Send]->Ty = type::None; }},
    {"operand count", [](Victim V) { V[Op::AddInt]->Inputs.pop_back(); }},
    {"operand type",
     [](Victim V) { V[Op::AddInt]->Inputs[0] = V[Op::Parameter]; }},
    {"value for an address",
     [](Victim V) { V[Op::LoadVariable]->Inputs[0] = V[Op::Parameter]; }},
    {"virtual operand",
     [](Victim V) { V[Op::Return]->Inputs[0] = V.newVirtual(); }},
    {"missing frame state", [](Victim V) { V[Op::Guard]->State = nullptr; }},
    {"needless frame state",
     [](Victim V) { V[Op::Send]->State = V[Op::Guard]->State; }},

    {"phi type", [](Victim V) { V[Op::Phi]->Inputs[0] = V[Op::Parameter]; }},
    {"widening",
     [](Victim V) {
       V[Op::Refine]->Inputs[0] = V.G.createNode(Op::AtomConstant, type::Nil);
     }},
    {"box", [](Victim V) { V[Op::AddInt]->NeedsBox = true; }},
    {"unnamed field",
     [](Victim V) { V[Op::NewHash]->Inputs.push_back(V[Op::Parameter]); }},
    {"no room", [](Victim V) { V.G.FramesNeeded = 0; }},

    {"use before definition",
     [](Victim V) { V[Op::HasType]->Inputs[0] = V[Op::Send]; }},
    {"use round a loop",
     [](Victim V) { V[Op::Phi]->Inputs[0] = V[Op::AddInt]; }},
    {"exit for no reason", [](Victim V) { V.stateOf(Op::Guard).Reasons = 0; }},
    {"slot out of range",
     [](Victim V) { V.stateOf(Op::Guard).Slots[0].first = 1000; }},
    {"late value in a state",
     [](Victim V) { V.stateOf(Op::Guard).Slots[0].second = V[Op::Send]; }},
    {"undescribed object",
     [](Victim V) { V.stateOf(Op::Guard).Slots[0].second = V.newVirtual(); }},
    {"late field",
     [](Victim V) {
       VirtualObject Array{V.newVirtual(), HF_VIRTUAL_ARRAY};
       Array.Fields.push_back(V[Op::Send]);
       V.stateOf(Op::Guard).Objects.emplace_back(Array, 0);
     }},
};

int main(int Argc, char **Argv) {
  InitLLVM Init(Argc, Argv);
  cl::opt<std::string> Folder(cl::Positional, cl::Required,
                              cl::desc("PREPARED-FOLDER"));
  cl::opt<std::string> Input(cl::Positional, cl::Required, cl::desc("FILE"));
  cl::ParseCommandLineOptions(Argc, Argv);
  ExitOnError OrExit("ssa-faults: ");

  std::unique_ptr<Installation> Target = OrExit(Installation::open(Folder));
  const Library &Lib = Target->library();
  Installation::Bytecode Loaded = OrExit(Target->load(Input));
  std::vector<RiteFile> Files;
  Files.push_back(OrExit(Target->read(Loaded.Rite)));
  Program Prog(std::move(Files), Lib, /*IsHosted=*/false);
  Classes Model(Lib, Target->core(), Prog);
  Profile Seen(Prog, Model);
  Predictions Predicted(Prog, Model, Seen, /*IsHosted=*/false);

  for (const Fault &Each : Faults) {
    auto Graphs = buildGraphs(Prog, Predicted, Lib.VM, {});
    Graph &G = **find_if(reverse(Graphs), [](const std::unique_ptr<Graph> &G) {
      return !G->Resumes;
    });
    Each.Make({G});
    std::string Fault = toString(verify(G));
    outs() << Each.Name << ": " << (Fault.empty() ? "accepted" : Fault) << '\n';
  }
}
