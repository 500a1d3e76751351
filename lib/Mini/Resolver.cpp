//===- Resolver.cpp - From nested lists to a program ----------------------===//
//
// One function for each rule of the grammar in docs/mini.md. After an error
// they carry on with a stand-in, and only the first error is kept.
//
//===----------------------------------------------------------------------===//

#include "Mini/Resolver.h"

#include "Mini/Parser.h"
#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/ScopedHashTable.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace llvm;

namespace holdfast::mini {
namespace {

using Forms = ArrayRef<Form>;
using Exprs = SmallVector<Expr *, 4>;
constexpr size_t Many = PrimitiveInfo::Many;

class Resolver {
public:
  explicit Resolver(Program &Result) : Result(Result) {}

  void resolveProgram(Forms TopLevel) {
    Current = Result.Main = &Result.Procedures.emplace_back();
    Current->IsTopLevel = true;
    if (TopLevel.empty())
      error({1, 1}, "the program is empty");
    else
      Current->Body = resolveBody(TopLevel, /*IsTopLevel=*/true);
  }

  std::optional<std::pair<Position, std::string>> FirstError;

private:
  using Environment = ScopedHashTable<StringRef, Variable *>;

  /// Names that are bound together, and so must differ.
  struct Scope {
    explicit Scope(Environment &Names) : Extent(Names) {}
    Environment::ScopeTy Extent;
    SmallDenseSet<StringRef> Bound;
  };

  struct Syntax {
    StringLiteral Keyword;
    size_t MinItems, MaxItems;
    StringLiteral Usage;
    Expr *(Resolver::*Resolve)(Position Where, Forms Items);
  };
  static const Syntax *findSyntax(StringRef Keyword);

  // Building the tree.

  Expr *make(Expr::ExprKind Kind, Position Where,
             ArrayRef<Expr *> Operands = {}) {
    return Result.make(Kind, Where, Operands);
  }

  Expr *makeConstant(Position Where, Word Value) {
    Expr *E = make(Expr::Constant, Where);
    E->Value = Value;
    return E;
  }

  Expr *makeAccess(Expr::ExprKind Kind, Position Where, Variable *Var,
                   ArrayRef<Expr *> Operands = {}) {
    Expr *E = make(Kind, Where, Operands);
    E->Var = Var;
    return E;
  }

  Expr *makeBlock(Position Where, ArrayRef<Expr *> Steps) {
    return Steps.size() == 1 ? Steps[0] : make(Expr::Block, Where, Steps);
  }

  Expr *makeDefine(Position Where, Variable *Var, Expr *Value) {
    if (Value->Kind == Expr::Lambda)
      Value->Proc->Name = Var->Name;
    return makeAccess(Expr::Define, Where, Var, Value);
  }

  Expr *makeOperation(Position Where, Primitive Op, ArrayRef<Expr *> Operands) {
    Expr *E = make(Expr::Operation, Where, Operands);
    E->Op = Op;
    return E;
  }

  /// \p Fill binds the parameters and returns the body.
  Expr *makeLambda(Position Where, function_ref<Expr *()> Fill) {
    Expr *E = make(Expr::Lambda, Where);
    E->Proc = &Result.Procedures.emplace_back();
    E->Proc->Name = "lambda";
    E->Proc->Depth = Current->Depth + 1;
    SaveAndRestore Inside(Current, E->Proc);
    E->Proc->Body = Fill();
    if (E->Proc->Parameters.size() > MaxArity)
      return error(Where, "more than " + Twine(MaxArity) + " parameters");
    return E;
  }

  Expr *error(Position Where, const Twine &Message) {
    if (!FirstError)
      FirstError = {Where, Message.str()};
    return makeConstant(Where, Nil);
  }

  // Names.

  Variable *makeVariable(StringRef Name) {
    return &Result.Variables.emplace_back(
        Variable{Name, Current, Current->VariableCount++});
  }

  Variable *bind(Scope &In, const Form &Name) {
    Variable *Var = makeVariable(Name.Text);
    if (Name.Kind != Form::Name)
      error(Name.Where, "expected a name");
    else if (!In.Bound.insert(Name.Text).second)
      error(Name.Where, "duplicate binding of '" + Name.Text + "'");
    else
      Names.insert(Name.Text, Var);
    return Var;
  }

  Variable *bindRecursive(Scope &In, const Form &Name) {
    Variable *Var = bind(In, Name);
    Var->MayBeUndefined = true;
    return Var;
  }

