"""Tables that describe a campaign: its candidates, a choice's descriptors, and a prior's rows."""

import copy
import math
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from typing import Any

import numpy as np

from .._campaign.optimizer import Optimizer
from .._campaign.view import View
from .._record.rows import CONSTRAINT, READING
from .._space.axis import MAX_DESCRIBED
from .._space.knobs import Choice
from .._space.labels import fold, knob_names
from .._space.space import Space
from .._util.checks import Array, warn
from .._util.files import PathLike
from ._cells import Choices, Numbers, unguard
from ._columns import Columns, Wanted
from ._import import check_source, opened_sheet
from ._names import count_named, is_bookkeeping, key
from ._sheet import SUMMARIES, Cells, Sheet
from ._table import Table
from ._words import checked_words

ENCODING = "utf-8-sig"


@contextmanager
def _sheet(path: PathLike, names: list[str]) -> Iterator[Sheet]:
    """Its header has some of these names. An error within gets the file's name."""
    check_source(path, None, ENCODING, None, None)
    score = partial(count_named, keys=set(map(key, names)))
    try:
        with opened_sheet(path, ENCODING, score, None, None) as sheet:
            yield sheet
    except UnicodeError:
        raise ValueError(
            f"{path} is not UTF-8 text; save it as CSV in UTF-8, or as .xlsx"
        ) from None
    except ValueError as error:
        raise ValueError(f"{path}: {_without_options(str(error))}") from None


def _without_options(message: str) -> str:
    """A description has none of the options that import's messages advise."""
    other_way = "; save the table as .xlsx, or with commas between its cells"
    message = re.sub(r"; give the decimal mark.*", other_way, message)
    return re.sub(r"(; name the right one| \(if the file has no|, or a word that).*", "", message)


def _table(sheet: Sheet, view: View, optional: list[int], readings: list[str]) -> Table:
    """The `optional` knobs may have no column, and only these `readings` must have one."""
    view.goals = goals = copy.copy(view.goals)
    goals.named, goals.sources = readings, [name for name in goals.sources if name in readings]
    wanted = Wanted(knob_names(view.space), dict.fromkeys(optional, math.nan), {}, {}, ())
    if not (found := Columns(sheet.header, view, wanted)).knobs:
        raise ValueError(f"it has a column for none of the knobs {wanted.knobs}")
    return Table(sheet, found, view, None, checked_words(None), False)


def read_candidates(path: PathLike, knobs: Mapping[str, Any]) -> dict[str, Any]:
    """Columns by name. Those of the table that are no knob's are passed over."""
    view = View(Optimizer(knobs, threads=1))
    space = view.space
    with _sheet(path, space.keys) as sheet:
        table = _table(sheet, view, space.contexts, [])
        if table.faults:
            raise ValueError(table.faults[0][1])
        if not table.lines:
            raise ValueError("it has no row of settings below its header")
        for row, knob in np.argwhere(np.isnan(table.settings) & ~space.is_context)[:1]:
            raise ValueError(f"row {table.lines[row]} has no value for {space.axes[knob].label}")
    return {
        space.keys[knob]: space.axes[knob].to_values(table.settings[:, knob])
        for knob in np.flatnonzero(~space.is_context)
    }


def read_prior(
    path: PathLike, knobs: Mapping[str, Any], goals: Mapping[str, Any]
) -> dict[str, Any]:
    """The finished rows, in a source's form. `goals` are the options that name readings."""
    view = View(Optimizer(knobs, threads=1, **goals))
    space, named, sources = view.space, view.goals.named, view.goals.sources
    with _sheet(path, [*space.keys, *named]) as sheet:
        present = [name for name in named if count_named(sheet.header, {key(name)})]
        if sources == ["value"] or not present:  # import finds that column, or says what it lacks
            present = list(dict.fromkeys([*sources, *present]))
        table = _table(sheet, view, list(range(space.dim)), present)
        for line, fault in table.faults:
            if not (line and table.lines):
                raise ValueError(fault)
        shared = list(table.found.knobs)
        numbers = {
            (kind, name): column
            for (kind, name), column in table.numbers.items()
            if kind == CONSTRAINT or (kind == READING and name in named)
        }
        kept = np.array([state in ("", "complete") for state in table.states], bool)
        kept &= ~table.failed & np.isfinite(list(numbers.values())).any(axis=0)
        blank = np.flatnonzero(kept & np.isnan(table.settings[:, shared]).any(axis=1))
        kept[blank] = False
        if not kept.any():
            raise ValueError("it has no finished row with a value for each of its knobs")
    faults = dict(table.faults)
    faults |= {table.lines[row]: f"row {table.lines[row]} lacks a knob's value" for row in blank}
    if faults:
        first = _without_options(faults[min(faults)])
        warn(f"{path}: rows that cannot be read are left out: {len(faults)}; {first}")
    if absent := [name for knob, name in enumerate(space.keys) if knob not in shared]:
        warn(f"{path} has no column for the knobs {absent}, so it says nothing of them")
    if table.found.guessed:
        column = table.found.name(table.found.numbers[READING, sources[0]])
        warn(f"{path}: the values are taken from column {column!r}")
    return {
        "knobs": {space.keys[k]: space.axes[k].to_values(table.settings[kept, k]) for k in shared},
        **{
            group: {name: column[kept] for (each, name), column in numbers.items() if each == kind}
            for group, kind in (("readings", READING), ("constraints", CONSTRAINT))
        },
    }


