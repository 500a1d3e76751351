"""Makes random mini programs that terminate, from a seed.

Expressions are generated for a type, so a program fails only where a fault is
planted. A type is "int", "bool", "any", ("record", field...), ("list", item)
or ("procedure", result, parameter...).
"""

import random
from collections import namedtuple

Variable = namedtuple("Variable", "name type assignable")

FAULTS = [
    "(+ 1 {any})", "(< {any} 1)", "(record-ref {any} {int})", "({any} {int})",
    "(record-length {any})", "(record-set! (record 1 2) {int} 0)",
    "(modulo 1 {int})", "(make-record (- (remainder {int} 3)) 0)",
    "(* {int} 1152921504606846975)", "(- -1152921504606846975 {int})",
    "((lambda (a) a) {int} {int})", "(let f ((a {int})) (f))",
    "(letrec ((get (lambda () b)) (a (if {bool} (get) 0)) (b {any})) (get))",
    "(letrec ((a (when {bool} (f 1))) (f (lambda (n) n))) (f a))",
]


def holds_procedure(type):
    return not isinstance(type, str) and (
        type[0] == "procedure" or any(map(holds_procedure, type[1:])))


def form(*items):
    return "(" + " ".join(map(str, items)) + ")"


class Generator:
    def __init__(self, seed, faulty):
        self.random = random.Random(seed)
        self.seed = seed
        self.faulty = faulty
        self.names = 0

    def chance(self, probability):
        return self.random.random() < probability

    def variable(self, type, assignable=True):
        self.names += 1
        return Variable(f"v{self.seed}-{self.names}", type,
                        assignable and self.chance(0.4))

    def types(self, depth, most=3):
        count = self.random.randint(0, 8 if self.chance(0.1) else most)
        return [self.type(depth) for _ in range(count)]

    def type(self, depth=2):
        kind = self.random.choice(
            ["int", "int", "bool", "any"]
            + ["record", "record", "record", "list", "procedure"] * depth)
        if kind == "record":
            return (kind, self.type(depth - 1), *self.types(depth - 1, 2))
        if kind == "list":
            return (kind, self.type(depth - 1))
        if kind == "procedure":
            return (kind, self.type(depth - 1), *self.types(depth - 1, 2))
        return kind

    def program(self):
        count = self.random.randint(1, 4)
        definitions, scope = self.definitions([], count, 14)
        result = self.expr(("record", self.type(), "any"), scope, 30)
        shown = form("record", result, *(v.name for v in scope))
        return "\n".join([*definitions, form("print", shown)])

    def definitions(self, scope, count, size):
        texts = []
        for _ in range(count):
            if self.chance(0.5):
                type = ("procedure", self.type(), *self.types(1))
                value = self.procedure(type, scope, size)
            else:
                type = self.type()
                value = self.expr(type, scope, size // 2)
            new = self.variable(type)
            # A procedure may be defined before what it refers to.
            early = value.startswith("(lambda") and self.chance(0.4)
            texts.insert(0 if early else len(texts),
                         form("define", new.name, value))
            scope = [*scope, new]
        return texts, scope

    def exprs(self, types, scope, size):
        return [self.expr(type, scope, size // len(types)) for type in types]

    def expr(self, type, scope, size):
        if self.faulty and size > 2 and self.chance(0.04):
            holes = {t: self.expr(t, scope, 1) for t in ("any", "int", "bool")}
            return form("begin", self.random.choice(FAULTS).format(**holes),
                        self.expr(type, scope, size - 1))
        if size <= 1:
            return self.use(type, scope, 0) or self.make(type, scope, 0)
        rule = self.random.choice([
            self.use, self.use, self.use, self.make, self.make, self.let,
            self.body, self.choice, self.sequence, self.sequence, self.loop,
            self.recursion, self.walk, self.call])
        return rule(type, scope, size - 1) or self.make(type, scope, size - 1)

    def use(self, type, scope, size):
        """Reaches the type from a variable, through fields and calls."""
        def routes(text, have, calls):
            if have == type or type == "any":
                yield text
            if have[0] == "record":
                for i, field in enumerate(have[1:]):
                    yield from routes(
                        lambda i=i: form("record-ref", text(), i), field,
                        calls)
            if have[0] == "procedure" and calls:
                yield from routes(
                    lambda: form(text(), *self.exprs(have[2:], scope, size)),
                    have[1], calls)

        found = [route for v in scope
                 for route in routes(lambda v=v: v.name, v.type, size > 0)]
        return self.random.choice(found)() if found else None

    def make(self, type, scope, size):
        if type == "int":
            return self.integer(scope, size)
        if type == "bool":
            return self.boolean(scope, size)
        if type == "any":
            if self.chance(0.2) and size > 0:
                return form(self.random.choice(["and", "or"]),
                            *self.exprs(["any", "bool", "any"], scope, size))
            return self.expr(self.type(1), scope, size - 1)
        if type[0] == "procedure":
            return self.procedure(type, scope, size)
        if type[0] == "list":
            if size <= 0 and self.chance(0.5):
                return "nil"
            return form("record", *self.exprs([type[1], type], scope, size))
        if len(set(type[1:])) == 1 and self.chance(0.4):
            return form("make-record", len(type) - 1,
                        self.expr(type[1], scope, size))
        return form("record", *self.exprs(type[1:], scope, size))

    def integer(self, scope, size):
        if size <= 0:
            return str(self.random.randint(-9, 9))
        a, b = self.exprs(["int", "int"], scope, size)
        divide = self.random.choice(["quotient", "remainder", "modulo"])
        return self.random.choice([
            form("remainder", form(self.random.choice("+-*"), a, b), 1009),
            form("modulo", form("-", a, b, 7), 1024),
            form(divide, a, form("+", 1, form("*", 2, b))),
            form(divide, a, self.random.choice([-8, -3, -1, 2, 5])),
        ])

    def boolean(self, scope, size):
        if size <= 0:
            return self.random.choice(["#t", "#f"])
        operators, types = self.random.choice([
            ("= < <= > >= eq?", ["int", "int"]),
            ("and or", ["bool"] * self.random.randint(1, 3)),
            ("not integer? boolean? nil? record? procedure?", ["any"]),
            ("eq?", [("record", self.type(0)), "any"]),
        ])
        return form(self.random.choice(operators.split()),
                    *self.exprs(types, scope, size))

    def procedure(self, type, scope, size):
        if type[0] == "procedure" and type[1] == ("record", *type[2:]) \
                and len(type) == 4:
            return "record"
        parameters = [self.variable(t) for t in type[2:]]
        return form("lambda", form(*(p.name for p in parameters)),
                    self.expr(type[1], scope + parameters, size))

    def call(self, type, scope, size):
        types = self.types(1)
        return form(self.expr(("procedure", type, *types), scope, size // 2),
                    *self.exprs(types, scope, size // 2))

    def let(self, type, scope, size):
        keyword = self.random.choice(["let", "let*", "letrec"])
        bindings, inner = [], scope
        for new in map(self.variable, [self.type(), *self.types(1, 1)]):
            value = self.expr(new.type, scope if keyword == "let" else inner,
                              size // 4)
            bindings.append(form(new.name, value))
            inner = [*inner, new]
        return form(keyword, form(*bindings),
                    self.expr(type, inner, size // 2))

    def body(self, type, scope, size):
        definitions, inner = self.definitions(scope, 2, size // 3)
        return form("let", "()", *definitions,
                    self.expr(type, inner, size // 2))

    def choice(self, type, scope, size):
        if self.chance(0.7):
            return form("if", *self.exprs(["bool", type, type], scope, size))
        a, b, c, d, e = self.exprs(["bool", type, "any", type, type], scope,
                                   size)
        return form("cond", form(a, b), form(c, d), form("else", e))

    def sequence(self, type, scope, size):
        return form("begin", self.effect(scope, size // 2),
                    self.expr(type, scope, size // 2))

    def effect(self, scope, size):
        targets = [(f"set! {v.name}", v.type) for v in scope if v.assignable]
        targets += [(f"record-set! {v.name} {i}", field) for v in scope
                    if v.type[0] == "record"
                    for i, field in enumerate(v.type[1:])]
        if not targets or self.chance(0.25):
            return self.random.choice([
                "(gc)", form("print", self.expr("any", scope, size))])
        target, type = self.random.choice(targets)
        if holds_procedure(type):
            # A procedure that could reach itself might never return.
            scope = [v for v in scope if not holds_procedure(v.type)]
        store = form(target, self.expr(type, scope, size))
        if self.chance(0.8):
            return store
        return form(self.random.choice(["when", "unless"]),
                    self.expr("bool", scope, 2), store)

    def loop(self, type, scope, size):
        """A named let, sometimes around another that calls back to it."""
        name, count = self.variable("").name, self.variable("int", False)
        state = [self.variable(t) for t in [type, *self.types(1, 2)]]
        types = [v.type for v in state]
        inner = [*scope, count, *state]
        again = form(name, form("-", count.name, 1),
                     *self.exprs(types, inner, size // 2))
        if self.chance(0.3):
            again = (f"(let spin ((n 2)) (if (= n 0) {again} "
                     f"(begin {self.effect(inner, 2)} (spin (- n 1)))))")
        starts = self.exprs(types, scope, size // 3)
        return form("let", name,
                    form(form(count.name, self.random.randint(0, 3)),
                         *(form(v.name, e) for v, e in zip(state, starts))),
                    form("if", form("=", count.name, 0), state[0].name, again))

    def recursion(self, type, scope, size):
        """Two procedures that call each other, in tail position or not."""
        pair = [(self.variable("").name, self.types(1, 2)) for _ in range(2)]
        bindings = []
        for (name, types), (other, takes) in zip(pair, reversed(pair)):
            count = self.variable("int", False)
            parameters = [count, *map(self.variable, types)]
            inner = scope + parameters
            again = form(other, form("-", count.name, 1),
                         *self.exprs(takes, inner, size // 6))
            if self.chance(0.5):
                result = self.variable(type)
                again = form("let", form(form(result.name, again)),
                             self.expr(type, [*inner, result], size // 5))
            bindings.append(form(name, form(
                "lambda", form(*(p.name for p in parameters)),
                form("if", form("=", count.name, 0),
                     self.expr(type, inner, size // 6), again))))
        name, types = pair[0]
        return form("letrec", form(*bindings),
                    form(name, self.random.randint(0, 3),
                         *self.exprs(types, scope, size // 6)))

    def walk(self, type, scope, size):
        """Looks at the first item of a list."""
        lists = [v for v in scope if v.type[0] == "list"]
        if not lists:
            return None
        source = self.random.choice(lists)
        item, rest = self.variable(source.type[1]), self.variable(source.type)
        bindings = form(form(item.name, form("record-ref", source.name, 0)),
                        form(rest.name, form("record-ref", source.name, 1)))
        return form("if", form("nil?", source.name),
                    self.expr(type, scope, size // 3),
                    form("let", bindings,
                         self.expr(type, [*scope, item, rest], size // 2)))


def generate(seed, faulty=False):
    """Returns a program. Those of different seeds may be concatenated."""
    return Generator(seed, faulty).program() + "\n"
