"""One knob as numbers: its range, its scale and its legal values."""

import math
from collections.abc import Hashable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from .. import _core
from .._util import checks
from .._util.checks import Array
from .knobs import Choice, Context, Integer, Knob, Levels, Real

MAX_CHOICES, MAX_DESCRIBED, MAX_DESCRIPTORS = 256, 10_000, 2_000
MOST_SHOWN = 30  # choices in a message
MAX_LEVELS = 20_000  # a finer grid is searched as a continuum, and rounded


@dataclass(frozen=True)
class Axis:
    """A `step` of 0 means any real number, and for uneven `levels` it is their smallest gap.

    A choice's number is its index in `choices`. Those past `high` are retired: old trials have
    them, and no new one does.
    """

    knob: Knob
    label: str
    low: float
    high: float
    log: bool = False
    step: float = 0.0
    choices: tuple[Any, ...] = ()
    levels: tuple[Any, ...] = ()
    period: float = 0.0  # of a periodic knob, whose grid goes on beyond the bounds

    @property
    def count(self) -> float:
        """Of its legal values."""
        if self.low == self.high or self.levels:
            return len(self.levels) or 1
        if not self.step:
            return math.inf
        return math.floor((self.high - self.low) / self.step + 1e-9) + (not self.period)

    @cached_property
    def descriptors(self) -> _core.Descriptors | None:
        table = getattr(self.knob, "descriptors", None)
        return None if table is None else _core.Descriptors(table, len(self.choices))

    def wrapped(self, numbers: Any) -> Array:
        """Of a periodic knob: within its bounds, and below the upper one."""
        turns = np.floor((numbers - self.low) / self.period)
        turned = np.clip(numbers - turns * self.period, self.low, self.high)
        if self.step:
            on_grid = np.abs(turned - (nearest := self.nearest(turned))) < 1e-9 * self.step
            turned = np.where(on_grid, nearest, turned)
        return np.asarray(
            np.where(turns == 0, numbers, np.where(turned < self.high, turned, self.low))
        )

    def level(self, index: Array) -> Array:
        """Grid values as a person would type them: 0.15, not 0.15000000000000002."""
        if self.levels:
            return np.asarray(self._levels[np.asarray(index, int)])
        digits = min(14 - math.floor(math.log10(max(abs(self.low), abs(self.high)) or 1)), 300)
        values = self.low + self.step * index
        whole = self.step % 1 == 0 and self.low % 1 == 0
        values = values if whole else np.round(values, digits)
        return np.asarray(values if self.period else np.clip(values, self.low, self.high))

    def index(self, numbers: Any) -> Array:
        """The inverse of `level`, with a fraction between grid values."""
        if self.levels:
            return np.asarray(np.interp(numbers, self._levels, np.arange(len(self.levels))))
        inside = numbers if self.period else np.clip(numbers, self.low, self.high)
        return np.asarray((inside - self.low) / self.step)

    def nearest(self, numbers: Any) -> Array:
        last = math.inf if self.period else self.count - 1
        return self.level(np.minimum(np.round(self.index(numbers)), last))

    def neighbours(self, number: float) -> tuple[float, float]:
        """The grid values just below and just above a number; infinite where there is none."""
        indices = np.round(self.index(number)) + np.array([-1, 0, 1])
        levels = self.level(np.clip(indices, 0, self.count - 1)).tolist()
        below = max((level for level in levels if level < number), default=-math.inf)
        return below, min((level for level in levels if level > number), default=math.inf)

    def to_numbers(self, values: Any, name: str = "xs") -> Array:
        """`to_number` of a whole column. An error names the row."""
        if not self.choices:
            with suppress(ValueError):  # from rows of unequal shape
                column = np.asarray(values)
                if column.ndim == 1 and column.dtype.kind in "biuf" and np.isfinite(column).all():
                    return column.astype(float)
        elif self._plain_indices:
            with suppress(TypeError, KeyError):
                return np.fromiter(map(self._plain_indices.__getitem__, values), float)
        numbers: list[float] = []
        try:
            for value in values:
                numbers.append(self.to_number(value))
        except ValueError as error:
            raise ValueError(f"in row {len(numbers)} of {name}, {error}") from None
        return np.array(numbers, dtype=float)

    def to_number(self, value: Any) -> float:
        if not self.choices:
            return checks.finite(self.label, value)
        if (index := self.find(value)) is None:
            legal = list(self.choices[: int(self.high) + 1])
            shown = legal if len(legal) <= MOST_SHOWN else f"its {len(legal)} choices"
            hint = checks.did_you_mean(value, legal) if isinstance(value, str) else ""
            raise checks.refuse(self.label, value, f"one of {shown}{hint}")
        return index

    def find(self, value: Any, same_kind: bool = False) -> int | None:
        """The index of a choice. True == 1, so a match of the same kind comes first."""
        kind = isinstance(value, bool | np.bool_)
        with suppress(TypeError, KeyError):
            return self._indices[kind, _frozen(value)]
        if (
            type(value) in (str, int, float)
            and self._plain_indices
            and value not in self._plain_indices
        ):
            return None
        matches = [i for i, choice in enumerate(self.choices) if _same(choice, value)]
        alike = [i for i in matches if isinstance(self.choices[i], bool | np.bool_) == kind]
        return next(iter(alike if same_kind else alike or matches), None)

    def offers(self, value: Any) -> bool:
        return any(type(choice) is type(value) and _same(choice, value) for choice in self.choices)

    def to_values(self, numbers: Array) -> Any:
        """A new column: of the choices themselves, or else of the numbers."""
        if not self.choices:
            return numbers.copy()
        return np.fromiter(self.choices, object, len(self.choices))[numbers.astype(int)]

    def to_value(self, number: float) -> Any:
        if self.choices:
            return self.choices[int(number)]
        if self.levels:
            return self._listed.get(number, number)
        return int(number) if isinstance(self.knob, Integer) and number % 1 == 0 else number

    @cached_property
    def _levels(self) -> Array:
        return np.array(self.levels, float)

    @cached_property
    def _listed(self) -> dict[float, Any]:
        return dict(zip(self._levels.tolist(), self.levels, strict=True))

    @cached_property
    def _plain_indices(self) -> dict[Any, int]:
        """By the choices themselves. It is empty unless they are all numbers, flags or text."""
        plain = all(isinstance(choice, str | int | float) for choice in self.choices)
        indices = {choice: index for index, choice in enumerate(self.choices)} if plain else {}
        return indices if len(indices) == len(self.choices) else {}

    @cached_property
    def _indices(self) -> dict[tuple[bool, Any], int]:
        indices: dict[tuple[bool, Any], int] = {}
        for index, choice in enumerate(self.choices):
            with suppress(TypeError):  # `find` looks through those that have no hash
                indices.setdefault((isinstance(choice, bool | np.bool_), _frozen(choice)), index)
        return indices


