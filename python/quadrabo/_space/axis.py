"""One knob as numbers: its range, its scale and its legal values."""

import math
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from .._util import checks
from .._util.checks import Array
from .knobs import Choice, Context, Integer, Knob, Real

MAX_CHOICES = 256
MAX_LEVELS = 20_000  # a finer grid is searched as a continuum, and rounded


@dataclass(frozen=True)
class Axis:
    """A choice's number is its index in `choices`. A `step` of 0 means any real number."""

    knob: Knob
    label: str
    low: float
    high: float
    log: bool = False
    step: float = 0.0
    choices: tuple[Any, ...] = ()

    @property
    def count(self) -> float:
        """Of its legal values."""
        if self.low == self.high:
            return 1
        return math.floor((self.high - self.low) / self.step + 1e-9) + 1 if self.step else math.inf

    def level(self, index: Array) -> Array:
        """Grid values as a person would type them: 0.15, not 0.15000000000000002."""
        digits = min(14 - math.floor(math.log10(max(abs(self.low), abs(self.high)))), 300)
        values = self.low + self.step * index
        whole = self.step % 1 == 0 and self.low % 1 == 0
        return np.clip(values if whole else np.round(values, digits), self.low, self.high)

    def neighbours(self, number: float) -> tuple[float, float]:
        """The grid values just below and just above a number; infinite where there is none."""
        nearest = round((number - self.low) / self.step)
        indices = np.clip([nearest - 1.0, nearest, nearest + 1.0], 0, self.count - 1)
        levels = self.level(indices).tolist()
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
        known: dict[Any, float] = {}
        try:
            for value in values:
                if not (
                    self.choices and isinstance(value, str | int | float | np.number | np.bool_)
                ):
                    numbers.append(self.to_number(value))
                    continue
                if (key := (type(value), value)) not in known:
                    known[key] = self.to_number(value)
                numbers.append(known[key])
        except ValueError as error:
            raise ValueError(f"in row {len(numbers)} of xs, {error}") from None
        return np.array(numbers, dtype=float)

    def to_number(self, value: Any) -> float:
        if not self.choices:
            return checks.finite(self.label, value)
        # True == 1, so a match of the same kind comes first.
        kind = isinstance(value, bool | np.bool_)
        matches = [i for i, choice in enumerate(self.choices) if _same(choice, value)]
        if not matches:
            raise checks.refuse(self.label, value, f"one of {list(self.choices)}")
        return min(matches, key=lambda i: isinstance(self.choices[i], bool) != kind)

    def offers(self, value: Any) -> bool:
        return any(type(choice) is type(value) and _same(choice, value) for choice in self.choices)

    def to_value(self, number: float) -> Any:
        if self.choices:
            return self.choices[int(number)]
        return int(number) if isinstance(self.knob, Integer) and number % 1 == 0 else number


def _same(first: Any, second: Any) -> bool:
    return first is second or np.array_equal(first == second, True)


def _choice_axis(knob: Choice, label: str) -> Axis:
    if isinstance(knob.values, str | set | frozenset) or not isinstance(knob.values, Iterable):
        raise checks.refuse(f"the choice of {label}", knob.values, "a list of values")
    values = tuple(knob.values)
    if not 1 <= len(values) <= MAX_CHOICES:
        raise ValueError(f"{label} has {len(values)} choices; expected 1 to {MAX_CHOICES}")
    axis = Axis(Choice(values), label, 0, len(values) - 1, step=1, choices=values)
    for index, value in enumerate(values):
        if axis.to_number(value) != index:
            raise ValueError(f"{label} lists the choice {value!r} twice")
    return axis


def make_axis(knob: Any, label: str) -> Axis:
    if isinstance(knob, Choice):
        return _choice_axis(knob, label)
    if not isinstance(knob, Knob):
        if not isinstance(knob, tuple | list | np.ndarray) or len(knob) != 2:
            raise checks.refuse(label, knob, "bounds (low, high), or a Real, Integer or Choice")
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
