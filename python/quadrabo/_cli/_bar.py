"""A run's progress bar."""

import math
import sys
from datetime import timedelta

from .._campaign.clock import Clock
from .._campaign.optimizer import Optimizer
from .._campaign.view import View
from ._output import write_status

WIDTH = 20  # characters


class Bar:
    """It fills with the budget or with the time limit, whichever is nearer to its end."""

    def __init__(self, optimizer: Optimizer, budget: int | None, clock: Clock, quiet: bool) -> None:
        self._optimizer, self._budget, self._clock, self._quiet = optimizer, budget, clock, quiet
        self._start, self._first = clock.elapsed, View(optimizer).ended_asks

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
        remarks, view = [], View(self._optimizer)
        if view.goals.is_tradeoff:
            remarks.append(f"front of {len(self._optimizer.front())}")
        elif view.has_best():
            remarks.append(f"best {self._optimizer.best().value:.6g}")
        done, budget, now = view.ended_asks, self._budget or math.inf, self._clock.elapsed
        if self._first < done < budget:
            pace = (now - self._start) / (done - self._first)
            seconds = min(self._clock.limit - now, pace * (budget - done), 10**9)
            remarks.append(f"{timedelta(seconds=max(round(seconds), 0))} left")
        filled = "#" * int(WIDTH * min(max(done / budget, now / self._clock.limit), 1))
        count = f"{done}/{self._budget}" if self._budget else f"{done} trials"
        line = f"[{filled:-<{WIDTH}}] {count} {', '.join(remarks)}".rstrip()
        write_status(f"\r\x1b[K{line} " if sys.stderr.isatty() else f"{line}\n")
