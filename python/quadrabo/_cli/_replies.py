"""From the last line of the user's program to the arguments of `tell`."""

import json
import math
from typing import Any

from .._campaign.view import View
from .._record.goals import VALUE
from .._record.rows import READING
from .._record.trial import Trial
from .._util.checks import closest, refuse
from ..tables._cells import read_time
from . import _inputs

KEYS = (VALUE, "readings", "x", "constraints", "cost", "pivot_cost", "sd", "note", "time", "reason")


class Failure(Exception):
    """The program gave no answer."""


def told(line: str, view: View, trial: Trial) -> dict[str, Any]:
    """Raises Failure for a line that is no answer, and ValueError for an answer with a slip."""
    reply: dict[str, Any]
    words = line.split()
    try:
        if line.startswith("{"):
            reply = json.loads(line)
        elif _names_a_result(words, view):
            texts = _inputs.pairs("its last line", words)
            given = {n: _inputs.reading(f"the reading {n!r}", text) for n, text in texts.items()}
            reply = {"readings": given}
        elif len(words) > 1 or "=" in line:  # "3 100" is more likely two numbers than one
            named = " ".join(f"{name}=..." for name in view.goals.named)
            raise refuse("its last line", line, f"one number, such as -1.5e-3, or {named}, or JSON")
        else:
            return {VALUE: _inputs.measurement("its last line", line)}
    except (json.JSONDecodeError, RecursionError):
        raise Failure(refuse("its last line", line, "a JSON object on one line")) from None
    except ValueError as error:
        raise Failure(error) from None

    reply[VALUE] = _readings(reply, view)
    if isinstance(reply.get("time"), str):
        reply["time"] = read_time(reply["time"], "time")
    moved, space = reply.get("x") or {}, view.space
    if not isinstance(moved, dict):
        raise refuse("x", moved, "an object of the knobs' values, by name")
    moved = _inputs.by_key(space, moved)
    for key, value in moved.items():
        axis = space.axes[space.position(key)]
        if isinstance(value, str) and axis.find(value) is None:
            moved[key] = _inputs.knob_value(axis, value)
    return reply | {"x": _inputs.read_back(space, trial.x, moved)}


def _names_a_result(words: list[str], view: View) -> bool:
    """Whether they are NAME=VALUE as for `tell`, and not some line of a log."""
    names = {word.partition("=")[0] for word in words}
    return all("=" in word for word in words) and not names.isdisjoint(view.goals.sources)


def _readings(reply: dict[str, Any], view: View) -> Any:
    """Takes them out of the reply. They may stand under "readings" or "value", or beside those."""
    goals, keys = view.goals, list(reply)
    nested = "readings" in reply or isinstance(reply.get(VALUE), dict)
    readings = reply.pop("readings", {})
    if not isinstance(readings, dict):
        raise refuse("readings", readings, "an object of numbers, by name")
    if isinstance(reply.get(VALUE), dict):
        readings |= reply.pop(VALUE)
    for name in [key for key in reply if key != VALUE]:
        if name in KEYS and (nested or name not in goals.named):
            continue
        known = name in goals.named or name in view.names(READING)
        if not known and (slip := closest(name, set(KEYS) - set(keys))) and len(slip) > 2:
            raise ValueError(
                f"it has the key {name!r} (did you mean {slip!r}?); a reading of that name goes "
                'under "readings"'
            )
        readings[name] = reply.pop(name)
    if VALUE not in reply:
        if not readings.keys() & set(goals.sources):
            raise ValueError(
                f"its keys are {keys}; expected {goals.sources}, and any of {KEYS[1:]}"
            )
        return readings
    if reply[VALUE] is None and readings:
        return readings | dict.fromkeys(goals.sources, math.nan)
    return with_objective(view, reply[VALUE], readings) if readings else reply[VALUE]


def with_objective(view: View, value: Any, readings: dict[str, Any]) -> dict[str, Any]:
    """The readings, and a bare number beside them under the objective's name."""
    sources = view.goals.sources
    failed = isinstance(value, float) and math.isnan(value)
    if len(sources) > 1 and not failed:
        raise ValueError(f"a bare number has no meaning here; name the readings {sources}")
    if sources[0] in readings and not failed:
        raise ValueError(f"{sources[0]!r} is given twice: by name, and as the value")
    return (
        dict.fromkeys(sources, value) | readings | dict.fromkeys(sources if failed else (), value)
    )
