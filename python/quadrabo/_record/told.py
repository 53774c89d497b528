"""From what is told of one trial, or observed of many, to rows."""

import math
import time as clock
from collections.abc import Sequence
from typing import Any

import numpy as np

from .._space.space import Settings
from .._util import checks
from .._util.checks import Array
from .._util.wording import worded
from . import reports
from .formula import Formula
from .history import History
from .rows import COMPLETE, CONSTRAINT, FAILED, READING, SD, Ids, Key, Table, blank_after

NO_VALUE = "no value was measured"
OBSERVED = "observed"


def numbers_told(
    history: History, value: Any, sd: Any, constraints: Any, kept: Sequence[str] = ()
) -> tuple[dict[Key, float], bool, str | None]:
    """The numbers by key, whether they make the trial a failed one, and a note among them.

    `value` may be `...` for none at all. `kept` are the readings that the trial has already.
    """
    goals, numbers, note, failed = history.goals, {}, None, value is None
    if reports.is_named(value):
        readings = reports.by_name("the readings", value)
        if isinstance(readings.get(reports.NOTE), str):
            note = reports.text("note", readings.pop(reports.NOTE))
        for name, reading in readings.items():
            if isinstance(reading, tuple | list) and len(reading) == 2:
                reading, numbers[SD, name] = reading[0], _number(f"the sd of {name!r}", reading[1])
            numbers[READING, name] = _number(f"the reading {name!r}", reading)
            if name in goals.sources and reading is not None:
                failed |= not math.isfinite(numbers[READING, name])
    elif value is not ...:
        number = reports.value(value)
        failed = math.isnan(number)
        if len(goals.sources) > 1 and not failed:
            form = worded("a dict with", "NAME=VALUE for each of")
            raise checks.refuse("value", value, f"{form} the readings {goals.named}")
        numbers = {(READING, name): number for name in goals.sources}
    if sd is not None:
        names = [*kept, *(name for kind, name in numbers if kind == READING)]
        for name, each in reports.sds(history, sd, names).items():
            numbers[SD, name] = _number(f"the sd of {name!r}", each)
    for name, level in reports.by_name("constraints", constraints).items():
        numbers[CONSTRAINT, name] = _number(f"constraint {name!r}", level)
    for (kind, name), number in numbers.items():
        if kind == SD:
            reports.check_sd(name, number)
        elif kind == READING and name in goals.sources and math.isinf(number):
            numbers[kind, name] = math.nan
    return numbers, failed, note


def formula_fault(history: History, ids: Ids) -> ValueError | None:
    """The error to raise if some of these trials have all the formula's readings, and no value."""
    formula, rows = history.goals.formula, history.rows
    if not isinstance(formula, Formula):
        return None
    ids = ids[(rows["state"][ids] == COMPLETE) & np.isnan(rows["value"][ids])]
    readings = history.table([(READING, name) for name in formula.names], ids)
    if not len(faulty := np.flatnonzero(~np.isnan(readings).any(axis=1))):
        return None
    deed, cause = formula.fault(readings[faulty[0]])
    shown = dict(zip(formula.names, readings[faulty[0]].tolist(), strict=True))
    others = f", and failed on {len(faulty) - 1} more" * (len(faulty) > 1)
    error = ValueError(
        f"on the readings {shown} of trial {ids[faulty[0]]}, the formula {deed}{others}. The "
        "readings are recorded, but have no value until amend or change(formula=...) gives them one"
    )
    error.__cause__ = cause
    return error


def _number(name: str, reported: Any) -> float:
    return math.nan if reported is None else checks.number(name, reported)


def observed_rows(
    history: History, settings: Settings, values: Any, sd: Any, constraints: Any, **texts: Any
) -> tuple[Table, tuple[Key, ...]]:
    """`texts` holds `note`, `reason` and `time`, each one for all rows or one per row."""
    count, goals = len(settings), history.goals
    if isinstance(values, list | tuple) and any(map(reports.is_named, values)):
        values = _as_columns(history, values)
    if not (named := reports.is_named(values)) and len(goals.sources) > 1:
        raise checks.refuse("values", values, f"a dict of columns, with the readings {goals.named}")
    given = reports.by_name("values", values) if named else {goals.first: values}
    if _is_text(given.get(reports.NOTE)):
        texts["note"] = given.pop(reports.NOTE)

    def column(label: str, numbers: Any) -> Array:
        return checks.column(label, numbers, count, "xs")

    columns = {
        (READING, name): column(f"the reading {name!r}" if named else "values", each)
        for name, each in given.items()
    }
    failed = np.zeros(count, bool)
    for name in goals.sources:
        if (numbers := columns.get((READING, name))) is not None:
            broken = ~np.isfinite(numbers)
            columns[READING, name] = np.where(broken, np.nan, numbers)
            if named and broken.any():  # among readings, None is one that was not measured
                broken &= np.array(
                    [n is not None for n in np.ravel(np.asarray(given[name], object))]
                )
            failed |= broken
    if not failed.all():
        reports.check_complete(history, given)
    for name, each in reports.sds(history, sd, given).items():
        each = np.full(count, each) if np.ndim(each) == 0 else each
        columns[SD, name] = column(f"the sd of {name!r}", each)
        reports.check_sd(name, columns[SD, name])
    for name, each in reports.by_name("constraints", constraints).items():
        columns[CONSTRAINT, name] = column(f"constraint {name!r}", each)

    keys = history.keys + tuple(key for key in columns if key not in history.columns)
    reports.check_counts(history, keys)
    rows = blank_after(len(history.rows), count, history.space.dim, keys)
    rows["setting"], rows["asked"] = settings, False
    rows["state"] = np.where(failed, FAILED, COMPLETE)
    for place, key in enumerate(keys):
        rows["numbers"][:, place] = columns.get(key, np.nan)
    _describe(rows, failed, **texts)
    return rows, keys


def _describe(rows: Table, failed: Any, note: Any, reason: Any, time: Any) -> None:
    def each(name: str, given: Any, check: Any) -> Any:
        if isinstance(given, str) or not np.iterable(given):
            return check(given)
        if len(given := list(given)) != len(rows):
            raise ValueError(f"{name} has {len(given)} entries; expected one, or {len(rows)}")
        return [check(item if item == item else None) for item in given]

    rows["note"] = each("note", note, lambda text: reports.text("note", text))
    rows["reason"], rows["failure"][failed] = OBSERVED, NO_VALUE
    if reason is not None:
        reasons = np.empty(len(rows), object)
        reasons[:] = each("reason", reason, lambda text: reports.text("reason", text))
        for field, chosen in (("failure", failed), ("reason", ~failed)):
            rows[field][chosen & reasons.astype(bool)] = reasons[chosen & reasons.astype(bool)]
    now = clock.time()
    rows["time"] = each("time", time, lambda when: now if when is None else reports.time(when))


def _as_columns(history: History, rows: Sequence[Any]) -> dict[str, list[Any]]:
    """From one dict per row, in which a row that is None has failed."""
    named = [reports.by_name(f"row {index} of values", row) for index, row in enumerate(rows)]
    columns = {name: [row.get(name) for row in named] for name in {n: 0 for r in named for n in r}}
    for index, row in enumerate(rows):
        if row is None:
            for name in history.goals.sources:
                columns.setdefault(name, [None] * len(rows))[index] = math.nan
        elif not numbers_told(history, row, None, None)[1]:
            reports.check_complete(history, named[index])
    return columns


def _is_text(column: Any) -> bool:
    return isinstance(column, str) or (
        np.iterable(column) and any(isinstance(c, str) for c in column)
    )
