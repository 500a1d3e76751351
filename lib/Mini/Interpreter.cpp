//===- Interpreter.cpp - Runs a mini program directly ---------------------===//
//
// The interpreter defines what a program means, so it relies on no analysis.
// It keeps its own stacks, of unfinished expressions and of values, which gives
// it tail calls and deep recursion, and shows the collector every root.
//
// Each call makes a frame: a record of the enclosing frame and of all the
// variables that the procedure binds. A closure is a procedure and a frame.
//
//===----------------------------------------------------------------------===//

#include "Mini/Interpreter.h"

#include "mini/Heap.h"

#include <algorithm>

using namespace llvm;

namespace holdfast::mini {
namespace {

constexpr size_t StackBytes = 256 * MiB;
constexpr size_t EnclosingFrameField = 0, FirstVariableField = 1;

/// A stack that never moves, and is as large as deep recursion needs.
template <typename T> class Stack {
public:
  void push(T Item) {
    if (Top == Limit)
      fail(Fault::StackOverflow);
    *Top++ = Item;
  }
  T pop() { return *--Top; }
  void drop(size_t Count) { Top -= Count; }
  T &top() { return Top[-1]; }
  MutableArrayRef<T> top(size_t Count) { return {Top - Count, Count}; }
  MutableArrayRef<T> all() { return {Bottom, Top}; }

private:
  Mapping Memory{StackBytes};
  T *Bottom = reinterpret_cast<T *>(Memory.begin());
  T *Limit = Bottom + StackBytes / sizeof(T);
  T *Top = Bottom;
};

class Interpreter {
public:
  explicit Interpreter(const Arguments &Args)
      : Args(Args), Objects(Young, {}, traceRoots, this) {}

  Word run(const Procedure &Main) {
    Word Frame = makeRecord(FirstVariableField + Main.VariableCount, Undefined);
    Tasks.push({Main.Body, Frame, 0, Main.Depth});
    while (!Tasks.all().empty())
      step(Tasks.top());
    return Values.pop();
  }

private:
  /// An expression under way. It ends by leaving one value on the stack, or by
  /// turning into the expression in its tail position.
  struct Task {
    const Expr *E;
    Word Frame;
    /// The next operand to evaluate.
    unsigned Next;
    /// The depth of the procedure that Frame belongs to.
    unsigned Depth;

    void become(const Expr *Tail) {
      E = Tail;
      Next = 0;
    }
  };

  static size_t traceRoots(Evacuator &Copier, void *Context) {
    auto &Self = *static_cast<Interpreter *>(Context);
    MutableArrayRef<Word> Values = Self.Values.all();
    Copier.forward(Values.begin(), Values.end());
    for (Task &T : Self.Tasks.all())
      Copier.forward(T.Frame);
    return Values.size() * sizeof(Word) +
           Self.Tasks.all().size() * sizeof(Task);
  }

  void step(Task &T) {
    const Expr &E = *T.E;
    if (T.Next > 0 && resume(T))
      return;
    if (T.Next == E.Operands.size())
      return complete(T);

    const Expr *Operand = E.Operands[T.Next];
    if (E.isTailOperand(T.Next++))
      T.become(Operand);
    else if (Operand->Kind == Expr::Constant)
      Values.push(Operand->Value);
    else if (Operand->Kind == Expr::Reference)
      Values.push(getDefinedVariable(T, *Operand));
    else
      Tasks.push({Operand, T.Frame, 0, T.Depth});
  }

  /// Acts on the operand just evaluated. Returns whether that ended the task.
  bool resume(Task &T) {
    switch (T.E->Kind) {
    case Expr::Block:
      Values.pop();
      return false;
    case Expr::Cond:
      T.Next += Values.pop() == False;
      return false;
    case Expr::Or:
      if (Values.top() == False) {
        Values.pop();
        return false;
      }
      Tasks.pop();
      return true;
    default:
      return false;
    }
  }

  /// Does what an expression does once all its operands are on the stack.
  void complete(Task &T) {
    const Expr &E = *T.E;
    if (E.Kind == Expr::Call)
      return call(T);
    Word Result = evaluate(T, Values.top(E.Operands.size()));
    Values.drop(E.Operands.size());
    Values.push(Result);
    Tasks.pop();
  }

  Word evaluate(Task &T, ArrayRef<Word> Operands) {
    const Expr &E = *T.E;
    switch (E.Kind) {
    case Expr::Constant:
      return E.Value;
    case Expr::Reference:
      return getDefinedVariable(T, E);
    case Expr::Define:
      Objects.store(getVariable(T, *E.Var), Operands[0]);
      return Nil;
    case Expr::Assign:
      Objects.store(getDefinedVariable(T, E), Operands[0]);
      return Nil;
    case Expr::Lambda: {
      Word Closure = makeObject(ClosureTag, 2);
      getFields(Closure)[CodeField] = reinterpret_cast<Word>(E.Proc);
      getFields(Closure)[FirstCaptureField] = T.Frame;
      return Closure;
    }
    case Expr::Operation:
      return apply(E, Operands);
    default:
      llvm_unreachable("the expression ends in a tail position");
    }
  }

