"""Finding a table in a text file: its separator, its header and its rows."""

import csv
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice
from typing import TextIO

from .._space.labels import fold

SEPARATORS = ",;\t|"
HEADER_LINES = 100  # the header starts within these
MAX_LINE = 2**20  # characters
MAX_TEXT = 2**30
SUMMARIES = {"total", "totals", "grand total", "sum", "mean", "average"}


class Sheet:
    """The header is the first row with the highest `score`. Rows count as in a spreadsheet."""

    def __init__(self, stream: TextIO, score: Callable[[list[str]], int]) -> None:
        lines = _lines(stream)
        head = list(islice(lines, HEADER_LINES))
        best = (-1, False)
        for separator in SEPARATORS:
            with suppress(csv.Error):  # under the right separator, `rows` reports it
                reader = csv.reader(head, delimiter=separator, skipinitialspace=True)
                for number, cells in enumerate(reader, 1):
                    filled = sum(bool(cell.strip()) for cell in cells)
                    if filled and (rank := (score(cells), filled > 1)) > best:
                        best = rank
                        self.separator, self.header, self._header_row = separator, cells, number
        if best[0] < 0:
            raise ValueError("no table was found; expected a row of column names, then the trials")
        self._lines = chain(head, lines)

    def rows(self, needed: set[int]) -> Iterator[tuple[int, list[str]]]:
        """The rows that hold data, with their numbers. Each has a cell in the `needed` columns."""
        width = max(i for i, name in enumerate(self.header) if name.strip()) + 1
        least = max(needed) + 1
        for number, cells in _records(self._lines, self.separator):
            filled = [i for i, cell in enumerate(cells) if cell.strip()]
            if number <= self._header_row or not filled or cells == self.header:
                continue
            first = cells[filled[0]]
            if len(cells) == 1 and first.startswith("#"):
                continue
            if filled[0] not in needed and fold(first).rstrip(":") in SUMMARIES:
                raise ValueError(f"row {number} starts with {first!r}, so is no trial; delete it")
            if len(cells) < least:
                raise ValueError(
                    f"row {number} ends before column {self.header[least - 1]!r}: it starts with "
                    f"{first[:30]!r} and has {len(cells)} of the header's {width} cells"
                )
            if filled[-1] >= len(self.header) or (len(cells) > len(self.header) > width):
                raise ValueError(
                    f"row {number} has {len(cells)} cells, but the header has {len(self.header)}; "
                    f"put quotes round a cell that holds {self.separator!r}"
                )
            yield number, cells


def _lines(stream: TextIO) -> Iterator[str]:
    total = 0
    while line := stream.readline(MAX_LINE + 1):
        total += len(line)
        if len(line) > MAX_LINE or total > MAX_TEXT:
            raise ValueError(f"the limits are {MAX_LINE:,} characters a line, {MAX_TEXT:,} a file")
        if "\0" in line:
            raise ValueError("it holds a NUL byte; save it as CSV in UTF-8, or name its encoding")
        yield line


def _records(lines: Iterable[str], separator: str) -> Iterator[tuple[int, list[str]]]:
    # Without `strict`, a quote that is never closed would swallow the rows after it.
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    number = 0
    try:
        for number, cells in enumerate(reader, 1):
            yield number, cells
    except csv.Error as error:
        raise ValueError(f"row {number + 1} is not valid CSV ({error}); check its quotes") from None
