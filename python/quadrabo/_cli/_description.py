"""From a campaign's TOML description to an optimiser's arguments."""

import inspect
import math
import re
import tomllib
import unicodedata
from collections.abc import Callable
from dataclasses import MISSING, fields, is_dataclass
from pathlib import Path
from typing import Any, NamedTuple

from .._campaign.optimizer import Optimizer
from .._campaign.options import NAMES
from .._campaign.view import View
from .._numerics.kernels import Matern, SquaredExponential
from .._space.knobs import Choice, Context, Integer, Levels, Real
from .._util.checks import did_you_mean, refuse
from ..policies import Schedule
from ..policies._names import POLICIES
from ._sources import Sources

MAX_TEXT = 2**22  # characters
MAX_DOTS = 16  # in one key; tomllib's time and memory grow with their square
KNOBS = {"real": Real, "integer": Integer, "levels": Levels, "choice": Choice, "context": Context}
KERNELS = {"squared_exponential": SquaredExponential, "matern": Matern}
OPTIONS = [name for name in NAMES if name not in ("features", "formula", "readings")]  # code
RUN_FLAGS = ("repeats", "time_limit", "timeout", "confirm", "move", "max_failures")
SWITCHES = ["log", "periodic"] + [
    name
    for name, parameter in inspect.signature(Optimizer.__init__).parameters.items()
    if parameter.annotation == bool | None
]
_KEY_PART = r"""(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')"""
_MANY_DOTS = re.compile(rf"(?:\.[ \t]*+{_KEY_PART}[ \t]*+){{{MAX_DOTS + 1}}}")


class Description(NamedTuple):
    knobs: dict[str, Any]
    options: dict[str, Any]
    fill: dict[str, Any]  # for knobs that a change adds, the values that they have had so far


def read(path: str, priors: list[str], view: View | None = None) -> Description:
    with open(path, encoding="utf-8-sig") as stream:
        try:
            text = stream.read(MAX_TEXT + 1)
        except UnicodeError:
            raise ValueError("it is not UTF-8 text, which TOML must be; save it as UTF-8") from None
    return built(parsed(text), Sources(Path(path).parent, view, priors))


def built(data: dict[str, Any], sources: Sources) -> Description:
    options = dict(data)
    if options.keys() & {"formula", "readings"}:
        raise ValueError(
            "a formula and its readings are for Python; here, use targets, or let your program "
            "work out the value"
        )
    for name in options.keys() & set(RUN_FLAGS):
        flag = name.replace("_", "-")
        raise ValueError(f"{name} belongs to one run, so give it as quadrabo run --{flag}")
    _check_keys("the description", options, ["knobs", "fill", *OPTIONS])
    knobs, fill = options.pop("knobs", None), options.pop("fill", {})
    if not isinstance(knobs, dict):
        raise ValueError("it needs a [knobs] table, with lines such as gain = [0, 1]")
    if not isinstance(fill, dict):
        raise refuse("fill", fill, "a table such as { gain = 0.5 }")
    _check_keys("fill", fill, list(knobs))
    _check_switches("", options)
    builders: dict[str, Callable[[Any], Any]] = {
        "policy": _policy,
        "kernel": _kernel,
        "limits": _limits,
        "targets": _targets,
    }
    options |= {name: build(options[name]) for name, build in builders.items() if name in options}
    knobs = {name: _knob(name, entry, sources) for name, entry in knobs.items()}
    return Description(knobs, sources.options(options, knobs), fill)


def parsed(text: str) -> dict[str, Any]:
    try:
        if len(text) > MAX_TEXT:
            raise ValueError(f"it is longer than the limit of {MAX_TEXT:,} characters")
        if dots := _MANY_DOTS.search(text):
            line = text.count("\n", 0, dots.start()) + 1
            raise ValueError(f"line {line} has a name with more than the limit of {MAX_DOTS} dots")
        return tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        pasted = re.search("[\u00a0\u2018\u2019\u201c\u201d\u2212]", text)
        hint = f"; look for a {unicodedata.name(pasted[0]).lower()}" if pasted else ""
        raise ValueError(f"it is not valid TOML: {error}{hint}") from None


def _limits(entry: Any) -> dict[str, Any]:
    """TOML has no None, so an open side is infinite or is left out."""
    if not isinstance(entry, dict):
        raise refuse("limits", entry, "a table such as { loss = { high = 80 } }")
    limits = {}
    for name, ends in entry.items():
        label = f"the limit on {name!r}"
        if isinstance(ends, dict) and ends:
            _check_keys(label, ends, ["low", "high"])
            ends = [ends.get("low", -math.inf), ends.get("high", math.inf)]
        if not _is_pair(ends):
            raise refuse(label, ends, "two numbers [low, high], or one side, as in { high = 80 }")
        limits[name] = tuple(ends)
    return limits