  void call(Task &T) {
    ArrayRef<Word> Operands = Values.top(T.E->Operands.size());
    const Word &Closure = Operands.consume_front();
    check(hasTag(Closure, ClosureTag), Fault::NotAProcedure, *T.E);
    const auto &Callee =
        *reinterpret_cast<const Procedure *>(getFields(Closure)[CodeField]);
    check(Callee.Parameters.size() == Operands.size(),
          Fault::WrongArgumentCount, *T.E);

    Word Frame =
        makeRecord(FirstVariableField + Callee.VariableCount, Undefined);
    getFields(Frame)[EnclosingFrameField] =
        getFields(Closure)[FirstCaptureField];
    std::copy(Operands.begin(), Operands.end(),
              getFields(Frame) + FirstVariableField);
    Values.drop(1 + Operands.size());
    T = {Callee.Body, Frame, 0, Callee.Depth};
  }

  /// \p Operands are roots, so they stay valid when this allocates.
  Word apply(const Expr &E, ArrayRef<Word> Operands) {
    switch (E.Op) {
    case Primitive::Record: {
      Word Record = makeObject(RecordTag, Operands.size());
      std::copy(Operands.begin(), Operands.end(), getFields(Record));
      return Record;
    }
    case Primitive::MakeRecord: {
      int64_t Length = expectInteger(Operands[0], E);
      check(Length >= 0, Fault::IndexOutOfRange, E);
      return makeRecord(Length, Operands[1]);
    }
    case Primitive::RecordRef:
      return getField(Operands[0], Operands[1], E);
    case Primitive::RecordSet:
      Objects.store(getField(Operands[0], Operands[1], E), Operands[2]);
      return Nil;
    case Primitive::RecordLength:
      check(hasTag(Operands[0], RecordTag), Fault::NotARecord, E);
      return makeInteger(getLength(Operands[0]));
    case Primitive::Print:
      print(Operands[0], stdout);
      return Nil;
    case Primitive::Argument:
      expectInteger(Operands[0], E);
      return Args.get(Operands[0]);
    case Primitive::Collect:
      Objects.collect();
      return Nil;
    default:
      Outcome Result = *applyPure(E.Op, Operands);
      if (const Fault *Kind = std::get_if<Fault>(&Result))
        fail({*Kind, E.Where});
      return std::get<Word>(Result);
    }
  }

  static void check(bool Holds, Fault Otherwise, const Expr &E) {
    if (!Holds)
      fail({Otherwise, E.Where});
  }

  static int64_t expectInteger(Word Value, const Expr &E) {
    check(isInteger(Value), Fault::NotAnInteger, E);
    return getInteger(Value);
  }

  static Word &getField(Word Record, Word Index, const Expr &E) {
    check(hasTag(Record, RecordTag), Fault::NotARecord, E);
    size_t I = expectInteger(Index, E);
    check(I < getLength(Record), Fault::IndexOutOfRange, E);
    return getFields(Record)[I];
  }

  static Word &getVariable(const Task &T, const Variable &Var) {
    Word Frame = T.Frame;
    for (unsigned Depth = T.Depth; Depth != Var.Binder->Depth; --Depth)
      Frame = getFields(Frame)[EnclosingFrameField];
    return getFields(Frame)[FirstVariableField + Var.Index];
  }

  static Word &getDefinedVariable(const Task &T, const Expr &E) {
    Word &Value = getVariable(T, *E.Var);
    check(Value != Undefined, Fault::UsedBeforeDefinition, E);
    return Value;
  }

  Word makeObject(Tag Kind, size_t Fields) {
    if (Fields > MaxFields)
      fail(Fault::OutOfMemory);
    Word *Header = Objects.allocate(getObjectBytes(Fields));
    *Header = makeHeader(Fields);
    return reinterpret_cast<Word>(Header) | Kind;
  }

  /// \p Fill is an immediate or a root.
  Word makeRecord(size_t Length, const Word &Fill) {
    Word Record = makeObject(RecordTag, Length);
    std::fill_n(getFields(Record), Length, Fill);
    return Record;
  }

  const Arguments &Args;
  Stack<Task> Tasks;
  Stack<Word> Values;
  Nursery Young;
  Heap Objects;
};

} // namespace

void interpret(const Program &Prog, const Arguments &Args) {
  Interpreter Machine(Args);
  printResult(Machine.run(*Prog.Main));
}

} // namespace holdfast::mini
