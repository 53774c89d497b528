"""Alternating Search (Shi, Tan and Li 2023)."""

import math
from dataclasses import dataclass, replace

import numpy as np

from .. import _core
from .._propose.policy import Policy
from .._propose.step import Step
from .._record.rows import DISCARDED
from .._space.space import Point
from .._util import checks
from ._schedule import Schedule, check_width, width


def _epoch(number: int) -> int:
    """Epoch m ends with step m (m + 1) / 2."""
    return (math.isqrt(8 * number - 7) + 1) // 2


@dataclass(frozen=True)
class AlternatingSearch(Policy):
    """Alternates between staying near the best point and exploring (Shi, Tan and Li 2023).

    The run is split into epochs, of which the m-th has m steps. The pivot is the best point before
    the epoch. The first m - 1 steps minimise mean - beta * sd + 2 * eta * cost(x, pivot), and the
    last one ignores the cost.

    An observed cost has a model of its own in each epoch. It learns from `tell(pivot_cost=)`, the
    cost between `trial.x` and `trial.pivot`. Without that, it goes by the costs of the moves.

    Args:
        beta: How many standard deviations the bound lies below the mean. More explores more. It is
            a number or a `Schedule`.
        eta: The factor up to which the cost obeys the triangle inequality. It is 1 for a distance.
        cost_beta: The same as `beta`, for the model of an observed cost.
    """

    beta: float | Schedule = 2.0
    eta: float = 1.0
    cost_beta: float = 1.0
    _reason = "bound"

    def __post_init__(self) -> None:
        check_width("beta", self.beta)
        checks.finite("eta", self.eta, 1)
        checks.finite("cost_beta", self.cost_beta, 0)

    def _prepare(self, step: Step) -> None:
        epoch = _epoch(step.number)
        if step.number > 1 + epoch * (epoch - 1) // 2:
            step.pivot = step.last_pivot
        if step.pivot >= 0 and not len(step.cache.eligibility.eligible(np.array([step.pivot]))):
            step.pivot = -1  # a correction or a change has ruled it out
        if step.pivot < 0 and len(best := step.cache.best(step.cache.spec.memory)):
            step.pivot = int(best[0])

    def _choose(self, step: Step) -> Point:
        epoch = _epoch(step.number)
        beta = width(self.beta, step.model, bands=_epoch(max(step.budget or 0, step.number)))
        if step.pivot < 0 or step.number == epoch * (epoch + 1) // 2:
            return step.bound(beta)
        if step.moves.observed and (cost := self._cost_model(step, epoch)) is not None:
            weight = 2 * self.eta * cost.unit / step.model.unit
            term = _core.lower_confidence_bound(cost, self.cost_beta, weight)
            return step.bound(beta, terms=[term])
        pivot = step.cache.history.rows["setting"][step.pivot]
        return step.bound(beta, 2 * self.eta, pivot)

    def _cost_model(self, step: Step, epoch: int) -> _core.Model | None:
        """A noise-free model of this epoch's costs to the pivot. None if those are not told."""
        cache, history = step.cache, step.cache.history
        rows = history.rows[history.told[-epoch:]]
        rows = rows[np.isfinite(rows["pivot_cost"]) & (rows["state"] != DISCARDED)]
        if not len(rows):
            return None
        rows = rows[len(rows) - min(len(rows), step.number - 1 - epoch * (epoch - 1) // 2) :]
        rows = rows[rows["pivot"] == step.pivot]
        # Staying at the pivot costs nothing, which is known without measuring.
        settings = np.vstack([history.rows["setting"][step.pivot], rows["setting"]])
        costs = np.concatenate([[0.0], rows["pivot_cost"]])
        spec = replace(cache.spec, noise=0.0, find_pairs=False, memory=0)
        return spec.fitted(cache.points(settings), costs, cache.threads)
