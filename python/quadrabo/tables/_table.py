"""A table's rows as numbers, and all that is wrong with them."""

import math
import re
from array import array
from collections.abc import Callable
from contextlib import suppress

import numpy as np

from .._campaign.view import View
from .._record.reports import MAX_READINGS, MAX_SD
from .._record.rows import CONSTRAINT, READING, SD, Key
from .._util.checks import Array, refuse
from .._util.wording import the_option
from ._cells import Choices, Uncalculated, read_time, slashed_times, unguard
from ._columns import Columns
from ._names import OPTUNA_LEVELS
from ._notes import Notes
from ._sheet import Cells, Sheet
from ._words import FAILED, PENDING, Meanings, Words, read_state

MAX_FAULTS = 100_000  # reading stops there
DAYS = (36_526, 73_051)  # a spreadsheet's numbers for the first days of 2000 and 2100
FURTHER_HEADERS = 2  # rows of units or of types


class Table:
    """Each attribute has an entry per row. NaN or None stands for an empty cell."""

    def __init__(
        self,
        sheet: Sheet,
        found: Columns,
        view: View,
        decimal: str | None,
        words: Words,
        skip_hidden: bool,
    ) -> None:
        self.found, self._sources = found, [(READING, name) for name in view.goals.sources]
        self.lines: list[int] = []  # the rows' numbers in the file
        self.states: list[str] = []  # as the file has them, or empty
        self.ids: list[str] = []
        self.texts: dict[str, list[str | None]] = {"note": [], "reason": []}
        self.faults: list[tuple[int, str]] = []  # a row's number, or 0 for the whole file
        self.remarks: list[str] = []
        self.passed_over = 0  # hidden rows
        self._outcomes: list[str | None] = []
        self._notes, self._skip_hidden = Notes(found), skip_hidden
        self._sequences: list[list[float]] = []
        self._unread: dict[int, list[int]] = {}  # by column, the rows of cells that were left out
        self._odd_times: dict[int, str] = {}  # by row, the cells that are no time by themselves

        separator = sheet.separator.replace(" ", ",")
        self._strict, self._lenient = (Meanings(decimal, separator, words) for _ in range(2))
        axes = view.space.axes
        readers = {READING: self._strict.reading, SD: self._sd, CONSTRAINT: self._strict.read}
        self._needed: list[tuple[int, Callable[[str], float]]] = [
            (column, Choices(axes[knob], self._strict).read if axes[knob].choices else self._knob)
            for knob, column in found.knobs.items()
        ]
        self._needed += [(column, readers[kind]) for (kind, _), column in found.numbers.items()]
        self._places = {column: place for place, (column, _) in enumerate(self._needed)}
        costs = [
            name for name in ("cost", "pivot_cost") if name in found.own and view.moves.observed
        ]
        self._optional = [
            (column, self._lenient.reading if kind == READING else self._lenient.read)
            for (kind, _), column in found.others.items()
        ]
        self._optional += [(found.own[name], self._lenient.read) for name in costs]
        self._optional += [(found.own["time"], read_time)] if "time" in found.own else []

        flat = self._read(sheet)
        columns = iter(flat.reshape(-1, len(self._needed) + len(self._optional)).T)
        self.settings = np.full((len(self.lines), len(axes)), np.nan)
        for knob in found.knobs:
            self.settings[:, knob] = next(columns)
        self.numbers: dict[Key, Array] = {each: next(columns) for each in found.numbers}
        others = {each: next(columns) for each in found.others}
        self.costs = {name: next(columns) for name in costs}
        self.times = next(columns, np.full(len(self.lines), np.nan))
        self._untimed = self._settle_dates()
        self._keep_numeric(others)
        self._add_optuna_levels()
        self._check_times(view.options.drift == "time")
        if found.guessed and _are_stamps(self.numbers[self._sources[0]]):
            name = found.name(found.numbers[self._sources[0]])
            advice = f"name a column with {the_option('value')}"
            self.faults.append((0, f"column {name!r} seems to hold time stamps; {advice}"))
        measured = np.isfinite([self.numbers[each] for each in self._sources])
        self.measured = np.asarray(measured.any(axis=0))  # it has a result
        self.whole = np.asarray(measured.all(axis=0))  # it has all that its value needs
        # By a word in place of a result: it failed, or it is not measured yet.
        self.failed = np.array([each == FAILED for each in self._outcomes], bool)
        self.waiting = np.array([each == PENDING for each in self._outcomes], bool)
        self.remarks += self._notes.sentences(
            self.numbers.keys() - {(READING, name) for name in view.numbers(READING)},
            [
                name
                for reader in (self._strict, self._lenient)
                for name in sorted(reader.percentages & reader.plain)
            ],
        )

    def _read(self, sheet: Sheet) -> Array:
        found, flat, headers = self.found, array("d"), FURTHER_HEADERS
        needed = {column for column, _ in self._needed}
        needed |= set() if found.state is None else {found.state}
        try:
            for line, cells, fault in sheet.rows(needed):
                if self._skip_hidden and line in sheet.hidden:
                    self.passed_over += 1
                    continue
                if headers and self._is_header(line, cells):
                    headers -= 1
                    continue
                headers, known = 0, len(self.faults)
                if fault:
                    self.faults.append((line, f"row {line} {fault}"))
                elif row := self._row(line, cells, known):
                    flat.extend(row)
                    self._notes.see(line, cells, line in sheet.hidden)
                    if len(self.lines) == 1:
                        self._check_width(row)
                if len(self.faults) >= MAX_FAULTS:
                    raise ValueError(f"reading stopped at {MAX_FAULTS:,} faults")
            self._strict.finish()
        except UnicodeError:
            raise
        except ValueError as error:
            self.faults.append((0, str(error)))
        return np.array(flat)

    def _check_width(self, row: list[float]) -> None:
        """The campaign would refuse it too, but only once every row had been read."""
        found = self.found
        numbers = zip(found.others, row[len(self._needed) :], strict=False)
        kept = [*found.numbers, *(each for each, number in numbers if not math.isnan(number))]
        if (count := sum(kind == READING for kind, _ in kept)) > MAX_READINGS:
            raise ValueError(
                f"it has {count:,} columns of readings; the limit is {MAX_READINGS:,}, so delete "
                f"some, or leave them out with {the_option('ignore')}"
            )

    def _is_header(self, line: int, cells: Cells) -> bool:
        """Whether it holds units or types: some text, and nothing like a trial's own cells."""
        filled = [(column, read) for column, read in self._needed if cells[column].strip()]
        if self.found.id is not None and cells[self.found.id].strip()[:1].isdigit():
            return False
        for column, read in filled:
            cell, self._strict.place = cells[column], (line, self.found.name(column))
            with suppress(ValueError):
                if not math.isnan(read(cell)) or self._strict.outcome(cell) in (FAILED, PENDING):
                    return False
            if isinstance(cell, Uncalculated) or re.match(r"\s*[-+#<>~]?[.,]?\d(?!/)", cell):
                return False
        return len(filled) > 1 or (bool(filled) and self.found.id is None)

    def _row(self, line: int, cells: Cells, known: int) -> list[float] | None:
        """Its numbers, or None if it adds to the `known` faults."""
        found, row, state, levels = self.found, [], "", []

        def blame(column: int, error: ValueError) -> None:
            self.faults.append((line, f"row {line}, column {found.name(column)!r}: {error}"))

        if found.state is not None:
            try:
                state = read_state(found.name(found.state), cells[found.state])
            except ValueError as error:
                blame(found.state, error)
        if found.levels is not None:
            try:
                levels = _sequence(cells[found.levels])
            except ValueError as error:
                blame(found.levels, error)
        for column, read in self._needed:
            self._strict.place = (line, found.name(column))
            try:
                row.append(math.nan if state == "skipped" else read(cells[column]))
            except ValueError as error:
                blame(column, error)
        if len(self.faults) > known:
            return None
        for column, read in self._optional:
            self._lenient.place = (line, found.name(column))
            try:
                row.append(read(cells[column]) if cells[column].strip() else math.nan)
            except ValueError:
                self._unread.setdefault(column, []).append(line)
                if read is read_time:
                    self._odd_times[line] = str(cells[column])
                row.append(math.nan)

        self._outcomes.append(None if state == "skipped" else self._outcome(cells, row))
        self.lines.append(line)
        self.states.append(state)
        self._sequences.append(levels)
        self.ids.append("" if found.id is None else str(cells[found.id]).strip())
        for name, texts in self.texts.items():
            cell = cells[found.own[name]] if name in found.own else ""
            if isinstance(cell, Uncalculated):
                self._unread.setdefault(found.own[name], []).append(line)
                cell = ""
            texts.append(unguard(cell) if cell.strip() or (found.exported and cell) else None)
        return row

    def _outcome(self, cells: Cells, row: list[float]) -> str | None:
        """FAILED or PENDING, if that is what the row has in place of its results."""
        columns = [self.found.numbers[each] for each in self._sources]
        numbers = [row[self._places[column]] for column in columns]
        if all(map(math.isfinite, numbers)):
            return None
        words = {self._strict.outcome(cells[column]) for column in columns}
        if FAILED in words or any(map(math.isinf, numbers)):
            return FAILED
        if any(map(math.isfinite, numbers)) or words == {None}:
            return None
        return PENDING if PENDING in words else FAILED

    def _knob(self, cell: str) -> float:
        if math.isinf(number := self._strict.read(cell)):
            raise refuse("the cell", str(cell), "the knob's value")
        return number

    def _sd(self, cell: str) -> float:
        if (number := self._strict.read(cell)) < 0 or number > MAX_SD:
            raise refuse("the cell", str(cell), f"a standard deviation, from 0 to {MAX_SD:g}")
        return number

    def _keep_numeric(self, others: dict[Key, Array]) -> None:
        """A column that no option names never stops an import. One of mostly text is left out."""
        found = self.found
        try:
            self._lenient.finish(self._strict)
        except ValueError as error:
            self.remarks.append(f"costs, and readings that no option names, are left out: {error}")
            others, self.costs = {}, {}
        for each, numbers in others.items():
            count = np.count_nonzero(~np.isnan(numbers))
            usable = each[0] == READING or (
                (READING, each[1]) in self.numbers and not (numbers < 0).any()
            )
            if usable and count and count >= len(self._unread.get(found.others[each], ())):
                self.numbers[each] = numbers
            elif self._unread.pop(found.others[each], None) or count:
                self._notes.left_out.add(found.others[each])
        for column, lines in self._unread.items():
            wanted = {
                found.own.get("time"): "times such as 2026-03-31T14:05",
                found.own.get("note"): "worked out",
                found.own.get("reason"): "worked out",
            }.get(column, "numbers")
            advice = f"; {the_option('words')} can say what they mean" * (wanted == "numbers")
            self.remarks.append(
                f"cells of column {found.name(column)!r} that are not {wanted} are left out: "
                f"{len(lines)}, from row {lines[0]} on{advice}"
            )

    def _settle_dates(self) -> list[int]:
        """Reads those whose order the whole column shows. Returns the rows that are left."""
        if not self._odd_times:
            return []
        times, column = slashed_times(self._odd_times), self.found.own["time"]
        self.times[np.searchsorted(self.lines, list(times))] = list(times.values())
        left = self._unread[column] = [line for line in self._odd_times if line not in times]
        if not left:
            del self._unread[column]
        return left

    def _check_times(self, needed: bool) -> None:
        """They are `needed` if the model goes by them, and a wrong one then misleads it."""
        found, known = self.found, self.times[~np.isnan(self.times)]
        if "time" not in found.own:
            if needed and found.id is None and self.lines:
                self.remarks.append("it has no column 'time', so its rows count as measured now")
            return
        name = found.name(found.own["time"])
        if needed and self._untimed:
            cause = "drift goes by time, so write such times as in 2026-03-31T14:05"
            self.faults.append((0, f"row {self._untimed[0]}, column {name!r}: {cause}"))
        if (
            len(known)
            and not found.exported
            and (known >= DAYS[0]).all()
            and (known < DAYS[1]).all()
        ):
            self.remarks.append(
                f"column {name!r} is read as seconds; if it holds a spreadsheet's day numbers, "
                "format them as dates"
            )

    def _add_optuna_levels(self) -> None:
        """Optuna names the items of a sequence 0, 1 and so on, and takes a missing level as met."""
        found = self.found
        names = [
            each
            for each, column in found.numbers.items()
            if each[0] == CONSTRAINT and found.name(column).startswith(OPTUNA_LEVELS)
        ]
        absent = {each: np.isnan(self.numbers[each]) for each in names}
        for place in range(max(map(len, self._sequences), default=0)):
            each = (CONSTRAINT, str(place))
            if each not in self.numbers:
                absent[each] = np.array([len(row) <= place for row in self._sequences])
                self.numbers[each] = np.array(
                    [row[place] if len(row) > place else np.nan for row in self._sequences]
                )
        complete = np.array([state in ("", "complete") for state in self.states], bool)
        for each, rows in absent.items():
            # As far inside the limit as the known levels lie from it, since 0 would be its edge.
            sizes = np.abs(self.numbers[each][np.isfinite(self.numbers[each])])
            self.numbers[each][rows & complete] = -np.median(sizes) if len(sizes) else -1.0


def _are_stamps(numbers: Array) -> bool:
    """Whether they rise, and are Unix times of this century in seconds down to nanoseconds."""
    fits = (((numbers > 1e9 * unit) & (numbers < 4e9 * unit)).all() for unit in (1, 1e3, 1e6, 1e9))
    return len(numbers) > 1 and any(fits) and bool((np.diff(numbers) >= 0).all())


def _sequence(cell: str) -> list[float]:
    """A list, a tuple or an array of numbers, as Python prints it."""
    text = re.sub(r"np\.\w+|array|None|[][(),]", " ", cell)
    try:
        return [float(word) for word in text.split()]
    except ValueError:
        raise refuse("the cell", str(cell), "a list of numbers, such as [0.5, -1]") from None
