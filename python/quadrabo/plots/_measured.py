"""Each measured quantity of a campaign, with what is asked of it."""

import math
from typing import NamedTuple

import numpy as np

from .._campaign.view import View
from .._record.rows import CONSTRAINT, DISCARDED, READING, SD, Ids
from .._util.checks import Array

OPEN = (-math.inf, math.inf)


class Quantity(NamedTuple):
    """A reading or a constraint. The arrays have one entry per trial, with NaN for none."""

    name: str
    kind: str
    numbers: Array
    sds: Array
    limit: tuple[float, float]
    target: float | None

    @property
    def label(self) -> str:
        return self.name + " (constraint)" * (self.kind == CONSTRAINT)

    @property
    def measured(self) -> Ids:
        return np.flatnonzero(~np.isnan(self.numbers))

    @property
    def broken(self) -> Ids:
        """The trials in which it was beyond its limit."""
        return np.flatnonzero((self.numbers < self.limit[0]) | (self.numbers > self.limit[1]))


def quantities(view: View) -> list[Quantity]:
    """What the goal is made of, then what is limited, and then what is only recorded.

    Discarded trials count as not measured.
    """
    goals, kept = view.goals, view.rows["state"] != DISCARDED
    told = {kind: view.numbers(kind) for kind in (READING, SD, CONSTRAINT)}

    def column(kind: str, name: str) -> Array:
        return np.where(kept, told[kind].get(name, np.nan), np.nan)

    def reading(name: str) -> Quantity:
        limit, target = goals.limits.get(name, OPEN), goals.targets.get(name, [None])[0]
        return Quantity(name, READING, column(READING, name), column(SD, name), limit, target)

    unknown = np.full(len(kept), np.nan)
    constraints = [
        Quantity(name, CONSTRAINT, column(CONSTRAINT, name), unknown, (-math.inf, 0.0), None)
        for name in view.constraint_names
    ]
    recorded = [reading(name) for name in told[READING] if name not in goals.named]
    return [*map(reading, goals.named), *constraints, *(q for q in recorded if len(q.measured))]
