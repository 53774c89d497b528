"""Reading a table into an optimiser."""

import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any

from .._campaign.optimizer import Optimizer
from .._campaign.view import View, together
from .._record.draft import Draft
from .._record.goals import VALUE
from .._record.rows import READING
from .._space.labels import knob_names
from .._util.checks import refuse, warn
from .._util.files import PathLike
from .._util.wording import the_option
from ._cells import MARKS
from ._columns import Columns, Wanted
from ._merge import Merge
from ._names import count_named, key
from ._sheet import Score, Sheet, text_sheet
from ._table import Table
from ._words import checked_words
from ._workbook import is_other_workbook, is_workbook, workbook_sheet


@dataclass(frozen=True)
class Imported:
    """What became of a table's rows.

    Attributes:
        complete: How many trials were added or told as complete ones.
        failed: The same for failed ones.
        skipped: How many rows held no finished trial, or were passed over under `skip_bad` or
            `skip_hidden`.
        value_column: The column that held the objective.
        discarded: How many trials were added as discarded ones, or were pending and cancelled.
        told: How many of the complete, failed and discarded ones were pending trials.
        unchanged: How many rows were finished trials already, and were left as they are.
        amended: How many finished trials were corrected, under `amend`.
        differences: A sentence for each cell that differs from what was recorded.
    """

    complete: int
    failed: int
    skipped: int
    value_column: str
    discarded: int = 0
    told: int = 0
    unchanged: int = 0
    amended: int = 0
    differences: tuple[str, ...] = ()


def import_csv(
    optimizer: Optimizer,
    path: PathLike,
    *,
    value: str | None = None,
    columns: Mapping[Any, str] | None = None,
    constraints: Mapping[str, str] | None = None,
    decimal: str | None = None,
    encoding: str = "utf-8-sig",
    readings: Mapping[str, str] | None = None,
    header: Sequence[str] | None = None,
    sheet: str | None = None,
    fill: Mapping[Any, Any] | None = None,
    skip_bad: bool = False,
    by_id: bool | None = None,
    amend: bool = False,
    words: Mapping[str, float | str] | None = None,
    ignore: Sequence[str] = (),
    skip_hidden: bool = False,
) -> Imported:
    """Records the finished trials of a CSV or .xlsx file: all of them, or on an error none.

    Columns are found by name. In a table that this campaign exported, rows go by their ids: results
    that were typed in end the pending trials, and no trial is added twice. Any other row becomes a
    new trial, as with `observe`, unless the table is one that was imported before and has grown.

    Args:
        optimizer: The campaign that takes the trials.
        path: The file. It is a workbook if its name ends in .xlsx, and "-" is standard input.
        value: The objective's column, if its name does not show that.
        columns: The column of each knob that has another name there.
        constraints: The column of each constraint, by the constraint's name.
        decimal: The decimal mark, "." or ",", for a file that leaves it in doubt.
        encoding: That of a CSV file.
        readings: The column of each reading that has another name there.
        header: The names of the columns, for a table that has no row of them.
        sheet: The title of the workbook's sheet. By default it is the one that names the knobs.
        fill: The value of each knob whose cell may be empty, or whose column may be missing.
        skip_bad: Passes over the rows that cannot be read, with a warning, and takes the others.
        by_id: Whether the column `trial` holds this campaign's ids. By default it does if most of
            its rows look like the trials that they name. With False, every row is a new trial.
        amend: Corrects the finished trials from which the table differs. Without it they are kept
            as they are, and a warning names the differences.
        words: What each word in place of a number means: a number, "failed", "pending" or
            "missing". Under "%" stands the number that 1% is, which by default is 1.
        ignore: The names of columns to leave out.
        skip_hidden: Passes over the rows that a workbook hides.
    """
    view = View(optimizer)
    wanted = _wanted(view, value, columns, readings, constraints, fill, ignore)
    meanings = checked_words(words)
    check_source(path, decimal, encoding, header, sheet)
    names = [*wanted.knobs, *wanted.readings.values(), *view.goals.named, "trial"]
    score = partial(count_named, keys=set(map(key, names)))

    try:
        with opened_sheet(path, encoding, score, header, sheet) as opened:
            found = Columns(opened.header, view, wanted)
            if by_id and found.id is None:
                raise ValueError(f"there is no column 'trial', which {the_option('by_id')} needs")
            table = Table(opened, found, view, decimal, meanings, skip_hidden)
    except UnicodeError:
        raise ValueError(
            f"{path} is not {encoding.removesuffix('-sig')} text; save it as CSV in UTF-8, or give "
            f"{the_option('encoding')}, such as cp1252 or utf-16"
        ) from None
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None
    merge = Merge(table, wanted.filled, by_id, amend, skip_bad)

    def edit(draft: Draft) -> None:
        try:
            if any(event["kind"] == "change" for event in draft.history.events[len(view.events) :]):
                raise ValueError("the campaign was changed while this was read; import it again")
            merge.into(draft)
        except ValueError as error:
            raise ValueError(f"{path}: {error}") from None

    together(optimizer, edit)
    for remark in merge.remarks:
        warn(f"{path}: {remark}")
    return Imported(
        **{"complete": 0, "failed": 0, "skipped": 0} | merge.counts,
        value_column=found.name(found.numbers[READING, view.goals.sources[0]]),
        differences=tuple(merge.differences),
    )


