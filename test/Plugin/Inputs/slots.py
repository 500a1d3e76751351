"""Runs random programs in plain gcroot form, under GC stress.

  slots.py FOLDER FIRST_SEED COUNT

Every pointer is a plain `ptr`, reloaded from its slot for each use. Branches
often do the same to different slots, which tempts the optimiser to merge them.
Each program must print what it prints without the plugin, never collected.
"""

import random
import sys

from modes import LOWERINGS, Workshop

SLOTS = ["%a", "%b", "%c", "%d"]


class Function:
    """Takes two objects and returns one. It may call those defined earlier."""

    def __init__(self, number: int, callees: list[str]) -> None:
        self.random = random.Random(number)
        self.name = f"@f{number}"
        self.callees = callees
        self.lines: list[str] = []

    def value(self, text: str) -> str:
        self.lines.append(f"%t{len(self.lines)} = {text}")
        return f"%t{len(self.lines) - 1}"

    def load(self, slots: list[str]) -> str:
        return self.value(f"load ptr, ptr {slots.pop()}")

    def act(self, action: int, slots: list[str]) -> None:
        if action == 0:
            new = self.value(f"call ptr @allocate_plain(i64 {len(slots)})")
            field = self.value(f"getelementptr i8, ptr {new}, i64 8")
            self.lines.append(f"store ptr {self.load(slots)}, ptr {field}")
        elif action == 1:
            old = self.load(slots)
            field = self.value(f"getelementptr i8, ptr {old}, i64 8")
            child = self.value(f"load ptr, ptr {field}")
            none = self.value(f"icmp eq ptr {child}, null")
            new = self.value(f"select i1 {none}, ptr {old}, ptr {child}")
        elif action == 2 and self.callees:
            new = self.value(
                f"call CC ptr {self.callees[len(slots) % len(self.callees)]}"
                f"(ptr %state, ptr {self.load(slots)}, ptr {self.load(slots)})"
            )
        elif action == 3:
            number = self.random.randint(1, 99)
            new = self.value(f"call ptr @allocate_plain(i64 {number})")
        else:
            self.lines.append("call void @collect()")
            new = self.load(slots)
            self.lines.append(f"call void @print_plain(ptr {new})")
        self.lines.append(f"store ptr {new}, ptr {slots.pop()}")

    def branch(self) -> None:
        label = f"at{len(self.lines)}"
        coin = self.value(f"call i64 @opaque(i64 {self.random.randint(0, 1)})")
        test = self.value(f"trunc i64 {coin} to i1")
        self.lines.append(f"br i1 {test}, label %{label}a, label %{label}b")
        actions = self.random.choices(range(6), k=self.random.randint(1, 3))
        for side in "ab":
            self.lines.append(f"{label}{side}:")
            slots = self.random.choices(SLOTS, k=10)
            for action in actions:
                self.act(action, slots)
            self.lines.append(f"br label %{label}")
        self.lines.append(f"{label}:")

    def text(self) -> str:
        self.lines += [f"{slot} = alloca ptr" for slot in SLOTS]
        for slot, first in zip(SLOTS, ["%x", "%y"] * 2):
            self.lines.append(f"call void @llvm.gcroot(ptr {slot}, ptr null)")
            self.lines.append(f"store ptr {first}, ptr {slot}")
        for _ in range(self.random.randint(1, 4)):
            self.branch()
        result = self.load([self.random.choice(SLOTS)])
        return "\n".join([
            f'define CC ptr {self.name}(ptr "holdfast-state" %state, '
            "ptr %x, ptr %y) GC {", *self.lines, f"ret ptr {result}", "}\n"])


def write_module(seeds: range) -> str:
    functions: list[Function] = []
    for seed in seeds:
        # Calls nest at most three deep.
        earlier = functions[len(functions) // 3 * 3:]
        functions.append(Function(seed, [each.name for each in earlier]))
    calls = "".join(
        f"%new{i} = call ptr @allocate_plain(i64 {i})\n"
        f"%got{i} = call CC ptr {each.name}"
        f"(ptr %state, ptr %new{i}, ptr %new{i})\n"
        f"call void @print_plain(ptr %got{i})\n"
        for i, each in enumerate(functions))
    return "".join(each.text() for each in functions) + f"""
define void @run(ptr "holdfast-state" %state) GC {{
{calls}ret void
}}
define i32 @main() {{
%state = call ptr @get_state()
call void @run(ptr %state)
ret i32 0
}}
"""


def main(folder: str, first: str, count: str) -> None:
    workshop = Workshop(folder)
    text = write_module(range(int(first), int(first) + int(count)))
    expected = workshop.run_without_plugin(text)
    assert workshop.rerun_without_plugin(heap="moving") != expected
    for lowering in LOWERINGS:
        for level in [None, "O2"]:
            lowered = workshop.lower(lowering.fill_in(text), level)
            program = workshop.build(lowered, level)
            if workshop.execute(program, lowering) != expected:
                sys.exit(f"{lowering.name} at {level} differs: see {folder}")


if __name__ == "__main__":
    main(*sys.argv[1:])
