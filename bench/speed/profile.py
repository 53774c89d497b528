"""Where a default step's time goes, and how far its kernels are from this machine's limits.

Needs Google Benchmark. Writes two tables of docs/speed.md. Run it on an idle machine.
"""

import subprocess
import time
from collections.abc import Callable
from typing import Any

import numpy as np

from bench.common import records
from bench.speed.methods import METHODS
from quadrabo import _core

KNOBS, SIZES = 20, (100, 1000)
PARTS = [
    "Fits of the hyperparameters",
    "Taking in the new row",
    "The draw and its search",
    "Python",
]


def log_calls(owner: type, name: str) -> list[float]:
    """The list gets the seconds of each later call of that method."""
    method: Callable[..., Any] = getattr(owner, name)
    seconds: list[float] = []

    def logged(*arguments: Any, **options: Any) -> Any:
        start = time.perf_counter()
        result = method(*arguments, **options)
        seconds.append(time.perf_counter() - start)
        return result

    setattr(owner, name, logged)
    return seconds


def parts(count: int) -> list[float]:
    """Mean seconds per step, while the history doubles. For a fresh process."""
    METHODS["quadrabo"](KNOBS, 12)()
    step = METHODS["quadrabo"](KNOBS, count)
    logs = log_calls(_core.Models, "update"), log_calls(_core.Search, "choose")
    rows = []
    for _ in range(count):
        rows.append([step(), *map(sum, logs)])
        for log in logs:
            log.clear()
    whole, update, search = np.mean(rows, axis=0)
    row = np.median(rows, axis=0)[1]  # most steps fit nothing
    return [update - row, row, search, whole - update - search]


def parts_table() -> str:
    columns = [np.median([records.apart(parts, n) for _ in range(5)], axis=0) for n in SIZES]
    rows = [
        [name, *(f"{1e3 * each[i]:.2f} ({each[i] / each.sum():.0%})" for each in columns)]
        for i, name in enumerate(PARTS)
    ]
    return records.table(["Mean ms per step", *(f"From {n:,} rows" for n in SIZES)], rows)


def kernels_table() -> str:
    subprocess.run(["make", "-C", records.ROOT, "bench-build"], check=True)
    program = records.ROOT / "build" / "bench-native" / "bench" / "native" / "kernels"
    rows = []
    for line in subprocess.check_output(program, text=True).splitlines():
        name, bound, *times = line.split(";")
        own, least = 1e6 * np.array(times, float)
        rows.append([name, bound, *map(records.figures, (own, least)), f"{least / own:.0%}"])
    return records.table(["Kernel", "Bound by", "µs", "Limit (µs)", "Share of the limit"], rows)


if __name__ == "__main__":
    records.publish("speed.md", "kernels", kernels_table())
    records.publish("speed.md", "parts", parts_table())
