"""Builds IR in each of the plugin's modes and runs it on heap.c.

opt, llc and clang come from PATH, and $HOLDFAST_BUILD is the build folder.
test/lit.cfg.py sets the variables that choose another target.
"""

import os
import re
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

INPUTS = Path(__file__).parent
LIB = Path(os.environ["HOLDFAST_BUILD"]) / "lib"
TARGET = os.environ.get("HOLDFAST_TARGET", f"{os.uname().machine}-linux-gnu")
RUNTIMES = Path(os.environ.get("HOLDFAST_RUNTIMES", LIB))
EMULATOR = os.environ.get("HOLDFAST_EMULATOR", "").split()
OPT = ["opt", f"-load-pass-plugin={LIB}/Holdfast.so"]
FORMS = ["ssa", "gcroot", "statepoint"]
LEVELS = ["O0", "O1", "O2", "O3", "Os"]
FIXED_HOMES = """
!llvm.module.flags = !{!9000}
!9000 = !{i32 1, !"holdfast.fixed-homes", i32 1}
"""


@dataclass(frozen=True)
class Lowering:
    name: str
    strategy: str
    heap: str = "moving"
    convention: str = ""
    facts: str = ""
    # Without roots, the shadow stack's variants are all alike.
    has_control: bool = True

    def fill_in(self, text):
        """Completes IR that says GC and CC."""
        text = re.sub(
            r"\bGC\b", f'gc "{self.strategy}"' if self.strategy else "", text
        )
        text = re.sub(r"\bCC\b", self.convention, text)
        heap = (INPUTS / "heap.ll").read_text()
        heap = re.sub(r'(?<=target triple = ")[^"]*', TARGET, heap)
        return heap + text + self.facts


NO_COLLECTOR = Lowering("reference", "", heap="none")
LOWERINGS = [
    Lowering("shadow", "holdfast-shadow"),
    Lowering(
        "shadow-r15",
        "holdfast-shadow",
        convention="graalcc",
        has_control=False,
    ),
    Lowering(
        "fixed-homes",
        "holdfast-shadow",
        convention="graalcc",
        facts=FIXED_HOMES,
        has_control=False,
    ),
    Lowering("statepoint", "holdfast-statepoint"),
    Lowering("arena", "holdfast-arena", heap="arena"),
]


def run(*command, stdin=None):
    result = subprocess.run(
        [str(word) for word in command],
        input=stdin,
        capture_output=True,
        text=True,
        timeout=300,
    )
    if result.returncode != 0:
        sys.exit(f"{' '.join(result.args)} failed:\n{result.stderr[:4000]}")
    return result.stdout


class Workshop:
    """A folder in which programs are built. It keeps the last one's files."""

    def __init__(self, folder):
        self.folder = Path(folder)
        self.folder.mkdir(parents=True, exist_ok=True)
        self.heap = self.folder / "heap.o"
        run(
            "clang",
            f"--target={TARGET}",
            "-c",
            "-fPIC",
            f"-I{INPUTS}/../../../runtime/include",
            INPUTS / "heap.c",
            "-o",
            self.heap,
        )

    def transform(self, text, passes):
        (self.folder / "input.ll").write_text(text)
        return run(*OPT, f"-passes={passes}", "-S", self.folder / "input.ll")

    def lower(self, text, level, before=""):
        """The level is one of LEVELS, or None to run no pipeline at all."""
        passes = [
            before,
            f"default<{level}>" if level else "",
            "holdfast-lower",
            "holdfast-verify",
        ]
        return self.transform(text, ",".join(filter(None, passes)))

    def build(self, lowered, level):
        source, code, program = (
            self.folder / f"program{end}" for end in [".ll", ".o", ""]
        )
        source.write_text(lowered)
        run(
            "llc",
            f"--load-pass-plugin={LIB}/Holdfast.so",
            "-O0" if level in [None, "O0"] else "-O2",
            "-relocation-model=pic",
            "-filetype=obj",
            source,
            "-o",
            code,
        )
        return self.link(code, program)

    def link(self, code, program, *extra):
        run(
            "clang++",
            f"--target={TARGET}",
            "-pie",
            "-Wl,-z,text,--gc-sections",
            code,
            *extra,
            self.heap,
            RUNTIMES / "libholdfast_roots.a",
            "-o",
            program,
        )
        return program

    @staticmethod
    def execute(program, lowering, *arguments):
        """The lines that a program prints, and a last one if it fails."""
        result = subprocess.run(
            [*EMULATOR, program, *map(str, arguments)],
            capture_output=True,
            text=True,
            timeout=300,
            env={**os.environ, "HEAP": lowering.heap},
        )
        ending = [f"status {result.returncode}"] if result.returncode else []
        return result.stdout.splitlines() + ending

    def run_without_plugin(self, text):
        """The reference result, for which nothing is ever collected."""
        code = self.folder / "plain.o"
        text = re.sub(r".*@llvm\.gcroot.*", "", NO_COLLECTOR.fill_in(text))
        text = text.replace("@llvm.gc", "@plain.gc")
        text = run("opt", "-passes=mem2reg", "-S", stdin=text)
        run(
            "llc",
            "-O0",
            "-relocation-model=pic",
            "-filetype=obj",
            "-o",
            code,
            stdin=text,
        )
        self.link(code, self.folder / "plain", INPUTS / "operations.ll")
        return self.rerun_without_plugin(heap="none")

    def rerun_without_plugin(self, heap):
        """With a collector, the same program is the control."""
        return self.execute(self.folder / "plain", Lowering("plain", "", heap))
