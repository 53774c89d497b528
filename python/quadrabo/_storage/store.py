"""Keeps an optimiser and its file in step.

A change reaches the file first, and memory only once it is committed. With it go the models as they
stood just before it, so whoever reads the file next takes in that same change as one batch, and
ends with the same models bit for bit.
"""

import json
import os
import zlib
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from .._model.beliefs import Beliefs
from .._record.history import Change, History
from .._space.space import Space, SpaceLike
from .._util import checks
from . import encoding, records
from .database import SCHEMA, Database

if TYPE_CHECKING:
    from sqlite3 import Connection

_KEYS = {"id", "space", "direction", "options", "constraints", "revision", "trials"}
_READ = f"SELECT {', '.join(records.COLUMNS)} FROM trials WHERE revision > ? ORDER BY revision, id"
_WRITE = f"INSERT OR REPLACE INTO trials VALUES ({', '.join('?' * len(records.COLUMNS))})"


class Store:
    def __init__(self, path: Any, **state: Any) -> None:
        self.database = Database(path)
        self.path = self.database.path
        self.closed, self._id = False, ""
        self._new_options: dict[str, Any] | None = None  # to go with the next change
        self._salt = 0  # in the snapshots' checksums, so that other options' models are ignored
        vars(self).update(state)

    def description(self) -> dict[str, Any] | None:
        """The `campaign` table of a file that is sound, or None if it holds nothing yet."""
        if not self.path.exists():
            return None
        with self.database.transaction(writing=False) as link:
            if self.database.is_empty():
                return None
            if (verdict := link.execute("PRAGMA integrity_check(1)").fetchone()[0]) != "ok":
                raise self.database.damaged(" ".join(verdict.split()))
            return self._campaign(link)

    def create(self, space: Space, options: dict[str, Any]) -> dict[str, Any]:
        """The new description, or that of another process which got there first."""
        entries = {
            "id": os.urandom(16).hex(),
            "space": encoding.encode_space(space),
            "direction": options["direction"],
            "options": encoding.encode_options(options, space),
            "constraints": [],
            "revision": 0,
            "trials": 0,
        }
        with self.database.transaction(writing=True, create=True) as link:
            if self.database.is_empty():
                for statement in SCHEMA:
                    link.execute(statement)
                _put(link, entries)
            return self._campaign(link)

    def space(self, stored: dict[str, Any]) -> SpaceLike:
        space: SpaceLike = self._decoded(encoding.decode_space, stored["space"])
        return space

    def adopt(self, stored: dict[str, Any], space: Space, given: dict[str, Any]) -> dict[str, Any]:
        """The options to go on with: the stored ones, but for those that are given."""
        pairs = encoding.encode_space(space)
        if difference := encoding.space_difference(stored["space"], pairs):
            raise ValueError(f"{self.path} holds a campaign on a different space: {difference}")
        if pairs != stored["space"] and (given.get("kernel") or given.get("features")):
            raise ValueError(f"{self.path} lists the knobs in another order; give them in that one")
        if (direction := given["direction"]) != stored["direction"]:
            expected = f'"{stored["direction"]}", as in {self.path}'
            raise checks.refuse("direction", direction, expected)
        options = dict(given)
        for name, data in stored["options"].items():
            if name not in given and data == encoding.CODE:
                raise ValueError(
                    f"the {name} of {self.path} was code, which a file cannot hold; "
                    f"give it again as {name}="
                )
            if name not in given:
                options[name] = self._decoded(encoding.decode, data)
        return options

    def attach(self, stored: dict[str, Any], options: dict[str, Any], beliefs: Beliefs) -> None:
        """Fills the empty history of `beliefs` from the file."""
        encoded = encoding.encode_options(options, beliefs.history.space)
        self._id = stored["id"]
        self._new_options = None if encoded == stored["options"] else encoded
        self._salt = zlib.crc32(json.dumps(encoding.encode(vars(beliefs.spec))).encode())
        self.read(beliefs)

    def read(self, beliefs: Beliefs) -> None:
        """Takes in what other processes have written."""
        if not self.closed:
            with self.database.transaction(writing=False) as link:
                self._catch_up(link, beliefs)

    def write(self, beliefs: Beliefs, make: Callable[[], Change]) -> Change:
        """Commits the change that `make` works out from the latest history."""
        if self.closed:
            raise ValueError(f"the optimiser is closed; Optimizer.load reopens {self.path}")
        history = beliefs.history
        with self.database.transaction(writing=True) as link:
            self._catch_up(link, beliefs)
            beliefs.models()
            change = make()
            if len(change.ids):
                names = list(dict.fromkeys([*history.constraints, *change.constraints]))
                link.executemany(_WRITE, records.to_records(change, names))
                count = max(len(history.rows), int(change.ids[-1]) + 1)
                _put(link, {"constraints": names, "revision": change.revision, "trials": count})
            if self._new_options is not None:
                _put(link, {"options": self._new_options})
            link.execute("DELETE FROM models")
            for name, snapshot in beliefs.snapshots().items():
                blob = snapshot.astype("<f8").tobytes()
                record = name, blob, zlib.crc32(blob, self._salt)
                link.execute("INSERT INTO models VALUES (?, ?, ?)", record)
        self._new_options = None
        return change

    def _campaign(self, link: "Connection") -> dict[str, Any]:
        entries = {}
        query = "SELECT key, CAST(value AS BLOB), checksum FROM campaign"
        for key, text, checksum in link.execute(query).fetchall():
            if text is None or zlib.crc32(text) != checksum:
                raise self.database.damaged(f"its entry {key!r} fails its checksum")
            entries[key] = self._decoded(json.loads, text)
        if missing := _KEYS - entries.keys():
            raise self.database.damaged(f"it lacks the entries {sorted(missing)}")
        return entries

    def _catch_up(self, link: "Connection", beliefs: Beliefs) -> None:
        history, campaign = beliefs.history, self._campaign(link)
        if campaign["id"] != self._id or campaign["revision"] < history.revision:
            raise ValueError(f"{self.path} has been replaced since it was opened; load it again")
        if campaign["revision"] == history.revision:
            return
        change = self._decoded(lambda entries: _news(link, history, entries), campaign)
        beliefs.restore({
            name: np.frombuffer(blob, "<f8", len(blob) // 8)
            for name, blob, checksum in link.execute("SELECT * FROM models").fetchall()
            if isinstance(blob, bytes) and zlib.crc32(blob, self._salt) == checksum
        })  # fmt: skip
        history.apply(change)

    def _decoded(self, decode: Callable[[Any], Any], data: Any) -> Any:
        try:
            return decode(data)
        except (ValueError, TypeError, LookupError) as error:
            raise self.database.damaged(error) from error


def _put(link: "Connection", entries: dict[str, Any]) -> None:
    for key, value in entries.items():
        text = json.dumps(value)
        record = key, text, zlib.crc32(text.encode())
        link.execute("INSERT OR REPLACE INTO campaign VALUES (?, ?, ?)", record)


def _news(link: "Connection", history: History, campaign: dict[str, Any]) -> Change:
    """All that the file has and the history lacks."""
    names, parts = campaign["constraints"], []
    cursor = link.execute(_READ, (history.revision,))
    try:
        while fetched := cursor.fetchmany(records.CHUNK):
            parts.append(records.from_records(fetched, history.rows.dtype, names))
    finally:
        cursor.close()  # or an exception's traceback would keep the file locked
    if not parts or parts[-1].revision != campaign["revision"]:
        raise ValueError("its latest trials are missing")
    ids = np.concatenate([part.ids for part in parts])
    known = ids < len(history.rows)
    if not np.array_equal(np.sort(ids[~known]), np.arange(len(history.rows), campaign["trials"])):
        raise ValueError("some trials are missing")
    if not history.pending.keys() >= set(ids[known].tolist()):
        raise ValueError("a trial has ended twice")
    rows = np.concatenate([part.rows for part in parts])
    levels = {name: np.concatenate([part.constraints[name] for part in parts]) for name in names}
    return Change(campaign["revision"], ids, rows, levels)