def _frozen(value: Any) -> Any:
    """A container as a key, which is equal for equal containers."""
    if type(value) is np.ndarray:
        return _frozen(value.tolist())
    if type(value) is dict:
        return dict, frozenset(map(_frozen, value.items()))
    if type(value) is list:
        return list, tuple(map(_frozen, value))
    if type(value) is tuple:
        return tuple(map(_frozen, value))
    return frozenset(value) if type(value) is set else value


def _same(first: Any, second: Any) -> bool:
    if first is second or (equal := first == second) is True:
        return True
    return equal is not False and np.array_equal(equal, True)


def _listed_values(values: Any, label: str, noun: str, most: int) -> tuple[Any, ...]:
    if isinstance(values, str | set | frozenset) or not isinstance(values, Iterable):
        raise checks.refuse(f"the {noun} of {label}", values, "a list of values")
    if not 1 <= len(listed := tuple(values)) <= most:
        raise ValueError(f"{label} has {len(listed)} {noun}s; expected 1 to {most}")
    return listed


def _descriptors(given: Any, values: tuple[Any, ...], label: str) -> Array | None:
    if given is None:
        return None
    name = f"the descriptors of {label}"
    if isinstance(given, Mapping):
        for value in values:
            if not isinstance(value, Hashable) or value not in given:
                raise ValueError(f"{name} have no row for {value!r}")
        given = [given[value] for value in values]
    elif (
        hasattr(given, "loc")
        and {*map(_frozen, values)} <= {*given.index}
        and given.index.dtype.kind not in "iu"
    ):
        given = given.loc[list(values)]  # a data frame that has the values for its index
    table = np.array(checks.array(name, given))
    table = table[:, None] if table.ndim == 1 else table
    if table.ndim != 2 or len(table) != len(values) or not 1 <= table.shape[1] <= MAX_DESCRIPTORS:
        raise ValueError(
            f"{name} have the shape {table.shape}; expected {len(values)} rows, one for each "
            f"value, of 1 to {MAX_DESCRIPTORS:,} numbers"
        )
    for row, column in np.argwhere(~np.isfinite(table))[:1]:
        where = f"column {column} of {name}, for {values[row]!r},"
        raise checks.refuse(where, float(table[row, column]), "a finite number")
    table.flags.writeable = False
    return table


