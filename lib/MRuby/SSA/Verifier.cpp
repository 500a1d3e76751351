//===- Verifier.cpp - Checking a graph against its specification ----------===//
//
// Each check gives what is wrong, or the empty string. It may rely on those
// before it.
//
//===----------------------------------------------------------------------===//

#include "MRuby/SSA/Verifier.h"
#include "MRuby/SSA/Dominance.h"
#include "MRuby/SSA/Printer.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace holdfast::mruby {

using Problem = std::string;

static bool hasSort(const Node &N, Sort Wanted) {
  Type Bound = boundOf(Wanted);
  return Bound ? N.Ty && N.is(Bound)
               : !N.Ty && N.specification().Result == Wanted;
}

static Problem checkSpecification(const Node &N) {
  const Specification &Spec = N.specification();
  if (N.Payload.index() != Spec.PayloadIndex)
    return formatv("its payload must be {0}", Spec.PayloadName);
  if (!hasSort(N, Spec.Result))
    return formatv("it must give {0}", nameOf(Spec.Result));
  if (!Spec.accepts(N.Inputs.size()))
    return "it has the wrong number of operands";
  for (auto [Index, Input] : enumerate(N.Inputs)) {
    if (!Input || !hasSort(*Input, Spec.operand(Index)))
      return formatv("operand {0} must be {1}", Index,
                     nameOf(Spec.operand(Index)));
    if (Input->isVirtual())
      return formatv("operand {0} has not been materialised", Index);
  }
  if (N.State ? Spec.Leaves == Exits::Never : Spec.Leaves == Exits::Always)
    return N.State ? "it cannot exit" : "it needs a frame state";
  return "";
}

/// What the table's columns cannot say.
static Problem checkMeaning(const Node &N, const Graph &G) {
  auto Holds = [&](const Node *Input) { return Input->is(N.Ty); };
  if ((N.Operation == Op::Phi && !all_of(N.Inputs, Holds)) ||
      (N.Operation == Op::Select && !all_of(drop_begin(N.Inputs), Holds)))
    return "an operand is not of its type";
  if (N.Operation == Op::Refine && !N.is(N.Inputs[0]->Ty))
    return "it widens the type of its operand";
  if (N.NeedsBox && N.Ty != type::Float)
    return "only a Float needs a box";
  if (N.Operation == Op::NewObject || N.Operation == Op::NewHash)
    if (N.get<payload::Allocation>()->Names.size() !=
        N.Inputs.size() - (N.Operation == Op::NewObject))
      return "each field must have one name";
  if (N.specification().Does == Effect::Calls) {
    const CallSite &Site = N.Operation == Op::DirectCall
                               ? N.get<payload::Callee>()->Site
                               : *N.get<payload::Call>();
    if (Site.At.In->framesForCall() > G.FramesNeeded ||
        Site.Base >= G.SlotsNeeded)
      return "the function makes no room for the callee's frame";
  }
  return "";
}

static size_t countSuccessors(const Node &Last) {
  switch (Last.Operation) {
  case Op::Jump:
    return 1;
  case Op::Branch:
    return 2;
  case Op::Switch:
    return Last.get<payload::Entries>().size();
  default:
    return 0;
  }
}

static Problem checkPosition(const Node &N, const Block &In) {
  if (N.floats())
    return "it belongs in no block";
  if ((N.Operation == Op::Phi) != (In.Phis.end() != find(In.Phis, &N)))
    return "the phis, and nothing else, must come first";
  if (N.Operation == Op::Phi)
    return N.Inputs.size() == In.Predecessors.size()
               ? ""
               : "it must have one operand for each predecessor";
  bool IsLast = &N == In.Nodes.back();
  if (IsLast != (N.specification().Does == Effect::Ends))
    return IsLast ? "it cannot end a block" : "it must end its block";
  if (IsLast && countSuccessors(N) != In.Successors.size())
    return "its block has the wrong number of successors";
  return "";
}

static Problem checkEdges(const Block &In) {
  if (In.Nodes.empty())
    return "it is empty";
  auto Agree = [](const Block *From, const Block *To) {
    return count(From->Successors, To) == count(To->Predecessors, From);
  };
  if (!all_of(In.Successors, [&](Block *To) { return Agree(&In, To); }) ||
      !all_of(In.Predecessors, [&](Block *From) { return Agree(From, &In); }))
    return "one of its edges is known at only one end";
  if (!In.Id)
    return In.Predecessors.empty() ? "" : "the entry has a predecessor";
  if (none_of(In.Predecessors, [&](Block *From) { return From->Id < In.Id; }))
    return "no block before it leads to it";
  return "";
}

