"""One campaign's file: what it describes, and whether it still holds the history that is known."""

from collections.abc import Callable, Collection, Mapping
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from .._record.history import Change, History
from .._record.rows import PENDING
from .._space.space import Space
from . import arrays, encoding, reading, writing
from .database import Database

if TYPE_CHECKING:
    from sqlite3 import Connection

Read = TypeVar("Read")


class Store(Database):
    closed = False

    def __init__(self, path: Any, read_only: bool = False) -> None:
        super().__init__(path, read_only)
        self._arrays: arrays.Known = {}

    def entries(self, link: "Connection") -> dict[str, Any]:
        return self.checked(reading.entries, link, self._arrays)

    def checked(self, read: Callable[..., Read], *arguments: Any) -> Read:
        """Calls a function that reads or decodes the file, whose errors mean damage."""
        try:
            return read(*arguments)
        except (ValueError, TypeError, LookupError, AttributeError) as error:
            raise self.damaged(error) from error

    def description(self) -> dict[str, Any] | None:
        """The `campaign` table of a file that is sound, or None if it holds nothing yet."""
        if not self.path.exists():
            return None
        with self.transaction(writing=False) as link:
            if self.is_empty():
                return None
            if (verdict := link.execute("PRAGMA integrity_check(1)").fetchone()[0]) != "ok":
                raise self.damaged(" ".join(verdict.split()))
            return self.entries(link)

    def whole(self) -> Change:
        """All trials and events."""
        with self.transaction(writing=False) as link:
            return self.checked(reading.news, link, self.entries(link), 0, 0, 0)

    def contents(self) -> tuple[Space, Change] | None:
        """The space and the trials as of one moment, or None if the file holds nothing yet."""
        with self.transaction(writing=False) as link:
            if self.is_empty():
                return None
            stored = self.entries(link)
            return self.space(stored), self.checked(reading.news, link, stored, 0, 0, 0)

    def copy_unless(self, known: Any, copy: Path) -> Any:
        """Returns a mark of what the file holds, and copies it unless that is the `known` one."""
        import sqlite3

        with closing(sqlite3.connect(copy)) as other:
            other.execute("PRAGMA journal_mode = OFF")
            other.execute("PRAGMA synchronous = OFF")
            with self.transaction(writing=False) as link:
                if self.is_empty():
                    return []
                mark = link.execute("SELECT key, checksum FROM campaign ORDER BY key").fetchall()
                if mark != known:
                    link.backup(other)
                return mark

    def create(self, described: dict[str, Any]) -> dict[str, Any]:
        """The new description, or that of another process which got there first."""
        with self.transaction(writing=True, create=True) as link:
            if self.is_empty():
                writing.create(link, described)
            return self.entries(link)

    def space(self, stored: dict[str, Any]) -> Space:
        return self.checked(encoding.decode_space, stored["space"], stored["past"])

    def options(
        self, stored: dict[str, Any], code: Mapping[str, Any], names: Collection[str] | None = None
    ) -> dict[str, Any]:
        """The stored options, or those among `names`. `code` has what a file cannot hold."""
        options = {}
        for name, data in stored["options"].items():
            if names is not None and name not in names:
                continue
            is_code = encoding.was_code(name, data)
            if is_code and name not in code:
                raise ValueError(
                    f"the {name} of {self.path} was code, which a file cannot hold; "
                    f"give it again as {name}="
                )
            if is_code:
                options[name] = (
                    encoding.with_texts(code[name], data) if name == "rules" else code[name]
                )
            else:
                options[name] = self.checked(encoding.decode, data)
        if not stored["options"].keys() & {"objectives", "targets"}:
            options["direction"] = stored["direction"]
        return options

    def check_history(self, link: "Connection", stored: dict[str, Any], history: History) -> None:
        """Raises unless the file's history starts with this one."""
        same = stored["id"] == history.owner and stored["revision"] >= history.revision
        if same and history.revision:
            digest = reading.digest(link, stored, history.revision)
            same = (
                digest == history.digest
                if digest and history.digest
                else self._has(link, stored, history)
            )
        if not same:
            raise ValueError(f"{self.path} has been replaced since it was opened; load it again")

    def _has(self, link: "Connection", stored: dict[str, Any], history: History) -> bool:
        """Compares the trials themselves, for a history from before the chain of digests."""
        if stored["generation"]:  # corrections have made the two differ by right
            return True
        if stored["trials"] < len(history.rows):
            return False
        whole = self.checked(reading.news, link, stored, 0, 0, 0)
        ours, theirs = history.rows, whole.rows[np.argsort(whole.ids)][: len(history.rows)]
        # Only a trial that has ended since may differ.
        kept = (ours["state"] != PENDING) | (theirs["state"] == PENDING)
        return all(
            np.array_equal(theirs[name][kept], ours[name][kept], equal_nan=name == "value")
            for name in ("setting", "state", "value")
        )
