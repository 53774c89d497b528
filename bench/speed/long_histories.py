"""Steps with several objectives or an observed movement cost, after a long history, on one core.

Writes a table of docs/speed.md. With --against, it only prints how another build compares on these
and on the default step. Run it on an idle machine.
"""

import argparse
import sys
from pathlib import Path

from bench.common import records
from bench.speed.methods import FRONTS, POLICIES, time_steps

Case = tuple[str, int, int, int]  # method, knobs, rows, steps
CASES: list[Case] = [
    *((method, 10, count, 100) for method in FRONTS for count in (1000, 10_000)),
    *((policy, 20, 2000, 200) for policy in POLICIES),
]
DEFAULTS: list[Case] = [("quadrabo", 20, 100, 100), ("quadrabo", 20, 1000, 1000)]


def in_build(folder: Path, case: Case) -> dict[str, float]:
    sys.path.insert(0, str(folder))  # which a fresh process inherits
    try:
        return records.apart(time_steps, *case)
    finally:
        del sys.path[0]


def compare(folder: Path) -> None:
    for case in [*DEFAULTS, *(case for case in CASES if case[2] < 10_000)]:
        own, other = records.apart(time_steps, *case), in_build(folder, case)
        ratios = (
            f"{key} {1e3 * own[key]:.3g} ms, {other[key] / own[key]:.2f} times as fast"
            for key in ("mean", "median")
        )
        print(f"{case[0]} from {case[2]:,} rows", *ratios, sep="; ", flush=True)


def table() -> str:
    rows = []
    for case in CASES:
        found, (method, knobs, count, _) = records.apart(time_steps, *case), case
        name = f"`{method}`, observed cost" if method in POLICIES else method
        times = (records.figures(1e3 * found[key]) for key in ("median", "mean", "slowest"))
        rows.append([name, str(knobs), f"{count:,}", *times])
    return records.table(["Step", "Knobs", "Rows", "Median (ms)", "Mean", "Slowest"], rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--against", type=Path, metavar="FOLDER", help="that holds a quadrabo")
    folder = parser.parse_args().against
    if not folder:
        records.publish("speed.md", "long", table())
    elif (folder / "quadrabo").is_dir():
        compare(folder)
    else:
        parser.error(f"{folder} holds no quadrabo; install one there with pip's --target")
