"""Editing a description's data by words such as `limits.loss.high=40`."""

import copy
import re
from contextlib import suppress
from typing import Any

from .._campaign.options import GOALS
from .._util.checks import did_you_mean, refuse
from . import _inputs
from ._description import parsed

PER_KNOB = ("move_cost", "move_charge", "max_step")


def edited(description: dict[str, Any], words: list[str]) -> dict[str, Any]:
    data = copy.deepcopy(description)
    edits = {_path(key): text for key, text in _inputs.pairs("a word", words).items()}
    named = {path[0] for path, text in edits.items() if text}
    if named & set(GOALS):  # a new kind of goal takes the place of the old one
        data = {key: data[key] for key in data if key in named or key not in ("direction", *GOALS)}
    for path, text in edits.items():
        table, key = _table(data, path), path[-1]
        if not text and key not in table:
            raise ValueError(f"{'.'.join(path)} is not set{did_you_mean(key, table)}")
        if not text:
            del table[key]
            _prune(data, path[:-1])
        elif path[:-1] == ("targets",) and isinstance(table.get(key), dict) and text[0] not in "[{":
            table[key]["target"] = _value(text)  # its weight stays
        else:
            table[key] = _value(text)
    return data


def _path(key: str) -> tuple[str, ...]:
    path: tuple[str, ...] = ()
    try:
        data = parsed(f"{key} = 0")
    except ValueError:  # a shell has taken the quotes off a name with a space in it
        return tuple(key.split("."))
    while isinstance(data, dict) and data:
        name, data = next(iter(data.items()))
        path += (name,)
    if not path:
        raise refuse("the key", key, "a name such as budget or limits.loss.high")
    return path


def _value(text: str) -> Any:
    """As TOML, or else as a number that tell would take, or else as text that lacks its quotes."""
    try:
        return parsed(f"value = {text}")["value"]
    except ValueError:
        if re.fullmatch(r"\[[^][{}\"']+\]", text):  # a shell has taken the quotes off its items
            items = [item.strip() for item in text[1:-1].split(",")]
            if all(items):
                return [_value(item) for item in items]
        if text[0] in "[{":
            raise refuse("the value", text, "valid TOML, with quotes round text") from None
    with suppress(ValueError):
        return _inputs.number("the value", text)
    return text


def _table(data: dict[str, Any], path: tuple[str, ...]) -> dict[str, Any]:
    """The one that holds the last key. A short form on the way to it is written out."""
    table = data
    for depth, key in enumerate(path[:-1]):
        entry = table.get(key, {})
        if depth == 1 and path[0] in ("knobs", "limits") and isinstance(entry, list):
            entry = dict(zip(("low", "high"), entry, strict=False))
        elif depth == 1 and path[0] == "targets" and not isinstance(entry, dict):
            entry = {"target": entry}
        elif depth == 0 and key in PER_KNOB and isinstance(entry, int | float):
            entry = dict.fromkeys(data["knobs"], entry)
        elif depth == 0 and key in ("policy", "kernel") and isinstance(entry, str):
            entry = {"name": entry}
        if not isinstance(entry, dict):
            raise ValueError(f"{'.'.join(path[: depth + 1])} is no table, so set it as a whole")
        table[key] = entry
        table = entry
    return table


def _prune(data: dict[str, Any], path: tuple[str, ...]) -> None:
    """Removes the tables on this path that have been left empty."""
    if path and not (table := _table(data, path))[path[-1]]:
        del table[path[-1]]
        _prune(data, path[:-1])
