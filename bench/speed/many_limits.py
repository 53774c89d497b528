"""The mean step on Styblinski-Tang 20 with many limited readings, in CPU time on one thread.

Writes a table of docs/speed-details.md.
"""

import argparse
import time
from typing import NamedTuple

import numpy as np

import quadrabo as qb
from bench.common import records
from quadrabo.problems import styblinski_tang

KNOBS, STEPS, OPTIMUM = 20, 200, -2.903534
NEAR, NEAR_ROOM, FAR_LIMIT, NOISE = 5, 0.5, 20.0, 0.1
FIRST_SEED = 1000  # the defaults were chosen on lower ones
CASES = {  # the number of limits, whether the run is safe, and the height of the ripple
    "10 linear": (10, False, 0.0),
    "200 linear": (200, False, 0.0),
    "10 rippled": (10, False, 1.0),
    "10 linear, `safe`": (10, True, 0.0),
    "200 linear, `safe`": (200, True, 0.0),
}


class Outcome(NamedTuple):
    step: float  # seconds
    regret: float  # of the best trial
    violations: int


def run(seed: int, count: int, safe: bool, bend: float) -> Outcome:
    """Each reading rises along a direction of its own, with a ripple of height `bend`.

    The first five limits pass just beyond the optimum, and the others far from it.
    """
    problem, rng = styblinski_tang(KNOBS), np.random.default_rng(seed)
    slopes = rng.standard_normal((count, KNOBS))
    slopes *= -np.sign(slopes.sum(axis=1))[:, None] / np.linalg.norm(slopes, axis=1)[:, None]

    def levels(x: np.ndarray) -> np.ndarray:
        return slopes @ x + bend * np.abs(slopes) @ (np.sin(x - OPTIMUM) ** 2)

    ends = np.full(count, FAR_LIMIT + 2 * bend)
    ends[:NEAR] = levels(np.full(KNOBS, OPTIMUM))[:NEAR] + NEAR_ROOM
    names = [f"monitor {index}" for index in range(count)]
    options: dict = {"x0": np.zeros(KNOBS), "safe": True} if safe else {}
    options["limits"] = {name: (None, end) for name, end in zip(names, ends, strict=True)}

    measure, violations, start = problem.noisy(seed), 0, time.process_time()
    optimizer = qb.Optimizer(problem.bounds, budget=STEPS, seed=seed, threads=1, **options)
    for _ in range(STEPS):
        trial = optimizer.ask()
        true = levels(np.array(trial.x))
        violations += bool((true > ends).any())
        read = true + NOISE * rng.standard_normal(count)
        optimizer.tell(trial, dict(zip(names, read, strict=True), value=measure(trial.x)))
    step = (time.process_time() - start) / STEPS
    return Outcome(step, problem.function(optimizer.best().x) - problem.optimum, violations)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=3)
    rows, seeds = [], range(FIRST_SEED, FIRST_SEED + parser.parse_args().seeds)
    for label, case in CASES.items():
        runs = [records.apart(run, seed, *case) for seed in seeds]
        step, (_, regret, violations) = np.mean([r.step for r in runs]), np.median(runs, axis=0)
        rows.append([label, *map(records.figures, [1e3 * step, regret, violations])])
        print(*rows[-1], sep=", ", flush=True)
    header = ["Limits", "Mean step (ms)", "Regret", "Violations"]
    records.publish("speed-details.md", "limits", records.table(header, rows))
