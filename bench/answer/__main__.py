"""The gain's interval, the warnings and the tolerances of recommend(), against the truth.

Writes three tables of docs/finishing-benchmarks.md.
"""

import time
from collections.abc import Callable

import numpy as np

import quadrabo as qb
from bench.answer import problems
from bench.common import records

FIRST_SEED = 11_000
# The seeds for each problem, and the name of the row.
WAYS = {
    "plain": (20, "Default options, half with `x0`"),
    "limit": (4, "A limit in the way"),
    "safe": (4, "That limit, and `safe=True`"),
    "drift": (4, 'A moving optimum, and `drift="steps"`'),
    "observed": (8, "Random rows, observed"),
}
SPECIAL = {
    "pure noise": (60, problems.pure_noise),
    "bowl": (60, problems.bowl),
    "rising bowl": (20, problems.rising_bowl),
}
JOBS = [
    *(
        (way, name, FIRST_SEED + seed)
        for way, (seeds, _) in WAYS.items()
        for name in problems.SHAPES
        for seed in range(seeds)
    ),
    *((way, "", FIRST_SEED + seed) for way, (seeds, _) in SPECIAL.items() for seed in range(seeds)),
]
Results = dict[records.Job, records.Record]


def tuned(case: problems.Case, seed: int) -> qb.Optimizer:
    rng = np.random.default_rng(seed)
    optimizer = qb.Optimizer(
        [(0, 1)] * case.dim, seed=seed, budget=case.budget, threads=1, **case.options
    )
    if case.observed:
        points = rng.random((case.budget, case.dim))
        optimizer.observe(points, [rng.normal(case.function(x), case.noise) for x in points])
    for step in range(len(optimizer.trials), case.budget):
        trial = optimizer.ask()
        readings = {"value": rng.normal(case.value(trial.x, step), case.noise)}
        if case.loss:
            readings["loss"] = rng.normal(case.loss(trial.x), problems.LOSS_NOISE)
        optimizer.tell(trial, readings)
    return optimizer


def run(job: records.Job) -> records.Record:
    way, name, seed = job
    case = SPECIAL[way][1](seed) if way in SPECIAL else problems.noisy(name, way, seed)
    begun = time.process_time()
    optimizer = tuned(case, seed)
    ended = time.process_time()
    advice = optimizer.recommend()
    steps = (time.process_time() - ended) / (ended - begun) * case.budget

    truth = case.value(optimizer.trials[0].x, case.budget) - case.value(advice.x, case.budget)
    margin = 1.96 * advice.gain_sd
    record = {
        "covered": bool(abs(advice.gain - truth) <= margin),
        "overstated": bool(advice.gain - truth > margin),
        "large": bool(truth > 5 * case.noise),
        "clear": bool(advice.gain > margin),
        "warned": bool(advice.warnings),
        "drifts": any("seems to drift" in warning for warning in advice.warnings),
        "steps": round(steps, 1),
    }
    if case.curvatures is not None:
        ratios = advice.tolerances / np.sqrt(0.1 * abs(truth) / case.curvatures)
        record["ratios"] = ratios.round(2).tolist()
    if case.loss:
        record |= {"kept": case.loss(advice.x) <= 1, "feasible": round(advice.feasible, 3)}
    return record


def part(runs: list[records.Record], holds: Callable[[records.Record], bool]) -> str:
    count = sum(map(holds, runs))
    return f"{count} of {len(runs)} ({count / max(len(runs), 1):.1%})"


def of(results: Results, way: str) -> list[records.Record]:
    return [record for job, record in results.items() if job[0] == way]


def gain_table(results: Results) -> str:
    rows = [
        [
            label,
            part(of(results, way), lambda r: r["covered"]),
            part(of(results, way), lambda r: r["overstated"]),
            part([r for r in of(results, way) if r["large"]], lambda r: r["clear"]),
        ]
        for way, (_, label) in WAYS.items()
    ]
    header = [
        "The interval holds the true gain",
        "It lies above it",
        "It excludes 0, if the gain is large",
    ]
    return records.table(["Runs", *header], rows)


def limit_table(results: Results) -> str:
    rows = [
        [
            WAYS[way][1],
            part(of(results, way), lambda r: r["kept"]),
            f"{np.mean([r['feasible'] for r in of(results, way)]):.1%}",
        ]
        for way in ("limit", "safe")
    ]
    return records.table(["Runs", "The recommendation keeps the limit", "Mean of `feasible`"], rows)


def other_table(results: Results) -> str:
    noise, bowls = of(results, "pure noise"), of(results, "bowl")
    close = [{"all": [1 / 1.5 <= ratio <= 1.5 for ratio in r["ratios"]]} for r in bowls]
    knobs = [{"close": each} for r in close for each in r["all"]]
    steps = np.median([r["steps"] for r in of(results, "plain")])
    rows = [
        ["Runs on pure noise that carry a warning", part(noise, lambda r: r["warned"])],
        ["Runs on pure noise whose interval holds 0", part(noise, lambda r: r["covered"])],
        ["Solved bowls that carry a warning", part(bowls, lambda r: r["warned"])],
        ["Tolerances within a factor of 1.5 of the true one", part(knobs, lambda r: r["close"])],
        ["Bowls on which all tolerances are that close", part(close, lambda r: all(r["all"]))],
        [
            "Drifting bowls that carry the warning of drift",
            part(of(results, "rising bowl"), lambda r: r["drifts"]),
        ],
        ["Still problems that carry it", part(of(results, "plain"), lambda r: r["drifts"])],
        ["The median time of `recommend()`, in average steps of its run", f"{steps:.1f}"],
    ]
    return records.table(["Check", "Result"], rows)


if __name__ == "__main__":
    everything = sorted({job[0] for job in JOBS})
    found = records.collect("answer", JOBS, run, records.parse_arguments(__doc__, everything))
    records.publish("finishing-benchmarks.md", "gain", gain_table(found))
    records.publish("finishing-benchmarks.md", "limit", limit_table(found))
    records.publish("finishing-benchmarks.md", "checks", other_table(found))
