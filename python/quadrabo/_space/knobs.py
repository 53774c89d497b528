"""The kinds of knob. They are checked when a space is made of them, so errors can name the knob."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any


@dataclass(frozen=True)
class Real:
    """A knob that takes any number in a range. A pair `(low, high)` is short for this.

    Args:
        low: The lowest value.
        high: The highest value. If it equals `low`, the knob is fixed.
        log: Search in the logarithm, which suits a range of several decades. `low` must be above 0.
        step: Take only the values `low`, `low + step`, and so on.
    """

    low: float
    high: float
    _: KW_ONLY
    log: bool = False
    step: float | None = None


@dataclass(frozen=True)
class Integer:
    """A knob that takes whole numbers.

    Args:
        low: The lowest value.
        high: The highest value, which is included.
        log: Search in the logarithm, which suits a range of several decades. `low` must be above 0.
        step: Take only the values `low`, `low + step`, and so on.
    """

    low: int
    high: int
    _: KW_ONLY
    log: bool = False
    step: int = 1


@dataclass(frozen=True)
class Levels:
    """A knob that takes one of some numbers, which may be unevenly spaced, such as 1, 2, 5 and 10.

    Unlike choices they have distances, which count for the model, for costs and for step limits.

    Args:
        values: The numbers.
        log: Let the model see their logarithms.
    """

    values: Sequence[float]
    _: KW_ONLY
    log: bool = False


@dataclass(frozen=True)
class Choice:
    """A knob that takes one of some values that have no order, such as the names of solvents.

    Args:
        values: Up to 256 different values.
    """

    values: Sequence[Any]


@dataclass(frozen=True)
class Context:
    """A quantity that you measure and cannot set, such as the room's temperature.

    Give its present value to `ask`. The suggestion is then for that value.

    Args:
        low: The low end of its usual range.
        high: The high end of its usual range.
    """

    low: float
    high: float


Knob = Real | Integer | Levels | Choice | Context
