//===- Inference.h - Working out the predictions --------------------------===//
//
// Each irep is interpreted over predictions. What outlives a frame is kept in
// cells, and an irep is interpreted again when a cell that it read grows.
//
//===----------------------------------------------------------------------===//

#ifndef HOLDFAST_MRUBY_ANALYSIS_INFERENCE_H
#define HOLDFAST_MRUBY_ANALYSIS_INFERENCE_H

#include "MRuby/Analysis/Predictions.h"
#include "MRuby/Core/CoreMethods.h"
#include "llvm/ADT/SetVector.h"
#include <map>

namespace holdfast::mruby {

class Inference {
public:
  Inference(Predictions &Out, const Program &Prog)
      : Out(Out), Model(Out.Model), Prog(Prog) {}
  void run();

private:
  using Registers = std::vector<Prediction>;

  struct Call {
    llvm::StringRef Name;
    Prediction Receiver;
    llvm::SmallVector<Prediction, 4> Arguments;
    /// What a splat may hold. It replaces Arguments.
    std::optional<Prediction> Splat = {};
    Prediction Keywords = {};
    llvm::SmallVector<std::pair<llvm::StringRef, Prediction>, 0> NamedKeywords =
        {};
    Prediction Block = {type::Nil};

    Prediction argument(unsigned Index) const;
  };

  struct CodeCells {
    /// The parameters, and whatever a captured variable ever holds.
    std::vector<Cell> Parameters, Shared;
    Cell Result, BreakResult;
    /// What a block gives with `return`, if it is made a lambda.
    Cell LambdaResult;
    bool IsCalled = false;
  };

  // Inference.cpp: cells and instructions.
  const Prediction &read(Cell &C);
  void write(Cell &C, const Prediction &Value);
  CodeCells &cellsOf(const Code &C);
  Cell &variable(const void *Holder, llvm::StringRef Name);
  Cell *upvar(unsigned Level, unsigned Register);
  AbstractObject &instance(const ClassInfo &Class);
  Prediction instancesOf(const ClassInfo &Class);
  AbstractObject &madeHere(Type Kind, unsigned Nth = 0);
  Prediction container(Type Kind, const Prediction &Elements,
                       const Prediction &Keys = {}, unsigned Nth = 0);
  Prediction tuple(llvm::ArrayRef<Prediction> Elements, unsigned Nth = 0);
  Prediction elements(const Prediction &Of, std::optional<unsigned> Index = {});
  Prediction keys(const Prediction &Of);
  void store(const Prediction &Into, const Prediction &Value);
  Prediction readIvar(const Prediction &Self, llvm::StringRef Name);
  void writeIvar(const Prediction &Self, llvm::StringRef Name,
                 const Prediction &Value);
  Prediction constant(const ClassInfo *Scope, llvm::StringRef Name);
  Prediction selfOf(const Code &C);
  Prediction correct(Prediction Inferred, const Observation *Seen);
  void interpret(const Code &C);
  Prediction evaluate(const Instruction &I, Registers &R);
  Prediction evaluateLiteral(const Instruction &I, Registers &R);
  void assumeUnknownCallers(const Code &C);
  void assumeHiddenCallers();
  void drain();

  // InferCalls.cpp: sends.
  Prediction evaluateSend(const Instruction &I, Registers &R);
  Prediction evaluateOperator(llvm::StringRef Name, const Prediction &Left,
                              const Prediction &Right);
  Prediction send(const Call &C);
  Prediction invoke(const MethodInfo &Method, const Prediction &Receiver,
                    const Call &C);
  Prediction enter(const Code &Callee, const Call &C);
  void passKeywords(const Code &Callee, const Call &C);
  Prediction yield(const Prediction &Block,
                   llvm::ArrayRef<Prediction> Arguments);
  Prediction callBlock(const Prediction &Block, const Call &C);
  void escape(const Prediction &Value);

  // InferLibrary.cpp: what the library's methods do.
  Prediction instantiate(const ClassInfo &Class, const Call &C);
  Prediction callLibrary(const Prediction &Receiver, const Call &C);
  Prediction callUnknown(const Call &C);
  Prediction follow(const CoreMethod &Method, const Prediction &Receiver,
                    const Call &C);
  Prediction describe(llvm::ArrayRef<Source> Sources,
                      const Prediction &Receiver, const Call &C,
                      const Prediction &BlockResult);
  Prediction describe(Source From, const Prediction &Receiver, const Call &C,
                      const Prediction &BlockResult);
  static Prediction arithmetic(const Prediction &Left, const Prediction &Right);

  Predictions &Out;
  const Classes &Model;
  const Program &Prog;
  const Code *Current = nullptr;
  const Instruction *At = nullptr;
  llvm::SetVector<const Code *> Worklist;
  std::vector<CodeCells> Cells;
  std::map<std::pair<const void *, llvm::StringRef>, Cell> Variables;
  llvm::DenseMap<std::pair<const void *, unsigned>, AbstractObject *> ObjectAt;
  llvm::DenseSet<std::pair<const Cell *, const Code *>> Reads;
};

} // namespace holdfast::mruby

#endif // HOLDFAST_MRUBY_ANALYSIS_INFERENCE_H
