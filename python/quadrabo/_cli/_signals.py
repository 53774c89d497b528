"""The signals that end a run."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from .._storage.database import telling_waits
from ._output import Stop, note


class Signals:
    """Makes the signals that end a run raise Stop, so that the program is ended with it."""

    def __init__(self) -> None:
        self._deferring = self._waiting = False
        self._caught: list[int] = []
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
        """For what must not stop half-way: starting the program, or recording its result.

        Only a wait for the campaign's file gives way, to a second signal.
        """
        self._deferring = True
        try:
            with telling_waits(self._wait):
                yield
        finally:
            self._deferring = self._waiting = False
        self._obey()

    def _wait(self, message: str) -> None:
        note(f"quadrabo: {message}; to give up, interrupt twice")
        self._waiting = True
        self._obey()

    def _handle(self, number: int, frame: object = None) -> None:
        self._caught.append(number)
        self._obey()

    def _obey(self) -> None:
        if self._caught and (not self._deferring or (self._waiting and len(self._caught) > 1)):
            raise Stop("interrupted; the same command resumes the run", 128 + self._caught[-1])
