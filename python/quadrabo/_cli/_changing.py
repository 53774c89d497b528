"""The commands that print a campaign's description, and apply an edited one."""

import sys
import tempfile
from argparse import Namespace
from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np

from .._campaign.optimizer import Optimizer
from .._campaign.options import GOALS
from .._campaign.view import View
from .._space.labels import knob_names
from .._space.space import Space
from .._util import checks
from . import _description, _editing, _inputs, _toml
from ._description import OPTIONS, Description
from ._output import Answer
from ._sources import STORED, Sources

RENEWED = "(a new table)"


def describe(arguments: Namespace) -> Answer:
    view = View(_inputs.load(arguments.campaign))
    options, knobs = _described(view)
    for name, knob in knobs.items() if not arguments.json else ():
        choices = knob.get("values", ()) if isinstance(knob, dict) else ()
        if not all(isinstance(choice, str | int | float) for choice in choices):
            raise ValueError(f"knob {name!r} has a choice that TOML cannot hold; use --json")
    lines = [_toml.line(*item) for item in options.items()]
    lines += ["", "[knobs]", *(_toml.line(*item) for item in knobs.items())]
    lines += [
        f"# {_toml.line(str(k), v)} was removed, and stays there"
        for k, v in view.space.removed.items()
    ]
    if (sys.stdout.encoding or "").lower().replace("-", "") != "utf8":  # which TOML must be
        lines = ["".join(c if c.isascii() else f"\\U{ord(c):08x}" for c in line) for line in lines]
    return Answer(options | {"knobs": knobs}, lines)


def _described(view: View) -> tuple[dict[str, Any], dict[str, Any]]:
    """The data of the options, and of the knobs."""
    options = _options_data(view.options.given())
    if view.space.named:
        options = {name: _without(view.space.removed, name, data) for name, data in options.items()}
        if "x0" in options:  # a context is measured, so it has no start
            contexts = [view.space.keys[knob] for knob in view.space.contexts]
            options["x0"] = _without(contexts, "x0", options["x0"])
    return options, _toml.knobs_data(view.space)


def change(arguments: Namespace) -> Answer:
    optimizer = _inputs.load(arguments.campaign)
    try:
        new = _description.read(arguments.description, arguments.prior, View(optimizer))
        return _applied(optimizer, new, arguments)
    except ValueError as error:
        raise ValueError(f"{arguments.description}: {error}") from None


def set_keys(arguments: Namespace) -> Answer:
    optimizer = _inputs.load(arguments.campaign)
    options, knobs = _described(view := View(optimizer))
    data = _editing.edited(options | {"knobs": knobs}, arguments.words)
    new = _description.built({"prior": []} | data, Sources(view=view, priors=arguments.prior))
    return _applied(optimizer, new, arguments)


def _applied(optimizer: Optimizer, new: Description, arguments: Namespace) -> Answer:
    changes, differences = _compared(View(optimizer), new, arguments.fill)
    if changes and arguments.dry_run:
        with tempfile.TemporaryDirectory() as folder:
            _inputs.load(_copied(arguments.campaign, folder)).change(**changes)
    elif changes:
        optimizer.change(**changes)
    if changes.get("x0") is not None:
        checks.warn("x0 differs, so the knobs are taken to stand there; see quadrabo position")
    applied = bool(changes) and not arguments.dry_run
    ending = f"changed {arguments.campaign}" if applied else "nothing was changed"
    lines = [*map(_sentence, differences), ending if changes else "nothing differs"]
    return Answer({"applied": applied, "differences": differences}, lines)


def _copied(campaign: str, folder: str) -> str:
    import sqlite3

    path = Path(folder, Path(campaign).name)
    with closing(sqlite3.connect(campaign)) as source, closing(sqlite3.connect(path)) as copy:
        source.backup(copy)
    return str(path)


def _options_data(options: dict[str, Any]) -> dict[str, Any]:
    return {name: _toml.option_data(name, options[name]) for name in OPTIONS if name in options}


def _without(removed: Any, name: str, data: Any) -> Any:
    """A removed knob has no place in a description."""
    if name in ("x0", "move_cost", "move_charge", "max_step") and isinstance(data, dict):
        return {key: item for key, item in data.items() if key not in removed}
    return data


