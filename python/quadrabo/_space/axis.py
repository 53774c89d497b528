"""One knob as numbers: its range, its scale and its legal values."""

import math
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from .._util import checks
from .._util.checks import Array
from .knobs import Choice, Context, Integer, Knob, Levels, Real

MAX_CHOICES = 256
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

    @property
    def count(self) -> float:
        """Of its legal values."""
        if self.low == self.high or self.levels:
            return len(self.levels) or 1
        return math.floor((self.high - self.low) / self.step + 1e-9) + 1 if self.step else math.inf

    def level(self, index: Array) -> Array:
        """Grid values as a person would type them: 0.15, not 0.15000000000000002."""
        if self.levels:
            return np.asarray(self._levels[np.asarray(index, int)])
        digits = min(14 - math.floor(math.log10(max(abs(self.low), abs(self.high)) or 1)), 300)
        values = self.low + self.step * index
        whole = self.step % 1 == 0 and self.low % 1 == 0
        return np.clip(values if whole else np.round(values, digits), self.low, self.high)

    def index(self, numbers: Any) -> Array:
        """The inverse of `level`, with a fraction between grid values."""
        if self.levels:
            return np.asarray(np.interp(numbers, self._levels, np.arange(len(self.levels))))
        return np.asarray((np.clip(numbers, self.low, self.high) - self.low) / self.step)

    def nearest(self, numbers: Any) -> Array:
        return self.level(np.minimum(np.round(self.index(numbers)), self.count - 1))

    def neighbours(self, number: float) -> tuple[float, float]:
        """The grid values just below and just above a number; infinite where there is none."""
        indices = np.round(self.index(number)) + np.array([-1, 0, 1])
        levels = self.level(np.clip(indices, 0, self.count - 1)).tolist()
        below = max((level for level in levels if level < number), default=-math.inf)
        return below, min((level for level in levels if level > number), default=math.inf)

    def to_numbers(self, values: Any) -> Array:
        """`to_number` of a whole column. An error names the row."""
        if not self.choices:
            with suppress(ValueError):  # from rows of unequal shape
                column = np.asarray(values)
                if column.ndim == 1 and column.dtype.kind in "biuf" and np.isfinite(column).all():
                    return column.astype(float)
        numbers: list[float] = []
        try:
            for value in values:
                numbers.append(self.to_number(value))
        except ValueError as error:
            raise ValueError(f"in row {len(numbers)} of xs, {error}") from None
        return np.array(numbers, dtype=float)

    def to_number(self, value: Any) -> float:
        if not self.choices:
            return checks.finite(self.label, value)
        if (index := self.find(value)) is None:
            legal = list(self.choices[: int(self.high) + 1])
            hint = checks.did_you_mean(value, legal) if isinstance(value, str) else ""
            raise checks.refuse(self.label, value, f"one of {legal}{hint}")
        return index

    def find(self, value: Any, same_kind: bool = False) -> int | None:
        """The index of a choice. True == 1, so a match of the same kind comes first."""
        kind = isinstance(value, bool | np.bool_)
        with suppress(TypeError, KeyError):
            return self._indices[kind, _frozen(value)]
        matches = [i for i, choice in enumerate(self.choices) if _same(choice, value)]
        alike = [i for i in matches if isinstance(self.choices[i], bool | np.bool_) == kind]
        return next(iter(alike if same_kind else alike or matches), None)

    def offers(self, value: Any) -> bool:
        return any(type(choice) is type(value) and _same(choice, value) for choice in self.choices)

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


def _choice_axis(knob: Choice, label: str, retired: Iterable[Any]) -> Axis:
    values = _listed_values(knob.values, label, "choice", MAX_CHOICES)
    axis = Axis(Choice(values), label, 0, len(values) - 1, step=1, choices=(*values, *retired))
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
    return Axis(knob, label, low, high, bool(knob.log), step)
