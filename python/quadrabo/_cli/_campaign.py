"""From a campaign's TOML description to an optimiser's arguments."""

import tomllib
from collections.abc import Callable
from dataclasses import MISSING, fields, is_dataclass
from typing import Any

from .._campaign.options import NAMES
from .._numerics.kernels import Matern, SquaredExponential
from .._space.knobs import Choice, Context, Integer, Real
from .._util.checks import refuse
from ..policies import Schedule
from ..policies._names import POLICIES

MAX_TEXT = 2**22  # characters
KNOBS = {"real": Real, "integer": Integer, "choice": Choice, "context": Context}
KERNELS = {"squared_exponential": SquaredExponential, "matern": Matern}
OPTIONS = [name for name in NAMES if name != "features"]  # a file holds no ready features
SWITCHES = ("log", "remainder")


def read(path: str) -> tuple[dict[str, Any], dict[str, Any]]:
    """The space and the options."""
    try:
        with open(path, encoding="utf-8-sig") as stream:
            text = stream.read(MAX_TEXT + 1)
        if len(text) > MAX_TEXT:
            raise ValueError(f"it is longer than the limit of {MAX_TEXT:,} characters")
        options = tomllib.loads(text)
    except UnicodeError:
        raise ValueError("it is not UTF-8 text, which TOML must be; save it as UTF-8") from None
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise ValueError(f"it is not valid TOML: {error}") from None

    _check_keys("the description", options, ["knobs", *OPTIONS])
    knobs = options.pop("knobs", None)
    if not isinstance(knobs, dict):
        raise ValueError("it needs a [knobs] table, with lines such as gain = [0, 1]")
    _check_switches("", options)
    builders: dict[str, Callable[[Any], Any]] = {"policy": _policy, "kernel": _kernel}
    options |= {name: build(options[name]) for name, build in builders.items() if name in options}
    return {name: _knob(name, entry) for name, entry in knobs.items()}, options


def _knob(name: str, entry: Any) -> Any:
    label = f"knob {name!r}"
    if name in OPTIONS and not isinstance(entry, dict | list):
        raise ValueError(f"the option {name} stands under [knobs]; move it above that line")
    if isinstance(entry, list) and len(entry) == 2 and all(type(n) in (int, float) for n in entry):
        return Real(*entry)
    if not isinstance(entry, dict):
        raise refuse(label, entry, "two numbers [low, high], or a table such as {values = [...]}")
    if entry and not entry.keys() & {"type", "low", "high", "values"}:
        raise ValueError(
            f"{label} has the keys {list(entry)}; expected low and high, or values "
            "(a name with a dot in it needs quotes)"
        )
    knob = _build(label, KNOBS, "type", {"type": "choice" if "values" in entry else "real"} | entry)
    if isinstance(knob, Choice):
        values = knob.values
        if not isinstance(values, list) or not all(
            isinstance(v, str | int | float) for v in values
        ):
            raise refuse(f"values of {label}", values, "a list of strings, numbers or booleans")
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
        raise refuse(f"the {tag} of {label}", kind, f"one of {list(kinds)}")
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
            expected = ", ".join(known)
            raise ValueError(f"{label} has the unknown key {key!r}; the keys are {expected}")


def _check_switches(owner: str, table: dict[str, Any]) -> None:
    """Python would take "false" for true, and true for 1."""
    for key, item in table.items():
        if key in SWITCHES and not isinstance(item, bool):
            raise refuse(key + owner, item, "true or false, without quotes")
        if key not in SWITCHES and isinstance(item, bool):
            raise ValueError(f"{key}{owner} is {str(item).lower()}, but it is not a switch")
