//===- GraphBuilder.h - Adding nodes at one point of one frame ------------===//
//
// Building goes on along a path that nothing can reach, since its caller need
// then test for that only where it matters. Nodes added there go nowhere.
//
//===----------------------------------------------------------------------===//

#ifndef HOLDFAST_MRUBY_BUILD_GRAPHBUILDER_H
#define HOLDFAST_MRUBY_BUILD_GRAPHBUILDER_H

#include "MRuby/Build/Build.h"
#include "MRuby/Build/Hints.h"
#include "MRuby/Build/State.h"
#include "llvm/Support/SaveAndRestore.h"

namespace holdfast::mruby {

struct BuildContext {
  const Traits &VM;
  /// Of the program that is being compiled.
  const Predictions &Predicted;
  BuildOptions Options;
  /// Objects that are optimised away count towards the next collection.
  bool CountsSpared;
  /// A task, a hook or an interrupt may want the VM at any time.
  bool Polls;
  /// The function runs only after an exit, so it is kept small.
  bool IsFallback = false;
};

/// Of an instruction, by its share of those in a profile.
enum class Heat { Cool, Usual, Hot };

class GraphBuilder {
public:
  GraphBuilder(Graph &G, const BuildContext &Context, Decisions &Decided,
               Activation &Root);

  Graph &G;
  const BuildContext &Context;
  const Traits &VM;
  const Predictions &Predicted;
  const Classes &Model;
  Decisions &Decided;

  // The current path.
  State &state() { return S; }
  bool isReachable() const { return S.At; }
  bool isCold() const { return S.IsCold; }
  /// Leaves the path, for \c follow to take up.
  State leave() { return std::exchange(S, {}); }
  void follow(State Path) { S = std::move(Path); }
  Node *&slot(unsigned Index);
  /// Whether other code may assign a slot, which is then always loaded.
  bool isShared(unsigned Slot) const {
    return Slot && Slot < G.StoredRegisters;
  }
  void jump(State &From, Block &To);
  /// Goes on where \p Condition holds, and returns the path where it does not.
  State branch(Node *Condition, Likelihood Chance = Likelihood::Even);

  // The innermost frame.
  Activation &top() const { return *Top; }
  const Frame &frame() const { return Top->F; }
  const Code &body() const { return *Top->F.Body; }
  const Instruction &instruction() const { return *Top->At; }
  Place here() const { return {Top->Path, Top->At}; }
  /// Makes \p A the innermost frame for as long as the result lives.
  [[nodiscard]] llvm::SaveAndRestore<Activation *> enter(Activation &A) {
    return {Top, &A};
  }
  /// The innermost activation of which \p Holds is true, or null.
  Activation *
  findActivation(llvm::function_ref<bool(const Activation &)> Holds) const;
  /// The innermost that is the user's own code.
  const Activation &userActivation() const;
  const Code &userCode() const { return *userActivation().F.Body; }
  /// Counts the loops of every frame.
  unsigned loopDepth() const;
  /// How often the user's own instruction ran, if there is a profile of it.
  std::optional<uint64_t> count() const;
  Heat heat() const;
  /// Whether the profile saw the instruction give a large Integer or the like.
  bool gaveObject() const;
  /// After the current instruction.
  Point point() const;
  /// Which methods the current instruction can reach by this name.
  hf_lookup lookupOf(llvm::StringRef Name) const;
  /// Whether an error or a return that is raised here may be caught here.
  bool isProtected() const;
  void remark(Slowness Why, const llvm::Twine &Text);

  /// What a test of a value's class suggests wherever its answer is true.
  struct Implication {
    Node *Subject;
    const Prediction *Hint;
  };
  llvm::DenseMap<const Node *, Implication> Implications;

  /// None of the inputs may be virtual.
  Node *append(Op Operation, Type Ty, llvm::ArrayRef<Node *> Inputs = {},
               payload::Any Payload = {});
  /// The nodes made so far, but for those that cost too little to count.
  size_t size() const { return G.Nodes.size() - FreeNodes; }

  Node *nil() { return constant(Op::AtomConstant, type::Nil); }
  Node *boolean(bool Value) {
    return constant(Op::AtomConstant, Value ? type::True : type::False);
  }
  Node *undefined() { return constant(Op::Undefined, type::Any); }
  Node *integer(int64_t Value) {
    return constant(Op::IntConstant, type::Int, Value, Value);
  }
  Node *floating(double Value);
  Node *symbol(llvm::StringRef Name) {
    return G.createNode(Op::Symbol, type::Symbol, {}, Name);
  }

private:
  Node *constant(Op Operation, Type Ty, int64_t Key = 0,
                 payload::Any Payload = {});

  State S;
  Activation *Top;
  size_t FreeNodes = 0;
  std::map<std::pair<Type, int64_t>, Node *> Constants;
};

} // namespace holdfast::mruby

#endif // HOLDFAST_MRUBY_BUILD_GRAPHBUILDER_H
