"""Which pending trials a live `run` is measuring, so that several may share a campaign."""

import fcntl
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO


class Claims:
    """Locks on single bytes of an empty file, which end with their process however it ends.

    Byte 0 is the turn to choose a trial, and byte i + 1 is trial i.
    """

    def __init__(self, file: BinaryIO) -> None:
        self._file = file

    @contextmanager
    def turn(self) -> Iterator[None]:
        fcntl.lockf(self._file, fcntl.LOCK_EX, 1, 0)
        try:
            yield
        finally:
            fcntl.lockf(self._file, fcntl.LOCK_UN, 1, 0)

    def take(self, trial_id: int) -> bool:
        try:
            fcntl.lockf(self._file, fcntl.LOCK_EX | fcntl.LOCK_NB, 1, trial_id + 1)
        except (BlockingIOError, PermissionError):
            return False
        return True

    def release(self, trial_id: int) -> None:
        fcntl.lockf(self._file, fcntl.LOCK_UN, 1, trial_id + 1)


@contextmanager
def claims_on(campaign: str) -> Iterator[Claims]:
    # Not the campaign's own file: SQLite's closing it would drop these locks.
    with open(f"{Path(campaign).resolve()}-run", "ab") as file:
        yield Claims(file)
