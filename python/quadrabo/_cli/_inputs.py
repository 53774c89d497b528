"""From the words of a command line to a campaign and its values."""

import math
from pathlib import Path
from typing import Any

from .._campaign.optimizer import Optimizer
from .._space.labels import choice_labels, knob_names
from .._space.space import Space
from .._util.checks import refuse


def load(path: str) -> Optimizer:
    if not Path(path).exists():
        raise FileNotFoundError(
            f"there is no campaign {path}; create it with quadrabo init, or name another with -c"
        )
    if Path(path).suffix == ".toml":
        raise ValueError(f"{path} is a description; -c takes the file that quadrabo init made")
    return Optimizer.load(path)


def number(name: str, text: str) -> float:
    try:
        return float(text)
    except ValueError:
        raise refuse(name, text.strip(), "a number, such as -1.5e-3") from None


def measurement(name: str, text: str) -> float:
    """NaN for one that failed."""
    failed = text.strip().lower() in ("failed", "fail", "none", "null")
    return math.nan if failed else number(name, text)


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
        raise ValueError(f"there is no knob {unknown[0]!r}; expected one of {list(keys)}")
    return {keys[name]: item for name, item in named.items()}


def knob_values(space: Space, flag: str, words: list[str]) -> dict[Any, Any]:
    values = {}
    for key, text in by_key(space, pairs(flag, words)).items():
        axis = space.axes[space.position(key)]
        if not axis.choices:
            values[key] = number(axis.label, text)
        elif text in (labels := choice_labels(axis)):
            values[key] = axis.choices[labels.index(text)]
        else:
            raise refuse(axis.label, text, f"one of {labels}")
    return values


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
