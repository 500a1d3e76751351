"""Runs a test's cases in each lowering, optimised and not, under GC stress.

A case is a function that takes the state, below a line `; PRINTS: 1 2 3`. Each
must also go wrong when no roots are placed, unless the line says
`; PRINTS-ANYWAY:`.
"""

import argparse
import re
import sys
from pathlib import Path

from modes import LEVELS, LOWERINGS, Workshop

CASE = re.compile(r"; PRINTS(-ANYWAY)?: (.*)\ndefine [^@]*(@[\w.]+)")


def runner(names):
    """A main that runs the case whose number is its argument."""
    table = ", ".join(f"ptr {name}" for name in names)
    return f"""
@cases = constant [{len(names)} x ptr] [{table}]
declare i64 @atol(ptr)

define internal void @run(ptr "holdfast-state" %state, ptr %case) GC {{
  call CC void %case(ptr %state)
  ret void
}}

define i32 @main(i32 %count, ptr %arguments) {{
  %second = getelementptr ptr, ptr %arguments, i64 1
  %text = load ptr, ptr %second
  %number = call i64 @atol(ptr %text)
  %place = getelementptr ptr, ptr @cases, i64 %number
  %case = load ptr, ptr %place
  %state = call ptr @get_state()
  call void @run(ptr %state, ptr %case)
  call void @reset()
  ret i32 0
}}
"""


def find_faults(workshop, source, lowering, levels):
    cases = CASE.findall(source)
    assert cases and len(cases) == source.count("; PRINTS")
    text = lowering.fill_in(source + runner([name for _, _, name in cases]))

    for level in [None, *levels]:
        program = workshop.build(workshop.lower(text, level), level)
        for number, (_, expected, name) in enumerate(cases):
            actual = workshop.execute(program, lowering, number)
            if actual != expected.split():
                yield f"{name}, at {level}: printed {actual}"

    if not lowering.has_control:
        return
    unrooted = workshop.transform(text, "holdfast-lower<unsafe-no-roots>")
    program = workshop.build(unrooted, level=None)
    for number, (anyway, expected, name) in enumerate(cases):
        actual = workshop.execute(program, lowering, number)
        if not anyway and actual == expected.split():
            yield f"{name} passes without roots"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("test", type=Path)
    parser.add_argument("folder", help="where to build")
    parser.add_argument("--only", metavar="LOWERING")
    parser.add_argument("--moving", action="store_true", help="not the arena")
    parser.add_argument("--every-level", action="store_true")
    arguments = parser.parse_args()

    workshop = Workshop(arguments.folder)
    source = arguments.test.read_text()
    levels = LEVELS if arguments.every_level else ["O2"]
    faults = [
        f"{lowering.name}: {fault}"
        for lowering in LOWERINGS
        if arguments.only in [None, lowering.name]
        if not arguments.moving or lowering.heap == "moving"
        for fault in find_faults(workshop, source, lowering, levels)
    ]
    sys.exit("\n".join(faults) or 0)


if __name__ == "__main__":
    main()
