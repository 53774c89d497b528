"""Tables of numbers that are too large for a JSON entry, which is read at every call.

An entry has only a reference to one. The `arrays` table has its bytes, under their digest.
"""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from .._util.checks import Array

if TYPE_CHECKING:
    from sqlite3 import Connection

Known = dict[str, Array]  # by their digests


class Reference(dict[str, Any]):
    """To JSON, it is the plain object that stands for its `array`."""

    array: Array


def _digest(blob: Any) -> str:
    import hashlib

    return hashlib.sha256(blob).hexdigest()[:32]


def reference(numbers: Any) -> Reference:
    array = np.ascontiguousarray(numbers, "<f8")
    made = Reference(type="array", digest=_digest(array), shape=list(array.shape))
    made.array = array
    return made


def references(data: Any) -> Iterator[Reference]:
    if isinstance(data, Reference):
        yield data
    elif isinstance(data, dict | list):
        for item in data.values() if isinstance(data, dict) else data:
            yield from references(item)


def write(link: "Connection", data: Any) -> None:
    for each in references(data):
        if not link.execute("SELECT 1 FROM arrays WHERE digest = ?", (each["digest"],)).fetchone():
            link.execute("INSERT INTO arrays VALUES (?, ?)", (each["digest"], each.array.tobytes()))


def resolved(link: "Connection", known: Known, data: dict[str, Any]) -> dict[str, Any]:
    """A JSON object as it was read, or if it stands for an array, a reference with that."""
    if data.get("type") != "array":
        return data
    if (digest := data["digest"]) not in known:
        found = link.execute("SELECT data FROM arrays WHERE digest = ?", (digest,)).fetchone()
        if found is None or _digest(found[0]) != digest:
            raise ValueError("one of its arrays is missing, or fails its checksum")
        known[digest] = np.frombuffer(found[0], "<f8")
    made = Reference(data)
    made.array = known[digest].reshape(data["shape"])
    return made