def _wanted(
    view: View, value: Any, columns: Any, readings: Any, constraints: Any, fill: Any, ignore: Any
) -> Wanted:
    space, sources = view.space, view.goals.sources
    knobs, readings = knob_names(space), dict(_column_names("readings", readings))
    for knob, column in _column_names("columns", columns).items():
        knobs[space.position(knob)] = column
    if not isinstance(value, str | None):
        raise refuse(VALUE, value, "the name of a column")
    if value is not None:
        if len(sources) > 1 or sources[0] in readings:
            raise ValueError(
                f"leave out {the_option('value')}, and give the columns of {sources} with "
                + the_option("readings")
            )
        readings[sources[0]] = value
    if not isinstance(fill, Mapping | None):
        raise refuse("fill", fill, "a dict of the knobs' values")
    filled = {
        space.position(knob): space.axes[space.position(knob)].to_number(each)
        for knob, each in (space.removed | dict(fill or {})).items()
    }
    if not (isinstance(ignore, list | tuple) and all(isinstance(name, str) for name in ignore)):
        raise refuse("ignore", ignore, "a list of the columns' names")
    return Wanted(knobs, filled, readings, _column_names("constraints", constraints), ignore)


def _column_names(option: str, given: Any) -> Mapping[Any, str]:
    if given is None:
        return {}
    if not isinstance(given, Mapping) or not all(isinstance(c, str) for c in given.values()):
        raise refuse(option, given, "a dict whose values are the names of columns")
    return given


def check_source(path: PathLike, decimal: Any, encoding: str, header: Any, sheet: Any) -> None:
    if decimal not in (None, *MARKS):
        raise refuse("decimal", decimal, "'.' or ','")
    try:
        "".encode(encoding)
    except LookupError:
        raise refuse("encoding", encoding, "a text encoding, such as cp1252 or utf-16") from None
    if header is not None and not (
        isinstance(header, list | tuple)
        and all(isinstance(name, str) for name in header)
        and "".join(header).strip()
    ):
        raise refuse("header", header, "a list of the columns' names")
    if is_other_workbook(path) and not _is_text(path, encoding):
        raise ValueError(
            f"{path} is a kind of workbook that cannot be read; save it as .xlsx or CSV"
        )
    if sheet is not None and not is_workbook(path):
        raise ValueError(f"{path} is no .xlsx workbook, so it has no sheet {sheet!r}")


def _is_text(path: PathLike, encoding: str) -> bool:
    """Instruments often give a text file a spreadsheet's name."""
    with open(path, encoding=encoding, errors="replace") as stream:
        return "\0" not in stream.read(512)


@contextmanager
def opened_sheet(
    path: PathLike, encoding: str, score: Score, header: Sequence[str] | None, sheet: str | None
) -> Iterator[Sheet]:
    if is_workbook(path):
        with workbook_sheet(path, score, header, sheet) as found:
            yield found
    else:
        source = sys.stdin.fileno() if path == "-" else path
        with open(source, encoding=encoding, newline="", closefd=path != "-") as stream:
            yield text_sheet(stream, score, header)
