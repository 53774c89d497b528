"""The kinds of knob. They are checked when a space is made of them, so errors can name the knob."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Any


@dataclass(frozen=True)
class Real:
    """A knob that takes any number in a range. A pair `(low, high)` is short for this.

    Args:
        low: The lowest value.
        high: The highest value. If it equals `low`, the knob is fixed.
        log: Search in the logarithm, which suits a range of several decades. `low` must be above 0.
        step: Take only the values `low`, `low + step`, and so on.
        periodic: The two ends are one point, as for an angle or a phase. Moves go the short way
            round, and a value outside the range counts as the one that is whole turns away.
    """

    low: float
    high: float
    _: KW_ONLY
    log: bool = False
    step: float | None = None
    periodic: bool = False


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
        values: Up to 256 different values, or with descriptors up to 10,000.
        descriptors: A row of up to 2,000 numbers for each value, such as a molecule's properties.
            It may also be a dict of rows by value. Values with similar rows share what is
            learned, as far as the measurements bear that out. The columns may have any scale.
    """

    values: Sequence[Any]
    _: KW_ONLY
    descriptors: Any = field(default=None, repr=False, compare=False)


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
