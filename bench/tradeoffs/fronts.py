"""Compares hypervolumes. The runs are kept in a data file, so the peers' hours are spent once."""

import json
import math
from collections.abc import Iterable

import moocore
import numpy as np

from bench.common import records
from bench.common.records import Job, Record
from bench.tradeoffs import methods, problems
from bench.tradeoffs.methods import BUDGET

NAME, SEEDS, MOST_SECONDS = "tradeoffs", 5, 600.0
OURS, RIVALS, TPE = ("quadrabo", "quadrabo with limits"), ("qLogNEHVI", "Optuna GP"), "Optuna TPE"
Runs = dict[Job, Record]


def load() -> Runs:
    path = records.DATA / f"{NAME}.jsonl"
    lines = path.read_text().splitlines() if path.exists() else []
    return {(r["method"], r["problem"], r["seed"]): r for r in map(json.loads, lines)}


def extend(jobs: Iterable[Job], most_seconds: float) -> None:
    """Saves each run as it ends, beside all that the file holds by then."""
    for job in jobs:
        record: Record = dict(zip(("method", "problem", "seed"), job, strict=True))
        record |= methods.run(job, most_seconds)
        kept = load() | {job: record}
        records.save(NAME, [kept[key] for key in sorted(kept)])
        print(*job, f"took {record['seconds']} s", sep=", ", flush=True)


def jobs_of(names: Iterable[str], seeds: int) -> list[Job]:
    numbers = range(problems.FIRST_SEED, problems.FIRST_SEED + seeds)
    return [(m, name, seed) for seed in numbers for name in problems.MAKERS for m in names]


def hypervolume(name: str, runs: list[Record], evaluations: int = BUDGET) -> float:
    """Of the runs together, up to that many evaluations of each."""
    points = [gain[1:] for run in runs for gain in run["gains"] if gain[0] <= evaluations]
    reference = problems.problem(name).reference
    return float(moocore.hypervolume(points, ref=reference)) if points else 0.0


def compare(kept: Runs, name: str) -> tuple[list[str], bool, bool]:
    """A row of the table, whether we lead both rivals, and whether TPE leads us."""
    runs = {m: [r for job, r in kept.items() if job[:2] == (m, name)] for m in methods.METHODS}
    together = hypervolume(name, [run for each in runs.values() for run in each])
    best = max(problems.problem(name).best or 0, together)

    def gap(method: str, evaluations: int = BUDGET) -> float:
        volumes = [hypervolume(name, [run], evaluations) for run in runs[method]]
        return 100 * (1 - float(np.median(volumes)) / best)

    cells, ahead = [name, *(f"{gap(method):.3g}" for method in OURS)], {}
    for peer in (*RIVALS, TPE):
        if not runs[peer]:
            cells.append("not run")
            ahead[peer] = math.nan
            continue
        reached = min(run["evaluations"] for run in runs[peer])
        theirs, ours = gap(peer, reached), gap(OURS[0], reached)
        ahead[peer] = theirs - ours
        cell = f"**{theirs:.3g}**" if theirs < ours else f"{theirs:.3g}"
        cells.append(cell + f" at {reached} (ours: {ours:.3g})" * (reached < BUDGET))
    return cells, all(ahead[rival] > 0 for rival in RIVALS), ahead[TPE] < 0


def describe(kept: Runs, method: str) -> str:
    runs = [run for job, run in kept.items() if job[0] == method]
    counts = [sum(run["problem"] == name for run in runs) for name in problems.MAKERS]
    limits = [run["most_seconds"] for run in runs if run["evaluations"] < BUDGET]
    span = f"{min(counts)}" + f" to {max(counts)}" * (max(counts) > min(counts))
    return span + (f", stopped at {min(limits):g} s" if limits else "")


def report(seeds: int, seconds: float | None) -> str:
    kept = load()

    def is_done(job: Job) -> bool:
        run = kept.get(job)
        return bool(run and (run["evaluations"] == BUDGET or run["most_seconds"] >= (seconds or 0)))

    extend(jobs_of(OURS, SEEDS), MOST_SECONDS)
    peers = jobs_of((TPE, *RIVALS), seeds)
    extend([job for job in peers if not is_done(job)], seconds or MOST_SECONDS)
    return summary(load())


def summary(kept: Runs) -> str:
    """A problem on which a rival was not run counts as no win."""
    rows, wins, losses = zip(*(compare(kept, name) for name in problems.MAKERS), strict=True)
    counts = ["Runs per problem", *(describe(kept, method) for method in methods.METHODS)]
    return records.table(["Problem", *methods.METHODS], [*rows, counts]) + (
        f"\nquadrabo is ahead of both qLogNEHVI and Optuna's GP on {sum(wins)} of the {len(rows)}, "
        f"and behind TPE on {sum(losses) or 'none'}.\n"
    )
