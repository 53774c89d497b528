"""Reading a campaign's file, within a transaction. Damage raises ValueError or a like error."""

import json
import zlib
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from .._record.history import Change, Event
from .._record.rows import blank
from .._util.checks import Array
from . import arrays, encoding, records

if TYPE_CHECKING:
    from sqlite3 import Connection

_KEYS = {"id", "space", "direction", "options", "constraints", "revision", "trials"}
# What format 1 lacks.
LATER_ENTRIES: dict[str, Any] = {"readings": [], "past": [], "events": 0, "generation": 0}


def _checked(link: "Connection", known: arrays.Known, what: str, text: Any, checksum: int) -> Any:
    if text is None or zlib.crc32(text) != checksum:
        raise ValueError(f"its {what} fails its checksum")
    has_array = b'"array"' in text
    return json.loads(
        text, object_hook=partial(arrays.resolved, link, known) if has_array else None
    )


def entries(link: "Connection", known: arrays.Known) -> dict[str, Any]:
    """The `campaign` table, with the `version` of the file's format. It adds to the `known`."""
    query = "SELECT key, CAST(value AS BLOB), checksum FROM campaign"
    found = {
        key: _checked(link, known, f"entry {key!r}", *rest)
        for key, *rest in link.execute(query).fetchall()
    }
    version = link.execute("PRAGMA user_version").fetchone()[0]
    if missing := (_KEYS if version == 1 else _KEYS | LATER_ENTRIES.keys()) - found.keys():
        raise ValueError(f"it lacks the entries {sorted(missing)}")
    return LATER_ENTRIES | found | {"version": version}


def digest(link: "Connection", campaign: dict[str, Any], revision: int) -> str | None:
    """Of the file's history up to that revision. None if it is from before the chain began."""
    if campaign["version"] > 1:
        found = link.execute(
            "SELECT digest FROM revisions WHERE revision = ?", (revision,)
        ).fetchone()
        return None if found is None else str(found[0])
    if revision < campaign["revision"]:
        return None
    return str(link.execute("SELECT coalesce(sum(checksum), 0) FROM trials").fetchone()[0])


def events(link: "Connection", campaign: dict[str, Any], first: int) -> tuple[Event, ...]:
    if first == campaign["events"]:
        return ()
    query = "SELECT id, CAST(event AS BLOB), checksum FROM events WHERE id >= ? ORDER BY id"
    found = link.execute(query, (first,)).fetchall()
    if [number for number, *_ in found] != list(range(first, campaign["events"])):
        raise ValueError("some corrections are missing")
    known: arrays.Known = {}
    return tuple(
        encoding.decode_event(_checked(link, known, f"event {number}", *rest))
        for number, *rest in found
    )


def news(
    link: "Connection", campaign: dict[str, Any], revision: int, known: int, seen: int
) -> Change:
    """What came after `revision`, when there were `known` trials and `seen` events."""
    columns = records.COLUMNS if campaign["version"] > 1 else records.COLUMNS_1
    wanted = ", ".join([*columns, *["NULL"] * (len(records.COLUMNS) - len(columns))])
    source = f"FROM trials WHERE revision > {revision:d}" if known else "FROM trials"
    count = link.execute(f"SELECT count(*) {source}").fetchone()[0]
    keys = records.keys_of(campaign)
    ids, rows = np.empty(count, np.int64), blank(count, len(campaign["space"]), keys)
    done, cursor = 0, link.execute(f"SELECT {wanted} {source}")
    try:
        while fetched := cursor.fetchmany(records.CHUNK):
            part = slice(done, done := done + len(fetched))
            ids[part], _ = records.from_records(fetched, campaign, rows[part])
    finally:
        cursor.close()  # or an exception's traceback would keep the file locked
    if not np.array_equal(np.sort(ids[ids >= known]), np.arange(known, campaign["trials"])):
        raise ValueError("some trials are missing")
    if (latest := digest(link, campaign, campaign["revision"])) is None or done != count:
        raise ValueError("its latest revision is missing")
    return Change(campaign["revision"], ids, rows, keys, events(link, campaign, seen), latest)


def snapshots(link: "Connection", salt: int) -> dict[str, Array]:
    """Those of models whose options have this checksum."""
    return {
        name: np.frombuffer(blob, "<f8", len(blob) // 8)
        for name, blob, checksum in link.execute("SELECT * FROM models").fetchall()
        if isinstance(blob, bytes) and zlib.crc32(blob, salt) == checksum
    }
