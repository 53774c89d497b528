"""The knobs that stand for the parameters of an Optuna study."""

import math
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

from .._space.axis import make_axis
from .._space.knobs import Choice, Integer, Knob, Real
from .._space.space import MAX_KNOBS
from .._util.extras import require

kinds = require("optuna.distributions", extra="optuna")

MAX_RANGES = 4  # of one parameter. Each new one means a new model


@dataclass(frozen=True)
class Slot:
    """One knob. Its numbers are Optuna's internal ones, in which a category is an index."""

    name: str
    distribution: Any  # None if the knob is the place, from 0 to 1, in whatever range is asked for
    shared: bool = False  # the parameter has a knob for each of its ranges

    def knob(self) -> Knob:
        return Real(0, 1) if self.distribution is None else _knob(self.distribution)

    def serves(self, distribution: Any) -> bool:
        if self.distribution is None:
            return not _is_categorical(distribution)
        return bool(self.distribution == distribution)

    def to_param(self, number: float, distribution: Any) -> Any:
        if self.distribution is None:
            number = _at_place(number, distribution)
        return distribution.to_external_repr(number)

    def to_number(self, trial: Any) -> float | None:
        """What the trial ran with, or None if this knob had no part in it."""
        if (distribution := trial.distributions.get(self.name)) is None:
            return None
        value, own = trial.params[self.name], self.distribution
        if own is None:
            return _place_of(value, distribution) if self.serves(distribution) else None
        try:
            number = float(own.to_internal_repr(value))
        except ValueError:  # an added trial may have other choices, or another kind of range
            return None
        elsewhere = self.shared and distribution != own and not _is_categorical(own)
        return None if elsewhere and not own.low <= number <= own.high else number


@dataclass
class _Parameter:
    latest: Any
    since: int  # the number of the trial that brought the latest range
    ranges: list[Any] = field(default_factory=list)
    returned: bool = False  # an earlier range has come back, so each belongs to a branch


class Parameters:
    """The union of the trials' parameters, so that conditional ones are modelled too."""

    def __init__(self) -> None:
        self._known: dict[str, _Parameter] = {}
        self._slots: dict[str, Slot] | None = {}

    def note(self, trial: Any) -> None:
        for name, distribution in trial.distributions.items():
            known = self._known.setdefault(name, _Parameter(None, -1))
            settled = known.returned and distribution in known.ranges
            if distribution == known.latest or trial.number < known.since or settled:
                continue
            if len(known.ranges) <= MAX_RANGES:
                known.latest, known.since, self._slots = distribution, trial.number, None
                known.returned |= distribution in known.ranges
                known.ranges += [distribution] * (distribution not in known.ranges)

    def __contains__(self, name: str) -> bool:
        return name in self._known

    def slots(self) -> dict[str, Slot]:
        """By the knob's name. Past the limit on knobs, the parameters that came first are kept."""
        if self._slots is None:
            slots = (slot for name, each in self._known.items() for slot in _slots(name, each))
            kept = sorted(islice(slots, MAX_KNOBS), key=lambda slot: slot.name)
            self._slots = {
                f"{slot.name} in {slot.distribution}" if slot.shared else slot.name: slot
                for slot in kept
            }
        return self._slots


def _slots(name: str, known: _Parameter) -> list[Slot]:
    if len(known.ranges) > MAX_RANGES:
        return [Slot(name, None)] * any(map(_can_model, known.ranges))
    ranges = known.ranges if known.returned else [known.latest]
    return [Slot(name, each, known.returned) for each in ranges if _can_model(each)]


def number_in(value: Any, distribution: Any) -> float | None:
    """Optuna's internal number for a value, or None if the distribution does not have it."""
    try:
        number = float(distribution.to_internal_repr(value))
    except ValueError:
        return None
    return number if distribution._contains(number) else None


def _is_categorical(distribution: Any) -> bool:
    return isinstance(distribution, kinds.CategoricalDistribution)


def _knob(distribution: Any) -> Knob:
    if _is_categorical(distribution):
        return Choice(range(len(distribution.choices)))
    kind = Integer if isinstance(distribution, kinds.IntDistribution) else Real
    return kind(distribution.low, distribution.high, log=distribution.log, step=distribution.step)


def _can_model(distribution: Any) -> bool:
    try:
        make_axis(_knob(distribution), "")
    except ValueError:  # past a limit, such as a 64-bit seed
        return False
    return not distribution.single()


def _at_place(place: float, distribution: Any) -> Any:
    low, high, step = distribution.low, distribution.high, distribution.step
    number = low * (high / low) ** place if distribution.log else low + place * (high - low)
    if step:
        number = low + round((number - low) / step) * step
    return min(max(number, low), high)


def _place_of(number: float, distribution: Any) -> float | None:
    low, high = distribution.low, distribution.high
    if distribution.log:
        number, low, high = map(math.log, (number, low, high))
    return float((number - low) / (high - low)) if low < high else None
