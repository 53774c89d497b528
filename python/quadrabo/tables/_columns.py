"""Which column of a table holds what."""

import re
import reprlib
from collections.abc import Iterable, Mapping

from .._space.labels import fold
from ._cells import unguard

KNOB_PREFIX, CONSTRAINT_PREFIX = "params_", "constraint_"
STATE_NAMES = ("state", "trial_status", "xopt_error", "status")
_CONSTRAINT = re.compile(r"(?:constraints?[_ ]|system_attrs_constraints:)(.+)", re.I | re.S)
_BOOKKEEPING = re.compile(
    r"|#|unnamed:\d+|xopt.*|trial(index|id)?|id|number|index|run|armname|generation(node|method)"
    r"|(fail|status)reason|date|timestamp|notes?|comments?|remarks?|duration|datetime.*"
    r"|params.+|(user|system)attrs.*"
)
_brief = reprlib.Repr()
_brief.maxlist, _brief.maxstring = 12, 60


def key(name: str) -> str:
    """What remains of a column's name however it was typed."""
    return re.sub(r"[ _]|(?<=\w)-(?=\w)", "", fold(unguard(name)))


def count_knobs(cells: list[str], keys: set[str]) -> int:
    found = {key(cell) for cell in cells}
    return len(keys & (found | {name.removeprefix("params") for name in found}))


class Columns:
    """Positions in `header`. An exact name wins over one that only looks the same."""

    def __init__(
        self,
        header: list[str],
        knobs: list[str],
        value: str | None,
        constraints: Mapping[str, str],
        known_constraints: Iterable[str],
    ) -> None:
        self._names = [unguard(name) for name in header]
        self._keys = [key(name) for name in header]
        self._free = list(range(len(header)))

        # Optuna's prefix comes first, since a knob may be called `number` or `value`.
        found: dict[int, int | None] = {}
        for prefix in (KNOB_PREFIX, ""):
            for exact in (True, False):
                for knob, name in enumerate(knobs):
                    if found.get(knob) is None:
                        found[knob] = self._take(prefix + name, exact)
        self.knobs = [column for column in found.values() if column is not None]
        if missing := [knobs[knob] for knob, column in found.items() if column is None]:
            raise self._lacks(f"the knobs {_brief.repr(missing)}", "columns")

        named_value = None if value is None else self._require(value, "value")
        self.constraints = {
            name: self._require(column, "constraints") for name, column in constraints.items()
        }
        self._find_constraints(known_constraints)
        states = (self._find(name) for name in STATE_NAMES)
        self.state = next((column for column in states if column is not None), None)
        self.value = self._find_value() if named_value is None else named_value

    def _take(self, name: str, exact: bool) -> int | None:
        names, wanted = (self._names, name) if exact else (self._keys, key(name))
        matches = [column for column in self._free if names[column] == wanted]
        if len(matches) > 1:
            first, second = (column + 1 for column in matches[:2])
            raise ValueError(f"columns {first} and {second} are both named {name!r}; rename one")
        if not matches:
            return None
        self._free.remove(matches[0])
        return matches[0]

    def _find(self, name: str) -> int | None:
        column = self._take(name, exact=True)
        return self._take(name, exact=False) if column is None else column

    def _require(self, name: str, option: str) -> int:
        if (column := self._find(name)) is None:
            raise self._lacks(repr(name), option)
        return column

    def _lacks(self, what: str, option: str) -> ValueError:
        others = [self._names[column] for column in self._free if self._keys[column]]
        return ValueError(
            f"there is no column for {what}; the other columns are {_brief.repr(others)}; "
            f"name the right one with the option {option}"
        )

    def _find_constraints(self, known: Iterable[str]) -> None:
        for name in known:
            for spelling in (CONSTRAINT_PREFIX + name, name):
                if name not in self.constraints and (column := self._find(spelling)) is not None:
                    self.constraints[name] = column
        for name in [self._names[column] for column in self._free]:
            if (match := _CONSTRAINT.fullmatch(name)) and match[1] not in self.constraints:
                self.constraints[match[1]] = self._require(name, "constraints")

    def _find_value(self) -> int:
        if (column := self._find("value")) is not None:
            return column
        optuna = [c for c in self._free if re.match(r"values?[_ ]", fold(self._names[c]))]
        others = optuna or [c for c in self._free if not _BOOKKEEPING.fullmatch(self._keys[c])]
        if len(others) != 1:
            self._free = others or self._free
            raise self._lacks("'value'", "value")
        return others[0]
