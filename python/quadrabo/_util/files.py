"""Writing a file whole or not at all."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

PathLike = str | os.PathLike[str]


@contextmanager
def replacing(path: PathLike, encoding: str) -> Iterator[TextIO]:
    """A text file that takes the place of `path` once it is complete. Never that of a campaign."""
    given = Path(path)
    if given.exists() and not given.is_file():  # a pipe or a terminal has no content to keep
        with given.open("w", encoding=encoding, newline="") as stream:
            yield stream
        return
    target = given.resolve()
    if not target.parent.is_dir():
        raise FileNotFoundError(f"cannot write {given}: there is no folder {given.parent}")
    if target.exists():
        with target.open("rb") as old:
            if old.read(16) == b"SQLite format 3\0":
                raise ValueError(f"{given} is a database and is not overwritten; give another name")
    draft = target.with_name(f".quadrabo-{os.urandom(8).hex()}.tmp")
    try:
        with draft.open("x", encoding=encoding, newline="") as stream:
            yield stream
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
