"""The option `candidates`: from any of its forms to settings, and from those to plain columns."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from .. import _core
from .._util import checks
from .space import Settings, Space


def read(space: Space, given: Any) -> Settings:
    """A list has no contexts, which are given the lower ends of their ranges."""
    if not _is_list(given) or not getattr(given, "ndim", 1):
        raise checks.refuse("candidates", given, "a list of settings, an array or a data frame")
    if isinstance(given, Mapping) or (space.named and hasattr(given, "keys")):
        return _of_columns(space, dict(given.items()))
    _check_count(len(given))
    rows = given.to_numpy() if hasattr(given, "to_numpy") else given
    if not hasattr(next(iter(rows)), "keys") and (space.named or space.contexts):
        return _of_columns(space, _transposed(space, rows))
    if space.contexts:
        rows = [space.completed(x, space.low, space.contexts) for x in rows]
    return space.to_settings(rows, "candidates")


def columns(space: Space, settings: Settings) -> dict[Any, Any]:
    found = {}
    for knob in np.flatnonzero(~space.is_context).tolist():
        found[space.keys[knob]] = column = space.axes[knob].to_values(settings[:, knob])
        column.flags.writeable = False
    return found


def _check_count(count: int) -> None:
    if not 1 <= count <= _core.most_candidates:
        raise ValueError(f"got {count:,} candidates; expected 1 to {_core.most_candidates:,}")


def _is_list(item: Any) -> bool:
    return isinstance(item, list | tuple) or (
        not isinstance(item, str) and hasattr(item, "__len__")
    )


def _transposed(space: Space, rows: Any) -> dict[Any, Any]:
    """Of rows that go by position. With one knob, a row may be just its value."""
    keys = [space.keys[knob] for knob in np.flatnonzero(~space.is_context)]
    if is_table := isinstance(rows, np.ndarray) and rows.ndim == 2:
        widths = {rows.shape[1]}
    else:
        rows = [row if _is_list(row) else (row,) for row in rows]
        widths = set(map(len, rows))
    if wrong := widths - {len(keys)}:
        raise ValueError(
            f"a row of candidates has {min(wrong)} values; expected one for each of {keys}"
        )
    return dict(zip(keys, rows.T if is_table else zip(*rows, strict=True), strict=True))


def _of_columns(space: Space, given: dict[Any, Any]) -> Settings:
    for key in given:
        space.position(key)
    lengths = {len(column) if _is_list(column) else None for column in given.values()}
    if len(lengths) > 1 or None in lengths:
        raise ValueError("the columns of candidates differ in length, or are no lists")
    _check_count(count := next(iter(lengths), 0) or 0)
    given = {key: [value] * count for key, value in space.removed.items()} | given
    given |= {space.keys[knob]: np.full(count, space.low[knob]) for knob in space.contexts}
    if missing := [key for key in space.keys if key not in given]:
        raise ValueError(f"candidates lacks the knobs {missing}")
    pairs = zip(space.keys, space.axes, strict=True)
    return space.wrapped(
        np.column_stack([axis.to_numbers(given[key], "candidates") for key, axis in pairs])
    )
