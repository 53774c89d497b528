"""Finding a table in a file: its separator, its header and its rows."""

import csv
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice
from typing import TextIO

from .._record.reports import MAX_READINGS
from .._space.labels import fold
from ._cells import Verbatim

SEPARATORS = ",;\t|"
HEADER_LINES = 100  # the header starts within these
MAX_NAMES = 4096  # of columns; enough for all the knobs, readings and sds of any campaign
MAX_LINE = 2**20  # characters
MAX_TEXT = 2**30
SUMMARIES = {"total", "totals", "grand total", "sum", "mean", "average"}
NO_TABLE = "no table was found; expected a row of column names, then the trials"

Cells = list[str]
Score = Callable[[Cells], int]  # how many of the wanted columns a row names
Rank = tuple[int, bool]


class Sheet:
    """A header, and the rows below it. Rows count from 1, as in a spreadsheet."""

    def __init__(
        self,
        records: Iterable[Cells],
        header: Cells,
        start: int,
        separator: str,
        hidden: Collection[int] = (),
    ) -> None:
        """`start` is the header's row, or 0 if the file has none."""
        if (count := sum(bool(name.strip()) for name in header)) > MAX_NAMES:
            raise ValueError(
                f"it has {count:,} columns; the limit is {MAX_NAMES:,}, of which "
                f"{MAX_READINGS:,} may be readings"
            )
        self._records, self.header, self._start, self.separator = records, header, start, separator
        self.hidden = hidden  # rows

    def rows(self, needed: set[int]) -> Iterator[tuple[int, Cells, str | None]]:
        """Those that hold data: the number, a cell per column, and what is wrong with its shape."""
        width = max(i for i, name in enumerate(self.header) if name.strip()) + 1
        least, count = max(needed) + 1, len(self.header)
        for number, cells in enumerate(self._records, 1):
            filled = [i for i, cell in enumerate(cells) if cell.strip()]
            if number <= self._start or not filled or cells == self.header:
                continue
            first, fault = str(cells[filled[0]]), None
            if first.startswith("#") and (len(cells) == 1 or self.separator == " "):
                continue
            if filled[0] not in needed and fold(first).rstrip(":") in SUMMARIES:
                fault = f"starts with {first!r}, so is no trial; delete it"
            elif not self.separator:  # a workbook's cells cannot slip into other columns
                pass
            elif len(cells) < least:
                fault = (
                    f"ends before column {self.header[least - 1]!r}: it starts with "
                    f"{first[:30]!r} and has {len(cells)} of the header's {width} cells"
                )
            elif filled[-1] >= count or len(cells) > count > width:
                fault = (
                    f"has {len(cells)} cells, but the header has {count}; "
                    f"put quotes round a cell that holds {self.separator!r}"
                )
            yield number, cells + [""] * (count - len(cells)), fault


def find_header(head: Iterable[Cells], score: Score) -> tuple[Rank, int, Cells]:
    """The first row with the highest score, and its number. That is 0 if all rows are empty."""
    best: tuple[Rank, int, Cells] = ((-1, False), 0, [])
    with suppress(csv.Error):  # under the right separator, reading the rows reports it
        for number, cells in enumerate(head, 1):
            filled = sum(bool(cell.strip()) for cell in cells)
            if filled and (rank := (score(cells), filled > 1)) > best[0]:
                best = rank, number, cells
            if filled > MAX_NAMES:  # such a table is refused, and its rows take long to score
                break
    return best


def text_sheet(stream: TextIO, score: Score, names: Sequence[str] | None) -> Sheet:
    """`names` are the columns of a file that has no header."""
    lines = _lines(stream)
    head = list(islice(lines, HEADER_LINES))

    def split(separator: str) -> Iterator[Cells]:
        return csv.reader(head, delimiter=separator, skipinitialspace=True)

    if names is None:
        found = {separator: find_header(split(separator), score) for separator in SEPARATORS}
        separator = max(found, key=lambda each: found[each][0])
        _, start, header = found[separator]
        if not start:
            raise ValueError(NO_TABLE)
    else:
        # Commas and spaces come last, since they may stand within the cells of the others.
        fits = {
            separator: find_header(split(separator), lambda c: _width(c) == len(names))[0]
            for separator in ";\t|, "
        }
        separator, start = max(fits, key=lambda each: fits[each]), 0
        header = [Verbatim(name) for name in names]
    return Sheet(_records(chain(head, lines), separator), header, start, separator)


def _width(cells: Cells) -> int:
    return max(i for i, cell in enumerate(cells) if cell.strip()) + 1


def _lines(stream: TextIO) -> Iterator[str]:
    total = 0
    while line := stream.readline(MAX_LINE + 1):
        total += len(line)
        if len(line) > MAX_LINE or total > MAX_TEXT:
            raise ValueError(f"the limits are {MAX_LINE:,} characters a line, {MAX_TEXT:,} a file")
        if "\0" in line:
            raise ValueError(
                "it holds a NUL byte; save it as .xlsx or as CSV in UTF-8, or name its encoding"
            )
        yield line


def _records(lines: Iterable[str], separator: str) -> Iterator[Cells]:
    # Without `strict`, a quote that is never closed would swallow the rows after it.
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    done = 0
    try:
        for cells in reader:
            yield cells
            done += 1
    except csv.Error as error:
        raise ValueError(f"row {done + 1} is not valid CSV ({error}); check its quotes") from None
