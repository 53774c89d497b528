"""Checks of what users report about trials. NaN stands for what is missing."""

import datetime
import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from .._space.space import Space
from .._util import checks
from .._util.checks import Array
from .._util.wording import worded
from .goals import MAX_LIMITS, MAX_NAME
from .history import History
from .rows import CONSTRAINT, READING, SD, Key

MAX_READINGS = 1024  # names in one campaign
MAX_TEXT = 100_000  # characters of a note or a reason
MAX_SD = 1e100
NOTE = "note"  # among readings, text under this name is the trial's note


def value(reported: Any) -> float:
    number = math.nan if reported is None else checks.number("value", reported)
    return number if math.isfinite(number) else math.nan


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


def time(reported: Any) -> float:
    if isinstance(reported, datetime.datetime):
        return reported.timestamp()
    if isinstance(reported, np.datetime64):
        return float(reported.astype("datetime64[us]").astype(np.int64)) / 1e6
    return checks.finite("time", reported)


def text(name: str, reported: Any) -> str | None:
    """None for no text at all."""
    return None if reported is None else checks.text(name, reported, MAX_TEXT) or None


def is_named(reported: Any) -> bool:
    """Whether it is readings by name, as a dict, a data frame or a row of one is."""
    if isinstance(reported, float):  # the usual case, and the others are slow to rule out
        return False
    if isinstance(reported, Mapping) or hasattr(reported, "columns"):
        return True
    return hasattr(reported, "keys") and len(reported) > 0 and isinstance(reported.keys()[0], str)


def by_name(option: str, reported: Any) -> dict[str, Any]:
    if reported is None:
        return {}
    if not is_named(reported):
        raise checks.refuse(option, reported, "a dict by name")
    return {checks.text(f"a name in {option}", n, MAX_NAME): reported[n] for n in reported.keys()}  # noqa: SIM118


def sds(history: History, reported: Any, readings: Any) -> dict[str, Any]:
    """By name. `readings` are the names that may have one."""
    if reported is None:
        return {}
    if not is_named(reported):
        if len(history.goals.sources) > 1:
            form = worded("a dict that says", "names that say")
            raise checks.refuse("sd", reported, f"{form} which reading each sd belongs to")
        reported = {history.goals.first: reported}
    named = by_name("sd", reported)
    for name in named.keys() - set(readings):
        hint = checks.did_you_mean(name, readings)
        raise ValueError(f"sd names {name!r}, but there is no such reading{hint}")
    return named


def check_sd(name: str, sd: Any) -> None:
    for wrong in np.extract((sd < 0) | (sd > MAX_SD), sd)[:1]:
        raise checks.refuse(f"the sd of {name!r}", float(wrong), f"a number from 0 to {MAX_SD:g}")


def check_complete(history: History, readings: Any) -> None:
    """A complete trial names every reading that an option names, so that a slip is caught."""
    for name in history.goals.named:
        if name not in readings:
            others = set(readings) - set(history.goals.named)
            slip = checks.closest(name, others)
            hint = (
                f"{slip!r} is there, so did you mean {name!r}?"
                if slip
                else worded(
                    "tell a dict of readings, with None for one that was not measured",
                    "give each reading by name, with none, or null in JSON, if it was not measured",
                )
            )
            raise ValueError(f"the reading {name!r} is missing; {hint}")


def check_constraints(history: History, names: Any) -> None:
    """Once a constraint has been told, every complete trial must report it."""
    if missing := [name for name in history.constraints if name not in names]:
        none = worded("None", "none, or null in JSON,")
        raise ValueError(f"the constraints {missing} are missing; give {none} for one not measured")


def check_counts(history: History, keys: tuple[Key, ...]) -> None:
    kinds = [kind for kind, _ in keys]
    if (count := kinds.count(CONSTRAINT) + len(history.goals.limits)) > MAX_LIMITS:
        raise ValueError(f"that makes {count} constraints and limits; the limit is {MAX_LIMITS}")
    if (count := max(kinds.count(READING), kinds.count(SD))) > MAX_READINGS:
        raise ValueError(f"that makes {count} names of readings; the limit is {MAX_READINGS:,}")
