"""Keeps the runs in a data file, so that the peers' hours are spent only once."""

import json
from collections.abc import Callable, Iterable

from bench.common import records
from bench.common.records import Job, Record

NAME = "tradeoffs"


def load() -> dict[Job, Record]:
    path = records.DATA / f"{NAME}.jsonl"
    lines = path.read_text().splitlines() if path.exists() else []
    return {(r["method"], r["problem"], r["seed"]): r for r in map(json.loads, lines)}


def extend(jobs: Iterable[Job], run: Callable[[Job], Record]) -> None:
    """Saves each run as it ends, beside all that the file holds by then."""
    for job in jobs:
        record = dict(zip(("method", "problem", "seed"), job, strict=True)) | run(job)
        kept = load() | {job: record}
        records.save(NAME, [kept[key] for key in sorted(kept)])
        print(*job, f"took {record['seconds']} s", sep=", ", flush=True)
