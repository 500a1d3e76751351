"""Runs random control-flow graphs in every form and lowering, under GC stress.

Each must print what it prints when built without the plugin and never
collected. A mode is a form, a lowering and a level of optimisation, and each
batch takes the next few.
"""

import argparse
import itertools
import sys

import hazards
from modes import FORMS, LEVELS, LOWERINGS, Workshop

PIPELINES = [None, *LEVELS]


def choose_mode(number):
    """Fifteen in a row have each form in each lowering; ninety, every mode."""
    return (
        LOWERINGS[number % len(LOWERINGS)],
        FORMS[number // len(LOWERINGS) % len(FORMS)],
        PIPELINES[(number + number // 30) % len(PIPELINES)],
    )


def check_batch(workshop, seeds, blocks, modes):
    texts = {
        gcroot: hazards.module(
            [
                hazards.Function(seed, (2, blocks), gcroot=gcroot)
                for seed in seeds
            ]
        )
        for gcroot in [False, True]
    }
    expected = workshop.run_without_plugin(texts[False])
    assert len(expected) == len(seeds), expected[-2:]
    assert workshop.rerun_without_plugin(heap="moving") != expected

    for lowering, form, level in map(choose_mode, modes):
        before = "function(mem2reg)"
        if form == "statepoint":
            before += ",holdfast-convert<statepoint>"
        lowered = workshop.lower(
            lowering.fill_in(texts[form == "gcroot"]), level, before
        )
        actual = workshop.execute(workshop.build(lowered, level), lowering)
        for seed, good, got in itertools.zip_longest(seeds, expected, actual):
            if good != got:
                sys.exit(
                    f"seed {seed}, {form} to {lowering.name} at {level}: "
                    f"expected {good}, got {got}"
                )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", help="where to build")
    parser.add_argument(
        "--seed", type=int, default=0, help="the first program"
    )
    parser.add_argument("--count", type=int, default=100)
    parser.add_argument(
        "--batch", type=int, default=50, help="programs in a module"
    )
    parser.add_argument(
        "--blocks", type=int, default=12, help="in a program, at most"
    )
    parser.add_argument("--modes", type=int, default=15, help="for a batch")
    arguments = parser.parse_args()

    workshop = Workshop(arguments.folder)
    end = arguments.seed + arguments.count
    for start in range(arguments.seed, end, arguments.batch):
        seeds = range(start, min(start + arguments.batch, end))
        first = start // arguments.batch * arguments.modes
        check_batch(
            workshop,
            seeds,
            arguments.blocks,
            range(first, first + arguments.modes),
        )
        print(f"{seeds.stop - arguments.seed} programs agree", flush=True)


if __name__ == "__main__":
    main()
