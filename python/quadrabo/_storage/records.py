"""Between the history's arrays and the rows of a file's `trials` table."""

import zlib
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from .._record.history import STATES, Change
from .._util.checks import Array

CHUNK = 4096  # rows that are Python objects at one time
NUMBERS = ("asked", "origin", "pivot", "value", "cost", "pivot_cost")
COLUMNS = ("id", "revision", *NUMBERS, "state", "setting", "constraints", "checksum")
_CODES = {state: code for code, state in enumerate(STATES)}
_NAN = np.array(np.nan, "<f8").tobytes()


def to_records(change: Change, names: list[str]) -> Iterator[tuple[Any, ...]]:
    """SQLite stores NaN as NULL."""
    for start in range(0, len(change.ids), CHUNK):
        part = slice(start, start + CHUNK)
        ids, rows = change.ids[part], change.rows[part]
        levels = np.full((len(ids), len(names)), np.nan)
        for name, column in change.constraints.items():
            levels[:, names.index(name)] = column[part]
        numbers = [ids, np.full(len(ids), change.revision), *(rows[name] for name in NUMBERS)]
        blobs = _blobs(rows["setting"]), _blobs(levels)
        checksums = _checksums(np.column_stack([*numbers, rows["state"]]), *blobs)
        states = np.array(STATES)[rows["state"]].tolist()
        yield from zip(*(n.tolist() for n in numbers), states, *blobs, checksums, strict=True)


def from_records(records: list[Any], dtype: Any, names: list[str]) -> Change:
    """Raises ValueError, TypeError or KeyError if they are damaged."""
    *columns, states, settings, levels, checksums = zip(*records, strict=True)
    numbers = np.array([*columns, [_CODES[state] for state in states]], dtype=float)
    for row in np.flatnonzero(np.array(_checksums(numbers.T, settings, levels)) != checksums)[:1]:
        raise ValueError(f"trial {columns[0][row]} fails its checksum")
    rows = np.empty(len(records), dtype)
    for name, column in zip((*NUMBERS, "state"), numbers[2:], strict=True):
        rows[name] = column
    rows["setting"] = np.frombuffer(b"".join(settings), "<f8").reshape(rows["setting"].shape)
    padded = b"".join(blob + _NAN * (len(names) - len(blob) // 8) for blob in levels)
    table = np.frombuffer(padded, "<f8").reshape(len(rows), len(names))
    constraints = dict(zip(names, table.T, strict=True))
    return Change(int(numbers[1, -1]), numbers[0].astype(np.int64), rows, constraints)


def _blobs(table: Array) -> list[bytes]:
    if not table.size:
        return [b""] * len(table)
    return list(np.ascontiguousarray(table, "<f8").view(f"V{8 * table.shape[1]}").ravel().tolist())


def _checksums(numbers: Array, settings: Sequence[bytes], levels: Sequence[bytes]) -> list[int]:
    # SQLite keeps neither the sign of a zero nor the bits of a NaN.
    heads = _blobs(np.where(np.isnan(numbers), np.inf, numbers + 0.0))
    return list(map(zlib.crc32, levels, map(zlib.crc32, settings, map(zlib.crc32, heads))))
