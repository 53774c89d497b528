"""The slowest step and the regret with fits in the background, against inline fits.

Styblinski-Tang 20 with noise of sd 1, with no limits and with ten linear ones that the optimum
keeps; and in a safe run from the centre, which keeps them too. The machine takes 50 ms between an
ask and its tell. Writes a table of docs/speed.md.
"""

import argparse
import time

import numpy as np

import quadrabo as qb
from bench.common import records
from quadrabo import problems

KNOBS, SKIPPED, PAUSE = 20, 200, 0.05
OPTIMUM = -2.903534  # of each knob
# In sds of a reading over the box: half of the limits come near the optimum, and half are far.
MARGINS = np.array([0.3] * 5 + [6.0] * 5)
CASES = {"none": "None", "ten": "Ten", "safe": "Ten, with `safe`"}
SAFE_ROOM = 1.0  # at least, between the start of a safe run and each limit
CLOCKS = {"wall": time.perf_counter, "thread": time.thread_time}


def run(refit: str, case: str, seed: int, steps: int, clock: str) -> records.Record:
    problem, rng, now = problems.styblinski_tang(KNOBS), np.random.default_rng(seed), CLOCKS[clock]
    count = 0 if case == "none" else len(MARGINS)
    slopes = rng.standard_normal((count, KNOBS))
    slopes /= np.linalg.norm(slopes, axis=1, keepdims=True) * 10 / np.sqrt(12)
    margins, live = MARGINS[:count], {}
    if case == "safe":
        live = {"safe": True, "x0": np.zeros(KNOBS)}
        margins = np.maximum(margins, slopes @ (live["x0"] - OPTIMUM) + SAFE_ROOM)
    limits = {f"loss {i}": (None, margin) for i, margin in enumerate(margins)}
    optimizer = qb.Optimizer(
        problem.bounds,
        seed=seed,
        budget=steps,
        limits=limits or None,
        refit=refit,
        threads=1 if clock == "thread" else None,
        **live,
    )
    f, seconds = problem.noisy(seed), []
    for _ in range(steps):
        start = now()
        trial = optimizer.ask()
        asking = now() - start
        readings = slopes @ (trial.x - OPTIMUM) + 0.01 * rng.standard_normal(count)
        told = {"value": f(trial.x)} | dict(zip(limits, readings, strict=True))
        time.sleep(PAUSE if refit == "background" else 0)  # inline, it would change nothing
        start = now()
        optimizer.tell(trial, told)
        seconds.append(asking + now() - start)
    return {
        "refit": refit,
        "limits": case,
        "seed": seed,
        "median": 1e3 * np.median(seconds[SKIPPED:]),
        "slowest": 1e3 * max(seconds[SKIPPED:]),
        "regret": problem.function(optimizer.best().x) - problem.optimum,
    }


def table(runs: list[records.Record]) -> str:
    rows = []
    for case in dict.fromkeys(run["limits"] for run in runs):
        regrets = []
        for refit in ("inline", "background"):
            own = [run for run in runs if (run["limits"], run["refit"]) == (case, refit)]
            median = np.median([run["median"] for run in own])
            slowest = max(run["slowest"] for run in own)
            regrets.append(np.median([run["regret"] for run in own]))
            numbers = median, slowest, slowest / median, regrets[-1], regrets[-1] / regrets[0]
            rows.append([CASES[case], refit, *map(records.figures, numbers)])
    header = ["Median step (ms)", "Slowest (ms)", "Over the median", "Regret", "Over inline"]
    return records.table(["Limits", "Fits", *header], rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--steps", type=int, default=400)
    parser.add_argument("--limits", nargs="+", default=list(CASES), choices=CASES)
    parser.add_argument(
        "--clock",
        choices=CLOCKS,
        default="wall",
        help="thread: the calling thread's CPU time, for a busy machine. It is only printed",
    )
    arguments = parser.parse_args()
    found = []
    for case in arguments.limits:
        for seed in range(arguments.seeds):
            for refit in ("inline", "background"):
                found.append(run(refit, case, seed, arguments.steps, arguments.clock))
                print(found[-1], flush=True)
    if arguments.clock == "wall":
        records.save("background", found)
        records.publish("speed.md", "background", table(found))
    else:
        print(table(found))
