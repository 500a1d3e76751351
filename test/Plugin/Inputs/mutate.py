"""Deletes each root store and reload of random programs, one at a time.

The verifier must refuse a mutant, or else the mutant must run correctly under
GC stress. It may accept few, since few roots are placed without need.
"""

import argparse
import re
import subprocess
import sys

import generate
from modes import LOWERINGS, OPT, Workshop

RELOAD = re.compile(r" *((%[\w.]+?)\.(?:reload|relocated)\d*) = ")
SPILLED = re.compile(r"(?<=, ptr addrspace\(1\) )%[\w.]+")
MOST_ACCEPTED = 0.2


def find_mutants(function):
    """A reload gives way to the value as it was, and a spill to null."""
    lines = function.splitlines(keepends=True)
    for index, line in enumerate(lines):
        before, after = "".join(lines[:index]), "".join(lines[index + 1:])
        if reload := RELOAD.match(line):
            if re.search(re.escape(reload[2]) + r"(?![\w.])", function):
                uses = re.escape(reload[1]) + r"(?![\w.])"
                yield re.sub(uses, reload[2], before + after)
        elif "!holdfast.root" in line and " = " not in line:
            yield before + after
        elif "@holdfast.arena.push" in line:
            for value in SPILLED.finditer(line):
                without = line[:value.start()] + "null" + line[value.end():]
                yield before + without + after


def check(workshop, lowering, seeds):
    functions = [generate.Function(seed) for seed in seeds]
    source = generate.module(functions)
    expected = workshop.run_without_plugin(source)
    lowered = workshop.lower(
        lowering.fill_in(source), None, "function(mem2reg)"
    )

    mutants = {}
    for function, result in zip(functions, expected):
        text = re.search(
            rf"define [^\n]*@{function.name}\(.*?\n}}\n", lowered, re.S
        )
        for mutant in find_mutants(text[0]):
            name = f"mutant{len(mutants)}"
            mutants[name] = (
                re.sub(f"@{function.name}\\b", "@" + name, mutant),
                result,
            )

    def add(names):
        return lowered + "".join(mutants[name][0] for name in names)

    verdict = subprocess.run(
        [*OPT, "-passes=holdfast-verify", "-disable-output"],
        input=add(mutants),
        capture_output=True,
        text=True,
    )
    refused = set(re.findall(r"in function '(\w+)'", verdict.stderr))
    assert refused, verdict.stderr
    accepted = [name for name in mutants if name not in refused]
    print(f"{lowering.name}: {len(refused)} of {len(mutants)} mutants refused")

    # Each run takes the place of the original programs in main's table.
    for start in range(0, len(accepted), len(functions)):
        names = accepted[start:start + len(functions)]
        names += names[-1:] * (len(functions) - len(names))
        table = ", ".join(f"ptr @{name}" for name in names)
        text = re.sub(
            r"(@programs = .*\] )\[.*\]", rf"\1[{table}]", add(set(names))
        )
        actual = workshop.execute(workshop.build(text, None), lowering)
        if actual != [mutants[name][1] for name in names]:
            sys.exit(f"one of {names} was accepted, but printed {actual}")
    if len(accepted) > MOST_ACCEPTED * len(mutants):
        sys.exit("too many mutants were accepted")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", help="where to build")
    parser.add_argument(
        "--seed", type=int, default=0, help="the first program"
    )
    parser.add_argument("--count", type=int, default=10)
    arguments = parser.parse_args()

    workshop = Workshop(arguments.folder)
    for lowering in LOWERINGS:
        # Here nearly every read of a value is a reload, needed or not.
        if lowering.name != "fixed-homes":
            check(
                workshop,
                lowering,
                range(arguments.seed, arguments.seed + arguments.count),
            )


if __name__ == "__main__":
    main()
