"""Runs the installed quadrabo on every family of problems, and compares it with a stored run.

Scores are medians, and lower is better. "New / old" is the geometric mean of the ratios on paired
seeds, and "Time" is the same for the CPU time of a step, which means little between two machines.
Seeds that the reference lacks count as (+n). It exits with 1 if a family is worse.
"""

import argparse
import json
import math
import os
import sys
import time
import warnings
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial
from pathlib import Path

from bench.common.records import DATA
from bench.live import accelerators
from bench.scorecard import verdict
from bench.scorecard.problems import FAMILIES, Case, published_screens, real_systems

QUICK_SEEDS, FULL_SEEDS = 12, 36


@cache
def families(tables: Path | None, systems: Path | None) -> dict[str, dict[str, Case]]:
    return FAMILIES | {
        "screens": FAMILIES["screens"] | (published_screens(tables) if tables else {}),
        "systems": real_systems(systems) if systems else {},
    }


def measure(
    tables: Path | None, systems: Path | None, job: tuple[str, str, int]
) -> list[float | None]:
    family, name, seed = job
    case, start = families(tables, systems)[family][name], time.process_time()
    try:
        with warnings.catch_warnings(action="ignore"):
            score, steps, unsafe = case.run(seed)
        if not math.isfinite(score):
            raise ValueError(f"the score is {score}")
    except Exception as error:
        print(f"\n{name}, seed {seed}: {error!r}", file=sys.stderr)
        return [None] * 3
    seconds = float(f"{(time.process_time() - start) / steps:.2g}")
    return [float(f"{score:.4g}"), None if unsafe is None else round(unsafe / steps, 4), seconds]


def save(path: Path, run: verdict.Run) -> None:
    """As JSON, with a line for each problem."""
    lines = [json.dumps({name: run[name]}, separators=(",", ":"))[1:-1] for name in run]
    path.write_text("{\n" + ",\n".join(lines) + "\n}\n")


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m bench.scorecard", description=__doc__)
    add, file = parser.add_argument, {"type": Path, "metavar": "FILE"}
    add("--quick", action="store_true", help=f"{QUICK_SEEDS} seeds in place of {FULL_SEEDS}")
    add("--only", nargs="+", metavar="NAME", help="families or problems")
    add("--seeds", type=int, metavar="N", help="slow problems take every second or third")
    add("--first-seed", type=int, default=0, metavar="N")
    add("--tables", type=Path, metavar="FOLDER", help="adds the screens of bench.screens")
    add("--systems", type=Path, metavar="FOLDER", help="adds the tables of bench.systems")
    add("--against", **file, default=DATA / "scorecard_b72ffb9.json", help="the reference")
    add("--processes", type=int, default=os.cpu_count())
    add = parser.add_mutually_exclusive_group().add_argument
    add("--save", **file, help="keep this run")
    add("--extend", **file, help="run only what this saved run lacks, and add that to it")
    add("--load", **file, help="compare this saved run, and run nothing")
    given = parser.parse_args()

    known = families(given.tables, given.systems)
    if unknown := set(given.only or ()).difference(known, *known.values()):
        parser.error(f"no family or problem is called {', '.join(sorted(unknown))}")
    if "systems" in (given.only or ()) and not given.systems:
        parser.error("the family systems needs --systems FOLDER")
    count = given.seeds or (QUICK_SEEDS if given.quick else FULL_SEEDS)
    seeds = range(given.first_seed, given.first_seed + count)
    chosen = [(f, n) for f in known for n in known[f] if not given.only or {f, n} & {*given.only}]
    old, kept = json.loads(given.against.read_text()), given.load or given.extend
    new = json.loads(kept.read_text()) if kept else {}

    if not given.load:
        if not accelerators.installed() and any(family == "rings" for family, _ in chosen):
            print(f"The family rings is skipped. {accelerators.MISSING}")
            chosen = [(family, name) for family, name in chosen if family != "rings"]
        jobs = [(f, n, s) for s in seeds for f, n in chosen if s % known[f][n].every == 0]
        jobs = [(f, n, s) for f, n, s in jobs if str(s) not in new.get(n, ())]
        with ProcessPoolExecutor(given.processes) as pool:
            results = zip(
                jobs, pool.map(partial(measure, given.tables, given.systems), jobs), strict=True
            )
            for done, ((_, name, seed), result) in enumerate(results, 1):
                new.setdefault(name, {})[str(seed)] = result
                if path := given.save or given.extend:
                    save(path, new)
                if sys.stderr.isatty():
                    print(f"{done} of {len(jobs)} runs", end="\r", file=sys.stderr)
    if not given.load or given.seeds or given.quick or given.first_seed:
        new = {n: {s: new[n][s] for s in new[n] if int(s) in seeds} for n in new}

    floors: dict[str, dict[str, float]] = {}
    for family, name in chosen:
        if new.get(name):
            floors.setdefault(family, {})[name] = known[family][name].floor
    table, worse = verdict.compare(old, new, floors)
    print(table)
    return int(worse)


if __name__ == "__main__":
    sys.exit(main())