  /// The name at the head of a list, unless a variable has taken that name.
  StringRef getKeyword(const Form &F) {
    if (F.Items.empty() || F.Items[0].Kind != Form::Name ||
        Names.count(F.Items[0].Text))
      return "";
    return F.Items[0].Text;
  }

  // Expressions.

  Expr *resolveExpr(const Form &F) {
    if (F.Kind == Form::Literal)
      return makeConstant(F.Where, F.Value);
    if (F.Kind == Form::Name)
      return resolveName(F);
    if (F.Items.empty())
      return error(F.Where, "expected an expression in '()'");

    StringRef Keyword = getKeyword(F);
    Forms Rest = Forms(F.Items).drop_front();
    if (const Syntax *Rule = findSyntax(Keyword)) {
      if (Rest.size() < Rule->MinItems || Rest.size() > Rule->MaxItems)
        return error(F.Where, "expected " + Rule->Usage);
      return (this->*Rule->Resolve)(F.Where, Rest);
    }
    if (std::optional<Primitive> Op = findPrimitive(Keyword))
      return resolveOperation(F.Where, *Op, Rest);
    return make(Expr::Call, F.Where, resolveEach(F.Items));
  }

  Exprs resolveEach(Forms Items) {
    Exprs Resolved;
    for (const Form &Item : Items)
      Resolved.push_back(resolveExpr(Item));
    return Resolved;
  }

  Expr *resolveName(const Form &Name) {
    if (Variable *Var = Names.lookup(Name.Text))
      return makeAccess(Expr::Reference, Name.Where, Var);
    if (std::optional<Primitive> Op = findPrimitive(Name.Text))
      return wrapPrimitive(Name.Where, *Op);
    if (findSyntax(Name.Text))
      return error(Name.Where, "'" + Name.Text + "' is syntax, not a value");
    return error(Name.Where, "unbound name '" + Name.Text + "'");
  }

  Expr *wrapPrimitive(Position Where, Primitive Op) {
    size_t Count = getInfo(Op).MaxOperands;
    return makeLambda(Where, [&] {
      Exprs Operands(Count == Many ? 2 : Count);
      for (Expr *&Operand : Operands) {
        Current->Parameters.push_back(makeVariable("operand"));
        Operand =
            makeAccess(Expr::Reference, Where, Current->Parameters.back());
      }
      return makeOperation(Where, Op, Operands);
    });
  }

  Expr *resolveOperation(Position Where, Primitive Op, Forms Operands) {
    const PrimitiveInfo &Info = getInfo(Op);
    size_t Count = Operands.size();
    if (Count < Info.MinOperands || Count > Info.MaxOperands)
      return error(Where,
                   "wrong number of operands: '" + Info.Name + "' takes " +
                       (Info.MaxOperands == Many ? "at least " : "") +
                       Twine(Info.MinOperands) + ", not " + Twine(Count));
    return makeOperation(Where, Op, resolveEach(Operands));
  }

  Expr *resolveSet(Position, Forms Items) {
    const Form &Name = Items[0];
    if (Name.Kind != Form::Name)
      return error(Name.Where, "expected a name");
    Expr *Target = resolveName(Name);
    if (Target->Kind != Expr::Reference)
      return error(Name.Where,
                   "cannot assign to primitive '" + Name.Text + "'");
    Target->Var->IsAssigned = true;
    return makeAccess(Expr::Assign, Name.Where, Target->Var,
                      resolveExpr(Items[1]));
  }

  Expr *resolveBegin(Position Where, Forms Items) {
    return makeBlock(Where, resolveEach(Items));
  }

  // Conditionals.

  Expr *resolveIf(Position Where, Forms Items) {
    return make(Expr::Cond, Where, resolveEach(Items));
  }

  Expr *resolveWhen(Position Where, Forms Items) {
    return make(Expr::Cond, Where,
                {resolveExpr(Items[0]), resolveBegin(Where, Items.drop_front()),
                 makeConstant(Where, Nil)});
  }

  Expr *resolveUnless(Position Where, Forms Items) {
    Expr *E = resolveWhen(Where, Items);
    std::swap(E->Operands[1], E->Operands[2]);
    return E;
  }

