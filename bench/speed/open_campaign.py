"""Opens a stored campaign and asks once: 100,000 trials against 10,000.

Each opening runs in a fresh process, on one thread. Exits with 1 if the larger takes over 12 times
the CPU time of the smaller, or over 500 MiB.
"""

import argparse
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

import quadrabo as qb
from bench.common import records
from quadrabo import problems

SIZES = (10_000, 100_000)
MOST_RATIO, MOST_MIB = 12, 500


def write(path: Path, size: int, knobs: int) -> None:
    """Most trials are observed at once, and the last ten asked and told."""
    rng = np.random.default_rng(0)
    problem = problems.styblinski_tang(knobs)
    f = problem.noisy(0)
    optimizer = qb.Optimizer(problem.bounds, seed=0, storage=path, threads=1)
    points = rng.uniform(*np.transpose(problem.bounds), (size - 10, knobs))
    optimizer.observe(points, [f(x) + rng.standard_normal() for x in points])
    for _ in range(10):
        trial = optimizer.ask()
        optimizer.tell(trial, f(trial.x) + rng.standard_normal())


def open_and_ask(path: Path) -> tuple[float, float, float]:
    start = time.process_time()
    optimizer = qb.Optimizer.load(path, threads=1)
    opened = time.process_time()
    optimizer.ask()
    return opened - start, time.process_time() - opened, records.peak_mib()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--knobs", type=int, default=20)
    knobs, totals = parser.parse_args().knobs, []
    print(" trials  file MiB  open s   ask s  peak MiB")
    with tempfile.TemporaryDirectory() as folder:
        for size in SIZES:
            path = Path(folder, f"{size}.db")
            records.apart(write, path, size, knobs)
            opening, asking, peak = records.apart(open_and_ask, path)
            totals.append(opening + asking)
            stored = path.stat().st_size / 2**20
            print(f"{size:7} {stored:9.1f} {opening:7.2f} {asking:7.2f} {peak:9.0f}")
    ratio = totals[1] / totals[0]
    print(f"ratio {ratio:.1f} (at most {MOST_RATIO}); peak {peak:.0f} MiB (at most {MOST_MIB})")
    return int(ratio > MOST_RATIO or peak > MOST_MIB)


if __name__ == "__main__":
    sys.exit(main())
