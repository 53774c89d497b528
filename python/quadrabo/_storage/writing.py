"""Writing a campaign's file, within a transaction."""

import json
import zlib
from typing import TYPE_CHECKING, Any

from .._record.history import REWRITING, Change
from .._util.checks import Array
from . import arrays, encoding, reading, records
from .database import FORMAT_1, TO_FORMAT_2, TO_FORMAT_3

if TYPE_CHECKING:
    from sqlite3 import Connection

_WRITE = f"INSERT OR REPLACE INTO trials VALUES ({', '.join('?' * len(records.COLUMNS))})"


def _put(link: "Connection", table: str, items: dict[Any, Any]) -> None:
    arrays.write(link, items)
    for key, value in items.items():
        text = json.dumps(value)
        record = key, text, zlib.crc32(text.encode())
        link.execute(f"INSERT OR REPLACE INTO {table} VALUES (?, ?, ?)", record)


def entries(link: "Connection", items: dict[str, Any]) -> None:
    if encoding.needs_format_3(items):
        for statement in TO_FORMAT_3:
            link.execute(statement)
    _put(link, "campaign", items)


def create(link: "Connection", described: dict[str, Any]) -> None:
    """A new file takes the same way to the latest format as an old one."""
    for statement in FORMAT_1:
        link.execute(statement)
    migrate(link, {"version": 1, "revision": 0})
    entries(link, described | {"constraints": [], "revision": 0, "trials": 0})


def migrate(link: "Connection", campaign: dict[str, Any]) -> None:
    """From format 1. No trial is written again, and the chain of digests starts from them."""
    first = campaign["revision"], reading.digest(link, campaign, campaign["revision"])
    for statement in TO_FORMAT_2:
        link.execute(statement)
    entries(link, reading.LATER_ENTRIES)
    link.execute("INSERT INTO revisions VALUES (?, ?)", first)


def change(link: "Connection", campaign: dict[str, Any], made: Change, previous: str) -> Change:
    """Returns it with its digest, which follows from the `previous` one."""
    import hashlib

    chain = hashlib.sha256(previous.encode())

    def chained(record: tuple[Any, ...]) -> tuple[Any, ...]:
        chain.update(record[len(records.COLUMNS_1) - 1].to_bytes(4))
        return record

    link.executemany(_WRITE, map(chained, records.to_records(made)))
    events = dict(enumerate(map(encoding.encode_event, made.events), campaign["events"]))
    _put(link, "events", events)
    chain.update(json.dumps(events).encode())
    digest = chain.hexdigest()[:32]
    link.execute("INSERT INTO revisions VALUES (?, ?)", (made.revision, digest))
    new = records.layout(made.keys) | {
        "revision": made.revision,
        "trials": max(campaign["trials"], int(made.ids.max(initial=-1)) + 1),
        "events": campaign["events"] + len(events),
        "generation": campaign["generation"] + sum(e["kind"] in REWRITING for e in made.events),
    }
    entries(link, {key: value for key, value in new.items() if value != campaign[key]})
    return made._replace(digest=digest)


def snapshots(link: "Connection", models: dict[str, Array], salt: int) -> None:
    link.execute("DELETE FROM models")
    for name, snapshot in models.items():
        blob = snapshot.astype("<f8").tobytes()
        link.execute("INSERT INTO models VALUES (?, ?, ?)", (name, blob, zlib.crc32(blob, salt)))