  Expr *resolveCond(Position Where, Forms Clauses) {
    Exprs Operands;
    for (const Form &Clause : Clauses) {
      if (Clause.Items.size() < 2)
        return error(Clause.Where, "expected (test expr...)");
      if (getKeyword(Clause) != "else")
        Operands.push_back(resolveExpr(Clause.Items[0]));
      else if (&Clause != &Clauses.back())
        return error(Clause.Where, "the 'else' clause must come last");
      Operands.push_back(
          resolveBegin(Clause.Where, Forms(Clause.Items).drop_front()));
    }
    if (Operands.size() % 2 == 0)
      Operands.push_back(makeConstant(Where, Nil));
    return make(Expr::Cond, Where, Operands);
  }

  Expr *resolveAnd(Position Where, Forms Items) {
    if (Items.empty())
      return makeConstant(Where, True);
    Exprs Operands;
    for (Expr *Test : resolveEach(Items.drop_back()))
      Operands.append({makeOperation(Where, Primitive::Not, Test),
                       makeConstant(Where, False)});
    Operands.push_back(resolveExpr(Items.back()));
    return make(Expr::Cond, Where, Operands);
  }

  Expr *resolveOr(Position Where, Forms Items) {
    if (Items.empty())
      return makeConstant(Where, False);
    return make(Expr::Or, Where, resolveEach(Items));
  }

  // Procedures and bodies.

  Expr *resolveProcedure(Position Where, ArrayRef<const Form *> Parameters,
                         Forms Body) {
    return makeLambda(Where, [&] {
      Scope Inner(Names);
      for (const Form *Name : Parameters)
        Current->Parameters.push_back(bind(Inner, *Name));
      return resolveBody(Body);
    });
  }

  Expr *resolveProcedure(Position Where, Forms Parameters, Forms Body) {
    return resolveProcedure(Where, to_vector(make_pointer_range(Parameters)),
                            Body);
  }

  Expr *resolveLambda(Position Where, Forms Items) {
    if (Items[0].Kind != Form::List)
      return error(Items[0].Where, "expected a list of parameters");
    return resolveProcedure(Where, Items[0].Items, Items.drop_front());
  }

  Expr *resolveMisplacedDefine(Position Where, Forms) {
    return error(Where, "a definition belongs at top level or at the start of "
                        "a body");
  }

  /// The name that \p Definition binds, or null if it is malformed.
  const Form *getDefinedName(const Form &Definition) {
    Forms Items = Definition.Items;
    if (Items.size() >= 3 && !Items[1].Items.empty())
      return &Items[1].Items[0];
    if (Items.size() == 3)
      return &Items[1];
    error(Definition.Where,
          "expected (define name expr) or (define (name parameter...) body)");
    return nullptr;
  }

  Expr *resolveDefinition(const Form &Definition, Variable *Var) {
    Forms Items = Definition.Items, Head = Items[1].Items;
    return makeDefine(Definition.Where, Var,
                      Head.empty() ? resolveExpr(Items[2])
                                   : resolveProcedure(Definition.Where,
                                                      Head.drop_front(),
                                                      Items.drop_front(2)));
  }

  Expr *resolveBody(Forms Items, bool IsTopLevel = false) {
    SmallVector<const Form *> Defined(Items.size());
    for (auto [Item, Name] : zip(Items, Defined)) {
      if (getKeyword(Item) == "define")
        Name = getDefinedName(Item);
      else if (!IsTopLevel)
        break;
    }
    if (Defined.back())
      return error(Items.back().Where,
                   "expected an expression after this definition");

    Scope Inner(Names);
    for (const Form *Name : Defined)
      if (Name)
        bindRecursive(Inner, *Name)->IsTopLevel = IsTopLevel;
    if (FirstError)
      return makeConstant({}, Nil);

    Exprs Steps;
    for (auto [Item, Name] : zip(Items, Defined))
      Steps.push_back(Name ? resolveDefinition(Item, Names.lookup(Name->Text))
                           : resolveExpr(Item));
    // Main's body is always the Block of the top-level forms, even of one.
    return IsTopLevel ? make(Expr::Block, Items[0].Where, Steps)
                      : makeBlock(Items[0].Where, Steps);
  }

  // The let family.

  struct Binding {
    const Form &Name, &Value;
  };

  std::vector<Binding> getBindings(const Form &List) {
    if (List.Kind != Form::List)
      error(List.Where, "expected a list of bindings");
    std::vector<Binding> Bindings;
    for (const Form &Pair : List.Items) {
      if (Pair.Items.size() == 2)
        Bindings.push_back({Pair.Items[0], Pair.Items[1]});
      else
        error(Pair.Where, "expected (name expr)");
    }
    return Bindings;
  }

