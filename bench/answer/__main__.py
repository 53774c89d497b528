"""The gain's interval, the warnings and the tolerances of recommend(), against the truth.

Writes the tables of docs/answer.md.
"""

import time
from collections.abc import Callable

import numpy as np

import quadrabo as qb
from bench.answer import problems
from bench.common import records

FIRST_SEED = 7000
WAYS = {"plain": 20, "safe": 4, "drift": 4, "observed": 4}  # seeds for each problem
LABELS = {
    "plain": "Default options, half with `x0`",
    "safe": "`safe=True`",
    "drift": '`drift="steps"`',
    "observed": "Random rows, observed",
}
JOBS = [
    *(
        (way, name, FIRST_SEED + seed)
        for way, seeds in WAYS.items()
        for name in problems.SHAPES
        for seed in range(seeds)
    ),
    *(("pure noise", "", FIRST_SEED + seed) for seed in range(60)),
    *(("bowl", "", FIRST_SEED + seed) for seed in range(60)),
]
Results = dict[records.Job, records.Record]


def run(job: records.Job) -> records.Record:
    way, name, seed = job
    special = {"pure noise": problems.pure_noise, "bowl": problems.bowl}
    case = special[way](seed) if way in special else problems.noisy(name, way, seed)
    rng, begun = np.random.default_rng(seed), time.process_time()

    def measure(x: problems.Array) -> float:
        return case.function(x) + case.noise * rng.standard_normal()

    optimizer = qb.Optimizer(
        [(0, 1)] * case.dim, seed=seed, budget=case.budget, threads=1, **case.options
    )
    if case.observed:
        points = rng.random((case.budget, case.dim))
        optimizer.observe(points, [measure(x) for x in points])
    while len(optimizer.trials) < case.budget:
        trial = optimizer.ask()
        optimizer.tell(trial, measure(trial.x))
    ended = time.process_time()
    advice = optimizer.recommend()
    steps = (time.process_time() - ended) / (ended - begun) * case.budget

    truth = case.function(optimizer.trials[0].x) - case.function(advice.x)
    record = {
        "covered": bool(abs(advice.gain - truth) <= 1.96 * advice.gain_sd),
        "large": bool(truth > 5 * case.noise),
        "clear": bool(advice.gain > 1.96 * advice.gain_sd),
        "warned": bool(advice.warnings),
        "steps": round(steps, 1),
    }
    if case.curvatures is not None:
        ratios = advice.tolerances / np.sqrt(0.1 * abs(truth) / case.curvatures)
        record["ratios"] = ratios.round(2).tolist()
    return record


def part(runs: list[records.Record], holds: Callable[[records.Record], bool]) -> str:
    count = sum(map(holds, runs))
    return f"{count} of {len(runs)} ({count / max(len(runs), 1):.0%})"


def of(results: Results, way: str) -> list[records.Record]:
    return [record for job, record in results.items() if job[0] == way]


def gain_table(results: Results) -> str:
    rows = [
        [
            LABELS[way],
            part(of(results, way), lambda r: r["covered"]),
            part([r for r in of(results, way) if r["large"]], lambda r: r["clear"]),
        ]
        for way in WAYS
    ]
    header = ["Runs", "The interval holds the true gain", "It excludes 0, if the gain is large"]
    return records.table(header, rows)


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
        ["The median time of `recommend()`, in average steps of its run", f"{steps:.1f}"],
    ]
    return records.table(["Check", "Result"], rows)


if __name__ == "__main__":
    everything = sorted({job[0] for job in JOBS})
    found = records.collect("answer", JOBS, run, records.parse_arguments(__doc__, everything))
    records.publish("answer.md", "gain", gain_table(found))
    records.publish("answer.md", "checks", other_table(found))
