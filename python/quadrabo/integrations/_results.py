"""From the rows that Xopt and other users of gest-api evaluate, to an optimiser's trials."""

import datetime
import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from numbers import Real as Number
from typing import Any, NamedTuple

import numpy as np

from .._record import reports
from .._record.draft import Draft
from .._util import checks

LOST = "no result came back, as when the evaluator raises"
MAX_EXTRAS = 100  # readings of one row that the VOCS does not name
VARIANCE = "_var"  # Xopt's suffix for the column that holds an output's variance
TIMES = ("timestamp", "time")  # the columns in which Badger and Xopt keep the Unix time
LATEST_TIME = 1e11  # seconds. Beyond it are the milliseconds that Xopt's YAML makes of a date


class Result(NamedTuple):
    x: dict[str, Any]
    readings: dict[str, float | None]  # None if not measured; a NaN objective is a failure
    sd: dict[str, float]
    time: float | None
    reason: str | None


def is_missing(entry: Any) -> bool:
    """A row of a DataFrame has NaN where it lacks a key."""
    return entry is None or (isinstance(entry, Number) and math.isnan(entry))


def is_from_xopt(row: Mapping[str, Any]) -> bool:
    return "xopt_error" in row


def parse(vocs: Any, row: Mapping[str, Any], x: dict[str, Any], label: str) -> Result:
    """A row that lacks an objective has failed."""
    readings: dict[str, float | None] = {}
    for name in (*vocs.objectives, *vocs.constraints):
        if not is_missing(row.get(name)):
            readings[name] = checks.number(f"{name!r} of {label}", row[name])
        else:
            readings[name] = math.nan if name in vocs.objectives else None
    clocks = [name for name in TIMES if name not in vocs.all_names]
    skipped = {*readings, *vocs.variables, *vocs.constants, *clocks, "_id", "live"}
    extras = {
        name: float(entry)
        for name, entry in row.items()
        if isinstance(name, str) and name not in skipped and not name.startswith("xopt_")
        if isinstance(entry, Number) and not is_missing(entry)
    }
    for name in [name for name, entry in extras.items() if math.isinf(entry)]:
        checks.warn(f"the column {name!r} holds infinity, which is left out of the trial")
        del extras[name]
    sd = {}
    for name in (*readings, *extras):
        if (key := name + VARIANCE) in extras and key not in vocs.observables:
            variance, reading = extras.pop(key), readings.get(name, extras.get(name))
            if reading is not None and math.isfinite(reading):
                sd[name] = math.sqrt(checks.finite(f"{key!r} of {label}", variance, 0))
    first = sorted(extras, key=lambda name: name not in vocs.observables)[:MAX_EXTRAS]
    readings |= {name: extras[name] for name in first}
    times = (_time(name, row.get(name)) for name in clocks)
    error = row.get("xopt_error_str")
    lines = error.strip().splitlines() if isinstance(error, str) else []
    return Result(
        x,
        readings,
        {name: each for name, each in sd.items() if name in readings},
        next((time for time in times if time is not None), None),
        lines[-1][:1000].encode(errors="replace").decode()
        if lines
        else None,  # a traceback ends with the cause
    )


def _time(name: str, entry: Any) -> float | None:
    """Unix seconds. A date without a zone is local, though pandas would take it for UTC."""
    if is_missing(entry) or str(entry) in ("NaT", "<NA>"):
        return None
    if isinstance(entry, str):
        with suppress(ValueError):
            entry = datetime.datetime.fromisoformat(entry)
    if isinstance(entry, datetime.datetime):
        return datetime.datetime.timestamp(entry)
    if isinstance(entry, np.datetime64):
        return reports.time(entry)
    if isinstance(entry, Number) and math.isfinite(entry):
        return float(entry) / (1e3 if float(entry) > LATEST_TIME else 1)
    checks.warn(f"the column {name!r} holds neither a Unix time nor a date, so it is ignored")
    return None


def has_failed(vocs: Any, result: Result) -> bool:
    return not all(math.isfinite(result.readings[name] or 0) for name in vocs.objectives)


def is_at(result: Result, point: Mapping[str, Any]) -> bool:
    """Whether it was measured at a suggested point, as far as a table's digits tell."""
    pairs = ((result.x[name], value) for name, value in point.items() if name in result.x)
    return all(
        math.isclose(a, b, rel_tol=1e-9)
        if isinstance(a, Number) and isinstance(b, Number)
        else a == b
        for a, b in pairs
    )


def tell(draft: Draft, trial_id: int, result: Result, again: bool = False) -> None:
    """`again` is for a trial that had been given up."""
    told = result._asdict()
    (draft.amend if again else draft.tell)(trial_id, told.pop("readings"), **told)


def observe(draft: Draft, results: Sequence[Result]) -> None:
    def columns(rows: list[dict[str, Any]]) -> dict[str, list[Any]]:
        names = dict.fromkeys(name for row in rows for name in row)
        return {name: [row.get(name) for row in rows] for name in names}

    if results:
        draft.observe(
            [result.x for result in results],
            columns([result.readings for result in results]),
            sd=columns([result.sd for result in results]),
            time=[result.time for result in results],
            reason=[result.reason for result in results],
        )
