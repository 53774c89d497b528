"""A run's progress bar."""

import math
import os
import sys

from .._campaign.clock import Clock
from .._campaign.optimizer import Optimizer
from .._campaign.view import View
from .._space.labels import printable
from ._output import write_status
from ._standing import duration, measured_context, outcome

WIDTH, LEAST_WIDTH, COLUMNS = 20, 5, 80  # characters: of the bar, and of an unknown terminal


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
        context = measured_context(self._optimizer, view)
        if view.goals.is_tradeoff:
            remarks.append(f"front of {len(self._optimizer.front(context=context))}")
        elif view.has_best():
            remarks.append(f"best {self._optimizer.best(context=context).value:.6g}")
        if latest := view.latest():
            remarks.append(f"latest {outcome(view, latest)}")
        remarks += map(str, view.margins()[:1])
        done, budget, now = view.ended_asks, self._budget or math.inf, self._clock.elapsed
        if self._first < done < budget:
            pace = (now - self._start) / (done - self._first)
            remarks.append(f"{duration(min(self._clock.limit - now, pace * (budget - done)))} left")
        part = min(max(done / budget, now / self._clock.limit), 1)
        count = f"{done}/{self._budget}" if self._budget else f"{done} trials"
        words = printable(f"{count} {', '.join(remarks)}".rstrip())
        # A line that wraps cannot be redrawn, so the bar gives way first, and then the words.
        room = _columns() - 2 if sys.stderr.isatty() else len(words) + WIDTH + 3
        width = min(WIDTH, room - len(words) - 3)
        bar = f"[{'#' * int(width * part):-<{width}}] " if width >= LEAST_WIDTH else ""
        line = (bar + words)[:room]
        write_status(f"\r\x1b[K{line} " if sys.stderr.isatty() else f"{line}\n")


def _columns() -> int:
    try:
        return os.get_terminal_size(sys.stderr.fileno()).columns or COLUMNS
    except (OSError, ValueError):
        return COLUMNS
