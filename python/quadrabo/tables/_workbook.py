"""Reading and writing .xlsx, through openpyxl."""

import io
import math
import re
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from itertools import islice
from pathlib import Path
from typing import Any

from .._util.checks import did_you_mean, refuse, warn
from .._util.extras import require
from .._util.files import PathLike, replacing_bytes
from .._util.wording import the_option
from ._cells import Number, Verbatim
from ._sheet import HEADER_LINES, MAX_TEXT, NO_TABLE, Cells, Score, Sheet, find_header

# The limits of the format.
MAX_ROWS, MAX_COLUMNS, MAX_CELL = 2**20, 2**14, 2**15 - 1
# The format spells what XML cannot hold as _x000D_, and openpyxl leaves that to its caller.
_UNWRITABLE = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4})")
_SPELT = re.compile(r"_x((?![Dd][89A-Fa-f])[0-9A-Fa-f]{4})_")


def is_workbook(path: PathLike) -> bool:
    return Path(path).suffix.lower() in (".xlsx", ".xlsm")


def is_other_workbook(path: PathLike) -> bool:
    return Path(path).suffix.lower() in (".xls", ".xlsb", ".ods", ".numbers")


def write_workbook(path: PathLike, header: list[str], rows: Iterable[list[Any]]) -> None:
    openpyxl = require("openpyxl", "xlsx")
    if Path(path).suffix.lower() != ".xlsx":
        raise ValueError(f"{path} would be a workbook with macros; end its name with .xlsx")
    table = [[_typed(item) for item in row] for row in (header, *rows)]
    if len(table) > MAX_ROWS or len(header) > MAX_COLUMNS:
        raise ValueError(f"a workbook holds up to {MAX_ROWS:,} rows; export as CSV")
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet("trials")
    sheet.freeze_panes = "B2"

    def cell(text: str, kind: str) -> Any:
        made = openpyxl.cell.WriteOnlyCell(sheet, text)
        made.data_type = kind  # or openpyxl would take text such as =1+1 for a formula
        if kind == "s":
            made.quotePrefix = True  # it then stays text when it is edited
        return made

    for row in table:
        sheet.append([cell(*item) if item[0] else None for item in row])
    book.save(whole := io.BytesIO())
    with replacing_bytes(path) as stream:
        stream.write(whole.getvalue())


def _typed(item: Any) -> tuple[str, str]:
    """A number goes as its text, since openpyxl would drop the last of its 17 digits."""
    if not isinstance(item, str) and math.isfinite(item):
        return repr(item), "n"
    text = _UNWRITABLE.sub(lambda found: f"_x{ord(found[0]):04X}_", str(item))
    if len(text) > MAX_CELL:
        raise ValueError(
            f"the text {text[:20]!r}... is longer than the {MAX_CELL:,} characters that a "
            "workbook's cell holds; export as CSV"
        )
    return text, "s"


@contextmanager
def workbook_sheet(
    path: PathLike, score: Score, names: Sequence[str] | None, title: str | None
) -> Iterator[Sheet]:
    """The worksheet with this title, or else the first of those whose header scores highest."""
    with _opened(path, results=True) as results, _opened(path, results=False) as formulas:
        titles = [sheet.title for sheet in results.worksheets]
        if title is not None and title not in titles:
            raise refuse("sheet", title, f"one of {titles}{did_you_mean(title, titles)}")
        found = {
            each: find_header(islice(_records(results[each], formulas[each]), HEADER_LINES), score)
            for each in (titles if title is None else [title])
        }
        best = max((rank for rank, *_ in found.values()), default=None)
        chosen = [each for each, (rank, start, _) in found.items() if start and rank == best]
        if not chosen:
            raise ValueError(NO_TABLE)
        if chosen[1:]:
            warn(
                f"{path}: only the first of the sheets {chosen} is read; see {the_option('sheet')}"
            )
        _, start, header = found[chosen[0]]
        if names is not None:
            start, header = 0, [Verbatim(name) for name in names]
        yield Sheet(_records(results[chosen[0]], formulas[chosen[0]]), header, start, "")


@contextmanager
def _opened(path: PathLike, results: bool) -> Iterator[Any]:
    import zipfile

    openpyxl = require("openpyxl", "xlsx")
    with open(path, "rb") as stream:
        with _readable(), zipfile.ZipFile(stream) as archive:
            size = sum(part.file_size for part in archive.infolist())
        if size > MAX_TEXT:
            raise ValueError(f"it unpacks to more than the limit of {MAX_TEXT:,} bytes")
        with _readable(), warnings.catch_warnings(action="ignore"):  # of styles, and the like
            book = openpyxl.load_workbook(stream, read_only=True, data_only=results)
        with closing(book):
            yield book


@contextmanager
def _readable() -> Iterator[None]:
    try:
        yield
    except Exception as error:  # openpyxl passes on whatever its parsers raise
        raise ValueError(f"it is no .xlsx workbook, or is damaged or locked ({error})") from None


def _records(results: Any, formulas: Any) -> Iterator[Cells]:
    results.reset_dimensions()  # some programs state a wrong size, and rows would be lost
    formulas.reset_dimensions()
    with _readable():
        for row in islice(zip(results.rows, formulas.rows, strict=True), MAX_ROWS):
            cells = list(map(_text, *row))
            while cells and not cells[-1]:
                cells.pop()
            yield cells


def _text(cell: Any, formula: Any) -> str:
    value = cell.value
    if value is None:  # a formula that was never calculated must not pass for an empty cell
        uncalculated = formula.data_type == "f" and cell.data_type == "n"
        return "a formula with no result" if uncalculated else ""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, int | float):
        # A cell that shows 85% holds 0.85, and either may be meant.
        percent = "%" in re.sub(r'"[^"]*"|\\.', "", cell.number_format)
        return f"{100 * value:g}%" if percent else Number(repr(value))
    return Verbatim(_SPELT.sub(lambda found: chr(int(found[1], 16)), str(value)))