def read_descriptors(path: PathLike, knob: str, values: list[Any] | None) -> Choice:
    """The column with the knob's name holds its values. Without `values`, it gives them too."""
    with _sheet(path, [knob]) as sheet:
        header = [unguard(name).strip() for name in sheet.header]
        if (
            len(own := [i for i, name in enumerate(header) if count_named([name], {key(knob)})])
            != 1
        ):
            raise ValueError(f"it needs one column named {knob!r}, which holds the knob's values")
        rows: dict[int, Cells] = {}
        for line, cells, fault in sheet.rows(set(own)):
            if fault or len(rows) == MAX_DESCRIBED:
                raise ValueError(f"row {line} {fault or f'is past the limit of {MAX_DESCRIBED:,}'}")
            rows[line] = cells
        labels = {line: cells[own[0]] for line, cells in rows.items()}
        numbers = Numbers(None, sheet.separator)
        values, lines = _lines_of(knob, values, labels, numbers)
        others = [i for i, name in enumerate(header) if i != own[0] and not is_bookkeeping(name)]
        columns = {i: _numbers(header[i], {n: rows[n][i] for n in lines}, numbers) for i in others}
        numbers.finish()
        if not (numeric := [column for column in columns.values() if column is not None]):
            raise ValueError(f"it has no column of numbers beside {header[own[0]]!r}")
    if left := [
        name for i, name in enumerate(header) if name and i != own[0] and columns.get(i) is None
    ]:
        warn(f"{path}: the columns {left[:10]} are no descriptors, and are left out")
    return Choice(values, descriptors=np.column_stack(numeric))


def _lines_of(
    knob: str, values: list[Any] | None, labels: dict[int, str], numbers: Numbers
) -> tuple[list[Any], list[int]]:
    """The values, and the row of each. Rows of other values are passed over."""
    if values is None:
        for line, label in labels.items():
            if not label.strip():
                raise ValueError(f"row {line} has no value for knob {knob!r}")
            if fold(label).rstrip(":") in SUMMARIES and line == max(labels):
                raise ValueError(f"row {line} is a {label!r}; delete it, or list the knob's values")
        if not (values := list(dict.fromkeys(unguard(text).strip() for text in labels.values()))):
            raise ValueError("it has no row below its header")
    axis = Space({knob: Choice(values, descriptors=np.zeros(len(values)))}).axes[0]
    choices, lines = Choices(axis, numbers), dict[float, int]()
    for line, label in labels.items():
        try:
            index = choices.read(label)
        except ValueError:
            continue
        if not math.isnan(index) and lines.setdefault(index, line) != line:
            raise ValueError(f"rows {lines[index]} and {line} both describe {label.strip()!r}")
    for value in (value for index, value in enumerate(values) if index not in lines):
        raise ValueError(f"it has no row for the value {value!r}")
    return values, [lines[index] for index in range(len(values))]


def _numbers(name: str, cells: dict[int, str], numbers: Numbers) -> Array | None:
    """None for a column that holds no number, such as one of formulas in SMILES."""
    read = {}
    for line, cell in cells.items():
        numbers.place = (line, name)
        try:
            read[line] = numbers.read(cell)
        except ValueError:
            read[line] = math.nan
    bad = [line for line, number in read.items() if not math.isfinite(number)]
    if 0 < len(bad) < len(read):
        raise ValueError(
            f"row {bad[0]}, column {name!r} is {str(cells[bad[0]])!r}; expected a number"
        )
    return None if bad else np.array(list(read.values()))
