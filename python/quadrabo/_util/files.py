"""Writing a file whole or not at all."""

import io
import os
import re
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, TextIO

PathLike = str | os.PathLike[str]
STDOUT = 1
MAX_LINKS = 40


def descriptor(path: PathLike) -> int | None:
    """The open file of this process that a name such as `-` or /dev/stdout stands for."""
    if path == "-":
        return STDOUT
    name = Path(path).absolute()
    for _ in range(MAX_LINKS):
        name = Path(os.path.realpath(name.parent), name.name)
        if found := re.fullmatch(rf"/(?:dev|proc/{os.getpid()}(?:/task/\d+)?)/fd/(\d+)", str(name)):
            return int(found[1])
        if not name.is_symlink():
            break
        name = name.parent / name.readlink()
    return None


@contextmanager
def replacing(path: PathLike, encoding: str) -> Iterator[TextIO]:
    """The same as `replacing_bytes`, for text."""
    with replacing_bytes(path) as raw:
        stream = io.TextIOWrapper(raw, encoding, newline="")
        try:
            yield stream
        finally:
            stream.detach()


@contextmanager
def replacing_bytes(path: PathLike) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` once it is complete. Never that of a campaign.

    What is not a regular file's own name, such as a pipe or /dev/stdout, is only written to.
    """
    given = Path(path)
    if (number := descriptor(path)) == STDOUT and hasattr(sys.stdout, "buffer"):
        sys.stdout.flush()
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
    elif number is not None:  # opening it anew would lose its place in the file
        with open(number, "wb", closefd=False) as stream:
            yield stream
    elif given.exists() and (not given.is_file() or given.parent.resolve().match("/proc/*/fd")):
        with given.open("ab") as stream:
            yield stream
    else:
        with _draft_of(given) as stream:
            yield stream


@contextmanager
def _draft_of(given: Path) -> Iterator[BinaryIO]:
    target = given.resolve()
    if not target.parent.is_dir():
        raise FileNotFoundError(f"cannot write {given}: there is no folder {given.parent}")
    if target.exists():
        with target.open("rb") as old:
            if old.read(16) == b"SQLite format 3\0":
                raise ValueError(f"{given} is a database and is not overwritten; give another name")
    draft = target.with_name(f".quadrabo-{os.urandom(8).hex()}.tmp")
    try:
        with draft.open("xb") as stream:
            yield stream
        if target.exists():
            shutil.copymode(target, draft)
        try:
            draft.replace(target)
        except PermissionError as error:
            draft.chmod(0o600)  # Windows removes no file that is read-only
            advice = "if another program has it open, close it there, or give another name"
            raise PermissionError(error.errno, f"{error.strerror}; {advice}", str(given)) from None
    finally:
        draft.unlink(missing_ok=True)
