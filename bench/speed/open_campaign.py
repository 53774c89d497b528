"""Opens a stored campaign and asks once: 100,000 trials against 10,000.

Each opening runs in a fresh process, on one thread. Exits with 1 if the larger takes over 12 times
the CPU time of the smaller, or over 500 MiB. With --against, another release writes and opens the
larger too, and this one must stay within 1.5 times its time and memory, on either's file.
"""

import argparse
import shutil
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

import quadrabo as qb
from bench.common import records
from quadrabo import problems

SIZES = (10_000, 100_000)
MOST_RATIO, MOST_MIB, MOST_AGAINST = 12, 500, 1.5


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


def in_release(folder: Path, function: Callable[..., Any], *arguments: Any) -> Any:
    """Calls it in a fresh process, which imports quadrabo from that folder."""
    sys.path.insert(0, str(folder))
    try:
        return records.apart(function, *arguments)
    finally:
        del sys.path[0]


def measure(label: str, release: Path, path: Path) -> np.ndarray:
    """Prints a row, and returns its total time and its peak memory. The file stays as it is."""
    copy = Path(shutil.copy(path, path.with_name("copy.db")))
    opening, asking, peak = in_release(release, open_and_ask, copy)
    print(f"{label:26} {path.stat().st_size / 2**20:9.1f} {opening:7.2f} {asking:7.2f} {peak:9.0f}")
    return np.array([opening + asking, peak])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--knobs", type=int, default=20)
    parser.add_argument("--against", type=Path, help="a folder that holds another quadrabo")
    arguments, this = parser.parse_args(), Path(qb.__file__).parents[1]
    if (other := arguments.against) and not (other / "quadrabo").is_dir():
        parser.error(f"{other} holds no quadrabo; install one there with pip's --target")
    print(f"{'trials':26}  file MiB  open s   ask s  peak MiB")
    with tempfile.TemporaryDirectory() as folder:
        for size in SIZES:
            records.apart(write, Path(folder, f"{size}.db"), size, arguments.knobs)
        small, large = (measure(f"{size:,}", this, Path(folder, f"{size}.db")) for size in SIZES)
        ratio, peak, worst = large[0] / small[0], large[1], np.zeros(2)
        if other:
            in_release(other, write, path := Path(folder, "other.db"), SIZES[1], arguments.knobs)
            ours = np.maximum(large, measure("the other release's file", this, path))
            worst = ours / measure("the same, in that release", other, path)
            print("against it, time {:.2f} and memory {:.2f}".format(*worst), end=" ")
            print(f"(at most {MOST_AGAINST})")
    print(f"ratio {ratio:.1f} (at most {MOST_RATIO}); peak {peak:.0f} MiB (at most {MOST_MIB})")
    return int(ratio > MOST_RATIO or peak > MOST_MIB or worst.max() > MOST_AGAINST)


if __name__ == "__main__":
    sys.exit(main())
