"""How a campaign stands by its measurements alone: the latest ones, and the best in a context."""

import math
from typing import NamedTuple

import numpy as np

from .._record.history import History
from .._record.rows import COMPLETE, CONSTRAINT, DISCARDED, READING, Ids
from .._util.checks import Array

# Parts of a context's range. A trial is near if it is at most the first further off than the
# nearest trial, and within the second.
NEAR_CONTEXT, FAR_CONTEXT = 0.05, 0.2
RECALLED = 1000  # the latest trials, among which a limited reading is looked for


class Margin(NamedTuple):
    """The latest measurement of a limited reading or a constraint, against its nearer end."""

    name: str
    value: float
    limit: float
    margin: float  # negative beyond the limit
    part: float  # the margin over the reading's size, by which limits are compared
    trial: int

    def __str__(self) -> str:
        side = "inside limit" if self.margin >= 0 else "beyond limit"
        return f"{self.name}={self.value:.6g} ({abs(self.margin):.3g} {side} {self.limit:.6g})"


def reasons_of(history: History, ids: Ids | list[int]) -> list[str | None]:
    """Why they were chosen, which a failed `Trial` does not say."""
    return list(history.rows["reason"][ids])


def ended(history: History, count: int) -> Ids:
    """The latest trials that are complete or have failed, in the order of their ending."""
    told = history.told
    return np.asarray(told[history.rows["state"][told] != DISCARDED][-count:])


def margins(history: History) -> list[Margin]:
    """Of each limit and constraint that has been measured, the tightest first."""
    ids = ended(history, RECALLED)
    ids = ids[history.rows["state"][ids] == COMPLETE]
    limits = [(READING, name, *ends) for name, ends in history.goals.limits.items()]
    limits += [(CONSTRAINT, name, -math.inf, 0.0) for name in history.constraints]
    found = []
    for kind, name, low, high in limits:
        numbers = history.numbers(kind, name, ids)
        if not len(known := np.flatnonzero(np.isfinite(numbers))) or -low == high == math.inf:
            continue
        value = float(numbers[known[-1]])
        margin, limit = min((value - low, low), (high - value, high))
        size = (high - low) / 2
        if size == math.inf:
            size = max(abs(limit), float(np.abs(numbers[known]).max()))
        found.append(Margin(name, value, limit, margin, margin / (size or 1), int(ids[known[-1]])))
    return sorted(found, key=lambda each: each.part)


def near_context(history: History, context: Array) -> Ids:
    """The trials that have ended at or near those values of the contexts."""
    space, ids = history.space, ended(history, len(history.told))
    if not (knobs := space.contexts) or not len(ids):
        return ids
    gaps = np.abs(history.rows["setting"][ids[:, None], knobs] - context)
    gaps = (gaps / np.maximum((space.high - space.low)[knobs], 1e-300)).max(axis=1)
    return np.asarray(ids[gaps <= min(gaps.min() + NEAR_CONTEXT, FAR_CONTEXT) + 1e-12])
