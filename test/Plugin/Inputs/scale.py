"""Times lowering and verification on functions of 1,500 and 15,000 blocks."""

import argparse
import os
import re
import subprocess

import generate
from generate import REF, STATE, WEIGHTS
from modes import LOWERINGS, OPT, Workshop

HEAD = (
    f"define CC i64 @large({STATE}, {REF} %argument, i64 %seed) GC "
    "personality ptr @__gxx_personality_v0 {"
)


def random_graph(blocks):
    function = generate.Function(1, blocks=[blocks * 2 // 3] * 2, plain=True)
    return generate.PRELUDE + function.text()


def interpreter_like(blocks, slow_call):
    """Sixteen variables, a slow path for each step, and ways into loops."""
    steps = blocks // 3
    lines = [HEAD, "entry:"]
    for i in range(16):
        lines += [f"%v{i} = alloca {REF}", f"store {REF} %argument, ptr %v{i}"]
    entries = " ".join(
        f"i64 {i}, label %step{i}" for i in range(25, steps, 50)
    )
    lines.append(f"switch i64 %seed, label %step0 [{entries}]")
    for i in range(steps):
        hot_call = "call void @collect()" if i % 8 == 0 else ""
        back = i - 40 if i % 50 == 49 else i + 1
        lines.append(
            f"""
step{i}:
  %in{i} = load {REF}, ptr %v{i * 7 % 16}
  %word{i} = call i64 @digest({REF} %in{i})
  %rare{i} = icmp eq i64 %word{i}, 0
  {hot_call}
  br i1 %rare{i}, label %slow{i}, label %join{i}, !prof {WEIGHTS[0]}
slow{i}:
  {slow_call.replace("#", str(i))}
join{i}:
  %out{i} = load {REF}, {REF} %in{i}
  store {REF} %out{i}, ptr %v{i % 16}
  %again{i} = icmp eq i64 %word{i}, 1
  br i1 %again{i}, label %step{back}, label %step{i + 1}"""
        )
    lines.append(
        f"""
step{steps}:
  ret i64 0
pad:
  landingpad {{ ptr, i32 }} cleanup
  %last = load {REF}, ptr %v0
  %result = call i64 @digest({REF} %last)
  ret i64 %result
}}"""
    )
    return "\n".join(lines)


SHAPES = {
    "random graph": random_graph,
    "slow paths": lambda n: interpreter_like(
        n, "call void @collect()\n br label %join#"
    ),
    "one landing pad": lambda n: interpreter_like(
        n, "invoke void @collect() to label %join# unwind label %pad"
    ),
}


def measure_time(path):
    """The CPU milliseconds of lowering, of verification, and of all of opt."""
    passes = ["-passes=holdfast-lower,holdfast-verify", "-time-passes-per-run"]
    before = sum(os.times()[2:4])
    report = run_opt([*OPT, *passes], path)
    whole = sum(os.times()[2:4]) - before
    rows = [re.search(f".*HoldfastPass #{n}", report)[0] for n in [1, 2]]
    seconds = [float(re.findall(r"([\d.]+) \(", row)[-2]) for row in rows]
    return [1000 * time for time in [*seconds, whole]]


def count_instructions(path):
    """The millions of instructions that lowering executes."""
    callgrind = [
        "valgrind",
        "--tool=callgrind",
        f"--callgrind-out-file={path}.counts",
        "--toggle-collect=holdfast::lowerModule*",
    ]
    report = run_opt([*callgrind, *OPT, "-passes=holdfast-lower"], path)
    return [int(re.search(r"Collected : (\d+)", report)[1]) / 1e6]


def run_opt(command, path):
    command = [*command, "-disable-verify", "-disable-output", path]
    result = subprocess.run(
        command, capture_output=True, text=True, check=True
    )
    return result.stderr


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", help="where to build")
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--shape", choices=SHAPES, help="only this one")
    parser.add_argument(
        "--instructions", action="store_true", help="count with Valgrind"
    )
    arguments = parser.parse_args()
    workshop = Workshop(arguments.folder)
    measure = count_instructions if arguments.instructions else measure_time
    print(measure.__doc__)

    for shape in [arguments.shape] if arguments.shape else SHAPES:
        texts = {}
        for blocks in [1500, 15000]:
            text = LOWERINGS[0].fill_in(SHAPES[shape](blocks))
            texts[blocks] = workshop.transform(text, "mem2reg")
        for strategy in ["shadow", "statepoint", "arena"]:
            least = []
            for blocks, text in texts.items():
                path = workshop.folder / f"{blocks}.ll"
                path.write_text(text.replace('-shadow"', f'-{strategy}"'))
                runs = [measure(path) for _ in range(arguments.runs)]
                least.append(map(min, zip(*runs)))
            cells = [f"{a:.0f}, {b:.0f} ({b / a:.1f})" for a, b in zip(*least)]
            print(shape, strategy, *cells, sep=" | ", flush=True)


if __name__ == "__main__":
    main()
