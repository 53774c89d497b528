"""What an optimiser reports."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from .._model.beliefs import Beliefs
from .._record.rows import COMPLETE, FAILED
from .._record.trial import Trial
from .._util.checks import Array


@dataclass(frozen=True)
class Recommendation:
    """The setting that the model believes best, with the mean and sd of the objective there."""

    x: Any
    mean: float
    sd: float


@dataclass(frozen=True)
class Result:
    """`x` and `value` are the best trial's, or None if no trial is complete and feasible.

    The arrays have one entry per trial that was asked for and has ended. A failed trial's objective
    and total are NaN; its cost still counts in the sums. A total is the objective plus the cost,
    or when maximising, minus the cost.
    """

    x: Any
    value: float | None
    trials: Sequence[Trial]
    objectives: Array = field(repr=False)
    costs: Array = field(repr=False)
    _sign: float = field(repr=False)

    @property
    def totals(self) -> Array:
        return self.objectives + self._sign * self.costs

    @property
    def objective_sum(self) -> float:
        return float(np.nansum(self.objectives))

    @property
    def cost_sum(self) -> float:
        return float(self.costs.sum())

    @property
    def total(self) -> float:
        return self.objective_sum + self._sign * self.cost_sum


def make_result(beliefs: Beliefs) -> Result:
    history, ids = beliefs.history, beliefs.best()
    rows = history.rows
    ended = rows["asked"] & np.isin(rows["state"], (COMPLETE, FAILED))
    best = history.trial(int(ids[0])) if len(ids) else Trial(-1, None)
    costs = np.nan_to_num(rows["cost"][ended])
    return Result(best.x, best.value, history.trials(), rows["value"][ended], costs, beliefs.sign)


def why_no_best(beliefs: Beliefs) -> str:
    count, causes = beliefs.standing.explain(beliefs.history.told)
    start = "no trial is complete, feasible and within the bounds yet"
    return f"{start}; of the {count} complete ones, {causes}" if count else start
