"""Times lowering and verification on functions of 1,500 and 15,000 blocks."""

import argparse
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


def measure(path):
    """The CPU seconds that lowering takes, and that verification does."""
    report = subprocess.run(
        [
            *OPT,
            "-passes=holdfast-lower,holdfast-verify",
            "-time-passes-per-run",
            "-disable-verify",
            "-disable-output",
            path,
        ],
        capture_output=True,
        text=True,
        check=True,
    ).stderr
    return [
        float(
            re.findall(
                r"([\d.]+) \(", re.search(f".*HoldfastPass #{n}", report)[0]
            )[-2]
        )
        for n in [1, 2]
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", help="where to build")
    parser.add_argument("--runs", type=int, default=5)
    arguments = parser.parse_args()
    workshop = Workshop(arguments.folder)

    print(
        "| Shape | Lowering | 1,500 blocks | 15,000 blocks "
        "| Ratio | Verifier's ratio |"
    )
    for name, shape in SHAPES.items():
        for lowering in LOWERINGS:
            paths = [
                workshop.folder / f"{blocks}.ll" for blocks in [1500, 15000]
            ]
            for path in paths:
                text = lowering.fill_in(shape(int(path.stem)))
                path.write_text(workshop.transform(text, "mem2reg"))
            runs = [
                [measure(path) for path in paths]
                for _ in range(arguments.runs)
            ]
            small, large = (
                [min(times) for times in zip(*size)] for size in zip(*runs)
            )
            print(
                f"| {name} | {lowering.name} | {small[0] * 1000:.0f} ms | "
                f"{large[0] * 1000:.0f} ms | {large[0] / small[0]:.1f} | "
                f"{large[1] / small[1]:.1f} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
