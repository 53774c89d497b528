"""Writing an optimiser's trials as a table."""

import csv
from collections import Counter
from collections.abc import Iterator
from typing import Any

import numpy as np

from .._campaign.optimizer import Optimizer
from .._campaign.view import View
from .._record.goals import VALUE
from .._record.rows import CONSTRAINT, FAILED, PENDING, READING, SD, STATES
from .._space.labels import choice_labels, knob_names
from .._util.checks import Array, warn
from .._util.files import PathLike, replacing
from . import _names
from ._cells import guard, time_text
from ._names import key
from ._workbook import check_replaceable, is_other_workbook, is_workbook, write_workbook

_OWN_KEYS = {"trial", "state", "value", "cost", *(key(n[0]) for n in _names.OWN_NAMES.values())}
_PREFIXES = (_names.KNOB_PREFIX, _names.READING_PREFIX, _names.SD_PREFIX)


def export_csv(optimizer: Optimizer, path: PathLike) -> int:
    """Writes one row per trial, and returns their number. No cell is a spreadsheet's formula.

    Results can be typed into the rows of pending trials, and `import_csv` then tells them.

    Args:
        optimizer: The campaign.
        path: The file, which is replaced once the new one is complete. It is a workbook if its
            name ends in .xlsx, and otherwise CSV. "-" is standard output. A workbook that holds
            any sheet but an earlier export is refused.
    """
    check_replaceable(path)
    view = View(optimizer)
    columns = _columns(view)
    header, rows = list(columns), map(list, zip(*columns.values(), strict=True))
    if is_workbook(path):
        write_workbook(path, header, rows)
    else:
        if is_other_workbook(path):
            warn(f"{path} is written as CSV; for a workbook, end its name with .xlsx")
        # Excel takes a file without a byte-order mark to be in the local code page.
        with replacing(path, "utf-8" if path == "-" else "utf-8-sig") as stream:
            writer = csv.writer(stream)
            writer.writerow(map(guard, header))
            writer.writerows([guard(c) if isinstance(c, str) else c for c in row] for row in rows)
    return len(view.rows)


def _columns(view: View) -> dict[str, Any]:
    """By name, the cells of each."""
    rows, goals, knobs = view.rows, view.goals, _knobs(view)
    empty, waiting = np.full(len(rows), np.nan), bool(view.pending)
    readings = dict.fromkeys(goals.named, empty) | view.numbers(READING)
    names = _reading_names(view, list(readings), list(knobs))
    taken = {key(name) for name in (*knobs, *names.values(), *view.constraint_names)}

    def own(field: str) -> str:
        long, short, *_ = _names.OWN_NAMES[field]
        return long if key(short) in taken else short

    columns: dict[str, Any] = {
        "trial": range(len(rows)),
        "state": (STATES[s] for s in rows["state"]),
    }
    if goals.first in goals.sources:
        columns[names[goals.first]] = _cells(readings.pop(goals.first))
    else:
        columns[VALUE] = _cells(rows["value"])
    columns |= knobs
    for name, levels in sorted(view.numbers(CONSTRAINT).items()):
        columns[_names.CONSTRAINT_PREFIX + name] = _cells(levels)
    if np.isfinite(rows["cost"]).any() or (view.moves.observed and waiting):
        columns[own("cost")] = _cells(rows["cost"])
    if view.moves.observed and (rows["pivot"] >= 0).any():
        columns[own("pivot_cost")] = _cells(rows["pivot_cost"])
    columns |= {names[name]: _cells(column) for name, column in readings.items()}
    sds = dict.fromkeys(goals.sources if waiting else (), empty) | view.numbers(SD)
    columns |= {_names.SD_PREFIX + name: _cells(column) for name, column in sds.items()}

    # A pending trial's time is that of its ask, which must not come back as the measurement's.
    times = np.where(rows["state"] == PENDING, np.nan, rows["time"]).tolist()
    reasons = np.where(rows["state"] == FAILED, rows["failure"], rows["reason"])
    columns[own("note")] = (note or "" for note in rows["note"])
    columns[own("time")] = (time_text(time) if time == time else "" for time in times)
    columns[own("reason")] = (reason or "" for reason in reasons)
    return columns


def _cells(numbers: Array) -> Iterator[float | str]:
    return (number if number == number else "" for number in map(float, numbers))


def _knobs(view: View) -> dict[str, Any]:
    space, names = view.space, knob_names(view.space)
    if any(
        key(name) in _OWN_KEYS
        or key(name).startswith(("params", "constraint"))
        or name.startswith(_PREFIXES)
        for name in names
    ):
        names = [_names.KNOB_PREFIX + name for name in names]
    columns = {}
    for name, axis, numbers in zip(names, space.axes, view.rows["setting"].T, strict=True):
        labels = choice_labels(axis)
        if len(set(labels)) < len(labels):
            raise ValueError(f"two choices of {axis.label} print alike, so no table can hold them")
        columns[name] = (
            map(labels.__getitem__, map(int, numbers))
            if labels
            else map(axis.to_value, map(float, numbers))
        )
    return columns


def _reading_names(view: View, readings: list[str], knobs: list[str]) -> dict[str, str]:
    """Each reading's column has a prefix if import could take its plain name for another thing."""
    goals = view.goals
    keys = Counter(map(key, (*readings, *knobs, *knob_names(view.space), *view.constraint_names)))
    others = {key(name) for names in _names.OWN_NAMES.values() for name in names}
    others |= {key(name) for name in (*_names.ID_NAMES, *_names.STATE_NAMES)}

    def is_plain(name: str) -> bool:
        if name == VALUE == goals.first and name in goals.sources:
            return True
        if keys[key(name)] > 1 or key(name) in _OWN_KEYS - {"cost"} or name != name.strip():
            return False
        if key(name).startswith(("params", "constraint", "reading", "systemattrs")):
            return False
        if name in goals.named:
            return bool(name) and not name.startswith(_names.SD_PREFIX)
        return not (key(name) in others or _names.is_bookkeeping(name) or _names.is_sd(name))

    return {name: name if is_plain(name) else _names.READING_PREFIX + name for name in readings}