namespace {
/// Checks that every value has been computed where it is used.
class UseChecker {
public:
  explicit UseChecker(const Graph &G) : Tree(G) {
    for (const Block &Each : G.Blocks)
      for (auto [Index, N] : enumerate(Each.all()))
        Positions.try_emplace(N, Position{&Each, Index});
  }

  Problem check(const Node &N, const Block &In, size_t Index) const;

private:
  struct Position {
    const Block *In;
    size_t Index;
  };

  bool isAvailable(const Node *Value, Position At) const;
  Problem checkState(const FrameState &State, Position At) const;

  Dominance Tree;
  DenseMap<const Node *, Position> Positions;
};
} // namespace

bool UseChecker::isAvailable(const Node *Value, Position At) const {
  auto Found = Positions.find(Value);
  if (Found == Positions.end())
    return Value->floats();
  auto [In, Index] = Found->second;
  return In == At.In ? Index < At.Index : Tree.dominates(*In, *At.In);
}

Problem UseChecker::checkState(const FrameState &State, Position At) const {
  auto IsKnown = [&](const Node *Value) {
    if (!Value || !Value->Ty)
      return false;
    return Value->isVirtual() ? any_of(State.Objects,
                                       [&](const auto &Entry) {
                                         return Entry.first.Identity == Value;
                                       })
                              : isAvailable(Value, At);
  };
  if (!State.Reasons)
    return "its frame state gives no reason for the exit";
  unsigned End = 0;
  for (const Frame *F = State.At.In; F; F = F->Caller)
    End = std::max(End, F->end());
  for (auto [Slot, Value] : State.Slots) {
    if (Slot >= End)
      return formatv("r{0} of its frame state is in no frame", Slot);
    if (!IsKnown(Value))
      return formatv("r{0} of its frame state has no value here", Slot);
  }
  for (const VirtualObject &Object : make_first_range(State.Objects))
    if (!all_of(Object.Fields, IsKnown) ||
        (Object.Kind == HF_VIRTUAL_OBJECT && !IsKnown(Object.Class)))
      return "a field of a virtual object has no value here";
  return "";
}

Problem UseChecker::check(const Node &N, const Block &In, size_t Index) const {
  if (Position First = Positions.at(&N);
      First.In != &In || First.Index != Index)
    return "it is in two places";
  for (auto [Operand, Input] : enumerate(N.Inputs))
    if (!isAvailable(Input, N.Operation == Op::Phi
                                ? Position{In.Predecessors[Operand], SIZE_MAX}
                                : Position{&In, Index}))
      return formatv("operand {0} does not dominate it", Operand);
  return N.State ? checkState(*N.State, {&In, Index}) : "";
}

static Error report(const Graph &G, const Block &In, const Node *N,
                    StringRef Why) {
  std::string Text;
  raw_string_ostream OS(Text);
  OS << G.title() << ", b" << In.Id << ": ";
  if (N) {
    Printer(G, OS).printNode(*N);
    OS << ": ";
  }
  OS << Why;
  return createStringError(Text);
}

/// Reports the first node of which \p Check has something to say.
static Error
checkNodes(const Graph &G,
           function_ref<Problem(const Node &, const Block &, size_t)> Check) {
  for (const Block &Each : G.Blocks)
    for (auto [Index, N] : enumerate(Each.all()))
      if (Problem Why = Check(*N, Each, Index); !Why.empty())
        return report(G, Each, N, Why);
  return Error::success();
}

Error verify(const Graph &G) {
  for (const Block &Each : G.Blocks)
    if (Problem Why = checkEdges(Each); !Why.empty())
      return report(G, Each, nullptr, Why);
  if (Error E = checkNodes(G, [&](const Node &N, const Block &In, size_t) {
        Problem Why = checkSpecification(N);
        if (Why.empty())
          Why = checkPosition(N, In);
        return Why.empty() ? checkMeaning(N, G) : Why;
      }))
    return E;
  UseChecker Uses(G);
  return checkNodes(G, [&](const Node &N, const Block &In, size_t Index) {
    return Uses.check(N, In, Index);
  });
}

} // namespace holdfast::mruby
