"""What the code at one point of a generated program may use."""

from dataclasses import dataclass, replace

CLOSURE_BUDGET = 4


@dataclass(frozen=True)
class Variable:
    name: str
    kind: str
    writable: bool = True


GLOBALS = tuple(Variable(f"${kind}", kind)
                for kind in ("num", "str", "list", "obj", "table", "proc"))
MAIN_IVARS = tuple(Variable(f"@{kind}", kind)
                   for kind in ("num", "str", "list", "obj"))
SELF = (Variable("self", "obj", False), Variable("self.a", "num"),
        Variable("self.b", "num"))
IVARS = (SELF[0], Variable("@a", "num"), Variable("@b", "num"))


@dataclass(frozen=True)
class Signature:
    """What every definition of one method name has in common."""

    name: str
    on_objects: bool
    budget: int
    result: str
    required: tuple[str, ...]
    optional: int
    rest: bool
    post: bool
    keywords: tuple[str, ...]  # "need" has no default; "more" is **more.
    block: str  # "yield", "call" or "keep"; empty if it takes none.


@dataclass(frozen=True)
class Scope:
    """Code may call only what has a smaller budget than its own, and a loop
    divides the budget. So there is no recursion, and the work is bounded.
    """

    budget: int
    locals: tuple[Variable, ...] = ()
    members: tuple[Variable, ...] = MAIN_IVARS
    depth: int = 3  # How much deeper expressions may nest.
    nesting: int = 2  # The same, for statements.
    tick: str = "$round"  # The round that the scene's loop is in.
    # The kinds that each jump carries; empty where it may not be used.
    breaks: str = ""
    nexts: str = ""
    returns: str = ""
    yields: str = ""  # The way to call the method's block.
    overrides: Signature | None = None
    in_fiber: bool = False
    may_redefine: bool = True

    def declare(self, *variables: Variable) -> "Scope":
        return replace(self, locals=self.locals + variables)
