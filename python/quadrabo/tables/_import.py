"""Reading a history into an optimiser."""

import math
from array import array
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from .._campaign.optimizer import Optimizer
from .._campaign.view import View
from .._space.labels import knob_names
from .._space.space import Space
from .._util.checks import Array, refuse
from .._util.files import PathLike
from ._cells import MARKS, TRUTHS, Choices, Numbers
from ._columns import Columns, count_knobs, key
from ._sheet import Sheet

# A trial that was stopped early has no final value, and did not fail either.
_STATES = {
    "complete": ("complete", "completed", "done", "ok", "success", ""),
    "failed": ("failed", "fail", "error"),
    "skipped": (
        *("pending", "running", "waiting", "candidate", "staged", "dispatched"),
        *("pruned", "earlystopped", "abandoned", "stale"),
    ),
}
STATES = {word: state for state, words in _STATES.items() for word in words}
XOPT_STATES = {word: "failed" if error else "complete" for word, error in TRUTHS.items()}
XOPT_STATES[""] = "complete"


@dataclass(frozen=True)
class Imported:
    """How many rows became trials or were skipped, and which column held the values."""

    complete: int
    failed: int
    skipped: int
    value_column: str


def import_csv(
    optimizer: Optimizer,
    path: PathLike,
    *,
    value: str | None = None,
    columns: Mapping[Any, str] | None = None,
    constraints: Mapping[str, str] | None = None,
    decimal: str | None = None,
    encoding: str = "utf-8-sig",
) -> Imported:
    """Records the finished trials of a CSV file as observations: all of them, or on an error none.

    Columns are found by name. Where the names differ, `value` gives the objective's column, and
    `columns` and `constraints` map knobs and constraints to theirs. `decimal` is "." or ",".
    """
    view = View(optimizer)
    space = view.space
    if decimal not in (None, *MARKS):
        raise refuse("decimal", decimal, "'.' or ','")
    if not isinstance(value, str | None):
        raise refuse("value", value, "the name of a column")
    names = knob_names(space)
    for knob, column in _column_names("columns", columns).items():
        names[space.position(knob)] = column
    constraints = _column_names("constraints", constraints)
    keys = {key(name) for name in names}
    try:
        "".encode(encoding)
    except LookupError:
        raise refuse("encoding", encoding, "a text encoding, such as cp1252 or utf-16") from None

    try:
        with open(path, encoding=encoding, newline="") as stream:
            sheet = Sheet(stream, lambda cells: count_knobs(cells, keys))
            known = list(view.constraint_names)
            found = Columns(sheet.header, names, value, constraints, known)
            table, skipped = _read(sheet, found, space, Numbers(decimal, sheet.separator))
    except UnicodeError:
        raise ValueError(
            f"{path} is not {encoding.removesuffix('-sig')} text; save it as CSV in UTF-8, or give "
            "the option encoding, such as cp1252 or utf-16"
        ) from None
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None

    settings, (values, *levels) = table[:, : space.dim], table[:, space.dim :].T
    if len(table):
        xs = settings if space.plain else map(space.to_x, settings)
        optimizer.observe(xs, values, constraints=dict(zip(found.constraints, levels, strict=True)))
    complete = int(np.isfinite(values).sum())
    return Imported(complete, len(table) - complete, skipped, sheet.header[found.value].strip())


def _column_names(option: str, given: Any) -> Mapping[Any, str]:
    if given is None:
        return {}
    if not isinstance(given, Mapping) or not all(isinstance(c, str) for c in given.values()):
        raise refuse(option, given, "a dict whose values are the names of columns")
    return given


def _read(sheet: Sheet, found: Columns, space: Space, numbers: Numbers) -> tuple[Array, int]:
    """Rows of (setting, value, constraints), and the number of rows skipped."""
    columns = [*found.knobs, found.value, *found.constraints.values()]
    readers = [Choices(axis, numbers).read if axis.choices else numbers.read for axis in space.axes]
    readers += [numbers.read] * (len(columns) - space.dim)
    needed = set(columns) if found.state is None else {*columns, found.state}
    table, skipped = array("d"), 0
    for number, cells in sheet.rows(needed):
        try:
            state = "complete"
            if found.state is not None:
                numbers.place = (number, sheet.header[found.state])
                state = _state(sheet.header[found.state], cells[found.state])
            row = []
            for column, read in zip(columns, readers, strict=True) if state != "skipped" else ():
                numbers.place = (number, sheet.header[column])
                row.append(read(cells[column]))
                if state == "complete" and len(row) <= space.dim and not math.isfinite(row[-1]):
                    raise refuse("the cell", cells[column], "the knob's value")
        except ValueError as error:
            raise ValueError("row {}, column {!r}: {}".format(*numbers.place, error)) from None
        # Optuna records a trial that failed before all its knobs were chosen.
        if state == "skipped" or not all(map(math.isfinite, row[: space.dim])):
            skipped += 1
            continue
        if state == "failed":
            row[space.dim] = math.nan
        table.extend(row)
    numbers.finish()
    return np.array(table).reshape(-1, len(columns)), skipped


def _state(column: str, cell: str) -> str:
    xopt = key(column) == "xopterror"
    if state := (XOPT_STATES if xopt else STATES).get(key(cell)):
        return state
    expected = "true or false" if xopt else "complete, failed or pending"
    raise refuse("the cell", cell, f"{expected} (rename a column that is not the trial's state)")
