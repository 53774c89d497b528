"""The kinds of knob. They are checked when a space is made of them, so errors can name the knob."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any


@dataclass(frozen=True)
class Real:
    """A number from `low` to `high`; searched in its logarithm with `log`, or on a `step` grid."""

    low: float
    high: float
    _: KW_ONLY
    log: bool = False
    step: float | None = None


@dataclass(frozen=True)
class Integer:
    """A whole number from `low` to `high`, both included."""

    low: int
    high: int
    _: KW_ONLY
    log: bool = False
    step: int = 1


@dataclass(frozen=True)
class Levels:
    """One of some numbers that may be unevenly spaced, such as 1, 2, 5 and 10.

    Unlike choices they have distances, which count for the model, for costs and for step limits.
    With `log`, the model sees their logarithms.
    """

    values: Sequence[float]
    _: KW_ONLY
    log: bool = False


@dataclass(frozen=True)
class Choice:
    """One of some values that have no order."""

    values: Sequence[Any]


@dataclass(frozen=True)
class Context:
    """A quantity that is measured and not set, and that usually lies from `low` to `high`."""

    low: float
    high: float


Knob = Real | Integer | Levels | Choice | Context
