"""What an import decides by itself about columns and rows, in sentences for the user."""

import re
from collections.abc import Collection, Iterator

from .._record.rows import READING, Key
from .._util.wording import the_option
from . import _names
from ._columns import Columns
from ._sheet import Cells

NAMED = 20  # rows, columns, faults or differences in one message


def rows_named(lines: list[int]) -> str:
    return _some("row", list(map(str, lines)))


def _columns_named(names: list[str]) -> str:
    return _some("column", list(map(repr, names)))


def _some(noun: str, items: list[str]) -> str:
    more = f" and {len(items) - NAMED:,} more" * (len(items) > NAMED)
    return f"{noun}{'s' * (len(items) > 1)} {', '.join(items[:NAMED])}{more}"


class Notes:
    def __init__(self, found: Columns) -> None:
        self._found = found
        self.left_out: set[int] = set()  # columns that hold something
        self._hidden: list[int] = []
        self._counters = {c for c in found.unused if _names.is_bookkeeping(found.name(c))}

    def see(self, line: int, cells: Cells, hidden: bool) -> None:
        """A row that was read. A column that only numbers the rows is not worth a note."""
        self._hidden += [line] * hidden
        for column in self._found.unused:
            cell = cells[column].strip()
            if cell and not (column in self._counters and re.fullmatch(r"\d+([.,]0*)?", cell)):
                self.left_out.add(column)

    def sentences(self, new: Collection[Key], mixed: list[str]) -> Iterator[str]:
        """`new` is kept for the first time. The `mixed` columns have a % sign on some numbers."""
        found, ignore = self._found, the_option("ignore")
        names = [found.name(column) or f"number {column + 1}" for column in sorted(self.left_out)]
        further = [found.name(c) for k, c in found.others.items() if k[0] == READING and k in new]
        as_sd = "if it is the standard deviation of the reading NAME, rename it sd_NAME"
        if others := [name for name in names if not _names.is_sd(name)]:
            yield (
                f"{_columns_named(others)}: left out, as neither a knob nor a reading; to keep "
                "one, make it a knob, rename it 'note', or rename it reading_NAME and give its "
                f"words numbers with {the_option('words')}; {ignore} leaves it out in silence"
            )
        if sds := list(filter(_names.is_sd, names)):
            yield (
                f"{_columns_named(sds)}: left out, as it fits no one reading, or has text or "
                f"negative numbers; {as_sd}"
            )
        unprefixed = [name for name in further if not name.startswith(_names.READING_PREFIX)]
        if spreads := list(filter(_names.suggests_spread, unprefixed)):
            yield (
                f"{_columns_named(spreads)}: kept as a further reading, and not as an error bar; "
                f"{as_sd}, and import the table again with {the_option('amend')}"
            )
        if mixed:
            yield (
                f"{_columns_named(mixed)}: only some numbers are percentages, and the others are "
                f"read as they stand; 85% is 85, unless {the_option('words')} makes % mean 0.01"
            )
        if self._hidden:
            yield (
                f"{rows_named(self._hidden)}: hidden in the sheet, but read like the others; "
                f"discard their trials if they should not count, and from then on use "
                + the_option("skip_hidden")
            )