def _choice_axis(knob: Choice, label: str, retired: Iterable[Any]) -> Axis:
    most = MAX_CHOICES if knob.descriptors is None else MAX_DESCRIBED
    values = _listed_values(knob.values, label, "choice", most)
    knob = Choice(values, descriptors=_descriptors(knob.descriptors, values, label))
    axis = Axis(knob, label, 0, len(values) - 1, step=1, choices=(*values, *retired))
    for index, value in enumerate(values):
        if axis.find(value) != index:
            raise ValueError(f"{label} lists the choice {value!r} twice")
    return axis


def _levels_axis(knob: Levels, label: str) -> Axis:
    values = _listed_values(knob.values, label, "level", MAX_LEVELS)
    numbers = [checks.finite(f"a level of {label}", value) for value in values]
    whole = [isinstance(value, int | np.integer) for value in values]
    levels = tuple(sorted(int(n) if w else n for n, w in zip(numbers, whole, strict=True)))
    ends = make_axis(Real(levels[0], levels[-1], log=knob.log), label)
    gaps = np.diff(np.array(levels, float))
    if not gaps.all():
        raise ValueError(f"{label} lists the level {levels[int(gaps.argmin())]!r} twice")
    step = float(gaps.min()) if len(gaps) else 1.0
    return Axis(
        Levels(levels, log=ends.log), label, ends.low, ends.high, ends.log, step, (), levels
    )


def make_axis(knob: Any, label: str, retired: Iterable[Any] = ()) -> Axis:
    if isinstance(knob, Choice):
        return _choice_axis(knob, label, retired)
    if isinstance(knob, Levels):
        return _levels_axis(knob, label)
    if not isinstance(knob, Knob):
        if not isinstance(knob, tuple | list | np.ndarray) or len(knob) != 2:
            raise checks.refuse(
                label, knob, "bounds (low, high), or a Real, Integer, Levels or Choice"
            )
        knob = Real(*knob)
    low = checks.finite(f"the lower bound of {label}", knob.low)
    high = checks.finite(f"the upper bound of {label}", knob.high)
    if low > high:
        raise ValueError(f"{label} has the bounds ({low:g}, {high:g}); the lower one comes first")
    if not math.isfinite(high - low):
        raise ValueError(f"the bounds of {label} are too far apart for a float")
    if isinstance(knob, Context):
        if low == high:
            raise ValueError(f"{label} is a context, so its bounds must differ")
        return Axis(knob, label, low, high)

    if knob.log and not (low > 0 and math.isfinite(high / low)):
        raise ValueError(f"{label} is log-scaled, so its bounds must be above 0; got {low:g}")
    step = 0.0 if knob.step is None else checks.positive(f"the step of {label}", knob.step)
    if isinstance(knob, Integer) and any(n % 1 or abs(n) > 2**53 for n in (low, high, step)):
        raise ValueError(f"{label} is an Integer, so its bounds and step must be whole, up to 2^53")
    if step and step < 1e-13 * max(abs(low), abs(high)) and isinstance(knob, Real):
        raise ValueError(f"the step of {label} is too small beside its bounds")
    period = _period(knob, label, low, high, step) if isinstance(knob, Real) else 0.0
    return Axis(knob, label, low, high, bool(knob.log), step, period=period)


def _period(knob: Real, label: str, low: float, high: float, step: float) -> float:
    if not isinstance(knob.periodic, bool | np.bool_):
        raise checks.refuse(f"periodic of {label}", knob.periodic, "True or False")
    if not knob.periodic:
        return 0.0
    if knob.log or low == high:
        raise ValueError(f"{label} is periodic, so it cannot be log-scaled or fixed")
    if step and not (abs(math.remainder(high - low, step)) < 1e-9 * step < 1e-9 * (high - low)):
        raise ValueError(f"{label} is periodic, so its range must be two or more whole steps")
    return high - low
