"""Long histories, threads, instruction sets and import time.

To compare with a -march=native core, install with -C cmake.define.QUADRABO_LEVELS="avx2;native".
Writes a table of docs/speed-details.md.
"""

import ctypes
import os
import subprocess
import sys
import timeit
from collections.abc import Callable
from pathlib import Path

import numpy as np

import quadrabo as qb
from bench.common import records
from bench.speed.methods import METHODS

KERNEL = qb.SquaredExponential(0.3)
FEATURES = qb.FourierFeatures(KERNEL, 20)
POINTS = np.random.default_rng(0).random((1_000_000, 20))


def seconds(work: Callable[[], object], repeats: int = 3) -> float:
    return min(timeit.repeat(work, number=1, repeat=repeats))


def time_ratio(first: Callable[[], object], second: Callable[[], object]) -> float:
    """Of the best times, taken in turns, since a shared machine's speed comes and goes."""
    best = np.min([[seconds(first, 1), seconds(second, 1)] for _ in range(15)], axis=0)
    return float(best[0] / best[1])


def load(rows: int, threads: int) -> qb.Posterior:
    posterior = qb.Posterior(FEATURES, 0.05, threads=threads)
    posterior.update(POINTS[:rows], POINTS[:rows, 0])
    return posterior


def numpy_gram() -> np.ndarray:
    """As many sines and cosines as FEATURES has, and their Gram matrix, in cache-sized chunks."""
    frequencies = np.linspace(0, 16, FEATURES.size // 40 + 1)
    sines = FEATURES.size // 20 - len(frequencies)
    gram = np.zeros((FEATURES.size, FEATURES.size))
    for chunk in np.split(POINTS, 500):
        phases = chunk[:, :, None] * frequencies
        waves = np.concatenate([np.cos(phases), np.sin(phases[:, :, -sines:])], axis=2)
        rows = 0.3 * waves.reshape(len(chunk), -1)
        gram += rows.T @ rows
    return gram


def resident_bytes() -> int:
    """Once glibc has handed back what is free."""
    ctypes.CDLL(None).malloc_trim(0)
    return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")


def long_history(rows: int = 1_000_000, dim: int = 20) -> tuple[float, float]:
    """A fixed model's time per step over that at 100 rows, and its memory over the history's."""
    make = METHODS["quadrabo, fixed model"]
    short = make(dim, 100)
    before = resident_bytes()
    long = make(dim, rows)
    # In turns, so that both see the same machine.
    times = np.sum(
        [[sum(step() for _ in range(50)) for step in (long, short)] for _ in range(40)], 0
    )
    history = rows * (8 * dim + 98)  # a setting, nine more numbers, three texts and two flags
    return times[0] / times[1], (resident_bytes() - before) / history


def two_threads() -> dict[str, float]:
    def predict(threads: int) -> Callable[[], object]:
        posterior = load(100, threads)
        return lambda: posterior.predict(POINTS[:50_000])

    def search(threads: int) -> Callable[[], object]:
        features = qb.FourierFeatures(KERNEL, 36, np.arange(36).reshape(-1, 3))
        return qb.Posterior(features, 0.05, threads=threads).sample(0).minimize

    def small(threads: int) -> Callable[[], object]:
        posterior = load(100, threads)
        return lambda: [posterior.sample(seed).minimize() for seed in range(1000)]

    works = {
        "bulk load": lambda threads: lambda: load(100_000, threads),
        "batch prediction": predict,
        "12 groups of three knobs": search,
        "a small step": small,
    }
    return {name: time_ratio(work(1), work(2)) for name, work in works.items()}


def mixed_work() -> float:
    step = METHODS["quadrabo"](20, 100)
    return seconds(lambda: [load(50_000, 1), *(step() for _ in range(100))], repeats=1)


def python(code: str, **environment: str) -> str:
    command = [sys.executable, "-c", code]
    return subprocess.check_output(
        command, cwd=records.ROOT, env=os.environ | environment, text=True
    )


def main() -> None:
    def level(name: str) -> float:
        code = "from bench.speed import throughput; print(throughput.mixed_work())"
        return min(float(python(code, QUADRABO_LEVEL=name)) for _ in range(3))

    def importing(module: str) -> float:
        return seconds(lambda: python(f"import {module}"), repeats=10)

    loading = seconds(numpy_gram, 1) / seconds(lambda: load(len(POINTS), 1), 1)
    slowdown, memory = long_history()
    rows = [
        ("Fixed model at 1,000,000 rows: time per step over that at 100", slowdown),
        ("The same: resident memory added, over the history's size", memory),
        ("Loading 1,000,000 rows: times faster than NumPy's features and Gram", loading),
        *((f"Two threads over one: {name}", gain) for name, gain in two_threads().items()),
        ("Import time over NumPy's", importing("quadrabo") / importing("numpy")),
    ]
    if "native" in (levels := qb.build_info()["levels"]):
        ratio = level(levels[-2]) / level("native")
        rows.append((f"Time of the {levels[-2]} core over a native one", ratio))
    records.save("throughput", [{"name": name, "ratio": ratio} for name, ratio in rows])
    table = [[name, f"{ratio:.2f}"] for name, ratio in rows]
    records.publish("speed-details.md", "throughput", records.table(["Ratio", "Measured"], table))


if __name__ == "__main__":
    main()
