"""Which column of a table holds what."""

import re
import reprlib
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

from .._campaign.view import View
from .._record.goals import VALUE
from .._record.rows import CONSTRAINT, READING, SD, Key
from .._space.labels import fold
from .._util.checks import did_you_mean
from .._util.wording import the_option
from . import _names
from ._cells import unguard
from ._names import bare_keys, key

EXACT, ALIKE, WITHOUT_UNITS = range(3)  # how closely a name matches; the closer one wins
_brief = reprlib.Repr()
_brief.maxlist, _brief.maxstring = 12, 60


@dataclass(frozen=True)
class Wanted:
    """The names of the columns to look for, as the user gave them."""

    knobs: list[str]  # one for each
    filled: Mapping[int, float]  # by knob, what stands for an empty cell or a missing column
    readings: Mapping[str, str]
    constraints: Mapping[str, str]
    ignored: Sequence[str]


class Columns:
    """Positions in `header`."""

    def __init__(self, header: list[str], view: View, wanted: Wanted) -> None:
        self._names = [unguard(name) for name in header]
        self._spellings = [([name], [key(name)], bare_keys(name)) for name in self._names]
        self._spelt: dict[tuple[int, str], list[int]] = defaultdict(list)
        for place, spellings in enumerate(self._spellings):
            for closeness, names in enumerate(spellings):
                for name in set(names):
                    self._spelt[closeness, name].append(place)
        self._free = dict.fromkeys(range(len(header)))  # a set that keeps its order
        self._faults: list[str] = []
        self.guessed = False  # whether the objective's column is only the one that was left
        self.numbers: dict[Key, int] = {}  # those whose cells must be numbers
        self.others: dict[Key, int] = {}  # further readings, if their cells prove to be numbers

        for name in wanted.ignored:
            if not (ignored := next(filter(None, map(partial(self._matches, name), range(3))), [])):
                hint = did_you_mean(name, self._names)
                self._faults.append(f"there is no column {name!r} to ignore{hint}")
            self._claim(*ignored)
        for name, given in wanted.readings.items():
            self._require(
                (READING, name), given, "value" if name == view.goals.first else "readings"
            )
        for name, given in wanted.constraints.items():
            self._require((CONSTRAINT, name), given, "constraints")
        # Optuna's prefix comes first, since a knob may be called `number` or `value`.
        named = [name for name in view.goals.named if name not in wanted.readings]
        found = self._take_all(
            [(_names.KNOB_PREFIX, name) for name in wanted.knobs]
            + [(_names.READING_PREFIX, name) for name in named]
        )
        self.knobs = {k: c for k, c in enumerate(found[: len(wanted.knobs)]) if c is not None}
        readings = dict(zip(named, found[len(wanted.knobs) :], strict=True))
        self.numbers |= {(READING, n): c for n, c in readings.items() if c is not None}
        self.missing = [
            name
            for knob, name in enumerate(wanted.knobs)
            if knob not in self.knobs and knob not in wanted.filled
        ]

        self.levels = self._first([_names.OPTUNA_LEVELS])
        self._find_constraints(view.constraint_names)
        self.id, self.state = self._first(_names.ID_NAMES), self._first(_names.STATE_NAMES)
        self.exported = self.id is not None and self.state is not None
        self.own = {
            field: column
            for field, names in _names.OWN_NAMES.items()
            if field != "cost" or self.exported or (self.id is not None and view.moves.observed)
            if (column := self._first(names)) is not None
        }
        self._find_readings(view, [name for name, column in readings.items() if column is None])
        if self._faults or (self.missing and (self.id is None or not len(view.rows))):
            raise ValueError("; ".join([self.lack_of_knobs()] * bool(self.missing) + self._faults))
        self.unused = [c for c in self._free if not _names.is_of_a_library(self._names[c])]

    def name(self, column: int) -> str:
        return self._names[column].strip()

    def lack_of_knobs(self) -> str:
        others = [self.name(column) for column in (*self._free, *self.others.values())]
        hint = did_you_mean(self.missing[0], others) if self.missing else ""
        if any(re.fullmatch(r"[-+.,e\s]*\d[-+.,e\d\s]*", fold(name)) for name in self._names):
            hint += (
                f" (if the file has no header row, name its columns with {the_option('header')})"
            )
        return self._lack(f"the knobs {_brief.repr(self.missing)}{hint}", "columns")

    def _lack(self, what: str, option: str) -> str:
        others = [self._names[c] for c in (*self._free, *self.others.values()) if self.name(c)]
        return (
            f"there is no column for {what}; the other columns are {_brief.repr(others)}; "
            f"name the right one with {the_option(option)}"
        )

    def _matches(self, name: str, closeness: int) -> list[int]:
        sought = name if closeness == EXACT else key(name)
        return [
            column for column in self._spelt.get((closeness, sought), ()) if column in self._free
        ]

    def _claim(self, *columns: int) -> None:
        for column in columns:
            del self._free[column]

    def _take(self, name: str, closeness: int) -> int | None:
        if not (matches := self._matches(name, closeness)):
            return None
        if len(matches) > 1:
            first, second = (column + 1 for column in matches[:2])
            self._faults.append(f"columns {first} and {second} are both named {name!r}; rename one")
        self._claim(*matches)
        return matches[0]

    def _take_all(self, names: list[tuple[str, str]]) -> list[int | None]:
        """For names that may have a prefix. None takes a column that fits another more closely."""
        found: list[int | None] = [None] * len(names)
        turns = [(True, EXACT), (True, ALIKE), (False, EXACT), (False, ALIKE)]
        for prefixed, closeness in [*turns, (False, WITHOUT_UNITS)]:
            for place, (prefix, name) in enumerate(names):
                if found[place] is None:
                    found[place] = self._take(prefix * prefixed + name, closeness)
        return found

    def _first(self, names: Iterable[str]) -> int | None:
        """For a column that a table may lack, or have twice."""
        for name in names:
            for column in self._matches(name, EXACT) or self._matches(name, ALIKE):
                self._claim(column)
                return column
        return None

    def _require(self, number: Key, name: str, option: str) -> None:
        if (column := self._take_all([("", name)])[0]) is None:
            self._faults.append(self._lack(repr(name) + did_you_mean(name, self._names), option))
        else:
            self.numbers[number] = column

    def _find_constraints(self, known: Iterable[str]) -> None:
        known = [name for name in known if (CONSTRAINT, name) not in self.numbers]
        found = self._take_all([(_names.CONSTRAINT_PREFIX, name) for name in known])
        self.numbers |= {
            (CONSTRAINT, n): c for n, c in zip(known, found, strict=True) if c is not None
        }
        for name in [self._names[column] for column in self._free]:
            match = _names.CONSTRAINT.fullmatch(name)
            if match and (CONSTRAINT, match[1]) not in self.numbers:
                self._require((CONSTRAINT, match[1]), name, "constraints")

    def _find_readings(self, view: View, missing: list[str]) -> None:
        """`missing` are those that an option names, and that have no column of their name."""
        goals, known = view.goals, view.numbers(READING)
        for column in list(self._free):
            if self._names[column].startswith(_names.READING_PREFIX):
                self._add_other(self._names[column].removeprefix(_names.READING_PREFIX), column)
        if goals.sources == [goals.first] and goals.first in missing:
            missing.remove(goals.first)
            self._find_objective(goals.first)
        elif self.exported:  # its value is worked out from its readings
            self._first([VALUE])
        if missing:
            free = [self._names[column] for column in self._free]
            listed = ", ".join(repr(name) + did_you_mean(name, free) for name in missing)
            noun = "reading" if len(missing) == 1 else "readings"
            self._faults.append(self._lack(f"the {noun} {listed}", "readings"))

        by_key = {key(name): name for name in known}
        for column in list(self._free):
            name = self.name(column)
            if not (_names.is_sd(name) or _names.is_bookkeeping(name)):
                self._add_other(name if name in known else by_key.get(key(name), name), column)
        readings = {
            n: c for (kind, n), c in (self.numbers | self.others).items() if kind == READING
        }
        for name in readings:
            if (sd := self._take(_names.SD_PREFIX + name, EXACT)) is not None:
                self._home(name)[SD, name] = sd
        for name, column in readings.items():
            stems = [name, self.name(column), *self._spellings[column][WITHOUT_UNITS]]
            names = [_names.SD_PREFIX + stem for stem in stems]
            names += [stem + suffix for stem in stems for suffix in _names.SD_SUFFIXES]
            names += ["sd"] * (goals.sources == [name])
            for closeness, each in ((c, n) for c in (ALIKE, WITHOUT_UNITS) for n in names):
                if (SD, name) in self._home(name) or not self._free:
                    break
                if (sd := self._take(each, closeness)) is not None:
                    self._home(name)[SD, name] = sd

    def _home(self, reading: str) -> dict[Key, int]:
        return self.numbers if (READING, reading) in self.numbers else self.others

    def _add_other(self, name: str, column: int) -> None:
        if (READING, name) not in self.numbers and (READING, name) not in self.others:
            self.others[READING, name] = column
            self._claim(column)

    def _find_objective(self, name: str) -> None:
        column = self._take_all([("", VALUE)])[0]
        if column is None:
            free = [c for c in self._free if not _names.is_sd(self._names[c])]
            optuna = [c for c in free if re.match(r"values?[_ ]", fold(self._names[c]))]
            left = optuna or [c for c in free if not _names.is_bookkeeping(self._names[c])]
            # A reading with a name of its own is not to be taken for another.
            if len(left) != 1 or not (optuna or name == VALUE):
                hint = did_you_mean(name, [self._names[c] for c in free])
                if not self.missing:  # or the knobs' columns would be among those left
                    self._free = dict.fromkeys(left or self._free)
                    self._faults.append(self._lack(repr(name) + hint, "value"))
                elif not left or self.id is not None:
                    self._faults.append(self._lack(repr(name) + hint, "value"))
                return
            self._claim(column := left[0])
            self.guessed = not optuna
        self.numbers[READING, name] = column
