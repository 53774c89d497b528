"""A step with a long list of candidates, and with a prior. It needs Linux, and a quiet machine.

Writes a table of docs/real-systems.md and of docs/prior-benchmarks.md.
"""

import argparse
import time
from pathlib import Path
from typing import Any

import numpy as np

import quadrabo as qb
from bench.common import records
from bench.live.problems import Array, bowl
from bench.speed.memory import status

KNOBS, LISTS, PRIOR_ROWS = 8, (1_000, 100_000, 1_000_000), 1_000
LIST_STEPS, LEFT_OUT, PRIOR_STEPS = 60, 20, 100
NAMES = [f"x{i}" for i in range(KNOBS)]


def timed(steps: int, seed: int, **options: Any) -> Array:
    """The seconds of each step. The first includes making the optimiser."""
    rng, seconds = np.random.default_rng(seed), []
    machine, start = bowl(rng, KNOBS), time.perf_counter()
    space = dict.fromkeys(NAMES, (0, 1))
    optimizer = qb.Optimizer(space, budget=steps, seed=seed, threads=1, **options)
    for _ in range(steps):
        trial = optimizer.ask()
        value = machine.value(np.array([trial.x[name] for name in NAMES]), 0)
        optimizer.tell(trial, rng.normal(value, machine.noise))
        seconds.append((now := time.perf_counter()) - start)
        start = now
    return np.array(seconds)


def with_list(count: int, seed: int) -> list[float]:
    """The seconds of the start, of the median and the mean step, and the peak bytes added."""
    columns = dict(zip(NAMES, np.random.default_rng([seed, 1]).random((KNOBS, count)), strict=True))
    Path("/proc/self/clear_refs").write_text("5")  # the peak starts anew
    before = status("VmRSS")
    seconds = timed(LIST_STEPS, seed, candidates=columns)
    steps = seconds[LEFT_OUT:]
    return [seconds[0], float(np.median(steps)), steps.mean(), status("VmHWM") - before]


def with_prior(count: int, seed: int) -> list[float]:
    """The seconds of the start, and of the median and the mean step."""
    machine, rng = bowl(np.random.default_rng(seed), KNOBS), np.random.default_rng([seed, 1])
    points, shift = rng.random((count, KNOBS)), rng.normal(0, 0.04, KNOBS)
    values = rng.normal([machine.value(x - shift, 0) for x in points], machine.noise)
    prior = dict(zip(NAMES, points.T, strict=True)) | {"value": values}
    seconds = timed(PRIOR_STEPS, seed, prior=prior if count else None)
    return [seconds[0], float(np.median(seconds[1:])), seconds[1:].mean()]


def times(figures: Array, first: Array) -> list[str]:
    return [*map(records.figures, 1000 * figures[:3]), f"{figures[2] / first[2]:.2f}"]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=3, metavar="N")
    seeds = range(parser.parse_args().seeds)
    lists, priors = (
        {n: np.median([records.apart(measure, n, seed) for seed in seeds], axis=0) for n in counts}
        for measure, counts in ((with_list, LISTS), (with_prior, (0, PRIOR_ROWS)))
    )
    header = ["Start (ms)", "Median step (ms)", "Mean step (ms)", "Mean, over the first row's"]
    note = f"\nEach figure is the median of {len(seeds)} runs. CPU: {records.cpu()}.\n"
    rows = [
        [
            f"{n:,}",
            *times(each, lists[LISTS[0]]),
            *map(records.figures, (8 * KNOBS * n / 2**20, each[3] / 2**20)),
        ]
        for n, each in lists.items()
    ]
    table = records.table(["Candidates", *header, "The list (MiB)", "Peak added (MiB)"], rows)
    records.publish("real-systems.md", "candidates", table + note)
    rows = [[f"{n:,}", *times(each, priors[0])] for n, each in priors.items()]
    table = records.table(["Rows of the prior", *header], rows)
    records.publish("prior-benchmarks.md", "prior", table + note)
