"""Three screens of reaction yield, against Optuna's TPE and a random forest.

FOLDER holds the three *_experiment_index.csv files from experiments/data of the repository
b-shields/edbo. Writes a table of docs/real-systems.md.
"""

import argparse
from functools import partial
from pathlib import Path

import numpy as np

from bench.common import records
from bench.screens import tables
from bench.screens.methods import REGRESSIONS, SEARCHES

BUDGET, SEEDS, HELD_OUT, SPLITS = 50, 30, 400, 5
HELD = ", held out"
JOBS = [
    *((m, name, seed) for m in SEARCHES for name in tables.FILES for seed in range(SEEDS)),
    *((m, name + HELD, s) for m in REGRESSIONS for name in tables.FILES for s in range(SPLITS)),
]


def run(folder: Path, job: records.Job) -> records.Record:
    method, name, seed = job
    screen = tables.read(folder, name.removesuffix(HELD))
    if not name.endswith(HELD):
        tried = SEARCHES[method](screen, BUDGET, seed)
        best = max(screen.yields.get(setting, 0.0) for setting in tried)
        return {"best": round(best, 2), "repeats": len(tried) - len(set(tried))}
    settings = list(screen.yields)
    shuffled = [settings[row] for row in np.random.default_rng(seed).permutation(len(settings))]
    held, known = shuffled[:HELD_OUT], shuffled[HELD_OUT:]
    errors = REGRESSIONS[method](screen, known, held) - [screen.yields[s] for s in held]
    return {"error": round(float(np.sqrt(np.mean(errors**2))), 3)}


def table(found: dict[records.Job, records.Record]) -> str:
    def row(title: str, key: str, method: str, suffix: str = "") -> list[str]:
        cells = [f"{title}: {method}"]
        for name in tables.FILES:
            values = [r[key] for job, r in found.items() if job[:2] == (method, name + suffix)]
            doubt = np.std(values, ddof=1) / np.sqrt(len(values))
            cells.append(f"{np.mean(values):.1f} ± {doubt:.1f}")
        return cells

    rows = [row("Best yield", "best", method) for method in SEARCHES]
    rows += [row("Repeats", "repeats", method) for method in ("quadrabo", "Optuna TPE")]
    rows += [row("Error", "error", method, HELD) for method in REGRESSIONS]
    return records.table(["Mean and its standard error", *tables.FILES], rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", metavar="FOLDER", type=Path)
    parser.add_argument("--rerun", nargs="*", default=["quadrabo"], metavar="METHOD")
    parser.add_argument("--processes", type=int)
    arguments = parser.parse_args()
    for name in tables.FILES:
        tables.find(arguments.folder, name)
    found = records.collect("screens", JOBS, partial(run, arguments.folder), arguments)
    records.publish("real-systems.md", "screens", table(found))
