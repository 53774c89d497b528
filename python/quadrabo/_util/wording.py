"""Advice in the reader's own terms: Python's calls, or the command's words."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_in_shell = ContextVar("messages are for a user of the command", default=False)


@contextmanager
def in_shell() -> Iterator[None]:
    token = _in_shell.set(True)
    try:
        yield
    finally:
        _in_shell.reset(token)


def worded(python: str, shell: str) -> str:
    return shell if _in_shell.get() else python


def the_option(name: str) -> str:
    """An argument that the command has as a flag."""
    return worded(f"the option {name}", f"the option --{name.replace('_', '-')}")
