"""Runs mini programs, interpreted and compiled, and checks what they do.

  check.py cases SCRATCH PATH...
  check.py random SCRATCH FIRST_SEED COUNT [MODES_EACH]

A case prints its .out file, or fails if its first line says "status N: TEXT".
It runs under GC stress, except in large/, where that line may say "Run with
NAME=VALUE". Every compiled mode must do exactly what the interpreter does.
To save time, random programs may each take only the next few modes in turn.
test/lit.cfg.py sets the variables that choose another target.
"""

import os
import re
import resource
import shutil
import subprocess
import sys
from itertools import cycle, islice, product
from pathlib import Path

from generator import generate

TARGET = os.environ.get("HOLDFAST_TARGET", f"{os.uname().machine}-linux-gnu")
EMULATOR = os.environ.get("HOLDFAST_EMULATOR", "").split()
# The forms become one before anything depends on the target.
FORMS = ["ssa"] if EMULATOR else ["ssa", "gcroot", "statepoint"]
MODES = list(product(
    ["-O0", "-O2"],
    [f"--roots={form}" for form in FORMS],
    ["--gc=shadow", "--gc=statepoint", "--gc=llvm-shadow-stack"]))
# Under stress, each poll collects.
MODES += [("--polls", "--gc=shadow"), ("--polls", "--gc=statepoint")]
LINKER = [f"{TARGET}-g++"] if EMULATOR else ["c++", "-fuse-ld=lld"]
STRESS = {"MINI_GC_STRESS": "1"}
# Starting the tools takes longer than compiling, so programs share a file.
PROGRAMS_PER_FILE = 10
# The stacks take their size from this, and endless recursion fills them.
ADDRESS_SPACE = 1 << 30
LIB = Path(shutil.which("mini")).parent.parent / "lib"
RUNTIME = Path(os.environ.get("HOLDFAST_RUNTIMES", LIB)) / "gc_runtime.o"


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, timeout=600,
                          **options)
    return done.returncode, done.stdout, done.stderr


def link_and_run(code, settings):
    executable = code.with_suffix("")
    subprocess.run([*LINKER, code, RUNTIME, "-o", executable], check=True)
    return run(*EMULATOR, executable, env=settings,
               preexec_fn=lambda: resource.setrlimit(
                   resource.RLIMIT_AS, (ADDRESS_SPACE, ADDRESS_SPACE)))


def get_compiled_outcome(interpreted):
    """A compiled program also exits with its result, if that is an integer."""
    status, output, errors = interpreted
    if status == 0 and re.fullmatch(r"-?\d+", last := output.split("\n")[-2]):
        status = int(last) % 256
    return status, output, errors


def check_modes(source, interpreted, scratch, settings, modes=MODES):
    expected = get_compiled_outcome(interpreted)
    code = scratch / "program.o"
    seen = set()
    for mode in modes:
        outcome = run("mini", "compile", f"--target={TARGET}", *mode, source,
                      "-o", code)
        if outcome[0] == 0:
            if code.read_bytes() in seen:
                continue
            seen.add(code.read_bytes())
            outcome = link_and_run(code, settings)
        if outcome != expected:
            sys.exit(f"{source} with {' '.join(mode)} gives\n  {outcome}\n"
                     f"but the interpreter gives\n  {expected}")


def check_case(source, scratch):
    header = source.read_text().partition("\n")[0]
    interpreted = status, output, errors = run("mini", "run", source)
    settings, modes = STRESS, MODES
    if source.parent.name == "large":
        settings = dict(re.findall(r"Run with (\w+)=(\w+)", header))
    if source.parent.name == "fail":
        # A collection at each call would make endless recursion take hours.
        modes = [mode for mode in modes if "--polls" not in mode]
    if EMULATOR and source.parent.name != "run":
        # These take long, and longest without inline allocation.
        modes = [mode for mode in modes if "-O0" not in mode]
    if failure := re.match(r"; status (\d+): (.*)", header):
        right = status == int(failure[1]) and failure[2] in errors
    else:
        right = interpreted == (0, source.with_suffix(".out").read_text(), "")
    if not right:
        sys.exit(f"{source} in the interpreter gives\n  {interpreted}")
    check_modes(source, interpreted, scratch, settings, modes)


def check_random(seeds, scratch, modes):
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
    check_modes(source, interpreted, scratch, STRESS, modes)
    source.unlink()


def check_seeds(scratch, first, count, modes_each=len(MODES)):
    seeds = range(first, first + count)
    turns = cycle(MODES)
    for start in range(0, count, PROGRAMS_PER_FILE):
        check_random(seeds[start:start + PROGRAMS_PER_FILE], scratch,
                     list(islice(turns, modes_each)))
    print(f"{count} programs agree")


def main(kind, scratch, *arguments):
    scratch = Path(scratch)
    scratch.mkdir(parents=True, exist_ok=True)
    if kind == "random":
        check_seeds(scratch, *map(int, arguments))
    else:
        for source in arguments:
            check_case(Path(source), scratch)


if __name__ == "__main__":
    main(*sys.argv[1:])
