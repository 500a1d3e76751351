//===- Definitions.cpp - Ordering recursive definitions -------------------===//
//
// The definitions of a body see one another, so each would need a cell and a
// check at every use. But making a closure runs no code, so it can wait until
// some other step mentions it. By then, what it captures is nearly always
// defined. A procedure that no step mentions is dropped.
//
//===----------------------------------------------------------------------===//

#include "Mini/Optimizer.h"

#include "llvm/ADT/BitVector.h"
#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/STLExtras.h"

using namespace llvm;

namespace holdfast::mini {
namespace {

class DefinitionOrderer {
public:
  void visit(Expr &E) {
    if (E.Kind == Expr::Block)
      return visitBlock(E);
    if (E.Kind == Expr::Reference || E.Kind == Expr::Assign)
      if (auto [Block, Step] = Definitions.lookup(E.Var); Block)
        Block->back().push_back(Step);
    if (E.hasBody())
      visit(*E.Proc->Body);
    for (Expr *Operand : E.Operands)
      visit(*Operand);
  }

private:
  /// For each step of a block so far, the definitions there that it mentions.
  using Mentions = std::vector<SmallVector<unsigned, 2>>;

  void visitBlock(Expr &Block) {
    Mentions Mentioned;
    for (auto [I, Step] : enumerate(Block.Operands)) {
      if (Step->Kind != Expr::Define)
        continue;
      Variable &Var = *Step->Var;
      if (Step->Operands[0]->Kind == Expr::Lambda && !Var.IsAssigned)
        Var.Known = Step->Operands[0]->Proc;
      Var.MayBeUndefined = false;
      Definitions[&Var] = {&Mentioned, I};
    }
    for (Expr *Step : Block.Operands) {
      Mentioned.emplace_back();
      visit(*Step);
    }
    reorder(Block, Mentioned);
  }

  static void reorder(Expr &Block, const Mentions &Mentioned) {
    ArrayRef<Expr *> Steps = Block.Operands;
    SmallVector<Expr *, 2> Ordered;
    BitVector Waiting(Steps.size());
    for (auto [Now, Step] : enumerate(Steps)) {
      if (Step->Kind == Expr::Define && Step->Var->isProcedureName()) {
        Waiting.set(Now);
        continue;
      }

      // This step may call whatever it mentions, and so on from there.
      SmallVector<unsigned, 2> Needed, Worklist = Mentioned[Now];
      while (!Worklist.empty()) {
        unsigned I = Worklist.pop_back_val();
        if (I >= Now) {
          Steps[I]->Var->MayBeUndefined = true;
        } else if (Waiting[I]) {
          Waiting.reset(I);
          Needed.push_back(I);
          append_range(Worklist, Mentioned[I]);
        }
      }
      sort(Needed);
      for (unsigned I : Needed)
        Ordered.push_back(Steps[I]);
      Ordered.push_back(Step);
    }
    Block.Operands = std::move(Ordered);
  }

  DenseMap<Variable *, std::pair<Mentions *, unsigned>> Definitions;
};

} // namespace

void orderDefinitions(Program &Prog) {
  DefinitionOrderer().visit(*Prog.Main->Body);
}

} // namespace holdfast::mini
