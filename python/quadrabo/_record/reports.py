"""Checks of what users report about a trial. NaN stands for what is missing."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from .._space.moves import Moves
from .._space.space import Space
from .._util import checks
from .._util.checks import Array
from .history import History

MAX_CONSTRAINTS = 64


def value(reported: Any) -> float:
    number = math.nan if reported is None else checks.number("value", reported)
    return number if math.isfinite(number) else math.nan


def values(reported: Any, count: int) -> Array:
    numbers = checks.column("values", reported, count, "xs")
    return np.where(np.isfinite(numbers), numbers, np.nan)


def read_back(space: Space, x: Any, asked: Array) -> Array:
    """A dict may leave out the knobs that went where they were asked to."""
    if x is None:
        return asked
    if space.named and hasattr(x, "keys"):
        x = space.to_x(asked) | dict(x)
    return space.to_setting(x)


def context(space: Space, reported: Any) -> Array:
    """The values of the space's contexts, in its order: from a dict, or a list in that order."""
    if reported is None and not space.contexts:
        return np.empty(0)
    keys = [space.keys[knob] for knob in space.contexts]
    if not keys:
        raise ValueError("got a context, but the space has no Context variable")
    if not isinstance(reported, Mapping) and reported is not None and not space.named:
        listed = np.atleast_1d(checks.array("context", reported))
        reported = dict(zip(keys, listed, strict=True)) if len(listed) == len(keys) else reported
    if not isinstance(reported, Mapping) or set(reported) != set(keys):
        raise checks.refuse("context", reported, f"the present value of each of {keys}")
    return np.array([checks.finite(f"context {key!r}", reported[key]) for key in keys])


def costs(moves: Moves, cost: Any, pivot_cost: Any) -> tuple[float, float]:
    if not moves.observed:
        if cost is not None or pivot_cost is not None:
            raise ValueError('a cost can be told only to an optimiser with move_cost="observed"')
        return math.nan, math.nan
    if cost is None:
        raise ValueError('the cost is missing; with move_cost="observed", every tell needs cost=')
    to_pivot = math.nan if pivot_cost is None else checks.finite("pivot_cost", pivot_cost, 0)
    return checks.finite("cost", cost, 0), to_pivot


def constraints(history: History, reported: Any, failed: bool) -> dict[str, float]:
    """Once a constraint has been told, every complete trial must report it."""
    if reported is None and not history.constraints:
        return {}
    levels = {
        name: math.nan if level is None else checks.number(f"constraint {name!r}", level)
        for name, level in _by_name(history, reported).items()
    }
    if not failed and (missing := [name for name in history.constraints if name not in levels]):
        raise ValueError(f"the constraints {missing} are missing; give None for one not measured")
    return levels


def constraint_columns(history: History, reported: Any, count: int) -> dict[str, Array]:
    return {
        name: checks.column(f"constraint {name!r}", column, count, "xs")
        for name, column in _by_name(history, reported).items()
    }


def _by_name(history: History, reported: Any) -> Mapping[str, Any]:
    if reported is None:
        return {}
    if not isinstance(reported, Mapping) or not all(isinstance(name, str) for name in reported):
        raise checks.refuse("constraints", reported, "a dict by name")
    for name in reported:
        if name.encode(errors="ignore").decode() != name:
            raise checks.refuse("a constraint's name", name, "valid Unicode text")
    if (count := len(history.constraints.keys() | reported.keys())) > MAX_CONSTRAINTS:
        raise ValueError(f"that makes {count} constraints; the limit is {MAX_CONSTRAINTS}")
    return reported
