"""Several objectives against BoTorch and Optuna, and targets on ARES.

Writes the tables of docs/tradeoff-benchmarks.md. The peers' runs come from
bench/data/tradeoffs.jsonl. Those that are not there yet are made and added, one by one.
"""

import argparse

import torch

from bench.common import records
from bench.tradeoffs import ares, fronts

PARTS = ("fronts", "ares")


def main() -> None:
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
        "ares": ares.report,
    }
    for part in arguments.only:
        records.publish("tradeoff-benchmarks.md", part, reports[part]())


if __name__ == "__main__":
    main()
