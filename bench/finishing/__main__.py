"""Few changes, tolerances, stopping and the potential.

Writes tables of docs/finishing-benchmarks.md.
`--only` takes the parts sparse, gcc, stop and potential.
"""

from collections.abc import Callable

import numpy as np

from bench.common import records
from bench.finishing import compiler, sparse, stopping
from bench.live import accelerators

SEEDS, GCC_SEEDS, FEW_CHANGES = 20, 3, 7
ANSWERS = {"plain": "A plain recommendation", "simplify": f"`simplify={sparse.KEEP}`"}
CLAIMS = {
    "active tolerances": "The tolerance of a number that matters is close to the true one",
    "idle tolerances": "The tolerance of a number with no effect is close to the true one",
    "good values": "A good value of a choice that matters is among the alternatives",
    "bad values": "A bad value of a choice or flag that matters is not among them",
    "idle values": "A value of a choice or flag with no effect is among them",
}
PARTS: dict[str, Callable[[str, int], records.Record]] = {
    "sparse": sparse.run,
    "gcc": compiler.run,
    "stop": stopping.stop,
    "potential": stopping.potential,
}
JOBS = [
    ("quadrabo", f"{part}, {name}", seed)
    for part, names, seeds in [
        ("sparse", ANSWERS, SEEDS),
        ("gcc", ANSWERS, GCC_SEEDS),
        ("stop", stopping.MACHINES, SEEDS),
        ("potential", stopping.FUNCTIONS, SEEDS),
    ]
    for name in names
    for seed in range(seeds)
]
Found = dict[records.Job, records.Record]


def run(job: records.Job) -> records.Record:
    part, name = job[1].split(", ")
    return PARTS[part](name, job[2])


def fields(found: Found, problem: str, *keys: str) -> list[np.ndarray]:
    return [np.array(records.column(found, "quadrabo", problem, key)) for key in keys]


def count(holds: np.ndarray) -> str:
    return f"{holds.sum()} of {len(holds)}"


def sparse_table(found: Found) -> str:
    rows = []
    for how, title in ANSWERS.items():
        changes, share = fields(found, f"sparse, {how}", "changes", "share")
        if len(share):
            both = count((changes <= FEW_CHANGES) & (share >= sparse.KEEP))
            shares = f"{np.median(share):.1%}", f"{share.min():.1%}"
            rows.append([title, f"{np.median(changes):g}", str(changes.max()), *shares, both])
    header = ["Answer", "Median changes", "Most", "Median share of the gain", "Least"]
    both = f"At most {FEW_CHANGES} changes and at least {sparse.KEEP:.0%}"
    return records.table([*header, both], rows)


def gcc_table(found: Found) -> str:
    runs = {job: record for job, record in sorted(found.items()) if job[1].startswith("gcc")}
    rows = [
        [
            ANSWERS[job[1].split(", ")[1]],
            str(job[2]),
            *(f"{r[k]:,}" for k in ("changes", "bytes", "best")),
        ]
        for job, r in runs.items()
    ]
    notes = {
        f"\nWith GCC {r['gcc']}, `-O2` gives {r['O2']:,} bytes, and `-Os` gives {r['Os']:,}.\n"
        for r in runs.values()
    }
    header = ["Answer", "Seed", "Changes", "Bytes", "Bytes of the run's best trial"]
    return records.table(header, rows) + "".join(sorted(notes))


def agreement_table(found: Found) -> str:
    runs, rows = records.column(found, "quadrabo", "sparse, plain", "agreement"), []
    for kind, claim in CLAIMS.items():
        right, total = (sum(run[kind][i] for run in runs if kind in run) for i in (0, 1))
        rows.append([claim, f"{right} of {total} ({right / total:.0%})" if total else ""])
    return records.table(["Check", "Holds"], rows)


def stop_table(found: Found) -> str:
    rows = []
    for name in stopping.MACHINES:
        gaps, trials = fields(found, f"stop, {name}", "gap", "trials")
        if len(gaps):
            counts = count(gaps <= stopping.WITHIN), count(trials < stopping.BUDGET)
            rows.append([f"`{name}`", *counts, f"{np.median(trials):g}", f"{gaps.max():.2g}"])
    header = ["Problem", f"Runs that end within {stopping.WITHIN}", "Runs that stop early"]
    return records.table([*header, "Median trials", "Worst gap"], rows)


def potential_table(found: Found) -> str:
    rows = []
    for name in stopping.FUNCTIONS:
        bounds, regrets = fields(found, f"potential, {name}", "potential", "regret")
        for trials, bound, regret in zip(stopping.LOOKS, bounds.T, regrets.T, strict=False):
            counts = count(regret <= bound), count(np.isinf(bound))
            rows.append(
                [name, str(trials), *counts, *(f"{np.median(v):.2g}" for v in (bound, regret))]
            )
    header = ["Function", "Trials", "The bound holds", "It is infinite"]
    return records.table([*header, "Median potential", "Median regret"], rows)


if __name__ == "__main__":
    arguments = records.parse_arguments(__doc__, ["quadrabo"])
    if not accelerators.installed():
        raise SystemExit(f"This benchmark cannot run. {accelerators.MISSING}")
    found = records.collect("finishing", JOBS, run, arguments)
    tables = {
        "sparse": sparse_table,
        "gcc": gcc_table,
        "agreement": agreement_table,
        "stop": stop_table,
        "potential": potential_table,
    }
    for name, table in tables.items():
        records.publish("finishing-benchmarks.md", name, table(found))
