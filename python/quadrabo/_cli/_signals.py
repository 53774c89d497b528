"""The signals that end a run."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from ._output import Stop


class Signals:
    """Makes the signals that end a run raise Stop, so that the program is ended with it."""

    def __init__(self) -> None:
        self._deferring, self._caught = False, 0
        self._before: dict[int, Any] = {}

    def __enter__(self) -> "Signals":
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT):
            if signal.getsignal(number) != signal.SIG_IGN:  # as under nohup
                self._before[number] = signal.signal(number, self._handle)
        return self

    def __exit__(self, *exception: object) -> None:
        for number, handler in self._before.items():
            signal.signal(number, handler)

    @contextmanager
    def deferred(self) -> Iterator[None]:
        """For what must not stop half-way: starting the program, or recording its result."""
        self._deferring = True
        try:
            yield
        finally:
            self._deferring = False
        if self._caught:
            self._handle(self._caught)

    def _handle(self, number: int, frame: object = None) -> None:
        self._caught = number
        if not self._deferring:
            raise Stop("interrupted; the same command resumes the run", 128 + number)
