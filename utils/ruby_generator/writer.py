"""Fills the holes of the grammar's forms with random Ruby."""

import itertools
import random
import re
from dataclasses import replace
from typing import Callable, Sequence

from . import grammar
from .scope import (CLOSURE_BUDGET, GLOBALS, MAIN_IVARS, SELF, Scope,
                    Signature, Variable)

HOLE = re.compile(r"`([^`]*)`")
NAMED_ONCE = ("var", "held", "new", "temp")
LOOP_COST = 4
ATTEMPTS = 20
SHOWN_KINDS = ("num", "wide", "float", "str", "list", "table", "obj")


class Unavailable(Exception):
    """A form needs something that its scope does not have."""


def require(condition: object) -> None:
    if not condition:
        raise Unavailable


def indent(text: str, columns: int = 2) -> str:
    """Indents every line but the first."""
    return text.replace("\n", "\n" + " " * columns)


class Writer:
    """The hole `name:x:y` is filled by the method hole_name(scope, x, y)."""

    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)
        self.rounds = self.random.randint(8, 24)
        self.is_hosted = self.chance(0.3)
        self.signatures: list[Signature] = []
        self.numbers = itertools.count()
        # Each program favours some forms and lacks others. An even mix would
        # hardly ever give a loop that a compiler can inline from end to end.
        self.weights: dict[str, float] = {}
        self.group_weights = [weight * self.random.choice([0.2, 1, 1, 2])
                              for _, weight in grammar.STATEMENTS]

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def fresh(self, kind: str) -> Variable:
        return Variable(f"{kind}{next(self.numbers)}", kind)

    def pick(self, forms: Sequence[str]) -> str:
        for form in forms:
            if form not in self.weights:
                self.weights[form] = self.random.choice([0.01, 0.01, 1, 4])
        return self.random.choices(forms, [self.weights[f] for f in forms])[0]

    def expand(self, form: str, scope: Scope) -> tuple[str, Scope]:
        """Returns the code, and the scope of what follows it."""
        named: dict[str, str] = {}

        def fill(match: re.Match[str]) -> str:
            hole = match[1]
            text = named.get(hole) or self.fill(hole, scope)
            if hole.split(":")[0] in NAMED_ONCE:
                named[hole] = text
            line = form[:match.start()].rpartition("\n")[2]
            return indent(text, len(line) - len(line.lstrip()))

        code = HOLE.sub(fill, form)
        return code, scope.declare(*(
            Variable(name, hole.removeprefix("new:"))
            for hole, name in named.items() if hole.startswith("new:")))

    def write(self, form: str, scope: Scope) -> str:
        return self.expand(form, scope)[0]

    def fill(self, hole: str, scope: Scope) -> str:
        if hole in grammar.WORDS:
            return self.random.choice(grammar.WORDS[hole])
        if hole in grammar.ATOMS:
            return self.expression(hole, scope)
        if hole.lower() in grammar.STORED:
            return self.stored(hole.lower(), scope)
        name, *arguments = hole.split(":")
        filler: Callable[..., str] = getattr(self, f"hole_{name}")
        return filler(scope, *arguments)

    # Expressions and statements.

    def atom(self, kind: str, scope: Scope) -> str:
        names = [v.name for v in self.visible(scope, kind)]
        if names and self.chance(0.75):
            return self.random.choice(names)
        return self.write(self.random.choice(grammar.ATOMS[kind]), scope)

    def expression(self, kind: str, scope: Scope) -> str:
        inner = replace(scope, depth=scope.depth - 1)
        if self.chance(scope.depth * 0.27):
            for _ in range(ATTEMPTS):
                try:
                    form = self.pick(grammar.EXPRESSIONS[kind])
                    return self.write(form, inner)
                except Unavailable:
                    pass
        return self.atom(kind, scope)

    def stored(self, kind: str, scope: Scope) -> str:
        """An expression that cannot grow by being fed its own result."""
        if kind not in grammar.STORED:
            return self.expression(kind, scope)
        if scope.depth <= 0 or self.chance(0.3):
            return self.atom(kind, scope)
        return self.write(grammar.STORED[kind], scope)

    def statement(self, scope: Scope) -> tuple[str, Scope]:
        forms, _ = self.random.choices(grammar.STATEMENTS,
                                       self.group_weights)[0]
        for _ in range(ATTEMPTS):
            try:
                return self.expand(self.pick(forms), scope)
            except Unavailable:
                pass
        return self.expand("`var:num` = (`var:num` + `num`) % 1009", scope)

    def statements(self, scope: Scope, count: int, result: str = "") -> str:
        lines = []
        for _ in range(count):
            code, scope = self.statement(scope)
            lines.append(code)
        if result:
            # A number folds in a local, so that less of the code is dead.
            numbers = [v.name for v in scope.locals if v.kind == "num"]
            if result == "num" and numbers:
                form = f"({numbers[-1]} + `num`) % 1009"
                lines.append(self.write(form, scope))
            else:
                lines.append(self.stored(result, scope))
        return "\n".join(lines)

    def nested(self, scope: Scope, result: str = "") -> str:
        require(scope.nesting > 0)
        inner = replace(scope, nesting=scope.nesting - 1,
                        depth=min(scope.depth + 1, 2))
        count = self.random.randint(0 if result else 1, 2)
        return self.statements(inner, count, result)

    def hole_body(self, scope: Scope) -> str:
        return self.nested(scope)

    def hole_loop(self, scope: Scope) -> str:
        require(scope.budget >= LOOP_COST)
        return self.nested(replace(scope, budget=scope.budget // LOOP_COST,
                                   breaks="num", nexts="num"))

    def hole_any(self, scope: Scope) -> str:
        return self.expression(self.random.choice(SHOWN_KINDS), scope)

    def hole_collect(self, scope: Scope) -> str:
        return self.write(self.pick(grammar.COLLECTIONS), scope)

    # Variables.

    def visible(self, scope: Scope, kind: str) -> list[Variable]:
        """Lists the variables of a kind; the likelier ones more than once."""
        everything = (GLOBALS + scope.members * 2 + scope.locals * 4
                      + scope.locals[-3:] * 4)
        return [v for v in everything if v.kind == kind]

    def hole_var(self, scope: Scope, kind: str) -> str:
        names = [v.name for v in self.visible(scope, kind) if v.writable]
        require(names)
        return self.random.choice(names)

    def hole_held(self, scope: Scope, kind: str) -> str:
        variables = self.visible(scope, kind)
        require(variables and (kind != "fiber"
                               or scope.budget > CLOSURE_BUDGET))
        return self.random.choice(variables).name

    def hole_local(self, scope: Scope, kind: str) -> str:
        names = [v.name for v in scope.locals if v.kind == kind]
        require(names)
        return self.random.choice(names)

    def hole_assignable(self, scope: Scope, kind: str) -> str:
        writable = tuple(v for v in scope.locals if v.writable)
        return self.hole_local(replace(scope, locals=writable), kind)

    def hole_new(self, _: Scope, kind: str) -> str:
        return self.fresh(kind).name

    def hole_temp(self, _: Scope) -> str:
        return self.fresh("temp").name

    # Time: things go wrong in the second half of a scene's loop.

    def hole_tick(self, scope: Scope) -> str:
        return scope.tick

    def hole_moment(self, _: Scope) -> str:
        return str(self.random.randrange(self.rounds // 2, self.rounds))

    def hole_now(self, scope: Scope) -> str:
        return self.write("`tick` == `moment`", scope)

    def hole_late(self, scope: Scope) -> str:
        form = self.random.choice(["(`now`)", "(`tick` >= `moment`)"])
        return self.write(form, scope)

    # Jumps.

    def jump(self, keyword: str, kind: str, scope: Scope) -> str:
        require(kind)
        return f"{keyword}({self.stored(kind, scope)})"

    def hole_break(self, scope: Scope) -> str:
        return self.jump("break", scope.breaks, scope)

    def hole_next(self, scope: Scope) -> str:
        return self.jump("next", scope.nexts, scope)

    def hole_return(self, scope: Scope) -> str:
        return self.jump("return", scope.returns, scope)

    def hole_yield(self, scope: Scope) -> str:
        require(scope.yields)
        return self.write(f"{scope.yields}(`Num`)", scope)

    def hole_pause(self, scope: Scope) -> str:
        require(scope.in_fiber)
        way = self.random.choice(["pause", "Fiber.yield"])
        return self.write(f"{way}(`Num`)", scope)

    # Blocks.

    def hole_once(self, scope: Scope, kinds: str, result: str,
                  breaks: str) -> str:
        parameters = [self.fresh(kind) for kind in kinds.split(",") if kind]
        inner = replace(scope.declare(*parameters), breaks=breaks,
                        nexts=result or "num")
        names = ", ".join(parameter.name for parameter in parameters)
        return f"{{ |{names}|\n  {indent(self.nested(inner, result))}\n}}"

    def hole_each(self, scope: Scope, kinds: str, result: str,
                  breaks: str) -> str:
        require(scope.budget >= LOOP_COST)
        return self.hole_once(replace(scope, budget=scope.budget // LOOP_COST),
                              kinds, result, breaks)

    def hole_inside(self, scope: Scope) -> str:
        inner = replace(scope, members=SELF, overrides=None)
        return self.hole_once(inner, "", "num", "num")

    def hole_closure(self, scope: Scope, sort: str) -> str:
        """A block that may outlive its method."""
        returns = {"proc": scope.returns, "lambda": "num", "fiber": ""}[sort]
        inner = replace(scope, budget=min(scope.budget, CLOSURE_BUDGET),
                        returns=returns, yields="", overrides=None,
                        in_fiber=sort == "fiber", may_redefine=False)
        if sort != "fiber":
            return self.hole_once(inner, "num", "num", "")
        form = ("{ |sent|\n  9.times do\n    `body`\n    sent = `pause`\n"
                "    `body`\n  end\n}")
        inner = replace(inner, breaks="", nexts="")
        return self.write(form, inner.declare(Variable("sent", "num")))

    def hole_callee(self, scope: Scope, kind: str) -> str:
        require(scope.budget > CLOSURE_BUDGET)
        return self.expression(kind, scope)

    # Calls.

    def arguments(self, callee: Signature, scope: Scope) -> list[str]:
        words = [self.stored(kind, scope) for kind in callee.required]
        extra = self.random.randint(0, callee.optional + 2 * callee.rest)
        words += [self.stored("num", scope)
                  for _ in range(extra + callee.post)]
        if callee.rest and self.chance(0.3):
            words.append(self.write("*`List`", scope))
        elif self.chance(0.05):
            words.append(self.write("*(`now` ? [1] : [])", scope))
        names = [name for name in callee.keywords
                 if name == "need" or self.chance(0.5)]
        self.random.shuffle(names)
        pairs = [f"{name}: {self.stored('num', scope)}" for name in names]
        if pairs and self.chance(0.2):
            return [*words, f"**{{ {', '.join(pairs)} }}"]
        return words + pairs

    def hole_call(self, scope: Scope, result: str) -> str:
        callees = [callee for callee in self.signatures
                   if callee.budget < scope.budget
                   and result in ("", callee.result)
                   and (callee.on_objects or scope.members == MAIN_IVARS)]
        require(callees)
        callee = self.random.choice(callees)
        block = ""
        if callee.block == "keep":
            block = " " + self.hole_closure(scope, "proc")
        elif callee.block:
            block = " " + self.hole_each(scope, "num", "num", callee.result)
        receiver = self.write("`obj`.", scope) if callee.on_objects else ""
        name, words = callee.name, self.arguments(callee, scope)
        if self.chance(0.1):
            name, words = "send", [f":{name}", *words]
        return f"{receiver}{name}({', '.join(words)}){block}"

    def hole_host(self, _: Scope) -> str:
        require(self.is_hosted)
        return "Host"

    def hole_name(self, _: Scope) -> str:
        return self.any_signature(True).name

    def hole_super(self, scope: Scope, result: str) -> str:
        callee = scope.overrides
        if not callee or callee.result != result:
            raise Unavailable
        if self.chance(0.5):
            return "(super)"
        return f"super({', '.join(self.arguments(callee, scope))})"

    # Definitions.

    def parameters(self, signature: Signature,
                   scope: Scope) -> tuple[str, Scope]:
        words = []

        def add(form: str, variable: Variable) -> None:
            nonlocal scope
            plain = replace(scope, depth=1, nesting=0)
            words.append(self.write(form.format(variable.name), plain))
            scope = scope.declare(variable)

        for kind in signature.required:
            add("{}", self.fresh(kind))
        for _ in range(signature.optional):
            add("{} = `Num`", self.fresh("num"))
        if signature.rest:
            add("*{}", self.fresh("list"))
        if signature.post:
            add("{}", self.fresh("num"))
        for name in signature.keywords:
            form = {"need": "{}:", "more": "**{}"}.get(name, "{}: `digit`")
            add(form, Variable(name, "table" if name == "more" else "num"))
        if signature.block in ("call", "keep"):
            words.append("&block")
        return ", ".join(words), scope

    def definition(self, signature: Signature, scope: Scope,
                   overrides: bool = False) -> str:
        """Writes a `def`, for the `self` that the scope describes."""
        parameters, scope = self.parameters(
            signature, replace(scope, budget=signature.budget))
        yields = {"yield": "yield", "call": "block.call"}
        scope = replace(scope, returns=signature.result, depth=2,
                        yields=yields.get(signature.block, ""),
                        overrides=signature if overrides else None)
        lines = []
        if signature.block == "keep":
            lines.append(self.write("$proc = block if `cond`", scope))
        elif signature.block:
            code, scope = self.expand("`new:num` = `yield`", scope)
            lines.append(code)
        if overrides and self.chance(0.6):
            kind = signature.result
            code, scope = self.expand(f"`new:{kind}` = `super:{kind}`", scope)
            lines.append(code)
        count = self.random.randint(0, 3 if scope.may_redefine else 1)
        lines.append(self.statements(scope, count, signature.result))
        body = indent("\n".join(lines))
        return f"def {signature.name}({parameters})\n  {body}\nend"

    def any_signature(self, on_objects: bool) -> Signature:
        return self.random.choice([signature for signature in self.signatures
                                   if signature.on_objects == on_objects])

    def hole_redefinition(self, scope: Scope) -> str:
        require(scope.may_redefine)
        return self.write(self.pick(grammar.REDEFINITIONS), scope)

    def hole_method(self, _: Scope) -> str:
        scope = Scope(0, members=SELF, may_redefine=False)
        return self.definition(self.any_signature(True), scope, True)

    def hole_function(self, scope: Scope) -> str:
        require(scope.members == MAIN_IVARS)
        return self.definition(self.any_signature(False),
                               Scope(0, may_redefine=False))

    def hole_define_method(self, scope: Scope) -> str:
        signature = self.any_signature(True)
        require(not signature.block and not signature.keywords)
        inner = Scope(signature.budget, scope.locals, SELF, may_redefine=False)
        parameters, inner = self.parameters(signature, inner)
        body = indent(self.nested(inner, signature.result))
        return (f"define_method(:{signature.name}) {{ |{parameters}|\n"
                f"  {body}\n}}")
