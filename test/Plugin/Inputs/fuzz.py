"""Runs random control-flow graphs in every form and lowering, under GC stress.

Each must print what it prints when built without the plugin and never
collected. Whether a mode is optimised alternates from batch to batch.
"""

import argparse
import itertools
import sys

import generate
from modes import FORMS, LOWERINGS, Workshop


def check_batch(workshop, seeds, blocks, parity):
    texts = {
        gcroot: generate.module(
            [
                generate.Function(seed, (2, blocks), gcroot=gcroot)
                for seed in seeds
            ]
        )
        for gcroot in [False, True]
    }
    expected = workshop.run_without_plugin(texts[False])
    assert len(expected) == len(seeds), expected[-2:]
    assert workshop.run_without_plugin(texts[False], heap="moving") != expected

    for index, (lowering, form) in enumerate(
        itertools.product(LOWERINGS, FORMS)
    ):
        optimise = (index + parity) % 2 == 1
        before = "function(mem2reg)"
        if form == "statepoint":
            before += ",holdfast-convert<statepoint>"
        lowered = workshop.lower(
            lowering.fill_in(texts[form == "gcroot"]), optimise, before
        )
        actual = workshop.execute(workshop.build(lowered, optimise), lowering)
        for seed, good, got in itertools.zip_longest(seeds, expected, actual):
            if good != got:
                sys.exit(
                    f"seed {seed}, {form} to {lowering.name}, "
                    f"optimise={optimise}: "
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
    arguments = parser.parse_args()

    workshop = Workshop(arguments.folder)
    end = arguments.seed + arguments.count
    for start in range(arguments.seed, end, arguments.batch):
        seeds = range(start, min(start + arguments.batch, end))
        check_batch(
            workshop,
            seeds,
            arguments.blocks,
            start // arguments.batch,
        )
        print(f"{seeds.stop - arguments.seed} programs agree", flush=True)


if __name__ == "__main__":
    main()