  Expr *finishLet(Position Where, Exprs &Steps, Forms Body) {
    Steps.push_back(resolveBody(Body));
    return makeBlock(Where, Steps);
  }

  Expr *resolveLet(Position Where, Forms Items) {
    if (Items[0].Kind == Form::Name && Items.size() > 2)
      return resolveNamedLet(Where, Items);
    std::vector<Binding> Bindings = getBindings(Items[0]);
    Exprs Steps;
    for (Binding B : Bindings)
      Steps.push_back(resolveExpr(B.Value));
    Scope Inner(Names);
    for (auto [B, Step] : zip(Bindings, Steps))
      Step = makeDefine(Where, bind(Inner, B.Name), Step);
    return finishLet(Where, Steps, Items.drop_front());
  }

  Expr *resolveNamedLet(Position Where, Forms Items) {
    SmallVector<const Form *> Parameters;
    Exprs Call = {nullptr};
    for (Binding B : getBindings(Items[1])) {
      Parameters.push_back(&B.Name);
      Call.push_back(resolveExpr(B.Value));
    }
    Scope Inner(Names);
    Variable *Var = bindRecursive(Inner, Items[0]);
    Call[0] = makeAccess(Expr::Reference, Where, Var);
    Expr *Lambda = resolveProcedure(Where, Parameters, Items.drop_front(2));
    return makeBlock(
        Where, {makeDefine(Where, Var, Lambda), make(Expr::Call, Where, Call)});
  }

  Expr *resolveLetStar(Position Where, Forms Items) {
    Scope Inner(Names);
    Exprs Steps;
    for (Binding B : getBindings(Items[0])) {
      Expr *Value = resolveExpr(B.Value);
      Inner.Bound.clear(); // A later binding may shadow an earlier one.
      Steps.push_back(makeDefine(Where, bind(Inner, B.Name), Value));
    }
    return finishLet(Where, Steps, Items.drop_front());
  }

  Expr *resolveLetrec(Position Where, Forms Items) {
    std::vector<Binding> Bindings = getBindings(Items[0]);
    Scope Inner(Names);
    SmallVector<Variable *> Variables;
    for (Binding B : Bindings)
      Variables.push_back(bindRecursive(Inner, B.Name));
    Exprs Steps;
    for (auto [B, Var] : zip(Bindings, Variables))
      Steps.push_back(makeDefine(Where, Var, resolveExpr(B.Value)));
    return finishLet(Where, Steps, Items.drop_front());
  }

  Program &Result;
  Environment Names;
  Procedure *Current = nullptr;
};

const Resolver::Syntax *Resolver::findSyntax(StringRef Keyword) {
  using R = Resolver;
  static constexpr Syntax Rules[] = {
      {"define", 0, Many, "", &R::resolveMisplacedDefine},
      {"lambda", 2, Many, "(lambda (parameter...) body)", &R::resolveLambda},
      {"let", 2, Many, "(let ((name expr)...) body)", &R::resolveLet},
      {"let*", 2, Many, "(let* ((name expr)...) body)", &R::resolveLetStar},
      {"letrec", 2, Many, "(letrec ((name expr)...) body)", &R::resolveLetrec},
      {"set!", 2, 2, "(set! name expr)", &R::resolveSet},
      {"begin", 1, Many, "(begin expr...)", &R::resolveBegin},
      {"if", 3, 3, "(if test then else)", &R::resolveIf},
      {"cond", 0, Many, "", &R::resolveCond},
      {"when", 2, Many, "(when test expr...)", &R::resolveWhen},
      {"unless", 2, Many, "(unless test expr...)", &R::resolveUnless},
      {"and", 0, Many, "", &R::resolveAnd},
      {"or", 0, Many, "", &R::resolveOr},
  };
  const Syntax *Rule =
      find_if(Rules, [&](const Syntax &S) { return S.Keyword == Keyword; });
  return Rule == std::end(Rules) ? nullptr : Rule;
}

} // namespace

Expected<std::unique_ptr<Program>> resolve(const Source &File) {
  Expected<std::vector<Form>> TopLevel = parse(File);
  if (!TopLevel)
    return TopLevel.takeError();

  auto Result = std::make_unique<Program>();
  Result->SourceName = File.getName();
  Resolver R(*Result);
  R.resolveProgram(*TopLevel);
  if (R.FirstError)
    return File.error(R.FirstError->first, R.FirstError->second);
  return Result;
}

} // namespace holdfast::mini
