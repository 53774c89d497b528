"""Several objectives against BoTorch and Optuna, the time of a step, and targets on ARES.

Writes the tables of docs/readings.md, and exits with 1 if a target is missed. The peers' runs come
from bench/data/tradeoffs.jsonl. Those that are not there yet are made and added, one by one.
"""

import argparse
import sys

import torch

from bench.common import records
from bench.tradeoffs import ares, fronts, steps

PARTS = ("fronts", "steps", "ares")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument(
        "--seeds", type=int, default=1, help="the fewest runs of each peer on each problem"
    )
    parser.add_argument(
        "--seconds",
        type=float,
        help="the CPU time at which a peer's run stops (600). Giving it also repeats the kept runs "
        "that a lower limit has stopped",
    )
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    reports = {
        "fronts": lambda: fronts.report(arguments.seeds, arguments.seconds),
        "steps": steps.report,
        "ares": ares.report,
    }
    missed = []
    for part in arguments.only:
        text, met = reports[part]()
        records.publish("readings.md", part, text)
        missed += [part] * (not met)
    print(f"Missed: {', '.join(missed)}." if missed else "Every target is met.")
    return int(bool(missed))


if __name__ == "__main__":
    sys.exit(main())
