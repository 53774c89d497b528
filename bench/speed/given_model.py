"""A step with a model given through `kernel` and `groups`, against the same through `features`.

Writes a table of docs/speed-details.md.
"""

import time
from typing import Any

import numpy as np

import quadrabo as qb
from bench.common import records
from quadrabo.problems import styblinski_tang

KNOBS, STEPS, SEEDS = 20, (200, 1000), 3
KERNEL = qb.SquaredExponential(0.3, variance=100.0**2)


def step_seconds(seed: int, **model: Any) -> list[float]:
    problem = styblinski_tang(KNOBS)
    optimizer = qb.Optimizer(problem.bounds, noise=1.0, seed=seed, threads=1, **model)
    measure, seconds = problem.noisy(seed), []
    for _ in range(max(STEPS)):
        start = time.process_time()
        trial = optimizer.ask()
        paused = time.process_time()
        value = measure(trial.x)
        start += time.process_time() - paused
        optimizer.tell(trial, value)
        seconds.append(time.process_time() - start)
    return seconds


if __name__ == "__main__":
    given, fixed = [], []
    for seed in range(SEEDS):
        groups = [[knob] for knob in range(KNOBS)]
        given.append(step_seconds(seed, kernel=KERNEL, groups=groups))
        fixed.append(step_seconds(seed, features=qb.FourierFeatures(KERNEL, KNOBS)))
    rows = []
    for steps in STEPS:
        ours, other = (1e3 * np.mean(np.array(each)[:, :steps]) for each in (given, fixed))
        rows.append([f"{steps:,}", *map(records.figures, (ours, other, ours / other))])
    header = ["Steps", "Mean step with `kernel` (ms)", "With `features`", "Ratio"]
    records.publish("speed-details.md", "given", records.table(header, rows))
