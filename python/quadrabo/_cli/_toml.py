"""A campaign's space and options as the data of its description, and that data as TOML."""

import json
import math
import re
from collections.abc import Mapping
from dataclasses import MISSING, fields, is_dataclass
from typing import Any

import numpy as np

from .._space.axis import Axis
from .._space.knobs import Choice, Context, Integer, Levels
from .._space.labels import knob_names
from .._space.space import Space
from ..policies._names import POLICIES
from ._description import KERNELS
from ._sources import STORED

_NAMES = {kind: name for name, kind in (POLICIES | KERNELS).items()}


def knobs_data(space: Space) -> dict[str, Any]:
    """The same knob always comes out the same. Those that were removed are left out."""
    knobs = zip(knob_names(space), space.keys, space.axes, strict=True)
    return {name: _knob_data(axis) for name, key, axis in knobs if key not in space.removed}


def _knob_data(axis: Axis) -> Any:
    log, bounds = {"log": True} if axis.log else {}, {"low": axis.low, "high": axis.high}
    if isinstance(axis.knob, Choice):
        return {"values": plain(axis.knob.values)} | (
            {} if axis.knob.descriptors is None else {"descriptors": STORED}
        )
    if isinstance(axis.knob, Levels):
        return {"levels": list(axis.levels)} | log
    if isinstance(axis.knob, Context):
        return {"type": "context"} | bounds
    if isinstance(axis.knob, Integer):
        numbers = bounds | ({"step": axis.step} if axis.step != 1 else {})
        return {"type": "integer"} | {key: int(n) for key, n in numbers.items()} | log
    others = log | ({"step": axis.step} if axis.step else {})
    others |= {"periodic": True} if axis.period else {}
    return bounds | others if others else [axis.low, axis.high]


def option_data(name: str, option: Any) -> Any:
    if name == "rules" and isinstance(option, str):
        return [option]
    if name == "candidates" and isinstance(option, dict | list):
        return STORED
    if name == "prior" and isinstance(option, list):
        return [rows["name"] for rows in option]
    if name == "targets" and option is not None:
        return {reading: _target_data(aim) for reading, aim in plain(option).items()}
    if name != "limits" or option is None:
        return plain(option)
    return {
        reading: {
            side: plain(end)
            for side, end in zip(("low", "high"), ends, strict=True)
            if end is not None and math.isfinite(end)
        }
        or [-math.inf, math.inf]
        for reading, ends in option.items()
    }


def _target_data(aim: Any) -> Any:
    target, weight = aim if isinstance(aim, list) else (aim, 1)
    return target if weight == 1 else {"target": target, "weight": weight}


def plain(item: Any) -> Any:
    """As lists, dicts, numbers and text. A policy or a kernel leaves out what is its default."""
    if isinstance(item, np.ndarray | np.generic):
        item = item.tolist()
    if isinstance(item, Mapping):
        return {str(key): plain(each) for key, each in item.items()}
    if isinstance(item, list | tuple):
        return [plain(each) for each in item]
    if is_dataclass(item):
        given = {
            field.name: plain(getattr(item, field.name))
            for field in fields(item)
            if field.default is MISSING or plain(getattr(item, field.name)) != field.default
        }
        if (name := _NAMES.get(type(item))) is None:
            return given
        return {"name": name} | given if given else name
    return item if isinstance(item, str | int | float | None) else "(code)"


def text(data: Any) -> str:
    """On one line. Python's standard library reads TOML, but does not write it."""
    if isinstance(data, dict):
        return f"{{ {', '.join(line(*item) for item in data.items())} }}" if data else "{}"
    if isinstance(data, list):
        return f"[{', '.join(map(text, data))}]"
    if isinstance(data, str):
        escaped = json.dumps(data, ensure_ascii=False)
        return "".join(c if c.isprintable() else f"\\U{ord(c):08x}" for c in escaped)
    return str(data).lower() if isinstance(data, bool) else repr(data)


def line(key: str, data: Any) -> str:
    return f"{key if re.fullmatch(r'[A-Za-z0-9_-]+', key) else text(key)} = {text(data)}"
