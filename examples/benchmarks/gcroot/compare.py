#!/usr/bin/env python3
"""Times the programs in this folder, changing only their strategy's name.

Runs are interleaved, and must all print the same. A time is the least CPU time
of the runs. The result is a Markdown table.
"""

import argparse
import resource
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[2]
BASELINE = "shadow-stack"
STRATEGIES = ["holdfast-shadow", "holdfast-statepoint"]


def build(source: Path, strategy: str, lib: Path, folder: str) -> Path:
    program = Path(folder, f"{source.stem}-{strategy}")
    code = program.with_suffix(".ll")
    code.write_text(source.read_text().replace(BASELINE, strategy))
    command = ["clang-22", "-O2", "-Wno-override-module", str(code),
               f"-I{ROOT}/runtime/include", f"{HERE}/runtime.c"]
    if strategy != BASELINE:
        command += ["-DHOLDFAST", f"-fpass-plugin={lib}/Holdfast.so",
                    f"{lib}/libholdfast_roots.a"]
    subprocess.run([*command, "-o", program], check=True)
    return program


def measure(program: Path, size: int) -> tuple[float, bytes]:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    output = subprocess.check_output([program, str(size)])
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return (after.ru_utime + after.ru_stime
            - before.ru_utime - before.ru_stime), output


def print_row(*cells: str) -> None:
    print("|", " | ".join(cells), "|", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=ROOT / "build")
    parser.add_argument("--runs", type=int, default=9)
    parser.add_argument("--size", type=int, default=20)
    arguments = parser.parse_args()
    if arguments.runs < 1 or arguments.size < 1:
        parser.error("--runs and --size must be at least 1")

    print_row("Program", f"Time with {BASELINE} (s)",
              *(f"Speed-up with {name}" for name in STRATEGIES))
    print_row("---", "--:", *("--:" for _ in STRATEGIES))
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        for source in sorted(HERE.glob("*.ll")):
            programs = [build(source, name, arguments.build / "lib", folder)
                        for name in [BASELINE, *STRATEGIES]]
            rounds = [[measure(each, arguments.size) for each in programs]
                      for _ in range(arguments.runs)]
            if len({output for runs in rounds for _, output in runs}) != 1:
                sys.exit(f"{source}: the strategies disagree")
            baseline, *others = (min(runs)[0] for runs in zip(*rounds))
            rows.append([baseline, *(baseline / time for time in others)])
            print_row(source.stem, *(f"{cell:.2f}" for cell in rows[-1]))
    print_row("**Geometric mean**", *(
        f"**{statistics.geometric_mean(cells):.2f}**" for cells in zip(*rows)))


if __name__ == "__main__":
    main()
