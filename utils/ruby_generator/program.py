"""Arranges a program: the prelude, methods, functions, and then scenes.

A scene is a hot loop over some variables. Its first rounds are regular; in
the later ones types change, objects escape and methods are redefined.
"""

import re
from dataclasses import replace
from pathlib import Path

from . import grammar
from .scope import IVARS, SELF, Scope, Signature, Variable
from .writer import SHOWN_KINDS, Writer, indent

METHOD_BUDGETS = (1, 4, 8)
FUNCTION_BUDGETS = (5, 16, 32)
SCENE_BUDGET = 64

# The name that a paragraph of extras.rb defines.
DEFINED = re.compile(r"(?:class |def |alias_method, :)(\w+)")

# Shape defines every method, and these override some.
OVERRIDERS = {"class Base": IVARS, "class Sub": IVARS, "class Other": IVARS,
              "class Record": SELF, "module Late": SELF}


def signature(writer: Writer, on_objects: bool, budget: int) -> Signature:
    choose = writer.random.choice
    kinds = ["num"] * 5 + ["obj", "obj", "float", "str", "list", "proc"]
    rest = writer.chance(0.2)
    keywords = tuple(name for name in ("need", "by", "more")
                     if writer.chance(0.6))
    return Signature(
        name=f"{'m' if on_objects else 'f'}{budget}",
        on_objects=on_objects, budget=budget, result=choose(kinds),
        required=tuple(choose(kinds) for _ in range(choose([0, 1, 1, 2, 3]))),
        optional=choose([0, 0, 0, 1, 2]), rest=rest,
        post=rest and writer.chance(0.3),
        keywords=keywords if writer.chance(0.25) else (),
        block=choose(["", "", "", "", "yield", "yield", "call", "keep"]))


def read_part(name: str) -> str:
    return Path(__file__).with_name(name).read_text().rstrip()


def definitions(writer: Writer) -> dict[str, list[str]]:
    """Gives, for each name, the code that defines it."""
    methods = [signature(writer, True, budget) for budget in METHOD_BUDGETS]
    functions = [signature(writer, False, b) for b in FUNCTION_BUDGETS]
    writer.signatures = methods + functions

    def reopen(head: str, method: Signature, members: tuple[Variable, ...],
               overrides: bool) -> str:
        code = writer.definition(method, Scope(0, members=members), overrides)
        return indent(f"{head}\n{code}") + "\nend"

    parts = {DEFINED.findall(extra)[0]: [extra]
             for extra in read_part("extras.rb").split("\n\n")}
    for method in methods:
        parts[method.name] = [reopen("module Shape", method, SELF, False)] + [
            reopen(head, method, members, True)
            for head, members in OVERRIDERS.items() if writer.chance(0.3)]
    for function in functions:
        parts[function.name] = [writer.definition(function, Scope(0))]
    return parts


def needed(available: dict[str, list[str]], users: list[str]) -> list[str]:
    """Leaves out what nothing names, which would only take time to compile."""
    names: set[str] = set()
    while users:
        found = set(re.findall(r"\w+", "\n".join(users))) & available.keys()
        users = [code for name in found - names for code in available[name]]
        names |= found
    return [code for name in available if name in names
            for code in available[name]]


def scene(writer: Writer, name: str) -> str:
    kinds = ["num", "num", "obj"] + [
        kind for kind in ("wide", "float", "str", "list", "table", "obj",
                          "proc", "fiber") if writer.chance(0.5)]
    scope = Scope(SCENE_BUDGET, may_redefine=False)
    lines = []
    for kind in kinds:
        variable = writer.fresh(kind)
        # Numbers start as literals, so that a scene seldom fails at once.
        depth = 3 if kind in ("proc", "fiber") else 0
        start = replace(scope, depth=depth)
        value = (writer.expression(kind, start) if depth else writer.write(
            writer.random.choice(grammar.ATOMS[kind]), start))
        lines.append(f"{variable.name} = {value}")
        scope = scope.declare(variable)
    shown = ", ".join(v.name for v in scope.locals if v.kind in SHOWN_KINDS)

    inner = replace(scope.declare(Variable("i", "num", False)), tick="i",
                    nesting=3, may_redefine=True)
    body = ["$round = i"]
    for _ in range(writer.random.randint(1, 3)):
        code = writer.statements(inner, writer.random.randint(1, 3))
        if writer.chance(0.8):
            code = (f"begin\n  {indent(code)}\nrescue => error\n"
                    "  note(error)\nend")
        body.append(code)
    if writer.chance(0.4):
        body.append(f"note({shown})")
    lines.append(writer.random.choice(grammar.DRIVERS).format(
        rounds=writer.rounds, body=indent("\n".join(body))))

    return (indent("\n".join([f"def {name}", *lines]))
            + f"\nensure\n  note({shown})\nend")


def generate(seed: int, scenes: int, may_use_host: bool) -> str:
    writer = Writer(seed)
    writer.is_hosted &= may_use_host
    available = definitions(writer)
    names = [f"scene{number}" for number in range(scenes)]
    bodies = [scene(writer, name) for name in names]
    parts = [f"# generate-ruby {seed} --scenes={scenes}"
             + ("\n# Needs the C host." if writer.is_hosted else ""),
             read_part("prelude.rb"), *needed(available, bodies), *bodies]
    for name in names:
        parts.append(f"reset\nbegin\n  {name}\nrescue => error\n"
                     "  note(error)\n  trace(error.backtrace)\nend\n"
                     "note($spy, $num, $str, $list, $obj, $table, @num, @obj)"
                     "\nnote(($proc.call(1) rescue :failed))")
    if writer.chance(0.1):
        parts.append("descend(2) { raise Mishap, show($list) }")
    return "\n\n".join(parts) + "\n"
