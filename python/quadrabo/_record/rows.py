"""The layout of trials in memory: one structured array, so that a trial needs no object."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._space.space import Setting

STATES = ("pending", "complete", "failed", "discarded")
PENDING, COMPLETE, FAILED, DISCARDED = range(4)
READING, SD, CONSTRAINT = "reading", "sd", "constraint"
Key = tuple[str, str]  # of a measured number: one of those three kinds, and a name
Ids = NDArray[np.int64]
Table = NDArray[Any]  # (n,), with the fields of a Row


class Row(NamedTuple):
    """NaN marks a number that is not known."""

    setting: Setting
    numbers: Any = None  # a dict by key; in a table, an array in the order of its keys
    state: int = PENDING
    value: float = math.nan  # worked out from the readings, and NaN unless the trial is complete
    cost: float = math.nan
    pivot_cost: float = math.nan
    time: float = math.nan
    origin: int = -1  # where the move started: a trial's id, -1 for x0, or -2 - an event's index
    pivot: int = -1  # the trial that the policy measures against, or -1
    revision: int = 0  # that opened it, and then that ended it; corrections leave this alone
    asked: bool = True  # and not observed
    reason: str | None = None  # why it was chosen
    failure: str | None = None  # why it failed
    note: str | None = None


_TYPES = [np.int8, *[float] * 4, *[np.int64] * 3, bool, *[object] * 3]


def blank(count: int, dim: int, keys: Sequence[Key]) -> Table:
    types = [(float, (dim,)), (float, (len(keys),)), *_TYPES]
    rows = np.empty(count, list(zip(Row._fields, types, strict=True)))
    for name, default in (Row._field_defaults | {"numbers": math.nan}).items():
        rows[name] = default
    return rows


def rearranged(rows: Table, keys: Sequence[Key], new_keys: Sequence[Key]) -> Table:
    """With a number for each of the new keys, which include the old ones."""
    if keys == new_keys:
        return rows
    wider = blank(len(rows), rows["setting"].shape[1], new_keys)
    for name in Row._fields:
        if name != "numbers":
            wider[name] = rows[name]
    places = {key: place for place, key in enumerate(new_keys)}
    wider["numbers"][:, [places[key] for key in keys]] = rows["numbers"]
    return wider
