"""A campaign's SQLite file: its schema, its transactions and its errors. See docs/storage.md."""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import TYPE_CHECKING, Any

from .._util import checks

if TYPE_CHECKING:
    from sqlite3 import Connection

APPLICATION_ID = int.from_bytes(b"QDBO")
VERSION = 3
PATIENCE = 600.0  # seconds to wait for another process's turn to end
SILENCE = 2.0  # seconds of that wait after which the user is told of it

FORMAT_1 = [
    f"PRAGMA application_id = {APPLICATION_ID}",
    "PRAGMA user_version = 1",
    "CREATE TABLE campaign (key TEXT PRIMARY KEY, value TEXT NOT NULL, checksum INTEGER NOT NULL)",
    """CREATE TABLE trials (
        id INTEGER PRIMARY KEY, revision INTEGER NOT NULL, asked INTEGER NOT NULL,
        origin INTEGER NOT NULL, pivot INTEGER NOT NULL, value REAL, cost REAL, pivot_cost REAL,
        state TEXT NOT NULL, setting BLOB NOT NULL, constraints BLOB NOT NULL,
        checksum INTEGER NOT NULL)""",
    "CREATE INDEX trials_by_revision ON trials (revision)",
    """CREATE TABLE models (
        name TEXT PRIMARY KEY, snapshot BLOB NOT NULL, checksum INTEGER NOT NULL)""",
]
TO_FORMAT_2 = [
    "PRAGMA user_version = 2",
    *(
        f"ALTER TABLE trials ADD COLUMN {column}"
        for column in ("time REAL", "readings BLOB", "reason TEXT", "failure TEXT", "note TEXT")
    ),
    "CREATE TABLE revisions (revision INTEGER PRIMARY KEY, digest TEXT NOT NULL)",
    "CREATE TABLE events (id INTEGER PRIMARY KEY, event TEXT NOT NULL, checksum INTEGER NOT NULL)",
]
# A file takes this step only once it holds something that earlier releases would not understand.
TO_FORMAT_3 = [
    "PRAGMA user_version = 3",
    "CREATE TABLE IF NOT EXISTS arrays (digest TEXT PRIMARY KEY, data BLOB NOT NULL)",
]

# SQLite remembers a process's locks, and a forked child would wait for its parent's for ever.
_in_use: list[Path] = []
_inherited: set[Path] = set()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=lambda: _inherited.update(_in_use))


def _log(message: str) -> None:
    import logging

    logging.getLogger("quadrabo").warning(message)


_on_wait: ContextVar[Callable[[str], None]] = ContextVar("hears of a long wait", default=_log)


@contextmanager
def telling_waits(tell: Callable[[str], None]) -> Iterator[None]:
    """`tell` gets a sentence on each long wait for a file, and may raise to give it up."""
    token = _on_wait.set(tell)
    try:
        yield
    finally:
        _on_wait.reset(token)


def _uri(path: Path) -> str:
    """SQLite refuses a host's name, as of a Windows share, unless that is part of the path."""
    uri = path.as_uri()
    return uri if uri.startswith("file:///") else f"file://{uri.removeprefix('file:')}"


class Database:
    """Connects anew for each transaction, so that threads, forks and pickles share no handle."""

    def __init__(self, path: Any, read_only: bool = False) -> None:
        if not isinstance(path, str | os.PathLike) or os.fspath(path) in ("", ":memory:"):
            raise checks.refuse("storage", path, "the path of a file")
        self.path = Path(path).absolute()
        self._mode = "ro" if read_only else "rw"

    def damaged(self, cause: object) -> ValueError:
        return ValueError(f"{self.path} is damaged ({cause}); it has been left as it is")

    def is_empty(self) -> bool:
        """As after a crash that came before the first commit."""
        return self.path.stat().st_size == 0

    @contextmanager
    def transaction(self, writing: bool, create: bool = False) -> Iterator["Connection"]:
        """Commits durably at the end, or not at all. Writers take turns."""
        import sqlite3

        if self.path.is_dir():
            raise IsADirectoryError(f"{self.path} is a directory; expected a campaign's file")
        if not (needed := self.path.parent if create else self.path).exists():
            raise FileNotFoundError(f"{needed} does not exist")
        address = f"{_uri(self.path)}?mode={'rwc' if create else self._mode}"
        if self.path in _inherited:
            raise RuntimeError(
                f"this process was forked while another thread was using {self.path}"
            )
        _in_use.append(self.path)
        try:
            link = sqlite3.connect(address, timeout=0.05, isolation_level=None, uri=True)
            with closing(link):
                link.execute("PRAGMA trusted_schema = OFF")
                if writing:
                    self._in_turn(link, "PRAGMA synchronous = EXTRA")
                    link.execute("PRAGMA fullfsync = ON")
                self._in_turn(link, "BEGIN IMMEDIATE" if writing else "BEGIN")
                self._check_format(link)
                yield link
                self._in_turn(link, "COMMIT")
        except (sqlite3.DatabaseError, UnicodeDecodeError) as error:
            code = getattr(error, "sqlite_errorcode", sqlite3.SQLITE_CORRUPT) & 0xFF
            if code == sqlite3.SQLITE_NOTADB:
                raise self._foreign() from error
            if code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_ERROR, sqlite3.SQLITE_CONSTRAINT):
                raise self.damaged(error) from error
            if getattr(error, "sqlite_errorcode", 0) == sqlite3.SQLITE_READONLY_ROLLBACK:
                raise ValueError(
                    f"a crash has cut short a write to {self.path}; loading that campaign once, "
                    "with the right to write to it, puts that right"
                ) from error
            doing = "write to" if writing else "read"
            raise OSError(f"could not {doing} {self.path}: {error}; nothing changed") from error
        finally:
            _in_use.remove(self.path)

    def _foreign(self) -> ValueError:
        return ValueError(f"{self.path} is not a quadrabo campaign, or its header is damaged")

    def _check_format(self, link: "Connection") -> None:
        application = self._in_turn(link, "PRAGMA application_id")[0]
        if self.is_empty():
            return
        if application != APPLICATION_ID:
            raise self._foreign()
        version = link.execute("PRAGMA user_version").fetchone()[0]
        if version > VERSION:
            raise ValueError(
                f"{self.path} has format version {version}, and this release reads up to "
                f"{VERSION}; open it with a newer quadrabo"
            )
        if version < 1:
            raise self.damaged(f"its format version is {version}")

    def _in_turn(self, link: "Connection", statement: str) -> Any:
        """Waits here and not in SQLite, where Ctrl-C would go unheard."""
        import sqlite3

        start, told = time.monotonic(), False
        while True:
            try:
                return link.execute(statement).fetchone()
            except sqlite3.OperationalError as error:
                if error.sqlite_errorcode & 0xFF != sqlite3.SQLITE_BUSY:
                    raise
                if (waited := time.monotonic() - start) > PATIENCE:
                    raise TimeoutError(
                        f"another program has kept {self.path} locked for {PATIENCE:g} s"
                    ) from error
            if waited > SILENCE and not told:
                doing = "reading it, as with an unfinished SELECT"  # only readers hold up a commit
                doing = doing if statement == "COMMIT" else "writing to it"
                _on_wait.get()(f"waiting for {self.path}, because another program is {doing}")
                told = True