def _targets(entry: Any) -> dict[str, Any]:
    if not isinstance(entry, dict):
        raise refuse("targets", entry, "a table such as { x = 0.3 }")
    targets = {}
    for name, aim in entry.items():
        label = f"the target of {name!r}"
        if isinstance(aim, dict):
            _check_keys(label, aim, ["target", "weight"])
        pair = [aim.get("target"), aim.get("weight", 1)] if isinstance(aim, dict) else aim
        if not (_is_pair(pair) or type(aim) in (int, float)):
            raise refuse(label, aim, "a number, or a table such as { target = 0, weight = 2 }")
        targets[name] = tuple(pair) if _is_pair(pair) else aim
    return targets


def _is_pair(entry: Any) -> bool:
    return (
        isinstance(entry, list) and len(entry) == 2 and all(type(n) in (int, float) for n in entry)
    )


def _knob(name: str, entry: Any, sources: Sources) -> Any:
    label = f"knob {name!r}"
    is_knob = isinstance(entry, dict) and bool(
        entry.keys() & {"type", "low", "high", "values", "levels", "descriptors"}
    )
    if name in (*OPTIONS, "fill") and not (is_knob or _is_pair(entry)):
        raise ValueError(f"the option {name} stands under [knobs]; move it above that line")
    if _is_pair(entry):
        return Real(*entry)
    if not isinstance(entry, dict):
        raise refuse(label, entry, "two numbers [low, high], or a table such as {values = [...]}")
    if entry and not is_knob:
        raise ValueError(
            f"{label} has the keys {list(entry)}; expected low and high, values or levels "
            "(a name with a dot in it needs quotes)"
        )
    if "levels" in entry and "values" not in entry:
        entry = {"type": "levels"} | {"values" if k == "levels" else k: v for k, v in entry.items()}
    if isinstance(table := entry.get("descriptors"), str):
        entry = {"values": None} | entry  # which the table then gives
    knob = _build(label, KNOBS, "type", {"type": "choice" if "values" in entry else "real"} | entry)
    if isinstance(knob, Choice):
        values = knob.values
        is_plain = isinstance(values, list) and all(
            isinstance(v, str | int | float) for v in values
        )
        if not (is_plain or values is None):
            raise refuse(f"values of {label}", values, "a list of strings, numbers or booleans")
        if isinstance(table, str):
            return sources.choice(name, values, table)
    return knob


def _policy(entry: Any) -> Any:
    if not isinstance(entry, dict):
        entry = {"name": entry}
    schedules = {
        key: _construct(f"{key} of the policy", Schedule, item)
        for key, item in entry.items()
        if isinstance(item, dict)
    }
    if entry.get("name") == "auto":
        _check_keys("the policy", entry, ["name"])
        return "auto"
    return _build("the policy", POLICIES, "name", entry | schedules)


def _kernel(entry: Any) -> Any:
    if isinstance(entry, list):
        return [_kernel(each) for each in entry]
    table = entry if isinstance(entry, dict) else {"name": entry}
    return _build("the kernel", KERNELS, "name", table)


def _build(label: str, kinds: dict[str, Any], tag: str, entry: dict[str, Any]) -> Any:
    kind = entry.get(tag)
    if not isinstance(kind, str) or kind not in kinds:
        raise refuse(
            f"the {tag} of {label}", kind, f"one of {list(kinds)}{did_you_mean(kind, kinds)}"
        )
    arguments = {key: item for key, item in entry.items() if key != tag}
    return _construct(label, kinds[kind], arguments, tag)


def _construct(label: str, kind: Any, arguments: dict[str, Any], *tags: str) -> Any:
    known = fields(kind) if is_dataclass(kind) else ()
    _check_keys(label, arguments, [*tags, *(field.name for field in known)])
    if missing := [f.name for f in known if f.default is MISSING and f.name not in arguments]:
        raise ValueError(f"{label} lacks {' and '.join(missing)}")
    _check_switches(f" of {label}", arguments)
    return kind(**arguments)


def _check_keys(label: str, table: dict[str, Any], known: list[str]) -> None:
    for key in table:
        if key not in known:
            expected, hint = ", ".join(known), did_you_mean(key, known)
            raise ValueError(f"{label} has the unknown key {key!r}{hint}; the keys are {expected}")


def _check_switches(owner: str, table: dict[str, Any]) -> None:
    """Python would take "false" for true, and true for 1."""
    for key, item in table.items():
        if key in SWITCHES and not isinstance(item, bool):
            raise refuse(key + owner, item, "true or false, without quotes")
        if key not in (*SWITCHES, "drift", "refit") and isinstance(item, bool):
            raise ValueError(f"{key}{owner} is {str(item).lower()}, but it is not a switch")
