"""Runs mini programs, interpreted and compiled, and checks what they do.

  check.py cases SCRATCH [--all-forms] PATH...
  check.py random SCRATCH FIRST_SEED COUNT

A case prints its .out file, under GC stress unless its first line says
"Run with NAME=VALUE". If that line says "status N: TEXT", it fails so instead.
Random programs must do under stress exactly what they do in the interpreter.
"""

import os
import re
import subprocess
import sys
from pathlib import Path

from generator import generate

MODES = [[level, f"--gc={gc}"] for level in ("-O0", "-O2")
         for gc in ("shadow", "statepoint", "llvm-shadow-stack")]
MODES += [[f"--roots={form}", f"--gc={gc}"] for form in ("gcroot", "statepoint")
          for gc in ("shadow", "statepoint")]
STRESS = {"MINI_GC_STRESS": "1"}
# Linking takes longer than compiling, so random programs share a file.
PROGRAMS_PER_FILE = 10


def run(*command, settings={}):
    done = subprocess.run(command, capture_output=True, text=True, timeout=600,
                          env={**os.environ, **settings})
    return done.returncode, done.stdout, done.stderr


def run_compiled(source, mode, scratch, settings):
    executable = scratch / "program"
    outcome = run("mini", "compile", *mode, source, "-o", executable)
    return run(executable, settings=settings) if outcome[0] == 0 else outcome


def get_compiled_outcome(interpreted):
    """A compiled program also exits with its result, if that is an integer."""
    status, output, errors = interpreted
    if status == 0 and re.fullmatch(r"-?\d+", last := output.split("\n")[-2]):
        status = int(last) % 256
    return status, output, errors


def check_modes(source, interpreted, scratch, settings):
    expected = get_compiled_outcome(interpreted)
    for mode in MODES:
        outcome = run_compiled(source, mode, scratch, settings)
        if outcome != expected:
            sys.exit(f"{source} with {' '.join(mode)} gives\n  {outcome}\n"
                     f"but the interpreter gives\n  {expected}")


def check_case(source, scratch):
    header = source.read_text().partition("\n")[0]
    interpreted = status, output, errors = run("mini", "run", source)
    settings = dict(re.findall(r"Run with (\w+)=(\w+)", header)) or STRESS
    if failure := re.match(r"; status (\d+): (.*)", header):
        right = status == int(failure[1]) and failure[2] in errors
    else:
        right = interpreted == (0, source.with_suffix(".out").read_text(), "")
    if not right:
        sys.exit(f"{source} in the interpreter gives\n  {interpreted}")
    check_modes(source, interpreted, scratch, settings)


def check_random(seeds, scratch):
    source = scratch / f"seed-{seeds[0]}.lang"
    source.write_text("".join(generate(seed, faulty=seed == seeds[-1])
                              for seed in seeds))
    interpreted = status, _, errors = run("mini", "run", source)
    if status != 0:
        # Only the last program may fail, or the others would go untested.
        clean = "".join(map(generate, seeds[:-1])).count("\n")
        line = re.match(r".*?:(\d+):\d+: error", errors)
        if status != 70 or not line or int(line[1]) <= clean:
            sys.exit(f"{source} in the interpreter gives\n  {errors}")
    check_modes(source, interpreted, scratch, STRESS)
    source.unlink()


def main(kind, scratch, *arguments):
    scratch = Path(scratch)
    scratch.mkdir(parents=True, exist_ok=True)
    if kind == "cases":
        for source in arguments:
            check_case(Path(source), scratch)
        return
    first, count = map(int, arguments)
    seeds = range(first, first + count)
    for start in range(0, count, PROGRAMS_PER_FILE):
        check_random(seeds[start:start + PROGRAMS_PER_FILE], scratch)
    print(f"{count} programs agree in {len(MODES)} modes")


if __name__ == "__main__":
    main(*sys.argv[1:])
