"""Narrow peaks, limits and drift, against peers. Writes tables of docs/live-benchmarks.md."""

import numpy as np

from bench.common import records
from bench.live import wind
from bench.live.methods import (
    MEMORIES,
    METHODS,
    NOISY_PEERS,
    QUICK_PEERS,
    SETTLING,
    SLOW_PEERS,
    Meter,
)
from bench.live.problems import DESIGNED
from bench.live.unseen import UNSEEN

PROBLEMS = DESIGNED | UNSEEN
FIRST_SEED, SEEDS, FEW_SEEDS, SLOW_SEEDS = 1000, 20, 3, 1
SLOW_SECONDS = 150  # of CPU time, after which a slow peer's run is stopped
HEADLINE = {("Optuna GP", "fibre"), ("Optuna GP", "fenced")}  # these have more, run to the end
Results = dict[records.Job, records.Record]


def seeds(method: str, name: str) -> int:
    if method in MEMORIES:
        return FEW_SEEDS * (name == "circling")
    if method in SLOW_PEERS:
        return FEW_SEEDS if (method, name) in HEADLINE else SLOW_SEEDS * (name in DESIGNED)
    if method in NOISY_PEERS:
        return SEEDS // 2 * (name in DESIGNED)
    return SEEDS if name in DESIGNED else SEEDS // 2


def run(job: records.Job) -> records.Record:
    method, name, seed = job
    machine = PROBLEMS[name](np.random.default_rng(seed))
    is_capped = method in SLOW_PEERS and (method, name) not in HEADLINE
    meter = Meter(machine, seed, SLOW_SECONDS if is_capped else np.inf)
    answer, steps = METHODS[method](meter, seed), len(meter.values)
    record = {"score": float(f"{meter.score(answer):.5g}"), "steps": steps, "of": machine.steps}
    if machine.losses:
        record |= {"unsafe": meter.unsafe, "binds": bool(machine.least() > 1e-6)}
    return record


def runs_of(results: Results, method: str, name: str) -> list[records.Record]:
    return [record for job, record in results.items() if job[:2] == (method, name)]


def cell(runs: list[records.Record]) -> str:
    if not runs:
        return ""
    text = f"{np.median([run['score'] for run in runs]):.2g}"
    steps = sum(run["steps"] for run in runs)
    if "unsafe" in runs[0]:
        text += f"; {sum(run['unsafe'] for run in runs) / steps:.2%} unsafe".replace(".00%", "%")
    return text + f" (after {steps // len(runs)} steps)" * (steps < len(runs) * runs[0]["of"])


def table(results: Results, names: list[str], peers: list[str]) -> str:
    def row(method: str) -> list[str]:
        runs = [runs_of(results, method, name) for name in names]
        fewest, most = min(map(len, runs)), max(map(len, runs))
        return [method, f"{fewest}" + f" to {most}" * (most > fewest), *map(cell, runs)]

    worst = [f"{max(records.column(results, 'quadrabo', name, 'score')):.2g}" for name in names]
    rows = [row("quadrabo"), ["Its worst seed", "", *worst], *map(row, peers)]
    return records.table(["Method", "Seeds", *(f"`{name}`" for name in names)], rows)


def binding(results: Results, name: str) -> str:
    runs = [run["score"] for run in runs_of(results, "quadrabo", name) if run["binds"]]
    return f"{np.median(runs):.2g} on the {len(runs)} such seeds of `{name}`"


def wind_table() -> str:
    counts = {"quadrabo": SEEDS, "Never move": 1} | dict.fromkeys(MEMORIES | QUICK_PEERS, FEW_SEEDS)
    counts["COBYQA"] = 1  # SciPy locks it for a whole run, so two could not go in step
    runs = [(method, FIRST_SEED + seed) for method in counts for seed in range(counts[method])]
    means = np.mean(np.array(wind.powers(runs))[:, SETTLING:], axis=1)
    rows = []
    for method, count in counts.items():
        own = means[[run[0] == method for run in runs]]
        rows.append([method, str(count), f"{np.median(own):.2f}", f"{own.min():.2f}"])
    return records.table(["Method", "Seeds", "Mean power in MW", "Worst seed"], rows)


if __name__ == "__main__":
    jobs = [
        (method, name, FIRST_SEED + seed)
        for method in METHODS
        for name in PROBLEMS
        for seed in range(seeds(method, name))
    ]
    arguments = records.parse_arguments(__doc__, ["quadrabo"])
    found = records.collect("live", jobs, run, arguments)
    quick = ["Never move", *QUICK_PEERS]
    memory = min(np.median([r["score"] for r in runs_of(found, m, "circling")]) for m in MEMORIES)
    notes = (
        f"\nWhere the best setting lies on a fence, the median is {binding(found, 'fenced')}, and "
        f"{binding(found, 'walled')}. On `circling`, the best `memory` scores {memory:.2g}.\n"
    )
    peers = [*quick, *NOISY_PEERS, *SLOW_PEERS]
    records.publish("live-benchmarks.md", "designed", table(found, [*DESIGNED], peers) + notes)
    if not arguments.only and not arguments.seeds:  # its runs are not kept
        records.publish("live-benchmarks.md", "wind", wind_table())
    records.publish("live-benchmarks.md", "unseen", table(found, [*UNSEEN], quick))