def _compared(view: View, new: Description, words: list[str]) -> tuple[dict[str, Any], list[Any]]:
    """The arguments of `change`, and what they alter."""
    old_space = view.space
    space = Space(new.knobs if old_space.named else list(new.knobs.values()))
    if knob_names(space) != list(new.knobs):
        raise ValueError(f"this campaign lists its knobs, so they must be {knob_names(space)}")
    added = [key for key in space.keys if key not in old_space.keys]
    fill = {key: value for key, value in _inputs.by_key(space, new.fill).items() if key in added}
    fill |= _inputs.knob_values(space, "--fill", words)
    before, after = _toml.knobs_data(old_space), _toml.knobs_data(space)
    for name, key in zip(knob_names(space), space.keys, strict=True):
        if "descriptors" in after[name] and key in old_space.keys:
            tables = (each.axes[each.position(key)].knob for each in (old_space, space))
            if not _same_table(*(getattr(knob, "descriptors", None) for knob in tables)):
                after[name]["descriptors"] = RENEWED
    differences = [
        {"knob": name, "old": before.get(name), "new": after.get(name)}
        for name in before | after
        if not _same(before.get(name), after.get(name))
    ]
    changes: dict[str, Any] = {"space": space.knobs(), "fill": fill} if differences or fill else {}

    # A file that names no seed keeps the one that was drawn.
    options = {"seed": view.options.seed} | new.options
    if not options.keys() & set(GOALS):
        options.setdefault("direction", "minimize")
    before, after = _options_data(view.options.given()), _options_data(options)
    for name in ("candidates", "prior"):
        is_new = not _same_table(getattr(view.options, name), options.get(name))
        if is_new and after.get(name) in (STORED, before.get(name, STORED)):
            after[name] = RENEWED
    gone = set(old_space.keys) - set(space.keys)
    for name in OPTIONS:
        old, now = (_without(gone, name, each.get(name)) for each in (before, after))
        if name == "x0" and old is not None and now is not None:
            old, now = _starts(space, old, now, fill)
        # The first objective is the one that a trial's value goes by.
        if old != now or (name == "objectives" and list(old or ()) != list(now or ())):
            changes[name] = options.get(name)
            differences.append({"option": name, "old": before.get(name), "new": after.get(name)})
    return changes, differences


def _starts(space: Space, old: Any, new: Any, fill: dict[Any, Any]) -> tuple[Any, Any]:
    """Both, with the added knobs. An x0 that only names these too is no new position."""
    old, new = (dict(enumerate(x)) if isinstance(x, list) else x for x in (old, new))
    if not (isinstance(old, dict) and isinstance(new, dict)):
        return old, new
    contexts = {space.keys[knob] for knob in space.contexts}
    old, new = ({k: v for k, v in x.items() if k not in contexts} for x in (fill | old, new))
    return old, old | new  # an earlier change may have added a knob that the file's x0 lacks


def _same(first: Any, second: Any) -> bool:
    """Python takes true for 1, but as choices they differ."""
    if isinstance(first, dict) and "values" in first and first == second:
        pairs = zip(first["values"], second["values"], strict=True)
        return all(isinstance(one, bool) == isinstance(other, bool) for one, other in pairs)
    return bool(first == second)


def _same_table(first: Any, second: Any) -> bool:
    """For columns, and for lists and dicts of them."""
    if isinstance(first, list) and isinstance(second, list):
        return len(first) == len(second) and all(map(_same_table, first, second))
    if isinstance(first, dict) and isinstance(second, dict):
        return first.keys() == second.keys() and all(
            _same_table(first[k], second[k]) for k in first
        )
    if isinstance(first, np.ndarray) and isinstance(second, np.ndarray):
        return np.array_equal(first, second, equal_nan=object not in (first.dtype, second.dtype))
    return type(first) is type(second) and bool(first == second)


def _sentence(difference: dict[str, Any]) -> str:
    old, new, is_knob = difference["old"], difference["new"], "knob" in difference
    name = f"knob {difference['knob']}" if is_knob else difference["option"]
    if new is None:
        return f"{name}: {_toml.text(old)} is removed" + ", and stays where it stands" * is_knob
    if not is_knob and isinstance(old, dict) and isinstance(new, dict) and old != new:
        parts = [
            {"option": f"{name}.{key}", "old": old.get(key), "new": new.get(key)}
            for key in old | new
            if old.get(key) != new.get(key)
        ]
        return "; ".join(map(_sentence, parts))
    return f"{name}: {'none' if old is None else _toml.text(old)} -> {_toml.text(new)}"
