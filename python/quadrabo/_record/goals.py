"""What a campaign asks of its readings: which is the objective, and which have limits."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from .._util import checks
from .rows import COMPLETE, READING, Key, Table

VALUE = "value"  # the objective's reading, unless an option names another
MAX_LIMITS = 256  # with the constraints
MAX_NAME = 100_000  # characters
SIGNS = {"minimize": 1.0, "maximize": -1.0}


class Goals:
    """Models minimise, so a `sign` is -1 for an objective to maximise."""

    def __init__(self, options: Any) -> None:
        self.objectives = {
            VALUE: _sign(
                "direction", "minimize" if options.direction is None else options.direction
            )
        }
        if options.objectives is not None:
            if options.direction is not None:
                raise ValueError("objectives decides the direction, so leave out direction")
            given = _by_name("objectives", options.objectives, '{"charge": "maximize"}')
            self.objectives = {n: _sign(f"objectives[{n!r}]", word) for n, word in given.items()}
            if len(self.objectives) != 1:
                raise ValueError(f"objectives has {len(self.objectives)} entries; expected 1")
        self.first, self.sign = next(iter(self.objectives.items()))
        self.direction = "minimize" if self.sign > 0 else "maximize"

        limits = {} if options.limits is None else options.limits
        self.limits = {
            name: _limit(f"limits[{name!r}]", ends)
            for name, ends in _by_name("limits", limits, '{"loss": (None, 80)}').items()
        }
        if len(self.limits) > MAX_LIMITS:
            raise ValueError(f"got {len(self.limits)} limits; the most is {MAX_LIMITS}")
        self.sources = list(self.objectives)  # the readings that the value comes from
        self.named = list(dict.fromkeys([*self.sources, *self.limits]))

    def value(self, numbers: Mapping[Key, float]) -> float:
        """Of one complete trial. NaN if a reading that it needs was not measured."""
        return numbers.get((READING, self.first), math.nan)

    def fill_values(self, rows: Table, keys: tuple[Key, ...]) -> None:
        """Works out the `value` of each of these rows."""
        rows["value"] = np.nan
        if (READING, self.first) in keys:
            readings = rows["numbers"][:, keys.index((READING, self.first))]
            rows["value"] = np.where(rows["state"] == COMPLETE, readings, np.nan)


def _sign(name: str, word: Any) -> float:
    if not isinstance(word, str) or word not in SIGNS:
        raise checks.refuse(name, word, '"minimize" or "maximize"')
    return SIGNS[word]


def _by_name(option: str, given: Any, example: str) -> Mapping[str, Any]:
    if not isinstance(given, Mapping):
        raise checks.refuse(option, given, f"a dict by the readings' names, such as {example}")
    return {checks.text(f"a name in {option}", name, MAX_NAME): v for name, v in given.items()}


def _limit(name: str, ends: Any) -> tuple[float, float]:
    if isinstance(ends, str | Mapping) or not hasattr(ends, "__len__") or len(ends) != 2:
        raise checks.refuse(name, ends, "(low, high), with None for a side that is open")
    low = -math.inf if ends[0] is None else checks.number(f"the lower end of {name}", ends[0])
    high = math.inf if ends[1] is None else checks.number(f"the upper end of {name}", ends[1])
    if not (low <= high and low < math.inf and high > -math.inf):
        raise checks.refuse(name, ends, "(low, high), with the lower end first")
    return low, high
