"""A run's progress bar."""

import sys
import time
from contextlib import suppress
from datetime import timedelta

from .._campaign.optimizer import Optimizer
from .._campaign.view import View
from ._output import write_status

WIDTH = 20  # characters


class Bar:
    def __init__(self, optimizer: Optimizer, budget: int, quiet: bool) -> None:
        self._optimizer, self._budget, self._quiet = optimizer, budget, quiet
        self._start, self._first = time.monotonic(), View(self._optimizer).ended_asks

    def __enter__(self) -> "Bar":
        self.advance()
        return self

    def __exit__(self, *exception: object) -> None:
        if not self._quiet and sys.stderr.isatty():
            write_status("\n")

    def advance(self) -> None:
        """A terminal has the bar redrawn in place, and a log gets a line each time."""
        if self._quiet:
            return
        remarks = []
        with suppress(ValueError):  # there is no best trial yet
            remarks.append(f"best {self._optimizer.best().value:.6g}")
        if self._first < (done := View(self._optimizer).ended_asks) < self._budget:
            pace = (time.monotonic() - self._start) / (done - self._first)
            seconds = min(round(pace * (self._budget - done)), 10**9)
            remarks.append(f"{timedelta(seconds=seconds)} left")
        filled = "#" * (WIDTH * min(done, self._budget) // self._budget)
        line = f"[{filled:-<{WIDTH}}] {done}/{self._budget} {', '.join(remarks)}".rstrip()
        write_status(f"\r\x1b[K{line} " if sys.stderr.isatty() else f"{line}\n")
