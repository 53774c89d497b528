"""The layout of trials in memory: one structured array, so that a trial needs no object."""

import math
from collections.abc import Iterator, Sequence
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
CHUNK = 2**14  # trials that are worked on at a time, so that a long history is never copied whole
# A large table gets this share of free rows behind it. Copying a full one takes about 1 µs a row,
# which then comes to 30 µs for each step that it had room for.
SPARE = 1 / 32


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


def packed(row: Row, keys: Sequence[Key]) -> tuple[Any, ...]:
    """As a table with these keys takes it."""
    return row.setting, [row.numbers.get(key, math.nan) for key in keys], *row[2:]


def blank_after(known: int, count: int, dim: int, keys: Sequence[Key]) -> Table:
    """For a history of `known` trials. Many rows get room for those in front, to save a copy."""
    if count <= max(known, CHUNK):
        return blank(count, dim, keys)
    return blank(_with_spare(known + count), dim, keys)[known : known + count]


def room_around(rows: Table, known: int) -> Table | None:
    """The whole table, if `blank_after` left room around these rows."""
    whole, end = rows.base, known + len(rows)
    if isinstance(whole, np.ndarray) and len(whole) == _with_spare(end):
        return whole if whole[known:end].__array_interface__ == rows.__array_interface__ else None
    return None


def _with_spare(size: int) -> int:
    return size + math.ceil(size * SPARE)


def chunks(ids: Ids) -> Iterator[Ids]:
    """At least one, which may be empty."""
    return (ids[start : start + CHUNK] for start in range(0, len(ids) or 1, CHUNK))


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
