"""Reading and writing .xlsx, through openpyxl."""

import io
import math
import re
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from decimal import Decimal
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

from .._util.checks import did_you_mean, refuse, warn
from .._util.extras import require
from .._util.files import PathLike, descriptor, replacing_bytes
from .._util.wording import the_option
from ._cells import Number, Uncalculated, Verbatim
from ._package import Block, Layout, Package, blocks_by_row
from ._sheet import HEADER_LINES, MAX_TEXT, NO_TABLE, Cells, Score, Sheet, find_header

# The limits of the format.
MAX_ROWS, MAX_COLUMNS, MAX_CELL = 2**20, 2**14, 2**15 - 1
# The format spells what XML cannot hold as _x000D_, and openpyxl leaves that to its caller.
_UNWRITABLE = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4})")
_SPELT = re.compile(r"_x((?![Dd][89A-Fa-f])[0-9A-Fa-f]{4})_")
_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")  # a zip archive; an .xls or a locked workbook
_TITLE = "trials"
_NO_RESULT = Uncalculated("a formula with no result")


def is_workbook(path: PathLike) -> bool:
    return Path(path).suffix.lower() in (".xlsx", ".xlsm")


def is_other_workbook(path: PathLike) -> bool:
    return Path(path).suffix.lower() in (".xls", ".xlsb", ".ods", ".numbers")


def check_replaceable(path: PathLike) -> None:
    """Refuses a workbook that holds more than an export.

    Its other sheets cannot be carried over, as openpyxl drops what it does not know of them.
    """
    if descriptor(path) is not None or not Path(path).is_file():
        return
    with open(path, "rb") as stream:
        if stream.read(4) not in _SIGNATURES:
            return
    advice = "so it is not overwritten; export under another name"
    if not is_workbook(path):
        raise ValueError(f"{path} is a workbook or an archive, {advice}")
    try:
        with _opened(path) as (book, package):
            titles = list(package.parts)
            if titles == [_TITLE] or (len(titles) == 1 and all(map(_is_export, book.worksheets))):
                return
    except ValueError as error:
        raise ValueError(f"{path}: {error}, {advice}") from None
    others = [title for title in titles if title != _TITLE]
    raise ValueError(f"{path} has the sheets {others}, which an export would destroy, {advice}")


def _is_export(sheet: Any) -> bool:
    """Whether it is one under another title, or else has nothing to lose."""
    first = next(filter(None, _records(sheet, Layout(), False)), None)
    return first is None or first[:2] == ["trial", "state"]


def write_workbook(path: PathLike, header: list[str], rows: Iterable[list[Any]]) -> None:
    openpyxl = require("openpyxl", "xlsx")
    if Path(path).suffix.lower() != ".xlsx":
        raise ValueError(f"{path} would be a workbook with macros; end its name with .xlsx")
    table = [[_typed(item) for item in row] for row in (header, *rows)]
    if len(table) > MAX_ROWS or len(header) > MAX_COLUMNS:
        raise ValueError(f"a workbook holds up to {MAX_ROWS:,} rows; export as CSV")
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet(_TITLE)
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
    with _opened(path) as (book, package):
        shown_first = sorted(book.worksheets, key=lambda sheet: sheet.sheet_state != "visible")
        titles = [sheet.title for sheet in shown_first]
        if title is not None and title not in titles:
            raise refuse("sheet", title, f"one of {titles}{did_you_mean(title, titles)}")
        found = {
            each: find_header(islice(_records(book[each], Layout(), False), HEADER_LINES), score)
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
        with _readable():
            layout = package.layout(chosen[0])
        records = partial(_records, book[chosen[0]], layout, package.uncalculated)
        if names is None:
            _, start, header = find_header(islice(_merged(records(), layout), HEADER_LINES), score)
        else:
            start, header = 0, [Verbatim(name) for name in names]
        yield Sheet(_merged(records(), layout, start, header), header, start, "", layout.hidden)


@contextmanager
def _opened(path: PathLike) -> Iterator[tuple[Any, Package]]:
    import zipfile

    openpyxl = require("openpyxl", "xlsx")
    with open(path, "rb") as stream:
        with _readable():
            archive = zipfile.ZipFile(stream)
        if sum(part.file_size for part in archive.infolist()) > MAX_TEXT:
            raise ValueError(f"it unpacks to more than the limit of {MAX_TEXT:,} bytes")
        with archive, warnings.catch_warnings():
            # It warns of styles and extensions that it would lose if it saved the workbook.
            warnings.filterwarnings("ignore", module="openpyxl")
            with _readable():
                book = openpyxl.load_workbook(stream, read_only=True, data_only=True)
                package = Package(archive)
            with closing(book):
                yield book, package


@contextmanager
def _readable() -> Iterator[None]:
    try:
        yield
    except Exception as error:  # openpyxl passes on whatever its parsers raise
        raise ValueError(f"it is no .xlsx workbook, or is damaged or locked ({error})") from None


def _records(sheet: Any, layout: Layout, uncalculated: bool) -> Iterator[Cells]:
    sheet.reset_dimensions()  # some programs state a wrong size, and rows would be lost
    with _readable():
        rows = islice(sheet.rows, MAX_ROWS)
        for row, formulas in zip(rows, blocks_by_row(layout.formulas), strict=False):
            cells = list(map(_text, row))
            for block in formulas:
                for place in range(block.left - 1, min(block.right, len(row))):
                    if _lacks_result(row[place], uncalculated):
                        cells[place] = _NO_RESULT
            while cells and not cells[-1]:
                cells.pop()
            yield cells


def _lacks_result(formula: Any, uncalculated: bool) -> bool:
    """openpyxl stores none. XlsxWriter stores 0 or empty text, unless it is given the result."""
    if formula.value is None:
        return uncalculated or formula.data_type == "n"
    return uncalculated and formula.value == 0 and formula.data_type != "b"


def _merged(
    records: Iterator[Cells], layout: Layout, start: int = MAX_ROWS, header: Sequence[str] = ()
) -> Iterator[Cells]:
    """A merged cell holds for each of its rows, and below the row `start` for each column too.

    A row with no cell of its own stays empty, and a heading across the table stays one cell.
    """
    named = [place for place, name in enumerate(header, 1) if name.strip()] or [0]
    texts: dict[Block, str] = {}
    for row, (cells, blocks) in enumerate(
        zip(records, blocks_by_row(layout.merged), strict=False), 1
    ):
        for block in blocks:
            covered = cells[block.left - 1 : block.right]
            if block.top == row:
                texts[block] = covered[0] if covered else ""
            first = block.left - (block.top != row)  # LibreOffice keeps what a merge covers
            cells[first : block.right] = [""] * len(cells[first : block.right])
        for block in blocks if any(cell.strip() for cell in cells) else ():
            across = block.top > start and (block.left > named[0] or block.right < named[-1])
            right = max(block.left, min(block.right, named[-1]) * across)
            cells += [""] * (right - len(cells))
            cells[block.left - 1 : right] = [texts.get(block, "")] * (right - block.left + 1)
        yield cells


def _text(cell: Any) -> str:
    if (value := cell.value) is None:
        return ""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, int | float):
        # A cell that shows 85% holds 0.85. In a format, a sign that is quoted or escaped is text.
        percent = "%" in re.sub(r'"[^"]*"|[\\_*].|\[[^]]*\]', "", cell.number_format)
        return Number(f"{Decimal(repr(value)).scaleb(2):f}%" if percent else repr(value))
    return Verbatim(_SPELT.sub(lambda found: chr(int(found[1], 16)), str(value)))
