"""The mean step on Styblinski-Tang 20 with many limited readings, in CPU time on one thread.

With `safe`, 200 limits may cost 3 times as much as ten. With --against, ten limits must be 5 times
faster than in another release, which gets them as constraints. The table then goes into
docs/readings.md. Exits with 1 if either is missed.
"""

import argparse
import sys
import time
from pathlib import Path
from typing import NamedTuple

import numpy as np

import quadrabo as qb
from bench.common import records
from bench.speed.open_campaign import in_release
from quadrabo.problems import styblinski_tang

KNOBS, STEPS, OPTIMUM = 20, 200, -2.903534
NEAR, NEAR_ROOM, FAR_LIMIT, NOISE = 5, 0.5, 20.0, 0.1
LEAST_SPEEDUP, MOST_SAFE_RATIO = 5, 3
FIRST_SEED = 1000  # the defaults were chosen on lower ones


class Outcome(NamedTuple):
    step: float  # seconds
    regret: float  # of the best trial
    violations: int


def run(count: int, seed: int, mode: str, bend: float = 0.0) -> Outcome:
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
    options: dict = {"x0": np.zeros(KNOBS), "safe": True} if mode == "safe" else {}
    if mode != "constraints":
        options["limits"] = {name: (None, end) for name, end in zip(names, ends, strict=True)}

    measure, violations, start = problem.noisy(seed), 0, time.process_time()
    optimizer = qb.Optimizer(problem.bounds, budget=STEPS, seed=seed, threads=1, **options)
    for _ in range(STEPS):
        trial = optimizer.ask()
        true = levels(np.array(trial.x))
        violations += bool((true > ends).any())
        read = true + NOISE * rng.standard_normal(count)
        if mode == "constraints":
            optimizer.tell(
                trial, measure(trial.x), constraints=dict(zip(names, read - ends, strict=True))
            )
        else:
            optimizer.tell(trial, dict(zip(names, read, strict=True), value=measure(trial.x)))
    step = (time.process_time() - start) / STEPS
    return Outcome(step, problem.function(optimizer.best().x) - problem.optimum, violations)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--against", type=Path, help="a folder that holds another quadrabo")
    parser.add_argument("--seeds", type=int, default=3)
    arguments, this = parser.parse_args(), Path(qb.__file__).parents[1]
    if (other := arguments.against) and not (other / "quadrabo").is_dir():
        parser.error(f"{other} holds no quadrabo; install one there with pip's --target")

    rows, seeds = [], range(FIRST_SEED, FIRST_SEED + arguments.seeds)

    def measure(label: str, release: Path, count: int, mode: str, bend: float = 0.0) -> float:
        runs = [in_release(release, run, count, seed, mode, bend) for seed in seeds]
        step, (_, regret, violations) = np.mean([r.step for r in runs]), np.median(runs, axis=0)
        rows.append([label, *map(records.figures, [1e3 * step, regret, violations])])
        print(*rows[-1], sep=", ", flush=True)
        return float(step)

    ten = measure("10 linear", this, 10, "limits")
    speedup = (
        measure("10 linear, in the other release", other, 10, "constraints") / ten if other else 0
    )
    measure("200 linear", this, 200, "limits")
    measure("10 rippled", this, 10, "limits", bend=1.0)
    safe = [measure(f"{count} linear, `safe`", this, count, "safe") for count in (10, 200)]
    text = records.table(["Limits", "Mean step (ms)", "Regret", "Violations"], rows) + (
        f"\nWith `safe`, a step with 200 limits takes {safe[1] / safe[0]:.2f} times as long as one "
        "with ten.\n"
    )
    if other:
        text += f"Ten limits are {speedup:.1f} times faster than in the other release.\n"
        records.publish("readings.md", "limits", text)
    else:
        print(text)
    return int(safe[1] > MOST_SAFE_RATIO * safe[0] or 0 < speedup < LEAST_SPEEDUP)


if __name__ == "__main__":
    sys.exit(main())
