"""What a campaign asks of its readings: what is to be optimised, and which have limits."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from .. import _core
from .._util import checks
from .._util.wording import worded
from .formula import Formula
from .rows import COMPLETE, READING, Key, Table

VALUE = "value"  # the objective's reading, unless an option names another
MAX_LIMITS = 256  # with the constraints
MAX_OBJECTIVES, MAX_SOURCES = 4, 64
MAX_NAME = 100_000  # characters
MAX_TARGET = 1e100  # and weight
SIGNS = {"minimize": 1.0, "maximize": -1.0}
GOALS = ("objectives", "targets", "formula")  # each of these options says what to optimise


class Goals:
    """Models minimise, so a `sign` is -1 for an objective to maximise.

    Attributes:
        objectives: Each one's sign, by name. With targets or a formula there is one, "value", which
            is not a reading.
        targets: Each target and its weight, by the name of its reading; empty if there are none.
        formula: What makes the value from the sources, for targets too; or None.
        sources: The readings that the objectives are, or that the formula takes.
        named: Those and the limited readings.
    """

    def __init__(self, options: Any) -> None:
        if len(kinds := [name for name in GOALS if getattr(options, name) is not None]) > 1:
            raise ValueError(f"got {' and '.join(kinds)}; give only one of them")
        self.objectives = _objectives(options)
        self.first, self.sign = next(iter(self.objectives.items()))
        self.direction = "minimize" if self.sign > 0 else "maximize"
        self.is_tradeoff = len(self.objectives) > 1

        self.targets = {} if options.targets is None else _targets(options.targets)
        self.sources = list(self.targets or self.objectives)
        self.formula: Formula | _core.Formula | None = None
        if self.targets:
            self.formula = _core.Formula(*zip(*self.targets.values(), strict=True))
        if options.formula is not None or options.readings is not None:
            self.formula = _formula(options.formula, options.readings)
            self.sources = self.formula.names
        if self.is_tradeoff or self.formula:
            _check_company(options, "several objectives" if self.is_tradeoff else kinds[0])

        limits = {} if options.limits is None else options.limits
        self.limits = {
            name: _limit(f"limits[{name!r}]", ends)
            for name, ends in _by_name("limits", limits, '{"loss": (None, 80)}').items()
        }
        if len(self.limits) > MAX_LIMITS:
            raise ValueError(f"got {len(self.limits)} limits; the most is {MAX_LIMITS}")
        self.named = list(dict.fromkeys([*self.sources, *self.limits]))

    def value(self, numbers: Mapping[Key, float]) -> float:
        """Of one complete trial. NaN if a reading that it needs was not measured."""
        if self.formula is None:
            return numbers.get((READING, self.first), math.nan)
        readings = np.array([[numbers.get((READING, name), math.nan) for name in self.sources]])
        value = math.nan if np.isnan(readings).any() else float(self.formula.evaluate(readings)[0])
        return value if math.isfinite(value) else math.nan

    def fill_values(self, rows: Table, keys: tuple[Key, ...]) -> None:
        """Works out the `value` of each of these rows."""
        rows["value"] = np.nan
        needed = [(READING, name) for name in (self.sources if self.formula else [self.first])]
        if not set(needed) <= set(keys):
            return
        readings = rows["numbers"][:, [keys.index(key) for key in needed]]
        known = (rows["state"] == COMPLETE) & ~np.isnan(readings).any(axis=1)
        if known.any():
            values = self.formula.evaluate(readings[known]) if self.formula else readings[known, 0]
            rows["value"][known] = np.where(np.isfinite(values), values, np.nan)

    def sign_of(self, name: Any) -> float:
        """Of the objective that the user has named."""
        if not isinstance(name, str) or name not in self.objectives:
            hint = checks.did_you_mean(name, self.objectives)
            raise ValueError(f"{name!r} is not among the objectives {list(self.objectives)}{hint}")
        return self.objectives[name]

    def weights(self, given: Any) -> list[float]:
        """One per objective, the largest of which is 1. One that `given` leaves out has 0."""
        if not self.is_tradeoff:
            raise ValueError("weights are for several objectives, and this campaign has one")
        example = repr(dict.fromkeys(self.objectives, 1.0))
        weights = dict.fromkeys(self.objectives, 0.0)
        for name, weight in _by_name("weights", given, example).items():
            self.sign_of(name)
            weights[name] = checks.finite(f"weights[{name!r}]", weight, 0)
        if not (largest := max(weights.values())):
            raise checks.refuse("weights", given, "at least one weight above 0")
        return [weight / largest for weight in weights.values()]


def _objectives(options: Any) -> dict[str, float]:
    if options.objectives is None:
        sign = _sign("direction", "minimize" if options.direction is None else options.direction)
        if sign < 0 and options.targets is not None:
            raise ValueError("the distance from targets is minimised, so it cannot be maximised")
        return {VALUE: sign}
    if options.direction is not None:
        raise ValueError("objectives decides the direction, so leave out direction")
    given = _by_name("objectives", options.objectives, '{"charge": "maximize"}')
    if not 1 <= len(given) <= MAX_OBJECTIVES:
        hint = "; limits can keep the others in check" * bool(given)
        raise ValueError(
            f"objectives has {len(given)} entries; expected 1 to {MAX_OBJECTIVES}{hint}"
        )
    return {name: _sign(f"objectives[{name!r}]", word) for name, word in given.items()}


def _targets(given: Any) -> dict[str, tuple[float, float]]:
    targets = {}
    for name, entry in _by_name("targets", given, '{"x": 0.3, "size": (0, 2.0)}').items():
        label, is_pair = f"targets[{name!r}]", isinstance(entry, tuple | list) or np.ndim(entry)
        if is_pair and len(entry) != 2:
            raise checks.refuse(label, entry, "a number, or (target, weight)")
        target, weight = entry if is_pair else (entry, 1.0)
        pair = checks.finite(label, target), checks.positive(f"the weight in {label}", weight)
        if max(map(abs, pair)) > MAX_TARGET:
            raise checks.refuse(label, entry, f"numbers no larger than {MAX_TARGET:g}")
        targets[name] = pair
    if not 1 <= len(targets) <= MAX_SOURCES:
        raise ValueError(f"targets has {len(targets)} entries; expected 1 to {MAX_SOURCES}")
    return targets


def _formula(function: Any, readings: Any) -> Formula:
    if function is None:
        raise ValueError("readings names what a formula takes, but there is no formula")
    if not callable(function):
        raise checks.refuse("formula", function, "a function of a dict of readings")
    if not isinstance(readings, list | tuple) or not 1 <= len(readings) <= MAX_SOURCES:
        expected = f"a list of the 1 to {MAX_SOURCES} names that formula takes"
        raise checks.refuse("readings", readings, expected)
    names = [checks.text("a name in readings", name, MAX_NAME) for name in readings]
    if len(set(names)) < len(names):
        raise checks.refuse("readings", readings, "each name once")
    return Formula(function, names)


def _check_company(options: Any, goal: str) -> None:
    """Refuses the options that mean nothing beside a goal of several readings."""
    kernels = options.kernel if isinstance(options.kernel, list | tuple) else [options.kernel]
    units = "is in the units of one reading"
    clashes = [
        ("policy", options.policy not in (None, "auto"), "it searches the model of one reading"),
        ("features", options.features is not None, f"their variance {units}"),
        (
            "a kernel with a variance",
            any(getattr(kernel, "variance", None) for kernel in kernels),
            f"that {units}",
        ),
        (
            "a noise above 0",
            options.noise is not None and checks.finite("noise", options.noise, 0) > 0,
            f"it {units}; tell each reading's sd instead",
        ),
    ]
    if goal == "several objectives":
        reason = "a cost is added to the objective, and there is no one objective to add it to"
        for name in ("move_cost", "move_charge"):
            clashes.append((name, getattr(options, name) is not None, f"{reason}; use max_step"))
    for option, given, reason in clashes:
        if given:
            raise ValueError(f"{option} cannot be combined with {goal}, because {reason}")


def _sign(name: str, word: Any) -> float:
    if not isinstance(word, str) or word not in SIGNS:
        raise checks.refuse(name, word, '"minimize" or "maximize"')
    return SIGNS[word]


def _by_name(option: str, given: Any, example: str) -> Mapping[str, Any]:
    if not isinstance(given, Mapping):
        form = worded(f"a dict by the readings' names, such as {example}", "{ NAME = ... }")
        raise checks.refuse(option, given, form)
    return {checks.text(f"a name in {option}", name, MAX_NAME): v for name, v in given.items()}


def _limit(name: str, ends: Any) -> tuple[float, float]:
    if isinstance(ends, str | Mapping) or not hasattr(ends, "__len__") or len(ends) != 2:
        raise checks.refuse(name, ends, "(low, high), with None for a side that is open")
    low = -math.inf if ends[0] is None else checks.number(f"the lower end of {name}", ends[0])
    high = math.inf if ends[1] is None else checks.number(f"the upper end of {name}", ends[1])
    if not (low <= high and low < math.inf and high > -math.inf):
        raise checks.refuse(name, ends, "(low, high), with the lower end first")
    return low, high
