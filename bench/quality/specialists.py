"""TuRBO and BoTorch's log-EI on the quality table's problems, against quadrabo's stored runs.

Each run is saved as it ends, and only the missing ones are made. A run that a lower cap stopped
counts as missing. Writes a table of docs/benchmarks.md.
"""

import argparse
import json
import time

import numpy as np

from bench.common import records
from bench.common.methods import SPECIALISTS
from bench.quality.suites import MAIN, STRIDE, make_problem, regrets

NAME = "specialists"


def stored(name: str) -> dict[records.Job, records.Record]:
    path = records.DATA / f"{name}.jsonl"
    lines = path.read_text().splitlines() if path.exists() else []
    return {(r["method"], r["problem"], r["seed"]): r for r in map(json.loads, lines)}


def run_missing(methods: list[str], names: list[str], seeds: int, cap: float) -> None:
    runs = stored(NAME)
    for job in [(m, name, seed) for seed in range(seeds) for name in names for m in methods]:
        method, name, seed = job
        if job in runs and not (runs[job]["stopped"] and runs[job]["cap"] < cap):
            continue
        problem, start = make_problem(name, seed), time.process_time()
        curve = regrets(method, problem, seed, cap)
        runs[job] = {"method": method, "problem": name, "seed": seed, "regret": curve, "cap": cap}
        runs[job]["stopped"] = STRIDE * len(curve) < problem.budget
        runs[job]["seconds"] = round(time.process_time() - start)
        records.save(NAME, [runs[key] for key in sorted(runs)])
        print(*job, f"{STRIDE * len(curve)} evaluations, {runs[job]['seconds']} s", flush=True)


def table() -> str:
    """A row compares at the most evaluations that all of the peer's runs reached."""
    runs, rows = stored("quality") | stored(NAME), []
    for name in MAIN:
        ours = [r["regret"] for job, r in runs.items() if job[:2] == ("quadrabo", name)]
        for method in SPECIALISTS:
            theirs = [r["regret"] for job, r in runs.items() if job[:2] == (method, name)]
            if not theirs:
                continue
            reached = min(map(len, theirs))
            own, peer = (np.array([run[reached - 1] for run in each]) for each in (ours, theirs))
            medians = np.median(own), np.median(peer)
            cells = [f"**{m:.3g}**" if m == min(medians) else f"{m:.3g}" for m in medians]
            behind = f"{np.sum(own > medians[1])} of {len(own)}"
            rows.append([name, method, str(len(peer)), str(STRIDE * reached), *cells, behind])
    header = ["Problem", "Peer", "Its seeds", "Evaluations", "quadrabo", "The peer", "Runs behind"]
    return records.table(header, rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=0, help="0 only writes the table")
    parser.add_argument("--cap", type=float, default=1200, help="CPU seconds for one run")
    parser.add_argument("--methods", nargs="+", choices=SPECIALISTS, default=list(SPECIALISTS))
    parser.add_argument("--problems", nargs="+", choices=MAIN, default=list(MAIN))
    arguments = parser.parse_args()
    run_missing(arguments.methods, arguments.problems, arguments.seeds, arguments.cap)
    records.publish("benchmarks.md", NAME, table())
