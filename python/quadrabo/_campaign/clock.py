"""A run's time limit, and how many more trials fit within it."""

import math
from collections import deque
from datetime import timedelta
from time import monotonic
from typing import Any

from .._util import checks

RECENT = 20  # trials whose durations predict those of the next
MARGIN_SDS = 2  # of the sum of the next trials' durations


class Clock:
    """It starts when it is made. Without a limit, there is always time."""

    def __init__(self, limit: Any) -> None:
        limit = limit.total_seconds() if isinstance(limit, timedelta) else limit
        self.limit = math.inf if limit is None else checks.positive("time_limit", limit)
        self._start, self._durations = monotonic(), deque[float](maxlen=RECENT)

    @property
    def elapsed(self) -> float:
        return monotonic() - self._start

    def count(self, began: float) -> None:
        """Takes account of a trial that has just ended. `began` is what `elapsed` was then."""
        self._durations.append(self.elapsed - began)

    def has_time(self, trials: float, spare: float = 0.0) -> bool:
        """Whether so many trials should end with `spare` seconds left. The first always may."""
        if not (durations := self._durations) or self.limit == math.inf:
            return True
        mean = sum(durations) / len(durations)
        variance = sum((each - mean) ** 2 for each in durations) / len(durations)
        needed = trials * mean + MARGIN_SDS * math.sqrt(trials * variance)
        return self.elapsed + needed + spare <= self.limit
