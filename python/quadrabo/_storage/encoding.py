"""A campaign's space and options as JSON data. Reading it builds only the types listed here."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import fields
from typing import Any

import numpy as np

from .. import policies
from .._numerics.features import FourierFeatures
from .._numerics.kernels import Matern, SquaredExponential
from .._propose.policy import Policy
from .._space.axis import Axis
from .._space.knobs import Choice, Context, Integer, Levels, Real
from .._space.space import Past, Space
from .._util import checks
from . import arrays

TYPES: dict[str, Any] = {
    "Real": Real,
    "Integer": Integer,
    "Levels": Levels,
    "Choice": Choice,
    "Context": Context,
    "SquaredExponential": SquaredExponential,
    "Matern": Matern,
    "FourierFeatures": FourierFeatures,
    "Thompson": policies.Thompson,
    "UCB": policies.UCB,
    "GreedySearch": policies.GreedySearch,
    "AlternatingSearch": policies.AlternatingSearch,
    "Schedule": policies.Schedule,
}
CODE = {"type": "code"}  # stands for what the user must give again
LATER_OPTIONS = {"rules", "when", "candidates", "max_changes", "prior"}  # which came with format 3
LATER_FIELDS = {"periodic": False, "descriptors": None}  # of knobs, which are left out unless set


def encode(value: Any) -> Any:
    if isinstance(value, np.generic | np.ndarray):
        value = value.tolist()
    if value is None or isinstance(value, str | int):
        return value
    if TYPES.get(name := type(value).__name__) is type(value):
        if isinstance(value, FourierFeatures):
            arguments = value._arguments
        else:
            arguments = {field.name: getattr(value, field.name) for field in fields(value)}
        return {"type": name} | {
            key: arrays.reference(item) if key == "descriptors" else encode(item)
            for key, item in arguments.items()
            if key not in LATER_FIELDS or item is not LATER_FIELDS[key]
        }
    if isinstance(value, Mapping) or (hasattr(value, "keys") and isinstance(value.keys()[0], str)):
        return {"type": "dict", "items": [[encode(k), encode(v)] for k, v in value.items()]}
    if isinstance(value, Iterable):
        items = [encode(item) for item in value]
        return {"type": "tuple", "items": items} if isinstance(value, tuple) else items
    number = checks.number("an option to store", value)
    return number if math.isfinite(number) else {"type": "float", "value": repr(number)}


def decode(data: Any) -> Any:
    if isinstance(data, list):
        return [decode(item) for item in data]
    if not isinstance(data, dict):
        return data
    if isinstance(data, arrays.Reference):
        return data.array
    arguments = {key: decode(item) for key, item in data.items() if key != "type"}
    if data["type"] == "labels":
        labels = np.fromiter(arguments["labels"], object, len(arguments["labels"]))
        return labels[arguments["indices"].astype(int)]
    if data["type"] == "float":
        return float(arguments["value"])
    if data["type"] in ("tuple", "dict"):
        return (tuple if data["type"] == "tuple" else dict)(arguments["items"])
    return TYPES[data["type"]](**arguments)


def encode_event(event: dict[str, Any]) -> dict[str, Any]:
    """It and its `before` are plain JSON objects, so that SQL can query them."""
    return {
        key: {name: encode(old) for name, old in item.items()} if key == "before" else encode(item)
        for key, item in event.items()
    }


def decode_event(data: dict[str, Any]) -> dict[str, Any]:
    return {
        key: {name: decode(old) for name, old in item.items()} if key == "before" else decode(item)
        for key, item in data.items()
    }


def encode_space(space: Space) -> list[Any]:
    """Pairs of a name, or a position, and a knob."""
    return [[key, encode(_knob(axis))] for key, axis in zip(space.keys, space.axes, strict=True)]


def encode_past(space: Space) -> list[Any]:
    return [[key, encode(past._asdict())] for key, past in space.past.items()]


def decode_space(pairs: list[Any], past: list[Any]) -> Space:
    knobs = {key: decode(knob) for key, knob in pairs}
    listed = knobs if isinstance(pairs[0][0], str) else list(knobs.values())
    return Space(listed, {key: Past(**decode(data)) for key, data in past})


def space_difference(stored: Space, given: Space) -> str | None:
    """The first one, in words. The order of named knobs makes none, nor does a removed knob."""
    old, new = dict(encode_space(stored)), dict(encode_space(given))
    if not old.keys() - stored.removed.keys() <= new.keys() <= old.keys():
        return f"it has the knobs {[k for k in old if k not in stored.removed]}, not {list(new)}"
    for key, knob in new.items():
        if knob != old[key]:
            if decode(knob) == decode(old[key]) and knob.get("descriptors") != old[key].get(
                "descriptors"
            ):
                return f"its knob {key!r} has other descriptors"
            return f"its knob {key!r} is {decode(old[key])}, not {decode(knob)}"
    return None


def needs_format_3(entries: dict[str, Any]) -> bool:
    knobs = [knob for _, knob in entries.get("space", ())]
    return bool(
        LATER_OPTIONS & {*entries.get("options", ())}
        or any(LATER_FIELDS.keys() & knob for knob in knobs)
    )


def with_texts(rules: Any, stored: list[Any]) -> Any:
    """The rules that were given again. If those are functions alone, the stored texts stay."""
    given = list(rules) if isinstance(rules, list | tuple) else [rules]
    return (
        [*(rule for rule in stored if rule != CODE), *given] if all(map(callable, given)) else rules
    )


def is_code(option: Any) -> bool:
    if isinstance(option, list | tuple):
        return any(map(is_code, option))
    return type(option) not in TYPES.values() and (isinstance(option, Policy) or callable(option))


def was_code(name: str, data: Any) -> bool:
    """Of an option as a file holds it."""
    return bool(data == CODE or (name == "rules" and CODE in data))


def code_among(options: dict[str, Any]) -> dict[str, Any]:
    return {name: option for name, option in options.items() if is_code(option)}


def remembered(name: str, option: Any) -> Any:
    """An option that has been replaced, as an event keeps it."""
    if name in ("candidates", "prior") and option is not None:
        return "(table)"
    return "(code)" if is_code(option) else option


def encode_options(options: dict[str, Any], space: Space) -> dict[str, Any]:
    """Without the direction, which has an entry of its own."""
    return {
        name: _encode_option(name, value, space)
        for name, value in options.items()
        if name != "direction"
    }


def _encode_option(name: str, value: Any, space: Space) -> Any:
    if name == "rules":
        rules = value if isinstance(value, list | tuple) else [value]
        return [CODE if callable(rule) else rule for rule in rules]
    if name == "candidates":
        return encode_columns(value)
    if name == "prior":
        parts = ("knobs", "readings", "constraints")
        return [
            {
                "type": "dict",
                "items": [["name", rows["name"]], *([p, encode_columns(rows[p])] for p in parts)],
            }
            for rows in value
        ]
    if is_code(value):
        return CODE
    return encode(dict(value) if space.named and hasattr(value, "keys") else value)


def encode_columns(columns: dict[Any, Any]) -> dict[str, Any]:
    """A dict of long arrays, each of numbers or else of a few objects that recur."""
    items = []
    for key, column in columns.items():
        if column.dtype != object:
            items.append([key, arrays.reference(column)])
            continue
        places: dict[int, int] = {}
        indices = [places.setdefault(id(item), len(places)) for item in column]
        labels = encode(list(column[np.unique(indices, return_index=True)[1]]))
        items.append(
            [key, {"type": "labels", "labels": labels, "indices": arrays.reference(indices)}]
        )
    return {"type": "dict", "items": items}


def _knob(axis: Axis) -> Any:
    """The same knob always comes out the same, however it was written."""
    if isinstance(axis.knob, Choice):
        for value in axis.choices:
            if not _is_plain(value):
                expected = "a number, string, bool or None, or a tuple, list or dict of them"
                raise checks.refuse(f"a choice of {axis.label}", value, f"{expected}, to store it")
        return Choice(list(axis.knob.values), descriptors=axis.knob.descriptors)
    if isinstance(axis.knob, Levels):
        return Levels(list(axis.levels), log=axis.log)
    if isinstance(axis.knob, Context):
        return Context(axis.low, axis.high)
    if isinstance(axis.knob, Integer):
        return Integer(int(axis.low), int(axis.high), log=axis.log, step=int(axis.step))
    return Real(axis.low, axis.high, log=axis.log, step=axis.step or None, periodic=axis.period > 0)


def _is_plain(value: Any) -> bool:
    """Whether it comes back from a file as what it was."""
    if type(value) in (tuple, list, dict):
        return all(map(_is_plain, value.items() if type(value) is dict else value))
    plain = value.item() if isinstance(value, np.generic) else value
    return type(plain) in (type(None), bool, int, float, str)
