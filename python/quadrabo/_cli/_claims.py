"""Which pending trials a live `run` is measuring, so that several may share a campaign."""

import fcntl
import hashlib
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO


class Claims:
    """Locks on single bytes of a file, which end with their process however it ends.

    Byte 0 is the turn to choose a trial, and byte i + 1 is trial i. The file's text is a digest of
    each command that has given an answer in this campaign.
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

    def has_answered(self, command: list[str]) -> bool:
        self._file.seek(0)
        return _digest(command) in self._file.read()

    def note_answer(self, command: list[str]) -> None:
        with suppress(OSError):  # without it, a later run only gives up sooner
            self._file.write(_digest(command))


def _digest(command: list[str]) -> bytes:
    return hashlib.sha256(os.fsencode("\0".join(command))).hexdigest().encode() + b"\n"


@contextmanager
def claims_on(campaign: str) -> Iterator[Claims]:
    # Not the campaign's own file: SQLite's closing it would drop these locks.
    path, like = f"{Path(campaign).resolve()}-run", os.stat(campaign)
    flags = os.O_RDWR | os.O_APPEND | os.O_NOFOLLOW
    with suppress(FileExistsError):  # Linux may refuse O_CREAT on another's file in a shared folder
        os.close(os.open(path, flags | os.O_CREAT | os.O_EXCL, like.st_mode & 0o666))
    with open(os.open(path, flags), "a+b", buffering=0) as file:
        # Whoever may write the campaign may run it. Only an owner can pass that on.
        with suppress(OSError):
            os.fchmod(file.fileno(), like.st_mode & 0o666)
            os.fchown(file.fileno(), like.st_uid if os.geteuid() == 0 else -1, like.st_gid)
        yield Claims(file)
