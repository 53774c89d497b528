"""Between the history's arrays and the rows of a file's `trials` table."""

import zlib
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any

import numpy as np

from .._record.goals import VALUE
from .._record.history import Change
from .._record.rows import CONSTRAINT, READING, STATES, Key, Table
from .._util.checks import Array

CHUNK = 4096  # rows that are Python objects at one time
NUMBERS = ("revision", "asked", "origin", "pivot", "value", "cost", "pivot_cost")
TEXTS = ("reason", "failure", "note")
COLUMNS_1 = ("id", *NUMBERS, "state", "setting", "constraints", "checksum")
COLUMNS = (*COLUMNS_1, "time", "readings", *TEXTS)
_CODES = {state: code for code, state in enumerate(STATES)}
_NAN = np.array(np.nan, "<f8").tobytes()
_VALUE = (READING, VALUE)  # this reading has a column of its own


def layout(keys: Sequence[Key]) -> dict[str, list[Any]]:
    """The entries of the `campaign` table that say what a row's two blobs of numbers hold."""
    return {
        "constraints": [name for kind, name in keys if kind == CONSTRAINT],
        "readings": [list(key) for key in keys if key[0] != CONSTRAINT and key != _VALUE],
    }


def keys_of(campaign: dict[str, Any]) -> tuple[Key, ...]:
    readings = [(str(kind), str(name)) for kind, name in campaign["readings"]]
    return (_VALUE, *((CONSTRAINT, name) for name in campaign["constraints"]), *readings)


def to_records(change: Change) -> Iterator[tuple[Any, ...]]:
    """SQLite stores NaN as NULL."""
    levels = [place for place, key in enumerate(change.keys) if key[0] == CONSTRAINT]
    others = [
        place for place, key in enumerate(change.keys) if key[0] != CONSTRAINT and key != _VALUE
    ]
    for start in range(0, len(change.ids), CHUNK):
        ids, rows = change.ids[start : start + CHUNK], change.rows[start : start + CHUNK]
        fields = {name: rows[name] for name in NUMBERS} | {"value": np.full(len(ids), np.nan)}
        if _VALUE in change.keys:
            fields["value"] = rows["numbers"][:, change.keys.index(_VALUE)]
        numbers = [ids, *fields.values()]
        blobs = _blobs(rows["setting"]), _blobs(rows["numbers"][:, levels])
        later = (
            rows["time"].tolist(),
            _blobs(rows["numbers"][:, others]),
            *(rows[n].tolist() for n in TEXTS),
        )
        checksums = _checksums(np.column_stack([*numbers, rows["state"]]), *blobs, *later)
        states = np.array(STATES)[rows["state"]].tolist()
        yield from zip(
            *(n.tolist() for n in numbers), states, *blobs, checksums, *later, strict=True
        )


def from_records(records: list[Any], campaign: dict[str, Any], rows: Table) -> tuple[Any, Any]:
    """Fills `rows`, and returns their ids and checksums.

    Raises ValueError, TypeError or KeyError if the records are damaged.
    """
    *columns, states, settings, levels, checksums, times, readings, reasons, failures, notes = zip(
        *records, strict=True
    )
    texts = reasons, failures, notes
    numbers = np.array([*columns, [_CODES[state] for state in states]], dtype=float)
    found = _checksums(numbers.T, settings, levels, times, readings, *texts)
    for row in np.flatnonzero(np.array(found) != checksums)[:1]:
        raise ValueError(f"trial {columns[0][row]} fails its checksum")
    for name, column in zip((*NUMBERS, "state"), numbers[1:], strict=True):
        rows[name] = column
    rows["time"] = np.array(times, dtype=float)
    alike = {text: text for text in chain(reasons, failures)}  # one object each saves memory
    rows["reason"], rows["failure"] = list(map(alike.get, reasons)), list(map(alike.get, failures))
    rows["note"] = notes
    rows["setting"] = np.frombuffer(b"".join(settings), "<f8").reshape(rows["setting"].shape)
    parts = (
        _table(levels, len(campaign["constraints"])),
        _table(readings, len(campaign["readings"])),
    )
    rows["numbers"] = np.column_stack([rows["value"], *parts])
    return numbers[0].astype(np.int64), found


def _table(blobs: Sequence[bytes | None], width: int) -> Array:
    """A row lacks the numbers whose names came later."""
    if not width:
        return np.empty((len(blobs), 0))
    padded = b"".join(b + _NAN * (width - len(b) // 8) for b in (blob or b"" for blob in blobs))
    return np.frombuffer(padded, "<f8").reshape(len(blobs), width)


def _blobs(table: Array) -> list[bytes]:
    if not table.size:
        return [b""] * len(table)
    return list(np.ascontiguousarray(table, "<f8").view(f"V{8 * table.shape[1]}").ravel().tolist())


def _packed(numbers: Array) -> list[bytes]:
    # SQLite keeps neither the sign of a zero nor the bits of a NaN.
    return _blobs(np.where(np.isnan(numbers), np.inf, numbers + 0.0))


def _checksums(
    numbers: Array, settings: Any, levels: Any, times: Any, readings: Any, *texts: Any
) -> list[int]:
    """A row from format 1 has NULL in all later columns, and keeps the checksum that it had."""
    first = map(zlib.crc32, levels, map(zlib.crc32, settings, map(zlib.crc32, _packed(numbers))))
    words = list(zip(*texts, strict=True))
    joined = {each: "\0".join(text or "" for text in each).encode() for each in set(words)}
    stamps = _packed(np.array(times, dtype=float)[:, None])
    return [
        checksum
        if blob is None and time is None and not any(each)
        else zlib.crc32(stamp + blob + joined[each], checksum)
        for checksum, time, stamp, blob, each in zip(
            first, times, stamps, readings, words, strict=True
        )
    ]
