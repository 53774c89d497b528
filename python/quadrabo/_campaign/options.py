"""The one list of an optimiser's options. `Optimizer` explains them."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, fields, replace
from typing import Any, Self

import numpy as np

from .._record.goals import GOALS as GOALS
from .._util import checks


class _Default(str):
    """Tells an option that was left out from one that was given with the same text."""


MINIMIZE = _Default("minimize")


@dataclass(frozen=True)
class Options:
    """As they were given, with None for the default. The parts that use them check them."""

    direction: Any = None
    seed: Any = None
    policy: Any = None
    budget: Any = None
    kernel: Any = None
    groups: Any = None
    initial_groups: Any = None
    noise: Any = None
    remainder: Any = None
    features: Any = None
    memory: Any = None
    x0: Any = None
    move_cost: Any = None
    move_charge: Any = None
    max_step: Any = None
    linear_constraints: Any = None
    objectives: Any = None
    limits: Any = None
    targets: Any = None
    formula: Any = None
    readings: Any = None
    safe: Any = None
    drift: Any = None
    refit: Any = None
    rules: Any = None
    when: Any = None
    candidates: Any = None
    max_changes: Any = None
    prior: Any = None

    def updated(self, given: Mapping[str, Any]) -> Self:
        checks.known_options(given, NAMES)
        return replace(self, **{name: _copied(value) for name, value in given.items()})

    def overridden(self, given: Mapping[str, Any]) -> Self:
        """The same, except that a new goal takes the place of the old one."""
        dropped: tuple[str, ...] = ("readings",) * ("formula" in given)
        if given.get("formula") is not None:  # the direction and the readings still apply
            dropped = GOALS
        elif any(given.get(name) is not None for name in GOALS):
            dropped = ("direction", "readings", *GOALS)
        return self.updated(dict.fromkeys(dropped) | dict(given))

    def given(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if value is not None}


NAMES = tuple(field.name for field in fields(Options))


def _copied(value: Any) -> Any:
    """Safe from what its owner does with it later. Code is not copied."""
    if isinstance(value, np.ndarray) and not value.flags.writeable and value.base is None:
        return value
    if type(value) is dict:
        return {key: _copied(item) for key, item in value.items()}
    if type(value) in (list, tuple) or isinstance(value, Iterator):
        return (tuple if type(value) is tuple else list)(map(_copied, value))
    return value.copy() if isinstance(value, np.ndarray) else value
