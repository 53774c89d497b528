"""Tables of real systems, against random search and four peers. Writes docs/real-systems.md's.

FOLDER has a folder for each table, laid out as that page describes.
"""

from functools import partial
from pathlib import Path

import numpy as np

from bench.common import records
from bench.systems import kernels, methods, tables
from bench.systems.methods import METHODS

SEEDS = {"quadrabo": 24, "Random": 24, "Optuna TPE": 24, "Optuna GP": 3, "SMAC3": 2}
KERNELS, MOLECULES = ("gpu_convolution", "gpu_gemm"), "redoxmers"
DESCRIBED = f"{MOLECULES}, descriptors"
PAGE = "real-systems.md"
Found = dict[records.Job, records.Record]


def jobs(names: list[str]) -> list[records.Job]:
    every = range(SEEDS["quadrabo"])
    return [
        *((m, name, seed) for m in METHODS for seed in range(SEEDS[m]) for name in names),
        *(
            (m, name, seed)
            for m in kernels.METHODS
            for name in KERNELS
            if name in names
            for seed in every
        ),
        *(("quadrabo", DESCRIBED, seed) for seed in every if MOLECULES in names),
    ]


def run(folder: Path, job: records.Job) -> records.Record:
    method, name, seed = job
    system = tables.read(folder, MOLECULES if name == DESCRIBED else name)
    if name == DESCRIBED:
        rows = methods.quadrabo(system, seed, tables.descriptors(folder, MOLECULES))
    else:
        rows = (METHODS | kernels.METHODS)[method](system, seed)
    score = partial(tables.score, system.values(seed), rows)
    scores = {"early": score(tables.EARLY), "late": score(tables.LATE)}
    return {k: round(v, 4) for k, v in scores.items()} | {"repeats": len(rows) - len(set(rows))}


def mean(values: list[float]) -> str:
    """With its standard error, if there are enough values to tell it."""
    if len(values) < 5:
        return records.summary(values, np.mean, ".2f")
    return f"{np.mean(values):.2f} ± {np.std(values, ddof=1) / np.sqrt(len(values)):.2f}"


def score_table(found: Found, names: list[str], key: str) -> str:
    scores = {m: [records.column(found, m, name, key) for name in names] for m in METHODS}
    rows = [
        [f"`{name}`", *(records.summary(scores[m][place], np.mean, ".2f") for m in METHODS)]
        for place, name in enumerate(names)
    ]
    by_seed = [
        np.mean([*zip(*scores[m], strict=False)] or np.empty((0, 1)), axis=1) for m in METHODS
    ]
    for count in sorted(set(SEEDS.values()), reverse=True):
        cells = [mean(list(each[:count])) if len(each) >= count else "" for each in by_seed]
        rows.append([f"**Mean of seeds 0 to {count - 1}**", *cells])
    return records.table(["Table", *(f"{m}, {SEEDS[m]} seeds" for m in METHODS)], rows)


def pairs_table(found: Found, title: str, rows: dict[str, str], names: dict[str, str]) -> str:
    """`rows` has a method for each title, and `names` a problem for each pair of columns."""
    keys = ("late", "early")
    cells = [
        [row, *(mean(records.column(found, m, n, key)) for n in names.values() for key in keys)]
        for row, m in rows.items()
    ]
    return records.table([title, *(f"{name}: {key}" for name in names for key in keys)], cells)


if __name__ == "__main__":
    arguments = records.parse_arguments(__doc__, ["quadrabo"], folder=True)
    names = tables.names(arguments.folder)
    found = records.collect("systems", jobs(names), partial(run, arguments.folder), arguments)
    for key in ("late", "early"):
        records.publish(PAGE, key, score_table(found, names, key))
    tuners = {method: method for method in ["quadrabo", *kernels.METHODS]}
    records.publish(
        PAGE, "kernels", pairs_table(found, "Method", tuners, {f"`{k}`": k for k in KERNELS})
    )
    forms = {"Plain choices": MOLECULES, "With descriptors": DESCRIBED}
    records.publish(
        PAGE, "descriptors", pairs_table(found, "Method", {"quadrabo": "quadrabo"}, forms)
    )
