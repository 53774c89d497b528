"""Opens a stored campaign and asks once, in a fresh process and on one thread.

Writes a table of docs/speed-details.md.
"""

import tempfile
import time
from pathlib import Path

import numpy as np

import quadrabo as qb
from bench.common import records
from quadrabo import problems

SIZES, KNOBS = (10_000, 100_000), 20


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


def measure(size: int) -> list[str]:
    with tempfile.TemporaryDirectory() as folder:
        records.apart(write, path := Path(folder, "run.db"), size, KNOBS)
        stored = path.stat().st_size / 2**20
        opening, asking, peak = records.apart(open_and_ask, path)
    return [f"{size:,}", f"{stored:.0f}", f"{opening:.2g}", f"{asking:.2g}", f"{peak:.0f}"]


if __name__ == "__main__":
    header = ["Trials", "File (MiB)", "Open (s)", "First `ask` (s)", "Peak memory (MiB)"]
    records.publish("speed-details.md", "opening", records.table(header, [*map(measure, SIZES)]))
