"""From the words of a command line to a campaign and its values."""

import math
import os
import re
import time
from pathlib import Path
from typing import Any

from .._campaign.optimizer import Optimizer
from .._campaign.view import View
from .._space.axis import Axis
from .._space.labels import fold, knob_names
from .._space.space import Space
from .._util.checks import did_you_mean, refuse, warn
from ..tables._cells import FAILURES, MISSING, Choices, Numbers, Verbatim, read_time

SECONDS = {"ms": 1e-3, "s": 1, "sec": 1, "m": 60, "min": 60, "h": 3600, "d": 86400}


def default_campaign() -> str:
    return os.environ.get("QUADRABO_CAMPAIGN") or "campaign.db"


def load(path: str) -> Optimizer:
    return Optimizer.load(existing(path))


def existing(path: str) -> str:
    if not Path(path).exists():
        raise FileNotFoundError(
            f"there is no campaign {path}; create it with quadrabo init, or name another with -c"
        )
    if Path(path).suffix.lower() == ".toml":
        raise ValueError(f"{path} is a description; -c takes the file that quadrabo init made")
    return path


def snapshot(path: str) -> Optimizer:
    """For a command that only reads: it does not follow what a run writes meanwhile."""
    with load(path) as optimizer:
        return optimizer


def number(name: str, text: str) -> float:
    """As Python writes it, or as import would read it."""
    try:
        return float(text)
    except ValueError:
        numbers = Numbers(None, ",")
    try:
        if math.isnan(result := numbers.read(text)):
            raise ValueError(text)
    except ValueError:
        raise refuse(name, text.strip(), "a number, such as -1.5e-3") from None
    try:
        numbers.finish()
    except ValueError:
        expected = "a decimal point, since this comma may separate thousands"
        raise refuse(name, text.strip(), expected) from None
    return result


def measurement(name: str, text: str) -> float:
    """NaN for one that failed."""
    return math.nan if fold(text) in MISSING - {""} else number(name, text)


def reading(name: str, text: str) -> float | None:
    """The same, but None for one that was not measured."""
    return None if fold(text) in MISSING - FAILURES - {""} else measurement(name, text)


def moment(text: str | None) -> float | None:
    if text is None:
        return None
    return time.time() if fold(text) == "now" else read_time(text, "--time")


def time_of_measurement(text: str | None) -> float | None:
    if (when := moment(text)) is not None and when > time.time() + SECONDS["d"]:
        warn(f"--time {text} is in the future; if that is a slip, amend the trial's --time")
    return when


def seconds(flag: str, text: str | None) -> float | None:
    """Of a duration such as 90, 90s, 15min or 1h30m."""
    if text is None:
        return None
    parts = re.findall(r"([-+\d.,]+(?:e[-+]?\d+)?)([a-z]*)", plain := fold(text).replace(" ", ""))
    units = [unit or ("s" if len(parts) == 1 else "?") for _, unit in parts]
    if parts and "".join(map("".join, parts)) == plain and set(units) <= SECONDS.keys():
        total = sum(number(flag, n) * SECONDS[u] for (n, _), u in zip(parts, units, strict=True))
        if 0 < total < math.inf:
            return total
    raise refuse(flag, text, "a time above 0, in seconds or as in 90s, 15m or 1h30m")


def weights(view: View, words: list[str]) -> dict[str, float] | None:
    texts = pairs("--weights", words)
    given = {name: number(f"the weight of {name!r}", text) for name, text in texts.items()}
    if given:
        view.goals.weights(given)  # a slip is named before a run starts, and not at its end
    return given or None


def knob_value(axis: Axis, text: str) -> Any:
    if not axis.choices:
        return number(axis.label, text)
    choices = Choices(axis, Numbers(None, ","), axis.label)
    if math.isnan(index := choices.read(Verbatim(text))):
        raise choices.refusal(text)
    return axis.choices[int(index)]


def pairs(flag: str, words: list[str]) -> dict[str, str]:
    found: dict[str, str] = {}
    for word in words:
        name, equals, text = word.partition("=")
        if not (name and equals):
            raise refuse(flag, word, "a name and a value, joined by =")
        if name in found:
            raise ValueError(f"{flag} gives {name!r} twice")
        found[name] = text
    return found


def by_key(space: Space, named: dict[str, Any]) -> dict[Any, Any]:
    """With the space's own keys, which for a listed space are positions."""
    keys = dict(zip(knob_names(space), space.keys, strict=True))
    if unknown := [name for name in named if name not in keys]:
        hint = did_you_mean(unknown[0], keys)
        raise ValueError(f"there is no knob {unknown[0]!r}{hint}; expected one of {list(keys)}")
    return {keys[name]: item for name, item in named.items()}


def knob_values(space: Space, flag: str, words: list[str]) -> dict[Any, Any]:
    texts = by_key(space, pairs(flag, words))
    return {key: knob_value(space.axes[space.position(key)], text) for key, text in texts.items()}


def context(space: Space, words: list[str], latest: dict[Any, float]) -> dict[Any, float] | None:
    """The values given, and `latest` for the others."""
    values = latest | knob_values(space, "--context", words)
    for name, key, measured in zip(knob_names(space), space.keys, space.is_context, strict=True):
        if measured and key not in values:
            raise ValueError(f"{name!r} is a context; give its value with --context {name}=VALUE")
    return values or None


def read_back(space: Space, asked: Any, values: dict[Any, Any]) -> Any:
    """The `x` to tell: `values` where given, and elsewhere what was asked. None if none is."""
    if not values:
        return None
    return values if space.named else [values.get(key, asked[key]) for key in space.keys]


def whole_x(space: Space, values: dict[Any, Any], position: Any) -> Any:
    """An `x` with `values` where given, and elsewhere as at the position."""
    whole = space.removed | {space.keys[knob]: space.low[knob] for knob in space.contexts}
    whole |= {} if position is None else {key: position[key] for key in space.keys}
    whole |= values
    names = [n for n, key in zip(knob_names(space), space.keys, strict=True) if key not in whole]
    if names:
        raise ValueError(f"the position is not known yet, so give the knobs {names} as well")
    return whole if space.named else [whole[key] for key in space.keys]
