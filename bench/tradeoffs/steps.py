"""The CPU time of a step on DTLZ2: against qLogNEHVI, and as the history and the front grow."""

import time

import numpy as np

import quadrabo as qb
from bench.common import records
from bench.tradeoffs import methods, problems
from bench.tradeoffs.problems import Array

SIZES, TIMED, PEER_STEPS = (1_000, 3_000, 10_000), 20, 2
LEAST_SPEEDUP, MOST_GROWTH = 50, 2


def readings(values: Array) -> dict[str, Array]:
    return {f"y{i}": each for i, each in enumerate(values)}


def step_times(optimizer: qb.Optimizer, count: int) -> list[float]:
    true, seconds = problems.problem("DTLZ2").true, []
    for _ in range(count):
        start = time.process_time()
        trial = optimizer.ask()
        asked = time.process_time() - start
        told = readings(true(np.array(trial.x)))
        start = time.process_time()
        optimizer.tell(trial, told)
        seconds.append(asked + time.process_time() - start)
    return seconds


def report() -> tuple[str, bool]:
    problem, rng = problems.problem("DTLZ2"), np.random.default_rng(0)
    optimizer = methods.make_optimizer(problem, seed=0)
    step_times(optimizer, methods.BUDGET - TIMED // 2)
    ours = np.mean(step_times(optimizer, TIMED))  # the fits that fall due count too
    points = np.array([trial.x for trial in optimizer.trials[: methods.BUDGET]])
    values = np.array([problem.true(point) for point in points])
    methods.botorch_step(problem, points[:5], values[:5])  # it imports and compiles on first use
    start = time.process_time()
    for _ in range(PEER_STEPS):
        methods.botorch_step(problem, points, values)
    theirs = (time.process_time() - start) / PEER_STEPS

    rows, medians = [], []
    for size in SIZES:
        added = rng.random((size - len(optimizer.trials), problem.dim))
        added[::2, 2:] = 0.5  # every other one lies on the true front
        optimizer.observe(added, readings(np.transpose([problem.true(x) for x in added])))
        medians.append(np.median(step_times(optimizer, TIMED)))
        rows.append([f"{size:,}", f"{len(optimizer.front()):,}", f"{1e3 * medians[-1]:.3g}"])
    text = (
        f"At 100 trials the mean step takes {1e3 * ours:.3g} ms, fits included. On the same trials "
        f"qLogNEHVI's takes\n{theirs:.3g} s, which is {theirs / ours:.0f} times as long.\n\n"
    ) + records.table(["Trials", "On the front", "Median step (ms)"], rows)
    return text, theirs >= LEAST_SPEEDUP * ours and max(medians) <= MOST_GROWTH * medians[0]
